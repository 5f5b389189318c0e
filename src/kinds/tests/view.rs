//! All that the gates on tests may look at.

use jiff::Timestamp;

use super::facts::{EarlierRun, Failure, HistoryRun, Outcome, TestGroup};
use super::keys::Tests;
use super::run::Run;
use crate::evidence::EvidenceKind;
use crate::evidence::facts::Files;
use crate::kinds::shared::baseline::Against;
use crate::kinds::shared::changes::Need;
use crate::kinds::shared::declaration::Reads;
use crate::kinds::shared::gate::Item;

pub const TESTS: Reads = Reads::any(EvidenceKind::Junit);
pub const FIX: &str = "Fix the failing tests, or list a known failure in `tests.accepted`.";

pub struct View<'a> {
    pub keys: &'a Tests,
    pub files: &'a Files,
    pub run: &'a Run<'a>,
    /// `None` without `--history`.
    pub history: Option<GivenHistory<'a>>,
    /// The recorded runs, nearest first.
    pub earlier_runs: &'a [EarlierRun],
    pub baseline: Against<'a, (&'a Files, &'a [TestGroup])>,
    /// Whether each risk applies.
    pub risks: &'a [Need],
    pub now: Timestamp,
}

pub struct GivenHistory<'a> {
    /// Newest first.
    pub runs: &'a [HistoryRun],
    pub is_partial: bool,
}

impl View<'_> {
    pub fn tests_with(&self, outcome: Outcome) -> Vec<Item> {
        self.run.with(outcome).map(|test| test.item(self.files)).collect()
    }

    /// For a failure in an earlier run.
    pub fn is_accepted(&self, id: &str, failure: &Failure) -> bool {
        self.keys.accepted.iter().any(|accepted| !accepted.is_expired(self.now) && failure.matches(id, &accepted.test))
    }
}
