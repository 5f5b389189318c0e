//! The five rules by which an entry is admitted.
//!
//! 1. Signed. Its key, and the keys of all that it rests on, have their roles in the terms at that point.
//!    Terms and lifts rest on a quorum, and need no key besides.
//! 2. Once. It names this ledger's start, and counts only the first time. A sign-off counts for one release.
//! 3. Terms work. They can make their own quorum, and give no tag to two projects.
//! 4. A name is one commit. It fits its project's pattern, and is never entered twice.
//! 5. Signed off. A release has the sign-offs that its verdict, the terms and its criteria call for.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::fault::Fault;
use super::state::{LiftedWithdrawal, Line, Release, Started, State, StateChange, TermsChange, Withdrawn};
use super::{attachments, environments, freezes};
use crate::criteria::Criteria;
use crate::criteria::environments::Environment;
use crate::digest::Digest;
use crate::gates::Verdict;
use crate::record::entry::{
    self, Entry, Event, LiftedBy, NewRelease, NewTerms, OldHistory, SignedBy, Start, Text, WithdrawalEvent,
};
use crate::record::events::EnteredSignOff;
use crate::record::note::{Note, Signed};
use crate::record::quorum::Quorums;
use crate::record::sign_offs::{self, CountedSignOff, count_people};
use crate::record::signers::{Role, Signers};
use crate::record::statement::{DecisionRecord, FORMAT, ProjectText, Proposal, Signatory, WithdrawalScope};
use crate::terms::{Project, Terms};
use crate::versions::TagPattern;

/// Holds an entry to the five rules, and gives what it would do to the state.
///
/// `pinned` holds the ids of entries that `--trust` gave.
pub fn admit(state: &State, entry: &Entry, pinned: &[Digest]) -> Result<StateChange, Fault> {
    // Rule 2. Stops a copy of an old entry from undoing what came after it, as a lift.
    require(!state.has_used(entry.id), Fault::CountedAlready)?;
    if !matches!(entry.body.event, Event::Start(_)) {
        // Rule 2. Stops an entry from being brought in from another repository that has the same keys.
        require(entry.body.start.is_some() && entry.body.start == state.start(), Fault::OtherLedger)?;
    }
    let mut change = StateChange::default();
    match &entry.body.event {
        Event::Start(start) => change = admit_start(state, entry, start, pinned)?,
        Event::Terms(terms) => change = admit_terms(state, entry, terms)?,
        Event::Release(release) => change = admit_release(state, entry, release)?,
        Event::Withdraw(withdrawal) => change = admit_withdrawal(state, entry, withdrawal)?,
        Event::Lift(lift) => change = admit_lift(state, entry, lift)?,
        Event::Freeze(new) => change.freeze = Some(freezes::admit_freeze(state, entry, new)?),
        Event::Thaw(new) => change.freeze = Some(freezes::admit_thaw(state, entry, new)?),
        Event::Attach(new) => change.attachment = Some(attachments::admit_attachment(state, entry, new)?),
        Event::AttachSignOff(new) => change.attachment = Some(attachments::admit_sign_off(state, entry, new)?),
        Event::Deploy(new) => change.progress = Some(environments::admit_deployment(state, entry, new)?),
        Event::DeployEnd(new) => change.progress = Some(environments::admit_ending(state, entry, new)?),
        Event::DeploySignOff(new) => change.progress = Some(environments::admit_sign_off(state, entry, new)?),
    }
    change.used.push(entry.id);
    Ok(change)
}

pub(super) fn require(holds: bool, fault: Fault) -> Result<(), Fault> {
    if holds { Ok(()) } else { Err(fault) }
}

/// Rule 1. Stops a removed key, on whatever branch, from the moment of its removal.
fn is_signed(entry: &Entry, signers: &Signers, roles: &[Role]) -> bool {
    match &entry.signed_by {
        SignedBy::Key(key) => roles.iter().any(|&role| signers.allows(key, role)),
        // This is a draft. The reader of the ledger lets a stored entry go unsigned only if it rests on a quorum,
        // and those kinds do not come here.
        SignedBy::Nobody => true,
    }
}

/// Rule 1, with the name of whoever signed. A draft has none yet.
pub(super) fn signer_of(state: &State, entry: &Entry, role: Role) -> Result<String, Fault> {
    let Some(key) = entry.key() else { return Ok(String::new()) };
    Ok(state.terms.signers.granting(key, role).ok_or(Fault::Key)?.name.clone())
}

/// Rule 1, for a sign-off that is an entry of its own.
pub(super) fn entered_sign_off<M>(
    state: &State,
    entry: &Entry,
    new: &EnteredSignOff<M>,
) -> Result<CountedSignOff, Fault> {
    require([Role::Approve, Role::Override].contains(&new.role), Fault::Key)?;
    let signed = new.signed(entry.id, entry.key().ok_or(Fault::Key)?);
    CountedSignOff::under(&state.terms.signers, &signed, new.role).ok_or(Fault::Key)
}

fn admit_start(state: &State, entry: &Entry, start: &Start, pinned: &[Digest]) -> Result<StateChange, Fault> {
    // Stops whoever can push from starting again with their own keys. Anyone can name a root commit,
    // so only this entry's own id will do.
    require(state.starts.is_empty() || pinned.contains(&entry.id), Fault::SecondStart)?;
    let terms = terms_with_changes(&Terms::default(), entry, start.format, Some(start.signers), &start.projects)?;
    require(is_signed(entry, &terms.signers, &Role::ALL), Fault::Key)?;
    // An old history has the terms that it has. They are held to rule 3 when they change.
    if start.old.is_none() {
        require_working(&terms)?;
    }
    let terms = Arc::new(terms);
    let mut change = match &start.old {
        Some(old) => admit_old_history(state, entry, old, &terms)?,
        None => StateChange::default(),
    };
    change.start = Some(Started { entry: entry.clone(), root: start.root, terms: terms.clone() });
    change.agreed = Some(entry.id);
    change.terms = Some(TermsChange { terms, commit: start.root });
    Ok(change)
}

/// Takes in the releases and withdrawals from before the ledger. Audits prove them by the rules of their day.
fn admit_old_history(state: &State, entry: &Entry, old: &OldHistory, terms: &Arc<Terms>) -> Result<StateChange, Fault> {
    let mut change = StateChange::default();
    let (any_name, mut names) = (TagPattern::new("*", None), BTreeSet::new());
    for release in &old.releases {
        require(state.release(&release.name).is_none() && names.insert(&release.name), Fault::NameTaken)?;
        let pattern = terms.projects.get(&release.project).map_or(&any_name, |project| &project.tags);
        change.releases.push(Release {
            name: release.name.clone(),
            version: pattern.number(&release.name),
            commit: release.commit,
            project: release.project.clone(),
            decision: release.decision,
            decided: release.decided,
            criteria: entry.criteria(release.criteria).ok_or(Fault::Unreadable)?.criteria.clone(),
            terms: terms.clone(),
            is_within: true,
            // The ledger cannot tell what it took, so a later build of it takes a person.
            signed_off_as: Some(Verdict::NeedsPerson),
            entry: None,
            position: state.releases.len() + change.releases.len(),
        });
    }
    for listed in &old.withdrawals {
        let id = listed.withdrawal.record.ok_or(Fault::Unreadable)?;
        let body = Arc::new(listed.withdrawal.clone());
        change.withdrawals.push(Withdrawn { id, body, lifted_by: Vec::from_iter(listed.lifted.clone()) });
    }
    Ok(change)
}

/// The terms with these parts replaced. A project with no criteria is deleted.
fn terms_with_changes(
    terms: &Terms,
    entry: &Entry,
    format: u32,
    signers: Option<Digest>,
    projects: &[ProjectText],
) -> Result<Terms, Fault> {
    // Stops an older program from passing over a demand that it does not know.
    let is_understood = format == FORMAT && !entry.texts.values().any(|text| matches!(text, Text::Unreadable));
    require(is_understood, Fault::NeedsUpgrade(entry.id))?;
    let mut terms = terms.clone();
    if let Some(digest) = signers {
        terms.signers = entry.signers(digest).ok_or(Fault::Unreadable)?.clone();
    }
    for ProjectText { project, criteria } in projects {
        terms.projects.remove(project);
        if let Some(digest) = criteria {
            let loaded = entry.criteria(*digest).ok_or(Fault::Unreadable)?;
            terms.projects.insert(project.clone(), Project::new(loaded.criteria.clone()));
        }
    }
    Ok(terms)
}

/// The approvals of this very proposal whose keys count.
pub fn terms_approvers(signers: &Signers, records: &Note, proposal: &Proposal) -> Vec<CountedSignOff> {
    let of_it = records.approvals.iter().filter(|approval| approval.body.terms.as_ref() == Some(proposal));
    of_it.filter_map(|approval| CountedSignOff::under(signers, approval, Role::Approve)).collect()
}

fn admit_terms(state: &State, entry: &Entry, NewTerms { proposal, commit }: &NewTerms) -> Result<StateChange, Fault> {
    let today = &state.terms;
    // Rule 2. Stops an old approval from bringing back what was changed since.
    require(proposal.after == state.agreed, Fault::StaleProposal)?;
    // Rule 1. The highest quorum stops a project with a small one from changing the signers of all.
    // It comes before the texts are read, so that no stray key can demand an upgrade.
    // The approvals are all its authority. So any clone can enter a removal at once, with no key.
    let approvals = terms_approvers(&today.signers, &entry.records, proposal);
    require(count_people(&approvals, Role::Approve) >= today.highest_quorums().approvals, Fault::LacksQuorum)?;
    // Whoever writes the entry chooses `commit`. This stops them from naming one that no approver signed.
    require(approvals.iter().any(|approval| approval.record.about.commit == *commit), Fault::LacksQuorum)?;
    let terms = terms_with_changes(today, entry, proposal.format, proposal.signers, &proposal.projects)?;
    require_working(&terms)?;
    Ok(StateChange {
        agreed: Some(entry.id),
        terms: Some(TermsChange { terms: Arc::new(terms), commit: *commit }),
        ..StateChange::default()
    })
}

/// Rule 5. Approvals answer anything but a no-go, and the two kinds do not add up.
pub(super) fn is_signed_off(verdict: Verdict, sign_offs: &[CountedSignOff], quorums: Quorums) -> bool {
    let is_approved = verdict != Verdict::NoGo && count_people(sign_offs, Role::Approve) >= quorums.approvals;
    is_approved || count_people(sign_offs, Role::Override) >= quorums.overrides
}

/// A decision that has all the sign-offs that it needs.
pub(super) struct AdmittedDecision<'e> {
    pub decision: &'e Signed<DecisionRecord>,
    criteria: &'e Arc<Criteria>,
    sign_offs: Vec<CountedSignOff>,
    /// Its criteria are no looser than the terms', or than its line's.
    is_within: bool,
    needs_sign_offs: bool,
}

/// Rules 1 and 5, for the decision that a release or a deployed commit rests on. Only a release has a `name`.
pub(super) fn admit_decision<'e>(
    state: &State,
    entry: &'e Entry,
    id: Digest,
    name: Option<&str>,
) -> Result<AdmittedDecision<'e>, Fault> {
    let terms = &state.terms;
    // Rule 1. Stops a decision that a key made before its removal, and that is entered after it.
    let mut signatures = entry.records.decisions.iter().filter(|signed| signed.id == id);
    let decision = signatures.find(|signed| terms.signers.allows(&signed.key, Role::Decide));
    let decision = decision.ok_or(Fault::KeyOfDecision)?;
    let project_name = &decision.body.project;
    let verdict = decision.body.verdict;
    let criteria = &entry.criteria(decision.body.criteria.sha256).ok_or(Fault::Unreadable)?.criteria;
    let project = terms.projects.get(project_name).ok_or(Fault::NameMismatch)?;
    if let Some(name) = name {
        // Rule 4. Stops one project's go from answering for another's tag.
        let is_owner = terms.project_of(name).is_some_and(|(owner, _)| owner == project_name);
        require(is_owner && project.tags.is_release(name), Fault::NameMismatch)?;
        // Rule 4. Stops a moved tag, and a withdrawn name that comes back on other code.
        require(state.release(name).is_none(), Fault::NameTaken)?;
    }

    // Rule 2. Stops one sign-off from shipping under a second name.
    let mut sign_offs = sign_offs::of_decision(&entry.records, decision, &terms.signers);
    sign_offs.retain(|sign_off| !state.has_used(sign_off.record.id));
    // Rule 5. It asks the terms and not the verdict, so neither CI's key nor an old branch can drop
    // `approvals.always` or lower a limit.
    let line = name.map(|name| Line::of(project_name, &project.tags.number(name)));
    let is_within = state.is_within(project_name, line.as_ref(), criteria);
    let needs_sign_offs = verdict >= Verdict::NeedsPerson || project.criteria.approvals.always || !is_within;
    if needs_sign_offs {
        require(is_signed_off(verdict, &sign_offs, Quorums::of(&project.criteria)), Fault::NotSignedOff)?;
    }
    Ok(AdmittedDecision { decision, criteria, sign_offs, is_within, needs_sign_offs })
}

fn admit_release(state: &State, entry: &Entry, release: &NewRelease) -> Result<StateChange, Fault> {
    let terms = &state.terms;
    require(is_signed(entry, &terms.signers, &Role::ALL), Fault::Key)?;
    let AdmittedDecision { decision, criteria, sign_offs, is_within, needs_sign_offs } =
        admit_decision(state, entry, release.decision, Some(&release.name))?;
    if let Some(freeze) = state.freezes_on(None, release.time).next() {
        return Err(Fault::Frozen(freeze.body.clone()));
    }
    let project_name = &decision.body.project;
    let project = terms.projects.get(project_name).ok_or(Fault::NameMismatch)?;

    let mut change =
        StateChange { used: sign_offs.iter().map(|each| each.record.id).collect(), ..StateChange::default() };
    // Any key may tighten. None may change who signs, or which tags are releases.
    if release.tightens && !terms.is_looser(project_name, criteria) {
        let mut tighter = Terms::clone(terms);
        tighter.projects.insert(project_name.clone(), Project::new(Arc::new(criteria.governed_as(&project.criteria))));
        change.terms = Some(TermsChange { terms: Arc::new(tighter), commit: release.commit });
    }
    change.releases.push(Release {
        name: release.name.clone(),
        version: project.tags.number(&release.name),
        commit: release.commit,
        project: project_name.clone(),
        decision: decision.id,
        decided: decision.about.commit,
        criteria: criteria.clone(),
        terms: terms.clone(),
        is_within,
        signed_off_as: needs_sign_offs.then_some(decision.body.verdict),
        entry: Some(entry.clone()),
        position: state.releases.len(),
    });
    Ok(change)
}

fn admit_withdrawal(state: &State, entry: &Entry, withdrawal: &WithdrawalEvent) -> Result<StateChange, Fault> {
    // Rule 1. Stopping a release is the safe side, so one person may. CI's key may not.
    require(is_signed(entry, &state.terms.signers, &Role::WITHDRAWING), Fault::Key)?;
    // Rule 2. Stops a lifted withdrawal from coming back out of its note.
    let id = withdrawal.record.unwrap_or(entry.id);
    require(state.withdrawals.iter().all(|known| known.id != id), Fault::CountedAlready)?;
    let withdrawn = Withdrawn { id, body: Arc::new(withdrawal.clone()), lifted_by: Vec::new() };
    Ok(StateChange { withdrawals: vec![withdrawn], ..StateChange::default() })
}

/// How many people must lift a withdrawal: as many as must override a no-go.
pub fn lift_quorum(terms: &Terms, scope: &WithdrawalScope) -> usize {
    match scope {
        WithdrawalScope::Project(project) => terms.quorums(project).overrides,
        WithdrawalScope::EveryProject => terms.highest_quorums().overrides,
    }
}

/// The people who have lifted this withdrawal, with their own keys. One person with two keys counts once.
pub fn lifters(signers: &Signers, records: &Note, withdrawal: Digest) -> Vec<LiftedBy> {
    let mut lifters = Vec::new();
    let mut counted = BTreeSet::new();
    for lift in records.lifts.iter().filter(|lift| lift.body.withdrawal == withdrawal) {
        let Some(signer) = signers.granting(&lift.key, Role::Override) else { continue };
        if counted.insert(signer.id()) {
            // The name comes from the terms, because a record can claim any.
            let by = Signatory { signer: signer.name.clone(), ..lift.body.by.clone() };
            lifters.push(LiftedBy { record: lift.id, by });
        }
    }
    lifters
}

fn admit_lift(state: &State, entry: &Entry, lift: &entry::LiftEvent) -> Result<StateChange, Fault> {
    let terms = &state.terms;
    let mut in_force = state.withdrawals.iter().filter(|withdrawn| !withdrawn.is_lifted());
    let withdrawn = in_force.find(|withdrawn| withdrawn.id == lift.withdrawal).ok_or(Fault::NothingToAnswer)?;
    // Rule 1. Stops one of two people from shipping what the other took back.
    let lifted_by = lifters(&terms.signers, &entry.records, withdrawn.id);
    require(lifted_by.len() >= lift_quorum(terms, &withdrawn.body.scope), Fault::LacksQuorum)?;
    Ok(StateChange { lifted: Some(LiftedWithdrawal { id: withdrawn.id, lifted_by }), ..StateChange::default() })
}

/// Rule 3: terms work.
pub fn require_working(terms: &Terms) -> Result<(), Fault> {
    if terms.projects.is_empty() {
        return Err(Fault::NoProject);
    }
    // Stops a slip that nobody could sign a way out of.
    let able = terms.able_approvers();
    for (name, project) in &terms.projects {
        let of_environments = project.criteria.environments.values().map(Environment::approvals_required);
        let required = of_environments.fold(Quorums::of(&project.criteria).approvals, usize::max);
        if required > able {
            return Err(Fault::TooFewApprovers { project: name.clone(), required, able });
        }
    }
    // Stops a lax project from taking the tags of a strict one.
    for (index, (one, project)) in terms.projects.iter().enumerate() {
        let mut others = terms.projects.iter().skip(index + 1);
        if let Some((other, _)) = others.find(|(_, other)| other.tags.overlaps(&project.tags)) {
            return Err(Fault::PatternsOverlap { one: one.clone(), other: other.clone() });
        }
    }
    Ok(())
}
