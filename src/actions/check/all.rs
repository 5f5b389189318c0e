//! Decides every project that has something to release.

use super::checked::Checked;
use super::flow::{CheckContext, Decided, assess_after_storing, check_folder, decide, store, usable_criteria};
use super::locate::{Located, diff_base, usable_repo};
use super::measure::Measurer;
use super::request::Request;
use crate::actions::environment::ProcessContext;
use crate::actions::failure::{ActionResult, Failure, retrying};
use crate::actions::workspace::{CriteriaChoice, Workspace};
use crate::criteria::{self, Criteria};
use crate::error::Result;
use crate::gates::own_changes;
use crate::release::{History, ProjectName};

/// One row of `check --all-projects`.
pub struct ProjectRow {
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
pub fn check_all(environment: &ProcessContext, request: &Request) -> ActionResult<Vec<ProjectRow>> {
    retrying(|| {
        let workspace = Workspace::open(environment, &request.choice)?;
        workspace.criteria()?;
        match usable_repo(&workspace, request)? {
            Some(repo) => in_history(environment, &workspace, Located::open(repo, request)?, request),
            None => Ok(each_project(&workspace, None).map(|own| in_folder(&own, request)).collect()),
        }
    })
}

fn each_project<'w>(workspace: &'w Workspace, history: Option<&History>) -> impl Iterator<Item = Workspace> + use<'w> {
    let is_only_shared = is_only_shared(workspace, history);
    let projects = workspace.settings.projects.keys().filter(move |project| project.is_some() || !is_only_shared);
    projects.map(|project| Workspace { project: project.clone(), ..workspace.clone() })
}

fn in_folder(own: &Workspace, request: &Request) -> ProjectRow {
    let result = match usable_criteria(own).and_then(|loaded| check_folder(own, request, &loaded)) {
        Ok(checked) => ProjectResult::Checked(checked.into()),
        Err(error) => ProjectResult::Failed(error.into()),
    };
    ProjectRow { project: own.project.clone(), result }
}

/// All are decided on one view of the history, and stored in one step.
fn in_history(
    environment: &ProcessContext,
    workspace: &Workspace,
    mut located: Located,
    request: &Request,
) -> ActionResult<Vec<ProjectRow>> {
    let found = located.load()?;
    let place = CheckContext { located: &located, found: &found, measurer: &Measurer::default() };
    let (mut results, mut decided) = (Vec::new(), Vec::new());
    for own in each_project(workspace, Some(&found.history)) {
        let request =
            Request { choice: CriteriaChoice { criteria: None, project: own.project.clone() }, ..request.clone() };
        let criteria = own.settings.valid_criteria(&own.project).map(|loaded| &loaded.criteria);
        if let Some(since) = criteria.map_or(Ok(None), |criteria| unchanged_since(&place, &request, criteria))? {
            results.push(ProjectRow { project: own.project, result: ProjectResult::Unchanged { since } });
            continue;
        }
        match usable_criteria(&own)
            .map_err(Failure::from)
            .and_then(|loaded| decide(environment, &place, &own, &request, &loaded))
        {
            Ok(decision) => decided.push(decision),
            Err(failure) => results.push(ProjectRow { project: own.project, result: ProjectResult::Failed(failure) }),
        }
    }
    store(&place, &mut decided)?;
    drop(found);
    assess_after_storing(&mut located, request, &mut decided)?;
    for Decided { checked, .. } in decided {
        results.push(ProjectRow { project: checked.project.clone(), result: ProjectResult::Checked(checked.into()) });
    }
    results.sort_by(|one, other| one.project.cmp(&other.project));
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
    &CheckContext { located, found, measurer }: &CheckContext,
    request: &Request,
    criteria: &Criteria,
) -> Result<Option<String>> {
    let history = &found.history;
    let position = &located.position(history, request, criteria)?;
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
    let changes =
        measurer.measure(repo, position.commit(), base, request.listed_changes(&repo.top()?)?, &bump_files)?.changes;
    let own_file = position.project.as_deref().map_or(criteria::PATH.to_owned(), criteria::project_path);
    let has_new_criteria = changes.files().iter().any(|change| change.path == own_file);
    Ok((own_changes(criteria, &changes).is_empty() && !has_new_criteria).then(|| since.name.clone()))
}
