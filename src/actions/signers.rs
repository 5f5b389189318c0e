//! The signers in force, beside those that the working tree's file proposes.

use super::failure::ActionResult;
use super::settings;
use super::view::{Focus, View};
use crate::record::signers::Signers;
use crate::release::History;
use crate::repo::{Id, Repo};
use crate::setup;

/// What `signers list` shows.
pub struct SignersListing {
    /// The signers in force. Before trust has started, those of the file.
    pub signers: Signers,
    pub file: SignersFileState,
}

/// How the file stands to the signers in force.
pub enum SignersFileState {
    /// Nothing is recorded yet, so the first check will make it the terms.
    WillStartTrust,
    Same,
    /// This branch is from before a change.
    Older,
    /// The file proposes these changes, a line each.
    Proposes(Vec<String>),
}

/// The commit at which trust starts. `None` while nothing is recorded.
pub fn root(repo: &Repo) -> ActionResult<Option<Id>> {
    let view = View::open(repo, &Focus { may_be_shallow: true, ..Focus::from_head(repo, &[]) })?;
    let history = view.load()?.history;
    Ok(recorded_root(&view, &history))
}

/// The history's root, if a ledger or older records have fixed it. With neither, a history only supposes one.
fn recorded_root(view: &View, history: &History) -> Option<Id> {
    let has_started = view.folded.first_start().is_some() || history.old().is_some();
    history.root().filter(|_| has_started)
}

/// Lists the signers. `who` narrows the list to one, who may be one that the file only proposes.
pub fn list(repo: &Repo, who: Option<&str>) -> ActionResult<SignersListing> {
    let on_disk = || setup::signers::read(&repo.top()?);
    let view = View::open(repo, &Focus { may_be_shallow: true, ..Focus::from_head(repo, &[]) })?;
    let history = view.load()?.history;
    let mut listed = match recorded_root(&view, &history) {
        None => SignersListing { signers: on_disk()?, file: SignersFileState::WillStartTrust },
        Some(_) => SignersListing { signers: Signers::clone(&history.terms().signers), file: SignersFileState::Same },
    };
    if let (SignersFileState::Same, Ok(top), Ok(head)) = (&listed.file, repo.top(), repo.commit("HEAD")) {
        let files = settings::on_disk(&top, None)?;
        let own = files.signers.clone().transpose()?;
        let changes = own.map(|own| listed.signers.changes_to(&own)).unwrap_or_default();
        if !changes.is_empty() {
            let is_proposal = !history.has_ancestry() || history.proposed(head, &files, None)?.signers.is_some();
            listed.file = if is_proposal { SignersFileState::Proposes(changes) } else { SignersFileState::Older };
        }
    }
    if let Some(who) = who {
        let in_force = setup::signers::take(&mut listed.signers, who);
        listed.signers.list =
            in_force.or_else(|error| setup::signers::take(&mut on_disk()?, who).map_err(|_| error))?;
    }
    Ok(listed)
}
