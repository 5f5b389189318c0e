//! The files of the commit, which names and paths in reports are mapped to.

use std::path::Path;

use crate::repo::LineRange;

#[derive(Default)]
pub struct Tree<'a> {
    /// Where it is checked out.
    pub checkout: Option<&'a Path>,
    /// Sorted. Outside git, only the changed ones.
    pub paths: Vec<&'a str>,
    /// Sorted ranges of the lines that were added or edited.
    pub added: foldhash::HashMap<&'a str, &'a [LineRange]>,
}
