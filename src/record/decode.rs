//! Reads a statement of any format that this version knows.

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::entry::Body;
use super::statement::{DecisionRecord, FORMAT, FORMAT_2, Predicate, RecordKind, STATEMENT_TYPE, Subject};
use super::{format1, verification_summary};
use crate::digest::Digest;
use crate::repo::{Id, parse_id};

/// A signed payload that is about some commit.
pub struct Decoded {
    pub about: About,
    pub predicate: Result<Predicate, Undecoded>,
}

/// The commit that a record is about: its id, and the SHA-256 of its bytes.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct About {
    pub commit: Id,
    pub sha256: Digest,
}

impl About {
    /// The commit that a subject names. `None` if it names an artifact.
    pub fn of(subject: &Subject) -> Option<Self> {
        Some(Self { commit: parse_id(subject.digest.git_commit.as_ref()?)?, sha256: subject.digest.sha256 })
    }
}

/// Why a signed payload gives no record.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Undecoded {
    AboutNoCommit,
    /// A verification summary or an entry. Those are handed out, so anyone could put one in a note.
    NotARecord,
    NotUnderstood,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Header {
    #[serde(rename = "_type")]
    statement_type: String,
    subject: Vec<Subject>,
    predicate_type: serde_json::Value,
    predicate: Versions,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Versions {
    format: Option<u32>,
    rules_version: Option<u32>,
}

/// Reads a statement of any known format into today's types.
pub fn decode(payload: &[u8]) -> Result<Decoded, Undecoded> {
    let Ok(header) = serde_json::from_slice::<Header>(payload) else {
        return Err(if Body::decode(payload).is_some() { Undecoded::NotARecord } else { Undecoded::NotUnderstood });
    };
    let about = header.subject.first().and_then(About::of).ok_or(Undecoded::AboutNoCommit)?;
    Ok(Decoded { about, predicate: decode_predicate(payload, header) })
}

fn decode_predicate(payload: &[u8], header: Header) -> Result<Predicate, Undecoded> {
    let subjects = header.subject.into_iter().skip(1);
    if header.statement_type != STATEMENT_TYPE {
        return Err(Undecoded::NotUnderstood);
    }
    if header.predicate_type == verification_summary::PREDICATE_TYPE {
        return Err(Undecoded::NotARecord);
    }
    let kind = serde_json::from_value(header.predicate_type).map_err(|_| Undecoded::NotUnderstood)?;
    let format = header.predicate.format.or(header.predicate.rules_version).unwrap_or(1);
    let decision = |body: DecisionRecord| {
        Predicate::Decision(Box::new(DecisionRecord { format, artifacts: subjects.collect(), ..body }))
    };
    match (format, kind) {
        (1, RecordKind::Decision) => Ok(decision(predicate::<format1::Decision>(payload)?.into())),
        (1, RecordKind::Approval) => Ok(Predicate::Approval(predicate::<format1::SignOff>(payload)?.into())),
        (1, RecordKind::Override) => Ok(Predicate::Override(predicate::<format1::SignOff>(payload)?.into())),
        (FORMAT_2 | FORMAT, RecordKind::Decision) => predicate(payload).map(decision),
        (FORMAT_2 | FORMAT, RecordKind::Approval) => predicate(payload).map(Predicate::Approval),
        (FORMAT_2 | FORMAT, RecordKind::Override) => predicate(payload).map(Predicate::Override),
        (FORMAT_2, RecordKind::Release) => predicate(payload).map(Predicate::Release),
        (FORMAT_2, RecordKind::Withdrawal) => predicate(payload).map(Predicate::Withdrawal),
        (FORMAT_2, RecordKind::Lift) => predicate(payload).map(Predicate::Lift),
        _ => Err(Undecoded::NotUnderstood),
    }
}

fn predicate<T: DeserializeOwned>(payload: &[u8]) -> Result<T, Undecoded> {
    #[derive(Deserialize)]
    struct Statement<T> {
        predicate: T,
    }
    let statement: Statement<T> = serde_json::from_slice(payload).map_err(|_| Undecoded::NotUnderstood)?;
    Ok(statement.predicate)
}
