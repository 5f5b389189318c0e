//! Which tags are from before adoption, and so were never meant to be gated; and which are from
//! the days of version 0.1.0, and keep the class that it gave them.

use std::sync::Arc;

use super::decision::Decision;
use super::entry::{Entry, Release};
use super::history::History;
use super::settle::settle;
use super::snapshot::Tag;
use crate::error::Result;
use crate::record::statement::{DecisionRecord, NamedCommit, RecordKind};

/// One of the lists that the first decisions carry.
type ListIn = fn(&DecisionRecord) -> Option<&Vec<NamedCommit>>;
const BEFORE_ADOPTION: ListIn = |record| record.before_adoption.as_ref();
const KEPT_CLASS: ListIn = |record| record.before_adoption.as_ref().map(|_| &record.kept_class);

/// Those that the root descends from, and those that a signed record saw at adoption. A history
/// with only format 1 has no such list, so there every tag without signers is one.
pub(super) fn is_before_adoption(history: &History, entry: &Entry, tag: &Tag) -> Result<bool> {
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
pub(super) fn list_to_record(history: &History) -> Result<Option<Vec<NamedCommit>>> {
    if carried_by_releases(history, BEFORE_ADOPTION).is_some() {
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
    let found = carried(history, BEFORE_ADOPTION)?;
    Ok(history.adoption_list.get_or_init(|| found).as_ref())
}

/// Those that the first records in format 2 list. A history with only format 1 has no such list, so
/// there it is every tag that is not arriving just now.
pub(super) fn tags_that_keep_class(history: &History) -> Result<Vec<NamedCommit>> {
    let entries: Vec<_> = history.tagged().filter(|entry| !entry.reclassed.is_empty()).collect();
    if entries.is_empty() {
        return Ok(Vec::new());
    }
    let listed = carried(history, KEPT_CLASS)?;
    let is_all_format_1 = listed.is_none() && !trusted_decisions(history)?.is_empty();
    let mut kept = listed.unwrap_or_default();
    for entry in entries {
        for tag in &entry.reclassed {
            // The clone that took the list may have lacked a tag. A release's own decision speaks for it.
            let is_own = |decision: &Arc<Decision>| {
                decision.body.format == 1 && decision.vouches() && decision.terms.tags.was_release(&tag.name)
            };
            let named = NamedCommit { name: tag.name.clone(), commit: tag.commit };
            let is_old = is_all_format_1 || entry.decisions.iter().any(is_own);
            if is_old && !tag.is_arriving && !kept.contains(&named) {
                kept.push(named);
            }
        }
    }
    Ok(kept)
}

fn carried(history: &History, list_in: ListIn) -> Result<Option<Vec<NamedCommit>>> {
    let mut common = carried_by_releases(history, list_in);
    if common.is_none() {
        trusted_decisions(history)?.iter().for_each(|decision| narrow(&mut common, list_in(&decision.body)));
    }
    Ok(common)
}

fn carried_by_releases(history: &History, list_in: ListIn) -> Option<Vec<NamedCommit>> {
    let mut common = None;
    for entry in history.tagged() {
        for Release { tag, project } in entry.anchors() {
            let mut relied_on = entry.vouching(project);
            relied_on.retain(|decision| tag.pins.decisions.is_empty() || tag.pins.decisions.contains(&decision.id));
            relied_on.iter().for_each(|decision| narrow(&mut common, list_in(&decision.body)));
        }
    }
    common
}

fn trusted_decisions(history: &History) -> Result<Vec<Arc<Decision>>> {
    let mut trusted = Vec::new();
    for commit in history.source().noted() {
        if history.graph().has(commit) && history.source().may_hold(commit, RecordKind::Decision)? {
            let entry = settle(history, commit)?;
            trusted.extend(entry.decisions.iter().filter(|decision| decision.is_trusted()).cloned());
        }
    }
    Ok(trusted)
}

/// Only what every list holds counts, so that taking the list a second time gains nothing.
fn narrow(common: &mut Option<Vec<NamedCommit>>, list: Option<&Vec<NamedCommit>>) {
    if let Some(list) = list {
        common.get_or_insert_with(|| list.clone()).retain(|tag| list.contains(tag));
    }
}
