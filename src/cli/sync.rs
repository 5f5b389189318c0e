//! `sync`: exchanges records with a remote.

use super::exit::Exit;
use super::options::{SigningKey, Trust};
use super::terminal;
use crate::actions::environment::ProcessContext;
use crate::actions::sync::{Request, sync};
use crate::error::Result;
use crate::record::chain::publishing_remote;
use crate::report::done;

/// Fetch the records and the release tags, and push what this clone has added
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  release-gate sync\n  release-gate sync --fetch --for v2.4.0")]
pub struct Args {
    /// The remote's name or address [default: git config releaseGate.remote, else origin]
    remote: Option<String>,
    /// Only fetch; push nothing
    #[arg(long)]
    fetch: bool,
    /// Also move the files kept by `check --keep-evidence`, with any secrets that they hold
    #[arg(long)]
    raw: bool,
    /// For a CI job: fetch what a check of HEAD needs now, and older records only if they are needed
    #[arg(long, conflicts_with = "raw")]
    recent: bool,
    /// For a deploy job: fetch only what verifying this release needs, and no history
    #[arg(long = "for", value_name = "TAG", requires = "fetch", conflicts_with_all = ["raw", "recent"])]
    for_tag: Option<String>,
    /// Move the remote's ledger to the branch gate-ledger, which a hosted forge can protect
    #[arg(long, conflicts_with = "fetch")]
    protect: bool,
    #[command(flatten)]
    key: SigningKey,
    #[command(flatten)]
    trust: Trust,
}

impl Args {
    pub(super) fn run(self, environment: &ProcessContext) -> Result<Exit> {
        let remote = self.remote.unwrap_or(publishing_remote(&environment.repo()?));
        terminal::announce_exchange(&remote);
        let request = Request {
            remote,
            push: !self.fetch,
            raw: self.raw,
            recent: self.recent,
            for_tag: self.for_tag,
            protect: self.protect,
            key: self.key.key,
            trust: self.trust.trust,
        };
        let synced = sync(environment, &request)?;
        terminal::print_lines(done::synced(&synced))?;
        Ok(Exit::yes_if(synced.dropped.is_empty() && synced.orphaned_tag.is_none()))
    }
}
