//! `gates`: lists the gates under these criteria, or with their defaults where there are none.

use super::exit::Exit;
use super::options::{CriteriaOptions, Output};
use crate::actions::environment::ProcessContext;
use crate::actions::workspace::Workspace;
use crate::error::Result;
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
    pub(super) fn run(self, environment: &ProcessContext) -> Result<Exit> {
        let criteria = Workspace::open(environment, &self.criteria.into())?.criteria_if_any()?;
        self.output.print(&GatesReport(criteria)).map(|()| Exit::Yes)
    }
}
