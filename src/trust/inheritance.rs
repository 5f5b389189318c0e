//! When a version bump rests on the decision of the commit before it.

use super::decision::Decision;
use super::entry::Entry;
use super::history::History;
use super::obstacle::Obstacle;
use super::order::came_later;
use super::settings::ProjectName;
use super::settle::settle;
use crate::bump::{Bumped, Cause, FileKind, Listed, NoBump};
use crate::error::Result;
use crate::repo::Id;

/// What lies between a commit and the decision that it inherits.
#[derive(Debug, Clone)]
pub struct Inherited {
    /// The commit that was decided.
    pub from: Id,
    /// Oldest first.
    pub files: Vec<Bumped>,
}

/// Reads each commit between the decision and the entry. The inner error is the first that is no bump.
pub fn inherit(history: &History, entry: &Entry, decision: &Decision) -> Result<Result<Inherited, Obstacle>> {
    let mut files = Vec::new();
    for pair in entry.down_to(decision).windows(2).rev() {
        let (child, parent) = (pair[0], pair[1].commit);
        let Some(project) = child.settings.projects.get(&decision.body.project) else { continue };
        let bumped = history.source().bump(parent, child.commit, &project.bump)?;
        match bumped.and_then(|bumped| within_anchor_s_list(decision, bumped)) {
            Ok(bumped) => files.extend(bumped),
            Err(fault) => return Ok(Err(Obstacle::NotABump { parent, fault })),
        }
    }
    Ok(Ok(Inherited { from: decision.commit, files }))
}

/// An edit of the list needs a sign-off, which a decision that is not yet a go will be asked for anyway.
fn within_anchor_s_list(decision: &Decision, bumped: Vec<Bumped>) -> Result<Vec<Bumped>, NoBump> {
    if decision.is_signed_off() || !decision.vouches() {
        return Ok(bumped);
    }
    let listed = decision.terms.criteria.as_ref().map(|loaded| Listed::new(&loaded.criteria.release.bump));
    match bumped.iter().find(|file| !listed.as_ref().is_some_and(|listed| listed.has(&file.path))) {
        Some(file) => Err(NoBump::of_file(&file.path, Cause::NotListedByAnchor)),
        None => Ok(bumped),
    }
}

/// Why a commit with no decision inherits none, if its parent has one and it looks meant as a bump.
pub(super) fn why_not(history: &History, entry: &Entry, project: &ProjectName) -> Result<Option<Obstacle>> {
    if let Some(decision) = entry.deciding(project).in_question(project).first() {
        return Ok(inherit(history, entry, decision)?.err());
    }
    let Some(parent) = history.graph().only_parent(entry.commit) else { return Ok(None) };
    let settings = history.source().settings(parent)?;
    let listed = settings.projects.get(project).map(|project| &project.bump).filter(|listed| !listed.is_empty());
    let Some(listed) = listed else { return Ok(None) };
    let changed = history.source().changed_paths(parent, entry.commit)?;
    let touches_manifest = changed.iter().any(|path| matches!(listed.kind_of(path), Some(FileKind::Manifest(_))));
    if !touches_manifest || settle(history, parent)?.deciding(project).ruling(project).is_none() {
        return Ok(None);
    }
    let fault = history.source().bump(parent, entry.commit, listed)?.err();
    Ok(fault.map(|fault| Obstacle::NotABump { parent, fault }))
}

/// A release that was made of one of the commits behind the bump, before the bump's own. A decision
/// is good for one release.
pub(super) fn released_before(entry: &Entry, decision: &Decision) -> Option<String> {
    let project = &decision.body.project;
    for earlier in entry.down_to(decision).into_iter().skip(1) {
        let came_first = |tag| !came_later(earlier, project, tag, decision.id);
        let mut signed = earlier.release_records().into_iter().filter(|signed| signed.body.project == *project);
        if let Some(signed) = signed.next().filter(|_| came_first(None)) {
            return Some(signed.body.tag.clone());
        }
        let mut tags = earlier.releases_of(project).into_iter().map(|release| &*release.tag);
        if let Some(tag) = tags.find(|tag| came_first(Some(tag))) {
            return Some(tag.name.clone());
        }
    }
    None
}
