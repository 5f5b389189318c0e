//! Walks the commits of a real repository.

use foldhash::HashSet;
use gix::commitgraph::{Graph, Position};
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

    fn commit_graph(&self) -> Result<Option<Graph>> {
        self.git.commit_graph_if_enabled().context("cannot read git's commit-graph file")
    }

    /// A function that adds a commit's parents to a list. It reads git's commit-graph file, where that has the commit.
    fn parent_reader(&self, cache: Option<Graph>) -> impl FnMut(Id, &mut Vec<Id>) -> Result<()> {
        let mut buffer = Vec::new();
        // A walk mostly goes on to the parent that it was just given, and then no search of the file is needed.
        let mut last_given: Option<Position> = None;
        move |id: Id, parents: &mut Vec<Id>| {
            if let Some(cache) = &cache
                && let Some(own) = last_given.filter(|&last| cache.id_at(last) == id).or_else(|| cache.lookup(id))
            {
                for position in cache.commit_at(own).iter_parents() {
                    let position = position.map_err(missing(id))?;
                    parents.push(cache.id_at(position).to_owned());
                    last_given = Some(position);
                }
                return Ok(());
            }
            let commit = self.git.objects.find_commit_iter(&id, &mut buffer).map_err(missing(id))?;
            parents.extend(commit.parent_ids());
            Ok(())
        }
    }
}
