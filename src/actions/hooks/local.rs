//! What the hooks in a clone allow.

use super::caller::is_tagging;
use super::judge::{Stop, TagChange, judge};
use super::update::Update;
use crate::actions::environment::ProcessContext;
use crate::actions::failure::{ActionResult, Attempt, Failure};
use crate::actions::settings;
use crate::actions::view::{Focus, View};
use crate::error::Result;
use crate::record::chain::{self, BRANCH, LEDGER};
use crate::record::layout::{FACTS, NOTES};
use crate::record::note::lines;
use crate::record::notes::Notes;
use crate::record::store;
use crate::release::{Obstacle, TagClass};
use crate::repo::{Id, Repo};

fn refuse(change: &TagChange, stop: Stop) -> Failure {
    Attempt::LocalUpdate(change.name.clone()).refused(stop.target.as_ref(), stop.obstacle)
}

/// Whether the history must be asked about these changes. A shallow clone has none and would refuse them all, so
/// there only tags with the name of a release count.
fn needs_judging(repo: &Repo, changes: &[TagChange]) -> Result<bool> {
    if repo.require_full_history().is_ok() {
        return Ok(!changes.is_empty());
    }
    for tag in changes.iter().filter_map(|change| change.new.as_ref()) {
        let settings = settings::of_commit(repo, tag.commit)?;
        if !settings.projects.is_empty() && settings.takes_as_release(&tag.name) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The `reference-transaction` hook. `caller` is git's process id.
pub fn before_tag(environment: &ProcessContext, input: &str, caller: u32) -> ActionResult<()> {
    let mut updates = Update::of_transaction(input);
    updates.retain(|update| update.tag_name().is_some() && update.new.is_some());
    if updates.is_empty() || !is_tagging(caller) {
        return Ok(());
    }
    let mut repo = environment.repo()?;
    let mut changes = Vec::new();
    for update in updates {
        // Git gives no old value unless the command named one.
        let update = Update { old: repo.tip(update.name)?, ..update };
        changes.extend(update.tag_change(&repo, false)?.filter(|change| change.new.is_some()));
        repo.suppose(update.name, None);
    }
    if !needs_judging(&repo, &changes)? {
        return Ok(());
    }
    let commits: Vec<_> = changes.iter().filter_map(|change| Some(change.new.as_ref()?.commit)).collect();
    let subject = repo.commit("HEAD").ok().or(commits.first().copied());
    let view = View::open(&repo, &Focus { subject, others: &commits, ..Focus::default() })?;
    let history = view.history()?;
    for change in &changes {
        if let Some(stop) = judge(&history, change)? {
            return Err(refuse(change, stop));
        }
    }
    Ok(())
}

/// The `pre-push` hook. It asks what the server's hook would: of this clone's records, and then of the remote's.
pub fn before_push(mut repo: Repo, input: &str, remote: Option<&str>) -> ActionResult<()> {
    let updates = Update::of_push(input);
    let mut changes = Vec::new();
    for update in &updates {
        changes.extend(update.tag_change(&repo, true)?);
    }
    for update in updates.iter().filter(|update| update.tag_name().is_some() && update.new.is_some()) {
        repo.suppose(update.name, update.new);
    }
    if !needs_judging(&repo, &changes)? {
        return Ok(());
    }
    let names: Vec<_> = changes.iter().map(|change| change.name.as_str()).collect();
    let pushed = changes.iter().find_map(|change| Some(change.new.as_ref()?.commit));
    let focus = Focus { subject: pushed.or(repo.default_branch()), arriving: &names, ..Focus::default() };

    let mut releases = Vec::new();
    let known_withdrawals: Vec<_> = {
        let view = View::open(&repo, &focus)?;
        let history = view.history()?;
        for change in &changes {
            if let Some(stop) = judge(&history, change)? {
                return Err(refuse(change, stop));
            }
            let classed = change.new.as_ref().map(|tag| history.classify(tag)).transpose()?.flatten();
            if classed.is_some_and(|classed| classed.class == TagClass::Release) {
                releases.push(change);
            }
        }
        history.state.withdrawals.iter().map(|known| known.id).collect()
    };
    let Some(remote) = remote.filter(|_| !releases.is_empty()) else { return Ok(()) };

    let our_notes = store::notes(&repo)?;
    let ours = repo.clone();
    suppose_records_of(remote, &mut repo, &updates)?;
    let not_sent = |change| refuse(change, Obstacle::RecordsNotSent.into());
    let view = View::open(&repo, &focus)?;
    let history = view.history().map_err(|_| not_sent(releases[0]))?;
    for change in releases {
        let Some(stop) = judge(&history, change)? else { continue };
        // What this clone has not heard of says more than that its records are not there.
        let is_news = match &stop.obstacle {
            Obstacle::Withdrawn { withdrawn, .. } => !known_withdrawals.contains(&withdrawn.id),
            Obstacle::LaterNoGo { .. } | Obstacle::KeyRemoved { .. } | Obstacle::Unmeasured { .. } => true,
            Obstacle::NoGo { .. } => {
                change.new.as_ref().is_some_and(|tag| has_more_records(&ours, &our_notes, &view, tag.commit))
            }
            _ => false,
        };
        return Err(if is_news { refuse(change, stop) } else { not_sent(change) });
    }
    Ok(())
}

/// Whether the remote's note on the commit has a line that ours lacks.
fn has_more_records(ours: &Repo, our_notes: &Notes, theirs: &View, commit: Id) -> bool {
    let (Ok(own), Ok(remote)) = (our_notes.text(ours, commit), theirs.records.text(commit)) else { return false };
    lines(&remote).any(|line| lines(&own).all(|known| known != line))
}

/// From here on, `repo` shows the ledger and the records that the remote will have after this push.
fn suppose_records_of(remote: &str, repo: &mut Repo, updates: &[Update]) -> Result<()> {
    let mut theirs = repo.program()?.remote_refs(remote, &[NOTES, FACTS, LEDGER, BRANCH])?;
    let lacking = theirs.iter().filter(|(_, tip)| !repo.has_object(**tip)).map(|(name, _)| name.as_str());
    let lacking: Vec<_> = lacking.collect();
    if !lacking.is_empty() {
        repo.program()?.fetch(remote, &lacking)?;
    }
    theirs.extend(updates.iter().filter_map(|update| Some((update.name.to_owned(), update.new?))));
    for name in [NOTES, FACTS] {
        repo.suppose(name, theirs.get(name).copied());
    }
    for branch in chain::branches(repo) {
        repo.suppose(&branch, None);
    }
    repo.suppose(LEDGER, theirs.get(BRANCH).or(theirs.get(LEDGER)).copied());
    Ok(())
}
