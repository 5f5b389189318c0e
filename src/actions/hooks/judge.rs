//! Which changes of tags are allowed. All three hooks ask here.

use std::sync::Arc;

use crate::error::Result;
use crate::release::{Assessment, History, Obstacle, Tag, TagClass, Target, assess};

/// A tag that is being made, moved or deleted.
pub struct TagChange {
    pub name: String,
    /// `None` if it is deleted, or is to point at something that is no commit.
    pub new: Option<Arc<Tag>>,
    pub is_deletion: bool,
    /// A tag of this name is there already.
    pub replaces: bool,
    /// The tag that is there already, if its commit is in this repository.
    pub old: Option<Arc<Tag>>,
}

/// What stops a change, and the release that it is about.
pub struct Stop {
    pub target: Option<Target>,
    pub obstacle: Obstacle,
}

impl From<Obstacle> for Stop {
    fn from(obstacle: Obstacle) -> Self {
        Self { target: None, obstacle }
    }
}

impl From<Assessment> for Stop {
    fn from(assessment: Assessment) -> Self {
        Self { obstacle: assessment.first_obstacle(), target: Some(assessment.target) }
    }
}

/// What stops this change of a tag. `None` if it is allowed.
pub fn judge(history: &History, change: &TagChange) -> Result<Option<Stop>> {
    // A hooks folder may be shared with repositories that do not use this tool.
    if history.root().is_none() {
        return Ok(None);
    }
    let old_class = match &change.old {
        Some(old) => history.classify(old)?.map(|classed| classed.class),
        None => None,
    };
    let is_release_name = history.is_release_name(&change.name);
    let was_release = match change.old {
        Some(_) => matches!(old_class, Some(TagClass::Release | TagClass::BeforeAdoption)),
        None => change.replaces && is_release_name,
    };
    if was_release {
        return Ok(Some(Obstacle::TagMoved { entered: None }.into()));
    }
    let Some(tag) = &change.new else {
        // A tag on a blob would still read as a release.
        return Ok((!change.is_deletion && is_release_name).then(|| Obstacle::NotARelease.into()));
    };
    let Some(classed) = history.classify(tag)? else { return judge_unknown_project(history, tag) };
    match classed.class {
        TagClass::PreRelease => Ok(None),
        TagClass::Floating => judge_floating(history, tag, change.replaces),
        TagClass::BeforeAdoption if !change.replaces && (history.lists_before_adoption(tag) || !tag.is_arriving) => {
            Ok(None)
        }
        _ if change.replaces => Ok(Some(Obstacle::FloatsOverNothing { name: tag.name.clone() }.into())),
        _ => {
            let assessment = assess(history, Target::tag(tag.clone(), classed.project))?;
            Ok((!is_accounted_for(history, &assessment, tag)).then(|| assessment.into()))
        }
    }
}

/// Whether the tag verifies, or the ledger already says that it does not. Both are allowed, so that a repository
/// can be moved whole.
fn is_accounted_for(history: &History, assessment: &Assessment, tag: &Tag) -> bool {
    let entered = history.state.release(&tag.name);
    if entered.is_some_and(|release| release.commit != tag.commit) {
        return false;
    }
    let is_named = assessment.withdrawals().any(|withdrawn| withdrawn.body.names.contains(&tag.name));
    let is_withdrawn = is_named || (entered.is_some() && assessment.is_withdrawn());
    assessment.is_releasable() || is_withdrawn || history.acknowledged_by(tag).is_some()
}

/// Stops a tag whose name only the commit's own files claim, for a project or a pattern that nobody has approved.
fn judge_unknown_project(history: &History, tag: &Tag) -> Result<Option<Stop>> {
    let files = history.source.settings(tag.commit)?;
    let is_claimed = files.projects.values().any(|project| project.tags.is_release(&tag.name));
    let was_claimed = history.state.past.iter().any(|agreed| agreed.terms.project_of(&tag.name).is_some());
    Ok((is_claimed && !was_claimed).then(|| history.name_mismatch().into()))
}

/// A floating tag, such as `v1`, is allowed if one of the releases that it points at verifies.
fn judge_floating(history: &History, tag: &Tag, replaces: bool) -> Result<Option<Stop>> {
    let mut stop = None;
    for longer in history.floated_over(tag) {
        let Some(classed) = history.classify(longer)? else { continue };
        let assessment = assess(history, Target::tag(classed.tag, classed.project))?;
        if assessment.is_releasable() || (assessment.is_before_adoption() && !replaces) {
            return Ok(None);
        }
        stop = Some(assessment.into());
    }
    Ok(stop)
}
