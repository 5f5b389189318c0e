//! The gates on this run's tests.

use super::facts::TestOutcome;
use super::keys::{Accepted, NoUnexplainedFailures, Risk, Tests};
use super::run::{Acceptances, ReportedTests, Run, Test};
use super::view::{FIX_FAILURES, TESTS, View};
use super::{baseline, risks};
use crate::kinds::shared::baseline::BaselineKeys;
use crate::kinds::shared::check::Check;
use crate::kinds::shared::declaration::{Declaration, Effect, Runs};
use crate::kinds::shared::gate::{Gate, Item};
use crate::kinds::shared::note::AuditNote;
use crate::percent::{Percent, Share};
use crate::words::{count, some_of};

pub use baseline::{RECENT_RUNS, retry_note};
pub use risks::{RISK, trace_risks};

/// Every gate on tests, whether or not the criteria state it.
pub const DECLARATIONS: &[&Declaration] = &[
    &PASS_RATE,
    &risks::CRITICAL_SUITES,
    &SKIPPED_SHARE,
    &FLAKY_COUNT,
    &TEST_COUNT,
    &UNEXPLAINED_FAILURES,
    &RISK,
    &baseline::NEW_FAILURES,
    &baseline::NEW_SKIPS,
    &baseline::MISSING_TESTS,
    &baseline::VANISHED_FAILURES,
];

/// The gates that are stated: on this run, on each risk, then against the baseline.
pub fn checks<'k, 'v>(keys: &'k Tests, stated_risks: &'k [Risk], against: &BaselineKeys) -> Vec<Check<'k, View<'v>>> {
    let mut checks = Vec::new();
    checks.extend(keys.min_pass_rate.map(pass_rate));
    checks.extend(keys.critical_suites.as_ref().map(risks::critical_suites));
    checks.extend(keys.max_skipped_share.map(skipped_share));
    checks.extend(keys.max_flaky.map(flaky_count));
    checks.extend(keys.min_count.map(test_count));
    checks.extend(keys.no_unexplained_failures.as_ref().map(unexplained_failures));
    checks.extend(stated_risks.iter().map(risks::risk));
    checks.extend(against.max_new_failures.map(baseline::new_failures));
    checks.extend(against.max_new_skips.map(baseline::new_skips));
    checks.extend(against.max_missing_share.map(baseline::missing_tests));
    checks.extend(against.no_vanished_failures.then(baseline::vanished_failures));
    checks
}

/// Marks the gate not checked. No gate on tests is met unless a test was executed.
pub fn no_test(gate: Gate) -> Gate {
    gate.not_checked("no test was executed", "Check that the runner found the tests and did not skip them all.")
}

/// The gate on the share of executed tests that pass. Accepted failures count on neither side.
pub const PASS_RATE: Declaration = Declaration {
    id: "pass-rate",
    title: "Tests passing",
    runs: Runs::IfStated("tests.minPassRate"),
    effect: Effect::Block,
    reads: Some(TESTS),
    version: 1,
    rule: "Passed tests over executed tests; a flaky test passed.",
};

fn pass_rate<'k, 'v>(limit: Percent) -> Check<'k, View<'v>> {
    PASS_RATE.check(format!("at least {limit}% of executed tests pass"), move |view: &View, gate| {
        let (passed, executed) = (view.run.passed(), view.run.executed());
        let Some(share) = Share::of(passed, executed) else { return no_test(gate) };
        gate.at_least(share, limit, format!("{passed} of {executed}"), FIX_FAILURES)
            .items(view.tests_with(TestOutcome::Failed))
    })
}

const SKIPPED_SHARE: Declaration = Declaration {
    id: "skipped-share",
    title: "Skipped tests",
    runs: Runs::IfStated("tests.maxSkippedShare"),
    effect: Effect::Block,
    reads: Some(TESTS),
    version: 1,
    rule: "Skipped tests over all tests.",
};

fn skipped_share<'k, 'v>(limit: Percent) -> Check<'k, View<'v>> {
    const CURE: &str = "Run the skipped tests, or delete those that no longer apply.";
    SKIPPED_SHARE.check(format!("at most {limit}% of tests are skipped"), move |view: &View, gate| {
        let skipped = view.run.count(TestOutcome::Skipped);
        let total = skipped.saturating_add(view.run.executed());
        let Some(share) = Share::of(skipped, total) else { return no_test(gate) };
        gate.at_most(share, limit, format!("{skipped} of {total}"), CURE).items(view.tests_with(TestOutcome::Skipped))
    })
}

const FLAKY_COUNT: Declaration = Declaration {
    id: "flaky-count",
    title: "Flaky tests",
    runs: Runs::IfStated("tests.maxFlaky"),
    effect: Effect::Block,
    reads: Some(TESTS),
    version: 1,
    rule: "Tests that passed only on a retry.",
};

fn flaky_count<'k, 'v>(limit: u64) -> Check<'k, View<'v>> {
    const CURE: &str = "These passed only on a retry. Make them pass the first time.";
    FLAKY_COUNT.check(format!("at most {}", count(limit, "flaky test")), move |view: &View, gate| {
        gate.allow(limit, view.tests_with(TestOutcome::Flaky), "flaky test", CURE)
    })
}

const TEST_COUNT: Declaration = Declaration {
    id: "test-count",
    title: "Number of tests",
    runs: Runs::IfStated("tests.minCount"),
    effect: Effect::Block,
    reads: Some(TESTS),
    version: 1,
    rule: "Executed tests; a skipped test does not count.",
};

fn test_count<'k, 'v>(limit: u64) -> Check<'k, View<'v>> {
    const CURE: &str = "Check that every shard and suite ran and wrote its report.";
    TEST_COUNT.check(format!("at least {}", count(limit, "executed test")), move |view: &View, gate| {
        gate.judge(view.run.extent >= limit, count(view.run.extent, "executed test"), CURE)
    })
}

const UNEXPLAINED_FAILURES: Declaration = Declaration {
    id: "unexplained-failures",
    title: "Failures in recent runs",
    runs: Runs::IfStated("tests.noUnexplainedFailures"),
    effect: Effect::Block,
    reads: Some(TESTS),
    version: 2,
    rule: "No failure outside `explained` in the last `lastRuns` runs, this one included.",
};

fn unexplained_failures<'k, 'v>(rule: &'k NoUnexplainedFailures) -> Check<'k, View<'v>> {
    let requirement = format!("no unexplained failure in the last {}", count(rule.last_runs, "run"));
    UNEXPLAINED_FAILURES.check(requirement, move |view: &View, gate| {
        let wanted = usize::try_from(rule.last_runs.saturating_sub(1)).unwrap_or(usize::MAX);
        let mut items = unexplained_in(view.run, rule, view);
        // The decisions and `--history` tell of the same past.
        // Either may show enough runs, and neither may hide a failure.
        let mut whole_runs = 0;
        for past in [recorded_runs(view, rule, wanted), given_runs(view, rule, wanted)] {
            whole_runs = whole_runs.max(past.iter().filter(|run| run.is_whole).count());
            for PastRun { name, failures, .. } in past {
                let in_run = |item: Item| Item { text: format!("{}, in {name}", item.text), subject: None, ..item };
                items.extend(failures.into_iter().map(in_run));
            }
        }
        if items.is_empty() && whole_runs < wanted {
            let found = format!("only {} of {}", whole_runs + 1, count(rule.last_runs, "whole run"));
            return gate.not_checked(found, "Pass earlier runs with --history, or record more checks first.");
        }
        gate.forbid(items, "unexplained failure", "Fix them, or list each in `tests.noUnexplainedFailures.explained`.")
    })
}

struct PastRun<'v> {
    name: &'v str,
    failures: Vec<Item>,
    is_whole: bool,
}

fn unexplained_in(run: &Run, rule: &NoUnexplainedFailures, view: &View) -> Vec<Item> {
    let explained = view.patterns(&rule.explained);
    let is_unexplained = |test: &&Test| !explained.iter().any(|pattern| test.matches(pattern));
    run.with(TestOutcome::Failed).filter(is_unexplained).map(|test| test.item(view.files)).collect()
}

/// The runs of earlier decisions, each with its unexplained failures.
fn recorded_runs<'v>(view: &View<'v>, rule: &NoUnexplainedFailures, wanted: usize) -> Vec<PastRun<'v>> {
    let (mut past, explained) = (Vec::new(), view.patterns(&rule.explained));
    for run in view.earlier_runs.iter().take(wanted) {
        let mut failures = view.unaccepted(run);
        failures.retain(|(id, failure)| !explained.iter().any(|pattern| failure.matches(id, pattern)));
        let failures = failures.into_iter().map(|(id, _)| id.clone().into()).collect();
        past.push(PastRun { name: &run.name, failures, is_whole: !run.troubles.partial });
    }
    past
}

/// The runs that were given with `--history`, each with its unexplained failures.
fn given_runs<'v>(view: &View<'v>, rule: &NoUnexplainedFailures, wanted: usize) -> Vec<PastRun<'v>> {
    let mut past = Vec::new();
    for given in view.history.runs.iter().take(wanted) {
        let run = Run::of(ReportedTests { groups: &given.tests, ..view.run.reported }, view.keys, view.now);
        let is_whole = !view.history.is_partial && run.executed() > 0;
        past.push(PastRun { name: &given.name, failures: unexplained_in(&run, rule, view), is_whole });
    }
    past
}

/// Gives a note for each entry of `tests.accepted`, whether it is in force, has expired or matches nothing.
pub fn accepted_failures(view: &View) -> Vec<AuditNote> {
    let all = Acceptances::of(view.keys.accepted.iter(), view.run.reported.hidden_matches);
    let mut covered = vec![Vec::new(); view.keys.accepted.len()];
    for test in view.run.all() {
        for number in all.covering(test, view.files) {
            covered[number].push(test.shown(view.files));
        }
    }
    let note = |(accepted, failing): (&Accepted, Vec<String>)| {
        let job = accepted.job.as_ref().map(|job| format!(" in job {job}")).unwrap_or_default();
        let matched = (!failing.is_empty()).then(|| some_of(&failing));
        accepted.waiver().note(&format!("Accepted failure {}{job}", accepted.test), matched, "failing test", view.now)
    };
    view.keys.accepted.iter().zip(covered).map(note).collect()
}
