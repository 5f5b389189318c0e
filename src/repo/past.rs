//! What was checked out before now, and when files last changed in the history.

use std::collections::BTreeSet;

use jiff::Timestamp;

use super::handle::Repo;
use super::id::Id;
use crate::error::Result;

/// One line of HEAD's reflog.
pub struct Move {
    /// `None` for the first commit of a branch.
    pub from: Option<Id>,
    pub to: Id,
    /// Since 1970.
    pub second: i64,
    pub kind: MoveKind,
}

#[derive(Clone, Copy, PartialEq)]
pub enum MoveKind {
    /// The files had their new content before HEAD moved.
    Commit,
    /// Git wrote the files, as in a checkout, a merge or a rebase.
    Switch,
    /// `git stash` or `git reset --hard`, which leave no trace of what the files held.
    Discard,
}

impl Repo {
    /// Oldest first. There are none where git keeps no reflog.
    pub fn head_moves(&self) -> Vec<Move> {
        let Ok(head) = self.git.head() else { return Vec::new() };
        let mut log = head.log_iter();
        let Ok(Some(lines)) = log.all() else { return Vec::new() };
        let mut moves = Vec::new();
        for line in lines.flatten().map(|line| line.to_owned()).filter(|line| !line.new_oid.is_null()) {
            let kind = if line.message.starts_with(b"commit") {
                MoveKind::Commit
            } else if line.message.starts_with(b"reset") && line.previous_oid == line.new_oid {
                MoveKind::Discard
            } else {
                MoveKind::Switch
            };
            let from = Some(line.previous_oid).filter(|id| !id.is_null());
            moves.push(Move { from, to: line.new_oid, second: line.signature.time.seconds, kind });
        }
        moves
    }

    /// The paths at which two commits differ.
    pub fn differing_paths(&self, one: Id, other: Id) -> Result<BTreeSet<String>> {
        let (one, other) = (self.tree_of(one)?, self.tree_of(other)?);
        let own_files = |tree: Id, other: Id| -> Result<BTreeSet<_>> {
            let differs =
                |folder: &str, id| self.entry(other, folder.trim_end_matches('/')).ok() != Some(Some((id, true)));
            let files = self.files_where(tree, differs)?;
            Ok(files.into_iter().map(|file| (file.path, file.id, file.is_executable)).collect())
        };
        let (ones, others) = (own_files(one, other)?, own_files(other, one)?);
        Ok(ones.symmetric_difference(&others).map(|(path, ..)| path.clone()).collect())
    }

    /// Since when a file has been as it is in `commit`, along first parents. The search stops at the
    /// first commit before `far_enough`.
    pub fn unchanged_since(&self, mut commit: Id, path: &str, far_enough: Timestamp) -> Result<Timestamp> {
        let content = self.entry(self.tree_of(commit)?, path)?;
        loop {
            let time = self.commit_time(commit)?;
            let parent = self.commit_parts(commit)?.0.first().copied().filter(|&parent| self.has_commit(parent));
            match parent {
                Some(parent) if time >= far_enough && self.entry(self.tree_of(parent)?, path)? == content => {
                    commit = parent;
                }
                _ => return Ok(time),
            }
        }
    }
}
