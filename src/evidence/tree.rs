//! The files of the commit, which names and paths in reports are mapped to.

use std::path::Path;

use crate::repo::{LineRange, Repo, TreeFile};

/// A larger file is no source code that anyone typed.
pub const MOST_TEXT_BYTES: u64 = 16 << 20;

/// Gives the bytes of the commit's file at a path.
pub type ReadBlob<'a> = dyn Fn(&str) -> Option<Vec<u8>> + Sync + 'a;

/// The commit's paths, and which of their lines changed.
#[derive(Default)]
pub struct Tree<'a> {
    /// Where it is checked out.
    pub checkout: Option<&'a Path>,
    /// The paths of its files, sorted. Outside git, only the changed ones are known.
    pub paths: Vec<&'a str>,
    /// `paths` lists every file of the commit.
    pub is_whole: bool,
    /// Reads a file from the commit itself. Where it gives nothing, the checkout is read.
    pub committed: Option<&'a ReadBlob<'a>>,
    /// Sorted ranges of the lines that were added or edited.
    pub added: foldhash::HashMap<&'a str, &'a [LineRange]>,
    /// `None` where the history is not used.
    pub past: Option<&'a super::past::ReleasePast<'a>>,
}

impl<'a> Tree<'a> {
    /// `files` are all of the commit's, sorted by path. No line counts as added yet.
    pub fn of(files: &'a [TreeFile], checkout: Option<&'a Path>) -> Self {
        let paths = files.iter().map(|file| file.path.as_str()).collect();
        Self { checkout, paths, is_whole: !files.is_empty(), ..Self::default() }
    }

    /// Whether it has a file at exactly this path from the top.
    pub fn holds(&self, path: &str) -> bool {
        self.paths.binary_search(&path).is_ok()
    }

    /// What one of its files holds. `None` for any other path, and for a link.
    pub fn text(&self, path: &str) -> Option<String> {
        let on_disk = || {
            let location = self.checkout?.join(path);
            location.symlink_metadata().ok().filter(|found| found.is_file() && found.len() <= MOST_TEXT_BYTES)?;
            std::fs::read(location).ok()
        };
        if !self.holds(path) {
            return None;
        }
        let bytes = self.committed.and_then(|read| read(path)).or_else(on_disk)?;
        Some(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
    }

    /// Whether it has any file in this folder, whose path must end with a `/`.
    pub fn holds_folder(&self, folder: &str) -> bool {
        let next = self.paths.get(self.paths.partition_point(|path| *path < folder));
        next.is_some_and(|path| path.starts_with(folder))
    }
}

/// For `Tree::committed`: reads those of `files` that `is_wanted` takes.
pub fn blob_reader<'a>(
    repo: &Repo,
    files: &'a [TreeFile],
    is_wanted: impl Fn(&str) -> bool + Sync + 'a,
) -> Box<ReadBlob<'a>> {
    let repo = std::sync::Mutex::new(repo.clone());
    Box::new(move |path| {
        let index = files.binary_search_by(|file| file.path.as_str().cmp(path)).ok().filter(|_| is_wanted(path))?;
        repo.lock().ok()?.blob_within(files[index].id, MOST_TEXT_BYTES).ok()?
    })
}
