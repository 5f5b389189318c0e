//! Proposes `release.tags` and `release.bump` from the tags and the files that are there.

use std::collections::BTreeSet;
use std::path::Path;

use super::sources::is_shipped;
use crate::bump::{Ecosystem, FileKind, MAX_BYTES, Manifest, ManifestSet, is_named_changelog, kind_of};
use crate::error::Result;
use crate::repo::Repo;
use crate::versions::SplitTag;

/// How a team names its tags today shows in this many of the newest.
pub(super) const RECENT_TAGS: usize = 10;
const SAMPLE_FOLDERS: [&str; 8] =
    ["test", "tests", "fixtures", "__fixtures__", "testdata", "examples", "node_modules", "vendor"];

/// A tag that looks like a version.
pub struct VersionTag {
    pub name: String,
    pub prefix: String,
}

/// The tags that look like versions, newest first.
pub(super) fn version_tags(repo: &Repo) -> Result<Vec<VersionTag>> {
    let mut dated = Vec::new();
    for tag in repo.tags()? {
        if let Some(SplitTag { prefix, version }) = SplitTag::guess(&tag.name) {
            let order = (repo.commit_time(tag.commit)?, version.numbers);
            dated.push((order, VersionTag { prefix: prefix.to_owned(), name: tag.name.clone() }));
        }
    }
    dated.sort_by(|(a, _), (b, _)| b.cmp(a));
    Ok(dated.into_iter().map(|(_, tag)| tag).collect())
}

pub(super) fn pattern_for(prefix: &str) -> String {
    format!("{}[0-9]*", globset::escape(prefix))
}

/// The usual prefix among the newest tags. If some of them have a `v` and some do not, both count.
pub fn tag_pattern(tags: &[&VersionTag]) -> Option<String> {
    let recent: Vec<_> = tags.iter().take(RECENT_TAGS).map(|tag| tag.prefix.as_str()).collect();
    let stem_of = |prefix: &str| prefix.trim_end_matches('v').to_owned();
    let kin_of = |prefix: &str| recent.iter().filter(|other| stem_of(other) == stem_of(prefix)).collect::<Vec<_>>();
    // Of equals, `max_by_key` takes the last, which is the newest here.
    let usual = recent.iter().rev().max_by_key(|prefix| kin_of(prefix).len())?;
    let patterns: BTreeSet<_> = kin_of(usual).into_iter().map(|prefix| pattern_for(prefix)).collect();
    Some(match Vec::from_iter(patterns).as_slice() {
        [only] => only.clone(),
        several => format!("{{{}}}", several.join(",")),
    })
}

/// Whether the file ships, and lies in no folder of tests, samples or dependencies.
pub(super) fn is_own_code(path: &str) -> bool {
    is_shipped(path) && !path.split('/').any(|folder| SAMPLE_FOLDERS.contains(&folder))
}

/// The manifests on disk, less those of samples.
pub(super) fn read_workspace(top: &Path, paths: &[&str]) -> ManifestSet {
    let read = |path: &&str| {
        if !matches!(kind_of(path), FileKind::Manifest(format) if !format.is_lock()) {
            return None;
        }
        let location = top.join(path);
        let metadata = location.symlink_metadata().ok()?;
        if !metadata.is_file() || metadata.len() > MAX_BYTES {
            return None;
        }
        let bytes = std::fs::read(location).ok()?;
        Some((path.to_string(), Manifest::read(path, &bytes)?))
    };
    ManifestSet(paths.iter().filter(|path| is_own_code(path)).filter_map(read).collect())
}

/// `packages/web/package.json` gives `packages/*/package.json`, so that a later package is covered too.
fn widened(path: &str) -> String {
    let mut parts: Vec<_> = path.split('/').map(globset::escape).collect();
    if let [.., folder, name] = parts.as_mut_slice() {
        *folder = "*".into();
        if let Some((_, ending)) = name.rsplit_once('.').filter(|(_, ending)| ending.ends_with("proj")) {
            *name = format!("*.{ending}");
        }
    }
    parts.join("/")
}

/// The patterns for `release.bump`: the manifests, their lock files and the changelogs.
pub(super) fn bump_patterns(workspace: &ManifestSet, paths: &[&str]) -> Vec<String> {
    // In these, a manifest with no version may still get one, or refer to the others.
    let has_version = |path: &str, manifest: &Manifest| {
        workspace.version_in(path).is_some() || [Ecosystem::Npm, Ecosystem::Cargo].contains(&manifest.ecosystem)
    };
    let manifests: Vec<_> = workspace.0.iter().filter(|(path, manifest)| has_version(path, manifest)).collect();
    let folder_of = |path: &str| path[..path.rfind('/').map_or(0, |slash| slash + 1)].to_owned();
    let folders: BTreeSet<_> = manifests.iter().map(|(path, _)| folder_of(path)).chain([String::new()]).collect();
    let mut listed: BTreeSet<_> = manifests.iter().map(|(path, _)| widened(path)).collect();
    for path in paths.iter().filter(|path| folders.contains(&folder_of(path))) {
        let is_wanted = match kind_of(path) {
            FileKind::Manifest(format) => {
                format.is_lock() && manifests.iter().any(|(_, manifest)| manifest.ecosystem == format.ecosystem)
            }
            FileKind::Changelog => is_named_changelog(path),
            FileKind::Text => false,
        };
        listed.extend(is_wanted.then(|| widened(path)));
    }
    for path in paths {
        let is_directly_in_docs = path.strip_prefix("docs/").is_some_and(|name| !name.contains('/'));
        if is_directly_in_docs && matches!(kind_of(path), FileKind::Changelog) {
            listed.insert(globset::escape(path));
        }
    }
    // Changesets deletes its notes, and starts a changelog in each package.
    if paths.contains(&".changeset/config.json") {
        listed.extend(folders.iter().map(|folder| widened(&format!("{folder}CHANGELOG.md"))));
        listed.insert(".changeset/*.md".into());
    }
    listed.into_iter().collect()
}
