//! Signs with a FIDO key. Only OpenSSH can talk to the device, so this runs `ssh-keygen -Y sign`.

use std::io::{Seek, Write};
use std::process::{Command, Stdio};

use ssh_key::{LineEnding, PrivateKey};

use super::Backend;
use super::agent::Agent;
use crate::error::{Context, Error, Result};
use crate::record::public_key::SSHSIG_NAMESPACE;

/// A key on a device, which must be touched for each signature.
pub struct SecurityKey {
    /// The "private" file, which only names the key on the device. Without it, the agent must hold the key.
    pub handle: Option<PrivateKey>,
    pub agent: Agent,
}

impl Backend for SecurityKey {
    fn sign(&self, message: &[u8]) -> Result<Vec<u8>> {
        let key_text = match &self.handle {
            Some(handle) => handle.to_openssh(LineEnding::LF).context("cannot encode the key")?.to_string(),
            None => {
                self.agent.find_key().map_err(|fault| self.agent.explain(fault))?;
                format!("{}\n", self.agent.key)
            }
        };
        let output = run_ssh_keygen(&key_text, message)
            .context("cannot run ssh-keygen")
            .map_err(|error| error.next("A FIDO key needs OpenSSH 8.2 or later on the PATH."))?;
        if !output.status.success() {
            return Err(Error::new(format!("ssh-keygen did not sign with the FIDO key {}", self.agent.origin))
                .next("Plug the device in, and touch it when it blinks."));
        }
        Ok(output.stdout)
    }
}

/// Its prompts for a touch or a PIN go straight to the user.
fn run_ssh_keygen(key_text: &str, message: &[u8]) -> std::io::Result<std::process::Output> {
    let mut key_file = tempfile::NamedTempFile::new()?;
    key_file.write_all(key_text.as_bytes())?;
    let mut input = tempfile::tempfile()?;
    input.write_all(message)?;
    input.rewind()?;
    let mut command = Command::new("ssh-keygen");
    command.args(["-Y", "sign", "-n", SSHSIG_NAMESPACE, "-f"]).arg(key_file.path());
    command.stdin(input).stderr(Stdio::inherit()).output()
}
