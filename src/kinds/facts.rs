//! What all the evidence says, in normal form. It is stored; see `evidence::facts`.

use serde::{Deserialize, Serialize};

use super::coverage::facts::FileCoverage;
use super::defects::facts::Defect;
use super::findings::facts::Finding;
use super::tests::facts::{HistoryRun, TestGroup};
use crate::evidence::facts::{Absent, Files};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Facts {
    pub files: Files,
    pub tests: Vec<TestGroup>,
    /// Sorted by path.
    pub coverage: Vec<FileCoverage>,
    pub defects: Vec<Defect>,
    pub findings: Vec<Finding>,
    /// The runs given with `--history`, newest first.
    pub history: Vec<HistoryRun>,
    pub absent: Vec<Absent>,
    #[serde(skip)]
    pub notes: Vec<String>,
}
