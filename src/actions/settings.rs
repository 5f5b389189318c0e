//! Reads the `.release-gate` folder of a commit, or of the working tree.

use std::path::Path;

use crate::criteria::strict::MAX_BYTES;
use crate::criteria::{self, CriteriaFile, FOLDER};
use crate::error::Result;
use crate::evidence::walk;
use crate::release::{Settings, is_setting};
use crate::repo::{Id, Repo};

const MAX_FILES: usize = 1000;

/// The id of the commit's `.release-gate` tree. Commits that share it share their settings.
pub(super) fn folder_of(repo: &Repo, commit: Id) -> Result<Option<Id>> {
    let entry = repo.entry(repo.tree_of(commit)?, FOLDER)?;
    Ok(entry.filter(|(_, is_tree)| *is_tree).map(|(id, _)| id))
}

pub(super) fn of_commit(repo: &Repo, commit: Id) -> Result<Settings> {
    in_folder(repo, folder_of(repo, commit)?)
}

/// The settings in a `.release-gate` tree. `None` gives those of a commit that has no such folder.
pub fn in_folder(repo: &Repo, folder: Option<Id>) -> Result<Settings> {
    let Some(folder) = folder else { return Ok(Settings::default()) };
    let mut sources = Vec::new();
    for file in repo.files_where(folder, |path, _| path == "projects/")? {
        let path = format!("{FOLDER}/{}", file.path);
        if is_setting(&path) && !file.is_submodule && sources.len() < MAX_FILES {
            let too_large = || vec![0; MAX_BYTES + 1];
            let bytes = repo.blob_within(file.id, MAX_BYTES as u64)?.unwrap_or_else(too_large);
            sources.push(CriteriaFile { path, bytes });
        }
    }
    Ok(Settings::parse(&sources, None))
}

/// The settings in the working tree. `criteria_file` stands in for `criteria.json`. Links are not followed.
pub(super) fn on_disk(top: &Path, criteria_file: Option<CriteriaFile>) -> Result<Settings> {
    let folder = top.join(FOLDER);
    let files = walk(&folder, 2).flatten().filter(|entry| entry.file_type().is_file() && !folder.is_symlink());
    let paths = files.filter_map(|entry| Some(entry.path().strip_prefix(top).ok()?.to_str()?.replace('\\', "/")));
    let mut sources = Vec::new();
    for path in paths.filter(|path| is_setting(path)).take(MAX_FILES) {
        if criteria_file.is_none() || path != criteria::PATH {
            sources.push(CriteriaFile::read(&top.join(&path), &path)?);
        }
    }
    Ok(Settings::parse(&sources, criteria_file.as_ref()))
}
