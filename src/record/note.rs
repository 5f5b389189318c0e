//! The records on one commit whose signatures hold. Whether their keys count is for `trust/` to say.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashSet;

use super::decode::{Undecoded, decode};
use super::envelope::{self, Rejection};
use super::public_key::{Fingerprint, KeyRing};
use super::signers::Role;
use super::statement::{DecisionRecord, Lift, Predicate, RecordKind, ReleaseRecord, SignOff, Subject, Withdrawal};
use crate::digest::Digest;

/// A record and one key that signed it. A record with two signatures appears twice.
#[derive(Debug)]
pub struct Signed<T> {
    pub id: Digest,
    pub key: Fingerprint,
    pub body: Arc<T>,
}

impl<T> Clone for Signed<T> {
    fn clone(&self) -> Self {
        Self { id: self.id, key: self.key.clone(), body: self.body.clone() }
    }
}

/// What the note on one commit holds.
#[derive(Debug, Clone, Default)]
pub struct Note {
    pub decisions: Vec<Signed<DecisionRecord>>,
    pub approvals: Vec<Signed<SignOff>>,
    pub overrides: Vec<Signed<SignOff>>,
    pub releases: Vec<Signed<ReleaseRecord>>,
    pub withdrawals: Vec<Signed<Withdrawal>>,
    pub lifts: Vec<Signed<Lift>>,
    /// Properly signed, but of a kind or a format that this version does not know.
    pub not_understood: Vec<Signed<()>>,
    /// How many lines gave no record.
    pub rejected: BTreeMap<Rejection, u64>,
    /// Some line bears a signature whose key was not known.
    pub has_unknown_key: bool,
    /// The id of every payload that is there and was not changed, whoever signed it.
    pub ids: HashSet<Digest>,
}

/// The lines of a note.
pub fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii).filter(|line| !line.is_empty())
}

impl Note {
    /// Nothing in a payload is parsed until its signature holds.
    pub fn open(text: &[u8], commit: &Subject, ring: &KeyRing) -> Self {
        let mut note = Self::default();
        let mut seen = HashSet::default();
        for line in lines(text) {
            let opened = match envelope::open(line, ring) {
                Ok(opened) => opened,
                Err(rejection) => {
                    note.reject(rejection);
                    note.has_unknown_key |= rejection == Rejection::UnknownKey;
                    note.ids.extend(envelope::unverified_payload(line).map(Digest::of));
                    continue;
                }
            };
            note.has_unknown_key |= opened.has_unknown_key;
            let id = Digest::of(&opened.payload);
            let decoded =
                if opened.is_in_toto { decode(&opened.payload, commit) } else { Err(Undecoded::NotUnderstood) };
            for key in opened.keys.into_iter().filter(|key| seen.insert((id, key.clone()))) {
                match &decoded {
                    Ok(predicate) => note.add(id, key, predicate.clone()),
                    Err(Undecoded::AboutOtherCommit) => note.reject(Rejection::OtherCommit),
                    Err(Undecoded::NotARecord) => note.reject(Rejection::NotARecord),
                    Err(Undecoded::NotUnderstood) => {
                        note.ids.insert(id);
                        note.not_understood.push(Signed { id, key, body: Arc::new(()) });
                    }
                }
            }
        }
        note
    }

    fn reject(&mut self, rejection: Rejection) {
        *self.rejected.entry(rejection).or_default() += 1;
    }

    /// Adds a record whose signature is known to hold.
    pub fn add(&mut self, id: Digest, key: Fingerprint, predicate: Predicate) {
        self.ids.insert(id);
        match predicate {
            Predicate::Decision(body) => self.decisions.push(Signed { id, key, body: body.into() }),
            Predicate::Approval(body) => self.approvals.push(Signed { id, key, body: body.into() }),
            Predicate::Override(body) => self.overrides.push(Signed { id, key, body: body.into() }),
            Predicate::Release(body) => self.releases.push(Signed { id, key, body: body.into() }),
            Predicate::Withdrawal(body) => self.withdrawals.push(Signed { id, key, body: body.into() }),
            Predicate::Lift(body) => self.lifts.push(Signed { id, key, body: body.into() }),
        }
    }

    /// Whether it has a record of this kind whose signature holds, trusted or not.
    pub fn holds(&self, kind: RecordKind) -> bool {
        match kind {
            RecordKind::Decision => !self.decisions.is_empty(),
            RecordKind::Approval => !self.approvals.is_empty(),
            RecordKind::Override => !self.overrides.is_empty(),
            RecordKind::Release => !self.releases.is_empty(),
            RecordKind::Withdrawal => !self.withdrawals.is_empty(),
            RecordKind::Lift => !self.lifts.is_empty(),
        }
    }

    /// The approvals and overrides, each with the role that it needs.
    pub fn sign_offs(&self) -> impl Iterator<Item = (Role, &Signed<SignOff>)> {
        let approvals = self.approvals.iter().map(|signed| (Role::Approve, signed));
        approvals.chain(self.overrides.iter().map(|signed| (Role::Override, signed)))
    }
}
