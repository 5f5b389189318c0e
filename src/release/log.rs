//! Every trusted record in the repository.

use super::chain::Chain;
use super::settings::ProjectName;
use super::standing::Standing;
use crate::error::Result;
use crate::record::store::Notes;
use crate::repo::Repo;

pub struct Log {
    /// Each with its release tags.
    pub commits: Vec<(Standing, Vec<String>)>,
    /// Notes on commits that this clone does not have.
    pub unreachable: usize,
}

pub fn read(repo: &Repo, only: &ProjectName, trust: Option<&str>) -> Result<Log> {
    let (present, absent): (Vec<_>, Vec<_>) = Notes::read(repo)?.commits().partition(|&commit| repo.has_commit(commit));
    let chain = Chain::load(repo, &[repo.commit("HEAD").ok().as_slice(), &present].concat(), trust)?;
    let mut commits = Vec::new();
    for commit in present {
        let settings = chain.settings(commit)?;
        for project in settings.projects.keys().filter(|project| only.is_none() || *project == only) {
            let tags = chain
                .releases_at(commit)
                .iter()
                .filter(|release| release.project == *project)
                .map(|release| release.tag.name.clone());
            commits.extend(chain.standing(commit, project)?.map(|standing| (standing, tags.collect())));
        }
    }
    commits.sort_by_key(|(standing, _)| chain.graph.rank(standing.commit));
    Ok(Log { commits, unreachable: absent.len() })
}
