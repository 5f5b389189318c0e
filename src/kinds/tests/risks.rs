//! The gates that ask for certain tests to have run.

use super::facts::TestOutcome;
use super::keys::{CriticalSuites, Risk};
use super::pattern::Pattern;
use super::run::Test;
use super::trace::Traced;
use super::view::{FIX_FAILURES, TESTS, View};
use crate::kinds::shared::check::Check;
use crate::kinds::shared::declaration::{Declaration, Effect, Runs};
use crate::kinds::shared::gate::Gate;
use crate::percent::{Percent, Share};
use crate::words::{count, list};

pub(super) const CRITICAL_SUITES: Declaration = Declaration {
    id: "critical-suites",
    title: "Critical suites",
    runs: Runs::IfStated("tests.criticalSuites"),
    effect: Effect::Block,
    reads: Some(TESTS),
    version: 1,
    rule: "Failing tests in the named suites or classes; something must have run in each.",
};

/// The gate `critical-suites`. Its patterns name classes and suites, not single tests.
pub fn critical_suites<'k, 'v>(critical: &'k CriticalSuites) -> Check<'k, View<'v>> {
    let requirement = format!("at most {} in {}", count(critical.max_failing, "failing test"), list(&critical.suites));
    CRITICAL_SUITES.check(requirement, |view: &View, gate| {
        judge_named_tests(view, gate, critical.max_failing, &critical.suites, |test, pattern| test.is_in(pattern))
    })
}

/// A family of gates, with a member for each entry of `risks`.
pub const RISK: Declaration = Declaration {
    id: "risk",
    title: "Tests of a risk",
    runs: Runs::IfStated("risks"),
    effect: Effect::Block,
    reads: Some(TESTS),
    version: 2,
    rule: "When its paths changed, each of its `tests` matches a test that ran, none failed, and few enough were skipped.",
};

/// The gate `risk:<id>`, which is met with no test if none of its paths changed.
pub fn risk<'k, 'v>(risk: &'k Risk) -> Check<'k, View<'v>> {
    let measure = |view: &View, gate: Gate| {
        let need = view.risks.get(risk.id.as_str());
        let needed = need.and_then(|need| need.needed);
        if needed == Some(false) {
            return gate.nothing_to_measure("None of its paths changed.").moot();
        }
        let mut gate = judge_named_tests(view, gate, 0, &risk.tests, |test, pattern| test.matches(pattern));
        if gate.is_met() {
            gate = judge_skipped_share(view, gate, risk);
        }
        if !gate.is_met() && needed.is_none() {
            let found = "its tests did not all pass, and the changes are not known";
            gate = gate.not_checked(found, "Pass --changed, or run inside git.");
        }
        // A risk that applies needs its tests, whatever the triggers say.
        Gate {
            reasons: need.map(|need| need.why()).unwrap_or_default(),
            always_needs_evidence: true,
            takes_manual_tests: true,
            ..gate
        }
    };
    RISK.check(format!("{} ran and passed", list(&risk.tests)), measure).of_member(&risk.id, "risks")
}

/// Each risk with its tests, whether or not it applies.
pub fn trace_risks(view: &View, risks: &[Risk]) -> Vec<Traced> {
    let row = |risk: &Risk| {
        let patterns = view.patterns(&risk.tests);
        let tests = matching(view, &patterns);
        Traced::of(&risk.id, tests.into_iter(), view.files)
    };
    risks.iter().map(row).collect()
}

fn matching<'v>(view: &View<'v>, patterns: &[Pattern]) -> Vec<&'v Test<'v>> {
    let candidates = view.run.candidates(patterns).into_iter().map(|candidate| candidate.test);
    candidates.filter(|test| patterns.iter().any(|pattern| test.matches(pattern))).collect()
}

/// Marks the gate not met if too many of the risk's tests were skipped, and otherwise leaves it as it is.
fn judge_skipped_share(view: &View, gate: Gate, risk: &Risk) -> Gate {
    const CURE: &str = "Run the skipped tests, or raise this risk's `maxSkippedShare`.";
    let limit = risk.max_skipped_share.unwrap_or(Percent::HALF);
    let patterns = view.patterns(&risk.tests);
    let own = matching(view, &patterns);
    let (ran, skipped): (Vec<&Test>, Vec<_>) = own.into_iter().partition(|test| test.has_run());
    let total = ran.len() + skipped.len();
    if Share::of(skipped.len() as u64, total as u64).is_none_or(|share| share.compare(limit).is_le()) {
        return gate;
    }
    let found = format!("{} of its {} were skipped, which is over {limit}%", skipped.len(), count(total, "test"));
    gate.judge(false, found, CURE).items(skipped.iter().map(|test| test.item(view.files)))
}

/// Met if something ran under each pattern, and few enough of those tests failed.
fn judge_named_tests(
    view: &View,
    gate: Gate,
    most_failing: u64,
    patterns: &[String],
    selects: impl Fn(&Test, &Pattern) -> bool,
) -> Gate {
    const CURE: &str = "Absent and skipped tests show nothing. Run them, or correct the name; `*` matches anything.";
    let patterns = view.patterns(patterns);
    let candidates = view.run.candidates(&patterns);
    let has_run = |pattern: &Pattern| candidates.iter().any(|each| each.test.has_run() && selects(each.test, pattern));
    let mut without_tests: Vec<_> = patterns.iter().filter(|pattern| !has_run(pattern)).collect();
    // A pattern that names no test may name the command that ran them.
    let is_named = |command: &&Test| without_tests.iter().any(|pattern| selects(command, pattern));
    let commands: Vec<_> = view.run.wrappers.iter().filter(is_named).collect();
    without_tests.retain(|pattern| !commands.iter().any(|command| selects(command, pattern)));

    let failed = candidates.iter().filter(|each| each.test.outcome == TestOutcome::Failed && !each.is_accepted);
    let failing = failed.map(|each| each.test).filter(|test| patterns.iter().any(|pattern| selects(test, pattern)));
    let failing = failing.chain(commands.into_iter().filter(|command| command.outcome == TestOutcome::Failed));
    let gate =
        gate.allow(most_failing, failing.map(|test| test.item(view.files)).collect(), "failing test", FIX_FAILURES);
    if without_tests.is_empty() {
        return gate;
    }
    let found =
        format!("{}; nothing ran for {}", gate.figures.found, list(without_tests.iter().map(|pattern| pattern.text)));
    gate.judge(false, found, CURE).items(without_tests.iter().map(|pattern| format!("{}: no test ran", pattern.text)))
}
