//! Binds a build to a release that has been entered already.

use std::path::PathBuf;

use super::audit::{about_one, require_history_for};
use super::environment::Environment;
use super::failure::{Attempt, Outcome};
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

/// Only this clone has it yet.
pub struct Attached {
    pub target: Target,
    /// `None` if all of it had been attached before.
    pub attachment: Option<Attachment>,
    /// The sign-offs that it still lacks.
    pub awaits: Option<Obstacle>,
}

/// It takes the role `decide`, and a clean checkout of the tag.
pub fn attach(environment: &Environment, request: &Request) -> Outcome<Attached> {
    let repo = environment.repo()?;
    let (commit, artifacts) = (repo.commit(&request.tag)?, Artifact::read_all(&request.artifacts)?);
    let mut view = View::open(&repo, &Focus { may_be_shallow: true, ..Focus::on(commit, &request.trust) })?;
    let history = view.history()?;
    let target = about_one(&history, &request.tag, commit, &None)?;
    let Some(release) = target.tag.as_ref().map(|tag| tag.name.clone()) else {
        let error = Error::new(format!("{} is no release tag", request.tag));
        return Err(error.next("Name one. Before the tag, a build is bound with `check --artifact`.").into());
    };
    require_history_for(&repo, &history, &target)?;
    let mut found = assess(&history, target.clone())?;
    let refused = |obstacle| Attempt::Attach(release.clone()).refused(Some(&target), obstacle);
    if !found.is_releasable() {
        return Err(refused(found.first_obstacle()));
    }
    require_built_from(&repo, commit, &release, &artifacts)?;

    let known = found.artifacts.iter().chain(found.attachments.iter().flat_map(|each| &each.body.artifacts));
    let known: foldhash::HashSet<_> = known.map(|artifact| artifact.digest.sha256).collect();
    let new: Vec<_> = artifacts.iter().filter(|each| !known.contains(&each.sha256)).map(Artifact::subject).collect();
    let mut entered = None;
    if !new.is_empty() {
        let key = environment.required_key(request.key.as_deref(), &repo, &history)?;
        let event =
            Event::Attach(NewAttachment { release: release.clone(), commit, artifacts: new, time: history.now });
        let entry = Entry::draft(history.state.start(), event, Note::default(), Vec::new());
        let lacks_role = || refused(history.lacks_role(&key.public.fingerprint, &[Role::Decide]));
        write_entry(&view, &history, &entry, &key, || Ok(()))?.ok_or_else(lacks_role)?;
        entered = Some(entry.id);
        view.refresh()?;
    }
    let history = view.history()?;
    found = assess(&history, target.clone())?;
    let awaits = artifacts.iter().find_map(|artifact| history.unbound(&found, &artifact.subject(), false));
    Ok(Attached { attachment: found.attachments.into_iter().find(|each| Some(each.id) == entered), target, awaits })
}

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
