//! Reads a statement of any format that this version knows.

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::statement::{DecisionRecord, FORMAT, Predicate, RecordKind, STATEMENT_TYPE, Subject};
use super::{format1, verification_summary};

/// Why a signed payload gives no record about the commit.
#[derive(Debug, PartialEq)]
pub enum Undecoded {
    AboutOtherCommit,
    /// A verification summary. Those are handed out, so anyone could put one in a note.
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

/// The predicate of a statement about `commit`, in today's types.
pub fn decode(payload: &[u8], commit: &Subject) -> Result<Predicate, Undecoded> {
    let header: Header = serde_json::from_slice(payload).map_err(|_| Undecoded::NotUnderstood)?;
    let mut subjects = header.subject.into_iter();
    if subjects.next().is_none_or(|first| first.digest != commit.digest) {
        return Err(Undecoded::AboutOtherCommit);
    }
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
        (FORMAT, RecordKind::Decision) => predicate(payload).map(decision),
        (FORMAT, RecordKind::Approval) => predicate(payload).map(Predicate::Approval),
        (FORMAT, RecordKind::Override) => predicate(payload).map(Predicate::Override),
        (FORMAT, RecordKind::Release) => predicate(payload).map(Predicate::Release),
        (FORMAT, RecordKind::Withdrawal) => predicate(payload).map(Predicate::Withdrawal),
        (FORMAT, RecordKind::Lift) => predicate(payload).map(Predicate::Lift),
        _ => Err(Undecoded::NotUnderstood),
    }
}

fn predicate<T: DeserializeOwned>(payload: &[u8]) -> Result<T, Undecoded> {
    #[derive(Deserialize)]
    struct Body<T> {
        predicate: T,
    }
    let body: Body<T> = serde_json::from_slice(payload).map_err(|_| Undecoded::NotUnderstood)?;
    Ok(body.predicate)
}
