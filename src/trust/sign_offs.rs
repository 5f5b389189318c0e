//! Which approvals and overrides belong to a decision, and whose they are.

use jiff::Timestamp;

use super::authority::Keys;
use super::quorum::Vote;
use crate::digest::Digest;
use crate::record::note::{Note, Signed};
use crate::record::signers::{Holder, Role, SignerId};
use crate::record::statement::{DecisionRecord, SignOff};

/// An approval or an override whose key counts.
#[derive(Clone)]
pub struct SignedOff {
    pub role: Role,
    /// The person who answers for it.
    pub signer: String,
    /// The signer whose key signed for that person.
    pub delegate: Option<String>,
    pub record: Signed<SignOff>,
    /// When the decision that it names was made. That is an earlier one, if it was carried over.
    pub decided: Timestamp,
}

/// Who stands behind a signature.
pub struct Names {
    pub signer: String,
    pub delegate: Option<String>,
}

impl Names {
    /// `None` unless the key has the role, or is a delegate's and signed for someone who has.
    pub fn of(keys: &Keys, record: &Signed<SignOff>, role: Role) -> Option<Self> {
        let key_holder = keys.signer(&record.key, record.body.role_of_key(role))?.name.clone();
        let Some(person) = &record.body.on_behalf_of else { return Some(Self { signer: key_holder, delegate: None }) };
        let signer = keys.signers.granting(Holder::Name(person), role)?.name.clone();
        Some(Self { signer, delegate: Some(key_holder) })
    }

    pub(super) fn vote(&self) -> Vote {
        vote(&self.signer, self.delegate.as_deref())
    }
}

fn vote(signer: &str, delegate: Option<&str>) -> Vote {
    Vote { key_holder: SignerId::of(delegate.unwrap_or(signer)), person: SignerId::of(signer) }
}

impl SignedOff {
    pub(super) fn vote(&self) -> Vote {
        vote(&self.signer, self.delegate.as_deref())
    }

    /// The person, and any delegate.
    pub fn names(&self) -> String {
        match &self.delegate {
            Some(delegate) => format!("{} (through {delegate})", self.signer),
            None => self.signer.clone(),
        }
    }

    /// The roles that it rests on. If a release takes one away, it counts for no new tag.
    pub(super) fn rests_on(&self) -> Vec<(Holder<'_>, Role)> {
        let key = Holder::Key(&self.record.key);
        match self.delegate {
            Some(_) => vec![(key, Role::Delegate), (Holder::Name(&self.signer), self.role)],
            None => vec![(key, self.role)],
        }
    }
}

/// The decision's own, and those that carry over to it. Oldest first.
pub(super) fn of_decision(note: &Note, decision: &Signed<DecisionRecord>, keys: &Keys) -> Vec<SignedOff> {
    let mut found = Vec::new();
    for (role, record) in note.sign_offs() {
        let Some(named) = named_by(record, note, decision.id, &decision.body) else { continue };
        if let Some(Names { signer, delegate }) = Names::of(keys, record, role) {
            found.push(SignedOff { role, signer, delegate, record: record.clone(), decided: named.body.time });
        }
    }
    found.sort_by_key(|sign_off| (sign_off.record.body.time, sign_off.record.id));
    found
}

/// The decision that a sign-off names, if that is this one, or one whose sign-offs carry over to it.
pub fn named_by<'n>(
    sign_off: &Signed<SignOff>,
    note: &'n Note,
    id: Digest,
    decision: &DecisionRecord,
) -> Option<&'n Signed<DecisionRecord>> {
    let named = note.decisions.iter().find(|signed| signed.id == sign_off.body.decision)?;
    (named.id == id || carries_over(named, decision)).then_some(named)
}

/// Whether the later decision asks a person for nothing that the earlier one did not.
fn carries_over(signed: &Signed<DecisionRecord>, later: &DecisionRecord) -> bool {
    let earlier = &*signed.body;
    let last_release = |record: &DecisionRecord| record.last_release.as_ref().map(|last| last.commit);
    let builds_on_the_same = earlier.project == later.project
        && earlier.criteria == later.criteria
        && earlier.anchor == later.anchor
        && earlier.since_commit() == later.since_commit()
        && last_release(earlier) == last_release(later)
        && earlier.ungated_commits() == later.ungated_commits();
    let binds_the_same = earlier.artifacts.iter().all(|artifact| later.artifacts.contains(artifact))
        && later.artifacts.iter().all(|artifact| earlier.artifacts.contains(artifact));
    let leaves_the_same_open = earlier.verdict == later.verdict
        && earlier.open_gates().eq(later.open_gates())
        && earlier.open_items.is_some()
        && earlier.open_items == later.open_items;
    let saw_no_less = earlier.extents.iter().all(|(gate, extent)| later.extents.get(gate) >= Some(extent));
    later.supersedes.contains(&signed.id) && builds_on_the_same && binds_the_same && leaves_the_same_open && saw_no_less
}
