//! Asks whether some code may go to an environment, publishes that it does, and records how that ended.

use std::path::PathBuf;
use std::time::Duration;

use jiff::Timestamp;

use super::audit::{require_history_for, target_for_named_tag};
use super::environment::ProcessContext;
use super::failure::{ActionResult, Attempt, Failure};
use super::ledger::{self, Reach, pack, published_tip, write_entry};
use super::signing::check_reason;
use super::sync::{self, publish_at_once};
use super::view::{Focus, View, assess_as_it_stands};
use crate::digest::Digest;
use crate::environments::Deployment;
use crate::error::{Error, Result};
use crate::ledger::admit;
use crate::provenance::Artifact;
use crate::record::chain::publishing_remote;
use crate::record::entry::{Entry, Event};
use crate::record::events::{Destination, Ending};
use crate::record::key::Key;
use crate::record::note::Note;
use crate::record::signers::Role;
use crate::release::{Assessment, DeployJob, History, Obstacle, ProjectName};
use crate::repo::{Id, Repo};

const ATTEMPTS: u64 = 40;

/// What is to go where.
pub struct Request {
    pub revision: String,
    pub environment: String,
    pub project: ProjectName,
    pub artifacts: Vec<PathBuf>,
    pub has_command: bool,
    pub dry_run: bool,
    /// Why it is to go ahead on what this clone knows.
    pub offline: Option<String>,
    pub key: Option<PathBuf>,
    pub trust: Vec<String>,
}

/// A deployment that may go ahead. Unless it is a dry run, its entry is written.
pub struct StartedDeployment {
    pub deployment: Deployment,
    /// `None` in a dry run.
    key: Option<Key>,
}

/// All that must happen before the command runs.
pub fn start(environment: &ProcessContext, request: &Request) -> ActionResult<StartedDeployment> {
    request.offline.as_deref().map(check_reason).transpose()?;
    let artifacts = Artifact::read_all(&request.artifacts)?;
    let mut key = None;
    for attempt in 0..ATTEMPTS {
        if request.offline.is_none() {
            fetch(environment, request)?;
        }
        if let Some(deployment) = try_to_start(environment, request, &artifacts, &mut key)? {
            return Ok(StartedDeployment { deployment, key });
        }
        std::thread::sleep(Duration::from_millis(fastrand::u64(10..40 + 40 * attempt)));
    }
    Err(Error::new("other jobs kept changing the ledger, so nothing was deployed").next("Run this again.").into())
}

fn exchange(
    environment: &ProcessContext,
    request: &Request,
    push: bool,
    key: Option<&Key>,
) -> ActionResult<sync::Synced> {
    let repo = environment.repo()?;
    let is_tag =
        repo.commit(&format!("refs/tags/{}", request.revision)).is_ok() || repo.commit(&request.revision).is_err();
    let (remote, trust) = (publishing_remote(&repo), request.trust.clone());
    let for_tag = is_tag.then(|| request.revision.clone());
    sync::sync_with(
        environment,
        &sync::Request { remote, push, for_tag, recent: true, trust, ..Default::default() },
        key,
    )?
    .require_none_dropped()
}

/// Takes what the remote has. A withdrawal or a freeze must never be missed.
fn fetch(environment: &ProcessContext, request: &Request) -> ActionResult<()> {
    const OFFLINE: &str = "Mend that, and run this again. If it cannot wait, add `--offline \"REASON\"`: it then goes by \
                           what this clone knows, and the audit shows that.";
    let repo = environment.repo()?;
    repo.program()?.remote_refs(&publishing_remote(&repo), &["HEAD"]).map_err(|mut error| {
        error.causes.insert(0, "the remote is out of reach, so a withdrawal or a freeze could be missed".into());
        error.next(OFFLINE)
    })?;
    exchange(environment, request, false, None)?;
    // Only the history shows who wrote a release.
    let repo = environment.repo()?;
    if repo.is_shallow()? && open(&repo, request)?.folded.state.terms.highest_quorums().not_authors {
        let (remote, trust) = (publishing_remote(&repo), request.trust.clone());
        sync::sync_with(environment, &sync::Request { remote, recent: true, trust, ..Default::default() }, None)?
            .require_none_dropped()?;
    }
    Ok(())
}

fn open<'r>(repo: &'r Repo, request: &Request) -> ActionResult<View<'r>> {
    let focus = Focus::on(repo.commit(&request.revision)?, &request.trust);
    View::open(repo, &Focus { may_be_shallow: true, reach: Reach::Everything, ..focus })
}

/// `None` if the ledger has changed, so that it must be asked again.
fn try_to_start(
    environment: &ProcessContext,
    request: &Request,
    artifacts: &[Artifact],
    key: &mut Option<Key>,
) -> ActionResult<Option<Deployment>> {
    let repo = environment.repo()?;
    let view = open(&repo, request)?;
    let history = view.history()?;
    let commit = repo.commit(&request.revision)?;
    let target = target_for_named_tag(&history, &request.revision, commit, &request.project)?;
    require_history_for(&repo, &history, &target)?;
    let found = assess_as_it_stands(&history, target)?;
    let attempt = Attempt::Deploy { name: request.revision.clone(), environment: request.environment.clone() };
    let refused = |obstacle| attempt.refused(Some(&found.target), obstacle);
    let to =
        Destination { place: history.place(&found.target.project, &request.environment).map_err(refused)?, commit };
    if let Some(obstacle) = first_obstacle(&repo, &history, request, &found, &to, artifacts)? {
        return Err(refused(obstacle));
    }

    let artifacts = artifacts.iter().map(Artifact::subject).collect();
    let job = DeployJob { artifacts, has_command: request.has_command, offline: request.offline.clone() };
    let entry = history.draft_deployment(&found, &to, job)?;
    let mut state = history.state.clone();
    state.apply(admit(&state, &entry, &history.pinned).map_err(|fault| refused(Obstacle::NotAdmitted(fault)))?);
    let deployment = state.deployments.find(entry.id).map(|deployment| Deployment::clone(deployment));
    if request.dry_run {
        return Ok(deployment);
    }
    let is_first_attempt = key.is_none();
    let key = match key {
        Some(key) => key,
        None => key.insert(environment.required_key(request.key.as_deref(), &repo, &history)?),
    };
    let lacks_role = || refused(history.lacks_role(&key.public.fingerprint, &[Role::Deploy]));
    if !history.terms().signers.allows(&key.public.fingerprint, Role::Deploy) {
        return Err(lacks_role());
    }
    if request.offline.is_some() {
        write_entry(&view, &history, &entry, key, || Ok(()))?.ok_or_else(lacks_role)?;
        return Ok(deployment);
    }
    // It may rest on entries that only this clone has, or on a tag that has none yet.
    let has_unpublished = !view.copy.pending.is_empty() || !history.due.is_empty();
    if is_first_attempt && has_unpublished {
        exchange(environment, request, true, Some(key))?;
        return Ok(None);
    }
    let published = ledger::LedgerCopy { published: view.copy.published.clone(), pending: Vec::new() };
    let tip = published_tip(&published).ok_or_else(|| refused(Obstacle::NotPublished))?;
    if has_unpublished {
        let state = ledger::fold(&repo, &published, &view.pinned, Reach::Everything, &|_| false)?.state;
        admit(&state, &entry, &history.pinned).map_err(|_| refused(Obstacle::NotPublished))?;
    }
    let is_published = publish_at_once(&repo, tip, &pack(&view, &history, &entry, Some(key))?, &view.pinned)?;
    Ok(deployment.filter(|_| is_published))
}

fn first_obstacle(
    repo: &Repo,
    history: &History,
    request: &Request,
    found: &Assessment,
    to: &Destination,
    artifacts: &[Artifact],
) -> Result<Option<Obstacle>> {
    let hindrance = history.environment_obstacle(found, to)?;
    let takes_commits = history.terms().environment(&to.place).is_some_and(|rules| rules.commits);
    let is_commit = found.target.tag.is_none();
    if is_commit && !takes_commits {
        return Ok(hindrance);
    }
    if let Some(obstacle) = history.obstacle_to_deploying(found, to) {
        return Ok(Some(obstacle));
    }
    if is_commit && !is_on_default_branch(repo, to.commit, request.offline.is_none())? {
        return Ok(Some(Obstacle::NotOnDefaultBranch));
    }
    if history.terms().quorums(&to.place.project).not_authors {
        repo.require_full_history()?;
    }
    let unbound = artifacts
        .iter()
        .find_map(|artifact| history.artifact_obstacle(found, &artifact.subject(), artifact.built.is_none()));
    Ok(unbound.or(hindrance))
}

/// Only the remote can say which branch that is. A clone may have any as its own.
fn is_on_default_branch(repo: &Repo, commit: Id, may_ask_remote: bool) -> Result<bool> {
    let (git, remote) = (repo.program()?, publishing_remote(repo));
    let tip = match may_ask_remote {
        true => git.remote_refs(&remote, &["HEAD"])?.get("HEAD").copied(),
        false => repo.default_branch(),
    };
    let Some(tip) = tip else { return Ok(false) };
    if !repo.has_commit(tip) {
        git.fetch(&remote, &["HEAD"])?;
    }
    repo.reaches(tip, commit)
}

/// Records how the command ended, and publishes that.
pub fn end(
    environment: &ProcessContext,
    request: &Request,
    started: &StartedDeployment,
    succeeded: bool,
) -> ActionResult<()> {
    let Some(key) = &started.key else { return Ok(()) };
    let (deployment, commit) = (started.deployment.id, started.deployment.body.to.commit);
    let mut outcome =
        write_ending(environment, request, key, Ending { deployment, commit, succeeded, time: Timestamp::now() });
    if outcome.is_ok() && request.offline.is_none() {
        outcome = exchange(environment, request, true, Some(key)).map(drop);
    }
    outcome.map_err(|failure| match failure {
        Failure::Error(error) => Failure::Error(unpublished(deployment, succeeded, error)),
        refusal => refusal,
    })
}

fn write_ending(environment: &ProcessContext, request: &Request, key: &Key, ending: Ending) -> ActionResult<()> {
    let repo = environment.repo()?;
    let focus = Focus { may_be_shallow: true, reach: Reach::Everything, ..Focus::on(ending.commit, &request.trust) };
    let view = View::open(&repo, &focus)?;
    let history = view.history()?;
    let entry = Entry::draft(history.state.start(), Event::DeployEnd(ending), Note::default(), Vec::new());
    let lacks_role = || Attempt::Record.refused(None, history.lacks_role(&key.public.fingerprint, &[Role::Deploy]));
    write_entry(&view, &history, &entry, key, || Ok(()))?.map(drop).ok_or_else(lacks_role)
}

fn unpublished(deployment: Digest, succeeded: bool, mut error: Error) -> Error {
    let how = if succeeded { "succeeded" } else { "failed" };
    error.causes.insert(0, format!("the deployment {} {how}, and the remote has not been told", deployment.short()));
    error.next("Run `release-gate sync` in this clone. Until then, others see it as started, and not heard from.")
}
