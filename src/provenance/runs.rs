//! What `run` saw: the exact code that a command ran on. It is a better witness than any time.
//!
//! The notes are this clone's own, and are never stored in git.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::digest::Digest;
use crate::error::{Context, Result};
use crate::repo::{Checkout, Id, Repo, hex_id};

const MOST_NOTES: usize = 200;

/// The tracked files of a working tree at one moment.
#[derive(PartialEq, Serialize, Deserialize)]
pub struct CodeSnapshot {
    #[serde(with = "hex_id")]
    pub commit: Id,
    /// The hash of what each edited file holds; `None` if it is gone.
    edits: BTreeMap<String, Option<String>>,
}

impl CodeSnapshot {
    /// The code as it lies on disk now.
    pub fn on_disk(repo: &Repo) -> Result<Self> {
        let commit = repo.commit("HEAD")?;
        let checkout = repo.checkout(commit)?;
        let edits = checkout.edits.keys().map(|path| (path.clone(), blob_id_at(&checkout, path)));
        Ok(Self { commit, edits: edits.collect() })
    }
}

fn blob_id_at(checkout: &Checkout, path: &str) -> Option<String> {
    let index = checkout.files.binary_search_by(|file| file.path.as_str().cmp(path)).ok()?;
    Some(checkout.files[index].id.to_string())
}

/// One use of `run`, during which the code did not change.
#[derive(Serialize, Deserialize)]
pub struct RunNote {
    pub code: CodeSnapshot,
    pub started: Timestamp,
    pub ended: Timestamp,
    /// The hashes of the reports that it wrote.
    pub wrote: BTreeSet<Digest>,
}

fn stored_notes(repo: &Repo) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(repo.state_folder().join("runs")).into_iter().flatten().flatten();
    let mut paths: Vec<_> = entries.map(|entry| entry.path()).collect();
    paths.sort_by(|one, other| other.cmp(one));
    paths
}

impl RunNote {
    /// The notes that this clone has kept, newest first.
    pub fn all(repo: &Repo) -> Vec<Self> {
        let read = |path: &PathBuf| serde_json::from_slice(&std::fs::read(path).ok()?).ok();
        stored_notes(repo).iter().filter_map(read).collect()
    }

    /// Stores the note, and removes the oldest ones. Each has a file of its own, so that commands can run side by side.
    pub fn store(&self, repo: &Repo) -> Result<()> {
        let folder = repo.state_folder().join("runs");
        let path = folder.join(format!("{}-{}.json", self.ended.as_nanosecond(), std::process::id()));
        let write = || std::fs::create_dir_all(&folder).and_then(|()| std::fs::write(&path, serde_json::to_vec(self)?));
        write().context(path.display())?;
        stored_notes(repo).iter().skip(MOST_NOTES).for_each(|old| drop(std::fs::remove_file(old)));
        Ok(())
    }

    /// Whether the file with this hash and this time is one that the command wrote.
    pub fn covers(&self, sha256: Digest, modified: Timestamp) -> bool {
        self.wrote.contains(&sha256) || (self.started..=self.ended).contains(&modified)
    }

    /// The paths at which the code that it ran on differs from `commit`, or from the `checkout` of that commit.
    pub fn differing_paths(&self, repo: &Repo, commit: Id, checkout: Option<&Checkout>) -> Result<BTreeSet<String>> {
        let mut paths = repo.differing_paths(self.code.commit, commit)?;
        paths.extend(self.code.edits.keys().chain(checkout.iter().flat_map(|own| own.edits.keys())).cloned());
        let (tree_then, tree_now) = (repo.tree_of(self.code.commit)?, repo.tree_of(commit)?);
        let in_tree = |tree, path: &str| repo.entry(tree, path).map(|found| found.map(|(id, _)| id.to_string()));
        let mut differing = BTreeSet::new();
        for path in paths {
            let then = self.code.edits.get(&path).cloned().map_or_else(|| in_tree(tree_then, &path), Ok)?;
            let now = checkout.map_or_else(|| in_tree(tree_now, &path), |own| Ok(blob_id_at(own, &path)))?;
            // A file that git did not know yet was there, if it has not been written since.
            let was_untracked =
                then.is_none() && checkout.is_some_and(|own| own.last_change(&path) < Some(self.started));
            if then != now && !was_untracked {
                differing.insert(path);
            }
        }
        Ok(differing)
    }
}
