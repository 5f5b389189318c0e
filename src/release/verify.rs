//! "Does this release verify?"
//!
//! The ledger has admitted its entry. What is left is what only git can show, and none of it
//! depends on another tag, a note or a later entry, but for a withdrawal.

use std::sync::Arc;

use super::assessment::{Assessment, Entered, Remark};
use super::authors::{bars, commits_since};
use super::checks::bump_lineage;
use super::decision::{Counting, Decision, MissingSignOffs, flaw};
use super::history::History;
use super::inheritance::inherit;
use super::obstacle::{Doubt, Obstacle};
use super::order::Predecessor;
use super::replay::{Replay, Replayed, predates_rules, replay};
use crate::bump::BumpFiles;
use crate::digest::Digest;
use crate::error::Result;
use crate::gates::{GateId, TermsQuestions, Verdict, looser_edits};
use crate::ledger::Release;
use crate::record::entry::{Entry, Event, SignedBy};
use crate::record::note::{Note, Signed};
use crate::record::sign_offs;
use crate::record::signers::Role;
use crate::record::statement::{ReleaseRecord, Subject};
use crate::repo::Id;

/// Fills in `found`, whose target is the tag of this release.
pub(super) fn verify(history: &History, release: &Release, found: &mut Assessment) -> Result<()> {
    add_withdrawals(history, found, &[release.commit, release.decided])?;
    // Stops a tag that was moved to other code from keeping its entry.
    if found.target.commit != release.commit {
        found.obstacles.push(Obstacle::TagMoved { entered: Some(release.commit) });
        return Ok(());
    }
    let source = history.source;
    let files = source.settings(release.commit)?;
    let decision = match &release.entry {
        Some(entry) => decision_in_entry(release, entry, release.decision),
        None => history.proved.get(&release.name).map(|old| Decision::clone(old)),
    };
    let bump_files = match &release.entry {
        Some(_) => release.terms.bump_files(&release.project),
        None => BumpFiles::of_format_2(&release.criteria.release.bump),
    };
    let Some(mut decision) = decision else {
        found.obstacles.push(Obstacle::Unproved);
        return Ok(());
    };
    found.predecessor = confirmed_predecessor(history, release, &decision);

    // The ledger cannot read commits. This stops an entry from resting on the decision of unrelated code.
    let lineage = match release.decided == release.commit {
        true => vec![release.commit],
        false => bump_lineage(source, release.commit, &bump_files)?,
    };
    match inherit(source, &lineage, release.decided, &bump_files)? {
        Ok(inherited) => found.inherited = inherited,
        Err(obstacle) => found.obstacles.push(obstacle),
    }
    found.obstacles.extend(found.inherited.as_ref().and_then(|bump| bump.version_obstacle(Some(&release.version))));
    let is_sound = match flaw(&decision, &files) {
        Some(obstacle) => {
            found.obstacles.push(obstacle);
            false
        }
        None => lineage.contains(&release.decided),
    };
    if is_sound {
        if let Some(entry) = &release.entry {
            check_entry(history, release, entry, &mut decision, found)?;
        }
        if let Some(replayed) = add_replay(history, &decision, found)? {
            check_claim_of_older_rules(history, release, &decision, &replayed, found);
        }
        add_other_checks(history, release, &mut decision, found)?;
    }
    add_remarks(history, release, &decision, found);
    found.decision = Some(Arc::new(decision));
    history.add_attachments(release, found)
}

/// A decision that the entry holds, judged by the terms of that moment.
pub(super) fn decision_in_entry(release: &Release, entry: &Entry, id: Digest) -> Option<Decision> {
    let (terms, records) = (&release.terms, &entry.records);
    let mut signatures = records.decisions.iter().filter(|signed| signed.id == id);
    let (signed, signer) =
        signatures.find_map(|signed| Some((signed, terms.signers.granting(&signed.key, Role::Decide)?)))?;
    let agreed = &terms.projects.get(&release.project)?.criteria;
    let mut asked = TermsQuestions { always: agreed.approvals.always, ..TermsQuestions::default() };
    if !release.is_within {
        asked.criteria = looser_edits(agreed, &release.criteria).into_values().collect();
    }
    Some(Decision {
        asked,
        ..Decision::new(signed, &signer.name, records, &terms.signers, terms.quorums(&release.project))
    })
}

/// The predecessor that the release's decision names, as far as the ledger or the start bears that out.
///
/// Authors are looked for from there on, so a false one could hide them.
fn confirmed_predecessor(history: &History, release: &Release, decision: &Decision) -> Option<Predecessor> {
    let last = decision.body.last_release.as_ref()?;
    // The decided commit itself, or one after it, would leave no commits in between.
    if history.graph.reaches(last.commit, release.decided) {
        return None;
    }
    if let Some(earlier) = history.state.release(&last.name)
        && earlier.position < release.position
        && earlier.commit == last.commit
    {
        return Some(Predecessor { name: last.name.clone(), commit: last.commit, decided: earlier.decided });
    }
    let start = history.first_start()?;
    let is_before_adoption = start.before_adoption.contains(last) || history.graph.is_before(last.commit, start.root);
    if is_before_adoption || release.entry.is_none() {
        return Some(Predecessor { name: last.name.clone(), commit: last.commit, decided: last.commit });
    }
    None
}

/// Checks what the ledger could not: that the decision is about this very commit, and that no author signed it off.
fn check_entry(
    history: &History,
    release: &Release,
    entry: &Entry,
    decision: &mut Decision,
    found: &mut Assessment,
) -> Result<()> {
    // A record names the SHA-256 of its commit too. This stops another commit with the same git id.
    let about = history.source.about(release.decided)?;
    if !entry.records.decisions.iter().any(|signed| signed.id == release.decision && signed.about == about) {
        found.obstacles.push(Obstacle::Unproved);
    }
    match (&entry.signed_by, &entry.body.event) {
        (SignedBy::Key(_), Event::Release(new)) => found.entered = Some(Entered { id: entry.id, time: new.time }),
        _ => found.remarks.push(Remark::NoEntry),
    }
    if !decision.quorums.not_authors || !decision.needs_sign_off() {
        return Ok(());
    }
    // The signer of the entry has looked at the authors. Where the history is here, we look again.
    let base = found.predecessor.as_ref().map(|predecessor| predecessor.decided);
    if !history.has_ancestry() || base.is_some_and(|base| !history.graph.has(base)) {
        found.remarks.push(Remark::AuthorsNotLookedAt);
        return Ok(());
    }
    bar_authors(history, decision, found.predecessor.as_ref())?;
    found.obstacles.extend(decision.sign_off_obstacle());
    Ok(())
}

/// Applies `approvals.notAuthors` to the commits since the predecessor.
pub(super) fn bar_authors(history: &History, decision: &mut Decision, predecessor: Option<&Predecessor>) -> Result<()> {
    if decision.quorums.not_authors {
        let base = predecessor.map(|predecessor| predecessor.decided);
        let commits = commits_since(history.graph, base, decision.commit);
        let mailmap_of = history.mailmap_commit(predecessor).unwrap_or(decision.commit);
        decision.apply_bars(bars(history.source, &commits, mailmap_of, &decision.signers)?);
    }
    Ok(())
}

impl History<'_> {
    /// The ids of the decisions that a release knew of. Any other is a later check.
    pub fn seen_by(&self, release: &Release, decision: &Decision) -> Result<Vec<Digest>> {
        let mut seen = decision.body.supersedes.clone();
        match release.entry.as_ref().map(|entry| &entry.body.event) {
            Some(Event::Release(new)) => seen.extend(&new.seen),
            _ => seen.extend(self.release_record(release)?.iter().flat_map(|signed| &signed.body.decisions_seen)),
        }
        seen.extend(decision.old.iter().flat_map(|old| &old.twins).map(|twin| twin.id));
        Ok(seen)
    }

    /// What `tag` signed for a release in format 2. It only dates the release.
    fn release_record(&self, release: &Release) -> Result<Option<Signed<ReleaseRecord>>> {
        let note = self.source.note(release.commit)?;
        let own = note
            .releases
            .iter()
            .filter(|signed| signed.body.tag == release.name && signed.body.decision == release.decision);
        Ok(own.min_by_key(|signed| signed.body.time).cloned())
    }

    /// The commit whose `.mailmap` names the authors: the predecessor if it was gated, and otherwise the first root.
    pub fn mailmap_commit(&self, predecessor: Option<&Predecessor>) -> Option<Id> {
        let gated = predecessor.filter(|predecessor| self.state.release(&predecessor.name).is_some());
        gated.map(|predecessor| predecessor.commit).or(self.roots().first().copied())
    }
}

/// Adds the withdrawals of the target's name or of these commits. One in force is an obstacle, and a lifted one a
/// remark.
pub(super) fn add_withdrawals(history: &History, found: &mut Assessment, commits: &[Id]) -> Result<()> {
    for withdrawn in history.withdrawals_of(&found.target.project, found.target.name(), commits)? {
        match withdrawn.is_lifted() {
            true => found.remarks.push(Remark::Lifted(withdrawn.clone())),
            false => found.obstacles.push(history.refusal_for(withdrawn)?),
        }
    }
    found.remarks.extend(history.ignored_withdrawals(&*history.source.note(found.target.commit)?));
    Ok(())
}

/// Replays the decision, and adds what came of it. `None` if the decision does not replay, or need not.
pub(super) fn add_replay(history: &History, decision: &Decision, found: &mut Assessment) -> Result<Option<Replayed>> {
    if history.just_checked.contains(&decision.id) {
        return Ok(None);
    }
    let replayed = match replay(history, decision)? {
        Replay::Holds(replayed) => replayed,
        Replay::Fails(obstacle) => {
            found.obstacles.push(obstacle);
            return Ok(None);
        }
    };
    found.was_replayed = true;
    found.remarks.extend(replayed.rerun.particulars.notes.iter().cloned().map(Remark::FromFacts));
    if !replayed.changed_gates.is_empty() {
        found.remarks.push(Remark::OlderRules { gates: replayed.changed_gates.clone() });
    }
    Ok(Some(replayed))
}

/// Stops a key from claiming an older version of a gate's rule, to excuse a verdict that today's would not give.
///
/// Older rules excuse nothing once an earlier release was decided under the newer ones.
fn check_claim_of_older_rules(
    history: &History,
    release: &Release,
    decision: &Decision,
    replayed: &Replayed,
    found: &mut Assessment,
) {
    let families: Vec<_> = replayed.changed_gates.iter().map(GateId::family).collect();
    if replayed.is_worse_today
        && !decision.is_signed_off()
        && !predates_rules(history, release.position, decision, &families)
    {
        let doubt = Doubt::OlderRules(replayed.changed_gates.clone());
        found.obstacles.push(Obstacle::InDoubt { doubt, ask: decision.approvers(Role::Approve) });
    }
}

/// The builds that are bound to a release: those of its decision, and of that decision's twins.
///
/// Twins arise when two jobs each bind their build. A bump has none, because a build from before it has the old
/// version in it.
pub(super) fn bound_artifacts<'d>(
    found: &Assessment,
    decision: &Decision,
    others: impl Iterator<Item = &'d Decision>,
) -> Vec<Subject> {
    if found.inherited.is_some() {
        return Vec::new();
    }
    let mut artifacts = decision.body.artifacts.clone();
    for twin in others.filter(|other| is_twin(decision, other)) {
        for artifact in &twin.body.artifacts {
            if !artifacts.contains(artifact) {
                artifacts.push(artifact.clone());
            }
        }
    }
    artifacts
}

/// Whether `other` came to the same results on the same evidence, and so binds its builds to the same release.
///
/// Where the decision took a sign-off, so does the twin. This stops CI's key from adding a build that nobody saw.
pub(super) fn is_twin(decision: &Decision, other: &Decision) -> bool {
    let is_answered = !decision.needs_sign_off() || other.is_signed_off();
    let is_about_the_same = other.commit == decision.commit && other.body.project == decision.body.project;
    is_about_the_same && other.body.repeats(&decision.body) && is_answered
}

/// Adds the other decisions and sign-offs in the notes. None of them can change whether the release verifies.
fn add_other_checks(
    history: &History,
    release: &Release,
    decision: &mut Decision,
    found: &mut Assessment,
) -> Result<()> {
    let checks = history.checks(release.decided)?;
    let mut others: Vec<_> = checks.of(&release.project).into_iter().cloned().collect();
    if release.decided != release.commit {
        others.extend(history.checks(release.commit)?.of(&release.project).into_iter().cloned());
    }
    others.retain(|other| other.id != decision.id);

    let seen = history.seen_by(release, decision)?;
    let mut twins: Vec<_> = decision.old.iter().flat_map(|old| old.twins.clone()).collect();
    if let Some(entry) = &release.entry {
        twins.extend(entry.body.records.iter().filter_map(|&id| decision_in_entry(release, entry, id)));
        for twin in &mut twins {
            twin.apply_bars(decision.bars.clone());
        }
        add_later_approvals(history, entry, &checks.note, decision);
    } else {
        found.entered =
            history.release_record(release)?.map(|signed| Entered { id: signed.id, time: signed.body.time });
    }
    found.artifacts = bound_artifacts(found, decision, twins.iter());
    let (known, later): (Vec<_>, Vec<_>) = others.into_iter().partition(|other| seen.contains(&other.id));
    found.later_checks = later.into_iter().filter(|other| other.is_trusted()).collect();
    found.earlier_no_gos = known.into_iter().filter(|other| other.body.verdict == Verdict::NoGo).collect();
    found.ignored = checks.ignored;
    Ok(())
}

/// A go may be approved after its tag. That is shown, and can make up for nothing.
fn add_later_approvals(history: &History, entry: &Entry, note: &Note, decision: &mut Decision) {
    let Some(signed) = entry.records.decisions.iter().find(|signed| signed.id == decision.id) else { return };
    if decision.missing_sign_offs() == MissingSignOffs::Nothing && !decision.quorums.not_authors {
        let mut later = sign_offs::of_decision(note, signed, &history.terms().signers);
        later.retain(|each| each.role == Role::Approve && !entry.body.records.contains(&each.record.id));
        decision.sign_offs.extend(later);
    }
}

fn add_remarks(history: &History, release: &Release, decision: &Decision, found: &mut Assessment) {
    let start = release.entry.as_ref().and_then(|entry| entry.body.start);
    let started = history.state.starts.iter().find(|started| Some(started.entry.id) == start);
    let Some(root) = decision.old.as_ref().map(|old| old.root).or(started.map(|started| started.root)) else { return };
    found.root = Some(root);
    if root == decision.commit {
        found.remarks.push(Remark::TrustStartsHere);
    }
    let roots = history.roots();
    if let Some(index) = roots.iter().position(|&each| each == root) {
        found.remarks.extend(roots[..index].last().map(|&earlier| Remark::OnFreshRoot { root, earlier }));
        found.remarks.extend(roots.get(index + 1).map(|&fresh| Remark::OnEarlierRoot { root, fresh }));
    }
    if release.entry.is_none() {
        found.remarks.push(Remark::BeforeLedger { format: decision.body.format });
    } else if release.is_within && release.terms.is_looser(&release.project, &release.criteria) {
        found.remarks.push(Remark::KeptLineCriteria);
    }
    if decision.counting == Counting::KeysOfFormat1 {
        found.remarks.push(Remark::OlderQuorum);
    }
    add_barred_remarks(decision, found);
}

pub(super) fn add_barred_remarks(decision: &Decision, found: &mut Assessment) {
    let barred = decision.barred.iter().cloned();
    found.remarks.extend(barred.map(|(signer, bar)| Remark::SignOffBarred { signer, bar }));
}
