//! Whether a decision measured every change since the last release.

use std::sync::Arc;

use super::decision::Decision;
use super::entry::Entry;
use super::history::History;
use super::last_release::Search;
use super::order::{Passer, came_later};
use super::settle::settle;
use super::snapshot::Tag;
use crate::error::Result;

/// The last release, if the decision saw too little of the change since then, as in a clone that
/// lacked its tag. Starting from a later commit is fine if that one was decided, as when its tag
/// is not pushed yet.
pub(super) fn unmeasured_since(history: &History, decision: &Decision, passer: &Passer) -> Result<Option<Arc<Tag>>> {
    let (graph, project) = (history.graph(), &decision.body.project);
    let accept = |entry: &Entry, tag: &Tag| {
        let is_unrelated_newcomer = tag.is_arriving && !graph.is_before(tag.commit, decision.commit);
        // Format 1 does not say which of two tags in one push came first.
        let may_be_later = tag.is_arriving && decision.body.format == 1 && decision.body.since.is_some();
        // An approval that cannot be looked into excuses nothing.
        let is_approved = || passer.is_approved_over(history, tag.commit).unwrap_or(false);
        let is_excused = came_later(entry, project, Some(tag), decision.id) || is_approved();
        !is_unrelated_newcomer && !may_be_later && (!is_excused || decision.body.since_commit() == Some(tag.commit))
    };
    let search = Search { history, project, pattern: &decision.terms.tags, accept: &accept };
    let Some(last) = search.last_release(decision.commit)? else { return Ok(None) };
    let (mut commit, mut since) = (decision.commit, decision.body.since_commit());
    while let Some(start) = since {
        if graph.covers(commit, start, last.commit) {
            return Ok(None);
        }
        if !graph.is_before(start, commit) {
            break;
        }
        let entry = settle(history, start)?;
        let ruling = entry.deciding(project).ruling(project).filter(|ruling| ruling.vouches());
        let released = entry.vouching(project).pop().filter(|_| !entry.releases_of(project).is_empty());
        commit = start;
        since = ruling.or(released).and_then(|earlier| earlier.body.since_commit());
    }
    Ok(Some(last))
}
