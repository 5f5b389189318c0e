//! `plan`: says what a change calls for, before any test has run.

use super::exit::Exit;
use super::options::{ChangeOptions, CriteriaOptions, Output, Trust};
use crate::actions::check::{Request, plan};
use crate::actions::environment::ProcessContext;
use crate::error::Result;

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
    pub(super) fn run(self, environment: &ProcessContext) -> Result<Exit> {
        let planned = plan(
            environment,
            &Request {
                choice: self.criteria.into(),
                since: self.changes.since,
                changed: self.changes.changed,
                trust: self.trust.trust,
                ..Default::default()
            },
        )?;
        self.output.print(&planned).map(|()| Exit::Yes)
    }
}
