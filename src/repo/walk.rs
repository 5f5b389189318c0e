//! Walks the commits of a real repository.

use foldhash::HashSet;
use gix::commitgraph::Graph;
use gix::objs::FindExt;

use super::ancestry::Ancestry;
use super::handle::Repo;
use super::id::Id;
use super::objects::missing;
use crate::error::{Context, Result};

impl Repo {
    /// The graph of all that `marks` and `tips` reach.
    pub fn ancestry(&self, marks: &[Id], tips: &[Id]) -> Result<Ancestry> {
        let cache = self.commit_graph()?;
        let expected = cache.as_ref().map_or(0, |cache| cache.num_commits() as usize);
        Ancestry::build(marks, tips, expected, self.parent_reader(cache))
    }

    /// Those of `wanted` that one of `tips` reaches, as far as this clone has the commits.
    pub fn reached_among(&self, tips: &[Id], wanted: &HashSet<Id>) -> Result<HashSet<Id>> {
        let mut parents_of = self.parent_reader(self.commit_graph()?);
        let mut reached = HashSet::default();
        let mut seen = HashSet::default();
        let mut pending = std::collections::VecDeque::from(tips.to_vec());
        let mut parents = Vec::new();
        while reached.len() < wanted.len()
            && let Some(commit) = pending.pop_front()
        {
            if !seen.insert(commit) {
                continue;
            }
            match parents_of(commit, &mut parents) {
                Ok(()) => pending.extend(parents.drain(..)),
                // The edge of a shallow clone, or a remote's branch that was never fetched.
                Err(_) if !self.has_commit(commit) => continue,
                Err(error) => return Err(error),
            }
            if wanted.contains(&commit) {
                reached.insert(commit);
            }
        }
        Ok(reached)
    }

    /// Whether `earlier` is `later` or one of its ancestors.
    pub fn reaches(&self, later: Id, earlier: Id) -> Result<bool> {
        let reached = self.reached_among(&[later], &HashSet::from_iter([earlier]))?;
        Ok(!reached.is_empty())
    }

    /// A function that adds a commit's parents to a list. It reads git's commit-graph file, where that has the commit.
    fn commit_graph(&self) -> Result<Option<Graph>> {
        self.git.commit_graph_if_enabled().context("cannot read git's commit-graph file")
    }

    fn parent_reader(&self, cache: Option<Graph>) -> impl FnMut(Id, &mut Vec<Id>) -> Result<()> {
        let mut buffer = Vec::new();
        move |id: Id, parents: &mut Vec<Id>| {
            if let Some(cache) = &cache
                && let Some(commit) = cache.commit_by_id(id)
            {
                for position in commit.iter_parents() {
                    parents.push(cache.id_at(position.map_err(missing(id))?).to_owned());
                }
                return Ok(());
            }
            let commit = self.git.objects.find_commit_iter(&id, &mut buffer).map_err(missing(id))?;
            parents.extend(commit.parent_ids());
            Ok(())
        }
    }
}
