//! Binds a build to a release that has been entered already.

use std::path::PathBuf;

use super::audit::{require_history_for, target_for_named_tag};
use super::environment::ProcessContext;
use super::failure::{ActionResult, Attempt};
use super::ledger::write_entry;
use super::view::{Focus, View};
use crate::error::{Error, Result};
use crate::ledger::Attachment;
use crate::provenance::{Artifact, first_stale};
use crate::record::entry::{Entry, Event};
use crate::record::events::NewAttachment;
use crate::record::note::Note;
use crate::record::signers::Role;
use crate::release::{Obstacle, Target, assess};
use crate::repo::{Id, Repo};
use crate::words::short;

/// The release, and what was built from it.
pub struct Request {
    pub tag: String,
    pub artifacts: Vec<PathBuf>,
    pub key: Option<PathBuf>,
    pub trust: Vec<String>,
}

/// What `attach` did. The new entry stays in this clone until `sync`.
pub struct Attached {
    pub target: Target,
    /// `None` if every artifact was bound to the release already.
    pub attachment: Option<Attachment>,
    /// The sign-offs that the build still lacks.
    pub awaits: Option<Obstacle>,
}

/// Binds the artifacts to the release. That takes a key with the role `decide`, and a clean checkout of the tag.
pub fn attach(environment: &ProcessContext, request: &Request) -> ActionResult<Attached> {
    let repo = environment.repo()?;
    let (commit, artifacts) = (repo.commit(&request.tag)?, Artifact::read_all(&request.artifacts)?);
    let mut view = View::open(&repo, &Focus { may_be_shallow: true, ..Focus::on(commit, &request.trust) })?;
    let history = view.history()?;
    let target = target_for_named_tag(&history, &request.tag, commit, &None)?;
    let Some(release) = target.tag.as_ref().map(|tag| tag.name.clone()) else {
        let error = Error::new(format!("{} is no release tag", request.tag));
        return Err(error.next("Name one. Before the tag, a build is bound with `check --artifact`.").into());
    };
    require_history_for(&repo, &history, &target)?;
    let mut assessment = assess(&history, target.clone())?;
    let refused = |obstacle| Attempt::Attach(release.clone()).refused(Some(&target), obstacle);
    if !assessment.is_releasable() {
        return Err(refused(assessment.first_obstacle()));
    }
    require_built_from(&repo, commit, &release, &artifacts)?;

    let known = assessment.artifacts.iter().chain(assessment.attachments.iter().flat_map(|each| &each.body.artifacts));
    let known: foldhash::HashSet<_> = known.map(|artifact| artifact.digest.sha256).collect();
    let new: Vec<_> = artifacts.iter().filter(|each| !known.contains(&each.sha256)).map(Artifact::subject).collect();
    let mut new_entry_id = None;
    if !new.is_empty() {
        let key = environment.required_key(request.key.as_deref(), &repo, &history)?;
        let event =
            Event::Attach(NewAttachment { release: release.clone(), commit, artifacts: new, time: history.now });
        let entry = Entry::draft(history.state.start(), event, Note::default(), Vec::new());
        let lacks_role = || refused(history.lacks_role(&key.public.fingerprint, &[Role::Decide]));
        write_entry(&view, &history, &entry, &key, || Ok(()))?.ok_or_else(lacks_role)?;
        new_entry_id = Some(entry.id);
        view.refresh()?;
    }
    let history = view.history()?;
    assessment = assess(&history, target.clone())?;
    let awaits =
        artifacts.iter().find_map(|artifact| history.artifact_obstacle(&assessment, &artifact.subject(), false));
    let attachment = assessment.attachments.into_iter().find(|each| Some(each.id) == new_entry_id);
    Ok(Attached { attachment, target, awaits })
}

/// Refuses unless the release is checked out with no edits, and no artifact is older than its code.
fn require_built_from(repo: &Repo, commit: Id, release: &str, artifacts: &[Artifact]) -> Result<()> {
    let refuse = |cause: String| {
        let error = Error::new(format!("cannot attach to {release}: {cause}")).refusal();
        Err(error.next(format!("Build again in a clean checkout of {release}, and run this there.")))
    };
    let head = repo.commit("HEAD")?;
    if head != commit {
        return refuse(format!("another commit is checked out, {}", short(head)));
    }
    let checkout = repo.checkout(commit)?;
    if let Some(path) = checkout.edits.keys().next() {
        return refuse(format!("{path} has uncommitted changes"));
    }
    match first_stale(repo, commit, &checkout, artifacts)? {
        Some((artifact, cause)) => refuse(format!("{} was built before this code; {cause}", artifact.name)),
        None => Ok(()),
    }
}
