//! What the end of a wrapped command says about the reports that it wrote.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::digest::Digest;
use crate::evidence::facts::EvidenceFile;

/// The last attempt of a command, as `run` writes it into its report.
#[derive(Clone, Serialize, Deserialize)]
pub struct Command {
    pub ending: CommandEnding,
    pub started: Timestamp,
    pub ended: Timestamp,
    /// The hashes of the test and findings reports that it wrote. They outlast the files' times.
    pub wrote: BTreeSet<Digest>,
}

/// How the command's process ended.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum CommandEnding {
    Success,
    Failure,
    Signal,
    Timeout,
}

/// A report that a command may have written.
pub struct ReportOfRun<'a> {
    pub file: &'a EvidenceFile,
    pub holds_tests: bool,
    /// It holds a failed test, or a finding that a gate judges.
    pub shows_fault: bool,
}

/// What the command adds to the evidence.
pub struct Contribution {
    /// The command counts as a test of its own, because no report that it wrote stands for it.
    pub counts_as_test: bool,
    /// Why the run is broken, if it is.
    pub breakage: Option<&'static str>,
}

impl Command {
    /// The JUnit property that holds it, as JSON.
    pub const PROPERTY: &str = "release-gate.command";

    fn has_written(&self, file: &EvidenceFile) -> bool {
        self.wrote.contains(&file.sha256) || (self.started..=self.ended).contains(&file.modified)
    }

    /// Holds its ending against those of the `reports` that it wrote.
    pub fn contribution(&self, reports: &[ReportOfRun]) -> Contribution {
        let mut own: Vec<_> = reports.iter().filter(|report| self.has_written(report.file)).collect();
        let has_tests = own.iter().any(|report| report.holds_tests);
        let has_reports = !own.is_empty() || !self.wrote.is_empty();
        // Nearly every scan has some finding, which says nothing of why a test runner gave up.
        own.retain(|report| report.holds_tests == has_tests);
        let is_explained = own.iter().any(|report| report.shows_fault);
        let breakage = match self.ending {
            CommandEnding::Signal => Some("the command was ended by a signal; look at its log, then run it again"),
            CommandEnding::Timeout => Some("the command timed out; look at its log, then run it again"),
            CommandEnding::Failure if has_reports && !is_explained => Some(
                "the command failed, yet the reports that it wrote show no failure; look at its log, then run it again",
            ),
            CommandEnding::Failure | CommandEnding::Success => None,
        };
        let counts_as_test = if self.ending == CommandEnding::Success { !has_tests } else { !has_reports };
        Contribution { counts_as_test, breakage }
    }
}
