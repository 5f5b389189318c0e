use super::exit::Exit;
use super::options::AuditOptions;
use crate::actions::audit::{Answer, status};
use crate::actions::environment::Environment;
use crate::error::Result;
use crate::report::audit::StatusReport;
use crate::trust::Obstacle;

/// Show the recorded verdict and its sign-offs; exit 0 only if the commit is releasable
#[derive(clap::Args)]
#[command(after_help = "Example:\n  release-gate status origin/main")]
pub struct Args {
    /// The commit to ask about
    #[arg(default_value = "HEAD")]
    rev: String,
    #[command(flatten)]
    options: AuditOptions,
}

impl Args {
    pub(super) fn run(self, environment: &Environment) -> Result<Exit> {
        let report = StatusReport(status(&environment.repo()?, &self.rev, &self.options.request())?);
        self.options.output.print(&report)?;
        let obstacles = report.0.assessment.obstacles();
        if !obstacles.is_empty() && obstacles.iter().all(Obstacle::awaits_approval) {
            return Ok(Exit::NeedsPerson);
        }
        Ok(Answer::of_each([&report.0]).into())
    }
}
