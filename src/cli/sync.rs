//! `sync`: exchanges records with a remote.

use super::exit::Exit;
use super::terminal;
use crate::actions::environment::Environment;
use crate::actions::sync::{Request, sync};
use crate::error::Result;
use crate::report::done;

/// Fetch records and release tags, unite them with this clone's, and push the records
#[derive(clap::Args)]
#[command(after_help = "Example:\n  release-gate sync --fetch")]
pub struct Args {
    /// The remote's name or address
    #[arg(default_value = "origin")]
    remote: String,
    /// Only fetch; push nothing
    #[arg(long)]
    fetch: bool,
    /// Also move the files kept by `check --keep-evidence`, with any secrets that they hold
    #[arg(long)]
    raw: bool,
    /// For a CI job: fetch what a check of HEAD needs now, and older records only if they are needed
    #[arg(long, conflicts_with = "raw")]
    recent: bool,
}

impl Args {
    pub(super) fn run(self, environment: &Environment) -> Result<Exit> {
        let request = Request { remote: self.remote, push: !self.fetch, raw: self.raw, recent: self.recent };
        terminal::announce_exchange(&request.remote);
        let synced = sync(&environment.repo()?, &request)?;
        terminal::print_lines(done::synced(&request.remote, &synced))
    }
}
