//! What a person should see of the evidence before signing, whether or not a gate minds it.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::inputs::Inputs;
use super::scope::Scope;
use crate::kinds::defects::kind::Defects;
use crate::kinds::findings::kind::Findings;
use crate::kinds::tests::facts::TestOutcome;
use crate::kinds::tests::kind::Tests;

/// A line for each thing that is wrong.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Concerns {
    pub failing_tests: Vec<String>,
    pub flaky_tests: Vec<String>,
    /// The tests that fail, and that `tests.accepted` lists.
    pub accepted_tests: Vec<String>,
    pub open_defects: Vec<String>,
    /// Counts by report and level, because no text of a finding is stored.
    pub findings: Vec<String>,
}

impl Concerns {
    /// Lists the concerns under the commit's own criteria, with no list cut short.
    pub fn of(inputs: &Inputs) -> Self {
        Self::in_scope(&Scope::of(inputs))
    }

    pub(super) fn lists_mut(&mut self) -> [&mut Vec<String>; 5] {
        let Self { failing_tests, flaky_tests, accepted_tests, open_defects, findings } = self;
        [failing_tests, flaky_tests, accepted_tests, open_defects, findings]
    }

    pub(super) fn in_scope(scope: &Scope) -> Self {
        let tests_with =
            |outcome| scope.view::<Tests>().tests_with(outcome).into_iter().map(|item| item.text).collect();
        Self {
            failing_tests: tests_with(TestOutcome::Failed),
            flaky_tests: tests_with(TestOutcome::Flaky),
            accepted_tests: scope.run().accepted.iter().map(|test| test.shown(&scope.facts.files)).collect(),
            open_defects: scope.view::<Defects>().open_in_words(),
            findings: scope.view::<Findings>().in_words(),
        }
    }
}

/// The stored id of each failing test, by the name that reports show.
pub fn failing_tests(inputs: &Inputs) -> BTreeMap<String, String> {
    let mut cases = inputs.facts.tests.groups.iter().flat_map(|group| &group.others);
    if !cases.any(|case| case.outcome == TestOutcome::Failed) {
        return BTreeMap::new();
    }
    Scope::of(inputs).run().with(TestOutcome::Failed).map(|test| (test.shown(&inputs.facts.files), test.id())).collect()
}

/// The jobs in which each test passed, by its stored id.
pub fn passing_tests(inputs: &Inputs) -> BTreeMap<String, BTreeSet<Option<String>>> {
    let mut passed = BTreeMap::<_, BTreeSet<_>>::new();
    let scope = Scope::of(inputs);
    for test in scope.run().with(TestOutcome::Passed).chain(scope.run().with(TestOutcome::Flaky)) {
        passed.entry(test.id()).or_default().insert(test.job(&inputs.facts.files).map(str::to_owned));
    }
    passed
}
