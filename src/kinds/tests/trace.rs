//! One requirement or risk, with its tests and their outcomes.

use serde::Serialize;

use super::facts::TestOutcome;
use super::run::Test;
use crate::evidence::facts::Files;

/// How many tests one row lists. A risk can take in a whole suite, and an audit keeps the rows of every release.
const MOST_LISTED: usize = 200;

/// One row of the matrix of requirements or of risks.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Traced {
    pub id: String,
    pub standing: Standing,
    /// The tests that are listed, worst first.
    pub tests: Vec<TracedTest>,
    /// How many more tests there are than are listed.
    pub unlisted: usize,
}

/// A test as reports show it, with its job.
#[derive(Serialize)]
pub struct TracedTest {
    pub test: String,
    pub outcome: TestOutcome,
}

/// What the tests of a requirement or a risk show, by the worst of them.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Standing {
    Verified,
    Failing,
    OnlySkipped,
    NoTest,
}

impl std::fmt::Display for Standing {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Verified => "verified",
            Self::Failing => "a test fails",
            Self::OnlySkipped => "its tests were skipped",
            Self::NoTest => "no test names it",
        })
    }
}

impl Traced {
    /// Lists only the worst tests if there are many, and counts the rest.
    pub fn of<'t>(id: &str, tests: impl Iterator<Item = &'t Test<'t>>, files: &Files) -> Self {
        let mut tests: Vec<_> = tests.collect();
        tests.sort_by_key(|test| std::cmp::Reverse(test.outcome));
        let standing = match tests.first().map(|worst| worst.outcome) {
            Some(TestOutcome::Failed) => Standing::Failing,
            Some(TestOutcome::Flaky | TestOutcome::Passed) => Standing::Verified,
            Some(TestOutcome::Skipped) => Standing::OnlySkipped,
            None => Standing::NoTest,
        };
        let listed =
            tests.iter().take(MOST_LISTED).map(|test| TracedTest { test: test.shown(files), outcome: test.outcome });
        Self { id: id.to_owned(), standing, tests: listed.collect(), unlisted: tests.len().saturating_sub(MOST_LISTED) }
    }

    /// Whether some test passed, if only on a retry, and none failed.
    pub fn is_verified(&self) -> bool {
        self.standing == Standing::Verified
    }
}
