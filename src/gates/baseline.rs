//! The gates that compare with earlier decisions.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};

use super::coverage::counted;
use super::run::{Run, Test};
use super::{Baseline, Gate, Item, Scope};
use crate::evidence::facts::{Facts, Outcome, Tally};
use crate::percent::{Percent, Share};
use crate::words::{count, some_of};

/// How many earlier runs are searched for tests that keep needing a retry.
pub const RECENT_RUNS: usize = 10;

pub fn gates(scope: &Scope) -> Vec<Gate> {
    let criteria = &scope.criteria.baseline;
    let gates = [
        criteria.max_coverage_drop.map(|limit| coverage_drop(scope, limit)),
        criteria.max_new_failures.map(|limit| new_failures(scope, limit)),
        criteria.max_missing_share.map(|limit| missing_tests(scope, limit)),
        criteria.no_vanished_failures.then(|| vanished_failures(scope)),
    ];
    gates.into_iter().flatten().collect()
}

/// Runs `compare` with the baseline's name and facts, if there is a baseline.
fn against(scope: &Scope, gate: Gate, kind: &str, compare: impl FnOnce(Gate, &str, &Facts) -> Gate) -> Gate {
    match &scope.inputs.earlier.baseline {
        Baseline::NoneExpected => gate.nothing_to_measure("No earlier release was gated, so there is no baseline yet."),
        Baseline::Missing => scope.measure(gate, kind, |gate| {
            gate.not_checked(
                "no baseline",
                "No trusted decision is on the since commit or before it. Fetch the records with `release-gate sync \
                 --fetch`.",
            )
        }),
        Baseline::Found { name, facts, .. } if kind == "junit" => {
            scope.measure_run(gate, |gate| compare(gate, name, facts))
        }
        Baseline::Found { name, facts, .. } => scope.measure(gate, kind, |gate| compare(gate, name, facts)),
    }
}

fn no_figure(gate: Gate, what: &str, name: &str) -> Gate {
    gate.not_checked(
        format!("no {what} to compare with {name}"),
        "Both decisions need this evidence. Once this one is signed off, it is the baseline.",
    )
}

fn coverage_drop(scope: &Scope, limit: Percent) -> Gate {
    against(
        scope,
        Gate::new("coverage-drop", format!("line coverage falls by at most {}", count(limit, "point"))),
        "coverage",
        |gate, name, earlier| {
            let share = |facts| counted(facts, scope.criteria).iter().map(|file| file.lines).sum::<Tally>().share();
            let (Some(then), Some(now)) = (share(earlier), share(scope.facts)) else {
                return no_figure(gate, "coverage", name);
            };
            let (fall, rise) = (then.above(now), now.above(then));
            let change = if rise.as_percent() > 0.0 {
                format!("up {}", count(rise, "point"))
            } else if fall.as_percent() == 0.0 {
                "unchanged".into()
            } else {
                format!("down {}", count(fall.beside(limit), "point"))
            };
            gate.judge(
                fall.compare(limit).is_le(),
                format!("{now}%, {change} from {then}% in {name}"),
                "Add tests for the new code, or bring back the tests that covered the old.",
            )
        },
    )
}

fn new_failures(scope: &Scope, limit: u64) -> Gate {
    against(
        scope,
        Gate::new("new-failures", format!("at most {}", count(limit, "new failure"))),
        "junit",
        |gate, name, earlier| {
            let then = Run::of(earlier, scope.criteria, scope.inputs.now);
            let mut failed_then = tally(then.all().filter(|test| test.outcome == Outcome::Failed));
            let failing_then: u64 = failed_then.values().sum();
            let new: Vec<_> = scope
                .run
                .with(Outcome::Failed)
                .filter(|test| !take(&mut failed_then, test))
                .map(|test| test.item(scope.facts))
                .collect();
            let found = format!(
                "{}; {} failing now, {failing_then} in {name}",
                count(new.len(), "new failure"),
                scope.run.count(Outcome::Failed)
            );
            gate.judge(
                new.len() as u64 <= limit,
                found,
                "These did not fail in the baseline. Fix them, or list a known failure in `tests.accepted`.",
            )
            .items(new)
        },
    )
}

fn missing_tests(scope: &Scope, limit: Percent) -> Gate {
    against(
        scope,
        Gate::new("missing-tests", format!("at most {limit}% of the baseline's tests did not run")),
        "junit",
        |gate, name, earlier| {
            let then = Run::of(earlier, scope.criteria, scope.inputs.now);
            let mut ran_now = tally(scope.run.all().filter(|test| test.has_run()));
            let missing: Vec<_> =
                then.tests.iter().filter(|test| test.has_run() && !take(&mut ran_now, test)).map(Test::id).collect();
            match Share::of(missing.len() as u64, then.executed()) {
                Some(share) => {
                    let detail =
                        format!("{} of the {} in {name} did not run", missing.len(), count(then.executed(), "test"));
                    gate.at_most(
                        share,
                        limit,
                        detail,
                        "Check that every shard and suite ran. If they were renamed or removed on purpose, release \
                         with a signed reason.",
                    )
                    .items(missing)
                }
                None => no_figure(gate, "tests", name),
            }
        },
    )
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

fn vanished_failures(scope: &Scope) -> Gate {
    scope.measure_run(
        Gate::new("vanished-failures", "no test that failed since the last release is absent or skipped"),
        |gate| {
            let mut failed = BTreeMap::new();
            for run in scope.inputs.earlier.runs.iter().filter(|run| run.since_last_release) {
                for (id, failure) in run.troubles.failed.iter().filter(|(id, failure)| !scope.is_accepted(id, failure))
                {
                    failed.entry(id.as_str()).or_insert((failure.namesakes, &run.name));
                }
            }
            let executed = scope.run.executed_among(failed.keys().copied());
            let vanished = failed.iter().filter(|(id, (namesakes, _))| executed.get(*id) < Some(namesakes));
            let items = vanished.map(|(id, (_, run))| Item::from(format!("{id}, which failed in {run}"))).collect();
            gate.forbid(
                items,
                "vanished failure",
                "Bring these tests back and fix them, or list each in `tests.accepted` with its ticket.",
            )
        },
    )
}

/// Names the tests that needed a retry in more than one recent run.
pub fn notes(scope: &Scope) -> Option<String> {
    let recent: Vec<HashSet<&String>> =
        scope.inputs.earlier.runs.iter().take(RECENT_RUNS).map(|run| run.troubles.flaky.iter().collect()).collect();
    let now: Vec<_> = scope.run.with(Outcome::Flaky).map(Test::id).collect();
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
