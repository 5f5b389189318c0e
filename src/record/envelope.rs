//! DSSE envelopes: one line of JSON, with one Ed25519 signature.

use std::borrow::Cow;

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use serde::{Deserialize, Serialize};

use super::key::{Key, PublicKey};
use super::statement::Statement;
use crate::digest::Digest;
use crate::error::{Context, Error, Result};

const PAYLOAD_TYPE: &str = "application/vnd.in-toto+json";
/// Room for a decision on the greatest number of evidence files.
const MAX_LINE_BYTES: usize = 64 << 20;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Envelope<'a> {
    #[serde(borrow)]
    payload_type: Cow<'a, str>,
    #[serde(borrow)]
    payload: Cow<'a, str>,
    signatures: [Signature; 1],
}

#[derive(Serialize, Deserialize)]
struct Signature {
    keyid: String,
    sig: String,
}

/// A statement whose signature holds.
#[derive(Debug, Clone)]
pub struct Record {
    /// The SHA-256 of the payload.
    pub id: Digest,
    /// The fingerprint of the key that signed it.
    pub key: String,
    pub statement: Statement,
}

/// Why a line decides nothing.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rejection {
    NotARecord,
    UnknownKey,
    BadSignature,
    UnknownStatement,
    OtherCommit,
    LacksRole,
}

impl Rejection {
    pub fn words(self) -> &'static str {
        match self {
            Self::NotARecord => "not a record",
            Self::UnknownKey => "not signed by a trusted key",
            Self::BadSignature => "changed after it was signed",
            Self::UnknownStatement => "of a kind that this version does not know",
            Self::OtherCommit => "about another commit",
            Self::LacksRole => "signed by a key that lacks the role",
        }
    }
}

/// DSSE's pre-authentication encoding: the bytes that are signed.
fn signed_bytes(payload: &[u8]) -> Vec<u8> {
    [format!("DSSEv1 {} {PAYLOAD_TYPE} {} ", PAYLOAD_TYPE.len(), payload.len()).as_bytes(), payload].concat()
}

/// Returns the record's id and its line.
pub fn seal(statement: &Statement, key: &Key) -> Result<(Digest, Vec<u8>)> {
    let payload = serde_json::to_vec(statement).context("cannot encode the record")?;
    let signature =
        Signature { keyid: key.public.fingerprint.clone(), sig: BASE64.encode(key.sign(&signed_bytes(&payload))?) };
    let envelope = Envelope {
        payload_type: PAYLOAD_TYPE.into(),
        payload: BASE64.encode(&payload).into(),
        signatures: [signature],
    };
    let line = serde_json::to_vec(&envelope).context("cannot encode the record")?;
    if line.len() > MAX_LINE_BYTES {
        return Err(Error::new("the record would be larger than the limit of 64 MiB")
            .next("Merge the reports into fewer files."));
    }
    Ok((Digest::of(payload), line))
}

fn parse(line: &[u8]) -> Option<Envelope<'_>> {
    let envelope =
        (line.starts_with(b"{") && line.len() <= MAX_LINE_BYTES).then(|| serde_json::from_slice::<Envelope>(line));
    envelope?.ok().filter(|envelope| envelope.payload_type == PAYLOAD_TYPE)
}

/// The payload, whoever signed it. Good for finding a record, never for believing one.
pub fn unverified_payload(line: &[u8]) -> Option<Vec<u8>> {
    BASE64.decode(&*parse(line)?.payload).ok()
}

/// Nothing in the payload is parsed until its signature holds.
pub fn open<'k>(line: &[u8], key_for: impl Fn(&str) -> Option<&'k PublicKey>) -> Result<Record, Rejection> {
    let Envelope { payload, signatures: [signature], .. } = parse(line).ok_or(Rejection::NotARecord)?;
    let key = key_for(&signature.keyid).ok_or(Rejection::UnknownKey)?;
    let [payload, signed] =
        [&*payload, &signature.sig].map(|text| BASE64.decode(text).map_err(|_| Rejection::BadSignature));
    let payload = payload?;
    if !key.verifies(&signed_bytes(&payload), &signed?) {
        return Err(Rejection::BadSignature);
    }
    let statement = serde_json::from_slice(&payload).map_err(|_| Rejection::UnknownStatement)?;
    Ok(Record { id: Digest::of(payload), key: signature.keyid, statement })
}
