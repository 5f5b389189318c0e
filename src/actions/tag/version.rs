//! Whether a new tag's version is the right one. This catches slips, and is no part of an audit.

use crate::actions::bump::stated_versions;
use crate::bump::StatedVersion;
use crate::error::Result;
use crate::release::{Assessment, History, Obstacle};
use crate::repo::Repo;
use crate::versions::{SplitTag, Version};

/// Why the tag's version is wrong: it is not above the predecessor's, or a manifest states another.
pub(super) fn wrong_version(repo: &Repo, history: &History, assessment: &Assessment) -> Result<Option<Obstacle>> {
    let target = &assessment.target;
    let Some((name, project)) = target.name().zip(history.terms().projects.get(&target.project)) else {
        return Ok(None);
    };
    let Some(own) = project.tags.split(name).filter(|_| assessment.entered.is_none()) else { return Ok(None) };
    // The ledger puts equal numbers in its own order, and knows no version from before adoption.
    if let Some(last) =
        assessment.predecessor.as_ref().filter(|last| history.graph.is_before(last.commit, target.commit))
    {
        // A team that changes its prefix may start its numbers afresh. A `v` is no such change.
        let is_comparable = |last: &SplitTag| last.prefix.trim_end_matches('v') == own.prefix.trim_end_matches('v');
        let comparable = project.tags.split(&last.name).filter(is_comparable);
        let stands = !history.is_withdrawn(&target.project, Some(&last.name), &[last.commit])?;
        if stands && comparable.is_some_and(|last| !own.version.may_follow(&last.version)) {
            return Ok(Some(Obstacle::VersionNotAbove { last: last.name.clone() }));
        }
    }
    let files = history.source.settings(target.commit)?;
    let Some(loaded) = files.valid_criteria(&target.project) else { return Ok(None) };
    let folders = stated_versions(repo, target.commit, &loaded.criteria)?;
    Ok(differing(&folders, &own.version).map(Obstacle::VersionDiffers))
}

/// A stated version that does not fit the tag's. The manifests in one folder must all fit. Where there are several
/// folders, one will do.
fn differing(folders: &[Vec<StatedVersion>], version: &Version) -> Option<StatedVersion> {
    let misfit = |stated: &&StatedVersion| Version::parse(&stated.version).is_some_and(|stated| !version.fits(&stated));
    let mut first_misfit = None;
    for stated in folders {
        // A folder with no misfit settles it.
        let of_folder = stated.iter().find(misfit)?;
        first_misfit = first_misfit.or(Some(of_folder));
    }
    first_misfit.cloned()
}
