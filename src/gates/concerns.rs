//! What a person should see of the evidence before signing, whether or not a gate minds it.

use serde::Serialize;

use super::inputs::Inputs;
use super::scope::Scope;
use crate::kinds::tests::facts::Outcome;

/// A line for each thing that is wrong.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Concerns {
    pub failing_tests: Vec<String>,
    pub flaky_tests: Vec<String>,
    pub open_defects: Vec<String>,
    /// Counts by report and level, because no text of a finding is stored.
    pub findings: Vec<String>,
}

impl Concerns {
    pub fn of(inputs: &Inputs) -> Self {
        let scope = Scope::of(inputs);
        let tests_with = |outcome| scope.tests().tests_with(outcome).into_iter().map(|item| item.text).collect();
        Self {
            failing_tests: tests_with(Outcome::Failed),
            flaky_tests: tests_with(Outcome::Flaky),
            open_defects: scope.defects().open_in_words(),
            findings: scope.findings().in_words(),
        }
    }
}
