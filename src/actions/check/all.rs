//! Decides every project that has something to release.

use super::checked::Checked;
use super::flow::check;
use super::locate::{Located, diff_base, usable_repo};
use super::read::measure;
use super::request::Request;
use crate::actions::environment::Environment;
use crate::actions::failure::{Failure, Outcome};
use crate::actions::workspace::{Choice, Workspace};
use crate::criteria::{self, Criteria};
use crate::error::Result;
use crate::gates::own_changes;
use crate::release::{History, Position, ProjectName};

/// One row of `check --all-projects`.
pub struct OfProject {
    pub project: ProjectName,
    pub result: ProjectResult,
}

/// A project is checked, unless nothing of it has changed since its gated release.
pub enum ProjectResult {
    Checked(Box<Checked>),
    Unchanged {
        since: String,
    },
    /// The other projects are decided all the same.
    Failed(Failure),
}

/// In the order of the projects' names. One that fails does not stop the others.
pub fn check_all(environment: &Environment, request: &Request) -> Outcome<Vec<OfProject>> {
    let workspace = Workspace::open(environment, &request.choice)?;
    workspace.criteria()?;
    let located = usable_repo(&workspace, request)?.map(|repo| Located::open(repo, request)).transpose()?;
    let history = located.as_ref().map(|located| located.load().map(|loaded| loaded.history)).transpose()?;
    let mut results = Vec::new();
    for project in workspace.settings.projects.keys() {
        if project.is_none() && is_only_shared(&workspace, history.as_ref()) {
            continue;
        }
        let request = Request { choice: Choice { criteria: None, project: project.clone() }, ..request.clone() };
        let mut unchanged = None;
        if let (Some(located), Some(history), Some(loaded)) =
            (&located, &history, workspace.settings.valid_criteria(project))
        {
            let position = located.position(history, &request, &loaded.criteria)?;
            unchanged = unchanged_since(located, &position, &request, &loaded.criteria)?;
        }
        let result = match unchanged {
            Some(since) => ProjectResult::Unchanged { since },
            None => check(environment, &request)
                .map_or_else(ProjectResult::Failed, |checked| ProjectResult::Checked(checked.into())),
        };
        results.push(OfProject { project: project.clone(), result });
    }
    Ok(results)
}

/// Whether `criteria.json` only holds what the projects share, and has no releases of its own.
fn is_only_shared(workspace: &Workspace, history: Option<&History>) -> bool {
    let criteria = workspace.settings.valid_criteria(&None).map(|loaded| &loaded.criteria);
    let is_stated = criteria.is_some_and(|criteria| criteria.release.tags.is_some() || !criteria.paths.is_empty());
    let has_releases = history.is_some_and(|history| {
        let mut failing = history.failing.values().map(|failing| &failing.project);
        history.state.releases.iter().any(|release| release.project.is_none()) || failing.any(Option::is_none)
    });
    workspace.settings.projects.len() > 1 && !is_stated && !has_releases
}

/// The name of the since commit, if the project has a gated release and nothing of it has changed.
fn unchanged_since(
    located: &Located,
    position: &Position,
    request: &Request,
    criteria: &Criteria,
) -> Result<Option<String>> {
    let history = position.history;
    let last = position.slot.predecessor.as_ref().filter(|_| position.ungated.is_empty());
    let Some((last, since)) = last.and_then(|last| history.state.release(&last.name)).zip(position.since.as_ref())
    else {
        return Ok(None);
    };
    // The bump that released it is no change to release.
    let base = match request.since {
        Some(_) => diff_base(position)?,
        None => history.graph.merge_base(position.commit(), last.commit),
    };
    let (repo, bump_files) = (located.view.records.repo, request.bump_files(criteria));
    let changes = measure(repo, position.commit(), base, request.listed_changes(&repo.top()?)?, &bump_files)?.changes;
    let own_file = position.project.as_deref().map_or(criteria::PATH.to_owned(), criteria::project_path);
    let has_new_criteria = changes.files().iter().any(|change| change.path == own_file);
    Ok((own_changes(criteria, &changes).is_empty() && !has_new_criteria).then(|| since.name.clone()))
}
