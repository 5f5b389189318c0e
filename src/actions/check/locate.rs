//! Finds the commit, its place in the history, and what the terms ask of it.

use super::request::Request;
use crate::actions::failure::{ActionResult, Attempt};
use crate::actions::ledger::fresh_start;
use crate::actions::view::{Focus, LoadedHistory, View};
use crate::actions::workspace::Workspace;
use crate::criteria::Criteria;
use crate::error::{Error, Result};
use crate::gates::{PreviewExcuses, TermsQuestions, edits_between, looser_edits};
use crate::ledger::Fault;
use crate::record::statement::NamedCommit;
use crate::release::{self, History, Obstacle, Position};
use crate::repo::{Id, Repo};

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
    pub commit: Id,
    stated_since: Option<NamedCommit>,
}

impl<'r> Located<'r> {
    /// Fails in a shallow clone, and if `--since` names no commit.
    pub fn open(repo: &'r Repo, request: &Request) -> ActionResult<Self> {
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

    /// The history. Where a commit with new signers is pinned, as after the loss of every key, trust starts afresh there.
    pub fn load(&self) -> ActionResult<LoadedHistory<'_>> {
        let mut loaded = self.view.load_entered()?;
        let history = &mut loaded.history;
        if let Some((pinned, root)) = loaded.fresh_root.zip(history.root()) {
            let signers_of = |commit| history.source.settings(commit).map(|files| files.signers_digest);
            let is_meant =
                history.graph.reaches(self.commit, pinned) && signers_of(pinned)? == signers_of(self.commit)?;
            let start = fresh_start(history, pinned)?.filter(|_| is_meant);
            let start = start
                .ok_or_else(|| Attempt::Ask.refused(None, Obstacle::PinDoesNotHold { pinned, root, start: None }))?;
            history.pinned.push(start.id);
            history.suppose(start).map_err(|fault| Attempt::Record.refused(None, Obstacle::NotAdmitted(fault)))?;
        }
        release::enter_due(history, &[self.commit])?;
        Ok(loaded)
    }

    /// What a decision on HEAD would build on, for the project of this request.
    pub fn position<'h>(
        &self,
        history: &'h History<'h>,
        request: &Request,
        criteria: &Criteria,
    ) -> Result<Position<'h>> {
        let (project, pattern) = (&request.choice.project, criteria.tag_pattern());
        if let Some(name) = &request.intended
            && !pattern.matches(name)
            && history.terms().project_of(name).is_none_or(|(owner, _)| owner != project)
        {
            return Err(Error::new(format!(
                "--as {name}: the name does not match {}, the project's `release.tags`",
                pattern.text
            ))
            .next("Give the name that its tag is to have. For another project, add --project."));
        }
        Position::find(history, self.commit, project, &pattern, request.intended.clone(), self.stated_since.clone())
    }
}

/// Where the changes are measured from. A first release has no such commit.
pub(super) fn diff_base(position: &Position) -> Result<Option<Id>> {
    let Some(since) = &position.since else { return Ok(None) };
    if !position.history.graph.has(since.commit) {
        return Err(Error::new(format!("{} is the release before this one, and this clone lacks its commit", since.name)).next(format!(
            "Fetch it with `release-gate sync --fetch`. If it is lost for good, an approver can run `release-gate withdraw {} --reason \"...\"`.",
            since.name
        )));
    }
    // After history was rewritten, the files of the two commits can still be compared.
    Ok(position.history.graph.merge_base(position.commit(), since.commit).or(Some(since.commit)))
}

/// What the terms ask of the files on disk.
pub struct TermsDemands {
    pub asked: TermsQuestions,
    /// The terms that the files propose could never be agreed.
    pub unworkable: Option<Fault>,
}

pub(super) fn demands_of_terms(position: &Position, workspace: &Workspace) -> Result<TermsDemands> {
    let history = position.history;
    let demands = history.demands(position.commit(), &workspace.settings, &position.project, &position.slot)?;
    let is_proposal = history.root().is_some() && !demands.proposed.is_empty();
    let proposed = is_proposal.then(|| demands.proposed.applied_to(history.terms()));
    let unworkable = proposed.and_then(|terms| crate::ledger::require_working(&terms).err());
    Ok(TermsDemands {
        asked: if history.root().is_some() { demands.asked } else { TermsQuestions::default() },
        unworkable,
    })
}

/// A preview in a clone with no ledger has no terms to go on, so it compares with the since commit.
pub(super) fn ask_of_since(
    position: &Position,
    workspace: &Workspace,
    criteria: &Criteria,
    asked: &mut TermsQuestions,
) -> Result<()> {
    *asked = TermsQuestions { always: criteria.approvals.always, ..TermsQuestions::default() };
    let Some(base) = diff_base(position)? else { return Ok(()) };
    let then = position.history.source.settings(base)?;
    if let Some(earlier) = then.valid_criteria(&workspace.project) {
        asked.criteria.extend(looser_edits(&earlier.criteria, criteria).into_values());
    }
    if let Some((earlier, own)) = then.valid_signers().zip(workspace.settings.valid_signers()) {
        asked.signers = earlier.changes_to(own);
    }
    Ok(())
}

/// For a preview with `--since`, so that one merged edit does not fail every pull request.
pub(super) fn excused(position: &Position, workspace: &Workspace, request: &Request) -> Result<PreviewExcuses> {
    let mut excused = PreviewExcuses { sign_off: true, ..PreviewExcuses::default() };
    let Some(since) = position.since.as_ref().filter(|_| request.since.is_some()) else { return Ok(excused) };
    let now = workspace.settings.valid_projects();
    // A branch may be behind the commit that it is compared with.
    for earlier in [since.commit].into_iter().chain(diff_base(position)?) {
        let then = position.history.source.settings(earlier)?;
        let projects = then.valid_projects();
        excused.criteria |= projects.keys().eq(now.keys())
            && projects
                .values()
                .zip(now.values())
                .all(|(then, now)| edits_between(&then.criteria, &now.criteria).is_empty());
        excused.signers |= then.signers_digest == workspace.settings.signers_digest;
    }
    Ok(excused)
}
