//! `attest`: prints a signed summary for SLSA tools, and stores nothing.

use clap::builder::NonEmptyStringValueParser;

use super::exit::Exit;
use super::options::{ProjectOption, SigningKey, Trust};
use super::terminal;
use crate::actions::attest::{Attested, Request, attest};
use crate::actions::environment::ProcessContext;
use crate::error::Result;
use crate::words::{inert, short};

/// Print a signed SLSA verification summary, if the commit is releasable
#[derive(clap::Args)]
#[command(after_help = "Example:\n  release-gate attest v2.4.0 --resource pkg:npm/shop@2.4.0 > shop.vsa.json")]
pub struct Args {
    /// A release tag or a commit
    #[arg(default_value = "HEAD")]
    rev: String,
    /// The name under which consumers get the release, such as its package URL
    #[arg(long, value_name = "URI", value_parser = NonEmptyStringValueParser::new())]
    resource: String,
    /// The name under which consumers know you as a verifier
    #[arg(long, value_name = "URI", default_value = "urn:release-gate:verifier")]
    verifier_id: String,
    #[command(flatten)]
    key: SigningKey,
    #[command(flatten)]
    project: ProjectOption,
    #[command(flatten)]
    trust: Trust,
}

impl Args {
    pub(super) fn run(self, environment: &ProcessContext) -> Result<Exit> {
        let request = Request {
            revision: self.rev,
            project: self.project.project,
            trust: self.trust.trust,
            key: self.key.key,
            resource: self.resource,
            verifier: self.verifier_id,
        };
        let Attested { envelope, target } = attest(environment, &request)?;
        let about = match &target.tag {
            Some(tag) => format!("the release {}", inert(&tag.name)),
            None => format!("commit {}, which is no release, and could follow the highest one", short(target.commit)),
        };
        terminal::print_aside(&format!("Attested {about}.\n"));
        terminal::print_lines([envelope])
    }
}
