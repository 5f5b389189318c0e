//! Remembers a remote whose records this clone has listed, and fetches only as it needs them.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::handle::Repo;
use super::id::{Id, hex_id};
use super::objects::writing;
use crate::error::{Context, Result};

/// A remote, and where its refs were. No ref here names those commits, because git expects to
/// find all that a ref reaches.
#[derive(Serialize, Deserialize)]
pub struct RecordRemote {
    pub remote: String,
    tips: BTreeMap<String, Tip>,
}

#[derive(Serialize, Deserialize)]
struct Tip(#[serde(with = "hex_id")] Id);

impl RecordRemote {
    /// `remote` is a name, never an address. Each tip comes with the full name of its ref.
    pub fn new(remote: &str, tips: impl IntoIterator<Item = (&'static str, Id)>) -> Self {
        let tips = tips.into_iter().map(|(name, tip)| (name.to_owned(), Tip(tip)));
        Self { remote: remote.to_owned(), tips: tips.collect() }
    }

    /// Where this ref was on the remote at the last `sync --recent`. `None` if that was not noted.
    pub fn tip(&self, reference: &str) -> Option<Id> {
        self.tips.get(reference).map(|tip| tip.0)
    }
}

impl Repo {
    fn record_remote_path(&self) -> PathBuf {
        self.state_folder().join("lender.json")
    }

    /// `None` unless `sync --recent` has left records out. It fails if its file cannot be read.
    pub fn record_remote(&self) -> Result<Option<RecordRemote>> {
        let path = self.record_remote_path();
        if !path.try_exists().context(path.display())? {
            return Ok(None);
        }
        let read = || Ok::<_, std::io::Error>(serde_json::from_slice(&std::fs::read(&path)?)?);
        read().context(path.display()).map_err(|error| error.next("Run `release-gate sync --fetch`."))
    }

    /// Stores the record remote in place of any earlier one, in one step.
    pub fn set_record_remote(&self, record_remote: &RecordRemote) -> Result<()> {
        let write = || {
            std::fs::create_dir_all(self.state_folder())?;
            let mut file = tempfile::NamedTempFile::new_in(self.state_folder())?;
            serde_json::to_writer(&mut file, record_remote)?;
            file.persist(self.record_remote_path()).map(drop).map_err(|error| error.error)
        };
        writing(write())
    }

    /// Removes the stored record remote, once the clone has every record.
    pub fn forget_record_remote(&self) -> Result<()> {
        let path = self.record_remote_path();
        if path.exists() { writing(std::fs::remove_file(path)) } else { Ok(()) }
    }

    /// True for a configured remote such as `origin`, and false for an address or a path.
    pub fn is_remote_name(&self, name: &str) -> bool {
        self.config(&format!("remote.{name}.url")).is_some()
    }
}
