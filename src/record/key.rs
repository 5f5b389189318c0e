//! Where the signing key comes from, and signing with it.

use std::io::{IsTerminal, Read, Write};
use std::path::{Path, PathBuf};

use ed25519_dalek::{Signer as _, SigningKey};
use ssh_key::private::Ed25519Keypair;
use ssh_key::{LineEnding, PrivateKey};

use super::agent;
use super::public_key::PublicKey;
use crate::error::{Context, Error, Result};
use crate::repo::Repo;

pub const KEY_VARIABLE: &str = "RELEASE_GATE_KEY";
pub const KEY_CONFIG: &str = "releaseGate.key";
const MAKE_ONE: &str = "Make a key with `ssh-keygen -t ed25519`.";

/// A key that can sign. A passphrase is asked for only when it does.
pub struct Key {
    pub public: PublicKey,
    /// `None` when only the agent holds it.
    private: Option<PrivateKey>,
    origin: String,
}

/// Where the key is to come from.
pub enum KeySource {
    Flag(PathBuf),
    Variable(String),
    Config(PathBuf),
}

impl KeySource {
    /// `variable` is the text of `RELEASE_GATE_KEY`.
    pub fn find(flag: Option<&Path>, variable: Option<&str>, repo: &Repo) -> Result<Option<Self>> {
        Ok(match (flag, variable) {
            (Some(path), _) => Some(Self::Flag(path.to_owned())),
            (None, Some(text)) => Some(Self::Variable(text.to_owned())),
            (None, None) => repo.config_path(KEY_CONFIG)?.map(Self::Config),
        })
    }

    /// Whether this run was given the key, and so must have meant to record.
    pub fn is_explicit(&self) -> bool {
        !matches!(self, Self::Config(_))
    }

    pub fn load(&self) -> Result<Key> {
        match self {
            Self::Variable(text) => Key::parse(text, KEY_VARIABLE),
            Self::Flag(path) | Self::Config(path) => Key::read(path),
        }
    }
}

impl Key {
    pub fn read(path: &Path) -> Result<Self> {
        let mut bytes = Vec::new();
        let read = std::fs::File::open(path).and_then(|file| file.take(1 << 16).read_to_end(&mut bytes));
        // Someone may have passed the key's text where its path belongs.
        let origin = Some(path.display().to_string())
            .filter(|name| !name.contains("PRIVATE KEY"))
            .unwrap_or("that was given".into());
        read.context(format_args!("cannot read the key file {origin}"))
            .map_err(|error| error.next(format!("Correct the path. {MAKE_ONE}")))?;
        Self::parse(&String::from_utf8_lossy(&bytes), &origin)
    }

    fn parse(text: &str, origin: &str) -> Result<Self> {
        let private = PrivateKey::from_openssh(text.trim()).ok();
        let public = private
            .as_ref()
            .map_or_else(|| PublicKey::parse(text), |private| PublicKey::from_ssh(private.public_key()));
        let unusable = || {
            Error::new(format!("{origin} does not hold an OpenSSH Ed25519 key"))
                .next(format!("It must hold the key's whole text, line breaks included. {MAKE_ONE}"))
        };
        Ok(Self { public: public.ok_or_else(unusable)?, private, origin: origin.to_owned() })
    }

    /// Writes a new key and its `.pub`, readable by the owner alone. Overwrites nothing.
    pub fn generate(path: &Path) -> Result<Self> {
        let mut seed = [0; 32];
        getrandom::fill(&mut seed).map_err(|error| Error::new(format!("the system gave no random bytes: {error}")))?;
        let text = PrivateKey::from(Ed25519Keypair::from_seed(&seed))
            .to_openssh(LineEnding::LF)
            .context("cannot encode the key")?;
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

    pub fn sign(&self, message: &[u8]) -> Result<Vec<u8>> {
        let unlocked = match &self.private {
            Some(private) if !private.is_encrypted() => private.clone(),
            locked => match (agent::sign(&self.public, message), locked) {
                (Ok(signature), _) => return Ok(signature),
                (Err(_), Some(private)) if std::io::stdin().is_terminal() => self.unlock(private)?,
                (Err(error), _) => {
                    let need = if locked.is_some() {
                        "has a passphrase, there is no terminal to ask for it"
                    } else {
                        "is a public key"
                    };
                    return Err(Error::new(format!("{} {need}, and the ssh-agent did not sign: {error}", self.origin))
                        .next("Load the key with `ssh-add`."));
                }
            },
        };
        let pair = unlocked
            .key_data()
            .ed25519()
            .ok_or_else(|| Error::new(format!("{} is damaged", self.origin)).next(MAKE_ONE))?;
        Ok(SigningKey::try_from(pair).context(&self.origin)?.sign(message).to_bytes().to_vec())
    }

    fn unlock(&self, private: &PrivateKey) -> Result<PrivateKey> {
        let passphrase = rpassword::prompt_password(format!("Passphrase for {}: ", self.origin))
            .context("cannot read the passphrase")?;
        private
            .decrypt(passphrase)
            .map_err(|_| Error::new(format!("wrong passphrase for {}", self.origin)).next("Try again."))
    }
}
