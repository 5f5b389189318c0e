use super::Exit;
use super::options::{CriteriaOptions, Output};
use crate::error::Result;
use crate::release::workspace::Workspace;
use crate::report::listings::GatesReport;

/// List every gate and rule with its effect, and where each value comes from
#[derive(clap::Args)]
#[command(after_help = "Example:\n  release-gate gates --project web")]
pub struct Args {
    #[command(flatten)]
    criteria: CriteriaOptions,
    #[command(flatten)]
    output: Output,
}

impl Args {
    pub(super) fn run(self) -> Result<Exit> {
        self.output.print(&GatesReport(Workspace::open(&self.criteria.into())?.criteria_if_any()?)).map(|()| Exit::Yes)
    }
}
