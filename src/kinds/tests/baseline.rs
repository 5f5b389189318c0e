//! The gates that compare this run's tests with earlier runs.

use std::borrow::Cow;
use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};

use super::earlier::stored_id;
use super::facts::TestOutcome;
use super::names::{ELIDED, function_of, stored_class, stored_name};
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
    view.baseline.compare(gate, |gate, name, &then| compare(gate, name, &Run::of(then, view.keys, view.now)))
}

type ByClass<'t, 'a> = HashMap<Cow<'a, str>, Vec<&'t Test<'a>>>;

/// Says which tests of two runs are the same. A baseline in format 1 holds whole names.
struct Pairing {
    /// One side knows only the file's name for a class that is a path.
    by_file_name: bool,
    /// Both sides were packed by jobs, so tests of different jobs are different tests.
    by_job: bool,
}

/// What two tests of different runs must share to be the same test.
#[derive(PartialEq, Eq, Hash)]
struct TestIdentity<'a> {
    class: Cow<'a, str>,
    name: Cow<'a, str>,
    job: Option<&'a str>,
}

impl Pairing {
    fn of(runs: [&Run; 2]) -> Self {
        let has_elided_class = |run: &&Run| run.reported.groups.iter().any(|group| group.class.starts_with(ELIDED));
        let has_jobs = |run: &&Run| run.reported.files.iter().any(|file| file.job.is_some());
        Self { by_file_name: runs.iter().any(has_elided_class), by_job: runs.iter().all(has_jobs) }
    }

    fn class<'a>(&self, test: &Test<'a>) -> Cow<'a, str> {
        let class = test.group.class.as_str();
        let file_name = class.rsplit_once('/').map(|(_, name)| name).filter(|_| self.by_file_name);
        stored_class(file_name.unwrap_or(class), &[])
    }

    fn identity<'a>(&self, test: &Test<'a>, run: &Run<'a>) -> TestIdentity<'a> {
        let job = if self.by_job { test.job(run.reported.files) } else { None };
        TestIdentity { class: self.class(test), name: stored_name(test.name, &[]), job }
    }

    /// Groups the tests by class, because many small comparisons are quicker than one large one.
    fn by_class<'t, 'a>(&self, tests: impl Iterator<Item = &'t Test<'a>>) -> ByClass<'t, 'a> {
        let tests: Vec<_> = tests.collect();
        let mut classes = ByClass::default();
        for of_group in tests.chunk_by(|a, b| std::ptr::eq(a.group, b.group)) {
            classes.entry(self.class(of_group[0])).or_default().extend(of_group);
        }
        classes
    }

    /// The tests that ran then, and whose function has no case left for them now.
    fn missing<'t, 'a>(&self, then: &'t Run<'a>, now: &Run) -> Vec<&'t Test<'a>> {
        let ran_now = self.by_class(now.ran());
        let mut missing = Vec::new();
        for (class, tests) in self.by_class(then.tests.iter().filter(|test| test.has_run())) {
            let same_class = ran_now.get(&*class).map_or(&[][..], Vec::as_slice);
            if same_class.iter().map(|test| test.name).eq(tests.iter().map(|test| test.name)) {
                continue;
            }
            let mut functions = Multiset::of(same_class.iter().map(|test| function_of(test.name)));
            missing.extend(tests.into_iter().filter(|test| !functions.take(function_of(test.name))));
        }
        // The tests all lie in one list, so the order of their addresses is that of the reports.
        missing.sort_by_key(|&test| std::ptr::from_ref(test));
        missing
    }
}

pub(super) const NEW_FAILURES: Declaration = Declaration {
    id: "new-failures",
    title: "Newly failing tests",
    runs: Runs::IfStated("baseline.maxNewFailures"),
    effect: Effect::Block,
    reads: Some(TESTS),
    version: 2,
    rule: "Tests that fail now and did not fail in the baseline.",
};

pub(super) fn new_failures<'k, 'v>(limit: u64) -> Check<'k, View<'v>> {
    const CURE: &str = "These did not fail in the baseline. Fix them, or list a known failure in `tests.accepted`.";
    NEW_FAILURES.check(format!("at most {}", count(limit, "new failure")), move |view: &View, gate| {
        against_baseline(view, gate, |gate, name, then| {
            let pairing = Pairing::of([then, view.run]);
            let failed_then = then.all().filter(|test| test.outcome == TestOutcome::Failed);
            let mut failed_then = Multiset::of(failed_then.map(|test| pairing.identity(test, then)));
            let failing_then: u64 = failed_then.0.values().sum();
            let new =
                view.run.with(TestOutcome::Failed).filter(|test| !failed_then.take(pairing.identity(test, view.run)));
            let new: Vec<_> = new.map(|test| test.item(view.files)).collect();
            let failing_now = view.run.count(TestOutcome::Failed);
            let found =
                format!("{}; {failing_now} failing now, {failing_then} in {name}", count(new.len(), "new failure"));
            gate.judge(new.len() as u64 <= limit, found, CURE).items(new)
        })
    })
}

pub(super) const NEW_SKIPS: Declaration = Declaration {
    id: "new-skips",
    title: "Newly skipped tests",
    runs: Runs::IfStated("baseline.maxNewSkips"),
    effect: Effect::Block,
    reads: Some(TESTS),
    version: 1,
    rule: "Tests that are skipped now and were not skipped in the baseline.",
};

pub(super) fn new_skips<'k, 'v>(limit: u64) -> Check<'k, View<'v>> {
    const CURE: &str = "Run these again. One forgotten `test.only` skips every other test in its file.";
    NEW_SKIPS.check(format!("at most {}", count(limit, "newly skipped test")), move |view: &View, gate| {
        against_baseline(view, gate, |gate, name, then| {
            let pairing = Pairing::of([then, view.run]);
            let mut skipped_then =
                Multiset::of(then.with(TestOutcome::Skipped).map(|test| pairing.identity(test, then)));
            let new =
                view.run.with(TestOutcome::Skipped).filter(|test| !skipped_then.take(pairing.identity(test, view.run)));
            let new: Vec<_> = new.map(|test| test.item(view.files)).collect();
            // Mocha only counts its skipped tests.
            let unlisted = |run: &Run| run.count(TestOutcome::Skipped) - run.with(TestOutcome::Skipped).count() as u64;
            let total = unlisted(view.run).saturating_sub(unlisted(then)).saturating_add(new.len() as u64);
            gate.judge(total <= limit, format!("{} since {name}", count(total, "newly skipped test")), CURE).items(new)
        })
    })
}

pub(super) const MISSING_TESTS: Declaration = Declaration {
    id: "missing-tests",
    title: "Tests that went missing",
    runs: Runs::IfStated("baseline.maxMissingShare"),
    effect: Effect::Block,
    reads: Some(TESTS),
    version: 2,
    rule: "The share of the baseline's executed tests that are now absent or skipped; the cases of one function are only counted.",
};

pub(super) fn missing_tests<'k, 'v>(limit: Percent) -> Check<'k, View<'v>> {
    const CURE: &str = "Check that every shard and suite ran. If they were renamed or removed on purpose, release with a signed reason.";
    MISSING_TESTS.check(format!("at most {limit}% of the baseline's tests did not run"), move |view: &View, gate| {
        against_baseline(view, gate, |gate, name, then| {
            let missing = Pairing::of([then, view.run]).missing(then, view.run);
            let missing: Vec<_> = missing.iter().map(|test| test.shown(then.reported.files)).collect();
            let Some(share) = Share::of(missing.len() as u64, then.executed()) else {
                return no_figure(gate, "tests", name);
            };
            let detail = format!("{} of the {} in {name} did not run", missing.len(), count(then.executed(), "test"));
            gate.at_most(share, limit, detail, CURE).items(missing)
        })
    })
}

/// How often each key occurs. Tests may share a name, so they are counted and not merely listed.
struct Multiset<K>(HashMap<K, u64>);

impl<K: Eq + std::hash::Hash> Multiset<K> {
    fn of(keys: impl Iterator<Item = K>) -> Self {
        let mut counts = HashMap::default();
        keys.for_each(|key| *counts.entry(key).or_default() += 1);
        Self(counts)
    }

    /// Uses up one occurrence of the key, or gives false if none is left.
    fn take(&mut self, key: K) -> bool {
        let Some(count) = self.0.get_mut(&key).filter(|count| **count > 0) else { return false };
        *count -= 1;
        true
    }
}

pub(super) const VANISHED_FAILURES: Declaration = Declaration {
    id: "vanished-failures",
    title: "Failing tests that vanished",
    runs: Runs::IfStated("baseline.noVanishedFailures"),
    effect: Effect::Block,
    reads: Some(TESTS),
    version: 1,
    rule: "No test that failed in any decision since the last release is now absent or skipped.",
};

/// A test that failed in an earlier run.
struct EarlierFailure<'a> {
    /// The id that it would be stored under today.
    stored_id: String,
    /// How many executed tests bore its name then.
    namesakes: u64,
    /// The name of the nearest run in which it failed.
    run: &'a str,
}

/// The gate `vanished-failures`. It looks at every run since the last release, not only at the baseline.
pub fn vanished_failures<'k, 'v>() -> Check<'k, View<'v>> {
    const CURE: &str = "Bring these tests back and fix them, or list each in `tests.accepted` with its ticket.";
    VANISHED_FAILURES.check("no test that failed since the last release is absent or skipped", |view: &View, gate| {
        let mut failed = BTreeMap::new();
        for run in view.earlier_runs.iter().filter(|run| run.since_last_release) {
            for (id, failure) in view.unaccepted(run) {
                let earlier =
                    EarlierFailure { stored_id: stored_id(id, failure), namesakes: failure.namesakes, run: &run.name };
                failed.entry(id.as_str()).or_insert(earlier);
            }
        }
        let ids = failed.iter().flat_map(|(id, failure)| [*id, failure.stored_id.as_str()]);
        let executed = view.run.executed_among(ids);
        let mut items = Vec::new();
        for (id, failure) in &failed {
            let executed_as = |id: &str| executed.get(id).copied().unwrap_or(0);
            let executed_now = executed_as(id).max(executed_as(&failure.stored_id));
            if executed_now < failure.namesakes {
                items.push(Item::from(format!("{id}, which failed in {}", failure.run)));
            }
        }
        gate.forbid(items, "vanished failure", CURE)
    })
}

/// Names the tests that needed a retry in more than one recent run.
pub fn retry_note(view: &View) -> Option<String> {
    let recent: Vec<HashSet<&String>> =
        view.earlier_runs.iter().take(RECENT_RUNS).map(|run| run.troubles.flaky.iter().collect()).collect();
    let now: Vec<_> = view.run.with(TestOutcome::Flaky).map(Test::id).collect();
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
