//! Comparisons with an earlier decision, which several kinds make.

use super::direction::{undo_if, undo_if_lower};
use super::gate::{Cause, Gate};
use super::keys::sections;
use crate::percent::Percent;

sections! {
    /// Comparisons with the decision on the since commit.
    pub struct BaselineKeys {
        /// Greatest fall in line coverage, in percentage points.
        pub max_coverage_drop: Option<Percent>,
        /// Most tests that fail now and did not fail then.
        pub max_new_failures: Option<u64>,
        /// Most tests that are skipped now and were not skipped then.
        pub max_new_skips: Option<u64>,
        /// Greatest share of the tests run then that did not run now, in percent.
        pub max_missing_share: Option<Percent>,
        /// A test that failed since the last release may not be absent or skipped.
        pub no_vanished_failures: bool,
    }
}

impl BaselineKeys {
    /// Puts back each key that is no looser than before.
    pub fn undo_tightenings(&mut self, before: &Self) {
        undo_if_lower(&mut self.max_coverage_drop, &before.max_coverage_drop);
        undo_if_lower(&mut self.max_new_failures, &before.max_new_failures);
        undo_if_lower(&mut self.max_new_skips, &before.max_new_skips);
        undo_if_lower(&mut self.max_missing_share, &before.max_missing_share);
        undo_if(self.no_vanished_failures, &mut self.no_vanished_failures, &before.no_vanished_failures);
    }
}

/// One kind's facts in the baseline.
pub enum InBaseline<'a, T> {
    /// There should be a baseline, and there is none.
    Missing,
    /// No earlier commit could be released, so there is no baseline yet.
    NoneExpected,
    Found {
        name: &'a str,
        facts: T,
    },
}

impl<'a, T> InBaseline<'a, T> {
    /// Keeps only a part of the facts.
    pub fn map<U>(self, part: impl FnOnce(T) -> U) -> InBaseline<'a, U> {
        match self {
            Self::Missing => InBaseline::Missing,
            Self::NoneExpected => InBaseline::NoneExpected,
            Self::Found { name, facts } => InBaseline::Found { name, facts: part(facts) },
        }
    }

    /// Runs `compare` with the baseline's name and facts, if there is a baseline.
    pub fn compare(&self, gate: Gate, compare: impl FnOnce(Gate, &str, &T) -> Gate) -> Gate {
        match self {
            Self::NoneExpected => {
                gate.nothing_to_measure("No earlier commit could be released, so there is no baseline yet.").moot()
            }
            Self::Missing => gate
                .not_checked(
                    "no baseline",
                    "The commit that this one is compared with has no decision in this clone. If it was never \
                 checked, have this release approved; it is then the baseline for the next.",
                )
                .because_of(Cause::Baseline),
            Self::Found { name, facts } => compare(gate, name, facts),
        }
    }
}

/// Marks the gate not checked, because this run or the baseline `name` has no `what`.
pub fn no_figure(gate: Gate, what: &str, name: &str) -> Gate {
    gate.not_checked(
        format!("no {what} to compare with {name}"),
        "Both decisions need this evidence. Once this one is signed off, it is the baseline.",
    )
}
