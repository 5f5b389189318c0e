use super::Exit;
use super::options::AuditOptions;
use crate::error::Result;
use crate::record::signers::Role;
use crate::release::audit::status;
use crate::repo::Repo;
use crate::report::audit::StatusReport;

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
    pub(super) fn run(self) -> Result<Exit> {
        let report = StatusReport(status(&Repo::open()?, &self.rev, &self.options.request())?);
        self.options.output.print(&report)?;
        let awaits_approval = report.0.problems.iter().any(|problem| problem.needs == Some(Role::Approve));
        Ok(if awaits_approval { Exit::NeedsPerson } else { Exit::yes_if(report.0.is_verified()) })
    }
}
