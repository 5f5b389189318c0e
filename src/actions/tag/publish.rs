//! Sends a release: its records, its commit and its tag, so that a failure on the way leaves nothing broken.

use super::create::{Request, Tagged, create};
use crate::actions::environment::Environment;
use crate::actions::failure::{Attempt, Outcome};
use crate::actions::sync::{self, Synced};
use crate::actions::view::{Focus, View, release_named};
use crate::error::{Error, Result};
use crate::repo::{Id, Repo};
use crate::trust::{Occasion, assess};

/// What `tag --push` did, besides sending the records and the tag.
pub struct Published {
    /// `None` if an earlier run made the tag.
    pub tagged: Option<Tagged>,
    /// `None` if the remote's branch has the commit already, or if no branch is checked out that holds it.
    pub branch: Option<String>,
}

/// A tag must not arrive before its records. And a release record must not arrive unless its commit
/// is taken, or it would ask an approval of every later release.
pub fn create_and_push(environment: &Environment, request: &Request, remote: &str) -> Outcome<Published> {
    let (name, reference) = (&request.name, format!("refs/tags/{}", request.name));
    let exchange = |push| -> Result<Synced> {
        let repo = environment.repo()?;
        let recent = repo.lender()?.is_some();
        sync::sync(&repo, &sync::Request { remote: remote.to_owned(), push, raw: false, recent })
    };
    let commit = environment.repo()?.commit(&request.revision)?;
    let is_made = |repo: &Repo| repo.commit(&reference).is_ok_and(|tagged| tagged == commit);
    exchange(!is_made(&environment.repo()?))?;
    let tagged = if is_made(&environment.repo()?) { None } else { Some(create(environment, request)?) };

    let repo = environment.repo()?;
    require_pushable(&repo, request, commit)?;
    let go_on = |error: Error| {
        error.next(format!("The tag {name} is made, and not pushed. Mend that, and run this command again."))
    };
    let branch = push_branch(&repo, remote, commit).map_err(|error| {
        error.next(format!(
            "The tag {name} is made, and not pushed. If the branch is behind, run `git tag -d {name}`, pull, and check again. \
             Otherwise mend that, and run this command again."
        ))
    })?;
    exchange(true).map_err(go_on)?;
    // That sync may have brought a no-go.
    require_pushable(&environment.repo()?, request, commit)?;
    repo.program()?.push_code(remote, &reference, &reference).map_err(go_on)?;
    Ok(Published { tagged, branch })
}

fn require_pushable(repo: &Repo, request: &Request, commit: Id) -> Outcome<()> {
    let view = View::open(repo, &Focus { arriving: &[&request.name], ..Focus::on(commit, &request.trust) })?;
    let history = view.history()?;
    let Some(release) = release_named(&history, &request.name, commit) else { return Ok(()) };
    let assessment = assess(&history, release.into(), Occasion::Push)?;
    match assessment.obstacles().first() {
        Some(obstacle) => {
            Err(Attempt::LocalUpdate(request.name.clone()).refused(Some(&assessment.target), obstacle.clone()))
        }
        None => Ok(()),
    }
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
