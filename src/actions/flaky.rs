//! Which tests the recorded decisions show to be unreliable.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use jiff::Timestamp;

use super::failure::ActionResult;
use super::view::{Focus, View};
use crate::digest::Digest;
use crate::error::Result;
use crate::gates::{self, FailedTest, Inputs, Troubles};
use crate::record::facts::{FactsError, Storable};
use crate::record::store::{self, read_facts};
use crate::release::{Decision, History, KeyTrust, ProjectName, run_of};
use crate::repo::{Id, Repo};

/// How far back a check looks, so that it takes no longer in the tenth year.
pub(super) const RECENT_COMMITS: usize = 200;

/// How often one test has been flaky, and when it last was.
#[derive(Clone)]
pub struct FlakyHistory {
    /// The runs in which it passed only on a retry.
    pub retries: u64,
    /// The trees on which it failed in one run, and passed in another.
    pub flips: u64,
    pub last_seen: Timestamp,
    pub last_commit: Id,
}

/// The past of several tests, each by its stored id or by the name that reports show.
pub type FlakyHistories = BTreeMap<String, FlakyHistory>;

/// The tests that have been flaky, by stored id, and how many recorded runs were looked at.
pub struct Ranking {
    /// Worst first.
    pub tests: Vec<(String, FlakyHistory)>,
    pub runs: usize,
}

/// Ranks the tests from the trusted decisions on every commit in this clone. With no project, it takes every project's.
pub fn rank(repo: &Repo, project: &ProjectName, trust: &[String]) -> ActionResult<Ranking> {
    let commits: Vec<_> =
        store::notes(repo)?.commits(repo)?.into_iter().filter(|&commit| repo.has_commit(commit)).collect();
    let view = View::open(repo, &Focus { noted: &commits, ..Focus::from_head(repo, trust) })?;
    view.records.load_notes(&commits)?;
    let runs = runs_on(repo, &view.history()?, &commits, &|own| project.is_none() || own == project)?;
    let mut tests: Vec<_> = pasts(repo, &runs, &|_| true)?.into_iter().collect();
    tests.sort_by_key(|(_, past)| std::cmp::Reverse((past.retries + past.flips, past.last_seen)));
    Ok(Ranking { tests, runs: runs.values().map(Vec::len).sum() })
}

/// The recent past of each test that fails in these inputs and has one, by the name that reports show.
pub(super) fn of_failures(
    repo: &Repo,
    history: &History,
    commit: Id,
    project: &ProjectName,
    inputs: &Inputs,
) -> Result<FlakyHistories> {
    let failing = gates::failing_tests(inputs);
    if failing.is_empty() {
        return Ok(FlakyHistories::new());
    }
    let mut commits = history.noted_up_to(commit)?;
    commits.truncate(RECENT_COMMITS);
    let runs = runs_on(repo, history, &commits, &|own| own == project)?;
    let ids: BTreeSet<_> = failing.values().collect();
    let pasts = pasts(repo, &runs, &|id| ids.contains(id))?;
    Ok(failing.iter().filter_map(|(shown, id)| Some((shown.clone(), pasts.get(id)?.clone()))).collect())
}

/// One recorded run of the tests, with those that failed or were flaky in it.
struct Run {
    decision: Arc<Decision>,
    troubles: Troubles,
}

/// The runs that are recorded on these commits, by tree. Checking the same reports again is no second run.
fn runs_on(
    repo: &Repo,
    history: &History,
    commits: &[Id],
    wants: &dyn Fn(&ProjectName) -> bool,
) -> Result<BTreeMap<Id, Vec<Run>>> {
    let (mut runs, mut seen) = (BTreeMap::<Id, Vec<Run>>::new(), BTreeSet::new());
    for &commit in commits {
        let (checks, tree) = (history.checks(commit)?, repo.tree_of(commit)?);
        // This is only advice, so a key that was removed since still counts.
        let trusted = checks.decisions.iter().filter(|each| each.key_trust != KeyTrust::Pending);
        for decision in trusted.filter(|each| wants(&each.body.project)) {
            let is_new_run = seen.insert((tree, run_of(&decision.body.evidence)));
            let Some(digest) = decision.body.troubles.filter(|_| is_new_run) else { continue };
            let Some(troubles) = facts_if_present(repo, digest)? else { continue };
            runs.entry(tree).or_default().push(Run { decision: decision.clone(), troubles });
        }
    }
    Ok(runs)
}

/// This is only advice, so facts that were never fetched stop nothing.
fn facts_if_present<T: Storable>(repo: &Repo, digest: Digest) -> Result<Option<T>> {
    match read_facts(repo, digest) {
        Ok(facts) => Ok(Some(facts)),
        Err(FactsError::Faulty(..)) => Ok(None),
        Err(FactsError::Repository(error)) => Err(error),
    }
}

fn pasts(repo: &Repo, runs: &BTreeMap<Id, Vec<Run>>, wants: &dyn Fn(&String) -> bool) -> Result<FlakyHistories> {
    let mut pasts = FlakyHistories::new();
    for same_tree in runs.values() {
        for Run { decision, troubles } in same_tree {
            for id in troubles.flaky.iter().filter(|id| wants(id)).collect::<BTreeSet<_>>() {
                note_sighting(&mut pasts, id, decision).retries += 1;
            }
        }
        for (id, decision) in flips(repo, same_tree, wants)? {
            note_sighting(&mut pasts, id, decision).flips += 1;
        }
    }
    Ok(pasts)
}

/// The test's past, with its last sighting moved up to this decision if that is later.
fn note_sighting<'p>(pasts: &'p mut FlakyHistories, id: &str, decision: &Decision) -> &'p mut FlakyHistory {
    let (last_seen, last_commit) = (decision.body.time, decision.commit);
    let past = pasts.entry(id.to_owned()).or_insert(FlakyHistory { retries: 0, flips: 0, last_seen, last_commit });
    if last_seen > past.last_seen {
        (past.last_seen, past.last_commit) = (last_seen, last_commit);
    }
    past
}

/// The tests that failed in one of these runs and passed in another, each with the latest of those.
fn flips<'r>(
    repo: &Repo,
    runs: &'r [Run],
    wants: &dyn Fn(&String) -> bool,
) -> Result<BTreeMap<&'r String, &'r Decision>> {
    let later = |one: &'r Decision, other: &'r Decision| if other.body.time > one.body.time { other } else { one };
    let mut failures = BTreeMap::<&String, (&FailedTest, &Decision)>::new();
    for run in runs {
        for (id, failure) in run.troubles.failed.iter().filter(|(id, _)| wants(id)) {
            let (_, failed_in) = failures.entry(id).or_insert((failure, &run.decision));
            *failed_in = later(failed_in, &run.decision);
        }
    }
    let mut flips = BTreeMap::new();
    for run in runs {
        let mut not_failing_here = failures.iter().filter(|(id, _)| !run.troubles.failed.contains_key(**id)).peekable();
        if not_failing_here.peek().is_none() {
            continue;
        }
        // Only the whole facts tell a pass from a test that did not run.
        let Some(inputs) = facts_if_present::<Inputs>(repo, run.decision.body.facts)? else { continue };
        let passed = gates::passing_tests(&inputs);
        for (&id, &(failure, failed_in)) in not_failing_here {
            // A pass in one job is no second try of a failure in another.
            let is_same_job = |jobs: &BTreeSet<_>| failure.jobs.is_empty() || !failure.jobs.is_disjoint(jobs);
            if passed.get(id).is_some_and(is_same_job) {
                let latest = flips.entry(id).or_insert(failed_in);
                *latest = later(latest, &run.decision);
            }
        }
    }
    Ok(flips)
}
