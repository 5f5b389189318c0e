use super::Exit;
use super::options::{ChangeOptions, CriteriaOptions, Output, Trust};
use crate::error::Result;
use crate::release::check::{Request, plan};
use crate::report::listings::PlanReport;

/// Show which evidence and which risks this change needs, and why
#[derive(clap::Args)]
#[command(after_help = "Example:\n  release-gate plan --since origin/main --format json")]
pub struct Args {
    #[command(flatten)]
    changes: ChangeOptions,
    #[command(flatten)]
    criteria: CriteriaOptions,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    trust: Trust,
}

impl Args {
    pub(super) fn run(self) -> Result<Exit> {
        let (plan, since) = plan(&Request {
            choice: self.criteria.into(),
            since: self.changes.since,
            changed: self.changes.changed,
            trust: self.trust.trust,
            ..Default::default()
        })?;
        self.output.print(&PlanReport { plan, since }).map(|()| Exit::Yes)
    }
}
