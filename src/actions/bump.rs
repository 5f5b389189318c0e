//! Reads a version bump from git, or from the working tree.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::bump::{
    BumpFault, BumpFaultCause, BumpFiles, BumpedFile, FileKind, MAX_BYTES, Manifest, ManifestEdit, ManifestSet,
    StatedVersion, TextEdit, compare_manifests, compare_texts, first_other_change, foreign_follower,
};
use crate::criteria::{self, Criteria};
use crate::error::{Error, Result};
use crate::patterns::PathPatterns;
use crate::provenance::TestedBump;
use crate::repo::{Checkout, Id, Repo, TreeDifference, TreeFile};
use crate::versions::Version;

/// The files that `commit` bumps, or why it is no bump of `parent`. The outer error is the repository's.
pub fn between(repo: &Repo, parent: Id, commit: Id, listed: &BumpFiles) -> Result<Result<Vec<BumpedFile>, BumpFault>> {
    let read = |file: &TreeFile| repo.blob_within(file.id, MAX_BYTES);
    judge(repo, parent, listed, &*repo.differences(parent, commit)?, read)
}

/// As `between`, for the uncommitted edits on top of `commit`.
fn uncommitted(
    repo: &Repo,
    commit: Id,
    checkout: &Checkout,
    listed: &BumpFiles,
) -> Result<Result<Vec<BumpedFile>, BumpFault>> {
    let committed = repo.files(repo.tree_of(commit)?)?;
    let find = |files: &[TreeFile], path: &String| {
        files.binary_search_by(|file| file.path.cmp(path)).ok().map(|index| files[index].clone())
    };
    let differences = checkout.edits.keys();
    let differences = differences
        .map(|path| (path.clone(), TreeDifference { old: find(&committed, path), new: find(&checkout.files, path) }));
    let read = |file: &TreeFile| {
        let content = checkout.edits.get(&file.path).cloned().flatten();
        Ok(content.filter(|bytes| bytes.len() as u64 <= MAX_BYTES))
    };
    judge(repo, commit, listed, &differences.collect(), read)
}

/// Whether these differences are a bump of `parent`. `read_new` gives `None` for a file that is too large.
fn judge(
    repo: &Repo,
    parent: Id,
    listed: &BumpFiles,
    differences: &BTreeMap<String, TreeDifference>,
    read_new: impl Fn(&TreeFile) -> Result<Option<Vec<u8>>>,
) -> Result<Result<Vec<BumpedFile>, BumpFault>> {
    let (mut edits, mut texts, mut changelogs) = (Vec::new(), Vec::new(), Vec::new());
    for (path, TreeDifference { old, new }) in differences {
        let refuse = |cause| Ok(Err(BumpFault::of_file(path, cause)));
        let is_regular = old.iter().chain(new).all(|file| !file.is_link && !file.is_submodule);
        let contents = |old: &TreeFile, new| Ok::<_, Error>(repo.blob_within(old.id, MAX_BYTES)?.zip(read_new(new)?));
        match (listed.kind_of(path).filter(|_| !criteria::is_settings_file(path)), old, new) {
            (None, Some(old), Some(new)) if is_regular => {
                let line = contents(old, new)?.and_then(|(old, new)| first_other_change(&old, &new, &[]));
                return Ok(Err(BumpFault { line, ..BumpFault::of_file(path, BumpFaultCause::NotListed) }));
            }
            (None, ..) => return refuse(BumpFaultCause::NotListed),
            _ if !is_regular => return refuse(BumpFaultCause::NotAnEdit),
            (_, Some(old), Some(new)) if old.is_executable != new.is_executable => {
                return refuse(BumpFaultCause::NotAnEdit);
            }
            (Some(FileKind::Changelog), ..) => changelogs.push(BumpedFile::plain(path)),
            (Some(kind), Some(old), Some(new)) => {
                let Some((old, new)) = contents(old, new)? else { return refuse(BumpFaultCause::TooLarge) };
                match kind {
                    FileKind::Manifest(format) => edits.push(ManifestEdit { path: path.clone(), format, old, new }),
                    _ => texts.push(TextEdit { path: path.clone(), old, new }),
                }
            }
            (Some(_), ..) => return refuse(BumpFaultCause::NotAnEdit),
        }
    }
    let unchanged = || manifests_in(repo, parent, |path| listed.has(path) && !differences.contains_key(path));
    let manifests = match compare_manifests(&edits, unchanged)? {
        Ok(manifests) => manifests,
        Err(fault) => return Ok(Err(fault)),
    };
    let is_pom = |path: &str| path.ends_with("pom.xml");
    if !listed.is_of_format_2
        && manifests.iter().any(|each| each.versions.is_some() && is_pom(&each.path))
        && let Some(fault) = foreign_follower(&workspace_in(repo, parent, |path| is_pom(path) && listed.has(path))?)
    {
        return Ok(Err(fault));
    }
    Ok(compare_texts(&texts, &manifests).map(|texts| [manifests, texts, changelogs].concat()))
}

/// The path and the bytes of each manifest that `is_wanted` takes. Lock files are left out.
fn manifests_in(repo: &Repo, commit: Id, is_wanted: impl Fn(&str) -> bool) -> Result<Vec<(String, Vec<u8>)>> {
    let is_manifest =
        |path: &str| matches!(crate::bump::kind_of(path), FileKind::Manifest(format) if !format.is_lock());
    let mut files = repo.files(repo.tree_of(commit)?)?;
    files.retain(|file| !file.is_submodule && is_wanted(&file.path) && is_manifest(&file.path));
    repo.fetch_missing(files.iter().map(|file| file.id))?;
    let mut manifests = Vec::new();
    for file in files {
        manifests.extend(repo.blob_within(file.id, MAX_BYTES)?.map(|bytes| (file.path, bytes)));
    }
    Ok(manifests)
}

/// The numbers of the version that the project's first manifest states.
pub(super) fn stated_version(repo: &Repo, commit: Id, criteria: &Criteria) -> Result<Option<Vec<u64>>> {
    let stated = stated_versions(repo, commit, criteria)?;
    Ok(stated.iter().flatten().find_map(|stated| Version::parse(&stated.version)).map(|version| version.numbers))
}

/// The versions in each of the project's topmost folders that has a manifest which `release.bump` lists.
pub(super) fn stated_versions(repo: &Repo, commit: Id, criteria: &Criteria) -> Result<Vec<Vec<StatedVersion>>> {
    let (listed, paths) = (BumpFiles::new(&criteria.release.bump), &criteria.paths);
    if listed.is_empty() {
        return Ok(Vec::new());
    }
    let workspace = workspace_in(repo, commit, |path| listed.has(path))?;
    let all_paths = PathPatterns::new(paths);
    // The first of a project's `paths` is its own folder, and any others are those of what it uses.
    let first_path = PathPatterns::new(paths.get(..1).unwrap_or_default());
    let first_has_manifest = workspace.0.keys().any(|path| first_path.matches(path));
    let own_paths = if first_has_manifest { &first_path } else { &all_paths };
    let is_own = |path: &str| paths.is_empty() || own_paths.matches(path);

    let mut folders = BTreeMap::<(usize, &str), Vec<StatedVersion>>::new();
    let mut has_private_top = false;
    for (path, manifest) in workspace.0.iter().filter(|(path, _)| is_own(path)) {
        let is_real =
            |stated: &StatedVersion| Version::parse(&stated.version).is_some_and(|version| !version.is_placeholder());
        let folder = path.rsplit_once('/').map_or("", |(folder, _)| folder);
        has_private_top |= folder.is_empty() && manifest.is_private();
        if let Some(stated) = workspace.version_in(path).filter(is_real) {
            let depth = path.matches('/').count();
            folders.entry((depth, folder)).or_default().push(stated);
        }
    }
    let least_depth = folders.keys().next().map(|&(depth, _)| depth);
    // The private top of a workspace often keeps a version that nobody moves.
    folders.retain(|(depth, _), _| Some(*depth) == least_depth || has_private_top);
    Ok(folders.into_values().collect())
}

fn workspace_in(repo: &Repo, commit: Id, is_wanted: impl Fn(&str) -> bool) -> Result<ManifestSet> {
    let manifests = manifests_in(repo, commit, is_wanted)?.into_iter();
    Ok(ManifestSet(
        manifests.filter_map(|(path, bytes)| Manifest::read(&path, &bytes).map(|read| (path, read))).collect(),
    ))
}

/// What the working tree has to do with a bump.
#[derive(Default)]
pub enum InCheckout {
    #[default]
    Nothing,
    /// HEAD is a bump of its parent.
    Committed(TestedBump),
    /// The uncommitted edits are a bump, and have been taken out of the checkout.
    Uncommitted(TestedBump),
    /// A listed file is edited, and the edits are no bump.
    Spoiled(BumpFault),
}

impl InCheckout {
    /// Where the uncommitted edits are a bump, it takes them out of `checkout`.
    pub fn find(repo: &Repo, commit: Id, checkout: &mut Arc<Checkout>, listed: &BumpFiles) -> Result<Self> {
        let since = |base, files: Vec<BumpedFile>| TestedBump {
            base,
            paths: files.into_iter().map(|file| file.path).collect(),
        };
        if checkout.edits.keys().any(|path| listed.has(path)) {
            return Ok(match uncommitted(repo, commit, checkout, listed)? {
                Ok(files) => {
                    let checkout = Arc::make_mut(checkout);
                    checkout.files = repo.files(repo.tree_of(commit)?)?;
                    checkout.edits.clear();
                    Self::Uncommitted(since(commit, files))
                }
                Err(fault) => Self::Spoiled(fault),
            });
        }
        let parents = repo.commit_parts(commit)?.parents;
        let [parent] = parents[..] else { return Ok(Self::Nothing) };
        if listed.is_empty() || !checkout.edits.is_empty() {
            return Ok(Self::Nothing);
        }
        match between(repo, parent, commit, listed)? {
            Ok(files) => Ok(Self::Committed(since(parent, files))),
            Err(_) => Ok(Self::Nothing),
        }
    }

    /// `None` unless there is a bump, committed or not.
    pub fn since(&self) -> Option<&TestedBump> {
        match self {
            Self::Committed(since) | Self::Uncommitted(since) => Some(since),
            Self::Nothing | Self::Spoiled(_) => None,
        }
    }
}
