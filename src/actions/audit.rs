//! `verify` and `status`: what the records say of a release, and whether all of it holds.

use std::path::PathBuf;
use std::sync::Arc;

use jiff::Timestamp;

use super::changes::{self, ReleaseChanges};
use super::failure::{ActionResult, Attempt};
use super::originals::{self, Folders, OriginalDifference};
use super::period::Period;
use super::report::{self, ReleaseComparison};
use super::review::{self, Depth, SignOffReview};
use super::view::{Focus, View, assess_as_it_stands, tag_named, target_for};
use crate::digest::Digest;
use crate::error::{Error, Result};
use crate::ledger::Release;
use crate::progress;
use crate::provenance::Artifact;
use crate::record::layout::RAW;
use crate::record::note::lines;
use crate::record::peek::{Mention, Peek};
use crate::record::store;
use crate::release::{
    self, Assessment, History, NextVersion, Obstacle, ProjectName, Remark, ReplayedFrom, Rerun, Target,
};
use crate::repo::{Author, Id, Repo};
use crate::versions::SplitTag;
use crate::words::short;

/// What narrows an audit, and where its original files are. With no project, it is about every project.
#[derive(Clone)]
pub struct Request {
    pub project: ProjectName,
    pub trust: Vec<String>,
    pub folders: Folders,
    pub period: Period,
    pub extras: Extras,
    pub now: Timestamp,
}

/// What else to look up for each release. Each variant includes those before it.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Extras {
    Nothing,
    /// This reads every commit of the release.
    Authors,
    Changes,
    Comparisons,
}

impl Request {
    /// A request about every project and all of time, with no original files to look at.
    pub fn at(now: Timestamp) -> Self {
        Self {
            project: None,
            trust: Vec::new(),
            folders: Folders::default(),
            period: Period::default(),
            extras: Extras::Authors,
            now,
        }
    }

    pub(super) fn wants(&self, project: &ProjectName) -> bool {
        self.project.is_none() || self.project == *project
    }
}

/// The assessment of one release or commit, with what a report shows beside it.
pub struct Audit {
    pub assessment: Assessment,
    /// For an ungated tag: the later release whose sign-off named it.
    pub acknowledged_by: Option<String>,
    /// What the verdict was computed again from: the stored facts, or the original files too.
    pub replayed_from: Option<ReplayedFrom>,
    /// Empty unless the request's `extras` ask for them.
    pub authors: Vec<Author>,
    /// The edits to the criteria and the signers since the predecessor, a line each.
    pub edits: Vec<String>,
    /// The last commit of the ledger that is published.
    pub ledger: Option<Id>,
    /// What today's gates make of the stored facts, if those hold.
    pub rerun: Option<Arc<Rerun>>,
    /// `None` unless the request's `extras` ask for the changes.
    pub changes: Option<ReleaseChanges>,
    /// `None` unless the request's `extras` ask for comparisons.
    pub comparison: Option<ReleaseComparison>,
}

/// What an audit comes to.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum AuditState {
    Verified,
    NotVerified,
    BeforeAdoption,
    Withdrawn,
    /// It does not verify, and a later release's sign-off said so.
    Ungated,
}

impl Audit {
    fn new(view: &View, history: &History, mut assessment: Assessment) -> Self {
        let replayed_from = assessment.was_replayed.then_some(ReplayedFrom::Facts);
        let failing = assessment.target.tag.as_ref().filter(|_| !assessment.is_releasable());
        let acknowledged_by = failing.and_then(|tag| history.acknowledged_by(tag));
        if let Some(obstacle) = failing.and_then(|tag| view.unpinned_start_of(&tag.name)) {
            assessment.obstacles.insert(0, obstacle);
        }
        let ledger = super::ledger::published_tip(&view.copy);
        Self {
            assessment,
            acknowledged_by,
            replayed_from,
            authors: Vec::new(),
            edits: Vec::new(),
            ledger,
            rerun: None,
            changes: None,
            comparison: None,
        }
    }

    /// `None` where a commit is audited, and no release.
    pub fn tag(&self) -> Option<&str> {
        self.assessment.target.tag.as_ref().map(|tag| tag.name.as_str())
    }

    /// The tag, or else the start of the commit's id.
    pub fn name(&self) -> String {
        self.tag().map_or_else(|| short(self.assessment.target.commit), str::to_owned)
    }

    /// When it was released, as far as a signed record says: its entry, or else its decision.
    pub fn time(&self) -> Option<Timestamp> {
        let Assessment { entered, decision, .. } = &self.assessment;
        entered.map(|entered| entered.time).or(decision.as_ref().map(|decision| decision.body.time))
    }

    /// Nothing trusted says when a tag that fails was made, so it is in every period.
    fn is_in(&self, period: Period) -> bool {
        if self.state() == AuditState::NotVerified {
            return true;
        }
        match self.time() {
            Some(time) => period.has(time),
            None => period == Period::default(),
        }
    }

    /// What the audit comes to. A withdrawal outweighs every other obstacle.
    pub fn state(&self) -> AuditState {
        if self.assessment.is_releasable() {
            AuditState::Verified
        } else if self.assessment.is_withdrawn() {
            AuditState::Withdrawn
        } else if self.assessment.is_before_adoption() {
            AuditState::BeforeAdoption
        } else if self.acknowledged_by.is_some() {
            AuditState::Ungated
        } else {
            AuditState::NotVerified
        }
    }
}

/// What several audits come to together. The worst answer is the greatest.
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
            AuditState::Verified => Self::Yes,
            AuditState::NotVerified if audit.assessment.obstacles.iter().any(Obstacle::needs_upgrade) => Self::Unknown,
            _ => Self::No,
        }
    }
}

/// The answer of `verify --all`. Tags that are withdrawn, ungated or from before adoption fail nothing. But a
/// history that has only the last two kinds proves nothing, so its answer is "no".
pub fn answer_for_all(audits: &[Audit]) -> Answer {
    let answer = |audit: &Audit| match audit.state() {
        AuditState::Verified | AuditState::NotVerified => Some(Answer::of(audit)),
        AuditState::Withdrawn => Some(Answer::Yes),
        AuditState::Ungated | AuditState::BeforeAdoption => None,
    };
    audits.iter().filter_map(answer).max().unwrap_or(Answer::No)
}

/// As `target_for`, where a "yes" is taken to be about the tag that was named. So no project may
/// answer for a tag that is not its own.
pub(super) fn target_for_named_tag(
    history: &History,
    revision: &str,
    commit: Id,
    stated: &ProjectName,
) -> ActionResult<Target> {
    match tag_named(history, revision, commit) {
        Some(tag) if history.root().is_some() && history.classify(tag)?.is_none() => {
            Err(Attempt::Verify(tag.name.clone()).refused(None, history.name_mismatch()))
        }
        None if claims_to_be_release(history, revision) => {
            let error = Error::new(format!("{revision} is the name of a release, and this clone has no such tag"));
            let next =
                format!("Fetch it with `release-gate sync --fetch`. For the branch, write refs/heads/{revision}.");
            Err(error.refusal().next(next).into())
        }
        _ => target_for(history, revision, commit, stated),
    }
}

/// Whether `revision` reads as the name of a release. Where there is no such tag, git takes a branch of that name,
/// and anyone can push one.
fn claims_to_be_release(history: &History, revision: &str) -> bool {
    !revision.starts_with("refs/") && SplitTag::guess(revision).is_some() && history.is_release_name(revision)
}

/// Only a release that has its own entry can be judged without the history.
pub(super) fn require_history_for(repo: &Repo, history: &History, target: &Target) -> Result<()> {
    let release = target.name().and_then(|name| history.state.release(name));
    if release.is_some_and(|release| release.entry.is_some() && repo.has_commit(release.decided)) {
        return Ok(());
    }
    repo.require_full_history().map_err(|error| match target.name() {
        Some(name) => {
            error.next(format!("Run `release-gate sync --fetch --for {name}`, which fetches what that release needs."))
        }
        None => error,
    })
}

/// The release tags on the commit that the request wants.
fn releases_on(history: &History, commit: Id, request: &Request) -> Result<Vec<Target>> {
    let wanted = history.releases_on(commit)?.into_iter().filter(|release| request.wants(&release.project));
    Ok(wanted.map(|release| Target::tag(release.tag, release.project)).collect())
}

pub(super) fn audit_each(view: &View, history: &History, targets: Vec<Target>) -> Result<Vec<Audit>> {
    let mut audits = Vec::new();
    for target in targets {
        require_history_for(view.records.repo, history, &target)?;
        audits.push(Audit::new(view, history, assess_as_it_stands(history, target)?));
    }
    Ok(audits)
}

/// Adds to each audit what its records do not say: the authors, the request's extras, and a replay from the
/// original files.
pub(super) fn completed(
    repo: &Repo,
    history: &History,
    mut audits: Vec<Audit>,
    request: &Request,
) -> Result<Vec<Audit>> {
    describe(history, &mut audits, request.now)?;
    if request.extras >= Extras::Authors {
        add_authors(repo, history, &mut audits)?;
    }
    if request.extras >= Extras::Changes {
        for audit in &mut audits {
            audit.changes = changes::of(repo, history, audit);
        }
    }
    if request.extras >= Extras::Comparisons {
        let comparisons = report::compare_each(repo, history, &audits);
        audits.iter_mut().zip(comparisons).for_each(|(audit, comparison)| audit.comparison = comparison);
    }
    with_originals(repo, history, audits, &request.folders)
}

/// Adds the edits of the terms, the rerun, and the remarks that need a clock.
fn describe(history: &History, audits: &mut [Audit], now: Timestamp) -> Result<()> {
    for audit in audits {
        audit.edits = review::edits(history, &audit.assessment)?;
        let Some(decision) = &audit.assessment.decision else { continue };
        audit.assessment.remarks.extend(release::misdated(decision, now));
        if audit.assessment.was_replayed {
            audit.rerun = Some(history.source.rerun(decision.body.facts)?);
        }
    }
    Ok(())
}

fn add_authors(repo: &Repo, history: &History, audits: &mut [Audit]) -> Result<()> {
    let mut decided: Vec<_> = audits.iter_mut().filter(|audit| audit.assessment.decision.is_some()).collect();
    let assessments: Vec<_> = decided.iter().map(|audit| &audit.assessment).collect();
    let authors = review::authors(repo, history, &assessments)?;
    for (audit, authors) in decided.iter_mut().zip(authors) {
        audit.authors = authors;
    }
    Ok(())
}

/// Reads the original files again, where they are kept or were pointed to.
fn with_originals(repo: &Repo, history: &History, mut audits: Vec<Audit>, folders: &Folders) -> Result<Vec<Audit>> {
    let mut replayed: Vec<_> = audits.iter_mut().filter(|audit| audit.assessment.was_replayed).collect();
    let decisions: Vec<_> = replayed.iter().filter_map(|audit| audit.assessment.decision.clone()).collect();
    let kept = store::Blobs::open(repo, RAW)?;
    let replays = repo.map_parallel(&decisions, |repo, decision| originals::replay(repo, kept, decision, folders));
    for ((audit, decision), replay) in replayed.iter_mut().zip(&decisions).zip(replays) {
        let mut replay = replay?;
        match replay.difference {
            Some(OriginalDifference { verdict, .. }) if release::has_older_readers(history, audit.tag(), decision) => {
                audit.assessment.remarks.push(Remark::OlderReaders { verdict });
                replay.was_replayed = false;
            }
            Some(OriginalDifference { obstacle, .. }) => replay.obstacles.push(obstacle),
            None => {}
        }
        if replay.was_replayed {
            audit.replayed_from = Some(ReplayedFrom::OriginalFiles);
        }
        audit.assessment.obstacles.extend(replay.obstacles);
    }
    Ok(audits)
}

/// The tag that `revision` names, else every release tag on the commit, else the commit itself. So it is never empty.
pub(super) fn targets_on(
    history: &History,
    revision: &str,
    commit: Id,
    request: &Request,
) -> ActionResult<Vec<Target>> {
    let releases = releases_on(history, commit, request)?;
    let names_one_tag = || tag_named(history, revision, commit).is_some() || claims_to_be_release(history, revision);
    if releases.is_empty() || names_one_tag() {
        return Ok(vec![target_for_named_tag(history, revision, commit, &request.project)?]);
    }
    Ok(releases)
}

/// Audits what `revision` stands for.
pub fn one(repo: &Repo, revision: &str, request: &Request) -> ActionResult<Vec<Audit>> {
    let commit = repo.commit(revision)?;
    let view = View::open(repo, &Focus { may_be_shallow: true, ..Focus::on(commit, &request.trust) })?;
    let history = view.history()?;
    let targets = targets_on(&history, revision, commit, request)?;
    if targets.iter().all(|target| target.tag.is_none()) {
        view.require_valid_signers(commit)?;
    }
    Ok(completed(repo, &history, audit_each(&view, &history, targets)?, request)?)
}

/// What `status` shows. There is no review without a decision and its facts.
pub struct CommitStatus {
    pub audit: Audit,
    pub review: Option<SignOffReview>,
}

/// Assesses a commit for one project: the tag's, or else the stated one. `intended` is the value of `--as`.
pub fn status(
    repo: &Repo,
    revision: &str,
    intended: Option<&str>,
    request: &Request,
    depth: Depth,
) -> ActionResult<CommitStatus> {
    let commit = repo.commit(revision)?;
    let view = View::open(repo, &Focus::on(commit, &request.trust))?;
    view.require_valid_signers(commit)?;
    let history = view.history()?;
    let target = match intended {
        Some(name) => {
            let (project, _) = history
                .terms()
                .project_of(name)
                .ok_or_else(|| Attempt::Verify(name.into()).refused(None, history.name_mismatch()))?;
            Target { next: NextVersion::Named(name.to_owned()), ..Target::commit(commit, project.clone()) }
        }
        None => target_for(&history, revision, commit, &request.project)?,
    };
    let assessment = assess_as_it_stands(&history, target)?;
    let review = match &assessment.decision {
        Some(decision) => review::review(repo, &history, &assessment, decision, depth)?,
        None => None,
    };
    let mut audit = Audit { acknowledged_by: None, ..Audit::new(&view, &history, assessment) };
    describe(&history, std::slice::from_mut(&mut audit), request.now)?;
    add_authors(repo, &history, std::slice::from_mut(&mut audit))?;
    Ok(CommitStatus { audit, review })
}

/// The audits of every release in a period, and what is known of the history as a whole.
pub struct AuditOfAll {
    /// Oldest first.
    pub audits: Vec<Audit>,
    /// The tags that look like versions and belong to no project.
    pub unclaimed_tags: Vec<String>,
    /// The releases that are in the ledger, and have no tag in this clone.
    pub untagged: Vec<String>,
    pub period: Period,
    /// Whether some release verifies, in the period or outside it. If none does, the clone may just lack them.
    pub has_proof: bool,
    /// What to pass to `--trust` to audit the very same history.
    pub pins: Vec<String>,
    /// Oldest first. Each after the first is a break in trust.
    pub roots: Vec<Id>,
    /// The product's name, as the agreed criteria have it.
    pub name: Option<String>,
}

impl AuditOfAll {
    /// Whether the period holds no release, in a clone that is known to have them all.
    pub fn is_quiet(&self) -> bool {
        self.audits.is_empty() && self.has_proof && self.untagged.is_empty()
    }
}

/// Audits the releases of the period. A tag that does not verify is in every period.
pub fn all(repo: &Repo, request: &Request) -> ActionResult<AuditOfAll> {
    let view = View::open(repo, &Focus::from_head(repo, &request.trust))?;
    let is_entered = |release: &&Arc<Release>| release.entry.is_some() && request.wants(&release.project);
    // The history looks for withdrawals in these notes, so this spares reading them twice.
    let released = view.folded.state.releases.iter().filter(is_entered).map(|release| release.commit);
    view.records.load_notes(&released.filter(|&commit| repo.has_commit(commit)).collect::<Vec<_>>())?;
    let history = view.history()?;
    let mut releases = history.release_tags()?;
    releases.retain(|release| request.wants(&release.project));
    let decisions: Vec<_> = releases.iter().filter_map(|release| history.decision_of(&release.tag.name)).collect();
    let tagged: Vec<_> = releases.iter().map(|release| release.tag.commit).collect();
    view.records.load_settings(&tagged)?;
    view.records.load_notes(&tagged)?;
    view.records.load_reruns(&decisions.iter().map(|decision| decision.body.facts).collect::<Vec<_>>())?;
    let targets = releases.into_iter().map(|release| Target::tag(release.tag, release.project));
    let mut audits = audit_each(&view, &history, targets.collect())?;
    let has_proof = audits.iter().any(|audit| audit.state() == AuditState::Verified);
    audits.retain(|audit| audit.is_in(request.period));

    let entered = history.state.releases.iter().filter(is_entered);
    let untagged = entered.filter(|release| history.tags.named(&release.name).is_none());
    let agreed = history.terms().projects.get(&request.project);
    Ok(AuditOfAll {
        audits: completed(repo, &history, audits, request)?,
        unclaimed_tags: history.unclaimed_tags(),
        untagged: untagged.map(|release| release.name.clone()).collect(),
        period: request.period,
        has_proof,
        pins: pins(&view, &history),
        roots: history.roots(),
        name: agreed.and_then(|agreed| agreed.criteria.name.clone()),
    })
}

/// The roots, each second start, and the last published entry, which proves that nothing before it was cut.
fn pins(view: &View, history: &History) -> Vec<String> {
    let roots = history.roots().into_iter().filter(|&root| history.source.has_commit(root));
    let starts = history.state.starts.iter().skip(1).map(|started| started.entry.id.to_string());
    let ledger = super::ledger::published_tip(&view.copy).map(|tip| tip.to_string());
    roots.map(|root| root.to_string()).chain(starts).chain(ledger).collect()
}

/// Audits the releases that all the `given` artifacts are bound to: the tag that is named, or else those that verify,
/// if any does. A commit with no release tag counts if it could follow the highest release.
pub fn artifacts(
    repo: &Repo,
    given: &[PathBuf],
    revision: Option<&str>,
    request: &Request,
) -> ActionResult<Vec<Audit>> {
    let builds = Artifact::read_all(given)?;
    let sha256 = builds.first().map(|first| first.sha256).unwrap_or_default();
    let mut commits = match revision {
        Some(revision) => vec![repo.commit(revision)?],
        None => commits_naming(repo, sha256)?,
    };
    // The root comes from where the auditor stands, not from the commit that claims the file.
    let focus =
        Focus { others: &commits, may_be_shallow: revision.is_some(), ..Focus::from_head(repo, &request.trust) };
    let view = View::open(repo, &focus)?;
    let history = view.history()?;
    let mut targets = Vec::new();
    match revision.filter(|revision| tag_named(&history, revision, commits[0]).is_some()) {
        Some(tag) => targets.push(target_for_named_tag(&history, tag, commits[0], &request.project)?.above_all()),
        None => {
            if revision.is_none() {
                commits.extend(released_with(&history, sha256));
            }
            commits.sort();
            commits.dedup();
            for commit in commits {
                targets.extend(candidates_on(&history, commit, request)?);
            }
        }
    }
    let mut audits = audit_each(&view, &history, targets)?;
    let unbound = |audit: &Audit| {
        builds
            .iter()
            .find_map(|build| history.artifact_obstacle(&audit.assessment, &build.subject(), build.built.is_none()))
    };
    if audits.iter().all(|audit| unbound(audit).is_some()) {
        let bound_to_nothing = |build: &Artifact| Obstacle::UnknownArtifact {
            given: build.subject(),
            is_image: build.built.is_none(),
            bound: Vec::new(),
        };
        let obstacle = audits.first().and_then(unbound).or(builds.first().map(bound_to_nothing));
        let target = audits.first().map(|audit| &audit.assessment.target);
        return Err(Attempt::Ask.refused(target, obstacle.unwrap_or(Obstacle::NoDecision)));
    }
    audits.retain(|audit| unbound(audit).is_none());
    let mut audits = completed(repo, &history, audits, request)?;
    // The same bytes may be bound to two commits, and a withdrawal of either's code speaks against them.
    let has_withdrawn_code =
        |audit: &Audit| audit.assessment.withdrawals().any(|withdrawn| !withdrawn.body.trees.is_empty());
    if audits.iter().any(has_withdrawn_code) {
        audits.retain(has_withdrawn_code);
    } else if audits.iter().any(|audit| audit.state() == AuditState::Verified) {
        audits.retain(|audit| audit.state() == AuditState::Verified);
    }
    Ok(audits)
}

/// Each project's release tags on the commit, or else the commit itself.
fn candidates_on(history: &History, commit: Id, request: &Request) -> Result<Vec<Target>> {
    let mut targets = releases_on(history, commit, request)?;
    for project in history.source.settings(commit)?.projects.keys().filter(|project| request.wants(project)) {
        if targets.iter().all(|target| target.project != *project) {
            targets.push(Target::commit(commit, project.clone()).above_all());
        }
    }
    Ok(targets)
}

/// The commits whose entries name the file. Their notes may be lost.
fn released_with<'h>(history: &'h History, sha256: Digest) -> impl Iterator<Item = Id> + 'h {
    let entries = history.state.releases.iter().filter_map(|release| release.entry.as_ref());
    let decisions = entries.flat_map(|entry| &entry.records.decisions);
    let bound_by_decision = decisions
        .filter(move |signed| signed.body.artifacts.iter().any(|artifact| artifact.digest.sha256 == sha256))
        .map(|signed| signed.about.commit);
    let attachments = history.state.attachments.iter().map(|attachment| &attachment.body);
    let bound_later = attachments
        .filter(move |attached| attached.artifacts.iter().any(|artifact| artifact.digest.sha256 == sha256))
        .map(|attached| attached.commit);
    bound_by_decision.chain(bound_later).filter(|&commit| history.graph.has(commit))
}

/// The commits whose notes have a record that names this artifact. No signature is checked yet.
fn commits_naming(repo: &Repo, sha256: Digest) -> Result<Vec<Id>> {
    let notes = store::notes(repo)?;
    let commits = notes.commits(repo)?;
    notes.fetch_missing(repo, &commits)?;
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
