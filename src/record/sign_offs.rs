//! Which approvals and overrides belong to a decision, and whose they are.

use jiff::Timestamp;

use super::note::{Note, Signed};
use super::quorum::{self, Vote};
use super::signers::{Role, RoleHolder, SignerId, Signers};
use super::statement::{DecisionRecord, SignOff};

/// An approval or an override whose key counts.
#[derive(Clone)]
pub struct CountedSignOff {
    pub role: Role,
    /// The person who answers for it.
    pub signer: String,
    /// The signer whose key signed for that person.
    pub delegate: Option<String>,
    pub record: Signed<SignOff>,
    /// When the decision that it names was made. That is an earlier one, if it was carried over.
    pub decided: Option<Timestamp>,
}

impl CountedSignOff {
    /// The sign-off, if it counts under these signers.
    ///
    /// It does if the key has the role, or is a delegate's and signed for someone who has. The names come from
    /// `signers`, because a record can claim any.
    pub fn under(signers: &Signers, record: &Signed<SignOff>, role: Role) -> Option<Self> {
        let key_holder = signers.granting(&record.key, record.body.role_of_key(role))?.name.clone();
        let (signer, delegate) = match &record.body.on_behalf_of {
            Some(person) => (signers.granting(RoleHolder::Name(person), role)?.name.clone(), Some(key_holder)),
            None => (key_holder, None),
        };
        Some(Self { role, signer, delegate, record: record.clone(), decided: None })
    }

    /// The sign-off as a quorum counts it.
    pub fn vote(&self) -> Vote {
        let key_holder = self.delegate.as_ref().unwrap_or(&self.signer);
        Vote { key_holder: SignerId::of(key_holder), person: SignerId::of(&self.signer) }
    }

    /// The person, and any delegate.
    pub fn names(&self) -> String {
        match &self.delegate {
            Some(delegate) => format!("{} (through {delegate})", self.signer),
            None => self.signer.clone(),
        }
    }
}

/// How many people these sign-offs make in one role.
pub fn count_people(sign_offs: &[CountedSignOff], role: Role) -> usize {
    let votes: Vec<_> = sign_offs.iter().filter(|each| each.role == role).map(CountedSignOff::vote).collect();
    quorum::count(&votes)
}

/// The sign-offs that count for a decision: its own, and those that carry over to it. Oldest first.
pub fn of_decision(note: &Note, decision: &Signed<DecisionRecord>, signers: &Signers) -> Vec<CountedSignOff> {
    let mut found = Vec::new();
    for (role, record) in note.sign_offs() {
        let Some(named) = named_by(record, note, decision) else { continue };
        if let Some(sign_off) = CountedSignOff::under(signers, record, role) {
            found.push(CountedSignOff { decided: Some(named.body.time), ..sign_off });
        }
    }
    found.sort_by_key(|sign_off| (sign_off.record.body.time, sign_off.record.id));
    found
}

/// The decision that a sign-off names, if that is this one, or one whose sign-offs carry over to it.
pub fn named_by<'n>(
    sign_off: &Signed<SignOff>,
    note: &'n Note,
    decision: &Signed<DecisionRecord>,
) -> Option<&'n Signed<DecisionRecord>> {
    let named = note.decisions.iter().find(|signed| Some(signed.id) == sign_off.body.decision)?;
    let is_carried_over = || named.about == decision.about && carries_over(named, &decision.body);
    (named.id == decision.id || is_carried_over()).then_some(named)
}

/// Whether the later decision asks a person for nothing that the earlier one did not.
///
/// Running CI again then costs no new sign-off. Each check stops a sign-off from covering what its signer never saw.
fn carries_over(signed: &Signed<DecisionRecord>, later: &DecisionRecord) -> bool {
    let earlier = &*signed.body;
    if !later.supersedes.contains(&signed.id) {
        return false;
    }
    // Other criteria, or another range of changes, make it another question.
    let last_release = |record: &DecisionRecord| record.last_release.as_ref().map(|last| last.commit);
    let builds_on_the_same = earlier.project == later.project
        && earlier.criteria == later.criteria
        && earlier.anchor == later.anchor
        && earlier.since_commit() == later.since_commit()
        && last_release(earlier) == last_release(later)
        && earlier.ungated_commits() == later.ungated_commits();
    if !builds_on_the_same {
        return false;
    }
    // Stops another build from shipping on the old sign-off.
    let binds_the_same = earlier.artifacts.iter().all(|artifact| later.artifacts.contains(artifact))
        && later.artifacts.iter().all(|artifact| earlier.artifacts.contains(artifact));
    if !binds_the_same {
        return false;
    }
    // Stops the excuse for one failing test from covering another. Format 1 cannot show which failed.
    let leaves_the_same_open = earlier.verdict == later.verdict
        && earlier.open_gates().eq(later.open_gates())
        && earlier.open_items.is_some()
        && earlier.open_items == later.open_items;
    if !leaves_the_same_open {
        return false;
    }
    // Stops a run on less evidence from passing as the one that was signed off.
    earlier.extents.iter().all(|(gate, extent)| later.extents.get(gate) >= Some(extent))
}
