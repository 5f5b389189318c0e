//! `attach`: binds a later build to a release. That stays in this clone until `sync`.

use std::path::PathBuf;

use super::exit::Exit;
use super::options::{SigningKey, Trust};
use super::terminal;
use crate::actions::attach::{Request, attach};
use crate::actions::environment::ProcessContext;
use crate::error::Result;
use crate::report::done;

/// Bind what was built after the tag to its release
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  release-gate attach v2.4.0 --artifact dist --artifact \"$IMAGE@$DIGEST\" && release-gate sync

It exits with 3 if the release took sign-offs, until the build has them too.")]
pub struct Args {
    /// The release tag, which must be checked out
    tag: String,
    /// A file, a folder or NAME@sha256:HEX; may repeat
    #[arg(long, value_name = "BUILD", required = true)]
    artifact: Vec<PathBuf>,
    #[command(flatten)]
    key: SigningKey,
    #[command(flatten)]
    trust: Trust,
}

impl Args {
    pub(super) fn run(self, environment: &ProcessContext) -> Result<Exit> {
        let request = Request { tag: self.tag, artifacts: self.artifact, key: self.key.key, trust: self.trust.trust };
        let attached = attach(environment, &request)?;
        terminal::print_lines(done::attached(&attached))?;
        Ok(if attached.awaits.is_some() { Exit::NeedsPerson } else { Exit::Yes })
    }
}
