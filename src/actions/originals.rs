//! Replays a decision from the evidence files themselves, found by hash.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::Write;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use super::records::read_inputs;
use crate::digest::Digest;
use crate::error::{Context, Error, Result};
use crate::evidence::facts::EvidenceFile;
use crate::evidence::{Origin, Picked, Selection, Tree, blob_reader, hash_file, walk};
use crate::gates::Verdict;
use crate::kinds::Collected;
use crate::kinds::Facts;
use crate::record::store::Blobs;
use crate::release::{Comparison, Decision, Obstacle, ReplayedFrom, Results, compare};
use crate::repo::Repo;

/// The values of `--evidence` and `--write-evidence`.
#[derive(Clone, Default)]
pub struct Folders {
    /// Where to find the original evidence by hash.
    pub evidence: Option<PathBuf>,
    /// Where to write the kept evidence.
    pub write_evidence: Option<PathBuf>,
}

/// What came of reading the original files again. `was_replayed` is false if any could not be had.
#[derive(Default)]
pub struct ReplayedOriginals {
    pub was_replayed: bool,
    pub obstacles: Vec<Obstacle>,
    pub difference: Option<OriginalDifference>,
}

/// How the original files, as they are read today, differ from the record.
pub struct OriginalDifference {
    pub obstacle: Obstacle,
    /// The verdict that the files give today.
    pub verdict: Verdict,
}

/// Decides again from the original files: those in the folder that was named, or else those kept in git, if all are.
pub fn replay(repo: &Repo, kept: Blobs, decision: &Decision, folders: &Folders) -> Result<ReplayedOriginals> {
    let mut replayed = ReplayedOriginals::default();
    if folders.evidence.is_none() && !is_kept(repo, kept, decision) {
        replayed.obstacles.extend(folders.write_evidence.as_ref().map(|_| Obstacle::EvidenceNotKept));
        return Ok(replayed);
    }
    let mut inputs = read_inputs(repo, decision.body.facts)?;
    let scratch = tempfile::tempdir().context("cannot make a temporary folder")?;
    let root = dunce::canonicalize(scratch.path()).context("the temporary folder")?;
    let selection = lay_out(repo, kept, &inputs.facts, folders, &root, &mut replayed.obstacles)?;
    if selection.files.len() < inputs.facts.files.len() {
        return Ok(replayed);
    }
    let committed = repo.files(repo.tree_of(decision.commit)?)?;
    let read_blob = blob_reader(repo, &committed, |_| true);
    let tree = Tree { added: inputs.changes.added_lines(), committed: Some(&read_blob), ..Tree::of(&committed, None) };
    let keys = inputs.criteria.for_kinds();
    let (mut facts, _) = Collected::read(selection, &keys).into_facts(&root, &tree, &keys);
    facts.keep_what_git_showed(&inputs.facts);
    inputs.facts = Arc::new(facts);
    let again = Results::of(&inputs);
    if let Comparison::Differs(obstacle) = compare(&decision.body, &again, ReplayedFrom::OriginalFiles) {
        replayed.difference = Some(OriginalDifference { obstacle, verdict: again.verdict });
    }
    replayed.was_replayed = true;
    Ok(replayed)
}

/// A link or a pipe was never read, so it has no hash to find it by.
fn was_read(sha256: Digest) -> bool {
    sha256 != Digest::default()
}

/// Whether the decision read any file, and `check --keep-evidence` stored every one.
fn is_kept(repo: &Repo, kept: Blobs, decision: &Decision) -> bool {
    let mut hashes =
        decision.body.evidence.iter().map(|file| file.sha256).filter(|&sha256| was_read(sha256)).peekable();
    hashes.peek().is_some() && hashes.all(|sha256| kept.has(repo, sha256))
}

/// Writes the files that can be found under `root`, and adds an obstacle for each that cannot.
fn lay_out(
    repo: &Repo,
    kept: Blobs,
    stored: &Facts,
    folders: &Folders,
    root: &Path,
    obstacles: &mut Vec<Obstacle>,
) -> Result<Selection> {
    let found = folders.evidence.as_deref().map(|folder| find_by_hash(folder, stored)).transpose()?;
    let mut selection = Selection::default();
    for (index, file) in stored.files.iter().enumerate().filter(|(_, file)| was_read(file.sha256)) {
        let bytes = match found.as_ref().map(|found| found.get(&file.sha256)) {
            Some(Some(path)) => Some(std::fs::read(path).context(path.display())?),
            Some(None) => None,
            None => kept.read(repo, file.sha256)?,
        };
        let Some(bytes) = bytes.filter(|bytes| Digest::of(bytes) == file.sha256) else {
            let (path, sha256) = (file.path.clone(), file.sha256);
            let is_there_by_name = folders.evidence.as_ref().is_none_or(|folder| is_named_in(folder, file));
            obstacles.push(match is_there_by_name {
                true => Obstacle::EvidenceChanged { path, sha256 },
                false => Obstacle::EvidenceMissing { path, sha256 },
            });
            continue;
        };
        let mut path = safe_path(index, file);
        // `--evidence-root` and the checkout may each have a file at one path.
        if selection.files.contains_key(&root.join(&path)) {
            path = Path::new(&format!("again-{index}")).join(path);
        }
        for folder in folders.write_evidence.as_deref().into_iter().chain([root]) {
            write_new(&folder.join(&path), &bytes, file)?;
        }
        let mut oldest_first = stored.tests.history.iter().rev();
        let history_run = oldest_first.position(|run| run.tests.iter().any(|group| group.file == index));
        let origin = Origin::Recorded(Box::new(file.clone()));
        let (inputs, patterns) = (file.inputs.iter().copied().collect(), file.patterns.iter().cloned().collect());
        let picked = Picked { inputs, patterns, history_run, origin };
        selection.files.insert(root.join(path), picked);
    }
    Ok(selection)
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

/// Where in a folder to write the file. Its stored path is only a signer's word, and must not lead out of the folder.
fn safe_path(index: usize, file: &EvidenceFile) -> PathBuf {
    let path = Path::new(&file.path);
    let is_plain = |part: Component| matches!(part, Component::Normal(name) if name != "..." && !name.eq_ignore_ascii_case(".git"));
    if !path.components().all(is_plain) {
        return Path::new(&format!("outside-{index}")).join(path.file_name().unwrap_or("file".as_ref()));
    }
    // The jobs of a matrix all write the same paths.
    if file.job.is_some() { Path::new(&format!("packed-{index}")).join(path) } else { path.to_owned() }
}

/// Writes a file that does not exist yet. It gets its old modification time back, because gates read that.
fn write_new(path: &Path, bytes: &[u8], original: &EvidenceFile) -> Result<()> {
    let write = || {
        path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
        let mut file = File::create_new(path)?;
        file.write_all(bytes)?;
        file.set_modified(original.modified.try_into().map_err(std::io::Error::other)?)
    };
    write()
        .context(format_args!("cannot write {}", path.display()))
        .map_err(|error| error.next("Name a new or empty folder; nothing is overwritten."))
}
