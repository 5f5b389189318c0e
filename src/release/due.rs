//! What counts as entered although the ledger does not hold it yet.
//!
//! Version 0.2.0 writes no entry, two approvers may each sign without seeing the other, and a
//! release tool makes its tags with git. Each of these is drafted as an entry and put to the same
//! rules, so that every clone gives one answer before and after someone writes it.

use std::sync::Arc;

use super::assessment::Target;
use super::checks::longest_lineage;
use super::class::TagClass;
use super::history::{Failing, History};
use super::obstacle::Obstacle;
use super::ready;
use super::withdrawal::trees_of;
use crate::error::Result;
use crate::ledger;
use crate::record::entry::{Entry, Event, LiftEvent, NewTerms, Text, WithdrawalEvent};
use crate::record::note::{Note, Signed};
use crate::record::signers::{Role, SignerId};
use crate::record::statement::{self, SignOff};
use crate::repo::Id;

/// Adds to the history all that counts as entered. `asked` are the commits that the command is about.
///
/// Withdrawals and terms come before tags. So a tag with no entry cannot get in ahead of its withdrawal, or of the
/// removal of the key that decided on it.
pub fn enter_due(history: &mut History, asked: &[Id]) -> Result<()> {
    if history.root().is_none() {
        return Ok(());
    }
    enter_withdrawals(history, asked)?;
    enter_lifts(history)?;
    if history.has_ancestry() {
        enter_terms(history)?;
        enter_tags(history)?;
    }
    Ok(())
}

/// Enters the withdrawals that are only in notes.
fn enter_withdrawals(history: &mut History, asked: &[Id]) -> Result<()> {
    let source = history.source;
    let mut commits: Vec<_> = history.state.releases.iter().flat_map(|each| [each.commit, each.decided]).collect();
    let unentered = history.tags.iter().filter(|tag| history.state.release(&tag.name).is_none());
    let tagged = unentered.filter(|tag| history.is_release_name(&tag.name)).map(|tag| tag.commit);
    for commit in tagged.chain(asked.iter().copied()) {
        commits.extend(history.any_lineage(commit)?);
    }
    commits.retain(|&commit| source.has_commit(commit));
    commits.sort();
    commits.dedup();
    for commit in source.with_withdrawals(&commits)? {
        for signed in &source.note(commit)?.withdrawals {
            if let Some(withdrawal) = draft_withdrawal(history, signed)? {
                let entry =
                    Entry::draft(history.state.start(), Event::Withdraw(withdrawal), Note::default(), Vec::new());
                // The ledger may hold it already.
                history.suppose(entry).ok();
            }
        }
    }
    Ok(())
}

/// Ends each withdrawal whose lifts make a quorum.
fn enter_lifts(history: &mut History) -> Result<()> {
    for withdrawn in history.state.withdrawals.clone().iter().filter(|withdrawn| !withdrawn.is_lifted()) {
        let filed = history.source.filed(withdrawn.body.commit)?;
        let lifts = filed.lifts.iter().filter(|lift| lift.body.withdrawal == withdrawn.id);
        let lifts = lifts.filter(|lift| history.terms().signers.allows(&lift.key, Role::Override));
        let records = filed.only(&lifts.map(|lift| lift.id).collect::<Vec<_>>());
        let lift = LiftEvent { withdrawal: withdrawn.id, commit: withdrawn.body.commit };
        // It may lack its quorum.
        history.suppose(Entry::draft(history.state.start(), Event::Lift(lift), records, Vec::new())).ok();
    }
    Ok(())
}

/// What the ledger is to say of a withdrawal that is in a note. `None` unless its key may withdraw today.
fn draft_withdrawal(history: &History, signed: &Signed<statement::Withdrawal>) -> Result<Option<WithdrawalEvent>> {
    let commit = signed.about.commit;
    let statement::Withdrawal { scope, by, .. } = &*signed.body;
    let signers = &history.terms().signers;
    let Some(signer) = Role::WITHDRAWING.iter().find_map(|&role| signers.granting(&signed.key, role)) else {
        return Ok(None);
    };
    let (mut names, mut commits) = (Vec::new(), vec![commit]);
    for release in history.state.releases.iter().filter(|each| each.commit == commit && scope.covers(&each.project)) {
        names.push(release.name.clone());
        commits.push(release.decided);
    }
    // The commit is no release. If it is a bump, the commit that was decided has the same code, and goes with it.
    if names.is_empty() {
        for project in history.terms().projects.keys().filter(|project| scope.covers(project)) {
            commits.push(history.deciding(commit, project)?.commit);
        }
    }
    Ok(Some(WithdrawalEvent {
        scope: scope.clone(),
        names,
        trees: trees_of(history.source, &commits)?,
        commit,
        record: Some(signed.id),
        signer: signer.name.clone(),
        time: by.time,
        reason: by.reason.clone(),
    }))
}

/// Enters each proposal whose approvals make a quorum. They are filed on the root, so no clone has to search.
fn enter_terms(history: &mut History) -> Result<()> {
    let Some(root) = history.root() else { return Ok(()) };
    let filed = history.source.filed(root)?;
    let mut approvals: Vec<_> = filed.approvals.iter().collect();
    approvals.sort_by_key(|approval| (approval.body.time, approval.id));
    for approval in approvals {
        if let Some(entry) = draft_terms(history, &filed, approval)? {
            // It may lack its quorum.
            history.suppose(entry).ok();
        }
    }
    Ok(())
}

/// The entry for the proposal that this approval signs, with all its approvals so far.
///
/// `None` if the approval does not count, was meant for other terms, or is on a commit that this clone lacks.
fn draft_terms(history: &History, filed: &Note, approval: &Signed<SignOff>) -> Result<Option<Entry>> {
    let commit = approval.about.commit;
    let proposal = approval.body.terms.as_ref().filter(|proposal| proposal.after == history.state.agreed);
    let Some(proposal) = proposal.filter(|_| history.source.has_commit(commit)) else { return Ok(None) };
    let mut approvers = ledger::terms_approvers(&history.terms().signers, filed, proposal);
    if !approvers.iter().any(|each| each.record.id == approval.id) {
        return Ok(None);
    }
    let bars = history.bars_for_terms(commit)?;
    approvers.retain(|each| !bars.contains_key(&SignerId::of(&each.signer)));

    let files = history.source.settings(commit)?;
    let signers = files.valid_signers().filter(|_| proposal.signers.is_some()).cloned().map(Text::Signers);
    let changed = proposal.projects.iter().filter_map(|text| files.valid_criteria(&text.project));
    let texts = signers.into_iter().chain(changed.cloned().map(Text::Criteria)).collect();
    let records = filed.only(&approvers.iter().map(|each| each.record.id).collect::<Vec<_>>());
    let event = Event::Terms(NewTerms { proposal: proposal.clone(), commit });
    Ok(Some(Entry::draft(history.state.start(), event, records, texts)))
}

/// Each release tag that has no entry is judged as new, with the lower ones counted as entered.
fn enter_tags(history: &mut History) -> Result<()> {
    let mut tags = history.release_tags()?;
    tags.retain(|each| each.class == TagClass::Release && history.state.release(&each.tag.name).is_none());
    let terms = Arc::clone(history.terms());
    tags.sort_by_cached_key(|each| {
        terms.projects.get(&each.project).map(|own| own.tags.number(&each.tag.name).numbers)
    });
    for each in tags {
        let found = ready::judge(history, &Target::tag(each.tag.clone(), each.project.clone()), None)?;
        let obstacle = found.first_obstacle();
        if let Some(entry) = found.draft
            && history.suppose(entry).is_ok()
        {
            continue;
        }
        let name = each.tag.name.clone();
        if matches!(obstacle, Obstacle::RecordMissing { .. }) {
            history.unfetched_tags.push(name.clone());
        }
        history.failing.insert(name, Failing { tag: each.tag, project: each.project, code: obstacle.code() });
    }
    Ok(())
}

impl History<'_> {
    /// The commit, and those that it may be a bump of in any project.
    fn any_lineage(&self, commit: Id) -> Result<Vec<Id>> {
        let lists = self.terms().projects.values().map(|project| &project.bump_files).collect();
        longest_lineage(self.source, commit, lists)
    }
}
