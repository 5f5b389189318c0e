//! Finds the one list that this clone's copies of the ledger make.

use foldhash::HashSet;

use super::fold::{Reach, fold};
use super::pins::Pinned;
use crate::actions::failure::{ActionResult, Attempt};
use crate::digest::Digest;
use crate::error::{Error, Result};
use crate::record::chain::{self, Broken, LEDGER, Link};
use crate::record::store::Unsent;
use crate::release::Obstacle;
use crate::repo::{Id, Repo};

/// The commits of a ledger, oldest first.
#[derive(Clone, Default)]
pub struct LedgerCopy {
    pub published: Vec<Link>,
    /// Signed in this clone, and not known to be on the remote. Each comes with the id of its entry.
    pub pending: Vec<(Link, Digest)>,
}

impl LedgerCopy {
    /// The ledger at this tip, as someone else's.
    pub fn at(repo: &Repo, tip: Option<Id>) -> ActionResult<Self> {
        match chain::walk(repo, tip)? {
            Ok(published) => Ok(Self { published, pending: Vec::new() }),
            Err(Broken::Merge(commit)) => Err(Attempt::Ask.refused(None, Obstacle::LedgerHasMerge(commit))),
            Err(Broken::CutOff(_)) => Err(Error::new("this shallow clone has only the end of the ledger")
                .next("Run `release-gate sync --fetch`. In a deploy job, add `--for TAG`.")
                .into()),
        }
    }

    /// The ledger at this tip of this clone's own ref.
    pub fn own_at(repo: &Repo, tip: Option<Id>) -> ActionResult<Self> {
        let mut copy = Self::at(repo, tip)?;
        let unsent: HashSet<_> = Unsent::of(repo).list().into_iter().filter(|_| !repo.is_supposed(LEDGER)).collect();
        while let Some(&last) = copy.published.last().filter(|_| !unsent.is_empty()) {
            let Some(id) = last.entry_id(repo)?.filter(|id| unsent.contains(id)) else { break };
            copy.published.pop();
            copy.pending.push((last, id));
        }
        copy.pending.reverse();
        Ok(copy)
    }

    /// Published, and then pending.
    pub fn links(&self) -> Vec<Link> {
        self.published.iter().copied().chain(self.pending.iter().map(|&(link, _)| link)).collect()
    }
}

/// The last commit that is published. Its id never changes, so it is the one to pin.
pub fn published_tip(copy: &LedgerCopy) -> Option<Id> {
    copy.published.last().map(|link| link.commit)
}

/// This clone's own ref, with anything that a plain `git fetch` of the ledger's branch has brought.
pub fn read(repo: &Repo, pinned: &Pinned) -> ActionResult<LedgerCopy> {
    let mut copy = LedgerCopy::own_at(repo, repo.tip(LEDGER)?)?;
    for branch in chain::branches(repo) {
        if let Some(tip) = repo.tip(&branch)?.filter(|&tip| copy.published.iter().all(|link| link.commit != tip)) {
            copy = unite(repo, copy, LedgerCopy::at(repo, Some(tip))?.published, pinned)?;
        }
    }
    Ok(copy)
}

/// The longer of two published lists, with our pending entries on top. A clone never gives up an admitted entry.
pub fn unite(repo: &Repo, ours: LedgerCopy, theirs: Vec<Link>, pinned: &Pinned) -> ActionResult<LedgerCopy> {
    let shared = ours.published.iter().zip(&theirs).take_while(|(one, other)| one.commit == other.commit).count();
    if shared == theirs.len() {
        return Ok(ours);
    }
    if shared < ours.published.len() && admits_any(repo, &ours.published, shared, pinned)? {
        let split = Obstacle::LedgerSplit { ours: ours.published[shared].commit, theirs: theirs[shared].commit };
        return Err(Attempt::Ask.refused(None, split));
    }
    let arrived: HashSet<_> = theirs[shared..].iter().map(|link| link.tree).collect();
    let pending = ours.pending.into_iter().filter(|(link, _)| !arrived.contains(&link.tree)).collect();
    Ok(LedgerCopy { published: theirs, pending })
}

fn admits_any(repo: &Repo, links: &[Link], from: usize, pinned: &Pinned) -> Result<bool> {
    let folded =
        fold(repo, &LedgerCopy { published: links.to_vec(), pending: Vec::new() }, pinned, Reach::Everything, &|_| {
            false
        })?;
    Ok(folded.steps.iter().skip(from).any(|step| step.fault.is_none()))
}
