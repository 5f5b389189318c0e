//! `verify`: audits one release, all of them, or a built file.

use std::path::PathBuf;

use super::exit::Exit;
use super::options::{AuditOptions, TableFormat, TableOptions};
use super::terminal;
use crate::actions::audit::{self, Extras, Request};
use crate::actions::environment::ProcessContext;
use crate::actions::originals::Folders;
use crate::actions::{deployed, packages};
use crate::error::{Error, Result};
use crate::report::audit::VerifyReport;
use crate::report::changes::ChangesReport;
use crate::report::csv;
use crate::report::deployments::DeploymentsReport;

/// Audit a release: check its signatures and compute its verdict again; exit 0 if all holds
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  release-gate verify v2.4.0 --evidence archive/v2.4.0
  release-gate verify --all --trust 1a2b3c4d
  release-gate verify --all --from 2027-01-01 --to 2027-03-31 --format csv
  release-gate verify --all --changes --format csv
  release-gate verify --artifact dist/shop.tar.gz")]
pub struct Args {
    /// A release tag or a commit [default: HEAD]
    rev: Option<String>,
    /// Audit every release tag
    #[arg(long, conflicts_with_all = ["rev", "artifact", "write_evidence"])]
    all: bool,
    /// With --all: audit each deployment to this environment
    #[arg(long, value_name = "ENV", requires = "all", conflicts_with = "evidence")]
    env: Option<String>,
    /// Ask whether this file, folder or NAME@sha256:HEX is a build of a release; may repeat
    #[arg(long, value_name = "BUILD")]
    artifact: Vec<PathBuf>,
    /// Find the original evidence in this folder by hash, and read it again
    #[arg(long, value_name = "DIR")]
    evidence: Option<PathBuf>,
    /// Write the files kept by `check --keep-evidence` to this folder
    #[arg(long, value_name = "DIR")]
    write_evidence: Option<PathBuf>,
    /// Write the release's packages to this file, as CycloneDX
    #[arg(long, value_name = "FILE", conflicts_with = "all")]
    write_sbom: Option<PathBuf>,
    /// List each change with its pull request, reviewers and tickets, and prove the list complete
    #[arg(long, conflicts_with = "env")]
    changes: bool,
    /// Show every release in full, with the tests of each requirement and risk
    #[arg(long)]
    explain: bool,
    #[command(flatten)]
    table: TableOptions,
    #[command(flatten)]
    options: AuditOptions,
}

impl Args {
    /// No more than the report will show.
    fn extras(&self) -> Extras {
        let is_for_programs = matches!(self.table.format, TableFormat::Json | TableFormat::Csv);
        let has_a_line_for_each = self.all && !self.explain && !is_for_programs;
        if self.changes {
            Extras::Changes
        } else if has_a_line_for_each {
            Extras::Nothing
        } else {
            Extras::Authors
        }
    }

    pub(super) fn run(self, environment: &ProcessContext) -> Result<Exit> {
        let repo = environment.repo()?;
        let extras = self.extras();
        let folders = Folders { evidence: self.evidence, write_evidence: self.write_evidence };
        let period = self.table.period()?;
        if !self.all && period.in_words().is_some() {
            return Err(Error::new("--from and --to choose among all releases").next("Add --all."));
        }
        let request = Request { folders, period, extras, ..self.options.request(environment) };
        if let Some(name) = &self.env {
            let audits = terminal::with_progress(|| deployed::audit(&repo, Some(name), &request))?;
            let report = DeploymentsReport { audits, period };
            self.table.print(&report, || report.csv())?;
            return Ok(Exit::yes_if(report.holds()));
        }
        let report = terminal::with_progress(|| match &self.artifact[..] {
            [] if self.all => audit::all(&repo, &request).map(VerifyReport::from),
            [] => audit::one(&repo, self.rev.as_deref().unwrap_or("HEAD"), &request).map(VerifyReport::from),
            given => audit::artifacts(&repo, given, self.rev.as_deref(), &request).map(VerifyReport::from),
        })?;
        let report = VerifyReport { explain: self.explain, ..report };
        if self.changes {
            let report = ChangesReport(report);
            self.table.print(&report, || report.csv())?;
            self.write_sbom.iter().try_for_each(|file| packages::write_sbom(&repo, &report.0.audits, file))?;
            return Ok(report.answer().into());
        }
        self.table.print(&report, || csv::releases(&report.audits))?;
        self.write_sbom.iter().try_for_each(|file| packages::write_sbom(&repo, &report.audits, file))?;
        let answer = report.answer();
        // The process is about to end, and freeing a thousand audits one by one takes time.
        std::mem::forget(report);
        Ok(answer.into())
    }
}
