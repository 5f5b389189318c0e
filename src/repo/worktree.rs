//! How the working tree differs from the commit.
//!
//! gix's own status believes `assume-unchanged` and fails on a sparse index. Either would let a
//! decision be recorded for code other than the commit's, or stop one for nothing.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};

use foldhash::HashSet;
use gix::bstr::ByteSlice;
use gix::dir::walk::EmissionMode;
use gix::index::State;
use gix::index::entry::{Flags, Mode, Stage, Stat, stat};
use jiff::Timestamp;
use rayon::prelude::*;

use super::handle::Repo;
use super::id::Id;
use super::objects::TreeFile;
use crate::error::{Context, Result};

/// A commit as it lies in the working tree.
#[derive(Clone)]
pub struct Checkout {
    pub top: PathBuf,
    /// The commit's files with the uncommitted edits laid over them, sorted by path.
    pub files: Vec<TreeFile>,
    /// What each edited or staged file holds now; `None` if it is gone.
    pub edits: BTreeMap<String, Option<Vec<u8>>>,
    /// No tracked file was written after this.
    pub untouched_since: Timestamp,
    /// The paths whose times the index does not know.
    touched: HashSet<String>,
}

/// When a tracked file was last written.
pub struct FileTime<'a> {
    pub file: &'a TreeFile,
    pub modified: Timestamp,
    is_in_index: bool,
}

impl Checkout {
    /// When git put the file there, if it seems that git did. Git makes a new file, and notes it in the index.
    pub fn checked_out(&self, stamp: &FileTime) -> Option<Timestamp> {
        if stamp.file.is_submodule {
            let Submodule { repo, checkout, .. } = open_submodule(&location_of(&self.top, stamp.file)).ok()??;
            let stamps = repo.stamps(&checkout).ok()?;
            return stamps.iter().filter_map(|own| Some(checkout.checked_out(own)?.min(own.modified))).max();
        }
        let location = stamp.is_in_index.then(|| location_of(&self.top, stamp.file))?;
        location.symlink_metadata().ok()?.created().ok()?.try_into().ok()
    }

    /// When the file was last written, moved or given another time. Unlike its own time, this cannot be set.
    pub fn last_change(&self, path: &str) -> Option<Timestamp> {
        let metadata = gix::index::fs::Metadata::from_path_no_follow(&self.top.join(path)).ok()?;
        let stat = Stat::from_fs(&metadata).ok().filter(|_| !metadata.is_dir())?;
        [stat.ctime, stat.mtime]
            .into_iter()
            .filter_map(|time| Timestamp::new(time.secs.into(), time.nsecs.try_into().ok()?).ok())
            .max()
    }
}

enum OnDisk {
    Unchanged,
    Edited(Vec<u8>),
    Gone,
}

impl Repo {
    /// Compares the tracked and staged files on disk with the commit. Untracked files play no part.
    pub fn checkout(&self, commit: Id) -> Result<Checkout> {
        let top = self.top()?;
        let mut files = self.files(self.tree_of(commit)?)?;
        let index = self.git.index_or_empty().context("cannot read git's index")?;
        let index: &State = &index;
        let if_doubtful = |(position, file)| (!is_surely_unchanged(&top, file, index, position)).then_some(file);
        let doubtful: Vec<&TreeFile> = files.par_iter().enumerate().filter_map(if_doubtful).collect();
        let staged = newly_staged(&files, index);
        let touched = doubtful.iter().copied().chain(&staged).map(|file| file.path.clone()).collect();
        let times = doubtful.iter().copied().chain(&staged).filter_map(|file| modified(&top, file));
        let untouched_since = index.entries().iter().map(time_in_index).chain(times).max().unwrap_or_default();
        let mut comparer = Comparer { repo: self, top: &top, index, filters: None };
        let mut edits = BTreeMap::new();
        for file in doubtful.into_iter().chain(&staged) {
            match comparer.compare(file)? {
                OnDisk::Unchanged => None,
                OnDisk::Edited(content) => edits.insert(file.path.clone(), Some(content)),
                OnDisk::Gone => edits.insert(file.path.clone(), None),
            };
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
        Ok(Checkout { top, files, edits, untouched_since, touched })
    }

    /// Of the files that are on disk.
    pub fn stamps<'c>(&self, checkout: &'c Checkout) -> Result<Vec<FileTime<'c>>> {
        let index = self.git.index_or_empty().context("cannot read git's index")?;
        let index: &State = &index;
        let stamp = |(position, file): (usize, &'c TreeFile)| {
            let noted = index_entry(index, file, position).map(time_in_index);
            let modified = if checkout.touched.contains(&file.path) { modified(&checkout.top, file) } else { noted }?;
            Some(FileTime { file, modified, is_in_index: noted == Some(modified) })
        };
        Ok(checkout.files.par_iter().enumerate().filter_map(stamp).collect())
    }

    /// The files that git neither tracks nor ignores.
    pub fn untracked(&self) -> Result<Vec<String>> {
        const ATTEMPT: &str = "cannot list the untracked files";
        let index = self.git.index_or_empty().context(ATTEMPT)?;
        let options = self.git.dirwalk_options().context(ATTEMPT)?.emit_untracked(EmissionMode::Matching);
        let everything = Vec::<gix::bstr::BString>::new();
        let mut paths = Vec::new();
        for item in self.git.dirwalk_iter(index, everything, Default::default(), options).context(ATTEMPT)? {
            paths.push(item.context(ATTEMPT)?.entry.rela_path.to_string());
        }
        Ok(paths)
    }

    fn blob_id(&self, content: &[u8]) -> Result<Id> {
        gix::objs::compute_hash(self.git.object_hash(), gix::objs::Kind::Blob, content).context("cannot hash a file")
    }
}

/// Compares files by their content.
struct Comparer<'a> {
    repo: &'a Repo,
    top: &'a Path,
    index: &'a State,
    /// Loaded when the first file needs them.
    filters: Option<gix::filter::Pipeline<'a>>,
}

impl Comparer<'_> {
    fn compare(&mut self, file: &TreeFile) -> Result<OnDisk> {
        let location = location_of(self.top, file);
        if file.is_submodule {
            let is_changed = |found: Submodule| found.commit != file.id || !found.checkout.edits.is_empty();
            let is_edited = file.id.is_null() || open_submodule(&location)?.is_some_and(is_changed);
            return Ok(if is_edited { OnDisk::Edited(Vec::new()) } else { OnDisk::Unchanged });
        }
        if let Ok(target) = location.read_link() {
            return self.holding(file, target.into_os_string().into_encoded_bytes());
        }
        if !location.is_file() {
            return Ok(if is_left_out(file, self.index) { OnDisk::Unchanged } else { OnDisk::Gone });
        }
        let raw = std::fs::read(&location).context(&file.path)?;
        let metadata = gix::index::fs::Metadata::from_path_no_follow(&location).context(&file.path)?;
        if metadata.is_executable() != file.is_executable && self.repo.config_flag("core.fileMode") {
            return Ok(OnDisk::Edited(raw));
        }
        if self.repo.blob_id(&raw)? == file.id {
            return Ok(OnDisk::Unchanged);
        }
        let stored = self.as_git_would_store(file, &raw)?;
        self.holding(file, stored)
    }

    fn holding(&self, file: &TreeFile, content: Vec<u8>) -> Result<OnDisk> {
        let is_same = self.repo.blob_id(&content)? == file.id;
        Ok(if is_same { OnDisk::Unchanged } else { OnDisk::Edited(content) })
    }

    /// Line endings and large-file pointers differ on disk without being edits.
    fn as_git_would_store(&mut self, file: &TreeFile, raw: &[u8]) -> Result<Vec<u8>> {
        let filters = match &mut self.filters {
            Some(filters) => filters,
            empty => empty.insert(self.repo.git.filter_pipeline(None).context("cannot read git's attributes")?.0),
        };
        let mut converted =
            filters.convert_to_git(raw, &file.git_path().to_path_lossy(), self.index).context(&file.path)?;
        let mut stored = Vec::new();
        converted.read_to_end(&mut stored).context(&file.path)?;
        Ok(stored)
    }
}

fn location_of(top: &Path, file: &TreeFile) -> PathBuf {
    // With its room made at once, as this is asked of every tracked file.
    let mut location = PathBuf::with_capacity(top.as_os_str().len() + file.git_path().len() + 1);
    location.extend([top, &file.git_path().to_path_lossy()]);
    location
}

/// For a submodule, that of its newest file.
fn modified(top: &Path, file: &TreeFile) -> Option<Timestamp> {
    let location = location_of(top, file);
    if file.is_submodule {
        return Some(open_submodule(&location).ok()??.checkout.untouched_since);
    }
    location.symlink_metadata().ok()?.modified().ok()?.try_into().ok()
}

fn time_in_index(entry: &gix::index::Entry) -> Timestamp {
    let stat::Time { secs, nsecs } = entry.stat.mtime;
    Timestamp::new(secs.into(), nsecs.try_into().unwrap_or(0)).unwrap_or(Timestamp::MAX)
}

/// The files that the index has and the commit lacks. Their ids match no content.
fn newly_staged(committed: &[TreeFile], index: &State) -> Vec<TreeFile> {
    let mut staged = Vec::new();
    for (position, entry) in index.entries().iter().enumerate() {
        let is_in_its_place = committed.get(position).is_some_and(|file| file.git_path() == entry.path(index));
        if is_in_its_place || entry.mode.is_sparse() {
            continue;
        }
        let file = TreeFile::new(entry.path(index).to_vec(), Id::null(entry.id.kind()));
        if committed.binary_search_by(|known| known.path.cmp(&file.path)).is_err() {
            staged.push(TreeFile { is_submodule: entry.mode.is_submodule(), ..file });
        }
    }
    staged
}

/// The file's entry. The index mostly lists just the commit's files, so its `position` among those is tried first.
fn index_entry<'i>(index: &'i State, file: &TreeFile, position: usize) -> Option<&'i gix::index::Entry> {
    let is_its_own =
        |entry: &&gix::index::Entry| entry.stage() == Stage::Unconflicted && entry.path(index) == file.git_path();
    index.entries().get(position).filter(is_its_own).or_else(|| index.entry_by_path(file.git_path()))
}

/// True if the index holds the commit's version and the file has not been touched since.
fn is_surely_unchanged(top: &Path, file: &TreeFile, index: &State, position: usize) -> bool {
    let Some(entry) = index_entry(index, file, position) else { return false };
    let is_executable = entry.mode == Mode::FILE_EXECUTABLE;
    let options = stat::Options { use_nsec: true, ..Default::default() };
    if entry.id != file.id
        || file.is_submodule
        || is_executable != file.is_executable
        || entry.stat.is_racy(index.timestamp(), options)
    {
        return false;
    }
    let Ok(metadata) = gix::index::fs::Metadata::from_path_no_follow(&location_of(top, file)) else { return false };
    Stat::from_fs(&metadata).is_ok_and(|stat| stat.matches(&entry.stat, options))
}

/// Whether a sparse checkout leaves the file, or a folder around it, out.
fn is_left_out(file: &TreeFile, index: &State) -> bool {
    let path = file.git_path();
    let folders = path.find_iter("/").map(|end| &path[..=end]);
    let mut entries = folders.chain([path]).filter_map(|path| index.entry_by_path(path));
    entries.any(|entry| entry.flags.contains(Flags::SKIP_WORKTREE))
}

struct Submodule {
    repo: Repo,
    commit: Id,
    checkout: Checkout,
}

/// `None` if it is not checked out.
fn open_submodule(location: &Path) -> Result<Option<Submodule>> {
    if !location.join(".git").exists() {
        return Ok(None);
    }
    let git = gix::open(location).context(format_args!("cannot open the submodule {}", location.display()))?;
    let submodule = Repo::new(git)?;
    let commit = submodule.commit("HEAD")?;
    Ok(Some(Submodule { commit, checkout: submodule.checkout(commit)?, repo: submodule }))
}
