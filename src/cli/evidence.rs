//! `evidence`: reads reports, and gives no verdict.

use std::path::PathBuf;

use super::exit::Exit;
use super::options::{CriteriaOptions, EvidenceOptions, Output};
use super::terminal;
use crate::actions::environment::ProcessContext;
use crate::actions::workspace::Workspace;
use crate::error::Result;
use crate::report::listings::EvidenceReport;

/// Show what the reports say, without judging them; exit 1 if one has a problem
#[derive(clap::Args)]
#[command(after_help = "Example:\n  release-gate evidence reports/junit.xml reports/lcov.info")]
pub struct Args {
    /// Reports or folders, recognised by content [default: the criteria's `inputs`]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    criteria: CriteriaOptions,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    evidence: EvidenceOptions,
}

impl Args {
    pub(super) fn run(self, environment: &ProcessContext) -> Result<Exit> {
        let workspace = Workspace::open(environment, &self.criteria.into())?;
        let report = EvidenceReport(terminal::with_progress(|| workspace.survey(&self.files, &self.evidence.into()))?);
        self.output.print(&report).map(|()| Exit::yes_if(report.problems().is_empty()))
    }
}
