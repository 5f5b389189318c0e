//! Whether a new tag's version is the right one. This catches slips, and is no part of an audit.

use std::collections::BTreeMap;

use crate::actions::bump::workspace_in;
use crate::bump::{StatedVersion, Workspace};
use crate::error::Result;
use crate::patterns::PathPatterns;
use crate::repo::{Id, Repo};
use crate::trust::{History, Obstacle, TaggedProject, last_on_line};
use crate::versions::{Version, Versioned};

pub(super) fn wrong_version(
    repo: &Repo,
    history: &History,
    commit: Id,
    project: &TaggedProject,
    name: &str,
) -> Result<Option<Obstacle>> {
    let Some(own) = project.pattern.split(name) else { return Ok(None) };
    if let Some(last) = last_on_line(history, commit, &project.name, &project.pattern)? {
        // A team that changes its prefix may start its numbers afresh. A `v` is no such change.
        let is_comparable = |last: &Versioned| last.prefix.trim_end_matches('v') == own.prefix.trim_end_matches('v');
        let comparable = project.pattern.split(&last.name).filter(is_comparable);
        if comparable.is_some_and(|last| !own.version.may_follow(&last.version)) {
            return Ok(Some(Obstacle::VersionNotAbove { last: last.name.clone() }));
        }
    }
    let settings = history.source().settings(commit)?;
    let Some(described) = settings.projects.get(&project.name).filter(|described| !described.bump.is_empty()) else {
        return Ok(None);
    };
    let workspace = workspace_in(repo, commit, |path| described.bump.has(path))?;
    let paths = settings.valid_criteria(&project.name).map_or(&[][..], |loaded| &loaded.criteria.paths);
    Ok(differing(&workspace, paths, &own.version).map(Obstacle::VersionDiffers))
}

/// The manifests in the project's topmost folder must all fit. Where there are several such folders, one will do.
fn differing(workspace: &Workspace, paths: &[String], version: &Version) -> Option<StatedVersion> {
    let own = PathPatterns::new(paths);
    // The first of a project's `paths` is its own folder, and any others are those of what it uses.
    let first = PathPatterns::new(paths.get(..1).unwrap_or_default());
    let has_first = workspace.0.keys().any(|path| first.matches(path));
    let is_own = |path: &str| paths.is_empty() || if has_first { first.matches(path) } else { own.matches(path) };

    let mut folders = BTreeMap::<(usize, &str), Vec<StatedVersion>>::new();
    let mut has_private_top = false;
    for (path, manifest) in workspace.0.iter().filter(|(path, _)| is_own(path)) {
        let is_real =
            |stated: &StatedVersion| Version::parse(&stated.version).is_some_and(|version| !version.is_placeholder());
        let folder = path.rsplit_once('/').map_or("", |(folder, _)| folder);
        has_private_top |= folder.is_empty() && manifest.is_private();
        if let Some(stated) = workspace.version_in(path).filter(is_real) {
            folders.entry((path.matches('/').count(), folder)).or_default().push(stated);
        }
    }
    let &(top, _) = folders.keys().next()?;
    // The private top of a workspace often keeps a version that nobody moves.
    folders.retain(|(depth, _), _| *depth == top || has_private_top);
    let misfit = |stated: &&StatedVersion| Version::parse(&stated.version).is_some_and(|stated| !version.fits(&stated));
    let misfits: Option<Vec<_>> = folders.values().map(|stated| stated.iter().find(misfit)).collect();
    misfits?.first().copied().cloned()
}
