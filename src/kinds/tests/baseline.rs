//! The gates that compare this run's tests with earlier runs.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};

use super::facts::Outcome;
use super::run::{Run, Test};
use super::view::{TESTS, View};
use crate::kinds::shared::baseline::no_figure;
use crate::kinds::shared::check::Check;
use crate::kinds::shared::declaration::{Declaration, Effect, Runs};
use crate::kinds::shared::gate::{Gate, Item};
use crate::percent::{Percent, Share};
use crate::words::{count, some_of};

/// How many earlier runs are searched for tests that keep needing a retry.
pub const RECENT_RUNS: usize = 10;

fn against_baseline(view: &View, gate: Gate, compare: impl FnOnce(Gate, &str, &Run) -> Gate) -> Gate {
    view.baseline
        .compare(gate, |gate, name, (files, groups)| compare(gate, name, &Run::of(files, groups, view.keys, view.now)))
}

pub const NEW_FAILURES: Declaration = Declaration {
    id: "new-failures",
    runs: Runs::IfStated("baseline.maxNewFailures"),
    effect: Effect::Block,
    reads: Some(TESTS),
    version: 1,
    rule: "Tests that fail now and did not fail in the baseline.",
};

pub fn new_failures<'k, 'v>(limit: u64) -> Check<'k, View<'v>> {
    const CURE: &str = "These did not fail in the baseline. Fix them, or list a known failure in `tests.accepted`.";
    NEW_FAILURES.check(format!("at most {}", count(limit, "new failure")), move |view: &View, gate| {
        against_baseline(view, gate, |gate, name, then| {
            let mut failed_then = tally(then.all().filter(|test| test.outcome == Outcome::Failed));
            let failing_then: u64 = failed_then.values().sum();
            let new = view.run.with(Outcome::Failed).filter(|test| !take(&mut failed_then, test));
            let new: Vec<_> = new.map(|test| test.item(view.files)).collect();
            let failing_now = view.run.count(Outcome::Failed);
            let found =
                format!("{}; {failing_now} failing now, {failing_then} in {name}", count(new.len(), "new failure"));
            gate.judge(new.len() as u64 <= limit, found, CURE).items(new)
        })
    })
}

pub const MISSING_TESTS: Declaration = Declaration {
    id: "missing-tests",
    runs: Runs::IfStated("baseline.maxMissingShare"),
    effect: Effect::Block,
    reads: Some(TESTS),
    version: 1,
    rule: "The share of the baseline's executed tests that are now absent or skipped.",
};

pub fn missing_tests<'k, 'v>(limit: Percent) -> Check<'k, View<'v>> {
    const CURE: &str = "Check that every shard and suite ran. If they were renamed or removed on purpose, release with a signed reason.";
    MISSING_TESTS.check(format!("at most {limit}% of the baseline's tests did not run"), move |view: &View, gate| {
        against_baseline(view, gate, |gate, name, then| {
            let mut ran_now = tally(view.run.all().filter(|test| test.has_run()));
            let missing: Vec<_> =
                then.tests.iter().filter(|test| test.has_run() && !take(&mut ran_now, test)).map(Test::id).collect();
            let Some(share) = Share::of(missing.len() as u64, then.executed()) else {
                return no_figure(gate, "tests", name);
            };
            let detail = format!("{} of the {} in {name} did not run", missing.len(), count(then.executed(), "test"));
            gate.at_most(share, limit, detail, CURE).items(missing)
        })
    })
}

type Tallies<'a> = HashMap<(&'a str, &'a str), u64>;

/// Tests may share a name, so they are counted and not merely listed.
fn tally<'a: 'b, 'b>(tests: impl Iterator<Item = &'b Test<'a>>) -> Tallies<'a> {
    let mut counts = Tallies::with_capacity_and_hasher(tests.size_hint().1.unwrap_or(0), Default::default());
    tests.for_each(|test| *counts.entry(test.key()).or_default() += 1);
    counts
}

fn take<'a>(counts: &mut Tallies<'a>, test: &Test<'a>) -> bool {
    counts.get_mut(&test.key()).filter(|count| **count > 0).map(|count| *count -= 1).is_some()
}

pub const VANISHED_FAILURES: Declaration = Declaration {
    id: "vanished-failures",
    runs: Runs::IfStated("baseline.noVanishedFailures"),
    effect: Effect::Block,
    reads: Some(TESTS),
    version: 1,
    rule: "No test that failed in any decision since the last release is now absent or skipped.",
};

pub fn vanished_failures<'k, 'v>() -> Check<'k, View<'v>> {
    const CURE: &str = "Bring these tests back and fix them, or list each in `tests.accepted` with its ticket.";
    VANISHED_FAILURES.check("no test that failed since the last release is absent or skipped", |view: &View, gate| {
        let mut failed = BTreeMap::new();
        for run in view.earlier_runs.iter().filter(|run| run.since_last_release) {
            for (id, failure) in run.troubles.failed.iter().filter(|(id, failure)| !view.is_accepted(id, failure)) {
                failed.entry(id.as_str()).or_insert((failure.namesakes, &run.name));
            }
        }
        let executed = view.run.executed_among(failed.keys().copied());
        let vanished = failed.iter().filter(|(id, (namesakes, _))| executed.get(*id) < Some(namesakes));
        let items = vanished.map(|(id, (_, run))| Item::from(format!("{id}, which failed in {run}"))).collect();
        gate.forbid(items, "vanished failure", CURE)
    })
}

/// Names the tests that needed a retry in more than one recent run.
pub fn retry_note(view: &View) -> Option<String> {
    let recent: Vec<HashSet<&String>> =
        view.earlier_runs.iter().take(RECENT_RUNS).map(|run| run.troubles.flaky.iter().collect()).collect();
    let now: Vec<_> = view.run.with(Outcome::Flaky).map(Test::id).collect();
    let mut retries = BTreeMap::<&String, usize>::new();
    for id in recent.iter().flatten().copied().chain(now.iter().collect::<HashSet<_>>()) {
        *retries.entry(id).or_default() += 1;
    }
    let repeated: Vec<_> = retries
        .iter()
        .filter(|(_, runs)| **runs > 1)
        .map(|(id, runs)| format!("{id} ({runs} of the last {} runs)", recent.len() + 1))
        .collect();
    (!repeated.is_empty()).then(|| format!("These tests keep needing a retry: {}", some_of(&repeated)))
}
