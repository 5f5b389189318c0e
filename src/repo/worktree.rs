//! How the working tree differs from the commit.
//!
//! gix's own status believes `assume-unchanged` and fails on a sparse index. Either would let a
//! decision be recorded for code other than the commit's, or stop one for nothing.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};

use gix::index::entry::{Flags, Mode, Stat, stat};
use jiff::Timestamp;
use rayon::prelude::*;

use super::{Id, Repo, TreeFile};
use crate::error::{Context, Result};

pub struct Checkout {
    pub top: PathBuf,
    /// The commit's files with the uncommitted edits laid over them, sorted by path.
    pub files: Vec<TreeFile>,
    /// What each edited or staged file holds now; `None` if it is gone.
    pub edits: BTreeMap<String, Option<Vec<u8>>>,
}

impl Checkout {
    /// The time of the newest tracked file that `counts`.
    pub fn newest_time(&self, counts: &(dyn Fn(&str) -> bool + Sync)) -> Option<Timestamp> {
        let time = |file: &TreeFile| match self.top.join(&file.path) {
            location if file.is_submodule => open_submodule(&location).ok()??.1.newest_time(&|_| true),
            location => location.symlink_metadata().ok()?.modified().ok()?.try_into().ok(),
        };
        self.files.par_iter().filter(|file| counts(&file.path)).filter_map(time).max()
    }
}

impl Repo {
    pub fn checkout(&self, commit: Id) -> Result<Checkout> {
        let top = self.top()?;
        let mut files = self.files(self.tree_of(commit)?)?;
        let index = self.git.index_or_empty().context("cannot read git's index")?;
        let index: &gix::index::State = &index;
        let mut edits = BTreeMap::new();
        let mut filters = None;
        let doubtful: Vec<_> =
            files.par_iter().filter(|file| !is_surely_unchanged(&top, file, index)).cloned().collect();
        let is_committed = |path: &str| files.binary_search_by(|file| file.path.as_str().cmp(path)).is_ok();
        let staged = index
            .entries()
            .iter()
            .filter(|entry| !entry.mode.is_sparse())
            .map(|entry| (String::from_utf8_lossy(entry.path(index)), entry));
        let staged: Vec<_> = staged
            .filter(|(path, _)| !is_committed(path))
            .map(|(path, entry)| TreeFile {
                path: path.into(),
                id: Id::null(commit.kind()),
                is_submodule: entry.mode.is_submodule(),
                is_executable: false,
            })
            .collect();
        for file in doubtful.iter().chain(&staged) {
            let location = top.join(&file.path);
            let content = if file.is_submodule {
                let is_changed = |(commit, inner): (Id, Checkout)| commit != file.id || !inner.edits.is_empty();
                if file.id.is_null() || open_submodule(&location)?.is_some_and(is_changed) {
                    Some(Vec::new())
                } else {
                    continue;
                }
            } else if let Ok(target) = location.read_link() {
                Some(target.to_string_lossy().into_owned().into_bytes())
            } else if location.is_file() {
                let raw = std::fs::read(&location).context(&file.path)?;
                let is_executable =
                    gix::index::fs::Metadata::from_path_no_follow(&location).context(&file.path)?.is_executable();
                if is_executable != file.is_executable && self.config_flag("core.fileMode") {
                    edits.insert(file.path.clone(), Some(raw));
                    continue;
                }
                if self.blob_id(&raw)? == file.id {
                    continue;
                }
                // Line endings and large-file pointers differ on disk without being edits.
                let (pipeline, _) = match &mut filters {
                    Some(filters) => filters,
                    empty => empty.insert(self.git.filter_pipeline(None).context("cannot read git's attributes")?),
                };
                let mut stored = Vec::new();
                pipeline
                    .convert_to_git(raw.as_slice(), Path::new(&file.path), index)
                    .context(&file.path)?
                    .read_to_end(&mut stored)
                    .context(&file.path)?;
                Some(stored)
            } else if is_left_out(&file.path, index) {
                continue;
            } else {
                None
            };
            if content.as_ref().map(|content| self.blob_id(content)).transpose()? != Some(file.id) {
                edits.insert(file.path.clone(), content);
            }
        }
        if !edits.is_empty() {
            files.extend(staged);
            files.retain(|file| edits.get(&file.path).is_none_or(Option::is_some));
            files.sort_by(|a, b| a.path.cmp(&b.path));
            files.dedup_by(|a, b| a.path == b.path);
            for file in &mut files {
                if let Some(Some(content)) = edits.get(&file.path) {
                    file.id = self.blob_id(content)?;
                }
            }
        }
        Ok(Checkout { top, files, edits })
    }

    fn blob_id(&self, content: &[u8]) -> Result<Id> {
        gix::objs::compute_hash(self.git.object_hash(), gix::objs::Kind::Blob, content).context("cannot hash a file")
    }
}

/// True if the index holds the commit's version and the file has not been touched since.
fn is_surely_unchanged(top: &Path, file: &TreeFile, index: &gix::index::State) -> bool {
    // A name that is not UTF-8 cannot be looked up again, and is rare enough to take on trust.
    if file.path.contains(char::REPLACEMENT_CHARACTER) {
        return true;
    }
    let options = stat::Options { use_nsec: true, ..Default::default() };
    let entry = index.entry_by_path(file.path.as_str().into()).filter(|entry| {
        entry.id == file.id && !file.is_submodule && (entry.mode == Mode::FILE_EXECUTABLE) == file.is_executable
    });
    let on_disk = || Stat::from_fs(&gix::index::fs::Metadata::from_path_no_follow(&top.join(&file.path)).ok()?).ok();
    entry.is_some_and(|entry| {
        !entry.stat.is_racy(index.timestamp(), options)
            && on_disk().is_some_and(|stat| stat.matches(&entry.stat, options))
    })
}

/// Whether a sparse checkout leaves the file, or a folder around it, out.
fn is_left_out(path: &str, index: &gix::index::State) -> bool {
    let folders = path.match_indices('/').map(|(end, _)| &path[..=end]);
    folders
        .chain([path])
        .filter_map(|path| index.entry_by_path(path.into()))
        .any(|entry| entry.flags.contains(Flags::SKIP_WORKTREE))
}

/// Its commit and its working tree, if it is checked out.
fn open_submodule(location: &Path) -> Result<Option<(Id, Checkout)>> {
    if !location.join(".git").exists() {
        return Ok(None);
    }
    let git = gix::open(location).context(format_args!("cannot open the submodule {}", location.display()))?;
    let submodule = Repo { git, proposed: BTreeMap::new() };
    let commit = submodule.commit("HEAD")?;
    Ok(Some((commit, submodule.checkout(commit)?)))
}
