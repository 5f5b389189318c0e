//! Signs with a private key that this process holds.

use ed25519_dalek::Signer as _;
use ssh_key::{Algorithm, EcdsaCurve, HashAlg, PrivateKey, Signature};

use super::Backend;
use crate::error::{Context, Result};

/// A private key that is not encrypted, or no longer is.
pub struct InMemory(pub PrivateKey);

impl Backend for InMemory {
    fn is_silent(&self) -> bool {
        true
    }

    fn sign(&self, message: &[u8]) -> Result<Vec<u8>> {
        let signature = match self.0.key_data().rsa() {
            Some(pair) => (pair, Some(HashAlg::Sha256)).try_sign(message),
            None => self.0.try_sign(message),
        };
        let signature = signature.context("the key cannot sign")?;
        for_envelope(&signature).context("the key cannot sign")
    }
}

/// SSH has its own encoding of an ECDSA signature, and other DSSE tools expect ASN.1.
pub(super) fn for_envelope(signature: &Signature) -> ssh_key::Result<Vec<u8>> {
    Ok(match signature.algorithm() {
        Algorithm::Ecdsa { curve: EcdsaCurve::NistP256 } => {
            p256::ecdsa::Signature::try_from(signature)?.to_der().as_bytes().to_vec()
        }
        Algorithm::Ecdsa { curve: EcdsaCurve::NistP384 } => {
            p384::ecdsa::Signature::try_from(signature)?.to_der().as_bytes().to_vec()
        }
        _ => signature.as_bytes().to_vec(),
    })
}
