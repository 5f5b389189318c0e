//! What all the evidence says, in normal form. It is stored; see `evidence::facts`.

use serde::{Deserialize, Serialize};

use super::coverage::facts::{FileCoverage, Stray};
use super::defects::facts::Defect;
use super::findings::facts::{Finding, Scanned};
use super::metrics::facts::Measured;
use super::requirements::facts::Requirement;
use super::tests::facts::{HistoryRun, TestGroup};
use super::tests::pattern::HiddenMatches;
use super::tests::run::Reported;
use crate::evidence::facts::{Absent, Files, is_default};

/// What the reports of one check say, with no limit applied yet.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Facts {
    pub files: Files,
    pub tests: Vec<TestGroup>,
    /// Sorted by path.
    pub coverage: Vec<FileCoverage>,
    pub defects: Vec<Defect>,
    pub findings: Vec<Finding>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub scanned: Scanned,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub metrics: Vec<Measured>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub requirements: Vec<Requirement>,
    /// The runs given with `--history`, newest first.
    pub history: Vec<HistoryRun>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub hidden_matches: HiddenMatches,
    pub absent: Vec<Absent>,
    #[serde(skip)]
    pub strays: Vec<Stray>,
    #[serde(skip)]
    pub notes: Vec<String>,
}

impl Facts {
    /// This run's tests, without those of `--history`.
    pub fn reported_tests(&self) -> Reported<'_> {
        Reported { files: &self.files, groups: &self.tests, hidden_matches: &self.hidden_matches }
    }
}
