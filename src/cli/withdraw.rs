//! `withdraw`: signs a withdrawal, which stays in this clone until `sync`.

use super::exit::Exit;
use super::options::SigningOptions;
use super::terminal;
use crate::actions::environment::ProcessContext;
use crate::actions::withdraw::withdraw;
use crate::error::Result;
use crate::report::done;

/// Take a release back, or stop a commit from becoming one; later releases stand
#[derive(clap::Args)]
#[command(after_help = "Example:\n  release-gate withdraw v2.4.0 --reason \"It corrupts saved carts; use v2.4.1.\"")]
pub struct Args {
    /// A release tag or a commit
    rev: String,
    /// Why, in a sentence; it is stored for good
    #[arg(long, value_name = "TEXT")]
    reason: String,
    /// Take back only the name, as after a typo, so that the commit can get another
    #[arg(long)]
    name_only: bool,
    #[command(flatten)]
    signing: SigningOptions,
}

impl Args {
    pub(super) fn run(self, environment: &ProcessContext) -> Result<Exit> {
        let withdrew = withdraw(environment, &self.signing.request(self.rev, self.reason), self.name_only)?;
        terminal::print_lines(done::withdrew(&withdrew))
    }
}
