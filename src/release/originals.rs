//! Replays a decision from the evidence files themselves, found by hash.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::Write;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use super::audit::{Audit, Request};
use super::replay::compare;
use super::standing::Obstacle;
use crate::digest::Digest;
use crate::error::{Context, Error, Result};
use crate::evidence::facts::{EvidenceFile, Facts};
use crate::evidence::{Collected, Picked, Selection, Tree, hash_file, walk};
use crate::gates::Inputs;
use crate::record::statement::DecisionRecord;
use crate::record::store::{self, RAW};
use crate::repo::Repo;

/// Uses the folder that was named, or else the files kept in git, if they all are.
pub fn replay(
    repo: &Repo,
    audit: &mut Audit,
    record: &DecisionRecord,
    mut inputs: Inputs,
    request: &Request,
) -> Result<()> {
    let stored = inputs.facts.clone();
    // A link or a pipe was never read, so it has no hash to find it by.
    let files: Vec<_> = stored.files.iter().enumerate().filter(|(_, file)| file.sha256 != Digest::default()).collect();
    let is_kept = || !files.is_empty() && files.iter().all(|(_, file)| store::is_filed(repo, RAW, file.sha256));
    if request.evidence.is_none() && !is_kept() {
        let not_kept = Obstacle::new(
            "its evidence files are not kept in this clone",
            "Fetch them with `release-gate sync --fetch --raw`. Only `check --keep-evidence` keeps them.",
        );
        audit.problems.extend(request.write_evidence.as_ref().map(|_| not_kept));
        return Ok(());
    }
    let scratch = tempfile::tempdir().context("cannot make a temporary folder")?;
    let root = dunce::canonicalize(scratch.path()).context("the temporary folder")?;
    let found = request.evidence.as_deref().map(|folder| find_by_hash(folder, &stored)).transpose()?;
    let mut selection = Selection { absent: stored.absent.clone(), ..Default::default() };
    for &(index, file) in &files {
        let bytes = match &found {
            Some(found) => {
                found.get(&file.sha256).map(|path| std::fs::read(path).context(path.display())).transpose()?
            }
            None => store::read_blob(repo, RAW, file.sha256)?,
        };
        let Some(bytes) = bytes.filter(|bytes| Digest::of(bytes) == file.sha256) else {
            let is_there = request.evidence.as_ref().is_none_or(|folder| is_named_in(folder, file));
            let cause =
                format!("the evidence file {} {}", file.path, if is_there { "was changed" } else { "is missing" });
            audit.problems.push(Obstacle::new(cause, format!("Find the file whose SHA-256 is {}.", file.sha256)));
            continue;
        };
        for folder in request.write_evidence.iter().chain([&root]) {
            write_new(&folder.join(safe_path(index, file)), &bytes, file)?;
        }
        let history_run = stored.history.iter().position(|run| run.tests.iter().any(|group| group.file == index));
        selection.files.insert(
            root.join(safe_path(index, file)),
            Picked { inputs: file.inputs.iter().copied().collect(), history_run },
        );
    }
    if selection.files.len() < files.len() || files.len() < stored.files.len() {
        return Ok(());
    }
    let committed = repo.files(repo.tree_of(audit.commit)?)?;
    let tree = Tree {
        checkout: None,
        paths: committed.iter().map(|file| file.path.as_str()).collect(),
        added: inputs.changes.added_lines(),
    };
    inputs.facts = Arc::new(Collected::read(selection, &inputs.criteria).into_facts(&root, &tree, &inputs.criteria).0);
    match compare(record, &inputs, "evidence files") {
        Ok(drift) => audit.remarks.extend(drift),
        Err(obstacle) => audit.problems.push(obstacle),
    }
    audit.replayed_from = Some("the stored facts and the original files");
    Ok(())
}

fn regular_files(folder: &Path) -> impl Iterator<Item = walkdir::DirEntry> {
    walk(folder, usize::MAX).flatten().filter(|entry| entry.file_type().is_file())
}

fn find_by_hash(folder: &Path, facts: &Facts) -> Result<BTreeMap<Digest, PathBuf>> {
    if !folder.is_dir() {
        return Err(Error::new(format!("--evidence {}: no such folder", folder.display()))
            .next("Name the folder that holds the archived reports."));
    }
    let sizes: BTreeSet<_> = facts.files.iter().map(|file| file.bytes).collect();
    let candidates =
        regular_files(folder).filter(|entry| entry.metadata().is_ok_and(|metadata| sizes.contains(&metadata.len())));
    Ok(candidates.filter_map(|entry| Some((hash_file(entry.path()).ok()?, entry.into_path()))).collect())
}

/// Whether the folder has a file at the stored path, or at the end of it.
fn is_named_in(folder: &Path, file: &EvidenceFile) -> bool {
    let endings = file.path.match_indices('/').map(|(at, _)| &file.path[at + 1..]);
    endings.chain([file.path.as_str()]).any(|ending| folder.join(ending).is_file())
}

/// A stored path is a signer's word, and must not lead out of the folder.
fn safe_path(index: usize, file: &EvidenceFile) -> PathBuf {
    let path = Path::new(&file.path);
    let is_plain = |part: Component| matches!(part, Component::Normal(name) if name != "..." && !name.eq_ignore_ascii_case(".git"));
    match path.components().all(is_plain) {
        true => path.to_owned(),
        false => Path::new(&format!("outside-{index}")).join(path.file_name().unwrap_or("file".as_ref())),
    }
}

/// The file gets its old time back, because gates read it.
fn write_new(path: &Path, bytes: &[u8], original: &EvidenceFile) -> Result<()> {
    let write = || {
        path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
        let mut file = File::create_new(path)?;
        file.write_all(bytes)?;
        file.set_modified(std::time::UNIX_EPOCH + original.modified.as_duration().unsigned_abs())
    };
    write()
        .context(format_args!("cannot write {}", path.display()))
        .map_err(|error| error.next("Name a new or empty folder; nothing is overwritten."))
}
