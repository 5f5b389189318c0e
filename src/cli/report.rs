//! `report`: what is in a release.

use super::exit::Exit;
use super::options::{AuditOptions, Output};
use crate::actions::environment::ProcessContext;
use crate::actions::report::account;
use crate::error::Result;

/// Say in plain words what is in a release, and what changed
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  release-gate report v2.4.0 --since v2.0.0 --format html > release.html
  release-gate report --format markdown | release-gate tag v2.5.0 -F -")]
pub struct Args {
    /// A release tag, or a commit that was checked
    #[arg(default_value = "HEAD")]
    rev: String,
    /// Compare with this release [default: the one before it]
    #[arg(long, value_name = "TAG")]
    since: Option<String>,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    options: AuditOptions,
}

impl Args {
    pub(super) fn run(self, environment: &ProcessContext) -> Result<Exit> {
        let (repo, request) = (environment.repo()?, self.options.request(environment));
        self.output.print(&account(&repo, &self.rev, self.since.as_deref(), &request)?)?;
        Ok(Exit::Yes)
    }
}
