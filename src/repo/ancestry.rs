//! The commit graph, read once, so that a thousand releases cost one walk.

use std::rc::Rc;

use fixedbitset::FixedBitSet;
use gix::hashtable::HashMap;
use gix::objs::FindExt;

use super::objects::missing;
use super::{Id, Repo};
use crate::error::{Context, Result};

struct Node {
    id: Id,
    parents: std::ops::Range<usize>,
    /// The length of the longest path to a first commit.
    depth: usize,
    /// Which of `marks` are its strict ancestors. Most commits share their parent's.
    marks_before: Rc<FixedBitSet>,
}

/// Everything that some tips reach. Marked commits, the tagged ones, are quick to look back to.
pub struct Ancestry {
    nodes: Vec<Node>,
    parents: Vec<usize>,
    index: HashMap<Id, usize>,
    /// Parents come before their children.
    order: Vec<usize>,
    /// Oldest first.
    marks: Vec<Id>,
}

pub struct CommitSet(FixedBitSet);

impl Ancestry {
    pub fn load(repo: &Repo, marks: &[Id], tips: &[Id]) -> Result<Self> {
        let mut graph = Self {
            nodes: Vec::new(),
            parents: Vec::new(),
            index: HashMap::default(),
            order: Vec::new(),
            marks: marks.to_vec(),
        };
        let none = Rc::new(FixedBitSet::new());
        for &tip in marks.iter().chain(tips) {
            graph.intern(tip, &none);
        }
        let cache = repo.git.commit_graph_if_enabled().context("cannot read git's commit-graph file")?;
        let (mut buffer, mut parents) = (Vec::new(), Vec::new());
        let mut pending: Vec<_> = (0..graph.nodes.len()).collect();
        while let Some(next) = pending.pop() {
            let id = graph.nodes[next].id;
            match cache.as_ref().and_then(|cache| Some((cache, cache.commit_by_id(id)?))) {
                Some((cache, commit)) => {
                    for position in commit.iter_parents() {
                        parents.push(cache.id_at(position.map_err(missing(id))?).to_owned());
                    }
                }
                None => parents
                    .extend(repo.git.objects.find_commit_iter(&id, &mut buffer).map_err(missing(id))?.parent_ids()),
            }
            let (start, known) = (graph.parents.len(), graph.nodes.len());
            for parent in parents.drain(..) {
                let parent = graph.intern(parent, &none);
                graph.parents.push(parent);
            }
            graph.nodes[next].parents = start..graph.parents.len();
            pending.extend(known..graph.nodes.len());
        }
        graph.sort();
        graph.spread_marks();
        Ok(graph)
    }

    fn intern(&mut self, id: Id, none: &Rc<FixedBitSet>) -> usize {
        *self.index.entry(id).or_insert_with(|| {
            self.nodes.push(Node { id, parents: 0..0, depth: 0, marks_before: none.clone() });
            self.nodes.len() - 1
        })
    }

    fn parents_of(&self, node: usize) -> &[usize] {
        &self.parents[self.nodes[node].parents.clone()]
    }

    fn sort(&mut self) {
        let mut visited = FixedBitSet::with_capacity(self.nodes.len());
        let mut stack: Vec<_> = (0..self.nodes.len()).map(|node| (node, false)).collect();
        while let Some((node, are_parents_done)) = stack.pop() {
            if are_parents_done {
                self.nodes[node].depth =
                    self.parents_of(node).iter().map(|&parent| self.nodes[parent].depth + 1).max().unwrap_or(0);
                self.order.push(node);
            } else if !visited.put(node) {
                stack.push((node, true));
                stack.extend(self.parents_of(node).iter().map(|&parent| (parent, false)));
            }
        }
    }

    fn spread_marks(&mut self) {
        let mut marks = std::mem::take(&mut self.marks);
        marks.sort_by_key(|&id| self.rank(id));
        marks.dedup();
        let mut mark_at = vec![None; self.nodes.len()];
        marks.iter().enumerate().for_each(|(mark, id)| mark_at[self.index[id]] = Some(mark));
        for position in 0..self.order.len() {
            let node = self.order[position];
            let Some(&first) = self.parents_of(node).first() else { continue };
            let mut before = self.nodes[first].marks_before.clone();
            for &parent in self.parents_of(node) {
                let inherited = &self.nodes[parent].marks_before;
                if !Rc::ptr_eq(inherited, &before) && !inherited.is_subset(&before) {
                    Rc::make_mut(&mut before).union_with(inherited);
                }
                if let Some(mark) = mark_at[parent].filter(|&mark| !before.contains(mark)) {
                    Rc::make_mut(&mut before).grow_and_insert(mark);
                }
            }
            self.nodes[node].marks_before = before;
        }
        self.marks = marks;
    }

    /// Orders commits so that every ancestor is less than its descendants. Dates play no part.
    pub fn rank(&self, id: Id) -> (usize, Id) {
        (self.index.get(&id).map_or(0, |&node| self.nodes[node].depth), id)
    }

    /// Oldest first.
    pub fn marks(&self) -> &[Id] {
        &self.marks
    }

    /// The marked commits that are strict ancestors, nearest first.
    pub fn marks_before(&self, id: Id) -> impl Iterator<Item = Id> {
        let node = self.index.get(&id).map(|&node| &self.nodes[node]);
        node.into_iter().flat_map(|node| node.marks_before.ones().rev()).map(|mark| self.marks[mark])
    }

    /// The marked strict ancestors that `accept` takes, less those that another of them follows.
    /// There are several only after a merge.
    pub fn latest_marks(&self, id: Id, accept: impl Fn(Id) -> bool) -> Vec<Id> {
        let before = |id: &Id| self.index.get(id).map(|&node| &*self.nodes[node].marks_before);
        let (mut rest, mut latest) = (before(&id).cloned().unwrap_or_default(), Vec::new());
        while let Some(position) = rest.maximum() {
            rest.remove(position);
            if let Some(earlier) = before(&self.marks[position]).filter(|_| accept(self.marks[position])) {
                rest.difference_with(earlier);
                latest.push(self.marks[position]);
            }
        }
        latest
    }

    /// Whether the marked commit is a strict ancestor of `later`.
    pub fn is_mark_before(&self, mark: Id, later: Id) -> bool {
        let position = self.marks.binary_search_by_key(&self.rank(mark), |&mark| self.rank(mark)).ok();
        position
            .zip(self.index.get(&later))
            .is_some_and(|(position, &node)| self.nodes[node].marks_before.contains(position))
    }

    /// The commit and all before it.
    pub fn up_to(&self, id: Id) -> CommitSet {
        let mut set = FixedBitSet::with_capacity(self.nodes.len());
        let mut pending: Vec<_> = self.index.get(&id).copied().into_iter().collect();
        while let Some(node) = pending.pop() {
            if !set.put(node) {
                pending.extend(self.parents_of(node));
            }
        }
        CommitSet(set)
    }

    /// The commit and all after it.
    pub fn onward_from(&self, id: Id) -> CommitSet {
        let mut set = FixedBitSet::with_capacity(self.nodes.len());
        for &node in &self.order {
            set.set(
                node,
                self.nodes[node].id == id || self.parents_of(node).iter().any(|&parent| set.contains(parent)),
            );
        }
        CommitSet(set)
    }

    pub fn contains(&self, set: &CommitSet, id: Id) -> bool {
        self.index.get(&id).is_some_and(|&node| set.0.contains(node))
    }

    /// Whether `earlier` is `later` or one of its ancestors.
    pub fn reaches(&self, later: Id, earlier: Id) -> bool {
        later == earlier || (self.rank(earlier).0 < self.rank(later).0 && self.contains(&self.up_to(later), earlier))
    }

    /// For each of `others`, its nearest common ancestor with `id`.
    pub fn merge_bases(&self, id: Id, others: &[Id]) -> Vec<Option<Id>> {
        let own = self.up_to(id);
        let mut nearest = vec![None; self.nodes.len()];
        for &node in &self.order {
            let rank = |node: &usize| (self.nodes[*node].depth, self.nodes[*node].id);
            nearest[node] = if own.0.contains(node) {
                Some(node)
            } else {
                self.parents_of(node).iter().filter_map(|&parent| nearest[parent]).max_by_key(rank)
            };
        }
        others.iter().map(|other| Some(self.nodes[nearest[*self.index.get(other)?]?].id)).collect()
    }
}
