//! Sends each target to the one of the two questions that fits it.

use super::assessment::{Assessment, Target};
use super::class::TagClass;
use super::history::History;
use super::obstacle::Obstacle;
use super::order::NextVersion;
use super::ready;
use super::verify::{add_withdrawals, verify};
use crate::digest::Digest;
use crate::error::Result;
use crate::repo::Id;
use crate::terms::ProjectName;

/// Answers "may this be released?" A name that has its entry is verified, and anything else is judged as new.
///
/// `status`, `tag`, the hooks, `sync`, `verify` and `log` all ask here, so that they give one answer. An error
/// means that the source could not be read.
pub fn assess(history: &History, target: Target) -> Result<Assessment> {
    let mut found = Assessment::of(target.clone(), history.root());
    if let Some(release) = target.name().and_then(|name| history.state.release(name)) {
        verify(history, release, &mut found)?;
        return Ok(found);
    }
    let class = match &target.tag {
        Some(tag) => history.classify(tag)?.map(|classed| classed.class),
        None => None,
    };
    let obstacle = match (history.root(), class) {
        (_, Some(TagClass::BeforeAdoption)) => Obstacle::BeforeAdoption,
        (None, _) => Obstacle::NoSigners,
        (Some(_), _) => return ready::judge(history, &target, None),
    };
    found.root = None;
    add_withdrawals(history, &mut found, &[target.commit])?;
    found.obstacles.push(obstacle);
    Ok(found)
}

/// Whether an entry that has not been published, for this tag and on this decision, is still ready.
pub fn judge_pending(history: &History, target: &Target, decision: Digest) -> Result<Assessment> {
    ready::judge(history, target, Some(decision))
}

/// Whether a commit is a verified release, or else whether it could become one with its next version.
pub fn status(history: &History, commit: Id, project: &ProjectName, next: NextVersion) -> Result<Assessment> {
    let mut failing = None;
    if !matches!(next, NextVersion::Named(_)) {
        for release in history.releases_on(commit)?.into_iter().filter(|release| release.project == *project) {
            let audit = assess(history, Target::tag(release.tag, release.project))?;
            if audit.is_releasable() {
                return Ok(audit);
            }
            failing.get_or_insert(audit);
        }
    }
    // A name that was withdrawn by itself leaves the commit free to take another.
    let as_new = assess(history, Target { next, ..Target::commit(commit, project.clone()) })?;
    Ok(match failing {
        Some(failing) if !as_new.is_releasable() || !failing.is_withdrawn() => failing,
        _ => as_new,
    })
}
