//! Looks into a line without checking its signature: good for finding things, never for believing them.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use memchr::memmem::Finder;
use serde::Deserialize;

use super::envelope::unverified_payload;
use super::statement::{RecordKind, Subject};
use crate::digest::Digest;
use crate::repo::{Id, parse_id};

/// What a line claims to be, and what it refers to.
#[derive(Deserialize)]
pub struct Peek {
    #[serde(skip)]
    pub id: Digest,
    #[serde(rename = "predicateType")]
    pub kind: RecordKind,
    pub subject: Vec<Subject>,
    predicate: References,
}

#[derive(Deserialize, Default)]
#[serde(default, rename_all = "camelCase")]
struct References {
    tag: Option<String>,
    anchor: Option<Anchor>,
    signers_of: Option<String>,
    saw: Saw,
    facts: Option<Digest>,
    troubles: Option<Digest>,
    evidence: Vec<Hashed>,
    read: Vec<Digest>,
}

#[derive(Deserialize)]
struct Anchor {
    commit: String,
    copies: Option<Commit>,
}

#[derive(Deserialize, Default)]
#[serde(default)]
struct Saw {
    earlier: Vec<Commit>,
}

#[derive(Deserialize)]
struct Commit {
    commit: String,
}

#[derive(Deserialize)]
struct Hashed {
    sha256: Digest,
}

impl Peek {
    /// `None` unless the line is an envelope around a kind of record that this version knows.
    pub fn at(line: &[u8]) -> Option<Self> {
        let payload = unverified_payload(line)?;
        let peek: Self = serde_json::from_slice(&payload).ok()?;
        Some(Self { id: Digest::of(payload), ..peek })
    }

    /// The commits whose signers may list the key that signed it.
    pub fn signers_commits(&self) -> impl Iterator<Item = Id> {
        let References { anchor, signers_of, saw, .. } = &self.predicate;
        let copied = anchor.iter().flat_map(|anchor| &anchor.copies);
        let others = copied.chain(&saw.earlier).map(|named| &named.commit);
        anchor.iter().map(|anchor| &anchor.commit).chain(signers_of).chain(others).filter_map(|text| parse_id(text))
    }

    /// The commit that it says it is about.
    pub fn commit(&self) -> Option<Id> {
        parse_id(self.subject.first()?.digest.git_commit.as_ref()?)
    }

    /// The tag that a release record is about.
    pub fn tag(&self) -> Option<&str> {
        self.predicate.tag.as_deref()
    }

    /// The stored facts and kept reports that a decision names.
    pub fn blobs(&self) -> impl Iterator<Item = Digest> {
        let References { facts, troubles, evidence, .. } = &self.predicate;
        facts.iter().chain(troubles).copied().chain(evidence.iter().map(|file| file.sha256))
    }

    /// The earlier decisions whose facts a decision used.
    pub(super) fn decisions_read(&self) -> &[Digest] {
        &self.predicate.read
    }
}

/// Finds a hash or a word in records without decoding them.
pub struct Mention([Finder<'static>; 3]);

impl Mention {
    /// Finds this hash. For hex digits, both alphabets of base64 agree.
    pub fn of(digest: Digest) -> Self {
        Self::of_text(&digest.to_string())
    }

    /// Finds withdrawals and lifts. The word is in a withdrawal's kind, and in the field by which a lift names one.
    pub fn of_withdrawals() -> Self {
        Self::of_text("withdrawal")
    }

    /// Base64 spells a text in one of three ways, by where it starts.
    fn of_text(text: &str) -> Self {
        let whole_groups = |start: usize| &text[start..start + (text.len() - start) / 3 * 3];
        Self([0, 1, 2].map(|start| Finder::new(&STANDARD.encode(whole_groups(start))).into_owned()))
    }

    /// A quick search of the raw text. A yes must be confirmed by decoding.
    pub fn may_be_in(&self, note: &[u8]) -> bool {
        self.0.iter().any(|finder| finder.find(note).is_some())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hash_is_found_wherever_it_starts_and_another_is_not() {
        let (digest, other) = (Digest::of("a"), Digest::of("b"));
        for before in ["", "x", "xy"] {
            let encoded = STANDARD.encode(format!("{before}{digest}"));
            assert!(Mention::of(digest).may_be_in(encoded.as_bytes()));
            assert!(!Mention::of(other).may_be_in(encoded.as_bytes()));
        }
    }
}
