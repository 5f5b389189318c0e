//! DSSE envelopes: one line of JSON, with Ed25519 signatures.

use std::borrow::Cow;

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use serde::{Deserialize, Serialize};

use super::key::Key;
use super::public_key::{Fingerprint, PublicKey};
use super::statement::Statement;
use crate::digest::Digest;
use crate::error::{Context, Error, Result};

const PAYLOAD_TYPE: &str = "application/vnd.in-toto+json";
/// Room for a decision on the greatest number of evidence files.
const MAX_LINE_BYTES: usize = 64 << 20;
/// Each signature that names a known key costs a pass over the payload.
const MAX_SIGNATURES_TRIED: usize = 64;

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
fn signed_bytes(payload_type: &str, payload: &[u8]) -> Vec<u8> {
    [format!("DSSEv1 {} {payload_type} {} ", payload_type.len(), payload.len()).as_bytes(), payload].concat()
}

pub fn seal(statement: &Statement, key: &Key) -> Result<Sealed> {
    let payload = serde_json::to_vec(statement).context("cannot encode the record")?;
    let signature = key.sign(&signed_bytes(PAYLOAD_TYPE, &payload))?;
    let envelope = Envelope {
        payload_type: PAYLOAD_TYPE.into(),
        payload: BASE64.encode(&payload).into(),
        signatures: vec![Signature { keyid: Some(key.public.fingerprint.clone()), sig: BASE64.encode(signature) }],
    };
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
    BASE64.decode(&*parse(line)?.payload).ok()
}

/// Checks the signatures. One that holds is enough, whatever others stand beside it.
pub fn open<'k>(line: &[u8], key_for: impl Fn(&Fingerprint) -> Option<&'k PublicKey>) -> Result<Opened, Rejection> {
    let envelope = parse(line).ok_or(Rejection::NotARecord)?;
    let with_key = |signature: &Signature| Some((key_for(signature.keyid.as_ref()?)?, BASE64.decode(&signature.sig)));
    let known: Vec<_> = envelope.signatures.iter().filter_map(with_key).take(MAX_SIGNATURES_TRIED).collect();
    if known.is_empty() {
        return Err(Rejection::UnknownKey);
    }
    let payload = BASE64.decode(&*envelope.payload).map_err(|_| Rejection::BadSignature)?;
    let message = signed_bytes(&envelope.payload_type, &payload);
    let mut keys = Vec::new();
    for (key, signature) in &known {
        if !keys.contains(&key.fingerprint) && signature.as_ref().is_ok_and(|bytes| key.verifies(&message, bytes)) {
            keys.push(key.fingerprint.clone());
        }
    }
    if keys.is_empty() {
        return Err(Rejection::BadSignature);
    }
    let has_unknown_key = known.len() < envelope.signatures.len();
    Ok(Opened { payload, is_in_toto: envelope.payload_type == PAYLOAD_TYPE, keys, has_unknown_key })
}
