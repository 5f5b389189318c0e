//! The one function that answers "may this be released?"

use std::sync::Arc;

use jiff::Timestamp;

use super::adoption::is_before_adoption;
use super::assessment::{Answer, Assessment, Occasion, Proof, Remark, Target};
use super::basis::{self, Basis};
use super::case::{Case, Found};
use super::decision::Decision;
use super::entry::Entry;
use super::history::History;
use super::obstacle::Obstacle;
use super::settings::ProjectName;
use super::settle::settle;
use super::{keys, terms, withdrawal};
use crate::error::Result;
use crate::record::signers::{Holder, Role};
use crate::repo::Id;

/// `status`, `tag`, both hooks, `verify` and `log` all ask here. An error means that the source
/// could not be read.
pub fn assess(history: &History, target: Target, occasion: Occasion) -> Result<Assessment> {
    let entry = settle(history, target.commit)?;
    let expected = terms::expected(history, target.commit, &target.project)?;
    let Some(expected) = expected.filter(|_| !entry.is_old) else { return unadopted(history, entry, target, occasion) };
    let judge = |basis: Option<&Basis>| {
        Case { history, entry: &entry, target: &target, occasion, expected: &expected, basis, found: Found::default() }
            .judge()
    };
    let mut best: Option<(Basis, Found)> = None;
    for basis in basis::candidates(history, &entry, &target, occasion)? {
        let is_repeat = best.as_ref().is_some_and(|(tried, _)| tried.decision.id == basis.decision.id);
        if is_repeat || best.as_ref().is_some_and(|(_, found)| found.obstacles.is_empty()) {
            continue;
        }
        let found = judge(Some(&basis))?;
        if best.is_none() || found.obstacles.is_empty() {
            best = Some((basis, found));
        }
    }
    let (basis, found) = match best {
        Some((basis, found)) => (Some(basis), found),
        None => (None, judge(None)?),
    };
    let decision = basis.as_ref().map(|basis| basis.decision.clone());
    let mut remarks = found.remarks;
    if let Some(basis) = &basis {
        remarks.extend(on_roots(history, &basis.decision));
        remarks.extend(on_tag(history, &entry, &target, basis, occasion));
    }
    let answer = match &decision {
        Some(decision) if found.obstacles.is_empty() => {
            Answer::Releasable(Proof { decision: decision.clone(), commit: target.commit })
        }
        _ => Answer::Stopped(found.obstacles),
    };
    Ok(Assessment {
        terms: Some(decision.as_ref().map_or_else(|| Arc::new(expected), |decision| decision.terms.clone())),
        release_record: basis.as_ref().and_then(Basis::release_record).map(|signed| signed.id),
        inherited: basis.as_ref().and_then(|basis| basis.inherited.clone()),
        artifacts: basis.as_ref().map(|basis| basis.artifacts(&entry)).unwrap_or_default(),
        later_checks: basis.map(|basis| basis.later_checks(&entry)).unwrap_or_default(),
        was_replayed: found.was_replayed,
        target,
        entry,
        decision,
        remarks,
        answer,
    })
}

/// Whether a commit is a verified release, or else whether it could be tagged now.
pub fn status(history: &History, commit: Id, project: &ProjectName) -> Result<Assessment> {
    for release in settle(history, commit)?.releases_of(project) {
        let audit = assess(history, release.clone().into(), Occasion::Audit)?;
        if audit.is_releasable() {
            return Ok(audit);
        }
    }
    assess(history, Target::commit(commit, project.clone()), Occasion::Status)
}

/// As a release if it is tagged, and otherwise as a commit that is to be tagged.
pub fn as_it_stands(history: &History, target: &Target) -> Result<Assessment> {
    match settle(history, target.commit)?.releases_of(&target.project).first() {
        Some(&release) => assess(history, release.clone().into(), Occasion::Audit),
        None => assess(history, target.clone(), Occasion::Status),
    }
}

/// A commit from before there were signers.
fn unadopted(history: &History, entry: Arc<Entry>, target: Target, occasion: Occasion) -> Result<Assessment> {
    let withdrawals = withdrawal::withdrawals_on(history, &entry, &target.project)?;
    let mut obstacles: Vec<_> = withdrawals.in_force.into_iter().map(Obstacle::Withdrawn).collect();
    obstacles.push(match &target.tag {
        Some(tag) if !occasion.is_before_tagging() && is_before_adoption(history, &entry, tag)? => {
            Obstacle::BeforeAdoption
        }
        _ => Obstacle::NoSigners,
    });
    Ok(Assessment {
        target,
        entry,
        terms: None,
        decision: None,
        inherited: None,
        later_checks: Vec::new(),
        release_record: None,
        artifacts: Vec::new(),
        was_replayed: false,
        remarks: withdrawals.remarks,
        answer: Answer::Stopped(obstacles),
    })
}

fn on_roots(history: &History, decision: &Decision) -> Vec<Remark> {
    let root = decision.terms.root;
    let mut remarks = Vec::new();
    if root == decision.commit {
        remarks.push(Remark::TrustStartsHere);
    }
    if let Some(earlier) = history.roots().take_while(|&each| each != root).last() {
        remarks.push(Remark::OnFreshRoot { root, earlier });
    }
    if let Some(fresh) = history.roots().find(|&each| history.is_newer_root(each, root)) {
        remarks.push(Remark::OnEarlierRoot { root, fresh });
    }
    remarks.extend(decision.terms.copies.as_ref().map(|copied| Remark::CopiesSigners { of: copied.name.clone() }));
    remarks
}

fn on_tag(history: &History, entry: &Entry, target: &Target, basis: &Basis, occasion: Occasion) -> Vec<Remark> {
    let Some(tag) = target.tag.as_ref().filter(|_| occasion == Occasion::Audit) else { return Vec::new() };
    let decision = &basis.decision;
    let mut remarks = Vec::new();
    if tag.pins.is_empty() && basis.release_record().is_none() {
        remarks.push(Remark::Unpinned);
    } else if tag.pins.decisions.first().is_some_and(|&pinned| pinned != decision.id) {
        remarks.push(Remark::PinDoesNotRule);
    }
    if tag.pins.release.is_some_and(|pinned| !entry.note.ids.contains(&pinned)) {
        remarks.push(Remark::ReleaseRecordAbsent);
    }
    // A removal cannot be dated against another branch, so an audit can only point it out.
    let mut relied_on = Vec::new();
    for sign_off in &decision.sign_offs {
        for (holder, role) in sign_off.rests_on() {
            let delegate = sign_off.delegate.as_ref().filter(|_| role == Role::Delegate);
            relied_on.push((holder, role, delegate.unwrap_or(&sign_off.signer)));
        }
    }
    relied_on.push((Holder::Key(&decision.key), Role::Decide, &decision.signer));
    for (holder, role, signer) in relied_on {
        let removal =
            keys::removal(history, holder, role, |rotation| !history.graph().reaches(rotation.commit, decision.commit));
        remarks.extend(removal.map(|by| Remark::KeyRemovedElsewhere { signer: signer.clone(), by: history.place(by) }));
    }
    remarks
}

/// Sign-offs whose dates cannot be right. They count all the same, because no rule rests on a clock.
pub fn misdated(decision: &Decision, now: Timestamp) -> Vec<Remark> {
    let mut remarks = Vec::new();
    for sign_off in &decision.sign_offs {
        let (signer, time) = (sign_off.signer.clone(), sign_off.record.body.time);
        if time < sign_off.decided {
            remarks.push(Remark::DatedBeforeDecision { signer });
        } else if time > now {
            remarks.push(Remark::DatedInFuture { signer });
        }
    }
    remarks
}
