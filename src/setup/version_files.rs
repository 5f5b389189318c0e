//! Finds the text files in which the project's version moves with each release.

use std::collections::BTreeSet;
use std::path::Path;

use super::release_keys::{RECENT_TAGS, VersionTag, is_own_code};
use crate::bump::{FileKind, MAX_BYTES, VersionMove, first_other_change, kind_of};
use crate::error::Result;
use crate::evidence::Tree;
use crate::repo::{Repo, TreeDifference};
use crate::versions::{SplitTag, Version};

/// The settings files of release tools. They name the files that the tool edits, and some hold the version themselves.
const TOOL_SETTINGS: [&str; 14] = [
    ".release-please-manifest.json",
    "release-please-config.json",
    ".bumpversion.cfg",
    ".bumpversion.toml",
    ".cz.toml",
    ".cz.json",
    ".cz.yaml",
    ".release-it.json",
    "release.toml",
    "lerna.json",
    "setup.cfg",
    "tbump.toml",
    "pyproject.toml",
    "Cargo.toml",
];
/// The usual names of files that hold a version, without their endings and in lower case.
const USUAL_NAMES: [&str; 8] =
    ["__init__", "__version__", "_version", "__about__", "version", "citation", "chart", "setup"];
/// Of the text files that a tag's commit changes, only so many are looked at.
const MOST_FILES: usize = 100;

fn is_text(path: &str) -> bool {
    matches!(kind_of(path), FileKind::Text) && !crate::criteria::is_settings_file(path)
}

/// The files in which the latest release commits moved the version to their tag's, and did nothing else.
pub(super) fn from_history(repo: &Repo, tags: &[VersionTag]) -> Result<BTreeSet<String>> {
    let mut found = BTreeSet::new();
    for tag in tags.iter().take(RECENT_TAGS) {
        let Some(SplitTag { version, .. }) = SplitTag::guess(&tag.name) else { continue };
        let commit = repo.commit(&format!("refs/tags/{}", tag.name))?;
        let Some(parent) =
            repo.commit_parts(commit)?.parents.into_iter().next().filter(|&parent| repo.has_commit(parent))
        else {
            continue;
        };
        let differences = repo.differences(parent, commit)?;
        for (path, TreeDifference { old, new }) in differences.iter().filter(|(path, _)| is_text(path)).take(MOST_FILES)
        {
            let read = |file: &Option<crate::repo::TreeFile>| repo.blob_within(file.as_ref()?.id, MAX_BYTES).ok()?;
            let Some((old, new)) = read(old).zip(read(new)) else { continue };
            let leads_to_tag = |moved: &VersionMove| Version::parse(&moved.to).is_some_and(|to| version.fits(&to));
            if let Some(moved) = VersionMove::seen_in(&old, &new).filter(leads_to_tag)
                && first_other_change(&old, &new, &[moved]).is_none()
            {
                found.insert(path.clone());
            }
        }
    }
    Ok(found)
}

/// The files that hold `version`, and that have a usual name for that, or that a release tool's settings name.
pub(super) fn from_settings(top: &Path, paths: &[&str], version: &str) -> BTreeSet<String> {
    let tree = Tree { checkout: Some(top), paths: paths.to_vec(), ..Tree::default() };
    let settings: Vec<_> = TOOL_SETTINGS.iter().filter_map(|name| tree.text(name)).collect();
    let is_in_path = |letter: char| letter.is_alphanumeric() || "._-/".contains(letter);
    let named: BTreeSet<_> = settings.iter().flat_map(|text| text.split(|letter| !is_in_path(letter))).collect();
    let holds_version = |path: &str| {
        let name = path.rsplit('/').next().unwrap_or(path).to_lowercase();
        let text = || tree.text(path).unwrap_or_default();
        if TOOL_SETTINGS.contains(&path) || named.contains(path) {
            return text().contains(version);
        }
        let is_usual = USUAL_NAMES.contains(&name.split('.').next().unwrap_or_default()) && is_own_code(path);
        is_usual && text().lines().any(|line| line.contains(version) && line.to_lowercase().contains("version"))
    };
    paths.iter().filter(|path| is_text(path) && holds_version(path)).map(|path| path.to_string()).collect()
}
