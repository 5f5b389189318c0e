//! DSSE envelopes: a payload and its signatures, on one line of JSON.

use std::borrow::Cow;

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_PAD_INDIFFERENT, URL_SAFE_PAD_INDIFFERENT};
use serde::{Deserialize, Serialize};

use super::key::Key;
use super::public_key::{Fingerprint, KeyRing, PublicKey};
use crate::digest::Digest;
use crate::error::{Context, Error, Result};

const PAYLOAD_TYPE: &str = "application/vnd.in-toto+json";
/// Room for a decision on the greatest number of evidence files.
const MAX_LINE_BYTES: usize = 64 << 20;
/// Each signature that names a known key costs a pass over the payload.
const MAX_NAMED_SIGNATURES: usize = 64;
/// Each signature that names no key costs a pass for every known key.
const MAX_UNNAMED_SIGNATURES: usize = 8;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Envelope<'a> {
    #[serde(borrow)]
    payload_type: Cow<'a, str>,
    #[serde(borrow)]
    payload: Cow<'a, str>,
    signatures: Vec<Signature>,
}

#[derive(Serialize, Deserialize)]
struct Signature {
    keyid: Option<Fingerprint>,
    #[serde(default)]
    sig: String,
}

/// A signed record, ready to be stored.
pub struct Sealed {
    /// The SHA-256 of the payload.
    pub id: Digest,
    pub line: Vec<u8>,
}

/// A payload, and the known keys whose signatures on it hold.
pub struct Opened {
    pub payload: Vec<u8>,
    pub is_in_toto: bool,
    pub keys: Vec<Fingerprint>,
    /// It also bears a signature whose key is not known.
    pub has_unknown_key: bool,
}

/// Why a line decides nothing.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rejection {
    NotARecord,
    UnknownKey,
    BadSignature,
    OtherCommit,
    LacksRole,
    RemovedKey,
}

/// DSSE's pre-authentication encoding: the bytes that are signed.
///
/// They include the type, which stops a signature on another kind of payload from passing as a record's.
fn signed_bytes(payload_type: &str, payload: &[u8]) -> Vec<u8> {
    [format!("DSSEv1 {} {payload_type} {} ", payload_type.len(), payload.len()).as_bytes(), payload].concat()
}

/// Signs the statement, which may ask for a passphrase or a touch. It fails above 64 MiB.
pub fn seal(statement: &impl Serialize, key: &Key) -> Result<Sealed> {
    wrap(statement, Some(key))
}

/// As `seal`. With no key, the envelope has no signature.
pub fn wrap(statement: &impl Serialize, key: Option<&Key>) -> Result<Sealed> {
    let payload = serde_json::to_vec(statement).context("cannot encode the record")?;
    let mut signatures = Vec::new();
    if let Some(key) = key {
        let signature = key.sign(&signed_bytes(PAYLOAD_TYPE, &payload))?;
        signatures.push(Signature { keyid: Some(key.public.fingerprint.clone()), sig: STANDARD.encode(signature) });
    }
    let envelope =
        Envelope { payload_type: PAYLOAD_TYPE.into(), payload: STANDARD.encode(&payload).into(), signatures };
    let line = serde_json::to_vec(&envelope).context("cannot encode the record")?;
    if line.len() > MAX_LINE_BYTES {
        return Err(Error::new("the record would be larger than the limit of 64 MiB")
            .next("Merge the reports into fewer files."));
    }
    Ok(Sealed { id: Digest::of(payload), line })
}

fn parse(line: &[u8]) -> Option<Envelope<'_>> {
    if !line.starts_with(b"{") || line.len() > MAX_LINE_BYTES {
        return None;
    }
    serde_json::from_slice(line).ok()
}

/// The payload, whoever signed it. Good for finding a record, never for believing one.
pub fn unverified_payload(line: &[u8]) -> Option<Vec<u8>> {
    decode_base64(&parse(line)?.payload)
}

/// Decodes base64 in either alphabet, as DSSE allows.
fn decode_base64(text: &str) -> Option<Vec<u8>> {
    STANDARD_PAD_INDIFFERENT.decode(text).or_else(|_| URL_SAFE_PAD_INDIFFERENT.decode(text)).ok()
}

/// Checks the signatures on a line.
///
/// One that holds is enough, so a bad signature beside it does not spoil the record. Only so many are tried, so
/// that a line which is stuffed with them cannot stall a clone.
pub fn open(line: &[u8], ring: &KeyRing) -> Result<Opened, Rejection> {
    let envelope = parse(line).ok_or(Rejection::NotARecord)?;
    let (mut named, mut unnamed) = (Vec::new(), Vec::new());
    let mut has_unknown_key = false;
    for signature in &envelope.signatures {
        // A key id is only a hint. It may be absent, or another tool's.
        match signature.keyid.as_ref().filter(|id| id.is_openssh()).map(|id| ring.get(id)) {
            Some(Some(key)) => named.push((key, &signature.sig)),
            Some(None) => has_unknown_key = true,
            None => unnamed.push(&signature.sig),
        }
    }
    if named.is_empty() && unnamed.is_empty() {
        return Err(Rejection::UnknownKey);
    }
    let payload = decode_base64(&envelope.payload).ok_or(Rejection::BadSignature)?;
    let message = signed_bytes(&envelope.payload_type, &payload);
    let holds =
        |key: &PublicKey, text: &str| decode_base64(text).is_some_and(|signature| key.verifies(&message, &signature));
    let mut keys = Vec::new();
    for (key, signature) in named.iter().take(MAX_NAMED_SIGNATURES) {
        if !keys.contains(&key.fingerprint) && holds(key, signature) {
            keys.push(key.fingerprint.clone());
        }
    }
    for signature in unnamed.iter().take(MAX_UNNAMED_SIGNATURES) {
        match ring.values().find(|key| holds(key, signature)) {
            Some(key) => keys.push(key.fingerprint.clone()),
            None => has_unknown_key = true,
        }
    }
    if keys.is_empty() {
        return Err(if named.is_empty() { Rejection::UnknownKey } else { Rejection::BadSignature });
    }
    Ok(Opened { payload, is_in_toto: envelope.payload_type == PAYLOAD_TYPE, keys, has_unknown_key })
}
