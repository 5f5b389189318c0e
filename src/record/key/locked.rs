//! Signs with a key file that has a passphrase.

use std::cell::OnceCell;
use std::io::IsTerminal;

use ssh_key::PrivateKey;

use super::Backend;
use super::agent::Agent;
use super::in_memory::InMemory;
use crate::error::{Context, Error, Result};

/// A private key that is still encrypted.
pub struct Locked {
    pub private: PrivateKey,
    /// The agent is asked first, so that nobody types a passphrase twice.
    pub agent: Agent,
    /// The decrypted key is kept, because one command may sign several things.
    pub unlocked: OnceCell<InMemory>,
}

impl Backend for Locked {
    fn sign(&self, message: &[u8]) -> Result<Vec<u8>> {
        if let Some(unlocked) = self.unlocked.get() {
            return unlocked.sign(message);
        }
        let origin = &self.agent.origin;
        match self.agent.try_sign(message) {
            Ok(signature) => return Ok(signature),
            Err(fault) if !std::io::stdin().is_terminal() => {
                return Err(fault.into_error(&format!("{origin} has a passphrase, there is no terminal to ask for it")));
            }
            Err(_) => {}
        }
        let prompt = format!("Passphrase for {origin}: ");
        let passphrase = rpassword::prompt_password(prompt).context("cannot read the passphrase")?;
        match self.private.decrypt(passphrase) {
            Ok(unlocked) => self.unlocked.get_or_init(|| InMemory(unlocked)).sign(message),
            Err(_) => Err(Error::new(format!("wrong passphrase for {origin}")).next("Try again.")),
        }
    }
}
