//! Whether a new tag would move the root, and so take authority from itself or from other releases.

use super::decision::Decision;
use super::history::History;
use super::load::load;
use super::pins::Pins;
use super::settle::settle;
use super::snapshot::Tag;
use crate::error::Result;

/// The root is worked out from the oldest releases. So a tag that follows none is tried out first.
pub(super) fn moves_root(history: &History, tag: &Tag, decision: &Decision) -> Result<bool> {
    let mut earlier = history.entries_at(history.graph().marks_before(tag.commit));
    let follows_release = earlier.any(|entry| entry.anchors().next().is_some());
    if follows_release && history.snapshot.viewpoint.trusted.is_empty() {
        return Ok(false);
    }
    let pins = Pins { decisions: vec![decision.id], ..Pins::default() };
    let Ok(trial) = load(history.snapshot.with_tag(Tag { pins, ..tag.clone() }))? else { return Ok(true) };
    if trial.roots().eq(history.roots()) {
        return Ok(false);
    }
    let stands = settle(&trial, tag.commit)?.decision(decision.id).is_some_and(|own| own.vouches());
    let others_stand = history.tagged().all(|entry| {
        let tried = trial.entry(entry.commit);
        entry.anchors().all(|release| tried.as_ref().is_some_and(|tried| tried.vouches_for(&release.project)))
    });
    Ok(!stands || !others_stand)
}
