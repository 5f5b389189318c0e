//! Which records may go to a remote.
//!
//! A record names paths and tests. For a branch that was never pushed, such as an embargoed fix,
//! that is a leak.

use std::collections::BTreeMap;

use super::tags::{ReleaseNames, RemoteRefs};
use crate::actions::failure::Outcome;
use crate::actions::view::{Focus, View, release_named};
use crate::digest::Digest;
use crate::error::Result;
use crate::record::outgoing::Outgoing;
use crate::record::peek::Peek;
use crate::record::statement::RecordKind;
use crate::repo::{Id, Repo};
use crate::trust::{Assessment, Occasion, Tag, assess};

/// What stays in this clone.
#[derive(Default)]
pub struct HeldBack {
    /// How many records are on commits that the remote has not been shown.
    pub unpublished: usize,
    /// Tags that may not be pushed as they stand. Their release records, once sent, would ask an
    /// approval of every release after them.
    pub stopped_tags: Vec<Assessment>,
}

/// Keeps in this clone the records that may not go yet. Withdrawals and lifts always go.
pub fn hold_back(
    repo: &Repo,
    remote: &str,
    theirs: &RemoteRefs,
    names: &ReleaseNames,
    outgoing: &mut Outgoing,
) -> Result<HeldBack> {
    let mut held = HeldBack::default();
    if outgoing.commits().is_empty() {
        return Ok(held);
    }
    let tags: Vec<_> = repo.tags()?.iter().map(Tag::from).collect();
    let public = repo.reached_among(&public_tips(repo, remote, theirs, names, &tags)?, &outgoing.commits())?;
    let unpushed = tags
        .iter()
        .filter(|tag| tag.pins.release.is_some() && !theirs.contains_key(&format!("refs/tags/{}", tag.name)));
    // With no history to ask, the server's hook is left to judge.
    let stopped = stopped_among(repo, &unpushed.collect::<Vec<_>>()).unwrap_or_default();
    let is_tagged = |commit: Id, record: &Peek| {
        let bears_name = |tag: &&Tag| tag.commit == commit && Some(tag.name.as_str()) == record.tag();
        tags.iter().find(bears_name).is_some_and(|tag| tag.pins.allows_release_record(record.id))
    };
    outgoing.hold_back(|commit, record| match record {
        Some(record) if record.kind.is_withdrawal_or_lift() => true,
        Some(record) if record.kind == RecordKind::Release => {
            is_tagged(commit, record) && !stopped.contains_key(&record.id)
        }
        _ if public.contains(&commit) => true,
        _ => {
            held.unpublished += 1;
            false
        }
    });
    held.stopped_tags = stopped.into_values().collect();
    Ok(held)
}

/// The commits that the remote has, or is about to get.
fn public_tips(repo: &Repo, remote: &str, theirs: &RemoteRefs, names: &ReleaseNames, tags: &[Tag]) -> Result<Vec<Id>> {
    let mut tips = Vec::new();
    if repo.current_branch()?.is_none_or(|branch| theirs.contains_key(&branch)) {
        tips.extend(repo.commit("HEAD").ok());
    }
    // An address is no name, and has no such refs.
    tips.extend(repo.tips_under(&format!("refs/remotes/{remote}/")).unwrap_or_default());
    tips.extend(tags.iter().filter(|tag| names.takes(&tag.name) || !tag.pins.is_empty()).map(|tag| tag.commit));
    let is_code = |name: &str| name.starts_with("refs/heads/") || name.starts_with("refs/tags/");
    tips.extend(theirs.iter().filter(|(name, _)| is_code(name)).map(|(_, &tip)| tip));
    Ok(tips)
}

/// By the id of the tag's release record.
fn stopped_among(repo: &Repo, unpushed: &[&Tag]) -> Outcome<BTreeMap<Digest, Assessment>> {
    let mut stopped = BTreeMap::new();
    if unpushed.is_empty() {
        return Ok(stopped);
    }
    let arriving: Vec<_> = unpushed.iter().map(|tag| tag.name.as_str()).collect();
    let view = View::open(repo, &Focus { arriving: &arriving, ..Focus::from_head(repo, &[]) })?;
    let history = view.history()?;
    for tag in unpushed {
        let Some(release) = release_named(&history, &tag.name, tag.commit) else { continue };
        let assessment = assess(&history, release.into(), Occasion::Push)?;
        if let Some(record) = tag.pins.release.filter(|_| !assessment.is_releasable()) {
            stopped.insert(record, assessment);
        }
    }
    Ok(stopped)
}
