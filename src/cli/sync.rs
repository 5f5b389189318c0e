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
}

impl Args {
    pub(super) fn run(self, environment: &Environment) -> Result<Exit> {
        let request = Request { remote: self.remote, push: !self.fetch, raw: self.raw };
        let synced = sync(&environment.repo()?, &request)?;
        terminal::print_lines(done::synced(&request.remote, &synced))
    }
}
