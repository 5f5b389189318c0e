//! The headline figures. What was not measured is `None`, never 0.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::plan::{files_of_kind, own_changes};
use super::{Baseline, Changes, Scope, coverage, defects};
use crate::criteria::Input;
use crate::evidence::facts::{Outcome, Tally};

macro_rules! figures {
    ($($figures:item)*) => {$(
        #[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
        #[serde(rename_all = "camelCase")]
        $figures
    )*};
}

figures! {
    pub struct Summary {
        pub tests: Option<Tests>,
        pub coverage: Option<Coverage>,
        pub changed: Option<Changed>,
        pub defects: Option<Defects>,
        pub findings: Option<Findings>,
    }

    pub struct Tests {
        pub total: u64,
        /// Includes the flaky ones.
        pub passed: u64,
        /// Includes errors and accepted failures.
        pub failed: u64,
        pub skipped: u64,
        pub flaky: u64,
    }

    pub struct Coverage {
        pub lines_covered: u64,
        pub lines_total: u64,
        pub branches_covered: Option<u64>,
        pub branches_total: Option<u64>,
    }

    pub struct Changed {
        pub files: u64,
        /// Of the executable lines that were added or edited.
        pub lines_covered: Option<u64>,
        pub lines_total: Option<u64>,
    }

    pub struct Defects {
        pub open_total: u64,
        /// By severity, in lower case.
        pub open: BTreeMap<String, u64>,
    }

    pub struct Findings {
        pub error: u64,
        pub warning: u64,
        pub note: u64,
    }
}

impl Summary {
    pub(super) fn of(scope: &Scope) -> Self {
        let facts = scope.facts;
        // A file that could not be read measured nothing, which is not the same as finding nothing.
        let was_read = |input| facts.reports_of(input).any(|file| file.problem.is_none());
        let has_tests = !facts.tests.is_empty()
            || facts
                .reports_of(Input::Junit)
                .any(|file| file.problem.as_ref().is_none_or(|problem| problem.line.is_none()));
        Self {
            tests: has_tests.then(|| tests(scope)),
            coverage: (!facts.coverage.is_empty()).then(|| overall_coverage(scope)),
            changed: changed(scope),
            defects: (was_read(Input::Defects) || !facts.defects.is_empty()).then(|| open_defects(scope)),
            findings: files_of_kind(facts, "sarif").next().map(|_| findings(scope)),
        }
    }

    /// The baseline's name and its figures under today's criteria.
    pub fn of_baseline(inputs: &super::Inputs) -> Option<(String, Self)> {
        let Baseline::Found { name, facts, .. } = &inputs.earlier.baseline else { return None };
        let earlier = super::Inputs {
            criteria: inputs.criteria.clone(),
            facts: facts.clone(),
            now: inputs.now,
            ..Default::default()
        };
        Some((name.clone(), super::summarise(&earlier)))
    }
}

fn tests(scope: &Scope) -> Tests {
    let run = &scope.run;
    let (passed, failed, skipped) =
        (run.passed(), run.count(Outcome::Failed) + run.accepted.len() as u64, run.count(Outcome::Skipped));
    Tests { total: skipped.saturating_add(passed + failed), passed, failed, skipped, flaky: run.count(Outcome::Flaky) }
}

fn overall_coverage(scope: &Scope) -> Coverage {
    let files = coverage::counted(scope.facts, scope.criteria);
    let lines: Tally = files.iter().map(|file| file.lines).sum();
    let branches = Some(files.iter().map(|file| file.branches).sum::<Tally>()).filter(|tally| tally.1 > 0);
    Coverage {
        lines_covered: lines.0,
        lines_total: lines.1,
        branches_covered: branches.map(|tally| tally.0),
        branches_total: branches.map(|tally| tally.1),
    }
}

fn changed(scope: &Scope) -> Option<Changed> {
    let has_lines = match scope.inputs.changes {
        Changes::Unknown | Changes::FirstRelease(_) => return None,
        Changes::Listed(_) => false,
        Changes::Measured(_) => scope.facts.coverage.iter().any(|file| !file.path.is_empty()),
    };
    let records = coverage::files_with_new_lines(scope)
        .into_iter()
        .filter_map(|change| coverage::record_of(scope.facts, &change.path));
    let lines = has_lines.then(|| records.map(|file| file.changed).sum::<Tally>());
    let files = own_changes(scope.criteria, &scope.inputs.changes).len() as u64;
    Some(Changed { files, lines_covered: lines.map(|tally| tally.0), lines_total: lines.map(|tally| tally.1) })
}

fn open_defects(scope: &Scope) -> Defects {
    let mut summary = Defects::default();
    for defect in defects::open(scope.facts, &scope.criteria.defects) {
        summary.open_total += 1;
        *summary.open.entry(defect.severity.to_owned()).or_default() += 1;
    }
    summary
}

fn findings(scope: &Scope) -> Findings {
    let level = |level: &str| {
        scope
            .facts
            .findings
            .iter()
            .filter(|finding| finding.rule == level)
            .fold(0u64, |sum, finding| sum.saturating_add(finding.count))
    };
    Findings { error: level("error"), warning: level("warning"), note: level("note") }
}
