//! Where a tag such as `v1`, which only points at a release, may be put.

use super::assess::assess;
use super::assessment::{Assessment, Occasion};
use super::history::History;
use super::settle::settle;
use super::snapshot::Tag;
use crate::error::Result;
use crate::versions::may_float_over;

/// Whether a tag that is being made or moved is a floating tag, and what it then depends on.
pub enum Floating {
    /// It is judged like any other tag.
    No,
    /// It is allowed if this release is releasable.
    Over(Box<Assessment>),
    /// It floats, or looks as if it did, and its commit has no longer release.
    OverNothing,
}

/// `old` is the tag of that name that it replaces.
pub fn judge_floating(history: &History, tag: &Tag, old: Option<&Tag>) -> Result<Floating> {
    let floats = |tag: &Tag| history.entry(tag.commit).is_some_and(|entry| !entry.floated_over(tag).is_empty());
    if old.is_some_and(|old| !floats(old)) {
        return Ok(Floating::No);
    }
    let mut assessments = Vec::new();
    for release in settle(history, tag.commit)?.floated_over(tag) {
        let occasion = if release.tag.is_arriving { Occasion::Push } else { Occasion::Audit };
        assessments.push(assess(history, release.clone().into(), occasion)?);
    }
    if let Some(best) = assessments.into_iter().max_by_key(Assessment::is_releasable) {
        return Ok(Floating::Over(Box::new(best)));
    }
    // A real v1.2 comes before v1.2.1.
    let mut longer = history.releases().into_iter().filter(|release| may_float_over(&tag.name, &release.tag.name));
    let follows_longer =
        !tag.has_own_pins && longer.any(|release| history.graph().is_before(release.tag.commit, tag.commit));
    Ok(if old.is_some() || follows_longer { Floating::OverNothing } else { Floating::No })
}
