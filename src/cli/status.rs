//! `status`: asks about one commit. It exits 3 if only approvals are lacking.

use super::exit::Exit;
use super::options::{AuditOptions, Output};
use super::terminal;
use crate::actions::audit::{Answer, status};
use crate::actions::environment::ProcessContext;
use crate::actions::review::Depth;
use crate::error::Result;
use crate::release::Obstacle;

/// Show the recorded verdict, what is wrong and who signed; exit 0 only if the commit is releasable
#[derive(clap::Args)]
#[command(after_help = "Example:\n  release-gate status origin/main")]
pub struct Args {
    /// The commit to ask about
    #[arg(default_value = "HEAD")]
    rev: String,
    /// Ask whether it could get this tag
    #[arg(long = "as", value_name = "NAME")]
    intended: Option<String>,
    /// Also list the commits and the changed files, and shorten no list
    #[arg(long)]
    explain: bool,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    options: AuditOptions,
}

impl Args {
    pub(super) fn run(self, environment: &ProcessContext) -> Result<Exit> {
        let depth = if self.explain { Depth::Explained } else { Depth::Brief };
        let (repo, request) = (environment.repo()?, self.options.request(environment));
        let report = terminal::with_progress(|| status(&repo, &self.rev, self.intended.as_deref(), &request, depth))?;
        self.output.print(&report)?;
        let obstacles = &report.audit.assessment.obstacles;
        if !obstacles.is_empty() && obstacles.iter().all(Obstacle::awaits_approval) {
            return Ok(Exit::NeedsPerson);
        }
        Ok(Answer::of_each([&report.audit]).into())
    }
}
