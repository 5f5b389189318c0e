//! What the server's `pre-receive` hook allows.

use super::update::Update;
use crate::actions::failure::{Attempt, Failure, Outcome};
use crate::actions::settings;
use crate::actions::view::{Focus, TRUST_CONFIG, View, release_named};
use crate::error::{Context, Result};
use crate::record::layout::{FACTS, NOTES};
use crate::record::union::dropped;
use crate::repo::{Id, Repo};
use crate::trust::{self, Floating, History, Obstacle, Occasion, Tag, Target, assess};

/// Set where `hooks install --server` was run.
pub(super) const GUARDED_CONFIG: &str = "releaseGate.guarded";

fn refuse(update: &Update, target: Option<&Target>, obstacle: Obstacle) -> Failure {
    Attempt::ServerUpdate(update.short_name()).refused(target, obstacle)
}

/// Judges git's lines of `old new name`. If no root is pinned, the first release pins its own.
pub fn before_receive(mut before: Repo, input: &str) -> Outcome<()> {
    let scratch = tempfile::tempdir().context("cannot make a temporary folder")?;
    before.see_quarantine(scratch.path())?;
    let mut after = before.clone();
    let mut updates = Update::of_transaction(input);
    for update in &updates {
        after.suppose(update.name, update.new);
        keeps_records(&before, update)?;
    }
    updates.retain(|update| update.tag_name().is_some());
    if updates.is_empty() || is_bystander(&before, &updates)? {
        return Ok(());
    }
    keeps_releases(&before, &updates)?;
    match judge_new_tags(&after, &updates)? {
        Some(root) if before.config(TRUST_CONFIG).is_none() => {
            Ok(before.program()?.set_config(TRUST_CONFIG, &[root.to_string()])?)
        }
        _ => Ok(()),
    }
}

/// Whether the hook comes from a folder that is shared with this repository, which never adopted the gate.
fn is_bystander(repo: &Repo, updates: &[Update]) -> Result<bool> {
    let is_guarded = repo.config_flag(GUARDED_CONFIG) || repo.config(TRUST_CONFIG).is_some();
    if repo.config("core.hooksPath").is_none() || is_guarded || repo.tip(NOTES)?.is_some() {
        return Ok(false);
    }
    let mut commits = Vec::from_iter(repo.default_branch());
    for update in updates {
        commits.extend(update.tag_at(repo, update.new)?.map(|tag| tag.commit));
    }
    for commit in commits {
        if settings::folder_of(repo, commit)?.is_some() {
            return Ok(false);
        }
    }
    Ok(true)
}

fn keeps_records(repo: &Repo, update: &Update) -> Outcome<()> {
    // Reading a new ref also refuses one that later pushes could not read.
    let Some(old) = update.old.or(update.new).filter(|_| [NOTES, FACTS].contains(&update.name)) else { return Ok(()) };
    match dropped(repo, update.name, old, update.new)? {
        0 => Ok(()),
        lost => Err(refuse(update, None, Obstacle::DropsRecords(lost))),
    }
}

fn keeps_releases(before: &Repo, updates: &[Update]) -> Outcome<()> {
    if updates.iter().all(|update| update.old.is_none()) {
        return Ok(());
    }
    let view = View::open(before, &Focus { subject: before.default_branch(), ..Focus::default() })?;
    let history = view.history()?;
    for update in updates {
        let Some(old) = update.tag_at(before, update.old)? else { continue };
        if release_named(&history, &old.name, old.commit).is_some() {
            return Err(refuse(update, None, Obstacle::TagMoved));
        }
    }
    Ok(())
}

/// Returns the root, if a release arrives.
fn judge_new_tags(after: &Repo, updates: &[Update]) -> Outcome<Option<Id>> {
    let tags = updates.iter().map(|update| update.tag_at(after, update.new)).collect::<Result<Vec<_>>>()?;
    let arriving: Vec<_> = updates.iter().filter_map(Update::tag_name).collect();
    let subject = after.default_branch().or(tags.iter().flatten().map(|tag| tag.commit).next());
    let view = View::open(after, &Focus { subject, arriving: &arriving, ..Focus::default() })?;
    let history = view.history()?;
    let mut root = None;
    for (update, tag) in updates.iter().zip(tags).filter(|(update, _)| update.new.is_some()) {
        if let Some(tag) = &tag
            && is_floating(&history, update, tag, update.tag_at(after, update.old)?.as_ref())?
        {
            continue;
        }
        let Some(release) = tag.and_then(|tag| release_named(&history, &tag.name, tag.commit)) else {
            if has_release_name(&history, subject, &update.short_name())? {
                return Err(refuse(update, None, Obstacle::NotARelease));
            }
            continue;
        };
        let assessment = assess(&history, release.into(), Occasion::Push)?;
        let obstacle = update.old.map(|_| &Obstacle::TagMoved).or(assessment.obstacles().first());
        if let Some(obstacle) = obstacle {
            return Err(refuse(update, Some(&assessment.target), obstacle.clone()));
        }
        root = history.current_root();
    }
    Ok(root)
}

/// A floating tag in a wrong place is refused here.
fn is_floating(history: &History, update: &Update, tag: &Tag, old: Option<&Tag>) -> Outcome<bool> {
    let entry = trust::settle(history, tag.commit)?;
    if !trust::release_of(history, &entry, &tag.name)?.is_some_and(|project| project.is_release) {
        return Ok(false);
    }
    match trust::judge_floating(history, tag, old)? {
        Floating::No => Ok(false),
        Floating::OverNothing => Err(refuse(update, None, Obstacle::FloatsOverNothing { name: tag.name.clone() })),
        Floating::Over(release) => match release.obstacles().first() {
            Some(obstacle) => Err(refuse(update, Some(&release.target), obstacle.clone())),
            None => Ok(true),
        },
    }
}

/// A tag on a blob, or on a branch from before the pattern, would still read as a release.
fn has_release_name(history: &History, default_branch: Option<Id>, name: &str) -> Result<bool> {
    let Some(commit) = default_branch else { return Ok(false) };
    let entry = trust::settle(history, commit)?;
    Ok(trust::release_of(history, &entry, name)?.is_some_and(|project| project.is_release))
}
