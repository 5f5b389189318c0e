//! The gates that ask for certain tests to have run.

use super::facts::Outcome;
use super::keys::{CriticalSuites, Risk};
use super::run::Test;
use super::view::{FIX, TESTS, View};
use crate::kinds::shared::check::Check;
use crate::kinds::shared::declaration::{Declaration, Effect, Runs};
use crate::kinds::shared::gate::Gate;
use crate::words::{count, list};

pub const CRITICAL_SUITES: Declaration = Declaration {
    id: "critical-suites",
    runs: Runs::IfStated("tests.criticalSuites"),
    effect: Effect::Block,
    reads: Some(TESTS),
    version: 1,
    rule: "Failing tests in the named suites or classes; something must have run in each.",
};

pub fn critical_suites<'k, 'v>(critical: &'k CriticalSuites) -> Check<'k, View<'v>> {
    let requirement = format!("at most {} in {}", count(critical.max_failing, "failing test"), list(&critical.suites));
    CRITICAL_SUITES.check(requirement, |view: &View, gate| {
        exercised(view, gate, critical.max_failing, &critical.suites, |test, pattern| test.is_in(pattern))
    })
}

pub const RISK: Declaration = Declaration {
    id: "risk",
    runs: Runs::IfStated("risks"),
    effect: Effect::Block,
    reads: Some(TESTS),
    version: 1,
    rule: "When its paths changed, each of its `tests` matches a test that ran, and none failed.",
};

pub fn risk<'k, 'v>(risk: &'k Risk) -> Check<'k, View<'v>> {
    let measure = |view: &View, gate: Gate| {
        let need = view.risks.iter().find(|need| need.name == risk.id);
        let needed = need.and_then(|need| need.needed);
        if needed == Some(false) {
            return gate.nothing_to_measure("None of its paths changed.").moot();
        }
        let mut gate = exercised(view, gate, 0, &risk.tests, |test, pattern| test.matches(pattern));
        if !gate.is_met() && needed.is_none() {
            let found = "its tests did not all pass, and the changes are not known";
            gate = gate.not_checked(found, "Pass --changed, or run inside git.");
        }
        // A risk that applies needs its tests, whatever the triggers say.
        Gate { reasons: need.map(|need| need.why()).unwrap_or_default(), insists: true, ..gate }
    };
    RISK.check(format!("{} ran and passed", list(&risk.tests)), measure).of_member(&risk.id, "risks")
}

/// Met if something ran under each pattern, and few enough of those tests failed.
fn exercised(
    view: &View,
    gate: Gate,
    most_failing: u64,
    patterns: &[String],
    selects: impl Fn(&Test, &str) -> bool,
) -> Gate {
    const CURE: &str = "Absent and skipped tests show nothing. Run them, or correct the name; `*` matches anything.";
    let failing = view.run.with(Outcome::Failed).filter(|test| patterns.iter().any(|pattern| selects(test, pattern)));
    let gate = gate.allow(most_failing, failing.map(|test| test.item(view.files)).collect(), "failing test", FIX);
    let has_run = |pattern: &str| view.run.all().any(|test| test.has_run() && selects(test, pattern));
    let idle: Vec<_> = patterns.iter().filter(|pattern| !has_run(pattern)).collect();
    if idle.is_empty() {
        return gate;
    }
    let found = format!("{}; nothing ran for {}", gate.figures.found, list(&idle));
    gate.judge(false, found, CURE).items(idle.iter().map(|pattern| format!("{pattern}: no test ran")))
}
