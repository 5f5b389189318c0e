//! Sends a release: its records, its commit and its tag, so that a failure on the way leaves nothing broken.

use super::create::{EntryStatus, Request, Tagged, create};
use crate::actions::environment::ProcessContext;
use crate::actions::failure::{ActionResult, Attempt, Failure};
use crate::actions::sync;
use crate::actions::view::{Focus, View, classed_named};
use crate::error::{Error, Result};
use crate::release::{TagClass, Target, assess};
use crate::repo::{Id, Repo};

/// What `tag --push` did, besides sending the records and the tag.
pub struct Published {
    /// `None` if an earlier run made the tag.
    pub tagged: Option<Tagged>,
    /// `None` if the remote's branch has the commit already, or if no branch is checked out that holds it.
    pub branch: Option<String>,
}

/// Makes the tag, unless an earlier run has, and pushes the branch, the records and the tag, in that order.
///
/// A tag must not arrive before its records. And an entry must not arrive unless its commit is
/// taken, because a name is entered for good.
pub fn create_and_push(environment: &ProcessContext, request: &Request, remote: &str) -> ActionResult<Published> {
    let (name, reference) = (&request.name, format!("refs/tags/{}", request.name));
    let exchange = |push| -> ActionResult<sync::Synced> {
        let recent = environment.repo()?.record_remote()?.is_some();
        let (remote, key, trust) = (remote.to_owned(), request.key.clone(), request.trust.clone());
        sync::sync(environment, &sync::Request { remote, push, recent, key, trust, ..sync::Request::default() })?
            .require_none_dropped()
    };
    let commit = environment.repo()?.commit(&request.revision)?;
    let is_made = |repo: &Repo| repo.commit(&reference).is_ok_and(|tagged| tagged == commit);
    exchange(!is_made(&environment.repo()?))?;
    let tagged = if is_made(&environment.repo()?) { None } else { Some(create(environment, request)?) };

    let repo = environment.repo()?;
    require_pushable(&repo, request, commit)?;
    let with_next_step = |error: Error| {
        error.next(format!("The tag {name} is made, and not pushed. Mend that, and run this command again."))
    };
    let branch = push_branch(&repo, remote, commit).map_err(|error| {
        error.next(format!(
            "The tag {name} is made, and not pushed. If the branch is behind, run `git tag -d {name}`, pull, and check again. \
             Otherwise mend that, and run this command again."
        ))
    })?;
    let synced = exchange(true).map_err(|failure| match failure {
        Failure::Error(error) => Failure::Error(with_next_step(error)),
        refusal => refusal,
    })?;
    // That sync may have brought a no-go.
    require_pushable(&environment.repo()?, request, commit)?;
    repo.program()?.push_code(remote, &reference, &reference).map_err(with_next_step)?;
    // A tag that `git tag` made, or that had no key, is entered only now that the remote has it.
    let was_entered = tagged.as_ref().is_some_and(|tagged| matches!(tagged.entry, EntryStatus::Signed(_)));
    if !synced.waiting.is_empty() || !was_entered {
        exchange(true)?;
    }
    Ok(Published { tagged, branch })
}

fn require_pushable(repo: &Repo, request: &Request, commit: Id) -> ActionResult<()> {
    let view = View::open(repo, &Focus::on(commit, &request.trust))?;
    let history = view.history()?;
    let named = classed_named(&history, &request.name, commit)?;
    let Some(release) = named.filter(|named| named.class == TagClass::Release) else { return Ok(()) };
    let assessment = assess(&history, Target::tag(release.tag, release.project))?;
    if assessment.is_releasable() {
        return Ok(());
    }
    Err(Attempt::LocalUpdate(request.name.clone()).refused(Some(&assessment.target), assessment.first_obstacle()))
}

/// Moves the remote's branch up to the commit, and no further.
fn push_branch(repo: &Repo, remote: &str, commit: Id) -> Result<Option<String>> {
    let Some(branch) = repo.current_branch()? else { return Ok(None) };
    if !repo.reaches(repo.commit("HEAD")?, commit)? {
        return Ok(None);
    }
    let git = repo.program()?;
    if let Some(&theirs) = git.remote_refs(remote, &[&branch])?.get(&branch) {
        if !repo.has_commit(theirs) {
            git.fetch(remote, &[&branch])?;
        }
        if repo.reaches(theirs, commit)? {
            return Ok(None);
        }
    }
    git.push_code(remote, &commit.to_string(), &branch)?;
    Ok(Some(branch.trim_start_matches("refs/heads/").to_owned()))
}
