//! Checks one link of authority: from a decision to the anchor that it names.

use std::sync::Arc;

use super::authority::{Revoked, Terms};
use super::decision::{Counting, Decision, KeyTrust, Soundness};
use super::entry::{Entry, Release};
use super::history::History;
use super::order::{Passer, came_later, is_from_format_1_days};
use super::settings::{ProjectName, Settings};
use super::{authors, sign_offs, terms};
use crate::error::Result;
use crate::gates::catalog;
use crate::gates::{RELEASES_VERIFIED, Status, Verdict};
use crate::record::note::{Note, Signed};
use crate::record::signers::{Role, SignerId};
use crate::record::statement::DecisionRecord;
use crate::repo::Id;

/// `None` if neither its terms nor the commit's own signers let its key decide.
pub fn judge(history: &History, commit: Id, note: &Note, signed: &Signed<DecisionRecord>) -> Result<Option<Decision>> {
    let (record, own) = (&signed.body, history.source().settings(commit)?);
    let named = named_terms(history, commit, record)?;
    let soundness = soundness(record, &own, named.is_some());
    let terms = match named {
        Some(terms) => Some(terms),
        None => terms::expected(history, commit, &record.project)?,
    };
    let Some(mut terms) = terms else { return Ok(None) };
    let revoked = revoked(history, &Passer { commit, id: signed.id, record, terms: &terms, note })?;
    terms.keys.revoked.extend(revoked);

    let lists = [Some(&terms.keys.signers), own.valid_signers()];
    let signer = lists.into_iter().flatten().find_map(|list| list.granting(&signed.key, Role::Decide));
    let Some(signer) = signer.map(|signer| signer.name.clone()) else { return Ok(None) };
    let bars = authors::bars_under(history, commit, record.last_release.as_ref(), &terms)?;
    let signed_off = sign_offs::of_decision(note, signed, &terms.keys).into_iter();
    let (barred, sign_offs) = signed_off.partition(|each| bars.contains_key(&SignerId::of(&each.signer)));
    let mut decision = Decision {
        commit,
        id: signed.id,
        key: signed.key.clone(),
        signer,
        body: record.clone(),
        soundness,
        key_trust: KeyTrust::Pending,
        changes_signers: own.signers_digest != Some(terms.anchor_keys.digest),
        sign_offs,
        bars,
        barred,
        counting: Counting::Signers,
        terms: Arc::new(terms),
    };
    let old_count_differs =
        record.format == 1 && decision.lack_among(Counting::KeysOfFormat1, |_| true) != decision.lack();
    if old_count_differs && is_from_format_1_days(history, commit, signed.id) {
        decision.counting = Counting::KeysOfFormat1;
    }
    let keys = &decision.terms.keys;
    if let Some(revoked) = keys.revocation(&signed.key, Role::Decide) {
        decision.key_trust = KeyTrust::RemovedBy(revoked.by);
    } else if keys.allows(&signed.key, Role::Decide) || decision.is_approved() {
        decision.key_trust = KeyTrust::Trusted;
    }
    Ok(Some(decision))
}

fn soundness(record: &DecisionRecord, own: &Settings, is_linked: bool) -> Soundness {
    let is_known = |(gate, version): (&String, &u32)| {
        catalog::version_of(gate).is_some_and(|newest| (1..=newest).contains(version))
    };
    let from_gates = record.gates.iter().map(|gate| gate.verdict(record.strict)).max();
    if !record.rules.iter().all(is_known) {
        Soundness::UnknownRules
    } else if own.valid_criteria(&record.project).map(|loaded| loaded.sha256) != Some(record.criteria.sha256) {
        Soundness::ForeignCriteria
    } else if own.valid_signers().is_none() {
        Soundness::InvalidSigners
    } else if !is_linked {
        Soundness::Unlinked
    } else if from_gates.unwrap_or(Verdict::NeedsPerson) != record.verdict {
        Soundness::Inconsistent
    } else {
        Soundness::Sound
    }
}

/// The terms that the decision names, if commits with authority give them. Where the anchor's own
/// records are lost, an earlier commit that gives the very same signers and criteria will do.
fn named_terms(history: &History, commit: Id, record: &DecisionRecord) -> Result<Option<Terms>> {
    let (named, project) = (&record.anchor, &record.project);
    let others = || history.graph().marks_before(commit).chain(history.roots().rev());
    let gives_signers = |link: &Id| {
        history.authority(*link).is_some_and(|authority| authority.keys.digest == named.signers)
            && may_link(history, *link, commit)
    };
    let Some(anchor) = [named.commit].into_iter().chain(others()).find(gives_signers) else { return Ok(None) };
    let last_release = record.last_release.as_ref().map(|last| last.commit);
    let mut linked = None;
    for link in [named.criteria_from].into_iter().chain(last_release).chain([anchor]).chain(others()) {
        if !may_link(history, link, commit) {
            continue;
        }
        let criteria = history.source().settings(link)?.criteria_for_successor(project).map(|loaded| loaded.sha256);
        if criteria == named.criteria && may_give_criteria(history, link, project, anchor)? {
            linked = terms::from_links(history, commit, project, anchor, link)?;
            break;
        }
    }
    match (linked, &named.copies) {
        // If the copied commit is gone, the anchor's own signers may still have signed enough.
        (Some(linked), Some(copied)) if history.graph().has(copied.commit) => {
            terms::copying(history, commit, project, &linked, copied)
        }
        (linked, _) => Ok(linked),
    }
}

/// A commit builds on an ancestor with authority. One that follows no root builds on a root.
fn may_link(history: &History, link: Id, commit: Id) -> bool {
    let Some(authority) = history.authority(link) else { return false };
    if authority.root == link {
        return history.root_before(commit).is_none_or(|root| root == link);
    }
    history.may_govern(authority.root, commit) && history.graph().is_before(link, commit)
}

fn may_give_criteria(history: &History, link: Id, project: &ProjectName, anchor: Id) -> Result<bool> {
    if history.entry(link).is_some_and(|entry| entry.vouches_for(project)) {
        return Ok(true);
    }
    Ok(terms::first_to_describe(history, project, link)?.unwrap_or(anchor) == link)
}

/// The roles that releases between the anchor and the commit took away. Hiding such a release
/// from the clone that decides does not bring a key back.
fn revoked(history: &History, passer: &Passer) -> Result<Vec<Revoked>> {
    let terms = passer.terms;
    let mut revoked = Vec::new();
    for entry in history.entries_at(history.graph().marks_between(Some(terms.anchor), passer.commit)) {
        let Some(authority) = entry.authority.as_ref().filter(|authority| authority.root == terms.root) else {
            continue;
        };
        let mut lost = Vec::new();
        for rotation in authority.rotations.iter().filter(|rotation| !terms.rotations.has(rotation)) {
            for signer in &rotation.before.list {
                let Some(key) = signer.fingerprint() else { continue };
                let gone = signer.roles.iter().filter(|&&role| !authority.keys.allows(key, role));
                lost.extend(gone.map(|&role| Revoked { key: key.clone(), role, by: entry.commit }));
            }
        }
        let came_first = |release: &Release| !came_later(&entry, &release.project, Some(&release.tag), passer.id);
        if !lost.is_empty() && entry.anchors().any(came_first) && !passer.is_approved_over(history, entry.commit)? {
            revoked.extend(lost);
        }
    }
    if !revoked.is_empty() && stood_in_format_1(history, passer)? {
        revoked.clear();
    }
    Ok(revoked)
}

/// Version 0.1.0 asked only that the signers be the nearest release's, or that a person had signed
/// off on the tags that it could not verify.
fn stood_in_format_1(history: &History, passer: &Passer) -> Result<bool> {
    let record = passer.record;
    if record.format > 1 || !is_from_format_1_days(history, passer.commit, passer.id) {
        return Ok(false);
    }
    if record.gates.iter().any(|gate| gate.id.is(&RELEASES_VERIFIED) && gate.status == Status::NotMet) {
        return Ok(true);
    }
    let came_first =
        |entry: &Entry, release: &Release| !came_later(entry, &release.project, Some(&release.tag), passer.id);
    let then = terms::expected_among(history, passer.commit, &record.project, &came_first)?;
    Ok(then.is_some_and(|then| then.anchor_keys.digest == record.anchor.signers))
}
