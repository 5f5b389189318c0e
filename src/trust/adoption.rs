//! Which tags are from before adoption, and so were never meant to be gated.

use super::entry::{Entry, Release};
use super::history::History;
use super::settle::settle;
use super::snapshot::Tag;
use crate::error::Result;
use crate::record::statement::{DecisionRecord, NamedCommit, RecordKind};

/// Those that the root descends from, and those that a signed record saw at adoption. A history
/// with only format 1 has no such list, so there every tag without signers is one.
pub fn is_before_adoption(history: &History, entry: &Entry, tag: &Tag) -> Result<bool> {
    if !entry.is_old || !is_beside_root(history, entry) {
        return Ok(entry.is_old);
    }
    let is_this_tag = |listed: &NamedCommit| listed.name == tag.name && listed.commit == tag.commit;
    Ok(list(history)?.is_none_or(|list| list.iter().any(is_this_tag)))
}

fn is_beside_root(history: &History, entry: &Entry) -> bool {
    history.roots().next().is_some_and(|root| !history.graph().is_before(entry.commit, root))
}

/// What a new decision is to list. Once a release carries the list, no decision does.
pub fn list_to_record(history: &History) -> Result<Option<Vec<NamedCommit>>> {
    if carried_by_releases(history).is_some() {
        return Ok(None);
    }
    let mut listed = Vec::new();
    for entry in history.tagged().filter(|entry| entry.is_old && is_beside_root(history, entry)) {
        // Another project's tags may become releases later, so every name that holds a number is taken.
        for tag in history.snapshot.tags_on(entry.commit) {
            let may_be_release =
                !entry.releases.is_empty() || tag.name.contains(|letter: char| letter.is_ascii_digit());
            if may_be_release && is_before_adoption(history, &entry, tag)? {
                listed.push(NamedCommit { name: tag.name.clone(), commit: tag.commit });
            }
        }
    }
    Ok(Some(listed))
}

fn list<'h>(history: &'h History) -> Result<Option<&'h Vec<NamedCommit>>> {
    if let Some(known) = history.adoption_list.get() {
        return Ok(known.as_ref());
    }
    let found = match carried_by_releases(history) {
        Some(list) => Some(list),
        None => carried_by_decisions(history)?,
    };
    Ok(history.adoption_list.get_or_init(|| found).as_ref())
}

fn carried_by_releases(history: &History) -> Option<Vec<NamedCommit>> {
    let mut common = None;
    for entry in history.tagged() {
        for Release { tag, project } in entry.anchors() {
            let mut relied_on = entry.vouching(project);
            relied_on.retain(|decision| tag.pins.decisions.is_empty() || tag.pins.decisions.contains(&decision.id));
            relied_on.iter().for_each(|decision| narrow(&mut common, &decision.body));
        }
    }
    common
}

fn carried_by_decisions(history: &History) -> Result<Option<Vec<NamedCommit>>> {
    let mut common = None;
    for commit in history.source().noted() {
        if history.graph().has(commit) && history.source().may_hold(commit, RecordKind::Decision)? {
            let entry = settle(history, commit)?;
            let trusted = entry.decisions.iter().filter(|decision| decision.is_trusted());
            trusted.for_each(|decision| narrow(&mut common, &decision.body));
        }
    }
    Ok(common)
}

/// Only what every list holds counts, so that taking the list a second time gains nothing.
fn narrow(common: &mut Option<Vec<NamedCommit>>, decision: &DecisionRecord) {
    if let Some(list) = &decision.before_adoption {
        common.get_or_insert_with(|| list.clone()).retain(|tag| list.contains(tag));
    }
}
