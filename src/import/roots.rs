//! Finds the commits at which the old records say that trust starts.

use std::collections::BTreeSet;

use super::OldSource;
use super::authority::{AnchorChain, lineage_in_any_project};
use crate::digest::Digest;
use crate::error::Result;
use crate::record::signers::Role;
use crate::record::statement::FORMAT;
use crate::release::Settings;
use crate::repo::Id;

/// The roots of the old history, oldest first. It is empty where there is no old decision.
///
/// Each after the first is a break in trust that `pinned` names. The inner error holds rivals, between which only a
/// person can choose.
pub(super) fn roots(old: OldSource, subject: Option<Id>, pinned: &[Id]) -> Result<Result<Vec<Id>, Vec<Id>>> {
    let graph = old.graph;
    let mut claimed = claimed_by_releases(old)?;
    if claimed.is_empty() {
        claimed.extend(claimed_before_any_release(old, subject)?);
    }
    if claimed.is_empty() {
        return Ok(Ok(Vec::new()));
    }
    // Where a root is pinned, only its own ancestors have a say. A root that descends from another needs its pin.
    claimed.retain(|&root| pinned.is_empty() || pinned.iter().any(|&pin| graph.reaches(pin, root)));
    let mut oldest: Vec<_> = claimed.iter().copied().collect();
    oldest.retain(|&root| !claimed.iter().any(|&other| graph.is_before(other, root)));
    oldest.sort_by_key(|&root| graph.rank(root));
    let mut distinct = BTreeSet::new();
    for &root in &oldest {
        distinct.insert(FileHashes::of(&*old.source.settings(root)?));
    }

    let mut roots = match distinct.len() {
        0 | 1 => Vec::from_iter(oldest.first().copied()),
        _ if pinned.is_empty() => return Ok(Err(oldest)),
        _ => Vec::new(),
    };
    let mut pinned = pinned.to_vec();
    pinned.sort_by_key(|&pin| graph.rank(pin));
    for pin in pinned {
        // Naming a release of an intact chain is no break in trust.
        if !roots.contains(&pin) && AnchorChain::new(old, &roots)?.settled(pin)?.authority.is_none() {
            roots.push(pin);
        }
    }
    Ok(Ok(roots))
}

/// The hashes of a root's signers and criteria. Roots with the same files count as one.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct FileHashes {
    signers: Option<Digest>,
    criteria: Vec<Option<Digest>>,
}

impl FileHashes {
    fn of(files: &Settings) -> Self {
        let criteria = files.projects.keys().map(|project| files.valid_criteria(project).map(|loaded| loaded.sha256));
        Self { signers: files.signers_digest, criteria: criteria.collect() }
    }
}

/// The roots that the oldest releases name.
fn claimed_by_releases(old: OldSource) -> Result<BTreeSet<Id>> {
    let (mut claimed, mut claiming) = (BTreeSet::new(), Vec::new());
    for &commit in old.graph.marks() {
        if claiming.iter().any(|&earlier| old.graph.is_before(earlier, commit)) {
            continue;
        }
        let files = old.source.settings(commit)?;
        let mut tags = old.tags.on(commit).iter();
        if !tags.any(|tag| files.takes_as_release(&tag.name) || files.took_as_release(&tag.name)) {
            continue;
        }
        for decided in lineage_in_any_project(old, commit)? {
            if let Some(root) = named_root(old, decided, commit)? {
                claimed.insert(root);
                claiming.extend(old.graph.reaches(commit, root).then_some(commit));
                break;
            }
        }
    }
    Ok(claimed)
}

/// Before any release, trust starts where the oldest decision on the subject's line says.
fn claimed_before_any_release(old: OldSource, subject: Option<Id>) -> Result<Option<Id>> {
    let Some(subject) = subject else { return Ok(None) };
    for commit in old.graph.nearest_first(subject, old.source.noted()?).into_iter().rev() {
        if let Some(root) = named_root(old, commit, commit)? {
            return Ok(Some(root));
        }
    }
    Ok(None)
}

/// The root that the old decisions on `decided` name.
///
/// A decision that a tag pins comes first, so that a record which arrives later cannot move the root.
fn named_root(old: OldSource, decided: Id, tagged: Id) -> Result<Option<Id>> {
    let files = old.source.settings(decided)?;
    let Some(signers) = files.valid_signers() else { return Ok(None) };
    let note = (old.notes)(decided)?;
    let mut decisions: Vec<_> = note.decisions.iter().filter(|signed| signed.body.format < FORMAT).collect();
    decisions.retain(|signed| signers.allows(&signed.key, Role::Decide) && old.graph.has(signed.body.root));
    let is_pinned = |id| old.tags.on(tagged).iter().any(|tag| tag.pins.decisions.contains(&id));
    decisions.sort_by_key(|signed| (!is_pinned(signed.id), old.graph.rank(signed.body.root)));
    for signed in decisions {
        if old.source.settings(signed.body.root)?.valid_signers().is_some() {
            return Ok(Some(signed.body.root));
        }
    }
    Ok(None)
}
