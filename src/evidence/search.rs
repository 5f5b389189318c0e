//! What one pattern matches on disk.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use globset::GlobMatcher;

use super::kind::EvidenceRole;
use super::limits;
use crate::error::{Context, Error, Result};
use crate::patterns;

const GLOB_MARKS: [char; 4] = ['*', '?', '[', '{'];

/// Everything under a folder but `.git`. Links are listed and not followed.
pub fn walk(folder: &Path, depth: usize) -> impl Iterator<Item = walkdir::Result<walkdir::DirEntry>> + use<> {
    walkdir::WalkDir::new(folder)
        .min_depth(1)
        .max_depth(depth)
        .into_iter()
        .filter_entry(|entry| entry.file_name() != ".git")
}

/// Whether the file has one of the `endings`. An empty list takes every file.
fn has_report_ending(path: &Path, endings: &[&str]) -> bool {
    let extension = path.extension().unwrap_or_default();
    endings.is_empty() || endings.iter().any(|known| extension.eq_ignore_ascii_case(known))
}

/// Whether `expand` would find a file at a path, for a file that is no longer there.
pub fn matcher(pattern: &str, input: EvidenceRole) -> Result<impl Fn(&str) -> bool> {
    let glob = patterns::glob(pattern).context(pattern)?.compile_matcher();
    Ok(move |path: &str| {
        let is_in_folder = pattern == "." || Path::new(path).starts_with(pattern);
        path == pattern || glob.is_match(path) || (is_in_folder && has_report_ending(Path::new(path), input.endings))
    })
}

/// A search of one folder.
struct FolderSearch<'a> {
    start: PathBuf,
    /// The pattern below `start`. With `None`, every file with one of the `endings` is taken.
    glob: Option<GlobMatcher>,
    endings: &'a [&'a str],
    depth: usize,
    fence: Option<&'a Path>,
}

impl FolderSearch<'_> {
    fn takes(&self, path: &Path) -> bool {
        match &self.glob {
            Some(glob) => path.strip_prefix(&self.start).is_ok_and(|relative| glob.is_match(relative)),
            None => has_report_ending(path, self.endings),
        }
    }

    /// The files that match, and then each linked folder that hides a report, so that reading can refuse it.
    fn run(&self) -> walkdir::Result<Vec<PathBuf>> {
        let (mut found, mut links) = (Vec::new(), Vec::new());
        for entry in walk(&self.start, self.depth) {
            let entry = entry?;
            if entry.path_is_symlink() && entry.path().is_dir() {
                links.push(entry);
            } else if !entry.file_type().is_dir() && self.takes(entry.path()) {
                found.push(entry.into_path());
            }
            if found.len() > limits::FILES {
                break;
            }
        }
        // Workspaces link to each package many times over.
        let mut targets = BTreeSet::new();
        links.retain(|link| targets.insert((dunce::canonicalize(link.path()).ok(), link.file_name().to_owned())));
        found.sort_unstable_by(|one, other| one.as_os_str().cmp(other.as_os_str()));
        links.retain(|link| self.hides_report(link, &found));
        Ok(found.into_iter().chain(links.into_iter().map(walkdir::DirEntry::into_path)).collect())
    }

    /// Whether a report that the pattern matches can be reached only through this linked folder. `found` is sorted as text.
    fn hides_report(&self, link: &walkdir::DirEntry, found: &[PathBuf]) -> bool {
        let Ok(target) = dunce::canonicalize(link.path()) else { return false };
        if require_inside(&target, self.fence).is_err() {
            return true;
        }
        if link.depth() == self.depth {
            return false;
        }
        let behind = walk(&target, self.depth - link.depth()).flatten().filter(|entry| !entry.file_type().is_dir());
        let is_found = |path: &Path| found.binary_search_by_key(&path.as_os_str(), |each| each.as_os_str()).is_ok();
        behind.filter(|entry| !is_found(entry.path())).any(|entry| {
            entry.path().strip_prefix(&target).is_ok_and(|relative| self.takes(&link.path().join(relative)))
        })
    }
}

/// What a pattern from the criteria matches on disk under `root`.
pub fn matches(root: &Path, pattern: &str, role: EvidenceRole) -> Result<Vec<PathBuf>> {
    expand(root, &patterns::tidy(pattern), role.endings, None)
}

/// What a pattern matches, links and pipes included: reading refuses those by name.
pub(super) fn expand(base: &Path, pattern: &str, endings: &[&str], fence: Option<&Path>) -> Result<Vec<PathBuf>> {
    let is_literal = !pattern.contains(GLOB_MARKS) || base.join(pattern).symlink_metadata().is_ok();
    let fixed_length = match pattern.find(GLOB_MARKS) {
        Some(mark) if !is_literal => pattern[..mark].rfind('/').map_or(0, |slash| slash + 1),
        _ => pattern.len(),
    };
    let (fixed, rest) = pattern.split_at(fixed_length);
    let start = base.join(fixed);
    let nearest_existing = start.ancestors().find_map(|folder| dunce::canonicalize(folder).ok());
    if let Some(real) = nearest_existing {
        require_inside(&real, fence)?;
    }
    if !start.is_dir() {
        return Ok(match in_real_folder(&start) {
            Some(file) if is_literal && file.symlink_metadata().is_ok() => vec![file],
            _ => Vec::new(),
        });
    }
    let search = FolderSearch {
        start: dunce::canonicalize(&start).context(start.display())?,
        glob: if is_literal { None } else { Some(patterns::glob(rest).context(pattern)?.compile_matcher()) },
        endings,
        depth: if is_literal || rest.contains("**") { usize::MAX } else { rest.matches('/').count() + 1 },
        fence,
    };
    let found = search.run().context(format_args!("cannot search for {pattern}"));
    found.map_err(|error| error.next("Make that folder readable, or narrow the pattern."))
}

/// Resolves the links on the way to a file, but not the file itself. `None` if its folder is not there.
fn in_real_folder(path: &Path) -> Option<PathBuf> {
    let folder = dunce::canonicalize(path.parent()?).ok()?;
    Some(folder.join(path.file_name()?))
}

/// Fails if there is a `fence`, and the path lies outside that folder.
pub(super) fn require_inside(path: &Path, fence: Option<&Path>) -> Result<()> {
    match fence.is_none_or(|fence| path.starts_with(fence)) {
        true => Ok(()),
        false => Err(Error::new("some evidence lies outside the repository, which this server does not read")
            .next("Move it inside, or use the command line.")),
    }
}
