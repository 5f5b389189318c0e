//! The records on one commit whose signatures hold. Whether their keys count is for the terms to say.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashSet;

use super::decode::{About, Decoded, Undecoded, decode};
use super::envelope::{self, Rejection};
use super::public_key::{Fingerprint, KeyRing};
use super::signers::Role;
use super::statement::{DecisionRecord, Lift, Predicate, ReleaseRecord, SignOff, Withdrawal};
use crate::digest::Digest;

/// A record and one key that signed it. A record with two signatures appears twice.
#[derive(Debug)]
pub struct Signed<T> {
    pub id: Digest,
    pub key: Fingerprint,
    pub about: About,
    pub body: Arc<T>,
}

impl<T> Clone for Signed<T> {
    fn clone(&self) -> Self {
        Self { id: self.id, key: self.key.clone(), about: self.about, body: self.body.clone() }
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
    /// The id and key of each record that is properly signed, but of a kind or format that this version does not
    /// know.
    pub not_understood: Vec<(Digest, Fingerprint)>,
    /// How many lines gave no record.
    pub rejected: BTreeMap<Rejection, u64>,
    /// Some line bears a signature whose key was not known.
    pub has_unknown_key: bool,
    /// The id of every payload that is there and was not changed, whoever signed it.
    pub ids: HashSet<Digest>,
}

/// The lines of a note.
pub fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut start = 0;
    let ends = memchr::memchr_iter(b'\n', text).chain([text.len()]);
    let whole_lines = ends.map(move |end| &text[std::mem::replace(&mut start, end + 1)..end]);
    whole_lines.map(<[u8]>::trim_ascii).filter(|line| !line.is_empty())
}

impl Note {
    /// Reads the lines of a note. With no `commit`, it takes records about any.
    ///
    /// Nothing in a payload is parsed until its signature holds, so a stranger's line decides nothing.
    pub fn open(text: &[u8], commit: Option<About>, ring: &KeyRing) -> Self {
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
            let decoded = if opened.is_in_toto { decode(&opened.payload) } else { Err(Undecoded::NotUnderstood) };
            for key in opened.keys.into_iter().filter(|key| seen.insert((id, key.clone()))) {
                note.take_in(id, key, &decoded, commit);
            }
        }
        note
    }

    /// Files a record whose signature holds. One about another commit is rejected, which stops a go from being
    /// copied from note to note.
    fn take_in(&mut self, id: Digest, key: Fingerprint, decoded: &Result<Decoded, Undecoded>, commit: Option<About>) {
        let fault = match decoded {
            Ok(Decoded { about, predicate }) if commit.is_some_and(|commit| commit != *about) => {
                // Approvals of terms are also filed on the root, where they are looked for.
                if !matches!(predicate, Ok(Predicate::Approval(approval)) if approval.terms.is_some()) {
                    self.reject(Rejection::OtherCommit);
                }
                return;
            }
            Ok(Decoded { about, predicate: Ok(predicate) }) => return self.add(id, key, *about, predicate.clone()),
            Ok(Decoded { predicate: Err(fault), .. }) | Err(fault) => fault,
        };
        match fault {
            Undecoded::AboutNoCommit => self.reject(Rejection::OtherCommit),
            Undecoded::NotARecord => self.reject(Rejection::NotARecord),
            Undecoded::NotUnderstood => {
                self.ids.insert(id);
                self.not_understood.push((id, key));
            }
        }
    }

    /// Leaves only the records whose ids are wanted.
    pub fn retain(&mut self, is_wanted: impl Fn(Digest) -> bool) {
        self.decisions.retain(|signed| is_wanted(signed.id));
        self.approvals.retain(|signed| is_wanted(signed.id));
        self.overrides.retain(|signed| is_wanted(signed.id));
        self.releases.retain(|signed| is_wanted(signed.id));
        self.withdrawals.retain(|signed| is_wanted(signed.id));
        self.lifts.retain(|signed| is_wanted(signed.id));
        self.not_understood.retain(|(id, _)| is_wanted(*id));
        self.ids.retain(|&id| is_wanted(id));
    }

    /// A copy that holds only these records.
    pub fn only(&self, ids: &[Digest]) -> Self {
        let mut copy = self.clone();
        copy.retain(|id| ids.contains(&id));
        copy
    }

    fn reject(&mut self, rejection: Rejection) {
        *self.rejected.entry(rejection).or_default() += 1;
    }

    /// Adds a record whose signature is known to hold.
    pub fn add(&mut self, id: Digest, key: Fingerprint, about: About, predicate: Predicate) {
        self.ids.insert(id);
        match predicate {
            Predicate::Decision(body) => self.decisions.push(Signed { id, key, about, body: body.into() }),
            Predicate::Approval(body) => self.approvals.push(Signed { id, key, about, body: body.into() }),
            Predicate::Override(body) => self.overrides.push(Signed { id, key, about, body: body.into() }),
            Predicate::Release(body) => self.releases.push(Signed { id, key, about, body: body.into() }),
            Predicate::Withdrawal(body) => self.withdrawals.push(Signed { id, key, about, body: body.into() }),
            Predicate::Lift(body) => self.lifts.push(Signed { id, key, about, body: body.into() }),
        }
    }

    /// The approvals and overrides, each with the role that it needs.
    pub fn sign_offs(&self) -> impl Iterator<Item = (Role, &Signed<SignOff>)> {
        let approvals = self.approvals.iter().map(|signed| (Role::Approve, signed));
        approvals.chain(self.overrides.iter().map(|signed| (Role::Override, signed)))
    }
}
