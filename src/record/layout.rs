//! Where records live in git: lines in notes, and blobs named by their SHA-256.

use foldhash::HashSet;

use crate::digest::Digest;
use crate::error::Result;
use crate::repo::{Id, Repo, TreeFile};

/// The signed records.
pub const NOTES: &str = "refs/notes/release-gate";
/// The facts behind each decision.
pub const FACTS: &str = "refs/release-gate/evidence";
/// The reports that `--keep-evidence` kept.
pub const RAW: &str = "refs/release-gate/raw";
/// Starts the message of every commit that this tool makes on those refs.
pub(super) const OWN_MESSAGE: &str = "release-gate: ";

/// 2 GiB, for stored facts and for each kept report.
pub const MAX_BLOB_BYTES: u64 = 2 << 30;

/// Blobs to put at paths, or with `None`, paths to take away.
pub(super) type Edits = Vec<(String, Option<Id>)>;

/// The files under one of our refs. No honest tree appears twice there, so a repeat is skipped.
pub(super) fn files_at(repo: &Repo, tip: Option<Id>) -> Result<Vec<TreeFile>> {
    let Some(tip) = tip else { return Ok(Vec::new()) };
    let mut seen = HashSet::default();
    let mut files = repo.files_where(repo.tree_of(tip)?, |_, tree| seen.insert(tree))?;
    files.retain(|file| !file.is_submodule);
    Ok(files)
}

/// The file name of every blob. They share one, because git looks for deltas among files of one name.
const BLOB_NAME: &str = "release-gate-data";

pub(super) fn blob_path(digest: Digest) -> String {
    let name = digest.to_string();
    format!("{}/{}/{BLOB_NAME}", &name[..2], &name[2..])
}

/// The folder that holds one blob, under the tip of `FACTS` or `RAW`.
pub(super) fn blob_folder(repo: &Repo, tip: Id, digest: Digest) -> Result<Option<Id>> {
    let path = blob_path(digest);
    let folder = path.rsplit_once('/').map_or("", |(folder, _)| folder);
    Ok(repo.entry(repo.tree_of(tip)?, folder)?.filter(|(_, is_tree)| *is_tree).map(|(id, _)| id))
}

/// The blob that is filed under this hash. Whether its content has that hash is not checked.
pub(super) fn blob_at(repo: &Repo, tip: Id, digest: Digest) -> Result<Option<Id>> {
    let Some(folder) = blob_folder(repo, tip, digest)? else { return Ok(None) };
    if !repo.has_object(folder) {
        repo.fetch_missing([folder])?;
    }
    Ok(repo.entry(folder, BLOB_NAME)?.map(|(blob, _)| blob))
}

/// The hash that a path from `blob_path` spells.
pub(super) fn digest_at(path: &str) -> Option<Digest> {
    path.rsplit_once('/')?.0.replace('/', "").parse().ok()
}
