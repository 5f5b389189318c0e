//! What the hooks in a clone allow.

use std::sync::Arc;

use super::caller::is_tagging;
use super::update::Update;
use crate::actions::environment::Environment;
use crate::actions::failure::{Attempt, Outcome};
use crate::actions::settings;
use crate::actions::view::{Focus, View};
use crate::error::Result;
use crate::record::layout::{FACTS, NOTES};
use crate::repo::Repo;
use crate::trust::{self, Assessment, Floating, History, Obstacle, Occasion, Tag, Target, assess};

/// A tag that is being made or pushed.
struct Proposed {
    tag: Tag,
    /// A tag of this name is there already.
    replaces: bool,
    /// That tag, if this clone has its commit.
    old: Option<Tag>,
}

impl Proposed {
    fn refuse(&self, target: &Target, obstacle: Obstacle) -> Outcome<()> {
        Err(Attempt::LocalUpdate(self.tag.name.clone()).refused(Some(target), obstacle))
    }

    /// `None` unless it has the name of a release.
    fn target(&self, history: &History) -> Result<Option<Target>> {
        // A hooks folder may be shared with repositories that do not use this tool.
        if history.current_root().is_none() {
            return Ok(None);
        }
        let entry = trust::settle(history, self.tag.commit)?;
        let project = trust::release_of(history, &entry, &self.tag.name)?.filter(|project| project.is_release);
        let tag = Some(Arc::new(self.tag.clone()));
        Ok(project.map(|project| Target { commit: self.tag.commit, project: project.name, tag }))
    }

    /// Whether it is a floating tag, which has then been judged.
    fn judge_if_floating(&self, history: &History, target: &Target) -> Outcome<bool> {
        if self.replaces && self.old.is_none() {
            return Ok(false);
        }
        match trust::judge_floating(history, &self.tag, self.old.as_ref())? {
            Floating::No => return Ok(false),
            Floating::OverNothing => {
                self.refuse(target, Obstacle::FloatsOverNothing { name: self.tag.name.clone() })?
            }
            Floating::Over(release) => match release.obstacles() {
                [] => {}
                [Obstacle::BeforeAdoption] if !self.replaces => {}
                [obstacle, ..] => self.refuse(&release.target, obstacle.clone())?,
            },
        }
        Ok(true)
    }

    fn judge(&self, assessment: &Assessment) -> Outcome<()> {
        match assessment.obstacles() {
            [Obstacle::BeforeAdoption] => Ok(()),
            _ if self.replaces => self.refuse(&assessment.target, Obstacle::TagMoved),
            [obstacle, ..] => self.refuse(&assessment.target, obstacle.clone()),
            [] => Ok(()),
        }
    }
}

/// A shallow clone has no history to ask, but its other tags are none of our business.
fn needs_judging(repo: &Repo, proposed: &[Proposed]) -> Result<bool> {
    if repo.require_full_history().is_ok() {
        return Ok(!proposed.is_empty());
    }
    for Proposed { tag, .. } in proposed {
        let settings = settings::of_commit(repo, tag.commit)?;
        if !settings.projects.is_empty() && settings.takes_as_release(&tag.name) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The `reference-transaction` hook. `caller` is git's process id.
pub fn before_tag(environment: &Environment, input: &str, caller: u32) -> Outcome<()> {
    let mut updates = Update::of_transaction(input);
    updates.retain(|update| update.tag_name().is_some() && update.new.is_some());
    if updates.is_empty() || !is_tagging(caller) {
        return Ok(());
    }
    let mut repo = environment.repo()?;
    let mut proposed = Vec::new();
    for update in updates {
        let old = repo.tip(update.name)?;
        let tag = update.tag_at(&repo, update.new)?.filter(|_| old != update.new);
        let (replaces, old) = (old.is_some(), update.tag_at(&repo, old)?);
        proposed.extend(tag.map(|tag| Proposed { tag, replaces, old }));
        // A new tag is judged by the history without it, or it could make itself the root.
        repo.suppose(update.name, None);
    }
    if !needs_judging(&repo, &proposed)? {
        return Ok(());
    }
    let commits: Vec<_> = proposed.iter().map(|each| each.tag.commit).collect();
    let pending: Vec<_> = proposed.iter().map(|each| each.tag.clone()).collect();
    let others = [&commits, repo.commit("HEAD").ok().as_slice()].concat();
    let view = View::open(
        &repo,
        &Focus { subject: commits.first().copied(), others: &others, pending: &pending, ..Focus::default() },
    )?;
    let history = view.history()?;
    for each in &proposed {
        let Some(target) = each.target(&history)? else { continue };
        if each.judge_if_floating(&history, &target)? {
            continue;
        }
        let is_signed = !trust::settle(&history, target.commit)?.release_records_of(&each.tag).is_empty();
        each.judge(&assess(&history, target, Occasion::Tag { is_signed })?)?;
    }
    Ok(())
}

/// The `pre-push` hook. `remote` is the address that git pushes to.
pub fn before_push(mut repo: Repo, input: &str, remote: Option<&str>) -> Outcome<()> {
    let updates = Update::of_push(input);
    let mut proposed = Vec::new();
    for update in updates.iter().filter(|update| update.new != update.old) {
        let Some(tag) = update.tag_at(&repo, update.new)? else { continue };
        let old = update.tag_at(&repo, update.old.filter(|&old| repo.has_object(old)))?;
        proposed.push(Proposed { tag: Tag { is_arriving: true, ..tag }, replaces: update.old.is_some(), old });
        repo.suppose(update.name, update.new);
    }
    if !needs_judging(&repo, &proposed)? {
        return Ok(());
    }
    let here = assess_push(&repo, &proposed.iter().collect::<Vec<_>>())?;
    for (each, assessment) in &here {
        each.judge(assessment)?;
    }
    let Some(remote) = remote.filter(|_| here.iter().any(|(_, assessment)| assessment.is_releasable())) else {
        return Ok(());
    };
    suppose_records_of(remote, &mut repo, &updates)?;
    let there = assess_push(&repo, &here.iter().map(|(each, _)| *each).collect::<Vec<_>>())?;
    for (each, local) in here.iter().filter(|(_, assessment)| assessment.is_releasable()) {
        let remote = there.iter().find(|(other, _)| other.tag.name == each.tag.name).map(|(_, assessment)| assessment);
        if let Some(obstacle) = obstacle_on_remote(&each.tag, local, remote) {
            return each.refuse(&local.target, obstacle);
        }
    }
    Ok(())
}

/// Floating tags are judged on the way, and left out.
fn assess_push<'p>(repo: &Repo, proposed: &[&'p Proposed]) -> Outcome<Vec<(&'p Proposed, Assessment)>> {
    let arriving: Vec<_> = proposed.iter().map(|each| each.tag.name.as_str()).collect();
    let subject = proposed.first().map(|each| each.tag.commit);
    let view = View::open(repo, &Focus { subject, arriving: &arriving, ..Focus::default() })?;
    let history = view.history()?;
    let mut assessed = Vec::new();
    for &each in proposed {
        if let Some(target) = each.target(&history)?
            && !each.judge_if_floating(&history, &target)?
        {
            assessed.push((each, assess(&history, target, Occasion::Push)?));
        }
    }
    Ok(assessed)
}

/// From here on, `repo` shows the records that the remote will have after this push.
fn suppose_records_of(remote: &str, repo: &mut Repo, updates: &[Update]) -> Result<()> {
    let theirs = repo.program()?.remote_refs(remote, &[NOTES, FACTS])?;
    for name in [NOTES, FACTS] {
        let tip = match updates.iter().find(|update| update.name == name) {
            Some(pushed) => pushed.new,
            None => theirs.get(name).copied(),
        };
        if tip.is_some_and(|tip| !repo.has_object(tip)) {
            repo.program()?.fetch(remote, &[name])?;
        }
        repo.suppose(name, tip);
    }
    Ok(())
}

/// What stops a tag on the remote's records, though it is releasable on this clone's.
fn obstacle_on_remote(tag: &Tag, local: &Assessment, remote: Option<&Assessment>) -> Option<Obstacle> {
    let Some(remote) = remote else { return Some(Obstacle::RecordsNotSent) };
    let is_news = |obstacle: &&Obstacle| match obstacle {
        Obstacle::Withdrawn(withdrawn) => !local.entry.note.ids.contains(&withdrawn.record),
        Obstacle::LaterNoGo { record, .. } => !local.entry.note.ids.contains(record),
        _ => false,
    };
    if let Some(obstacle) = remote.obstacles().iter().find(is_news) {
        return Some(obstacle.clone());
    }
    let has_release_record = |assessment: &Assessment| !assessment.entry.release_records_of(tag).is_empty();
    let lacks_records = !remote.is_releasable() || (has_release_record(local) && !has_release_record(remote));
    lacks_records.then_some(Obstacle::RecordsNotSent)
}
