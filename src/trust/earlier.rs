//! What trusted earlier decisions tell the gates.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::assess::assess;
use super::assessment::{Occasion, Target};
use super::decision::Decision;
use super::draft::evidence_hashes;
use super::entry::Entry;
use super::position::Position;
use super::settle::settle;
use super::withdrawal::is_withdrawn;
use crate::criteria::Criteria;
use crate::digest::Digest;
use crate::error::{Error, Result};
use crate::gates::{Baseline, EarlierRun, GateId, RECENT_RUNS, Troubles};
use crate::kinds::Facts;
use crate::kinds::tests::earlier::Sieve;
use crate::kinds::tests::formats;
use crate::record::facts::{FactsError, FactsFault};
use crate::record::statement::{EvidenceHash, NamedCommit};
use crate::repo::Id;
use crate::words::short;

impl Position<'_> {
    /// The decision on the since commit, or on its nearest ancestor that has one. One that needed
    /// no tests or coverage, such as a docs-only release, is passed over. Its facts are not loaded.
    pub fn baseline(&self) -> Result<Baseline> {
        // An earlier `--since` widens the diff, but must not swap the baseline for an easier one.
        let last_release = self.last_release.as_ref().filter(|_| self.covers_last_release(false));
        let Some(NamedCommit { name, commit: since }) = last_release.or(self.since.as_ref()) else {
            return self.nearest_releasable();
        };
        // A bump has a decision and no note.
        let noted = self.history.snapshot.noted_up_to(*since).into_iter().filter(|commit| commit != since);
        for commit in [*since].into_iter().chain(noted) {
            let entry = settle(self.history, commit)?;
            if commit != *since && is_withdrawn(self.history, &entry, &self.project)? {
                continue;
            }
            if let Some(decision) = self.counting_on(&entry)?.filter(|decision| decision.body.plan.is_measured()) {
                let name = if commit == *since { name.clone() } else { format!("{} (before {name})", short(commit)) };
                return Ok(found(name, &decision));
            }
        }
        let entry = settle(self.history, *since)?;
        let is_before_project = entry.is_old || (self.project.is_some() && !entry.settings.describes(&self.project));
        if is_before_project { self.nearest_releasable() } else { Ok(Baseline::Missing) }
    }

    /// The baseline while no release was gated yet: an earlier commit that could have been one.
    fn nearest_releasable(&self) -> Result<Baseline> {
        for commit in self.history.snapshot.noted_up_to(self.commit()) {
            let entry = settle(self.history, commit)?;
            let is_candidate = |ruling: &Arc<Decision>| ruling.vouches() && ruling.body.plan.is_measured();
            if commit == self.commit() || !entry.ruling(&self.project).is_some_and(is_candidate) {
                continue;
            }
            let audit = assess(self.history, Target::commit(commit, self.project.clone()), Occasion::Check)?;
            if let Some(decision) = audit.decision.as_ref().filter(|_| audit.is_releasable()) {
                return Ok(found(format!("{} (not tagged)", short(commit)), decision));
            }
        }
        Ok(Baseline::NoneExpected)
    }

    /// The decision that a release rests on, so that a later check cannot lower the baseline.
    fn counting_on(&self, entry: &Entry) -> Result<Option<Arc<Decision>>> {
        for release in entry.releases_of(&self.project) {
            let audit = assess(self.history, release.clone().into(), Occasion::Check)?;
            if audit.is_releasable() {
                return Ok(audit.decision);
            }
        }
        Ok(entry.deciding(&self.project).ruling(&self.project).cloned())
    }

    /// The recent runs, and those since the last release that had a failure whose test has not run
    /// again. `criteria` are those that will look at them.
    pub fn earlier_runs(
        &self,
        facts: &Facts,
        criteria: &[&Criteria],
        read_troubles: impl Fn(Digest, Part) -> Result<Troubles, FactsError>,
        lost: impl Fn(FactsError, Id) -> Error,
    ) -> Result<Vec<EarlierRun>> {
        let wanted = Wanted::by(criteria);
        let sieve = Sieve::new(facts.reported_tests(), criteria.iter().any(|each| each.tests.repeats_are_retries));
        let graph = self.history.graph();
        let released = self.last_release.as_ref().map(|last| graph.up_to(last.commit));
        let mut seen = BTreeSet::from([(self.commit(), run_of(&evidence_hashes(facts)))]);
        let mut runs = Vec::new();
        for commit in self.history.snapshot.noted_up_to(self.commit()) {
            let since_last_release = !released.as_ref().is_some_and(|released| graph.contains(released, commit));
            if wanted.part(runs.len(), since_last_release).is_none() {
                continue;
            }
            let entry = settle(self.history, commit)?;
            for decision in entry.trusted(&self.project).into_iter().rev() {
                let is_new_run = seen.insert((commit, run_of(&decision.body.evidence)));
                let Some(digest) = decision.body.troubles.filter(|_| is_new_run) else { continue };
                let Some(part) = wanted.part(runs.len(), since_last_release) else { continue };
                let troubles = match read_troubles(digest, part) {
                    Ok(troubles) => troubles,
                    // Withdrawing is the way past facts that are lost for good.
                    Err(FactsError::Faulty(_, FactsFault::Missing | FactsFault::Changed))
                        if is_withdrawn(self.history, &entry, &self.project)? =>
                    {
                        continue;
                    }
                    Err(error) => return Err(lost(error, commit)),
                };
                let name = format!("the check of {}", short(commit));
                wanted.add(EarlierRun { decision: decision.id, name, since_last_release, troubles }, &mut runs, &sieve);
            }
        }
        Ok(runs)
    }

    /// The gates that block in the decisions which a new one would supersede.
    pub fn blocked(&self) -> BTreeMap<GateId, u64> {
        let mut blocked = BTreeMap::<GateId, u64>::new();
        for decision in self.entry.unsuperseded(&self.project) {
            for (id, &extent) in &decision.body.blocking {
                let most = blocked.entry(id.clone()).or_default();
                *most = extent.max(*most);
            }
        }
        blocked
    }
}

/// How much of a run's troubles is needed.
#[derive(Clone, Copy)]
pub enum Part {
    Whole,
    FlakyOnly,
}

/// What the criteria need of earlier runs.
struct Wanted {
    /// How many are needed with every failure.
    whole: usize,
    /// How many are needed at all.
    recent: usize,
    vanished_failures: bool,
}

impl Wanted {
    fn by(criteria: &[&Criteria]) -> Self {
        let rules = criteria.iter().filter_map(|criteria| criteria.tests.no_unexplained_failures.as_ref());
        let last_runs = rules.map(|rule| rule.last_runs).max().unwrap_or(0);
        let whole = last_runs.saturating_sub(1).try_into().unwrap_or(usize::MAX);
        let vanished_failures = criteria.iter().any(|criteria| criteria.baseline.no_vanished_failures);
        Self { whole, recent: RECENT_RUNS.max(whole), vanished_failures }
    }

    /// Of the run that follows `nearer` others. `None` if nothing of it is needed.
    fn part(&self, nearer: usize, since_last_release: bool) -> Option<Part> {
        if nearer < self.whole || (self.vanished_failures && since_last_release) {
            return Some(Part::Whole);
        }
        (nearer < self.recent).then_some(Part::FlakyOnly)
    }

    fn add(&self, mut run: EarlierRun, runs: &mut Vec<EarlierRun>, sieve: &Sieve) {
        if runs.len() >= self.whole {
            sieve.sift(&mut run, runs);
        }
        if runs.len() >= self.recent {
            run.troubles.flaky.clear();
        }
        if runs.len() < self.recent || !run.troubles.failed.is_empty() {
            runs.push(run);
        }
    }
}

fn found(name: String, decision: &Decision) -> Baseline {
    Baseline::Found { name, decision: decision.id, inputs: decision.body.facts, facts: Arc::default() }
}

/// The hashes of the test reports, which tell one run from another on the same commit.
pub fn run_of(evidence: &[EvidenceHash]) -> BTreeSet<Digest> {
    let reports = evidence.iter().filter(|file| formats::ALL.iter().any(|format| format.name == file.kind));
    reports.map(|file| file.sha256).collect()
}
