//! Lists the folders of a notes tree. A note's path, without its slashes, spells the id of its commit.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use foldhash::HashSet;

use super::layout::NOTES;
use crate::error::{Error, Result};
use crate::repo::{Id, Repo, parse_id};

const MOST_NOTES: usize = 5_000_000;
/// The hex digits of the longest commit id. Folders that spell more hold no note.
const LONGEST_NAME: usize = 64;

/// One file that holds a note.
#[derive(Clone, PartialEq)]
pub(super) struct NoteFile {
    pub commit: Id,
    pub blob: Id,
    /// Such as `3f/`. The file's name is the rest of the commit's id.
    folder: Arc<str>,
}

impl NoteFile {
    pub(super) fn path(&self) -> String {
        let spelled = self.folder.bytes().filter(|&byte| byte != b'/').count();
        format!("{}{}", self.folder, &self.commit.to_string()[spelled..])
    }
}

/// A folder that may hold notes.
#[derive(Clone, PartialEq)]
pub(super) struct Folder {
    path: Arc<str>,
    tree: Id,
}

impl Folder {
    /// The top folder at one tip of the notes ref.
    pub(super) fn top(repo: &Repo, tip: Id) -> Result<Self> {
        Ok(Self { path: "".into(), tree: repo.tree_of(tip)? })
    }

    /// The first byte of the ids in it, if it lies at the top and is named after that, as git and we name them.
    pub(super) fn first_byte(&self) -> Option<u8> {
        let mut byte = [0];
        hex::decode_to_slice(self.path.strip_suffix('/')?, &mut byte).ok()?;
        Some(byte[0])
    }

    fn list(&self, repo: &Repo, files: &mut Vec<NoteFile>) -> Result<Vec<Folder>> {
        let mut folders = Vec::new();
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
        Ok(folders)
    }
}

/// Lists folders, and refuses once it has met too many notes in all.
#[derive(Default)]
pub(super) struct Lister {
    met: AtomicUsize,
}

impl Lister {
    /// The notes in a folder, at any depth. A folder that `is_put_off` takes is not entered.
    pub(super) fn files_in(
        &self,
        repo: &Repo,
        folder: &Folder,
        mut is_put_off: impl FnMut(&Folder) -> bool,
    ) -> Result<Vec<NoteFile>> {
        let (mut files, mut seen) = (Vec::new(), HashSet::default());
        let mut pending = vec![folder.clone()];
        while let Some(folder) = pending.pop() {
            let known = files.len();
            let inside = folder.list(repo, &mut files)?;
            let added = files.len() - known + inside.len();
            if self.met.fetch_add(added, Relaxed) + added > MOST_NOTES {
                return Err(Error::new(format!("{NOTES} holds more than the limit of 5 million notes"))
                    .next(format!("Find who wrote them with `git log {NOTES}`.")));
            }
            // A few trees that name each other could fill any memory, so a repeat is skipped.
            pending.extend(inside.into_iter().filter(|inner| !is_put_off(inner) && seen.insert(inner.tree)));
        }
        Ok(files)
    }
}
