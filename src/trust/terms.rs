//! The terms that the tags of this clone give a commit: those that a new check would name.

use std::collections::BTreeSet;

use super::authority::{Place, Terms};
use super::entry::{Entry, Release};
use super::history::History;
use super::quorum::Quorums;
use super::settings::ProjectName;
use super::snapshot::version;
use crate::error::Result;
use crate::record::signers::{Holder, Role, Signer};
use crate::record::statement::NamedCommit;
use crate::repo::Id;

/// `None` if there is no root.
pub fn expected(history: &History, commit: Id, project: &ProjectName) -> Result<Option<Terms>> {
    expected_among(history, commit, project, &|_, _| true)
}

/// As `expected`, had there been only the releases that `accept` takes.
pub(super) fn expected_among(
    history: &History,
    commit: Id,
    project: &ProjectName,
    accept: &dyn Fn(&Entry, &Release) -> bool,
) -> Result<Option<Terms>> {
    let Some(root) = history.root_before(commit).or(history.current_root()) else { return Ok(None) };
    let anchor = choose_anchor(history, &latest_anchors(history, commit, accept)).unwrap_or(root);
    let own = latest_anchors(history, commit, &|entry, release| release.project == *project && accept(entry, release));
    let criteria_from = match own.iter().max_by_key(|release| version(&release.tag.name)) {
        Some(release) => release.tag.commit,
        None => first_to_describe(history, project, anchor)?.unwrap_or(anchor),
    };
    from_links(history, commit, project, anchor, criteria_from)
}

/// The anchors before the commit that `accept` takes, and that no other such anchor follows.
pub(super) fn latest_anchors(history: &History, commit: Id, accept: &dyn Fn(&Entry, &Release) -> bool) -> Vec<Release> {
    let root = history.root_before(commit);
    let anchors_on = |mark: Id| -> Vec<Release> {
        let Some(entry) = history.entry(mark) else { return Vec::new() };
        let may_govern = entry.authority.as_ref().is_some_and(|authority| history.may_govern(authority.root, commit));
        if !may_govern || root.is_some_and(|root| history.graph().is_before(mark, root)) {
            return Vec::new();
        }
        entry.anchors().filter(|release| accept(&entry, release)).cloned().collect()
    };
    let marks = history.graph().latest_marks(commit, |mark| !anchors_on(mark).is_empty());
    marks.into_iter().flat_map(anchors_on).collect()
}

/// When two lines of releases meet, the one that changed its signers more often stays in charge,
/// unless the other removed the approvers that it needs.
fn choose_anchor(history: &History, releases: &[Release]) -> Option<Id> {
    let authorities: Vec<_> = releases.iter().filter_map(|release| history.authority(release.tag.commit)).collect();
    let weight = |release: &Release| {
        let own = history.authority(release.tag.commit)?;
        let rotations = authorities.iter().flat_map(|other| other.rotations.iter());
        let foreign: Vec<_> = rotations.filter(|rotation| !own.rotations.has(rotation)).collect();
        let is_kept = |signer: &&Signer| {
            let holder = signer.fingerprint().map_or(Holder::Name(&signer.name), Holder::Key);
            !foreign.iter().any(|rotation| rotation.removes(holder, Role::Approve))
        };
        let kept: BTreeSet<_> = own.keys.signers.with_role(Role::Approve).filter(is_kept).map(Signer::id).collect();
        let can_approve =
            foreign.is_empty() || kept.len() >= quorums_in(history, release.tag.commit, &release.project).approvals;
        Some((can_approve, own.rotations.count()))
    };
    let chosen = releases.iter().max_by_key(|release| (weight(release), version(&release.tag.name)))?;
    Some(chosen.tag.commit)
}

/// The oldest, so that another project's release cannot carry in an edit to this one's criteria.
pub(super) fn first_to_describe(history: &History, project: &ProjectName, anchor: Id) -> Result<Option<Id>> {
    if let Some(authority) = history.authority(anchor)
        && history.source().settings(authority.root)?.describes(project)
    {
        return Ok(Some(authority.root));
    }
    let mut oldest = None;
    for link in history.links(anchor) {
        if history.source().settings(link)?.describes(project) {
            oldest = Some(link);
        }
    }
    Ok(oldest)
}

/// The terms that these two commits give. `None` if the anchor has no authority.
pub(super) fn from_links(
    history: &History,
    commit: Id,
    project: &ProjectName,
    anchor: Id,
    criteria_from: Id,
) -> Result<Option<Terms>> {
    let Some(authority) = history.authority(anchor) else { return Ok(None) };
    let name = |link: Id| if link == commit { Place::ThisCommit } else { history.place(link) };
    let giver = history.source().settings(criteria_from)?;
    let criteria = giver.criteria_for_successor(project);
    let describer = if giver.describes(project) { giver.clone() } else { history.source().settings(commit)? };
    Ok(Some(Terms {
        root: authority.root,
        anchor,
        anchor_name: name(anchor),
        anchor_keys: authority.keys.clone(),
        criteria_from,
        criteria_name: name(criteria_from),
        criteria: criteria.cloned(),
        tags: describer.tag_pattern(project).clone(),
        copies: None,
        keys: authority.keys.clone(),
        rotations: authority.rotations.clone(),
        quorums: Quorums::of(criteria),
    }))
}

/// The terms of a hotfix whose signers are exactly those of a later release. `None` unless that
/// release's signers grew out of the anchor's, so that nobody can go back to keys that are gone.
pub(super) fn copying(
    history: &History,
    commit: Id,
    project: &ProjectName,
    terms: &Terms,
    copied: &NamedCommit,
) -> Result<Option<Terms>> {
    let graph = history.graph();
    let (Some(authority), Some(entry)) = (history.authority(copied.commit), history.entry(copied.commit)) else {
        return Ok(None);
    };
    let grew_out_of_anchor = match authority.root == terms.root {
        true => authority.rotations.has_all(&terms.rotations),
        false => history.is_newer_root(authority.root, terms.root) && graph.reaches(authority.root, terms.root),
    };
    let is_on_another_line = !graph.reaches(commit, copied.commit) && !graph.reaches(copied.commit, commit);
    let is_exact = history.source().settings(commit)?.signers_digest == Some(authority.keys.digest);
    if !grew_out_of_anchor || !is_on_another_line || !is_exact {
        return Ok(None);
    }
    let quorums = quorums_in(history, copied.commit, project);
    Ok(Some(Terms {
        root: authority.root,
        copies: Some(copied.clone()),
        keys: authority.keys.clone(),
        rotations: authority.rotations.clone(),
        // Another project's release does not vouch for this one's criteria.
        quorums: if entry.vouches_for(project) { quorums } else { quorums.and(terms.quorums) },
        ..terms.clone()
    }))
}

/// What the criteria of a settled commit ask of the project's next release.
pub(super) fn quorums_in(history: &History, commit: Id, project: &ProjectName) -> Quorums {
    let entry = history.entry(commit);
    Quorums::of(entry.as_ref().and_then(|entry| entry.settings.criteria_for_successor(project)))
}
