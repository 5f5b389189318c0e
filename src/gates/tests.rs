//! The gates on test results.

use super::run::{Run, Test, is_expired};
use super::{Failure, Gate, Item, Need, Scope};
use crate::criteria::{CriticalSuites, Input, NoUnexplainedFailures, Risk};
use crate::evidence::facts::Outcome;
use crate::percent::{Percent, Share};
use crate::words::{count, list, some_of};

const FIX: &str = "Fix the failing tests, or list a known failure in `tests.accepted`.";

pub fn gates(scope: &Scope) -> Vec<Gate> {
    let tests = &scope.criteria.tests;
    let fixed = [
        tests.min_pass_rate.map(|limit| pass_rate(scope, limit)),
        tests.critical_suites.as_ref().map(|critical| critical_suites(scope, critical)),
        tests.max_skipped_share.map(|limit| skipped_share(scope, limit)),
        tests.max_flaky.map(|limit| flaky_count(scope, limit)),
        tests.min_count.map(|limit| test_count(scope, limit)),
        tests.no_unexplained_failures.as_ref().map(|rule| unexplained_failures(scope, rule)),
    ];
    let risks = scope.criteria.risks.iter().zip(&scope.plan.risks).map(|(stated, need)| risk(scope, stated, need));
    fixed.into_iter().flatten().chain(risks).collect()
}

impl Scope<'_> {
    /// As `measure`, for a gate that says nothing unless a test was executed.
    pub(super) fn measure_run(&self, gate: Gate, measure: impl FnOnce(Gate) -> Gate) -> Gate {
        self.measure(gate, "junit", |gate| match measure(gate) {
            gate if gate.is_met() && self.run.executed() == 0 => no_test(gate),
            gate => gate,
        })
    }

    fn tests_with(&self, outcome: Outcome) -> Vec<Item> {
        self.run.with(outcome).map(|test| test.item(self.facts)).collect()
    }
}

fn no_test(gate: Gate) -> Gate {
    gate.not_checked("no test was executed", "Check that the runner found the tests and did not skip them all.")
}

fn pass_rate(scope: &Scope, limit: Percent) -> Gate {
    scope.measure_run(Gate::new("pass-rate", format!("at least {limit}% of executed tests pass")), |gate| {
        let (passed, executed) = (scope.run.passed(), scope.run.executed());
        match Share::of(passed, executed) {
            Some(share) => gate
                .at_least(share, limit, format!("{passed} of {executed}"), FIX)
                .items(scope.tests_with(Outcome::Failed)),
            None => no_test(gate),
        }
    })
}

fn skipped_share(scope: &Scope, limit: Percent) -> Gate {
    scope.measure_run(Gate::new("skipped-share", format!("at most {limit}% of tests are skipped")), |gate| {
        let skipped = scope.run.count(Outcome::Skipped);
        let total = skipped.saturating_add(scope.run.executed());
        match Share::of(skipped, total) {
            Some(share) => gate
                .at_most(
                    share,
                    limit,
                    format!("{skipped} of {total}"),
                    "Run the skipped tests, or delete those that no longer apply.",
                )
                .items(scope.tests_with(Outcome::Skipped)),
            None => no_test(gate),
        }
    })
}

fn flaky_count(scope: &Scope, limit: u64) -> Gate {
    scope.measure_run(Gate::new("flaky-count", format!("at most {}", count(limit, "flaky test"))), |gate| {
        gate.allow(
            limit,
            scope.tests_with(Outcome::Flaky),
            "flaky test",
            "These passed only on a retry. Make them pass the first time.",
        )
    })
}

fn test_count(scope: &Scope, limit: u64) -> Gate {
    scope.measure_run(Gate::new("test-count", format!("at least {}", count(limit, "executed test"))), |gate| {
        let executed = scope.run.extent;
        gate.judge(
            executed >= limit,
            count(executed, "executed test"),
            "Check that every shard and suite ran and wrote its report.",
        )
    })
}

/// The failures among the tests that `patterns` select, and the patterns under which nothing ran.
fn exercise<'p>(
    scope: &Scope,
    patterns: &'p [String],
    selects: impl Fn(&Test, &str) -> bool,
) -> (Vec<Item>, Vec<&'p String>) {
    let failing = scope.run.with(Outcome::Failed).filter(|test| patterns.iter().any(|pattern| selects(test, pattern)));
    let idle = patterns.iter().filter(|pattern| !scope.run.all().any(|test| test.has_run() && selects(test, pattern)));
    (failing.map(|test| test.item(scope.facts)).collect(), idle.collect())
}

fn judge_exercise(gate: Gate, most_failing: u64, (failing, idle): (Vec<Item>, Vec<&String>)) -> Gate {
    let gate = gate.allow(most_failing, failing, "failing test", FIX);
    if idle.is_empty() {
        return gate;
    }
    let found = format!("{}; nothing ran for {}", gate.figures.found, list(&idle));
    gate.judge(
        false,
        found,
        "Absent and skipped tests show nothing. Run them, or correct the name; `*` matches anything.",
    )
    .items(idle.iter().map(|pattern| format!("{pattern}: no test ran")))
}

fn critical_suites(scope: &Scope, critical: &CriticalSuites) -> Gate {
    let requirement = format!("at most {} in {}", count(critical.max_failing, "failing test"), list(&critical.suites));
    scope.measure_run(Gate::new("critical-suites", requirement), |gate| {
        judge_exercise(
            gate,
            critical.max_failing,
            exercise(scope, &critical.suites, |test, pattern| test.is_in(pattern)),
        )
    })
}

fn risk(scope: &Scope, risk: &Risk, need: &Need) -> Gate {
    let gate = Gate::new(format!("risk:{}", risk.id), format!("{} ran and passed", list(&risk.tests)));
    if need.needed == Some(false) {
        return gate.nothing_to_measure("None of its paths changed.");
    }
    let measured = scope.measure_run(gate, |gate| {
        judge_exercise(gate, 0, exercise(scope, &risk.tests, |test, pattern| test.matches(pattern)))
    });
    match measured {
        // A risk that applies needs its tests, whatever the triggers say.
        gate if gate.is_met() && scope.run.executed() == 0 => no_test(gate),
        gate if !gate.is_met() && need.needed.is_none() => gate.not_checked(
            "its tests did not all pass, and the changes are not known",
            "Pass --changed, or run inside git.",
        ),
        gate => gate,
    }
    .items(need.why())
}

fn unexplained_failures(scope: &Scope, rule: &NoUnexplainedFailures) -> Gate {
    let gate = Gate::new(
        "unexplained-failures",
        format!("no unexplained failure in the last {}", count(rule.last_runs, "run")),
    );
    scope.measure_run(gate, |gate| {
        let is_unexplained = |test: &&Test| !rule.explained.iter().any(|pattern| test.matches(pattern));
        let failures = |run: &Run| {
            run.with(Outcome::Failed).filter(is_unexplained).map(|test| test.item(scope.facts)).collect::<Vec<_>>()
        };
        let wanted = usize::try_from(rule.last_runs.saturating_sub(1)).unwrap_or(usize::MAX);
        let mut items = failures(&scope.run);
        let mut earlier = 0;
        let mut add_run = |name: &str, failed: Vec<Item>, is_whole: bool| {
            items.extend(failed.into_iter().map(|item| Item {
                text: format!("{}, in {name}", item.text),
                subject: None,
                ..item
            }));
            earlier += usize::from(is_whole);
        };
        if scope.facts.files_of(Input::History).next().is_some() || !scope.unmatched(Input::History).is_empty() {
            for run in scope.facts.history.iter().take(wanted) {
                let tests = Run::new(&run.tests, scope.criteria, scope.inputs.now);
                add_run(&run.name, failures(&tests), !scope.is_partial(Input::History) && tests.executed() > 0);
            }
        } else {
            let is_unexplained = |(id, failure): &(&String, &Failure)| {
                !scope.is_accepted(id, failure) && !rule.explained.iter().any(|pattern| failure.matches(id, pattern))
            };
            for run in scope.inputs.earlier.runs.iter().take(wanted) {
                add_run(
                    &run.name,
                    run.troubles.failed.iter().filter(is_unexplained).map(|(id, _)| id.clone().into()).collect(),
                    !run.troubles.partial,
                );
            }
        }
        if items.is_empty() && earlier < wanted {
            return gate.not_checked(
                format!("only {} of {}", earlier + 1, count(rule.last_runs, "whole run")),
                "Pass earlier runs with --history, or record more checks first.",
            );
        }
        gate.forbid(items, "unexplained failure", "Fix them, or list each in `tests.noUnexplainedFailures.explained`.")
    })
}

impl Scope<'_> {
    pub(super) fn is_accepted(&self, id: &str, failure: &Failure) -> bool {
        self.criteria
            .tests
            .accepted
            .iter()
            .any(|accepted| !is_expired(accepted, self.inputs.now) && failure.matches(id, &accepted.test))
    }
}

/// Every accepted failure is listed, whether it is in force, expired or idle.
pub fn notes(scope: &Scope) -> Vec<String> {
    let note = |accepted: &crate::criteria::Accepted| {
        let failing = scope.run.all().filter(|test| test.outcome == Outcome::Failed && test.matches(&accepted.test));
        let failing: Vec<_> = failing.map(Test::id).collect();
        let until = accepted.last_day().map(|day| format!(", until {day}")).unwrap_or_default();
        let entry = format!("{} ({}: {}{until})", accepted.test, accepted.ticket, accepted.reason);
        match (is_expired(accepted, scope.inputs.now), failing.is_empty()) {
            (_, true) => format!("Accepted failure {entry} matches no failing test. Remove it from the criteria."),
            (true, false) => format!("Accepted failure {entry} has expired, so it counts again: {}", some_of(&failing)),
            (false, false) => format!("Accepted failure {entry}: {}", some_of(&failing)),
        }
    };
    scope.criteria.tests.accepted.iter().map(note).collect()
}
