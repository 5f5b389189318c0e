use super::options::Trust;
use super::{Exit, terminal};
use crate::error::Result;
use crate::release::tag::create;
use crate::repo::Repo;
use crate::words::short;

/// Make an annotated release tag, if and only if the commit is releasable
#[derive(clap::Args)]
#[command(after_help = "Example:\n  release-gate tag v2.4.0")]
pub struct Args {
    /// The tag's name, which also picks the project
    name: String,
    /// The commit to tag
    #[arg(default_value = "HEAD")]
    rev: String,
    #[command(flatten)]
    trust: Trust,
}

impl Args {
    pub(super) fn run(self) -> Result<Exit> {
        let (name, (commit, verdict)) =
            (&self.name, create(&Repo::open()?, &self.name, &self.rev, self.trust.trust.as_deref())?);
        terminal::print_lines([
            format!("Tagged {} as {name}: {verdict}.", short(commit)),
            format!("To publish it, run `release-gate sync`, then `git push origin HEAD {name}`."),
        ])
    }
}
