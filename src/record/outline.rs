//! Lets a clone list a remote's records without fetching them.
//!
//! A plain git server sends a tree only with all that it holds. So one more ref holds copies of the
//! newest commits and trees of the other two, as files. A copy is used only if it has the id that the
//! remote's real ref calls for, so a forged or stale outline can hide nothing.

use std::collections::BTreeMap;

use super::layout::{Edits, FACTS, NOTES, OWN_MESSAGE, files_at};
use crate::error::Result;
use crate::repo::{Id, ObjectKind, Repo};

/// The ref that holds the copies. It holds no record, so it may be overwritten.
pub const OUTLINE: &str = "refs/release-gate/outline";

/// With fewer notes, fetching all is as quick.
pub const LEAST_NOTES: usize = 300;
/// Its history is of no use but to keep pushes small, so it starts afresh after this many commits.
const LONGEST_HISTORY: usize = 50;
const MAX_COPY_BYTES: u64 = 64 << 20;

/// The tips of the notes and of the facts.
#[derive(Clone, Copy)]
pub struct Tips {
    pub notes: Id,
    pub facts: Id,
}

impl Tips {
    /// Each tip, with the full name of its ref.
    pub fn by_name(self) -> [(&'static str, Id); 2] {
        [(NOTES, self.notes), (FACTS, self.facts)]
    }
}

/// One object that the outline has a copy of.
struct CopiedObject {
    path: String,
    kind: ObjectKind,
    id: Id,
}

/// Shows `visit` each object before it is read, and stops at the first that it turns down.
fn walk(repo: &Repo, tips: Tips, mut visit: impl FnMut(CopiedObject) -> Result<bool>) -> Result<bool> {
    // Git may spread notes over more levels than we do. Below one level of facts lie the facts themselves.
    for (name, tip, levels) in [("notes", tips.notes, 3), ("facts", tips.facts, 1)] {
        if !visit(CopiedObject { path: format!("{name}/commit"), kind: ObjectKind::Commit, id: tip })? {
            return Ok(false);
        }
        let mut seen = foldhash::HashSet::default();
        let mut pending = vec![(name.to_owned(), repo.tree_of(tip)?, levels)];
        while let Some((folder, id, levels)) = pending.pop() {
            if !visit(CopiedObject { path: format!("{folder}.tree"), kind: ObjectKind::Tree, id })? {
                return Ok(false);
            }
            if levels > 0 && seen.insert(id) {
                let inner = repo.folders(id)?.into_iter();
                pending.extend(inner.map(|(name, id)| (format!("{folder}/{name}"), id, levels - 1)));
            }
        }
    }
    Ok(true)
}

/// The outline of these tips. It is `previous` if that is still right.
pub fn write(repo: &Repo, tips: Tips, previous: Option<Id>) -> Result<Id> {
    let mut edits = Edits::new();
    walk(repo, tips, |object| {
        edits.push((object.path, Some(repo.write_blob(&repo.object(object.id)?)?)));
        Ok(true)
    })?;
    let tree = repo.edit_tree(None, &edits)?;
    let mut parents = Vec::new();
    if let Some(previous) = previous {
        if repo.tree_of(previous)? == tree {
            return Ok(previous);
        }
        let length = repo.ancestry(&[], &[previous])?.rank(previous).0 + 1;
        parents.extend((length < LONGEST_HISTORY).then_some(previous));
    }
    repo.write_commit(&format!("{OWN_MESSAGE}outline\n"), tree, &parents)
}

/// Makes real objects of the copies. False if the outline is not that of these tips.
pub fn unfold(repo: &Repo, outline: Id, tips: Tips) -> Result<bool> {
    let copies: BTreeMap<_, _> = files_at(repo, Some(outline))?.into_iter().map(|file| (file.path, file.id)).collect();
    walk(repo, tips, |CopiedObject { path, kind, id }| {
        if repo.has_object(id) {
            return Ok(true);
        }
        let Some(&copy) = copies.get(&path) else { return Ok(false) };
        let Some(bytes) = repo.blob_within(copy, MAX_COPY_BYTES)? else { return Ok(false) };
        repo.write_if_it_is(id, kind, &bytes)
    })
}
