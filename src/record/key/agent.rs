//! Signs through the ssh-agent, and so through an HSM. The client crates would add some fifty
//! dependencies for these two requests.

use std::io::{self, Read, Write};

use ssh_key::Signature;

use super::Backend;
use super::in_memory::for_envelope;
use crate::error::{Error, Result};
use crate::record::public_key::PublicKey;

const LIST_REQUEST: u8 = 11;
const LIST_RESPONSE: u8 = 12;
const SIGN_REQUEST: u8 = 13;
const SIGN_RESPONSE: u8 = 14;
/// Without this flag, an RSA key signs with SHA-1. gpg-agent refuses it for any other key.
const RSA_WITH_SHA_256: u32 = 2;
const MAX_MESSAGE_BYTES: u32 = 256 << 10;

/// A key whose private half the ssh-agent is expected to hold.
pub struct Agent {
    pub key: PublicKey,
    /// The file or the variable that named the key.
    pub origin: String,
}

/// Why the agent does not sign.
pub enum AgentFault {
    Unreachable(io::Error),
    /// A locked agent answers exactly as an empty one does.
    LockedOrEmpty,
    LacksKey,
    Declined,
    TooLarge,
}

impl AgentFault {
    /// The fault in words, with a next step. `need` says why the agent was asked.
    pub fn into_error(self, need: &str) -> Error {
        let (cause, next_step) = match self {
            Self::Unreachable(error) => {
                (format!("no ssh-agent answers: {error}"), "Start one, and load the key with `ssh-add`.")
            }
            Self::LockedOrEmpty => (
                "the ssh-agent shows no key, so it is locked or empty".into(),
                "Unlock it with `ssh-add -X`, or load the key with `ssh-add`.",
            ),
            Self::LacksKey => (
                "the ssh-agent does not hold this key".into(),
                "Load it with `ssh-add`, or with `ssh-add -s` from an HSM. `ssh-add -l` lists what it holds.",
            ),
            Self::Declined => (
                "the ssh-agent holds the key but declined to sign".into(),
                "Confirm its prompt, and check that any token is plugged in.",
            ),
            Self::TooLarge => (
                "the record is larger than the 256 KiB that an ssh-agent signs".into(),
                "Use a private key file, or merge the reports into fewer files.",
            ),
        };
        Error::new(format!("{need}, and {cause}")).next(next_step)
    }
}

impl Backend for Agent {
    fn sign(&self, message: &[u8]) -> Result<Vec<u8>> {
        self.try_sign(message).map_err(|fault| self.explain(fault))
    }
}

impl Agent {
    /// The error for a key of which only the public half was given.
    pub fn explain(&self, fault: AgentFault) -> Error {
        fault.into_error(&format!("{} is a public key", self.origin))
    }

    pub(super) fn find_key(&self) -> Result<(), AgentFault> {
        let reply = ask(&[LIST_REQUEST]).map_err(AgentFault::Unreachable)?;
        match reply.as_slice() {
            [LIST_RESPONSE, 0, 0, 0, 0] => Err(AgentFault::LockedOrEmpty),
            [LIST_RESPONSE, keys @ ..] if memchr::memmem::find(keys, &self.key.in_ssh_encoding()).is_some() => Ok(()),
            _ => Err(AgentFault::LacksKey),
        }
    }

    pub(super) fn try_sign(&self, message: &[u8]) -> Result<Vec<u8>, AgentFault> {
        self.find_key()?;
        let mut request = vec![SIGN_REQUEST];
        request.extend(with_length(&self.key.in_ssh_encoding()));
        request.extend(with_length(message));
        request.extend(if self.key.is_rsa() { RSA_WITH_SHA_256 } else { 0 }.to_be_bytes());
        if request.len() > MAX_MESSAGE_BYTES as usize {
            return Err(AgentFault::TooLarge);
        }
        let reply = ask(&request).map_err(AgentFault::Unreachable)?;
        let [SIGN_RESPONSE, _, _, _, _, encoded @ ..] = reply.as_slice() else { return Err(AgentFault::Declined) };
        let signature = Signature::try_from(encoded).map_err(|_| AgentFault::Declined)?;
        for_envelope(&signature).map_err(|_| AgentFault::Declined)
    }
}

fn ask(request: &[u8]) -> io::Result<Vec<u8>> {
    let mut agent = connect()?;
    agent.write_all(&with_length(request))?;
    let mut length = [0; 4];
    agent.read_exact(&mut length)?;
    let mut reply = Vec::new();
    agent.take(u32::from_be_bytes(length).min(MAX_MESSAGE_BYTES).into()).read_to_end(&mut reply)?;
    Ok(reply)
}

fn with_length(bytes: &[u8]) -> Vec<u8> {
    [&(bytes.len() as u32).to_be_bytes(), bytes].concat()
}

#[cfg(unix)]
fn connect() -> io::Result<impl Read + Write> {
    let socket = std::env::var_os("SSH_AUTH_SOCK").ok_or_else(|| io::Error::other("SSH_AUTH_SOCK is not set"))?;
    std::os::unix::net::UnixStream::connect(socket)
}

/// Git Bash's agent sets the variable to a socket that only its own programs can open.
#[cfg(not(unix))]
fn connect() -> io::Result<impl Read + Write> {
    let stated = std::env::var("SSH_AUTH_SOCK").ok().filter(|name| name.replace('/', "\\").starts_with(r"\\.\pipe\"));
    let pipe = stated.unwrap_or(r"\\.\pipe\openssh-ssh-agent".into());
    std::fs::File::options().read(true).write(true).open(pipe)
}
