//! OpenSSH Ed25519 public keys.

use std::fmt::{self, Display};
use std::sync::Arc;

use ed25519_dalek::{Signature, VerifyingKey};
use serde::{Deserialize, Serialize};
use ssh_key::HashAlg;

/// The name of a key, as `ssh-keygen -l` prints it.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Fingerprint(Arc<str>);

impl Display for Fingerprint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// A key that can check signatures.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PublicKey {
    pub fingerprint: Fingerprint,
    openssh: String,
    verifier: VerifyingKey,
}

impl PublicKey {
    pub fn parse(text: &str) -> Option<Self> {
        Self::from_ssh(&ssh_key::PublicKey::from_openssh(text.trim()).ok()?)
    }

    pub fn from_ssh(key: &ssh_key::PublicKey) -> Option<Self> {
        Some(Self {
            fingerprint: Fingerprint(key.fingerprint(HashAlg::Sha256).to_string().into()),
            openssh: ssh_key::PublicKey::new(key.key_data().clone(), "").to_openssh().ok()?,
            verifier: key.key_data().ed25519()?.try_into().ok()?,
        })
    }

    pub fn verifies(&self, message: &[u8], signature: &[u8]) -> bool {
        Signature::from_slice(signature).is_ok_and(|signature| self.verifier.verify_strict(message, &signature).is_ok())
    }

    pub(super) fn raw(&self) -> &[u8; 32] {
        self.verifier.as_bytes()
    }
}

impl Display for PublicKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.openssh.trim_end())
    }
}
