use super::{Exit, terminal};
use crate::error::Result;
use crate::release::sync::sync;
use crate::repo::Repo;
use crate::words::some_of;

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
    pub(super) fn run(self) -> Result<Exit> {
        let (synced, remote) = (sync(&Repo::open()?, &self.remote, !self.fetch, self.raw)?, self.remote);
        // An address may hold a password.
        let remote = if remote.contains('@') { "the remote".into() } else { remote };
        let lines = [
            (synced.fetched, format!("Fetched records from {remote}.")),
            (!synced.new_tags.is_empty(), format!("Fetched tags: {}.", some_of(&synced.new_tags))),
            (synced.pushed, format!("Pushed records to {remote}.")),
            (!synced.has_records, format!("Neither this clone nor {remote} has any record yet.")),
            (
                synced.has_records && !synced.fetched && !synced.pushed,
                format!("This clone has every record that {remote} has."),
            ),
            (
                !synced.differing_tags.is_empty(),
                format!(
                    "These tags are on another commit at {remote}, and were left alone: {}. Find out which is right.",
                    some_of(&synced.differing_tags)
                ),
            ),
        ];
        terminal::print_lines(lines.into_iter().filter(|line| line.0).map(|line| line.1))
    }
}
