//! The files of the commit, which names and paths in reports are mapped to.

use std::path::Path;

use crate::repo::{LineRange, TreeFile};

/// The commit's paths, and which of their lines changed.
#[derive(Default)]
pub struct Tree<'a> {
    /// Where it is checked out.
    pub checkout: Option<&'a Path>,
    /// Sorted. Outside git, only the changed ones.
    pub paths: Vec<&'a str>,
    /// `paths` lists every file of the commit.
    pub is_whole: bool,
    /// Sorted ranges of the lines that were added or edited.
    pub added: foldhash::HashMap<&'a str, &'a [LineRange]>,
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

    /// `folder` ends with a `/`.
    pub fn holds_folder(&self, folder: &str) -> bool {
        let next = self.paths.get(self.paths.partition_point(|path| *path < folder));
        next.is_some_and(|path| path.starts_with(folder))
    }
}
