//! `flaky`: ranks the unreliable tests. It exits 0 whatever it finds.

use super::exit::Exit;
use super::options::{Output, ProjectOption, Trust};
use super::terminal;
use crate::actions::environment::ProcessContext;
use crate::actions::flaky::rank;
use crate::error::Result;

/// Rank tests by how often they passed on a retry, or both failed and passed on the same code
#[derive(clap::Args)]
#[command(after_help = "Example:\n  release-gate flaky --format markdown")]
pub struct Args {
    #[command(flatten)]
    project: ProjectOption,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    trust: Trust,
}

impl Args {
    pub(super) fn run(self, environment: &ProcessContext) -> Result<Exit> {
        let repo = environment.repo()?;
        let ranking = terminal::with_progress(|| rank(&repo, &self.project.project, &self.trust.trust))?;
        self.output.print(&ranking).map(|()| Exit::Yes)
    }
}
