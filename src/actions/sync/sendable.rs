//! Which records may go to a remote.
//!
//! A record names paths and tests. For a branch that was never pushed, such as an embargoed fix,
//! that is a leak.

use super::tags::{ReleaseNames, RemoteRefs};
use crate::error::Result;
use crate::record::outgoing::Outgoing;
use crate::record::peek::Peek;
use crate::record::statement::RecordKind;
use crate::release::Tag;
use crate::repo::{Id, Repo};

/// Keeps in this clone the records on commits that the remote has not been shown, and gives their
/// number. Withdrawals and lifts always go.
pub fn hold_back(
    repo: &Repo,
    remote: &str,
    theirs: &RemoteRefs,
    names: &ReleaseNames,
    outgoing: &mut Outgoing,
) -> Result<usize> {
    let commits = outgoing.commits();
    if commits.is_empty() {
        return Ok(0);
    }
    let tags: Vec<_> = repo.tags()?.iter().map(Tag::from).collect();
    let public = repo.reached_among(&public_tips(repo, remote, theirs, names, &tags)?, &commits)?;
    // Version 0.2.0 signed release records for its tags, and `git tag -d` undid them.
    let is_tagged = |commit: Id, record: &Peek| {
        let bears_name = |tag: &&Tag| tag.commit == commit && Some(tag.name.as_str()) == record.tag();
        tags.iter().find(bears_name).is_some_and(|tag| tag.pins.allows_release_record(record.id))
    };
    let mut held = 0;
    let may_send = |filed_on: Id, record: Option<&Peek>| {
        let commit = record.and_then(Peek::commit).unwrap_or(filed_on);
        match record {
            Some(record) if record.kind.is_withdrawal_or_lift() => true,
            Some(record) if record.kind == RecordKind::Release => is_tagged(commit, record),
            _ if public.contains(&commit) => true,
            _ => {
                // A record may be filed on a second object too, and is counted once.
                held += usize::from(commit == filed_on);
                false
            }
        }
    };
    outgoing.hold_back(may_send);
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
