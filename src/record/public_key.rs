//! OpenSSH public keys, and checking signatures with them.

use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use ed25519_dalek::Verifier as _;
use ed25519_dalek::pkcs8::EncodePublicKey;
use foldhash::HashSet;
use serde::{Deserialize, Serialize};
use sha2::Sha256;
use ssh_key::public::{EcdsaPublicKey, KeyData, RsaPublicKey};
use ssh_key::{HashAlg, LineEnding, SshSig};

use crate::digest::Digest;

/// Keeps a FIDO key's signatures on records apart from those on commits and files.
pub(super) const SSHSIG_NAMESPACE: &str = "release-gate";
const RSA_BITS: std::ops::RangeInclusive<u32> = 2048..=8192;

/// The signatures that this process has found to hold. A decision lies both in a note and in its release's entry,
/// and one `deploy` reads the ledger several times. Nothing of this outlives the process.
static CHECKED_SIGNATURES: LazyLock<Mutex<HashSet<SignatureCheck>>> = LazyLock::new(Mutex::default);

/// All that the check of a signature depends on.
#[derive(PartialEq, Eq, Hash)]
struct SignatureCheck {
    key: Fingerprint,
    message: Digest,
    signature: Digest,
}

/// The name of a key, as `ssh-keygen -l` prints it.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Fingerprint(Arc<str>);

impl Fingerprint {
    /// Other tools name keys in other ways.
    pub(super) fn is_openssh(&self) -> bool {
        self.0.starts_with("SHA256:")
    }
}

impl Display for Fingerprint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// Keys to check signatures with. Being here gives a key no trust.
pub type KeyRing = BTreeMap<Fingerprint, PublicKey>;

/// A key that can check signatures.
#[derive(Debug, Clone)]
pub struct PublicKey {
    pub fingerprint: Fingerprint,
    ssh: Arc<ssh_key::PublicKey>,
    verifier: Arc<Verifier>,
}

#[derive(Debug)]
enum Verifier {
    Ed25519(ed25519_dalek::VerifyingKey),
    P256(p256::ecdsa::VerifyingKey),
    P384(p384::ecdsa::VerifyingKey),
    Rsa(rsa::pkcs1v15::VerifyingKey<Sha256>),
    SecurityKey,
}

/// Why some text gives no key.
#[derive(Debug, PartialEq)]
pub enum Unusable {
    NotOpenSsh,
    RsaSize(u32),
    Kind(String),
}

impl Display for Unusable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotOpenSsh => f.write_str("not an OpenSSH public key; paste the line from its .pub file"),
            Self::RsaSize(bits) => write!(f, "an RSA key of {bits} bits; it must have 2048 to 8192"),
            Self::Kind(kind) => {
                write!(f, "a key of the kind {kind}; the kinds are Ed25519, ECDSA P-256 and P-384, RSA and FIDO")
            }
        }
    }
}

impl PublicKey {
    /// From the line of a `.pub` file.
    pub fn parse(text: &str) -> Result<Self, Unusable> {
        Self::from_ssh(&ssh_key::PublicKey::from_openssh(text.trim()).map_err(|_| Unusable::NotOpenSsh)?)
    }

    /// Drops the key's comment. It refuses a kind of key, or a size of RSA key, that is not supported.
    pub fn from_ssh(key: &ssh_key::PublicKey) -> Result<Self, Unusable> {
        let verifier = match key.key_data() {
            KeyData::Ed25519(point) => point.try_into().map(Verifier::Ed25519).ok(),
            KeyData::Ecdsa(point @ EcdsaPublicKey::NistP256(_)) => point.try_into().map(Verifier::P256).ok(),
            KeyData::Ecdsa(point @ EcdsaPublicKey::NistP384(_)) => point.try_into().map(Verifier::P384).ok(),
            KeyData::Rsa(numbers) => of_usable_size(numbers)?.try_into().map(Verifier::Rsa).ok(),
            KeyData::SkEd25519(_) | KeyData::SkEcdsaSha2NistP256(_) => Some(Verifier::SecurityKey),
            _ => return Err(Unusable::Kind(key.algorithm().to_string())),
        };
        Ok(Self {
            fingerprint: Fingerprint(key.fingerprint(HashAlg::Sha256).to_string().into()),
            ssh: Arc::new(ssh_key::PublicKey::new(key.key_data().clone(), "")),
            verifier: Arc::new(verifier.ok_or(Unusable::NotOpenSsh)?),
        })
    }

    /// False too for a signature that is malformed, or that a FIDO key made without a touch.
    pub fn verifies(&self, message: &[u8], signature: &[u8]) -> bool {
        let checked = || CHECKED_SIGNATURES.lock().unwrap_or_else(PoisonError::into_inner);
        let question = SignatureCheck {
            key: self.fingerprint.clone(),
            message: Digest::of(message),
            signature: Digest::of(signature),
        };
        if checked().contains(&question) {
            return true;
        }
        let holds = self.check_signature(message, signature);
        if holds {
            checked().insert(question);
        }
        holds
    }

    fn check_signature(&self, message: &[u8], signature: &[u8]) -> bool {
        match &*self.verifier {
            Verifier::Ed25519(key) => ed25519_dalek::Signature::from_slice(signature)
                .is_ok_and(|parsed| key.verify_strict(message, &parsed).is_ok()),
            // DSSE leaves the encoding open, and its own example has the two numbers side by side.
            Verifier::P256(key) => p256::ecdsa::Signature::from_der(signature)
                .or(p256::ecdsa::Signature::from_slice(signature))
                .is_ok_and(|parsed| key.verify(message, &parsed).is_ok()),
            Verifier::P384(key) => p384::ecdsa::Signature::from_der(signature)
                .or(p384::ecdsa::Signature::from_slice(signature))
                .is_ok_and(|parsed| key.verify(message, &parsed).is_ok()),
            Verifier::Rsa(key) => {
                rsa::pkcs1v15::Signature::try_from(signature).is_ok_and(|parsed| key.verify(message, &parsed).is_ok())
            }
            Verifier::SecurityKey => SshSig::from_pem(signature).is_ok_and(|parsed| {
                was_touched(&parsed) && self.ssh.verify(SSHSIG_NAMESPACE, message, &parsed).is_ok()
            }),
        }
    }

    /// Only such a key needs its hash named when it signs.
    pub fn is_rsa(&self) -> bool {
        matches!(*self.verifier, Verifier::Rsa(_))
    }

    /// Whether it is a FIDO key, one of OpenSSH's `sk-` kinds.
    pub fn is_security_key(&self) -> bool {
        matches!(*self.verifier, Verifier::SecurityKey)
    }

    /// `None` for a FIDO key, whose signatures only OpenSSH can check.
    pub fn to_pem(&self) -> Option<String> {
        match &*self.verifier {
            Verifier::Ed25519(key) => key.to_public_key_pem(LineEnding::LF).ok(),
            Verifier::P256(key) => key.to_public_key_pem(LineEnding::LF).ok(),
            Verifier::P384(key) => key.to_public_key_pem(LineEnding::LF).ok(),
            Verifier::Rsa(key) => key.as_ref().to_public_key_pem(LineEnding::LF).ok(),
            Verifier::SecurityKey => None,
        }
    }

    pub(super) fn in_ssh_encoding(&self) -> Vec<u8> {
        self.ssh.to_bytes().unwrap_or_default()
    }
}

fn of_usable_size(key: &RsaPublicKey) -> Result<&RsaPublicKey, Unusable> {
    if RSA_BITS.contains(&key.key_size()) { Ok(key) } else { Err(Unusable::RsaSize(key.key_size())) }
}

/// A FIDO signature ends in a byte of flags and a counter of four bytes. The device signs both.
fn was_touched(signature: &SshSig) -> bool {
    const USER_PRESENT: u8 = 1;
    matches!(signature.signature_bytes(), [.., flags, _, _, _, _] if flags & USER_PRESENT != 0)
}

impl PartialEq for PublicKey {
    fn eq(&self, other: &Self) -> bool {
        self.fingerprint == other.fingerprint
    }
}

impl Display for PublicKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.ssh.to_openssh().unwrap_or_default().trim_end())
    }
}
