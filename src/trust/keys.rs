//! Whose keys count today, on whatever branch they were added or removed.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::authority::{Authority, Keys, Place, Rotation, Rotations, Terms};
use super::decision::Decision;
use super::entry::Release;
use super::history::History;
use super::obstacle::Approvers;
use super::settings::ProjectName;
use super::snapshot::version;
use crate::record::public_key::Fingerprint;
use crate::record::signers::Role;
use crate::repo::Id;

/// A release that can be an anchor, and what it hands on.
pub struct Anchor {
    pub release: Release,
    pub authority: Arc<Authority>,
}

/// Oldest first.
pub fn anchors<'h>(history: &'h History) -> impl Iterator<Item = Anchor> + 'h {
    history.tagged().flat_map(|entry| {
        let with_authority =
            |release: &Release| Some(Anchor { release: release.clone(), authority: entry.authority.clone()? });
        entry.anchors().filter_map(with_authority).collect::<Vec<_>>()
    })
}

/// The changes of signers that lie behind some release.
pub fn released_rotations<'h>(history: &'h History) -> &'h Rotations {
    history.released_rotations.get_or_init(|| {
        let mut rotations = Rotations::default();
        anchors(history).for_each(|anchor| rotations.add_all(&anchor.authority.rotations));
        rotations
    })
}

/// The release on this root whose signers are the newest. `accept` narrows the choice.
pub fn newest(history: &History, root: Id, accept: impl Fn(&Anchor) -> bool) -> Option<Anchor> {
    let candidates: Vec<_> =
        anchors(history).filter(|anchor| anchor.authority.root == root && accept(anchor)).collect();
    let most = candidates.iter().map(|anchor| anchor.authority.rotations.count()).max()?;
    let mut tips = Vec::<Anchor>::new();
    for anchor in candidates.into_iter().rev().filter(|anchor| anchor.authority.rotations.count() == most) {
        if !tips.iter().any(|tip| history.graph().is_before(anchor.release.tag.commit, tip.release.tag.commit)) {
            tips.push(anchor);
        }
    }
    tips.into_iter().max_by(|a, b| version(&a.release.tag.name).cmp(&version(&b.release.tag.name)))
}

/// A release that has today's signers: the project's own newest, if that has them.
pub fn newest_for(history: &History, project: &ProjectName, accept: impl Fn(&Anchor) -> bool) -> Option<Anchor> {
    let root = history.current_root()?;
    let any = newest(history, root, &accept)?;
    let own = newest(history, root, |anchor| anchor.release.project == *project && accept(anchor));
    Some(own.filter(|own| own.authority.keys.digest == any.authority.keys.digest).unwrap_or(any))
}

/// The commit whose signers are the newest on this root: a release, or else the root itself.
pub fn newest_commit(history: &History, root: Id) -> Id {
    newest(history, root, |_| true).map_or(root, |anchor| anchor.release.tag.commit)
}

/// The commit that took this role from this key, unless a later release or root gave it back.
/// Only the rotations that `applies` takes are looked at.
pub fn removal(history: &History, key: &Fingerprint, role: Role, applies: impl Fn(&Rotation) -> bool) -> Option<Id> {
    let is_given_back = |rotation: &Rotation| {
        let mut fresh_roots = history.roots().filter(|&root| history.is_newer_root(root, rotation.root));
        fresh_roots.any(|root| history.authority(root).is_some_and(|fresh| fresh.keys.allows(key, role)))
            || anchors(history)
                .any(|later| later.authority.rotations.has(rotation) && later.authority.keys.allows(key, role))
    };
    let mut removals = released_rotations(history).iter().filter(|rotation| rotation.removes(key, role));
    removals.find(|rotation| applies(rotation) && !is_given_back(rotation)).map(|rotation| rotation.commit)
}

/// As `removal`, for a key that is to sign for `commit` now. A key may sign for its own removal.
pub fn removal_for(history: &History, commit: Id, key: &Fingerprint, role: Role) -> Option<Id> {
    removal(history, key, role, |rotation| rotation.commit != commit)
}

/// As `removal_for`, for a tag that is being pushed. It may be older than a removal that follows
/// it, or that arrives in the same push.
pub fn removal_for_push(history: &History, commit: Id, key: &Fingerprint, role: Role) -> Option<Id> {
    removal(history, key, role, |rotation| {
        let is_published =
            || anchors(history).any(|old| !old.release.tag.is_arriving && old.authority.rotations.has(rotation));
        !history.graph().reaches(rotation.commit, commit) && is_published()
    })
}

/// Those who have the role, still hold a key that counts, and are not among `signed`.
pub fn approvers(
    history: &History,
    commit: Id,
    keys: &Keys,
    role: Role,
    signed: &BTreeSet<Fingerprint>,
    of: Place,
) -> Approvers {
    let can_sign = |key: &Fingerprint| {
        keys.allows(key, role) && !signed.contains(key) && removal_for(history, commit, key, role).is_none()
    };
    let able = keys.signers.list.iter().filter(|signer| can_sign(&signer.key.fingerprint));
    Approvers { role, names: able.map(|signer| signer.name.clone()).collect(), of }
}

/// Who could sign off a decision under these terms.
pub fn approvers_under(history: &History, commit: Id, terms: &Terms, role: Role) -> Approvers {
    approvers(history, commit, &terms.keys, role, &BTreeSet::new(), terms.keys_name())
}

/// Who can still sign off this decision.
pub fn approvers_of(history: &History, decision: &Decision, role: Role) -> Approvers {
    let signed = decision.sign_offs.iter().filter(|sign_off| sign_off.role == role);
    let signed = signed.map(|sign_off| sign_off.record.key.clone()).collect();
    approvers(history, decision.commit, &decision.terms.keys, role, &signed, decision.terms.keys_name())
}

/// The release to take signers from, if these terms leave no key that may decide.
pub fn signers_to_copy(history: &History, commit: Id, terms: &Terms) -> Option<Place> {
    if !approvers_under(history, commit, terms, Role::Decide).names.is_empty() {
        return None;
    }
    Some(history.place(newest_commit(history, history.current_root()?)))
}
