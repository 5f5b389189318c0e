//! `verify` and `status`: what the records say of a release, and whether all of it holds.

use std::path::Path;
use std::sync::Arc;

use jiff::Timestamp;

use super::failure::{Attempt, Outcome};
use super::originals::{self, Folders};
use super::period::Period;
use super::review::{self, Depth, Review};
use super::view::{Focus, View, project_for, release_named, unclaimed_tags};
use crate::digest::Digest;
use crate::error::Result;
use crate::evidence::hash_file;
use crate::progress;
use crate::record::note::lines;
use crate::record::peek::{Mention, Peek};
use crate::record::store;
use crate::repo::{Author, Id, Repo};
use crate::trust::{
    self, Assessment, History, Obstacle, Occasion, ProjectName, Release, Remark, ReplayedFrom, Rerun, Target, assess,
};
use crate::words::short;

/// What narrows an audit, and where its original files are. With no project, it is about all.
pub struct Request {
    pub project: ProjectName,
    pub trust: Vec<String>,
    pub folders: Folders,
    pub period: Period,
    pub now: Timestamp,
}

impl Request {
    /// About every project and all of time, with no files to look at.
    pub fn at(now: Timestamp) -> Self {
        Self { project: None, trust: Vec::new(), folders: Folders::default(), period: Period::default(), now }
    }

    fn wants(&self, project: &ProjectName) -> bool {
        self.project.is_none() || self.project == *project
    }
}

/// The assessment of one release or commit, with what a report shows beside it.
pub struct Audit {
    pub assessment: Assessment,
    /// For an ungated tag: the later release whose sign-off named it.
    pub acknowledged_by: Option<String>,
    /// The most that the verdict was computed again from.
    pub replayed_from: Option<ReplayedFrom>,
    pub authors: Vec<Author>,
    /// What today's gates make of the stored facts, if those hold.
    pub rerun: Option<Arc<Rerun>>,
}

/// What an audit comes to.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum State {
    Verified,
    NotVerified,
    BeforeAdoption,
    Withdrawn,
    /// It does not verify, and a later release's sign-off said so.
    Ungated,
}

impl Audit {
    fn new(assessment: Assessment) -> Self {
        let replayed_from = assessment.was_replayed.then_some(ReplayedFrom::Facts);
        Self { assessment, acknowledged_by: None, replayed_from, authors: Vec::new(), rerun: None }
    }

    fn of_release(history: &History, release: Release) -> Result<Self> {
        let assessment = assess(history, release.into(), Occasion::Audit)?;
        Ok(Self { acknowledged_by: trust::acknowledged(history, &assessment)?, ..Self::new(assessment) })
    }

    /// `None` where a commit is audited, and no release.
    pub fn tag(&self) -> Option<&str> {
        self.assessment.target.tag.as_ref().map(|tag| tag.name.as_str())
    }

    /// The tag, or else the start of the commit's id.
    pub fn name(&self) -> String {
        self.tag().map_or_else(|| short(self.assessment.target.commit), str::to_owned)
    }

    /// When it was released, as far as a signed record says: its release record, or else its decision.
    pub fn time(&self) -> Option<Timestamp> {
        let Assessment { entry, release_record, decision, .. } = &self.assessment;
        let released = entry.note.releases.iter().find(|signed| Some(signed.id) == *release_record);
        released.map(|signed| signed.body.time).or(decision.as_ref().map(|decision| decision.body.time))
    }

    /// Nothing trusted says when a tag that fails was made, so it is in every period.
    fn is_in(&self, period: Period) -> bool {
        self.state() == State::NotVerified || self.time().map_or(period == Period::default(), |time| period.has(time))
    }

    /// A withdrawal outweighs every other obstacle.
    pub fn state(&self) -> State {
        if self.assessment.is_releasable() {
            State::Verified
        } else if self.assessment.is_withdrawn() {
            State::Withdrawn
        } else if self.assessment.obstacles() == [Obstacle::BeforeAdoption] {
            State::BeforeAdoption
        } else if self.acknowledged_by.is_some() {
            State::Ungated
        } else {
            State::NotVerified
        }
    }
}

/// What some audits come to together.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Answer {
    Yes,
    /// Only a newer version can tell.
    Unknown,
    No,
}

impl Answer {
    /// "Yes" only if there are some, and each verifies.
    pub fn of_each<'a>(audits: impl IntoIterator<Item = &'a Audit>) -> Self {
        audits.into_iter().map(Self::of).max().unwrap_or(Self::No)
    }

    fn of(audit: &Audit) -> Self {
        match audit.state() {
            State::Verified => Self::Yes,
            State::NotVerified if audit.assessment.obstacles().iter().any(Obstacle::needs_upgrade) => Self::Unknown,
            _ => Self::No,
        }
    }
}

/// For `--all`. Tags that are withdrawn, answered for, or from before adoption fail nothing. But
/// a history with only the last kind proves nothing.
pub fn answer_for_all(audits: &[Audit]) -> Answer {
    let answer = |audit: &Audit| match audit.state() {
        State::Verified | State::NotVerified => Some(Answer::of(audit)),
        State::Withdrawn => Some(Answer::Yes),
        State::Ungated | State::BeforeAdoption => None,
    };
    audits.iter().filter_map(answer).max().unwrap_or(Answer::No)
}

/// The project's release tags on the commit, or else the commit itself.
fn audits_on(history: &History, commit: Id, project: &ProjectName) -> Result<Vec<Audit>> {
    let entry = trust::settle(history, commit)?;
    match entry.releases_of(project) {
        none if none.is_empty() => {
            Ok(vec![Audit::new(assess(history, Target::commit(commit, project.clone()), Occasion::Status)?)])
        }
        releases => releases.into_iter().map(|release| Audit::of_release(history, release.clone())).collect(),
    }
}

/// Adds what is not in the records.
fn completed(repo: &Repo, history: &History, mut audits: Vec<Audit>, request: &Request) -> Result<Vec<Audit>> {
    describe(repo, history, &mut audits, request.now)?;
    with_originals(repo, history, audits, &request.folders)
}

/// Adds the authors, the matrix of tests, and the remarks that take a clock.
fn describe(repo: &Repo, history: &History, audits: &mut [Audit], now: Timestamp) -> Result<()> {
    let decisions: Vec<_> = audits.iter().filter_map(|audit| audit.assessment.decision.as_deref()).collect();
    let mut authors = review::authors(repo, history, &decisions)?.into_iter();
    for audit in audits {
        let Some(decision) = &audit.assessment.decision else { continue };
        audit.assessment.remarks.extend(trust::misdated(decision, now));
        audit.authors = authors.next().unwrap_or_default();
        if audit.assessment.was_replayed {
            audit.rerun = Some(history.source().rerun(decision.body.facts)?);
        }
    }
    Ok(())
}

/// Reads the original files again, where they are kept or were pointed to.
fn with_originals(repo: &Repo, history: &History, mut audits: Vec<Audit>, folders: &Folders) -> Result<Vec<Audit>> {
    let mut replayed: Vec<_> = audits.iter_mut().filter(|audit| audit.assessment.was_replayed).collect();
    let decisions: Vec<_> = replayed.iter().filter_map(|audit| audit.assessment.decision.clone()).collect();
    let outcomes = repo.map_parallel(&decisions, |repo, decision| originals::replay(repo, decision, folders));
    for ((audit, decision), outcome) in replayed.iter_mut().zip(&decisions).zip(outcomes) {
        let mut outcome = outcome?;
        match outcome.difference {
            Some((_, verdict)) if trust::has_older_readers(history, decision) => {
                audit.assessment.remarks.push(Remark::OlderReaders { verdict });
                outcome.was_replayed = false;
            }
            Some((obstacle, _)) => outcome.obstacles.push(obstacle),
            None => {}
        }
        if outcome.was_replayed {
            audit.replayed_from = Some(ReplayedFrom::OriginalFiles);
        }
        outcome.obstacles.into_iter().for_each(|obstacle| audit.assessment.stop(obstacle));
    }
    Ok(audits)
}

/// The tag that `revision` names, else every release tag on the commit, else the commit itself.
pub fn one(repo: &Repo, revision: &str, request: &Request) -> Outcome<Vec<Audit>> {
    let commit = repo.commit(revision)?;
    let view = View::open(repo, &Focus::on(commit, &request.trust))?;
    let history = view.history()?;
    let mut releases = match release_named(&history, revision, commit) {
        Some(named) => vec![named],
        None => trust::settle(&history, commit)?.releases.clone(),
    };
    releases.retain(|release| request.wants(&release.project));
    let audits = if releases.is_empty() {
        view.require_valid_signers(commit)?;
        audits_on(&history, commit, &project_for(&history, revision, commit, &request.project)?)?
    } else {
        releases.into_iter().map(|release| Audit::of_release(&history, release)).collect::<Result<_>>()?
    };
    Ok(completed(repo, &history, audits, request)?)
}

/// What `status` shows. There is no review without a decision and its facts.
pub struct Status {
    pub audit: Audit,
    pub review: Option<Review>,
}

/// For one project only: the stated one, else the tag's.
pub fn status(repo: &Repo, revision: &str, request: &Request, depth: Depth) -> Outcome<Status> {
    let commit = repo.commit(revision)?;
    let view = View::open(repo, &Focus::on(commit, &request.trust))?;
    view.require_valid_signers(commit)?;
    let history = view.history()?;
    let project = project_for(&history, revision, commit, &request.project)?;
    let mut assessment = trust::status(&history, commit, &project)?;
    let tag = assessment.entry.releases_of(&project).first().map(|release| release.tag.clone());
    assessment.target.tag = assessment.target.tag.or(tag);
    let review = match &assessment.decision {
        Some(decision) => review::review(repo, &history, decision, depth)?,
        None => None,
    };
    let mut audit = Audit::new(assessment);
    describe(repo, &history, std::slice::from_mut(&mut audit), request.now)?;
    Ok(Status { audit, review })
}

/// Every release.
pub struct All {
    /// Oldest first.
    pub audits: Vec<Audit>,
    /// The tags that look like versions and belong to no project.
    pub unclaimed_tags: Vec<String>,
    pub period: Period,
    /// Oldest first. Each after the first is a break in trust.
    pub roots: Vec<Id>,
    /// As the default branch has it.
    pub name: Option<String>,
}

/// Audits the releases of the period. A tag that does not verify is in every period.
pub fn all(repo: &Repo, request: &Request) -> Outcome<All> {
    let view = View::open(repo, &Focus::from_head(repo, &request.trust))?;
    let history = view.history()?;
    let mut releases = history.releases();
    releases.retain(|release| request.wants(&release.project));
    let facts: Vec<_> = releases.iter().filter_map(|release| likely_facts(&history, release)).collect();
    view.records.load_reruns(&facts)?;
    let audits = releases.into_iter().map(|release| Audit::of_release(&history, release));
    let mut audits = audits.collect::<Result<Vec<_>>>()?;
    audits.retain(|audit| audit.is_in(request.period));
    let newest = repo.default_branch().map(|commit| history.source().settings(commit)).transpose()?;
    let newest = newest.unwrap_or_default();
    Ok(All {
        audits: completed(repo, &history, audits, request)?,
        unclaimed_tags: unclaimed_tags(&history, &newest),
        period: request.period,
        roots: history.roots().collect(),
        name: newest.valid_criteria(&request.project).and_then(|loaded| loaded.criteria.name.clone()),
    })
}

/// The facts that the release's audit will nearly always replay.
fn likely_facts(history: &History, release: &Release) -> Option<Digest> {
    let entry = history.entry(release.tag.commit)?;
    let pinned = release.tag.pins.decisions.first().and_then(|&pinned| entry.decision(pinned));
    Some(pinned.or(entry.deciding(&release.project).ruling(&release.project))?.body.facts)
}

/// The commits that this file is bound to: those that verify, if any does.
pub fn artifact(repo: &Repo, file: &Path, revision: Option<&str>, request: &Request) -> Outcome<Vec<Audit>> {
    let sha256 = hash_file(file)?;
    let commits = match revision {
        Some(revision) => vec![repo.commit(revision)?],
        None => commits_naming(repo, sha256)?,
    };
    // The root comes from where the auditor stands, not from the commit that claims the file.
    let view = View::open(repo, &Focus { others: &commits, ..Focus::from_head(repo, &request.trust) })?;
    let history = view.history()?;
    let mut audits = Vec::new();
    for &commit in &commits {
        let settings = history.source().settings(commit)?;
        for project in settings.projects.keys().filter(|project| request.wants(project)) {
            audits.extend(audits_on(&history, commit, project)?);
        }
    }
    audits.retain(|audit| audit.assessment.artifacts.iter().any(|artifact| artifact.digest.sha256 == sha256));
    if audits.is_empty() {
        return Err(Attempt::Ask.refused(None, Obstacle::UnknownArtifact { path: file.display().to_string(), sha256 }));
    }
    let mut audits = completed(repo, &history, audits, request)?;
    // The same bytes may be bound to two commits, and a withdrawal of either speaks against them.
    if let Some(state) =
        [State::Withdrawn, State::Verified].into_iter().find(|&state| audits.iter().any(|audit| audit.state() == state))
    {
        audits.retain(|audit| audit.state() == state);
    }
    Ok(audits)
}

fn commits_naming(repo: &Repo, sha256: Digest) -> Result<Vec<Id>> {
    let notes = store::notes(repo)?;
    let mut commits: Vec<_> = notes.commits().collect();
    commits.sort();
    notes.supply(repo, commits.iter().copied())?;
    let mention = Mention::of(sha256);
    let names_it = |peek: Peek| peek.subject.iter().skip(1).any(|subject| subject.digest.sha256 == sha256);
    progress::start(commits.len() as u64);
    let found = repo.map_parallel(&commits, |repo, &commit| {
        progress::advance(1);
        let text = notes.text(repo, commit)?;
        let is_named = mention.may_be_in(&text) && lines(&text).filter_map(Peek::at).any(names_it);
        Ok((is_named && repo.has_commit(commit)).then_some(commit))
    });
    found.into_iter().filter_map(Result::transpose).collect()
}
