//! Which commits have a note, and where its text lies.
//!
//! Most commands ask about a few commits among thousands. So the notes are parted by the first byte of their commit's
//! id, and a part is listed only when it is asked about.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use super::layout::{Edits, NOTES};
use super::note_folders::{Folder, Lister, NoteFile};
use crate::error::{Error, Result};
use crate::repo::{Id, Repo};
use crate::words::short;

const MAX_NOTE_BYTES: u64 = 512 << 20;

/// The notes at some tips of the notes ref.
#[derive(Default)]
pub struct Notes {
    parts: BTreeMap<u8, Part>,
    lister: Lister,
}

/// The notes on the commits whose ids have one first byte.
#[derive(Default)]
struct Part {
    /// The folders that are named after that byte.
    folders: Vec<Folder>,
    /// The files that lie anywhere else, as where git keeps a few notes at the top.
    elsewhere: Vec<NoteFile>,
    /// All its files, sorted by commit. Git joins files for one commit at different depths, and so do we.
    listed: OnceLock<Result<Arc<[NoteFile]>>>,
}

impl Part {
    /// Whether the two hold the same, as far as that shows without listing them.
    fn is_same_as(&self, other: &Self) -> bool {
        self.folders == other.folders && self.elsewhere == other.elsewhere
    }

    fn files(&self, repo: &Repo, lister: &Lister) -> Result<&[NoteFile]> {
        let list = || {
            let mut files = self.elsewhere.clone();
            for folder in &self.folders {
                files.extend(lister.files_in(repo, folder, |_| false)?);
            }
            files.sort_by_key(|file| file.commit);
            files.dedup();
            Ok(files.into())
        };
        self.listed.get_or_init(list).as_deref().map_err(Error::clone)
    }
}

impl Notes {
    /// Reads only the top of each tip.
    pub(super) fn at(repo: &Repo, tips: impl IntoIterator<Item = Id>) -> Result<Self> {
        let Self { mut parts, lister } = Self::default();
        for tip in tips {
            let put_off = |folder: &Folder| {
                let Some(byte) = folder.first_byte() else { return false };
                let folders = &mut parts.entry(byte).or_default().folders;
                if !folders.contains(folder) {
                    folders.push(folder.clone());
                }
                true
            };
            for file in lister.files_in(repo, &Folder::top(repo, tip)?, put_off)? {
                parts.entry(file.commit.first_byte()).or_default().elsewhere.push(file);
            }
        }
        Ok(Self { parts, lister })
    }

    /// Takes over what was listed of the parts that have not changed since `earlier`.
    pub fn keep_listings_of(&mut self, earlier: &Self) {
        for (byte, part) in &mut self.parts {
            let same = earlier.parts.get(byte).filter(|known| known.is_same_as(part));
            if let Some(Ok(files)) = same.and_then(|same| same.listed.get()) {
                part.listed = OnceLock::from(Ok(files.clone()));
            }
        }
    }

    /// Whether the ref is absent or holds nothing.
    pub fn is_empty(&self) -> bool {
        self.parts.is_empty()
    }

    /// Every commit that has a note, sorted.
    pub fn commits(&self, repo: &Repo) -> Result<Vec<Id>> {
        self.commits_beyond(repo, &Self::default())
    }

    /// As `commits`, less some whose notes `other` surely holds too.
    pub(super) fn commits_beyond(&self, repo: &Repo, other: &Self) -> Result<Vec<Id>> {
        let is_shared = |byte: &u8, part: &Part| other.parts.get(byte).is_some_and(|theirs| theirs.is_same_as(part));
        let parts: Vec<_> = self.parts.iter().filter(|(byte, part)| !is_shared(byte, part)).collect();
        let mut commits = Vec::new();
        for files in repo.map_parallel(&parts, |repo, &(_, part)| part.files(repo, &self.lister)) {
            commits.extend(files?.iter().map(|file| file.commit));
        }
        commits.dedup();
        Ok(commits)
    }

    /// Those of the commits that have a note, in their order.
    pub fn noted_among(&self, repo: &Repo, commits: &[Id]) -> Result<Vec<Id>> {
        let if_noted = |repo: &Repo, &commit: &Id| Ok(self.files_of(repo, commit)?.first().map(|file| file.commit));
        repo.map_parallel(commits, if_noted).into_iter().filter_map(Result::transpose).collect()
    }

    /// Fetches in one go those of these commits' notes that were left out.
    pub fn fetch_missing(&self, repo: &Repo, commits: &[Id]) -> Result<()> {
        let mut blobs = Vec::new();
        for &commit in commits {
            blobs.extend(self.blobs(repo, commit)?);
        }
        repo.fetch_missing(blobs)
    }

    /// Only the notes that this clone holds, and that differ from those of `other`.
    pub(super) fn fetched_beyond(&self, repo: &Repo, other: &Self) -> Result<Self> {
        let mut fetched = Self::default();
        for commit in self.commits_beyond(repo, other)? {
            let theirs = other.blobs(repo, commit)?;
            for file in self.files_of(repo, commit)? {
                if !theirs.contains(&file.blob) && repo.has_object(file.blob) {
                    fetched.parts.entry(commit.first_byte()).or_default().elsewhere.push(file.clone());
                }
            }
        }
        Ok(fetched)
    }

    fn files_of(&self, repo: &Repo, commit: Id) -> Result<&[NoteFile]> {
        let Some(part) = self.parts.get(&commit.first_byte()) else { return Ok(&[]) };
        let files = part.files(repo, &self.lister)?;
        let from_first = &files[files.partition_point(|file| file.commit < commit)..];
        Ok(&from_first[..from_first.partition_point(|file| file.commit == commit)])
    }

    fn blobs(&self, repo: &Repo, commit: Id) -> Result<Vec<Id>> {
        Ok(self.files_of(repo, commit)?.iter().map(|file| file.blob).collect())
    }

    /// Whether both hold the very same blobs for the commit.
    pub fn agrees_with(&self, repo: &Repo, other: &Self, commit: Id) -> Result<bool> {
        Ok(self.blobs(repo, commit)? == other.blobs(repo, commit)?)
    }

    /// The commit's note, which is empty if it has none.
    pub fn text(&self, repo: &Repo, commit: Id) -> Result<Vec<u8>> {
        let too_large = || {
            Error::new(format!("the note on {} is larger than the limit of 512 MiB", short(commit)))
                .next(format!("Find who wrote it with `git log {NOTES}`."))
        };
        let mut text = Vec::new();
        for blob in self.blobs(repo, commit)? {
            let room = MAX_NOTE_BYTES.saturating_sub(text.len() as u64);
            let part = repo.blob_within(blob, room)?.ok_or_else(too_large)?;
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
        let mut edits: Edits = self.files_of(repo, commit)?.iter().map(|file| (file.path(), None)).collect();
        edits.push((format!("{}/{}", &name[..2], &name[2..]), Some(repo.write_blob(&text)?)));
        Ok(edits)
    }
}
