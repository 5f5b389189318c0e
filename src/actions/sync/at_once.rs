//! Publishes one entry at once or not at all. A deployment that is left pending would claim something that never happened.

use super::entries::store;
use super::exchange::ledger_of;
use crate::actions::failure::ActionResult;
use crate::actions::ledger::{LedgerCopy, Pinned};
use crate::record::chain::{self, BRANCH, EntryTree, LEDGER};
use crate::repo::{Id, Repo};

/// Pushes the entry on top of `judged`, the tip of the ledger that allowed it. False if the remote's ledger has moved
/// on since.
pub fn publish_at_once(repo: &Repo, judged: Id, packed: &EntryTree, pinned: &Pinned) -> ActionResult<bool> {
    let (git, remote) = (repo.program()?, chain::publishing_remote(repo));
    let their_ledger = || git.remote_refs(&remote, &[LEDGER, BRANCH]).map(|theirs| ledger_of(&theirs));
    let Some((name, _)) = their_ledger()?.filter(|&(_, tip)| tip == judged) else { return Ok(false) };
    let link = chain::commit(repo, Some(judged), packed)?;
    if let Err(error) = git.push_records(&remote, &[(name, link.commit)]) {
        // Git has no exit code for this, and is run with untranslated messages.
        let was_locked = error.causes.iter().any(|line| line.contains("cannot lock ref"));
        match their_ledger()?.map(|(_, tip)| tip) {
            // The push went through, and only the answer was lost.
            Some(tip) if tip == link.commit => {}
            Some(tip) if tip != judged || was_locked => return Ok(false),
            _ => {
                return Err(error
                    .next(format!("Nothing was deployed. Let this job push {name}, and run it again."))
                    .into());
            }
        }
    }
    store(repo, &LedgerCopy::at(repo, Some(link.commit))?.published, &[], pinned)?;
    Ok(true)
}
