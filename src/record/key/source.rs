//! Where the signing key comes from.

use std::path::{Path, PathBuf};

use base64::Engine;
use base64::engine::general_purpose::STANDARD_PAD_INDIFFERENT;

use super::Key;
use crate::error::Result;
use crate::repo::Repo;

/// The environment variable that holds a key's text, that text in base64, or its path.
pub const KEY_VARIABLE: &str = "RELEASE_GATE_KEY";
/// The entry in git config that holds a key's path.
pub const KEY_CONFIG: &str = "releaseGate.key";

/// The first of these that is there gives the key.
pub enum KeySource {
    Flag(PathBuf),
    Variable(String),
    Config(PathBuf),
}

impl KeySource {
    /// Where the key is to come from, if anywhere. `variable` is the text of `RELEASE_GATE_KEY`.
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

    /// Reads the key, and asks for no passphrase yet.
    pub fn load(&self) -> Result<Key> {
        match self {
            Self::Variable(text) => from_variable(text.trim()),
            Self::Flag(path) | Self::Config(path) => Key::read(path),
        }
    }
}

/// Reads a key from its path, from base64, or from its own text.
///
/// GitLab can mask a variable only if it is one line, and otherwise offers to put it in a file.
fn from_variable(value: &str) -> Result<Key> {
    if Path::new(value).is_file() {
        return Key::read(Path::new(value));
    }
    let unwrapped: String = value.split_whitespace().collect();
    match STANDARD_PAD_INDIFFERENT.decode(unwrapped) {
        Ok(decoded) => Key::parse(&String::from_utf8_lossy(&decoded), KEY_VARIABLE),
        Err(_) => Key::parse(value, KEY_VARIABLE),
    }
}
