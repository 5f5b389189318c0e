//! "May it be entered now?" Its entry is drafted, and must be ready, be admitted, and verify.
//!
//! Ready is what only the signer of an entry can see: the notes, the ancestry and the clock. It can
//! only say no, and it is never asked again once the entry is published.

use std::sync::Arc;

use jiff::SignedDuration;

use super::assessment::{Assessment, Remark, Target};
use super::checks::Checks;
use super::decision::{Decision, KeyTrust, MissingSignOffs, flaw, unsuperseded};
use super::history::{Failing, History};
use super::inheritance::{inherit, why_not_a_bump};
use super::obstacle::{Doubt, Obstacle};
use super::order::{MeasuredFrom, NextVersion, Slot};
use super::proposal::Demands;
use super::replay::{Replayed, is_worse_once_expired};
use super::verify::{
    add_barred_remarks, add_replay, add_withdrawals, bar_authors, bound_artifacts, decision_in_entry, is_twin,
};
use crate::digest::Digest;
use crate::error::Result;
use crate::gates::Verdict;
use crate::ledger;
use crate::record::entry::{Entry, Event, NewRelease, Text};
use crate::record::signers::Role;
use crate::repo::Id;
use crate::terms::ProjectName;

/// Two honest machines may disagree by this much.
const CLOCK_SLACK: SignedDuration = SignedDuration::from_hours(1);

/// Judges a commit, or a tag that has no entry. `signed` is the decision of an entry that is waiting to be sent.
pub(super) fn judge(history: &History, target: &Target, signed: Option<Digest>) -> Result<Assessment> {
    let (commit, project) = (target.commit, &target.project);
    let lineage = history.lineage(commit, project)?;
    let checks = history.deciding(commit, project)?;
    let candidates = match signed {
        Some(id) => checks.of(project).into_iter().filter(|decision| decision.id == id).collect(),
        None => checks.candidates(project),
    };
    let readiness = Readiness { history, lineage: &lineage, checks: &checks };
    let mut first_refusal = None;
    for decision in candidates {
        let found = readiness.judge(target, Some(decision))?;
        if found.is_releasable() {
            return Ok(found);
        }
        first_refusal.get_or_insert(found);
    }
    match first_refusal {
        Some(found) => Ok(found),
        None => readiness.judge(target, None),
    }
}

/// What is looked up once for a target, to judge each decision that it could rest on.
struct Readiness<'a> {
    history: &'a History<'a>,
    /// The target's commit, and those that it may be a bump of.
    lineage: &'a [Id],
    /// The checks of the commit that was decided.
    checks: &'a Checks,
}

impl Readiness<'_> {
    /// Judges the target on one decision, or on none. The obstacles that no signature can mend come first.
    fn judge(&self, target: &Target, decision: Option<&Arc<Decision>>) -> Result<Assessment> {
        let history = self.history;
        let mut found = Assessment::of(target.clone(), history.root());
        found.ignored = self.checks.ignored.clone();
        add_withdrawals(history, &mut found, self.with_same_code(&target.project)?)?;

        let files = history.source.settings(target.commit)?;
        let slot = history.slot(target.commit, &target.project, &self.next_version(target, decision))?;
        let demands = history.demands(target.commit, &files, &target.project, &slot)?;
        found.proposed = demands.proposed.clone();
        found.predecessor = slot.predecessor.clone();
        found.obstacles.extend(target.tag.as_ref().and_then(|tag| history.misnamed(tag)));
        found.obstacles.extend(self.missing_records(&found)?);
        let Some(decision) = decision else {
            if !found.obstacles.iter().any(|each| each.needs_upgrade() || each.is_for_want_of_records()) {
                found.obstacles.push(self.why_undecided(target, files.signers.is_some())?);
            }
            return Ok(found);
        };

        let listed = history.terms().bump_files(&target.project);
        match inherit(history.source, self.lineage, decision.commit, &listed)? {
            Ok(inherited) => found.inherited = inherited,
            Err(obstacle) => {
                found.obstacles.push(obstacle);
                return Ok(found);
            }
        }
        let project = history.terms().projects.get(&target.project);
        let version = target.name().zip(project).map(|(name, project)| project.tags.number(name));
        found.obstacles.extend(found.inherited.as_ref().and_then(|bump| bump.version_obstacle(version.as_ref())));
        let mut decision = Decision { asked: demands.asked.clone(), ..Decision::clone(decision) };
        match flaw(&decision, &files) {
            Some(obstacle) => found.obstacles.push(obstacle),
            None => self.judge_flawless(&mut decision, &slot, &demands, &mut found)?,
        }
        found.decision = Some(Arc::new(decision));
        Ok(found)
    }

    /// The commits whose withdrawal stops this one: itself, and all that it is a bump of.
    ///
    /// A bump changes no code, so checking it afresh must not shed the withdrawal of its parent.
    fn with_same_code(&self, project: &ProjectName) -> Result<&[Id]> {
        let (history, listed) = (self.history, self.history.terms().bump_files(project));
        let mut steps = self.lineage.iter().position(|&commit| commit == self.checks.commit).unwrap_or(0);
        if history.is_withdrawn(project, None, self.lineage)? {
            while let [child, parent, ..] = self.lineage[steps..]
                && history.source.bump(parent, child, &listed)?.is_ok()
            {
                steps += 1;
            }
        }
        Ok(&self.lineage[..=steps])
    }

    /// The version to judge the target under. A decision that `--as` named keeps that name until it is taken.
    fn next_version(&self, target: &Target, decision: Option<&Arc<Decision>>) -> NextVersion {
        let intended = decision.and_then(|decision| decision.body.intended.clone());
        match intended.filter(|name| self.history.state.release(name).is_none()) {
            Some(name) if target.next == NextVersion::Guessed => NextVersion::Named(name),
            _ => target.next.clone(),
        }
    }

    /// The refusal if this clone does not have, or cannot read, all that bears on the answer.
    ///
    /// What it lacks might be a no-go or an earlier release, so it must not say yes.
    fn missing_records(&self, found: &Assessment) -> Result<Option<Obstacle>> {
        let (history, target) = (self.history, &found.target);
        let mut absent: Vec<_> = target.tag.iter().flat_map(|tag| tag.pins.needed()).collect();
        for &commit in self.lineage {
            let checks = history.checks(commit)?;
            if let Some(record) = checks.not_understood(&history.terms().signers) {
                return Ok(Some(Obstacle::NeedsUpgrade(record)));
            }
            absent.retain(|pin| !checks.note.ids.contains(pin));
        }
        if let Some(&record) = absent.first() {
            return Ok(Some(Obstacle::RecordMissing { record, is_fresh_clone: !self.history.source.has_notes() }));
        }
        let since = found.predecessor.as_ref().map(|predecessor| predecessor.commit);
        Ok(history.unfetched(target.commit, since))
    }

    /// The refusal for a target that has no decision, with the most helpful cause.
    fn why_undecided(&self, target: &Target, has_signers: bool) -> Result<Obstacle> {
        if !has_signers {
            return Ok(Obstacle::NoSigners);
        }
        if !self.checks.ignored.is_empty() {
            let ignored = self.checks.ignored.iter().map(|(&why, &lines)| (why, lines)).collect();
            return Ok(Obstacle::UntrustedDecision { ignored });
        }
        Ok(why_not_a_bump(self.history, target.commit, &target.project)?.unwrap_or(Obstacle::NoDecision))
    }

    /// Judges a decision in which `flaw` found nothing, and drafts its entry if nothing stops it.
    fn judge_flawless(
        &self,
        decision: &mut Decision,
        slot: &Slot,
        demands: &Demands,
        found: &mut Assessment,
    ) -> Result<()> {
        let history = self.history;
        if decision.key_trust == KeyTrust::Removed {
            found.obstacles.push(Obstacle::KeyRemoved { signer: decision.signer.clone() });
        }
        self.add_order_obstacles(decision, slot, found)?;
        let replayed = add_replay(history, decision, found)?;

        // Stops one sign-off from shipping under a second name.
        decision.sign_offs.retain(|sign_off| !history.state.has_used(sign_off.record.id));
        bar_authors(history, decision, found.predecessor.as_ref())?;
        add_barred_remarks(decision, found);
        match decision.key_trust {
            KeyTrust::Trusted => found.obstacles.extend(decision.sign_off_obstacle()),
            KeyTrust::Pending => {
                let ask = history.approvers_of_terms(decision.commit, &demands.proposed)?;
                found.obstacles.push(Obstacle::SignersNotApproved { signer: decision.signer.clone(), ask });
            }
            KeyTrust::Removed => {}
        }
        let others = history.on_same_tree(self.checks, &found.target.project)?;
        // Stops an amended commit, or a check in another clone, from shedding a no-go.
        found.obstacles.extend(standing_no_go(decision, &others));
        if !decision.is_signed_off()
            && let Some(doubt) = self.find_doubt(decision, replayed.as_ref(), found)?
        {
            found.obstacles.push(Obstacle::InDoubt { doubt, ask: decision.approvers(Role::Approve) });
        }

        let freeze = history.state.freezes_on(None, history.now).next();
        found.obstacles.extend(freeze.map(|freeze| Obstacle::Frozen(freeze.body.clone())));

        let mut twins: Vec<_> = others.iter().map(|other| Decision::clone(other)).collect();
        twins.iter_mut().for_each(|twin| twin.apply_bars(decision.bars.clone()));
        twins.retain(|twin| twin.id != decision.id && !twin.body.artifacts.is_empty() && is_twin(decision, twin));
        found.artifacts = bound_artifacts(found, decision, twins.iter());
        let is_earlier_no_go = |other: &&Arc<Decision>| other.id != decision.id && other.body.verdict == Verdict::NoGo;
        found.earlier_no_gos = others.iter().filter(is_earlier_no_go).cloned().collect();
        found.remarks.extend(demands.keeps_line.then_some(Remark::KeptLineCriteria));
        found.remarks.extend((history.root() == Some(decision.commit)).then_some(Remark::TrustStartsHere));
        if found.obstacles.is_empty() {
            found.remarks.extend((found.target.next == NextVersion::Highest).then_some(Remark::CouldFollowHighest));
            let seen = others.iter().map(|other| other.id).collect();
            self.add_draft(decision, &twins, seen, demands, found)?;
        }
        Ok(())
    }

    /// Checks that the release fits among the others, and that its decision was measured from the right one.
    fn add_order_obstacles(&self, decision: &Decision, slot: &Slot, found: &mut Assessment) -> Result<()> {
        let (history, record) = (self.history, &decision.body);
        // Stops one decision from shipping again and again, through one bump after another.
        for release in history.state.releases.iter().filter(|release| release.project == record.project) {
            if release.decided == decision.commit && release.commit != found.target.commit && history.stands(release)? {
                found.obstacles.push(Obstacle::ParentReleased { tag: release.name.clone() });
                return Ok(());
            }
        }
        if let Some(obstacle) = slot.order_obstacle(history, found.target.commit) {
            found.obstacles.push(obstacle);
            return Ok(());
        }
        // Stops a late `--since` from hiding changes from the gates.
        let is_measured = |needed: Id| {
            record.since_commit().is_some_and(|since| history.graph.covers(decision.commit, since, needed))
        };
        match slot.measured_from(record.last_release.as_ref()) {
            MeasuredFrom::Allowed(predecessor) if predecessor.as_ref().is_none_or(|last| is_measured(last.commit)) => {
                found.predecessor = predecessor;
            }
            _ => found.obstacles.push(Obstacle::Unmeasured {
                predecessor: slot.predecessor.as_ref().map(|predecessor| predecessor.name.clone()),
                name: found.target.name().map(str::to_owned),
            }),
        }
        Ok(())
    }

    /// What has changed since the decision was made, so that a person must look at it again.
    fn find_doubt(
        &self,
        decision: &Decision,
        replayed: Option<&Replayed>,
        found: &Assessment,
    ) -> Result<Option<Doubt>> {
        let history = self.history;
        if let Some(replayed) = replayed {
            if replayed.is_worse_today {
                return Ok(Some(Doubt::OlderRules(replayed.changed_gates.clone())));
            }
            if is_worse_once_expired(history, decision, &replayed.rerun.criteria)? {
                return Ok(Some(Doubt::AcceptanceExpired));
            }
        }
        // A clock that is set back would bring an acceptance to life again.
        let Some(predecessor) = &found.predecessor else { return Ok(None) };
        let Some(earlier) = history.decision_of(&predecessor.name) else { return Ok(None) };
        let is_backdated = earlier.body.time.duration_since(decision.body.time) > CLOCK_SLACK;
        Ok(is_backdated.then(|| Doubt::DatedBefore { predecessor: predecessor.name.clone() }))
    }

    /// Drafts the release's entry and puts it to the ledger's own rules, so that a yes here is a yes there.
    fn add_draft(
        &self,
        decision: &Decision,
        twins: &[Decision],
        seen: Vec<Digest>,
        demands: &Demands,
        found: &mut Assessment,
    ) -> Result<()> {
        let (history, target) = (self.history, &found.target);
        // A pre-release is never entered.
        let Some(name) = target.name().filter(|name| history.is_release_name(name)) else { return Ok(()) };
        let rests_on: Vec<_> = twins.iter().chain([decision]).flat_map(Decision::rests_on).collect();
        let release = NewRelease {
            name: name.to_owned(),
            commit: target.commit,
            decision: decision.id,
            tightens: demands.tightens,
            seen,
            time: history.now,
        };
        let criteria = history.source.settings(target.commit)?.valid_criteria(&target.project).cloned();
        let texts = Vec::from_iter(criteria.map(Text::Criteria));
        let entry =
            Entry::draft(history.state.start(), Event::Release(release), self.checks.note.only(&rests_on), texts);
        match ledger::admit(&history.state, &entry, &history.pinned) {
            Ok(_) => found.draft = Some(entry),
            Err(fault) => found.obstacles.push(Obstacle::NotAdmitted(fault)),
        }
        Ok(())
    }
}

/// A no-go on the same files that nothing has superseded or overridden.
fn standing_no_go(decision: &Decision, others: &[Arc<Decision>]) -> Option<Obstacle> {
    for other in unsuperseded(others.iter().collect()) {
        let lacks_overrides = matches!(other.missing_sign_offs(), MissingSignOffs::Overrides(_));
        if other.id == decision.id || !lacks_overrides {
            continue;
        }
        // Whoever overrides this no-go answers for another with the same open gates too.
        if decision.body.verdict == Verdict::NoGo && other.body.open_gates().eq(decision.body.open_gates()) {
            continue;
        }
        return Some(Obstacle::LaterNoGo { record: other.id, on: other.commit, open: other.body.open_gate_ids() });
    }
    None
}

impl History<'_> {
    /// The decision that an entered release rests on.
    pub fn decision_of(&self, name: &str) -> Option<Arc<Decision>> {
        let release = self.state.release(name)?;
        match &release.entry {
            Some(entry) => decision_in_entry(release, entry, release.decision).map(Arc::new),
            None => self.proved.get(name).cloned(),
        }
    }

    /// The tags between `since` and the commit that do not verify, less those that are withdrawn.
    pub(super) fn failing_before(&self, commit: Id, since: Option<Id>) -> impl Iterator<Item = &Failing> {
        self.failing
            .values()
            .filter(move |failing| self.lies_between(failing, commit, since) && failing.code != "withdrawn")
    }

    fn lies_between(&self, failing: &Failing, commit: Id, since: Option<Id>) -> bool {
        let is_behind = since.is_some_and(|since| self.graph.reaches(since, failing.tag.commit));
        self.graph.is_before(failing.tag.commit, commit) && !is_behind
    }

    /// A tag before the commit that names records which this clone lacks or cannot read. It may be a
    /// release that the ledger here does not show yet.
    pub fn unfetched(&self, commit: Id, since: Option<Id>) -> Option<Obstacle> {
        let mut unfetched = self.unfetched_tags.iter().filter_map(|name| self.failing.get(name));
        let lacking = unfetched.find(|failing| self.lies_between(failing, commit, since))?;
        Some(Obstacle::EarlierRecordsMissing {
            tag: lacking.tag.name.clone(),
            is_fresh_clone: !self.source.has_notes(),
        })
    }

    /// The decision of a release that is this commit or a bump of it, and that is not withdrawn.
    pub(super) fn released_as(&self, commit: Id, project: &ProjectName) -> Result<Option<Arc<Decision>>> {
        for release in self.state.releases.iter().filter(|release| release.project == *project) {
            if [release.commit, release.decided].contains(&commit) && self.stands(release)? {
                return Ok(self.decision_of(&release.name));
            }
        }
        Ok(None)
    }
}
