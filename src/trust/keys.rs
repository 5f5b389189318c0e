//! Whose keys count today, on whatever branch they were added or removed.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::authority::{Authority, Keys, Place, Rotation, Rotations, Terms};
use super::bar::{Bar, Bars};
use super::decision::Decision;
use super::entry::Release;
use super::history::History;
use super::obstacle::Approvers;
use super::quorum::{self, Vote};
use super::settings::ProjectName;
use super::snapshot::version;
use crate::record::signers::{Holder, Role, Signer, SignerId};
use crate::repo::Id;

/// A release that can be an anchor, and what it hands on.
pub struct Anchor {
    pub release: Release,
    pub authority: Arc<Authority>,
}

/// Oldest first.
pub(super) fn anchors<'h>(history: &'h History) -> impl Iterator<Item = Anchor> + 'h {
    history.tagged().flat_map(|entry| {
        let with_authority =
            |release: &Release| Some(Anchor { release: release.clone(), authority: entry.authority.clone()? });
        entry.anchors().filter_map(with_authority).collect::<Vec<_>>()
    })
}

/// The changes of signers that lie behind some release.
pub(super) fn released_rotations<'h>(history: &'h History) -> &'h Rotations {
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
pub(super) fn newest_for(history: &History, project: &ProjectName, accept: impl Fn(&Anchor) -> bool) -> Option<Anchor> {
    let root = history.current_root()?;
    let any = newest(history, root, &accept)?;
    let own = newest(history, root, |anchor| anchor.release.project == *project && accept(anchor));
    Some(own.filter(|own| own.authority.keys.digest == any.authority.keys.digest).unwrap_or(any))
}

/// The commit whose signers are the newest on this root: a release, or else the root itself.
pub(super) fn newest_commit(history: &History, root: Id) -> Id {
    newest(history, root, |_| true).map_or(root, |anchor| anchor.release.tag.commit)
}

/// The commit that took this role from this key or name, unless a later release or root gave it back.
/// Only the rotations that `applies` takes are looked at.
pub(super) fn removal(
    history: &History,
    holder: Holder,
    role: Role,
    applies: impl Fn(&Rotation) -> bool,
) -> Option<Id> {
    let is_given_back = |rotation: &Rotation| {
        let mut fresh_roots = history.roots().filter(|&root| history.is_newer_root(root, rotation.root));
        fresh_roots.any(|root| history.authority(root).is_some_and(|fresh| fresh.keys.allows(holder, role)))
            || anchors(history)
                .any(|later| later.authority.rotations.has(rotation) && later.authority.keys.allows(holder, role))
    };
    let mut removals = released_rotations(history).iter().filter(|rotation| rotation.removes(holder, role));
    removals.find(|rotation| applies(rotation) && !is_given_back(rotation)).map(|rotation| rotation.commit)
}

/// As `removal`, for a key that is to sign for `commit` now. A key may sign for its own removal.
pub(super) fn removal_for(history: &History, commit: Id, holder: Holder, role: Role) -> Option<Id> {
    removal(history, holder, role, |rotation| rotation.commit != commit)
}

/// As `removal_for`, for a tag that is being pushed. It may be older than a removal that follows
/// it, or that arrives in the same push.
pub(super) fn removal_for_push(history: &History, commit: Id, holder: Holder, role: Role) -> Option<Id> {
    removal(history, holder, role, |rotation| {
        let is_published =
            || anchors(history).any(|old| !old.release.tag.is_arriving && old.authority.rotations.has(rotation));
        !history.graph().reaches(rotation.commit, commit) && is_published()
    })
}

/// The signers that a quorum is drawn from, and how far it has come.
pub struct Panel<'a> {
    pub keys: &'a Keys,
    pub of: Place,
    pub bars: &'a Bars,
    pub votes: Vec<Vote>,
}

impl Panel<'_> {
    /// Those whose signature would bring the quorum nearer.
    pub fn approvers(self, history: &History, commit: Id, role: Role) -> Approvers {
        let counts = |holder: Holder, role| {
            self.keys.allows(holder, role) && removal_for(history, commit, holder, role).is_none()
        };
        let has_key = |signer: &Signer, role| signer.fingerprint().is_some_and(|key| counts(key.into(), role));
        let adds_one = |key_holder: &Signer, person: &Signer| {
            let vote = Vote { key_holder: key_holder.id(), person: person.id() };
            quorum::count(&[&self.votes[..], &[vote]].concat()) > quorum::count(&self.votes)
        };
        let delegates: Vec<_> = self.keys.signers.list.iter().filter(|each| has_key(each, Role::Delegate)).collect();
        let mut entries: Vec<_> = self.keys.signers.with_role(role).collect();
        entries.sort_by_key(|signer| !has_key(signer, role));
        let mut seen = BTreeSet::<SignerId>::new();
        let mut found =
            Approvers { role, names: Vec::new(), by_delegate: Vec::new(), authors: Vec::new(), of: self.of.clone() };
        for signer in entries.into_iter().filter(|signer| seen.insert(signer.id())) {
            let is_listed = counts(Holder::Name(&signer.name), role);
            let list = match self.bars.get(&signer.id()) {
                Some(Bar::IsAuthor { .. }) => &mut found.authors,
                Some(Bar::NoAddress) => continue,
                None if has_key(signer, role) && adds_one(signer, signer) => &mut found.names,
                None if is_listed && delegates.iter().any(|delegate| adds_one(delegate, signer)) => {
                    &mut found.by_delegate
                }
                None => continue,
            };
            list.push(signer.name.clone());
        }
        found
    }
}

/// Who can still sign off this decision.
pub(super) fn approvers_of(history: &History, decision: &Decision, role: Role) -> Approvers {
    let is_current = |(holder, role): (Holder, Role)| removal_for(history, decision.commit, holder, role).is_none();
    let signed =
        decision.sign_offs.iter().filter(|each| each.role == role && each.rests_on().into_iter().all(is_current));
    let (terms, votes) = (&decision.terms, signed.map(|each| each.vote()).collect());
    let panel = Panel { keys: &terms.keys, of: terms.keys_name(), bars: &decision.bars, votes };
    panel.approvers(history, decision.commit, role)
}

/// The release to take signers from, if these terms leave no key that may decide.
pub(super) fn signers_to_copy(history: &History, commit: Id, terms: &Terms) -> Option<Place> {
    let may_decide = |holder: Holder| {
        terms.keys.allows(holder, Role::Decide) && removal_for(history, commit, holder, Role::Decide).is_none()
    };
    if terms.keys.signers.keys().any(|key| may_decide(Holder::Key(&key.fingerprint))) {
        return None;
    }
    Some(history.place(newest_commit(history, history.current_root()?)))
}
