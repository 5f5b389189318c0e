//! Reads a key's file or text, and makes a new one.

use std::io::{Read, Write};
use std::path::Path;

use ssh_key::private::Ed25519Keypair;
use ssh_key::{LineEnding, PrivateKey};

use super::agent::Agent;
use super::in_memory::InMemory;
use super::locked::Locked;
use super::security_key::SecurityKey;
use super::{Backend, Key};
use crate::error::{Context, Error, Result};
use crate::record::public_key::{PublicKey, Unusable};

const MAKE_ONE: &str = "Make a key with `ssh-keygen -t ed25519`.";
const MAX_KEY_BYTES: u64 = 64 << 10;

/// Whether the text holds a private key, or part of one, so that it must never be shown.
pub fn looks_private(text: &str) -> bool {
    const SIGNS: [&str; 7] = [
        "PRIVATE KEY-----",
        "PuTTY-User-Key-File",
        // How a whole key file starts in base64.
        "LS0tLS1CRUdJTi",
        // How the line after the header starts: in OpenSSH's format, then in PKCS#8 and SEC 1.
        "b3BlbnNzaC1rZXktdjE",
        "MC4CAQAwBQYDK2Vw",
        "MIGHAgEAMBMGByqG",
        "BADANBgkqhkiG9w0BAQEFAAS",
    ];
    SIGNS.iter().any(|sign| text.contains(sign))
}

impl Key {
    /// Reads an OpenSSH key file. A public key will sign through the ssh-agent.
    pub fn read(path: &Path) -> Result<Self> {
        let mut origin = path.display().to_string();
        // Someone may give the key's text in place of its path. It must not reach a log through an error.
        if looks_private(&origin) {
            origin = "that was given".into();
        }
        let mut bytes = Vec::new();
        let read = std::fs::File::open(path).and_then(|file| file.take(MAX_KEY_BYTES).read_to_end(&mut bytes));
        read.context(format_args!("cannot read the key file {origin}"))
            .map_err(|error| error.next(format!("Correct the path. {MAKE_ONE}")))?;
        Self::parse(&String::from_utf8_lossy(&bytes), &origin)
    }

    pub(super) fn parse(text: &str, origin: &str) -> Result<Self> {
        let private = PrivateKey::from_openssh(text.trim()).ok();
        let public = match &private {
            Some(private) => PublicKey::from_ssh(private.public_key()),
            None => PublicKey::parse(text),
        };
        let public = public.map_err(|why| unusable(text, origin, &why))?;
        let agent = Agent { key: public.clone(), origin: origin.to_owned() };
        let backend: Box<dyn Backend> = match private {
            _ if public.is_security_key() => Box::new(SecurityKey { handle: private, agent }),
            Some(private) if private.is_encrypted() => {
                Box::new(Locked { private, agent, unlocked: Default::default() })
            }
            Some(private) => Box::new(InMemory(private)),
            None => Box::new(agent),
        };
        Ok(Self { public, backend, origin: origin.to_owned() })
    }

    /// Writes a new key and its `.pub`, readable by the owner alone. Overwrites nothing.
    pub fn generate(path: &Path) -> Result<Self> {
        let mut seed = [0; 32];
        getrandom::fill(&mut seed).map_err(|error| Error::new(format!("the system gave no random bytes: {error}")))?;
        let private = PrivateKey::from(Ed25519Keypair::from_seed(&seed));
        let text = private.to_openssh(LineEnding::LF).context("cannot encode the key")?;
        let key = Self::parse(&text, &path.display().to_string())?;
        let write = || {
            let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
            std::fs::create_dir_all(folder)?;
            // Temporary files are private from the start.
            let mut file = tempfile::NamedTempFile::new_in(folder)?;
            file.write_all(text.as_bytes())?;
            file.persist_noclobber(path)?;
            std::fs::write(path.with_added_extension("pub"), format!("{}\n", key.public))
        };
        write().context(format_args!("cannot write the key {}", path.display()))?;
        Ok(key)
    }
}

/// Tells a key in another format by its first line. The text itself is never shown.
fn unusable(text: &str, origin: &str, why: &Unusable) -> Error {
    const CONVERT: &str = "Convert a copy with `ssh-keygen -p -f COPY`. That fails for Ed25519 keys, so then make a \
                           key with `ssh-keygen -t ed25519`.";
    if *why != Unusable::NotOpenSsh {
        return Error::new(format!("{origin} holds {why}")).next(MAKE_ONE);
    }
    let has = |header: &str| text.contains(header);
    let (found, next_step) = if has("BEGIN PRIVATE KEY") || has("BEGIN ENCRYPTED PRIVATE KEY") {
        ("a key in PKCS#8 format", CONVERT)
    } else if has("BEGIN RSA PRIVATE KEY") || has("BEGIN EC PRIVATE KEY") {
        ("a key in OpenSSL's old PEM format", CONVERT)
    } else if has("BEGIN PUBLIC KEY") {
        ("a public key in PEM format", "Convert it with `ssh-keygen -i -m PKCS8 -f FILE`.")
    } else if has("PuTTY-User-Key-File") {
        ("a key in PuTTY's format", "Convert it with `puttygen FILE -O private-openssh-new -o COPY`.")
    } else if has("BEGIN PGP") {
        ("an OpenPGP key", MAKE_ONE)
    } else if has("BEGIN OPENSSH PRIVATE KEY") {
        return Error::new(format!("{origin} holds an OpenSSH key that is cut short or has lost its line breaks"))
            .next("Give its whole text as it is, or on one line as `base64 -w0 FILE` prints it.");
    } else {
        return Error::new(format!("{origin} does not hold an OpenSSH key")).next(MAKE_ONE);
    };
    Error::new(format!("{origin} holds {found}, and only OpenSSH's format is read")).next(next_step)
}
