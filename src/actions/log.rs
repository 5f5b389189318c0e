//! Every trusted record in the repository.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::failure::Outcome;
use super::period::Period;
use super::view::{Focus, View};
use crate::digest::Digest;
use crate::error::Result;
use crate::record::store;
use crate::repo::{Id, Repo};
use crate::trust::{self, Entry, History, Occasion, ProjectName, Release, Withdrawals, assess};

/// The records, by commit and project, and which of them to show.
pub struct Log {
    /// Oldest first.
    pub commits: Vec<Logged>,
    /// Notes on commits that this clone does not have.
    pub unreachable: usize,
    /// Only the records of these days are to be shown.
    pub period: Period,
    /// Only this many of the newest are to be shown.
    pub most: Option<usize>,
}

/// One project's records on one commit.
pub struct Logged {
    pub entry: Arc<Entry>,
    pub project: ProjectName,
    pub tags: Vec<String>,
    /// The decision that its release rests on, or else the ruling one.
    pub ruling: Option<Digest>,
    pub later_checks: Vec<Digest>,
    pub withdrawals: Withdrawals,
}

/// Reads all of time, and leaves `period` to the report. `only` narrows it to one project.
pub fn read(repo: &Repo, only: &ProjectName, trust: &[String], period: Period) -> Outcome<Log> {
    let (mut present, absent): (Vec<_>, Vec<_>) =
        store::notes(repo)?.commits().partition(|&commit| repo.has_commit(commit));
    let view = View::open(repo, &Focus { others: &present, ..Focus::from_head(repo, trust) })?;
    view.records.load_notes(&present)?;
    let history = view.history()?;
    present.sort_by_key(|&commit| history.graph().rank(commit));
    let mut commits = Vec::new();
    let bumps = released_bumps(&history)?;
    for commit in present {
        let entry = trust::settle(&history, commit)?;
        let named = entry.settings.projects.keys().filter(|project| project.is_some());
        for project in [&None].into_iter().chain(named).filter(|project| only.is_none() || *project == only) {
            let of_bumps = bumps.get(&commit).into_iter().flatten().filter(|release| release.project == *project);
            commits.push(logged(&history, &entry, project, of_bumps)?);
        }
    }
    Ok(Log { commits, unreachable: absent.len(), period, most: None })
}

/// The releases that inherit a decision, by the commit that holds it.
fn released_bumps(history: &History) -> Result<BTreeMap<Id, Vec<Release>>> {
    let mut bumps = BTreeMap::<Id, Vec<Release>>::new();
    for release in history.releases() {
        if history.entry(release.tag.commit).is_some_and(|entry| entry.bump_of.is_some())
            && let Some(inherited) = assess(history, release.clone().into(), Occasion::Check)?.inherited
        {
            bumps.entry(inherited.from).or_default().push(release);
        }
    }
    Ok(bumps)
}

fn logged<'a>(
    history: &History,
    entry: &'a Arc<Entry>,
    project: &ProjectName,
    of_bumps: impl Iterator<Item = &'a Release>,
) -> Result<Logged> {
    let mut releases = entry.releases_of(project);
    releases.extend(of_bumps);
    let mut logged = Logged {
        entry: entry.clone(),
        project: project.clone(),
        tags: releases.iter().map(|release| release.tag.name.clone()).collect(),
        ruling: entry.ruling(project).map(|ruling| ruling.id),
        later_checks: Vec::new(),
        withdrawals: trust::own_withdrawals(history, entry, project)?,
    };
    if let Some(&release) = releases.first() {
        let assessment = assess(history, release.clone().into(), Occasion::Check)?;
        logged.ruling = assessment.decision.filter(|decision| decision.is_trusted()).map(|decision| decision.id);
        logged.later_checks = assessment.later_checks.iter().map(|later| later.id).collect();
    }
    Ok(logged)
}
