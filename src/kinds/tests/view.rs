//! All that the gates on tests may look at.

use jiff::Timestamp;

use super::facts::{EarlierRun, FailedTest, HistoryRun, TestOutcome};
use super::keys::Tests;
use super::pattern::Pattern;
use super::run::{Acceptances, ReportedTests, Run};
use crate::evidence::EvidenceRole;
use crate::evidence::facts::Files;
use crate::kinds::shared::baseline::InBaseline;
use crate::kinds::shared::changes::Need;
use crate::kinds::shared::declaration::EvidenceNeeded;
use crate::kinds::shared::gate::Item;

/// Test results in any format, not only JUnit.
pub const TESTS: EvidenceNeeded = EvidenceNeeded::any(EvidenceRole::JUNIT);
pub(super) const FIX_FAILURES: &str = "Fix the failing tests, or list a known failure in `tests.accepted`.";

/// This run's tests, with the earlier runs that they are compared with.
pub struct View<'a> {
    pub keys: &'a Tests,
    pub files: &'a Files,
    pub run: &'a Run<'a>,
    pub history: GivenHistory<'a>,
    /// The recorded runs, nearest first.
    pub earlier_runs: &'a [EarlierRun],
    pub baseline: InBaseline<'a, ReportedTests<'a>>,
    /// Whether each risk applies.
    pub risks: foldhash::HashMap<&'a str, &'a Need>,
    pub now: Timestamp,
}

/// The runs given with `--history`, which `unexplained-failures` takes beside the recorded ones.
pub struct GivenHistory<'a> {
    /// The runs, newest first.
    pub runs: &'a [HistoryRun],
    /// Some of their files are missing or broken.
    pub is_partial: bool,
}

impl View<'_> {
    /// An item for each test with this outcome, less the accepted failures.
    pub fn tests_with(&self, outcome: TestOutcome) -> Vec<Item> {
        self.run.with(outcome).map(|test| test.item(self.files)).collect()
    }

    /// Makes patterns from the criteria ready to be held against this run's names.
    pub fn patterns<'p>(&'p self, texts: &'p [String]) -> Vec<Pattern<'p>> {
        self.run.reported.hidden_matches.patterns(texts)
    }

    /// The failures of an earlier run that are not accepted today, by id.
    pub(super) fn unaccepted<'r>(&self, run: &'r EarlierRun) -> Vec<(&'r String, &'r FailedTest)> {
        let live = Acceptances::live(self.keys, self.run.reported.hidden_matches, self.now);
        let failures = run.troubles.failed.iter();
        failures.filter(|(id, failure)| !live.cover_earlier(id, failure)).collect()
    }
}
