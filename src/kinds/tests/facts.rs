//! What test reports say. These types are stored; see `evidence::facts`.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::pattern::HiddenMatches;
use crate::digest::Digest;
use crate::evidence::facts::is_default;
use crate::kinds::shared::stored::stored;

stored! {
    /// What the test reports of one check say.
    pub struct Facts {
        pub groups: Vec<TestGroup> as "tests",
        /// The runs given with `--history`, newest first.
        pub history: Vec<HistoryRun> as "history",
        pub hidden_matches: HiddenMatches as "hiddenMatches",
        /// The requirements that tests name. They are kept only until the names are concealed.
        pub labels: Vec<Label>,
    }
}

/// How a test ended. The worst comes last.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum TestOutcome {
    Skipped,
    Passed,
    Flaky,
    Failed,
}

impl TestOutcome {
    /// The word that is stored and printed.
    pub fn name(self) -> &'static str {
        match self {
            Self::Skipped => "skipped",
            Self::Passed => "passed",
            Self::Flaky => "flaky",
            Self::Failed => "failed",
        }
    }
}

/// Tests of one class in one file.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct TestGroup {
    /// The report, by its index among the files.
    pub file: usize,
    pub class: String,
    /// The suites around it, other than the class itself.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub suites: Vec<String>,
    /// The names of the tests that simply passed. A line number for each would change with every run and defeat
    /// git's packing.
    pub passed: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub others: Vec<Case>,
    /// It stands for a command whose own reports hold its tests, so it counts in no figure.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_wrapper: bool,
}

/// One test's result. Those that simply passed are stored as bare names.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Case {
    pub name: String,
    pub outcome: TestOutcome,
    /// The line of the report on which the test stands.
    pub line: u64,
    /// It stands for a file or a set-up that failed, and goes away once that is mended.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_stand_in: bool,
    /// The test's own file and line, where the report gives them.
    #[serde(skip)]
    pub source: Option<(String, Option<u64>)>,
    /// The test's id with its parameters, where the stored one has a digest.
    #[serde(skip)]
    pub whole_id: Option<Box<str>>,
}

/// A run given with `--history`, named by the path of its first report.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct HistoryRun {
    pub name: String,
    pub tests: Vec<TestGroup>,
}

impl Case {
    /// `line` is in the report, not in the test's source.
    pub fn new(name: &str, outcome: TestOutcome, line: u64) -> Self {
        Self { name: name.to_owned(), outcome, line, is_stand_in: false, source: None, whole_id: None }
    }
}

/// What went wrong in the tests of an earlier decision.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct EarlierRun {
    pub decision: Digest,
    pub name: String,
    pub since_last_release: bool,
    pub troubles: Troubles,
}

/// The tests that went wrong in one run. It is stored apart, so that history is cheap to read.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Troubles {
    /// The failed tests, by their ids.
    pub failed: BTreeMap<String, FailedTest>,
    pub flaky: Vec<String>,
    /// Some of the run's reports were missing or unreadable, or no test was executed.
    pub partial: bool,
}

/// Stored troubles, read without their failures, which can be many.
#[derive(Serialize, Deserialize)]
pub struct FlakyOnly {
    pub flaky: Vec<String>,
    pub partial: bool,
}

impl From<FlakyOnly> for Troubles {
    fn from(FlakyOnly { flaky, partial }: FlakyOnly) -> Self {
        Self { failed: BTreeMap::new(), flaky, partial }
    }
}

/// What is kept of a failed test, to tell later whether it vanished or is accepted.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct FailedTest {
    /// How many executed tests bore its name; none, if it stood in for a file that did not load.
    pub namesakes: u64,
    /// Its class and the suites around it.
    pub within: Vec<String>,
    /// The job of each failure, or `None` for one that was in no pack.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub jobs: BTreeSet<Option<String>>,
}

/// A test's id: `class > name`, or the name alone if it has no class.
pub fn test_id(class: &str, name: &str) -> String {
    if class.is_empty() { name.to_owned() } else { format!("{class} > {name}") }
}

/// A test's property called `requirement`.
#[derive(Debug, Clone, PartialEq)]
pub struct Label {
    pub class: String,
    pub name: String,
    pub requirements: String,
}
