//! Makes a shallow or a partial clone usable.

use super::tags::RemoteRefs;
use crate::actions::failure::ActionResult;
use crate::actions::settings;
use crate::actions::view::{Focus, View};
use crate::criteria::FOLDER;
use crate::error::Result;
use crate::patterns::tidy;
use crate::release::Position;
use crate::repo::{Id, Repo};

/// Fetches the history of a shallow clone. True if the clone was shallow, and no longer is.
pub(super) fn fetch_history(repo: &Repo, remote: &str, theirs: &RemoteRefs) -> Result<bool> {
    // Whichever ref is asked for, git fills in the history behind every commit that the remote knows.
    let branch = repo.current_branch()?.filter(|branch| theirs.contains_key(branch));
    let any_ref = theirs.keys().find(|name| !name.ends_with("^{}"));
    let Some(tip) = branch.as_ref().or(any_ref) else { return Ok(false) };
    if repo.require_full_history().is_ok() {
        return Ok(false);
    }
    repo.program()?.unshallow(remote, &[tip])?;
    Ok(!repo.is_shallow()?)
}

/// In a partial clone, fetches what an audit reads in old commits, and what a check of HEAD compares with. Anything
/// else is fetched when it is needed.
pub(super) fn fetch_files(repo: &Repo) -> Result<()> {
    let Some(head) = repo.commit("HEAD").ok().filter(|_| repo.is_partial()) else { return Ok(()) };
    let settings = settings::of_commit(repo, head)?;
    let mut patterns = vec![format!("{FOLDER}/**")];
    for loaded in settings.projects.keys().filter_map(|name| settings.valid_criteria(name)) {
        patterns.extend(loaded.criteria.release.bump.iter().map(|pattern| tidy(pattern)));
    }
    repo.fetch_history_of(&patterns)?;
    // If the history is at fault, the check will say so.
    for base in diff_bases(repo, head).unwrap_or_default() {
        let differences = repo.differences(base, head)?;
        let files = differences.values().flat_map(|difference| [&difference.old, &difference.new]).flatten();
        repo.fetch_missing(files.filter(|file| !file.is_submodule).map(|file| file.id))?;
    }
    Ok(())
}

/// The commits that a check of HEAD may be measured from: its merge bases with each project's last release, and with
/// the default branch.
fn diff_bases(repo: &Repo, head: Id) -> ActionResult<Vec<Id>> {
    let view = View::open(repo, &Focus::on(head, &[]))?;
    let history = view.history()?;
    let mut since = Vec::from_iter(repo.default_branch());
    for (name, project) in &history.source.settings(head)?.projects {
        let position = Position::find(&history, head, name, &project.tags, None, None)?;
        since.extend(position.since.map(|since| since.commit));
    }
    Ok(history.graph.merge_bases(head, &since).into_iter().flatten().collect())
}
