//! Where records live in git: lines in notes, and blobs named by their SHA-256.

use foldhash::{HashMap, HashSet};

use crate::digest::Digest;
use crate::error::{Error, Result};
use crate::repo::{Id, Repo, TreeFile, parse_id};
use crate::words::short;

/// The signed records.
pub const NOTES: &str = "refs/notes/release-gate";
/// The facts behind each decision.
pub const FACTS: &str = "refs/release-gate/evidence";
/// The reports that `--keep-evidence` kept.
pub const RAW: &str = "refs/release-gate/raw";
/// Starts the message of every commit that this tool makes on those refs.
pub(super) const OWN_MESSAGE: &str = "release-gate: ";

const MAX_NOTE_BYTES: u64 = 512 << 20;
pub const MAX_BLOB_BYTES: u64 = 2 << 30;

/// Blobs to put at paths, or with `None`, paths to take away.
pub(super) type Edits = Vec<(String, Option<Id>)>;

/// The files under one of our refs. No honest tree appears twice there, so a repeat is skipped.
pub(super) fn files_at(repo: &Repo, tip: Option<Id>) -> Result<Vec<TreeFile>> {
    let Some(tip) = tip else { return Ok(Vec::new()) };
    let mut seen = HashSet::default();
    let mut files = repo.files_where(repo.tree_of(tip)?, |_, tree| seen.insert(tree))?;
    files.retain(|file| !file.is_submodule);
    Ok(files)
}

/// It is the same for all, because git looks for deltas among files of one name.
const BLOB_NAME: &str = "release-gate-data";

pub(super) fn blob_path(digest: Digest) -> String {
    let name = digest.to_string();
    format!("{}/{}/{BLOB_NAME}", &name[..2], &name[2..])
}

/// The folder that holds one blob, under the tip of `FACTS` or `RAW`.
pub(super) fn blob_folder(repo: &Repo, tip: Id, digest: Digest) -> Result<Option<Id>> {
    let path = blob_path(digest);
    let folder = path.rsplit_once('/').map_or("", |(folder, _)| folder);
    Ok(repo.entry(repo.tree_of(tip)?, folder)?.filter(|(_, is_tree)| *is_tree).map(|(id, _)| id))
}

/// What is filed under this hash, whether or not it has it.
pub(super) fn blob_at(repo: &Repo, tip: Id, digest: Digest) -> Result<Option<Id>> {
    let Some(folder) = blob_folder(repo, tip, digest)? else { return Ok(None) };
    if !repo.has_object(folder) {
        repo.supply([folder])?;
    }
    Ok(repo.entry(folder, BLOB_NAME)?.map(|(blob, _)| blob))
}

pub(super) fn digest_at(path: &str) -> Option<Digest> {
    path.rsplit_once('/')?.0.replace('/', "").parse().ok()
}

/// The notes at one tip of the notes ref.
#[derive(Default)]
pub struct Notes {
    /// Git joins entries for one commit at different depths of fan-out, and so do we.
    by_commit: HashMap<Id, Vec<TreeFile>>,
}

impl Notes {
    pub(super) fn at(repo: &Repo, tip: Option<Id>) -> Result<Self> {
        let mut notes = Self::default();
        notes.include(repo, tip)?;
        Ok(notes)
    }

    /// Adds the notes at another tip to those that are read.
    pub(super) fn include(&mut self, repo: &Repo, tip: Option<Id>) -> Result<()> {
        for file in files_at(repo, tip)? {
            let Some(commit) = parse_id(&file.path.replace('/', "")) else { continue };
            let entries = self.by_commit.entry(commit).or_default();
            if !entries.contains(&file) {
                entries.push(file);
            }
        }
        Ok(())
    }

    pub fn commits(&self) -> impl Iterator<Item = Id> {
        self.by_commit.keys().copied()
    }

    pub fn has(&self, commit: Id) -> bool {
        self.by_commit.contains_key(&commit)
    }

    /// Fetches in one go those of these commits' notes that were left out.
    pub fn supply(&self, repo: &Repo, commits: impl IntoIterator<Item = Id>) -> Result<()> {
        repo.supply(commits.into_iter().flat_map(|commit| self.entries(commit)).map(|entry| entry.id))
    }

    fn entries(&self, commit: Id) -> &[TreeFile] {
        self.by_commit.get(&commit).map_or(&[], Vec::as_slice)
    }

    /// Whether both hold the very same blobs for the commit.
    pub(super) fn agrees_with(&self, other: &Self, commit: Id) -> bool {
        let theirs = other.entries(commit).iter().map(|entry| entry.id);
        self.entries(commit).iter().map(|entry| entry.id).eq(theirs)
    }

    pub fn text(&self, repo: &Repo, commit: Id) -> Result<Vec<u8>> {
        let too_large = || {
            Error::new(format!("the note on {} is larger than the limit of 512 MiB", short(commit)))
                .next(format!("Find who wrote it with `git log {NOTES}`."))
        };
        let mut text = Vec::new();
        for entry in self.entries(commit) {
            let room = MAX_NOTE_BYTES.saturating_sub(text.len() as u64);
            let part = repo.blob_within(entry.id, room)?.ok_or_else(too_large)?;
            text = if text.is_empty() { part } else { [text, part].join(&b'\n') };
        }
        Ok(text)
    }

    /// The edits that add these lines to the end of the commit's note.
    pub(super) fn adding(&self, repo: &Repo, commit: Id, lines: &[impl AsRef<[u8]>]) -> Result<Edits> {
        let mut text = self.text(repo, commit)?;
        if text.last().is_some_and(|&last| last != b'\n') {
            text.push(b'\n');
        }
        for line in lines {
            text.extend(line.as_ref());
            text.push(b'\n');
        }
        let name = commit.to_string();
        let mut edits: Edits = self.entries(commit).iter().map(|entry| (entry.path.clone(), None)).collect();
        edits.push((format!("{}/{}", &name[..2], &name[2..]), Some(repo.write_blob(&text)?)));
        Ok(edits)
    }
}
