//! What the process was started with. It is read once, at the edge, and passed in.

use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::failure::{ActionResult, Attempt};
use crate::error::{Context, Result};
use crate::record::key::{KEY_VARIABLE, Key, KeySource};
use crate::record::signers::Role;
use crate::release::{History, Obstacle};
use crate::repo::Repo;

/// The current folder, one reading of the clock, and the key's variable.
pub struct ProcessContext {
    pub folder: PathBuf,
    pub now: Timestamp,
    /// The text of `RELEASE_GATE_KEY`.
    key_text: Option<String>,
}

impl ProcessContext {
    /// A blank `RELEASE_GATE_KEY` counts as not set.
    pub fn read() -> Result<Self> {
        let key_text = std::env::var_os(KEY_VARIABLE).map(|text| text.to_string_lossy().into_owned());
        Ok(Self { key_text: key_text.filter(|text| !text.trim().is_empty()), ..Self::without_key()? })
    }

    /// As `read`, but it never looks at `RELEASE_GATE_KEY`.
    pub fn without_key() -> Result<Self> {
        let folder = dunce::canonicalize(".").context("the current folder")?;
        Ok(Self { folder, now: Timestamp::now(), key_text: None })
    }

    /// Opens the repository afresh, and fails outside one.
    pub fn repo(&self) -> Result<Repo> {
        Repo::open(&self.folder)
    }

    /// Where the signing key is, if anywhere. `flag` is the value of `--key`.
    pub(super) fn key_source(&self, flag: Option<&Path>, repo: &Repo) -> Result<Option<KeySource>> {
        KeySource::find(flag, self.key_text.as_deref(), repo)
    }

    /// Loads the signing key, and refuses if there is none. It is for commands that do nothing but sign.
    pub(super) fn required_key(&self, flag: Option<&Path>, repo: &Repo, history: &History) -> ActionResult<Key> {
        let Some(source) = self.key_source(flag, repo)? else {
            let approvers = history.terms().signers.names_with_keys(&[Role::Approve]);
            return Err(Attempt::Ask.refused(None, Obstacle::NoKey { approvers }));
        };
        Ok(source.load()?)
    }
}
