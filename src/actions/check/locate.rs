//! Finds the commit, and its place in the history.

use super::request::Request;
use crate::actions::view::{Focus, View};
use crate::actions::workspace::Workspace;
use crate::criteria::Criteria;
use crate::error::{Error, Result};
use crate::gates::{AlreadySo, Anchor};
use crate::record::statement::NamedCommit;
use crate::repo::{Id, Repo};
use crate::trust::{History, Position};

/// The repository, unless flags stand in for a history that it lacks.
pub(super) fn usable_repo<'w>(workspace: &'w Workspace, request: &Request) -> Result<Option<&'w Repo>> {
    let lacks_history = |repo: &Repo| {
        (request.changed.is_some() && repo.require_full_history().is_err())
            || (request.choice.criteria.is_some() && repo.commit("HEAD").is_err())
    };
    match workspace.repo.as_ref().filter(|repo| !lacks_history(repo)) {
        None if request.since.is_some() => Err(Error::new("--since needs a git repository with its history")
            .next("Run inside one, or list the changed files with --changed.")),
        repo => Ok(repo),
    }
}

/// HEAD, what `--since` names, and the view that holds both.
pub struct Located<'r> {
    pub view: View<'r>,
    commit: Id,
    stated_since: Option<NamedCommit>,
}

impl<'r> Located<'r> {
    /// Fails in a shallow clone, and if `--since` names no commit.
    pub fn open(repo: &'r Repo, request: &Request) -> Result<Self> {
        repo.require_full_history()?;
        let commit = repo.commit("HEAD")?;
        let stated_since = match &request.since {
            Some(name) => Some(NamedCommit { name: name.clone(), commit: repo.commit(name)? }),
            None => None,
        };
        let since = stated_since.as_ref().map(|since| since.commit);
        let view = View::open(repo, &Focus { others: since.as_slice(), ..Focus::on(commit, &request.trust) })?;
        Ok(Self { view, commit, stated_since })
    }

    /// What a decision on HEAD would build on, for the project of this request.
    pub fn position<'h>(
        &self,
        history: &'h History<'h>,
        request: &Request,
        criteria: &Criteria,
    ) -> Result<Position<'h>> {
        let pattern = criteria.tag_pattern();
        Position::find(history, self.commit, &request.choice.project, &pattern, self.stated_since.clone())
    }
}

/// Where the changes are measured from. A first release has no such commit.
pub(super) fn diff_base(position: &Position) -> Result<Option<Id>> {
    let Some(since) = &position.since else { return Ok(None) };
    match position.history.graph().merge_base(position.commit(), since.commit) {
        Some(base) => Ok(Some(base)),
        None => Err(Error::new(format!("{} shares no history with this commit", since.name))
            .next("Name an ancestor with --since.")),
    }
}

/// For a preview, so that one merged edit does not fail every pull request.
pub fn already_so(
    position: &Position,
    workspace: &Workspace,
    criteria: &Criteria,
    anchor: &Anchor,
) -> Result<AlreadySo> {
    let Some(since) = &position.since else { return Ok(AlreadySo::default()) };
    let mut already_so = AlreadySo::default();
    // A branch may be behind the commit that it is compared with.
    for earlier in [since.commit].into_iter().chain(diff_base(position)?) {
        let then = position.history.source().settings(earlier)?;
        let is_same = then.valid_criteria(&workspace.project).is_some_and(|then| *then.criteria == *criteria);
        already_so.criteria |= is_same && anchor.criteria.as_deref() != Some(criteria);
        already_so.signers |= then.signers_digest == workspace.settings.signers_digest;
    }
    let graph = position.history.graph();
    already_so.releases = position.ungated.iter().all(|ungated| graph.reaches(since.commit, ungated.commit));
    Ok(already_so)
}
