//! `init`: writes the criteria, then the signers.

use std::path::PathBuf;

use super::exit::Exit;
use super::terminal;
use crate::actions::environment::Environment;
use crate::error::Result;
use crate::setup::init::{write_criteria, write_signers};

/// Write starter criteria and make a key; overwrite nothing
#[derive(clap::Args)]
#[command(after_help = "Example:\n  release-gate init --key ~/.ssh/id_ed25519.pub")]
pub struct Args {
    /// Use this OpenSSH key in place of a new one
    #[arg(long, value_name = "FILE")]
    key: Option<PathBuf>,
}

impl Args {
    pub(super) fn run(self, environment: &Environment) -> Result<Exit> {
        let repo = environment.repo()?;
        repo.require_trust()?;
        terminal::print_lines(terminal::with_progress(|| write_criteria(&repo))?)?;
        terminal::print_lines(write_signers(&repo, self.key.as_deref())?)?;
        let next = "Next: review the limits, write the reports, commit .release-gate, and run `release-gate check`.";
        terminal::print_lines([next.to_owned()])
    }
}
