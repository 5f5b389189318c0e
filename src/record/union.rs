//! Unites two histories of one of our refs, and finds what an update would drop.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashSet;

use super::layout::{Edits, MAX_BLOB_BYTES, NOTES, OWN_MESSAGE, blob_at, blob_path, digest_at};
use super::note::lines;
use super::notes::Notes;
use crate::digest::Digest;
use crate::error::Result;
use crate::repo::{Id, Repo, TreeFile};

/// Lines of notes, by commit, in the order in which they were written.
pub(super) type Lines = BTreeMap<Id, Vec<Vec<u8>>>;

/// A commit that holds all that either tip ever held, and that descends from `remote`.
pub fn unite(repo: &Repo, reference: &str, local: Option<Id>, remote: Option<Id>) -> Result<Option<Id>> {
    let tips: Vec<_> = remote.into_iter().chain(local).collect();
    let Some(&first) = tips.first() else { return Ok(None) };
    let graph = repo.ancestry(&[], &tips)?;
    let base = local.filter(|&local| graph.reaches(local, first)).unwrap_or(first);
    let mut others = before_foreign_edits(repo, &tips)?;
    others.extend(tips.iter().filter(|&&tip| tip != base));
    let edits =
        if reference == NOTES { missing_lines(repo, base, &others)? } else { missing_blobs(repo, base, &others)? };
    if edits.is_empty() {
        return Ok(Some(base));
    }
    let unmerged_local = local.filter(|&local| !graph.reaches(base, local));
    let mut parents = vec![base];
    parents.extend(unmerged_local);
    let tree = repo.edit_tree(Some(base), &edits)?;
    repo.write_commit(&format!("{OWN_MESSAGE}unite\n"), tree, &parents).map(Some)
}

/// The parents of the commits that this tool did not make.
///
/// Our own commits only add, so only those can hold a record that someone has deleted since.
fn before_foreign_edits(repo: &Repo, tips: &[Id]) -> Result<BTreeSet<Id>> {
    let mut found = BTreeSet::new();
    let mut seen = HashSet::default();
    let mut pending = tips.to_vec();
    while let Some(commit) = pending.pop() {
        if seen.insert(commit) {
            let crate::repo::CommitParts { parents, message, .. } = repo.commit_parts(commit)?;
            if !message.starts_with(OWN_MESSAGE) {
                found.extend(&parents);
            }
            pending.extend(parents);
        }
    }
    Ok(found)
}

/// The edits that give `base` the lines that `others` have and it lacks.
fn missing_lines(repo: &Repo, base: Id, others: &BTreeSet<Id>) -> Result<Edits> {
    let notes = Notes::at(repo, Some(base))?;
    let mut additions = Lines::new();
    for &other in others {
        for (commit, lines) in lines_lacking(repo, &notes, &Notes::at(repo, Some(other))?)? {
            additions.entry(commit).or_default().extend(lines);
        }
    }
    let mut edits = Vec::new();
    for (commit, lines) in &additions {
        let mut seen = HashSet::default();
        let distinct: Vec<_> = lines.iter().filter(|line| seen.insert(*line)).collect();
        edits.extend(notes.adding(repo, *commit, &distinct)?);
    }
    Ok(edits)
}

/// The lines of `other` that `notes` lacks.
pub(super) fn lines_lacking(repo: &Repo, notes: &Notes, other: &Notes) -> Result<Lines> {
    let mut lacking = Lines::new();
    for commit in other.commits_beyond(repo, notes)? {
        if notes.agrees_with(repo, other, commit)? {
            continue;
        }
        let own = notes.text(repo, commit)?;
        let theirs = other.text(repo, commit)?;
        let mut held: HashSet<_> = lines(&own).collect();
        let new: Vec<_> = lines(&theirs).filter(|line| held.insert(line)).map(<[u8]>::to_vec).collect();
        if !new.is_empty() {
            lacking.insert(commit, new);
        }
    }
    Ok(lacking)
}

/// The edits that give `base` the blobs that `others` have and it lacks.
pub(super) fn missing_blobs(repo: &Repo, base: impl Into<Option<Id>>, others: &BTreeSet<Id>) -> Result<Edits> {
    let base = base.into();
    let mut added = BTreeMap::new();
    for &other in others {
        for file in files_beyond(repo, other, base)? {
            let Some(digest) = digest_at(&file.path) else { continue };
            let known = match (added.get(&file.path), base) {
                (Some(&blob), _) => Some(blob),
                (None, Some(base)) => blob_at(repo, base, digest)?,
                (None, None) => None,
            };
            let is_better = match known {
                None => true,
                Some(blob) if blob == file.id => false,
                // Of two blobs under one name, the one that has that hash is right.
                Some(_) => repo.blob_within(file.id, MAX_BLOB_BYTES)?.is_some_and(|bytes| Digest::of(bytes) == digest),
            };
            if is_better && file.path == blob_path(digest) {
                added.insert(file.path, file.id);
            }
        }
    }
    Ok(added.into_iter().map(|(path, blob)| (path, Some(blob))).collect())
}

/// The files at `tip`, less the folders that `base` has too. It reads no more of `base` than its outline.
fn files_beyond(repo: &Repo, tip: Id, base: Option<Id>) -> Result<Vec<TreeFile>> {
    let tree = repo.tree_of(tip)?;
    let own: BTreeMap<_, _> = repo.folders(tree)?.into_iter().collect();
    let mut shared = HashSet::default();
    let folders_of_base = match base {
        Some(base) => repo.folders(repo.tree_of(base)?)?,
        None => Vec::new(),
    };
    for (name, id) in folders_of_base {
        let differs_at_tip = own.get(&name).is_some_and(|&own| own != id);
        if differs_at_tip {
            shared.extend(repo.folders(id)?.into_iter().map(|(inner, id)| (format!("{name}/{inner}/"), id)));
        }
        shared.insert((format!("{name}/"), id));
    }
    // Facts lie two folders deep. Going no deeper keeps trees that name each other from filling the memory.
    let is_new = |path: &str, id| path.matches('/').count() <= 2 && !shared.contains(&(path.to_owned(), id));
    let mut files = repo.files_where(tree, is_new)?;
    files.retain(|file| !file.is_submodule);
    Ok(files)
}

/// How many records or blobs moving the ref from `old` to `new` would lose.
pub fn dropped(repo: &Repo, reference: &str, old: Id, new: Option<Id>) -> Result<usize> {
    if reference != NOTES {
        return Ok(missing_blobs(repo, new, &BTreeSet::from([old]))?.len());
    }
    let lost = lines_lacking(repo, &Notes::at(repo, new)?, &Notes::at(repo, Some(old))?)?;
    Ok(lost.values().map(Vec::len).sum())
}
