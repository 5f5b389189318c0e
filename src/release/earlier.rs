//! What trusted earlier decisions tell the gates.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::decision::{Decision, MissingSignOffs, unsuperseded};
use super::draft::evidence_hashes;
use super::position::Position;
use crate::criteria::Criteria;
use crate::digest::Digest;
use crate::error::{Error, Result};
use crate::gates::{Baseline, EarlierRun, GateId, RECENT_RUNS, Troubles};
use crate::kinds::Facts;
use crate::kinds::tests::earlier::VanishedFailureFilter;
use crate::kinds::tests::formats;
use crate::record::facts::{FactsError, FactsFault};
use crate::record::statement::{EvidenceHash, NamedCommit};
use crate::repo::Id;
use crate::words::short;

impl Position<'_> {
    /// The decision of the predecessor, or with a narrower `--since`, the one on that commit. One that
    /// needed no tests or coverage, such as a docs-only release, gives way to the nearest before it.
    /// Its facts are not loaded.
    pub fn baseline(&self) -> Result<ChosenBaseline> {
        let history = self.history;
        // An earlier `--since` widens the diff, but must not swap the baseline for an easier one.
        let last = self.slot.predecessor.as_ref().filter(|_| self.covers_predecessor(false)).map(|last| last.named());
        let Some(NamedCommit { name, commit: since }) = last.as_ref().or(self.since.as_ref()) else {
            return self.nearest_releasable();
        };
        let released = history.decision_of(name).filter(|_| last.is_some());
        if let Some(decision) = released.filter(|decision| decision.body.plan.is_measured()) {
            return Ok(baseline_from(name.clone(), None, &decision));
        }
        // A bump has a decision and no note.
        let noted = history.noted_up_to(*since)?.into_iter().filter(|commit| commit != since);
        for commit in [*since].into_iter().chain(noted) {
            if commit != *since && history.is_withdrawn(&self.project, None, &[commit])? {
                continue;
            }
            if let Some(decision) =
                self.baseline_decision_on(commit)?.filter(|decision| decision.body.plan.is_measured())
            {
                let mut releases = history.state.releases.iter();
                let release = releases.find(|release| release.decision == decision.id).map(|release| &release.name);
                let own = if commit == *since { Some(name) } else { release };
                return Ok(match own {
                    Some(own) => baseline_from(own.clone(), None, &decision),
                    None => baseline_from(short(commit), Some(&format!("before {name}")), &decision),
                });
            }
        }
        let is_before_trust = history.root().is_none_or(|root| !history.graph.reaches(*since, root));
        let is_before_project = is_before_trust || !history.source.settings(*since)?.describes(&self.project);
        if is_before_project && history.state.release(name).is_none() {
            self.nearest_releasable()
        } else {
            Ok(Baseline::Missing.into())
        }
    }

    /// The baseline while no release was gated yet: an earlier commit that had a go, or its sign-offs.
    fn nearest_releasable(&self) -> Result<ChosenBaseline> {
        for commit in self.history.noted_up_to(self.commit())?.into_iter().filter(|&commit| commit != self.commit()) {
            let checks = self.history.checks(commit)?;
            let is_fit = |ruling: &&Arc<Decision>| {
                ruling.missing_sign_offs() == MissingSignOffs::Nothing && ruling.body.plan.is_measured()
            };
            if let Some(ruling) = checks.ruling(&self.project).filter(is_fit)
                && !self.history.is_withdrawn(&self.project, None, &[commit])?
            {
                return Ok(baseline_from(short(commit), Some("not tagged"), ruling));
            }
        }
        Ok(Baseline::NoneExpected.into())
    }

    /// The commit's decision. For a release it is the one that was entered, so no later check lowers the baseline.
    fn baseline_decision_on(&self, commit: Id) -> Result<Option<Arc<Decision>>> {
        if let Some(released) = self.history.released_as(commit, &self.project)? {
            return Ok(Some(released));
        }
        Ok(self.history.deciding(commit, &self.project)?.ruling(&self.project).cloned())
    }

    /// The recent runs, and those since the last release that had a failure whose test has not run
    /// again.
    pub fn earlier_runs(
        &self,
        facts: &Facts,
        criteria: &Criteria,
        read_troubles: impl Fn(Digest, TroublesNeeded) -> Result<Troubles, FactsError>,
        lost: impl Fn(FactsError, Id) -> Error,
    ) -> Result<Vec<EarlierRun>> {
        let needed = RunsNeeded::of(criteria);
        let sieve = VanishedFailureFilter::new(facts.reported_tests(), criteria.tests.repeats_are_retries);
        let graph = self.history.graph;
        let released = self.slot.predecessor.as_ref().map(|last| graph.up_to(last.commit));
        let mut seen = BTreeSet::from([(self.commit(), run_of(&evidence_hashes(facts)))]);
        let mut runs = Vec::new();
        for commit in self.history.noted_up_to(self.commit())? {
            let since_last_release = !released.as_ref().is_some_and(|released| graph.contains(released, commit));
            if needed.part(runs.len(), since_last_release).is_none() {
                continue;
            }
            // A decision by a key that was removed counts only if a release rests on it.
            let checks = self.history.checks(commit)?;
            let mut decisions = checks.of(&self.project);
            decisions.retain(|decision| decision.is_trusted() || self.is_released(decision));
            for decision in decisions.into_iter().rev() {
                let is_new_run = seen.insert((commit, run_of(&decision.body.evidence)));
                let Some(digest) = decision.body.troubles.filter(|_| is_new_run) else { continue };
                let Some(part) = needed.part(runs.len(), since_last_release) else { continue };
                let troubles = match read_troubles(digest, part) {
                    Ok(troubles) => troubles,
                    // Withdrawing is the way past facts that are lost for good.
                    Err(FactsError::Faulty(_, FactsFault::Missing | FactsFault::Changed))
                        if self.history.is_withdrawn(&self.project, None, &[commit])? =>
                    {
                        continue;
                    }
                    Err(error) => return Err(lost(error, commit)),
                };
                let name = format!("the check of {}", short(commit));
                needed.add(EarlierRun { decision: decision.id, name, since_last_release, troubles }, &mut runs, &sieve);
            }
        }
        Ok(runs)
    }

    /// The gates that block in the decisions which a new one would supersede.
    pub fn blocked(&self) -> Result<BTreeMap<GateId, u64>> {
        let earlier = self.history.on_same_tree(&self.checks, &self.project)?;
        let mut blocked = BTreeMap::<GateId, u64>::new();
        for decision in unsuperseded(earlier.iter().collect()) {
            for (id, &extent) in &decision.body.blocking {
                let most = blocked.entry(id.clone()).or_default();
                *most = extent.max(*most);
            }
        }
        Ok(blocked)
    }

    fn is_released(&self, decision: &Decision) -> bool {
        self.history.state.releases.iter().any(|release| release.decision == decision.id)
    }
}

/// How much of a run's troubles is needed.
#[derive(Clone, Copy)]
pub enum TroublesNeeded {
    Whole,
    FlakyOnly,
}

/// What the criteria need of earlier runs.
struct RunsNeeded {
    /// How many of the newest runs are needed with every failure.
    whole: usize,
    /// How many of the newest runs are needed at all.
    recent: usize,
    vanished_failures: bool,
}

impl RunsNeeded {
    fn of(criteria: &Criteria) -> Self {
        let last_runs = criteria.tests.no_unexplained_failures.as_ref().map_or(0, |rule| rule.last_runs);
        let whole = last_runs.saturating_sub(1).try_into().unwrap_or(usize::MAX);
        let vanished_failures = criteria.baseline.no_vanished_failures;
        Self { whole, recent: RECENT_RUNS.max(whole), vanished_failures }
    }

    /// How much is needed of a run that has `nearer` newer runs. `None` if nothing of it is.
    fn part(&self, nearer: usize, since_last_release: bool) -> Option<TroublesNeeded> {
        if nearer < self.whole || (self.vanished_failures && since_last_release) {
            return Some(TroublesNeeded::Whole);
        }
        (nearer < self.recent).then_some(TroublesNeeded::FlakyOnly)
    }

    /// Adds an older run to `runs`, less what no gate will ask about.
    fn add(&self, mut run: EarlierRun, runs: &mut Vec<EarlierRun>, sieve: &VanishedFailureFilter) {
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

/// A baseline, and how a command would name its release or commit.
pub struct ChosenBaseline {
    pub baseline: Baseline,
    pub owner: Option<String>,
}

impl From<Baseline> for ChosenBaseline {
    fn from(baseline: Baseline) -> Self {
        Self { baseline, owner: None }
    }
}

/// Makes a baseline of the decision. Its name is stored with the facts, so the `remark` is worded here.
fn baseline_from(owner: String, remark: Option<&str>, decision: &Decision) -> ChosenBaseline {
    let name = remark.map_or(owner.clone(), |remark| format!("{owner} ({remark})"));
    let baseline = Baseline::Found { name, decision: decision.id, inputs: decision.body.facts, facts: Arc::default() };
    ChosenBaseline { baseline, owner: Some(owner) }
}

/// The hashes of the test reports, which tell one run from another on the same commit.
pub fn run_of(evidence: &[EvidenceHash]) -> BTreeSet<Digest> {
    let reports = evidence.iter().filter(|file| formats::ALL.iter().any(|format| format.name == file.kind));
    reports.map(|file| file.sha256).collect()
}
