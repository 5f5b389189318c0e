//! Which commits have a note, and where its text lies.

use std::collections::VecDeque;
use std::sync::Arc;

use foldhash::HashSet;

use super::layout::{Edits, NOTES};
use crate::error::{Error, Result};
use crate::repo::{Id, Repo, parse_id};
use crate::words::short;

const MAX_NOTE_BYTES: u64 = 512 << 20;
const MOST_NOTES: usize = 5_000_000;
const FOLDERS_AT_ONCE: usize = 64;
/// The hex digits of the longest commit id. Folders that spell more hold no note.
const LONGEST_NAME: usize = 64;

/// The notes at one tip of the notes ref.
#[derive(Default)]
pub struct Notes {
    /// Sorted by commit. Git joins files for one commit at different depths, and so do we.
    files: Vec<NoteFile>,
}

#[derive(PartialEq)]
struct NoteFile {
    commit: Id,
    blob: Id,
    /// Such as `3f/`. The file's name is the rest of the commit's id.
    folder: Arc<str>,
}

impl NoteFile {
    fn path(&self) -> String {
        let spelled = self.folder.bytes().filter(|&byte| byte != b'/').count();
        format!("{}{}", self.folder, &self.commit.to_string()[spelled..])
    }
}

struct Folder {
    path: Arc<str>,
    tree: Id,
}

impl Folder {
    fn is_ours(&self) -> bool {
        matches!(self.path.as_bytes(), [first, second, b'/'] if first.is_ascii_hexdigit() && second.is_ascii_hexdigit())
    }

    /// Whether its path spells the start of this id.
    fn may_hold(&self, id: &str) -> bool {
        let spelled = self.path.bytes().filter(|&byte| byte != b'/');
        spelled.zip(id.bytes()).all(|(own, digit)| own.eq_ignore_ascii_case(&digit))
    }

    fn list(&self, repo: &Repo) -> Result<(Vec<NoteFile>, Vec<Folder>)> {
        let (mut files, mut folders) = (Vec::new(), Vec::new());
        let mut spelled = self.path.replace('/', "");
        let start = spelled.len();
        repo.each_entry(self.tree, |name, id, kind| {
            spelled.replace_range(start.., name);
            if !kind.is_tree() {
                files.extend(parse_id(&spelled).map(|commit| NoteFile { commit, blob: id, folder: self.path.clone() }));
            } else if !name.is_empty() && spelled.len() < LONGEST_NAME {
                folders.push(Folder { path: format!("{}{name}/", self.path).into(), tree: id });
            }
        })?;
        Ok((files, folders))
    }
}

impl Notes {
    pub(super) fn at(repo: &Repo, tip: Option<Id>) -> Result<Self> {
        let mut notes = Self::default();
        notes.include(repo, tip)?;
        Ok(notes)
    }

    /// As `at`, with only the folders in which notes on these objects may lie.
    pub(super) fn around(repo: &Repo, tip: Option<Id>, objects: impl Iterator<Item = Id>) -> Result<Self> {
        let names: Vec<_> = objects.map(|object| object.to_string()).collect();
        let mut notes = Self::default();
        notes.include_where(repo, tip, |folder| names.iter().any(|name| folder.may_hold(name)))?;
        Ok(notes)
    }

    /// Adds the notes at another tip to those that are read.
    pub(super) fn include(&mut self, repo: &Repo, tip: Option<Id>) -> Result<()> {
        self.include_where(repo, tip, |_| true)
    }

    fn include_where(&mut self, repo: &Repo, tip: Option<Id>, is_wanted: impl Fn(&Folder) -> bool) -> Result<()> {
        let Some(tip) = tip else { return Ok(()) };
        let mut seen = HashSet::default();
        // Taken in git's order, the files come out nearly sorted.
        let mut level = VecDeque::from([Folder { path: "".into(), tree: repo.tree_of(tip)? }]);
        while !level.is_empty() {
            let batch: Vec<_> = level.drain(..level.len().min(FOLDERS_AT_ONCE)).collect();
            for listed in repo.map_parallel(&batch, |repo, folder| folder.list(repo)) {
                let (files, mut folders) = listed?;
                self.files.extend(files);
                folders.retain(&is_wanted);
                // A few trees that name each other could fill any memory, so a repeat is skipped. But
                // not at the depth at which we write, or a copy of a folder could hide the real one.
                level.extend(folders.into_iter().filter(|folder| seen.insert(folder.tree) || folder.is_ours()));
            }
            if self.files.len() > MOST_NOTES {
                return Err(Error::new(format!("{NOTES} holds more than the limit of 5 million notes"))
                    .next(format!("Find who wrote them with `git log {NOTES}`.")));
            }
        }
        self.files.sort_by_key(|file| file.commit);
        self.files.dedup();
        Ok(())
    }

    /// Every commit that has a note.
    pub fn commits(&self) -> impl Iterator<Item = Id> {
        self.files.chunk_by(|a, b| a.commit == b.commit).map(|files| files[0].commit)
    }

    /// Whether the commit has a note.
    pub fn has(&self, commit: Id) -> bool {
        self.files.binary_search_by_key(&commit, |file| file.commit).is_ok()
    }

    /// Fetches in one go those of these commits' notes that were left out.
    pub fn fetch_missing(&self, repo: &Repo, commits: impl IntoIterator<Item = Id>) -> Result<()> {
        repo.fetch_missing(commits.into_iter().flat_map(|commit| self.blobs(commit)))
    }

    /// Keeps only the notes that this clone holds, and that differ from those of `other`.
    pub(super) fn retain_fetched(&mut self, repo: &Repo, other: &Self) {
        self.files.retain(|file| !other.blobs(file.commit).any(|blob| blob == file.blob) && repo.has_object(file.blob));
    }

    fn files_of(&self, commit: Id) -> impl Iterator<Item = &NoteFile> {
        let first = self.files.partition_point(|file| file.commit < commit);
        self.files[first..].iter().take_while(move |file| file.commit == commit)
    }

    fn blobs(&self, commit: Id) -> impl Iterator<Item = Id> {
        self.files_of(commit).map(|file| file.blob)
    }

    /// Whether both hold the very same blobs for the commit.
    pub fn agrees_with(&self, other: &Self, commit: Id) -> bool {
        self.blobs(commit).eq(other.blobs(commit))
    }

    /// The commit's note, which is empty if it has none.
    pub fn text(&self, repo: &Repo, commit: Id) -> Result<Vec<u8>> {
        let too_large = || {
            Error::new(format!("the note on {} is larger than the limit of 512 MiB", short(commit)))
                .next(format!("Find who wrote it with `git log {NOTES}`."))
        };
        let mut text = Vec::new();
        for blob in self.blobs(commit) {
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
        let mut edits: Edits = self.files_of(commit).map(|file| (file.path(), None)).collect();
        edits.push((format!("{}/{}", &name[..2], &name[2..]), Some(repo.write_blob(&text)?)));
        Ok(edits)
    }
}
