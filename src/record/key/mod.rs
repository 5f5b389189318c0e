//! Signing keys. `Key` is the one interface, and each place that can hold a key has a file.

mod agent;
mod in_memory;
mod locked;
mod read;
mod security_key;
mod source;

pub use read::looks_private;
pub use source::{KEY_CONFIG, KEY_VARIABLE, KeySource};

use super::public_key::PublicKey;
use crate::error::{Error, Result};

/// Something that holds a private key.
trait Backend {
    /// The signature, in the form that `PublicKey::verifies` takes.
    fn sign(&self, message: &[u8]) -> Result<Vec<u8>>;

    /// Whether it is sure to sign with no passphrase, touch or question.
    fn is_silent(&self) -> bool {
        false
    }
}

/// A key that can sign. A passphrase or a touch is asked for only when it does.
pub struct Key {
    pub public: PublicKey,
    backend: Box<dyn Backend>,
    /// The file or the variable that gave it.
    origin: String,
}

impl Key {
    /// Whether it signs with no prompt, so that a command may use it unasked.
    pub fn is_silent(&self) -> bool {
        self.backend.is_silent()
    }

    /// Signs the message and checks the result, so that a signature which nobody could verify is never stored.
    pub fn sign(&self, message: &[u8]) -> Result<Vec<u8>> {
        let signature = self.backend.sign(message)?;
        if self.public.verifies(message, &signature) {
            return Ok(signature);
        }
        if self.public.is_security_key() {
            return Err(Error::new(format!("{} signed without a touch, so nobody need have been there", self.origin))
                .next("Use a key that was made without `-O no-touch-required`."));
        }
        Err(Error::new(format!("{} gave a signature that its public key does not verify", self.origin))
            .next("Restore the key from a backup, or use another."))
    }
}
