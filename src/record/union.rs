//! Unites two histories of one of our refs, and finds what an update would drop.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashSet;

use super::store::{self, MAX_BLOB_BYTES, NOTES, Notes, OWN_MESSAGE, digest_at, files_at};
use crate::digest::Digest;
use crate::error::Result;
use crate::repo::{Ancestry, Id, Repo};

type Edits = Vec<(String, Option<Id>)>;

/// A commit that holds all that either tip ever held, and that descends from `remote`.
pub fn unite(repo: &Repo, reference: &str, local: Option<Id>, remote: Option<Id>) -> Result<Option<Id>> {
    let tips: Vec<_> = remote.into_iter().chain(local).collect();
    let Some(&first) = tips.first() else { return Ok(None) };
    let graph = Ancestry::load(repo, &[], &tips)?;
    let base = local.filter(|&local| graph.reaches(local, first)).unwrap_or(first);
    let mut others = before_foreign_edits(repo, &tips)?;
    others.extend(tips.iter().filter(|&&tip| tip != base));
    let edits =
        if reference == NOTES { missing_lines(repo, base, &others)? } else { missing_blobs(repo, base, &others)? };
    if edits.is_empty() {
        return Ok(Some(base));
    }
    let parents: Vec<_> = [base].into_iter().chain(local.filter(|&local| !graph.reaches(base, local))).collect();
    repo.write_commit(&format!("{OWN_MESSAGE}unite\n"), repo.edit_tree(Some(base), &edits)?, &parents).map(Some)
}

/// Our own commits only add, so only the parents of other commits can hold something that is gone.
fn before_foreign_edits(repo: &Repo, tips: &[Id]) -> Result<BTreeSet<Id>> {
    let (mut found, mut seen, mut pending) = (BTreeSet::new(), HashSet::default(), tips.to_vec());
    while let Some(commit) = pending.pop() {
        if seen.insert(commit) {
            let (parents, message) = repo.commit_parts(commit)?;
            found.extend(parents.iter().filter(|_| !message.starts_with(OWN_MESSAGE)));
            pending.extend(parents);
        }
    }
    Ok(found)
}

fn missing_lines(repo: &Repo, base: Id, others: &BTreeSet<Id>) -> Result<Edits> {
    let notes = Notes::at(repo, Some(base))?;
    let mut additions = BTreeMap::<Id, BTreeSet<Vec<u8>>>::new();
    for &other in others {
        for (commit, lines) in lines_lacking(repo, &notes, &Notes::at(repo, Some(other))?)? {
            additions.entry(commit).or_default().extend(lines);
        }
    }
    let mut edits = Vec::new();
    for (commit, mut lines) in additions {
        lines.extend(store::lines(&notes.text(repo, commit)?).map(<[u8]>::to_vec));
        let text: Vec<_> = lines.into_iter().flat_map(|line| line.into_iter().chain([b'\n'])).collect();
        edits.extend(notes.replace(repo, commit, &text)?);
    }
    Ok(edits)
}

/// The lines of `other` that `notes` lacks, by commit.
fn lines_lacking(repo: &Repo, notes: &Notes, other: &Notes) -> Result<Vec<(Id, BTreeSet<Vec<u8>>)>> {
    let blobs = |notes: &Notes, commit| notes.entries(commit).iter().map(|entry| entry.id).collect::<Vec<_>>();
    let mut lacking = Vec::new();
    for commit in other.commits().filter(|&commit| blobs(notes, commit) != blobs(other, commit)) {
        let (own, theirs) = (notes.text(repo, commit)?, other.text(repo, commit)?);
        let held: HashSet<_> = store::lines(&own).collect();
        let lines: BTreeSet<_> =
            store::lines(&theirs).filter(|line| !held.contains(line)).map(<[u8]>::to_vec).collect();
        lacking.extend((!lines.is_empty()).then_some((commit, lines)));
    }
    Ok(lacking)
}

fn missing_blobs(repo: &Repo, base: Id, others: &BTreeSet<Id>) -> Result<Edits> {
    let mut held: BTreeMap<_, _> = files_at(repo, Some(base))?.into_iter().map(|file| (file.path, file.id)).collect();
    let mut edits = Vec::new();
    for &other in others {
        for file in files_at(repo, Some(other))? {
            let Some(digest) = digest_at(&file.path) else { continue };
            let is_better = match held.get(&file.path) {
                None => true,
                // Of two blobs under one name, the one that has that hash is right.
                Some(&blob) => {
                    blob != file.id
                        && repo.blob_within(file.id, MAX_BLOB_BYTES)?.is_some_and(|bytes| Digest::of(bytes) == digest)
                }
            };
            if is_better {
                held.insert(file.path.clone(), file.id);
                edits.push((file.path, Some(file.id)));
            }
        }
    }
    Ok(edits)
}

/// How many records or blobs moving the ref from `old` to `new` would lose.
pub fn dropped(repo: &Repo, reference: &str, old: Id, new: Option<Id>) -> Result<usize> {
    match new {
        _ if reference == NOTES => Ok(lines_lacking(repo, &Notes::at(repo, new)?, &Notes::at(repo, Some(old))?)?
            .iter()
            .map(|(_, lines)| lines.len())
            .sum()),
        Some(new) => Ok(missing_blobs(repo, new, &BTreeSet::from([old]))?.len()),
        None => Ok(files_at(repo, Some(old))?.len()),
    }
}
