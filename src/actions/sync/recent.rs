//! For `sync --recent`: lists the remote's records, and fetches those that a check of HEAD will read.

use super::tags::RemoteRefs;
use crate::actions::failure::{ActionResult, Failure};
use crate::actions::flaky::RECENT_COMMITS;
use crate::actions::view::{Focus, View};
use crate::digest::Digest;
use crate::error::Result;
use crate::gates::Baseline;
use crate::record::layout::{FACTS, NOTES};
use crate::record::outline::{self, OUTLINE, Tips};
use crate::record::statement::DecisionRecord;
use crate::record::store;
use crate::release::{HistorySource, Position, Target, assess};
use crate::repo::{Id, RecordRemote, Repo};

pub(super) fn tips_of(theirs: &RemoteRefs) -> Option<Tips> {
    Some(Tips { notes: *theirs.get(NOTES)?, facts: *theirs.get(FACTS)? })
}

/// Lists the remote's records from its outline, and makes it this clone's record remote. False where all must be fetched,
/// because the outline is absent or stale.
pub fn borrow(repo: &Repo, remote: &str, theirs: &RemoteRefs) -> Result<bool> {
    let Some((tips, &listed)) = tips_of(theirs).zip(theirs.get(OUTLINE)) else { return Ok(false) };
    if !repo.has_commit(listed) || !outline::unfold(repo, listed, tips)? {
        return Ok(false);
    }
    store::keep_borrowed(repo, Some(tips.notes))?;
    // This brings back what a forced fetch has overwritten, so that it is sent.
    for name in [FACTS, NOTES] {
        store::update(repo, name, Ok)?;
    }
    repo.set_record_remote(&RecordRemote::new(remote, tips.by_name()))?;
    Ok(true)
}

/// Fetches the records that a check of HEAD will read. Whatever this leaves out is fetched when it is needed.
pub(super) fn fetch_ahead(repo: &Repo) -> Result<()> {
    match fetch_for_head(repo) {
        Err(Failure::Error(error)) => Err(error),
        // If the history is at fault, the check will say so.
        Ok(()) | Err(Failure::Refused(_)) => Ok(()),
    }
}

fn fetch_for_head(repo: &Repo) -> ActionResult<()> {
    let head = repo.commit("HEAD")?;
    let view = View::open(repo, &Focus::on(head, &[]))?;
    let (notes, settings) = (store::notes(repo)?, view.records.settings(head)?);
    let mut released: Vec<_> = repo.tags()?.iter().map(|tag| tag.commit).collect();
    if settings.projects.values().any(|project| !project.bump.is_empty()) {
        let parents = released.iter().map(|&commit| Ok(repo.commit_parts(commit)?.parents));
        released.extend(parents.collect::<Result<Vec<_>>>()?.concat());
    }
    notes.fetch_missing(repo, &released)?;
    let history = view.history()?;
    let noted = history.noted_up_to(head)?;
    let recent = &noted[..noted.len().min(RECENT_COMMITS)];
    fetch_decisions(&view, recent, |decision| Vec::from_iter(decision.troubles))?;
    for (name, project) in &settings.projects {
        let position = Position::find(&history, head, name, &project.tags, None, None)?;
        let last = position.slot.predecessor.as_ref().map(|last| last.decided);
        let mut unreleased = history.graph.between(last, head);
        unreleased.push(head);
        unreleased.extend(last);
        fetch_decisions(&view, &unreleased, |decision| {
            decision.troubles.into_iter().chain([decision.facts]).collect()
        })?;
        if let Baseline::Found { inputs, .. } = position.baseline()?.baseline {
            store::fetch_missing_facts(repo, &[inputs])?;
        }
        assess(&history, Target::commit(head, name.clone()))?;
    }
    Ok(())
}

/// Fetches the notes on these commits, and the facts that `wanted` picks from each decision in them.
fn fetch_decisions(view: &View, commits: &[Id], wanted: fn(&DecisionRecord) -> Vec<Digest>) -> Result<()> {
    let records = &view.records;
    records.load_notes(commits)?;
    let mut digests = Vec::new();
    for &commit in commits {
        digests.extend(records.note(commit)?.decisions.iter().flat_map(|signed| wanted(&signed.body)));
    }
    store::fetch_missing_facts(records.repo, &digests)
}
