//! For `sync --for TAG`: the few commits that one release needs, in a clone that has no history.

use super::tags::RemoteRefs;
use crate::actions::failure::ActionResult;
use crate::actions::ledger::{self, Pinned, Reach};
use crate::actions::view::{Focus, View};
use crate::error::{Error, Result};
use crate::release::{Target, assess};
use crate::repo::{Repo, parse_id};

/// The most commits to fetch: a release, and the bumps through which it may inherit a decision.
const DEEPEST: u32 = 21;

/// Brings the tag's commit, and no other, where the clone has no history to add it to.
pub(super) fn fetch_tag(repo: &Repo, remote: &str, theirs: &RemoteRefs, tag: &str) -> Result<()> {
    let reference = format!("refs/tags/{tag}");
    if !theirs.contains_key(&reference) {
        return Err(Error::new(format!("the remote has no tag {tag}")).next("Check its spelling, or push it first."));
    }
    // A fetch that was killed may have left the commit without its files, so only the ref is believed.
    if repo.tip(&reference)?.is_none() && (repo.is_shallow()? || repo.commit("HEAD").is_err()) {
        repo.program()?.fetch_to_depth(remote, 1, &[&reference])?;
    }
    Ok(())
}

/// Fetches what verifying this release reads. False if the whole history is needed: the release has no entry, or is
/// from before the ledger.
pub(super) fn fetch_needs(repo: &Repo, remote: &str, tag: &str, trust: &[String]) -> ActionResult<bool> {
    let commit = repo.commit(&format!("refs/tags/{tag}"))?;
    let pinned = Pinned::read(repo, trust)?;
    let copy = ledger::read(repo, &pinned)?;
    let state = ledger::fold(repo, &copy, &pinned, Reach::default(), &|_| false)?.state;
    let Some(release) = state.release(tag).filter(|release| release.entry.is_some()) else { return Ok(false) };
    if repo.is_shallow()? {
        let (git, reference) = (repo.program()?, format!("refs/tags/{tag}"));
        for depth in (2..=DEEPEST).take_while(|_| !repo.has_commit(release.decided)) {
            git.fetch_to_depth(remote, depth, &[&reference])?;
        }
        // A pinned root is compared with the start. One that cannot be had is for `verify` to name.
        for root in Pinned::given(repo, trust).iter().filter_map(|digits| parse_id(digits)) {
            let digits = root.to_string();
            if !repo.has_commit(root) && state.starts.iter().all(|started| started.entry.id.to_string() != digits) {
                git.fetch_to_depth(remote, 1, &[&root.to_string()]).ok();
            }
        }
    }

    // Asking once fetches the records and facts that were only listed.
    let view = View::open(repo, &Focus { may_be_shallow: true, ..Focus::on(commit, trust) })?;
    let Ok(history) = view.history() else { return Ok(state.starts.iter().all(|started| !started.is_imported())) };
    if let Some(tag) = history.tags.named(tag) {
        assess(&history, Target::tag(tag.clone(), release.project.clone()))?;
    }
    Ok(true)
}
