//! What was checked out before now, and when files last changed in the history.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, PoisonError};

use foldhash::HashMap;
use jiff::Timestamp;

use super::handle::Repo;
use super::id::Id;
use super::objects::TreeFile;
use super::reftable::{ReflogLine, Reftable};
use crate::error::Result;

/// Only so many of the latest moves have their dates corrected. Reports are seldom older than those.
const MOST_REDATED: usize = 100;

/// One move of HEAD, as its reflog shows it.
pub struct HeadMove {
    /// `None` for the first commit of a branch.
    pub from: Option<Id>,
    pub to: Id,
    /// When it happened, in seconds since 1970.
    pub second: i64,
    pub kind: MoveKind,
}

/// What a move of HEAD did to the files on disk.
#[derive(Clone, Copy, PartialEq)]
pub enum MoveKind {
    /// The files had their new content before HEAD moved.
    Commit,
    /// Git wrote the files, as in a checkout, a merge or a rebase.
    Switch,
    /// `git stash` or `git reset --hard`, which leave no trace of what the files held.
    Discard,
}

/// One path in two commits. `None` where a commit lacks it.
#[derive(Default)]
pub struct TreeDifference {
    pub old: Option<TreeFile>,
    pub new: Option<TreeFile>,
}

/// The files at which two commits differ, by path.
pub type Differences = Arc<BTreeMap<String, TreeDifference>>;

impl Repo {
    /// The moves of HEAD, oldest first. There are none where git keeps no reflog.
    pub fn head_moves(&self) -> Vec<HeadMove> {
        let log = self.reftable.as_ref().map_or_else(|| self.head_log_in_files(), Reftable::head_log);
        let as_move = |ReflogLine { from, to, second, message }| {
            let kind = if message.starts_with("commit") {
                MoveKind::Commit
            } else if message.starts_with("reset") && from == Some(to) {
                MoveKind::Discard
            } else {
                MoveKind::Switch
            };
            HeadMove { from, to, second, kind }
        };
        let mut moves: Vec<_> = log.into_iter().map(as_move).collect();
        // `GIT_COMMITTER_DATE` dates the reflog too. The commit's own file shows when it was really made.
        for step in moves.iter_mut().rev().take(MOST_REDATED).filter(|step| step.kind == MoveKind::Commit) {
            step.second = step.second.max(self.second_of_writing(step.to).unwrap_or(0) - 1);
        }
        moves
    }

    /// When the object's own file was written. `None` once git has packed the object.
    fn second_of_writing(&self, id: Id) -> Option<i64> {
        let digits = id.to_string();
        let file = self.git.common_dir().join("objects").join(&digits[..2]).join(&digits[2..]);
        Some(Timestamp::try_from(file.metadata().ok()?.modified().ok()?).ok()?.as_second())
    }

    /// Every path that some commit up to this one deleted, or renamed.
    pub fn deleted_paths(&self, commit: Id) -> Result<Vec<String>> {
        let arguments =
            ["log", "-z", "--format=", "--name-only", "--no-renames", "--diff-filter=D", &commit.to_string()];
        Ok(self.program()?.run(&arguments, "")?.split('\0').map(str::to_owned).collect())
    }

    fn head_log_in_files(&self) -> Vec<ReflogLine> {
        let Ok(head) = self.git.head() else { return Vec::new() };
        let mut log = head.log_iter();
        let Ok(Some(lines)) = log.all() else { return Vec::new() };
        let lines = lines.flatten().map(|line| line.to_owned()).filter(|line| !line.new_oid.is_null());
        let logged = lines.map(|line| ReflogLine {
            from: Some(line.previous_oid).filter(|id| !id.is_null()),
            to: line.new_oid,
            second: line.signature.time.seconds,
            message: line.message.to_string(),
        });
        logged.collect()
    }

    /// The files at which two commits differ, by path. Each project of a workspace asks the same, so the last are kept.
    pub fn differences(&self, old: Id, new: Id) -> Result<Differences> {
        const KEPT: usize = 8;
        let recent = || self.recent_differences.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, known)) = recent().iter().find(|(commits, _)| *commits == [old, new]) {
            return Ok(known.clone());
        }
        let found = Arc::new(self.compare_trees(self.tree_of(old)?, self.tree_of(new)?)?);
        let mut recent = recent();
        recent.push_front(([old, new], found.clone()));
        recent.truncate(KEPT);
        Ok(found)
    }

    /// The files of `tree`, less those in the folders that `other` has just the same.
    fn files_outside_shared_folders(&self, tree: Id, other: Id) -> Result<Vec<TreeFile>> {
        let mut of_other = self.folders_in("", other);
        self.files_where(tree, |folder, id| {
            let Some(twin) = of_other.remove(folder) else { return true };
            if twin == id {
                return false;
            }
            of_other.extend(self.folders_in(folder, twin));
            true
        })
    }

    /// The folders directly in a tree, by their paths, which end in a slash. One that is left out here is still
    /// compared, file by file.
    fn folders_in(&self, path: &str, tree: Id) -> HashMap<String, Id> {
        let Ok(tree) = self.git.find_tree(tree) else { return HashMap::default() };
        let folders = tree.iter().flatten().filter(|entry| entry.mode().is_tree());
        let named = folders.map(|entry| (format!("{path}{}/", entry.filename()), entry.object_id()));
        named.filter(|(path, _)| !path.contains(char::REPLACEMENT_CHARACTER)).collect()
    }

    fn compare_trees(&self, old: Id, new: Id) -> Result<BTreeMap<String, TreeDifference>> {
        let mut differences = BTreeMap::<String, TreeDifference>::new();
        for file in self.files_outside_shared_folders(old, new)? {
            differences.entry(file.path.clone()).or_default().old.replace(file);
        }
        for file in self.files_outside_shared_folders(new, old)? {
            differences.entry(file.path.clone()).or_default().new.replace(file);
        }
        differences.retain(|_, difference| difference.old != difference.new);
        Ok(differences)
    }

    /// The paths at which two commits differ.
    pub fn differing_paths(&self, one: Id, other: Id) -> Result<BTreeSet<String>> {
        Ok(self.differences(one, other)?.keys().cloned().collect())
    }

    /// Since when a file has been as it is in `commit`, along first parents. The search stops at the
    /// first commit before `far_enough`.
    pub fn unchanged_since(&self, mut commit: Id, path: &str, far_enough: Timestamp) -> Result<Timestamp> {
        let content = self.entry(self.tree_of(commit)?, path)?;
        loop {
            let time = self.commit_time(commit)?;
            let parent = self.commit_parts(commit)?.parents.first().copied().filter(|&parent| self.has_commit(parent));
            match parent {
                Some(parent) if time >= far_enough && self.entry(self.tree_of(parent)?, path)? == content => {
                    commit = parent;
                }
                _ => return Ok(time),
            }
        }
    }
}
