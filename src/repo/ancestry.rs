//! The commit graph as a value, read once, so that a thousand releases cost one walk.

use std::borrow::Cow;
use std::collections::BinaryHeap;

use fixedbitset::FixedBitSet;
use hashbrown::HashTable;

use super::id::Id;
use crate::error::Result;

#[derive(Clone)]
struct Node {
    id: Id,
    parents: std::ops::Range<usize>,
    /// The length of the longest path to a first commit.
    depth: usize,
    /// Its place among the marks, if it is one.
    mark: Option<usize>,
    /// Which of `Ancestry::mark_sets` holds its strict ancestors. Most commits share their parent's.
    mark_set: usize,
}

/// Everything that some tips reach. Marked commits, the tagged ones, are quick to look back to.
#[derive(Clone, Default)]
pub struct Ancestry {
    nodes: Vec<Node>,
    parents: Vec<usize>,
    /// The places in `nodes`, by id. It holds no ids itself, and so stays in the processor's cache.
    index: HashTable<usize>,
    /// Parents come before their children.
    order: Vec<usize>,
    /// Oldest first.
    marks: Vec<Id>,
    /// Sets of places among the marks. The first is empty.
    mark_sets: Vec<FixedBitSet>,
}

/// Some of the commits of one `Ancestry`.
pub struct CommitSet(FixedBitSet);

/// An id is a hash already.
fn hash_of(id: Id) -> u64 {
    id.as_bytes().first_chunk().copied().map_or(0, u64::from_le_bytes)
}

impl Ancestry {
    /// `parents_of` adds a commit's parents to the list that it is given. Room is made for `expected` commits at once.
    pub fn build(
        marks: &[Id],
        tips: &[Id],
        expected: usize,
        mut parents_of: impl FnMut(Id, &mut Vec<Id>) -> Result<()>,
    ) -> Result<Self> {
        let mut graph = Self::default();
        graph.nodes.reserve(expected);
        graph.index = HashTable::with_capacity(expected);
        for &tip in marks.iter().chain(tips) {
            graph.intern(tip);
        }
        let mut parents = Vec::new();
        let mut pending: Vec<_> = (0..graph.nodes.len()).collect();
        while let Some(node) = pending.pop() {
            parents_of(graph.nodes[node].id, &mut parents)?;
            let start = graph.parents.len();
            let known = graph.nodes.len();
            for parent in parents.drain(..) {
                let parent = graph.intern(parent);
                graph.parents.push(parent);
            }
            graph.nodes[node].parents = start..graph.parents.len();
            pending.extend(known..graph.nodes.len());
        }
        graph.sort();
        graph.spread_marks(marks.to_vec());
        Ok(graph)
    }

    /// The same commits with other marks, which it must have.
    pub fn marked_at(&self, marks: Vec<Id>) -> Self {
        let mut graph = self.clone();
        for node in &mut graph.nodes {
            (node.mark, node.mark_set) = (None, 0);
        }
        graph.spread_marks(marks);
        graph
    }

    fn intern(&mut self, id: Id) -> usize {
        let Self { index, nodes, .. } = self;
        let entry = index.entry(hash_of(id), |&node| nodes[node].id == id, |&node| hash_of(nodes[node].id));
        let node = *entry.or_insert(nodes.len()).get();
        if node == nodes.len() {
            nodes.push(Node { id, parents: 0..0, depth: 0, mark: None, mark_set: 0 });
        }
        node
    }

    fn place(&self, id: Id) -> Option<usize> {
        self.index.find(hash_of(id), |&node| self.nodes[node].id == id).copied()
    }

    fn node(&self, id: Id) -> Option<&Node> {
        self.place(id).map(|node| &self.nodes[node])
    }

    fn parents_of(&self, node: usize) -> &[usize] {
        &self.parents[self.nodes[node].parents.clone()]
    }

    /// `None` for a merge, and for a first commit.
    pub fn only_parent(&self, id: Id) -> Option<Id> {
        match self.parents_of(self.place(id)?) {
            &[parent] => Some(self.nodes[parent].id),
            _ => None,
        }
    }

    fn sort(&mut self) {
        let mut visited = FixedBitSet::with_capacity(self.nodes.len());
        let mut stack: Vec<_> = (0..self.nodes.len()).map(|node| (node, false)).collect();
        while let Some((node, are_parents_done)) = stack.pop() {
            if are_parents_done {
                let depths = self.parents_of(node).iter().map(|&parent| self.nodes[parent].depth + 1);
                self.nodes[node].depth = depths.max().unwrap_or(0);
                self.order.push(node);
            } else if !visited.put(node) {
                stack.push((node, true));
                stack.extend(self.parents_of(node).iter().map(|&parent| (parent, false)));
            }
        }
    }

    fn spread_marks(&mut self, mut marks: Vec<Id>) {
        marks.sort_by_key(|&id| self.rank(id));
        marks.dedup();
        for (mark, &id) in marks.iter().enumerate() {
            let node = self.intern(id);
            self.nodes[node].mark = Some(mark);
        }
        self.mark_sets = vec![FixedBitSet::new()];
        for position in 0..self.order.len() {
            let node = self.order[position];
            self.nodes[node].mark_set = self.inherit_marks(node);
        }
        self.marks = marks;
    }

    /// The set of the node's parents' marks, and of those before them. A new one is made only if they add to the first's.
    fn inherit_marks(&mut self, node: usize) -> usize {
        let Some(&first) = self.parents_of(node).first() else { return 0 };
        let of_first = self.nodes[first].mark_set;
        let mut before = Cow::Borrowed(&self.mark_sets[of_first]);
        for parent in self.parents_of(node).iter().map(|&parent| &self.nodes[parent]) {
            let inherited = self.marks_of(parent);
            if parent.mark_set != of_first && !inherited.is_subset(&before) {
                before.to_mut().union_with(inherited);
            }
            if let Some(mark) = parent.mark.filter(|&mark| !before.contains(mark)) {
                before.to_mut().grow_and_insert(mark);
            }
        }
        let Cow::Owned(own) = before else { return of_first };
        self.mark_sets.push(own);
        self.mark_sets.len() - 1
    }

    /// Which of the marks are the node's strict ancestors.
    fn marks_of(&self, node: &Node) -> &FixedBitSet {
        &self.mark_sets[node.mark_set]
    }

    /// Whether it has no commit at all.
    pub fn is_empty(&self) -> bool {
        self.nodes.is_empty()
    }

    /// Those of `commits` that `id` reaches, nearest first.
    pub fn nearest_first(&self, id: Id, commits: Vec<Id>) -> Vec<Id> {
        let reached = self.up_to(id);
        let nodes = commits.iter().filter_map(|&commit| self.place(commit));
        let mut nodes: Vec<_> = nodes.filter(|&node| reached.0.contains(node)).map(|node| &self.nodes[node]).collect();
        nodes.sort_unstable_by_key(|node| std::cmp::Reverse((node.depth, &node.id)));
        nodes.into_iter().map(|node| node.id).collect()
    }

    /// Whether one of the graph's tips or marks reaches the commit.
    pub fn has(&self, id: Id) -> bool {
        self.place(id).is_some()
    }

    /// Orders commits so that every ancestor is less than its descendants. Dates play no part.
    pub fn rank(&self, id: Id) -> (usize, Id) {
        (self.node(id).map_or(0, |node| node.depth), id)
    }

    /// Oldest first.
    pub fn marks(&self) -> &[Id] {
        &self.marks
    }

    /// The marked commits that are strict ancestors, nearest first.
    pub fn marks_before(&self, id: Id) -> impl Iterator<Item = Id> {
        let positions = self.node(id).into_iter().flat_map(|node| self.marks_of(node).ones().rev());
        positions.map(|mark| self.marks[mark])
    }

    /// As `marks_before`, less `base` and its ancestors.
    pub fn marks_between(&self, base: Option<Id>, id: Id) -> Vec<Id> {
        let Some(node) = self.node(id) else { return Vec::new() };
        let mut between = self.marks_of(node).clone();
        if let Some(base) = base.and_then(|base| self.node(base)) {
            between.difference_with(self.marks_of(base));
            if let Some(mark) = base.mark.filter(|&mark| mark < between.len()) {
                between.remove(mark);
            }
        }
        between.ones().rev().map(|mark| self.marks[mark]).collect()
    }

    /// The marked commits that are strict descendants, oldest first.
    pub fn marks_after(&self, id: Id) -> Vec<Id> {
        if self.node(id).is_some_and(|node| node.mark.is_some()) {
            return self.marks.iter().copied().filter(|&mark| self.is_before(id, mark)).collect();
        }
        let onward = self.onward_from(id);
        self.marks.iter().copied().filter(|&mark| mark != id && self.contains(&onward, mark)).collect()
    }

    /// The marked strict ancestors that `accept` takes, less those that another of them follows.
    /// There are several only after a merge.
    pub fn latest_marks(&self, id: Id, mut accept: impl FnMut(Id) -> bool) -> Vec<Id> {
        let Some(node) = self.node(id) else { return Vec::new() };
        let mut rest = self.marks_of(node).clone();
        let mut latest = Vec::new();
        while let Some(position) = rest.maximum() {
            rest.remove(position);
            let mark = self.marks[position];
            if let Some(accepted) = self.node(mark).filter(|_| accept(mark)) {
                rest.difference_with(self.marks_of(accepted));
                latest.push(mark);
            }
        }
        latest
    }

    /// The commit and all before it.
    pub fn up_to(&self, id: Id) -> CommitSet {
        self.down_to_depth(id, 0)
    }

    fn down_to_depth(&self, id: Id, least: usize) -> CommitSet {
        let mut set = FixedBitSet::with_capacity(self.nodes.len());
        let mut pending: Vec<_> = self.place(id).into_iter().collect();
        while let Some(node) = pending.pop() {
            if self.nodes[node].depth >= least && !set.put(node) {
                pending.extend(self.parents_of(node));
            }
        }
        CommitSet(set)
    }

    /// The strict ancestors of `id` that `base` does not reach, nearest first. It costs no more
    /// than there are commits between the two.
    pub fn between(&self, base: Option<Id>, id: Id) -> Vec<Id> {
        let Some(tip) = self.place(id) else { return Vec::new() };
        // Of two entries for one commit, the one that `base` reaches comes out first.
        let entry = |node: usize, is_reached: bool| (self.nodes[node].depth, node, is_reached);
        let mut queue: BinaryHeap<_> = self.parents_of(tip).iter().map(|&parent| entry(parent, false)).collect();
        let mut unreached = queue.len();
        queue.extend(base.and_then(|base| self.place(base)).map(|base| entry(base, true)));
        let mut found = Vec::new();
        let mut last = None;
        while unreached > 0
            && let Some((_, node, is_reached)) = queue.pop()
        {
            unreached -= usize::from(!is_reached);
            if last.replace(node) == Some(node) {
                continue;
            }
            queue.extend(self.parents_of(node).iter().map(|&parent| entry(parent, is_reached)));
            if !is_reached {
                unreached += self.parents_of(node).len();
                found.push(self.nodes[node].id);
            }
        }
        found
    }

    /// The commit and all after it.
    pub fn onward_from(&self, id: Id) -> CommitSet {
        let mut set = FixedBitSet::with_capacity(self.nodes.len());
        for &node in &self.order {
            let follows = self.parents_of(node).iter().any(|&parent| set.contains(parent));
            set.set(node, follows || self.nodes[node].id == id);
        }
        CommitSet(set)
    }

    /// `set` must come from this graph. False for a commit that the graph lacks.
    pub fn contains(&self, set: &CommitSet, id: Id) -> bool {
        self.place(id).is_some_and(|node| set.0.contains(node))
    }

    /// Whether `earlier` is a strict ancestor of `later`.
    pub fn is_before(&self, earlier: Id, later: Id) -> bool {
        let (Some(ancestor), Some(descendant)) = (self.node(earlier), self.node(later)) else { return false };
        match ancestor.mark {
            Some(mark) => self.marks_of(descendant).contains(mark),
            None if ancestor.depth >= descendant.depth => false,
            None => self.contains(&self.down_to_depth(later, ancestor.depth), earlier),
        }
    }

    /// Whether `earlier` is `later` or one of its ancestors.
    pub fn reaches(&self, later: Id, earlier: Id) -> bool {
        later == earlier || self.is_before(earlier, later)
    }

    /// For each of `others`, its nearest common ancestor with `id`.
    pub fn merge_bases(&self, id: Id, others: &[Id]) -> Vec<Option<Id>> {
        let own = self.up_to(id);
        let rank = |node: &usize| (self.nodes[*node].depth, self.nodes[*node].id);
        let mut nearest = vec![None; self.nodes.len()];
        for &node in &self.order {
            nearest[node] = if own.0.contains(node) {
                Some(node)
            } else {
                self.parents_of(node).iter().filter_map(|&parent| nearest[parent]).max_by_key(rank)
            };
        }
        others.iter().map(|&other| Some(self.nodes[nearest[self.place(other)?]?].id)).collect()
    }

    /// The nearest common ancestor. `None` if the two share no history.
    pub fn merge_base(&self, id: Id, other: Id) -> Option<Id> {
        if self.reaches(id, other) {
            return Some(other);
        }
        self.merge_bases(id, &[other])[0]
    }

    /// Whether the changes from `since` to `id` take in all those from `needed`.
    pub fn covers(&self, id: Id, since: Id, needed: Id) -> bool {
        if since == needed {
            return true;
        }
        match (self.merge_base(id, since), self.merge_base(id, needed)) {
            (Some(start), Some(needed_start)) => self.reaches(needed_start, start),
            _ => false,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn id(number: usize) -> Id {
        Id::from_bytes_or_panic(&[number as u8 + 1; 20])
    }

    #[test]
    fn the_shortcuts_agree_with_a_plain_walk() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..50 {
            let parents: Vec<Vec<_>> =
                (0..20).map(|node| (0..node.min(random.usize(1..3))).map(|_| random.usize(..node)).collect()).collect();
            let all: Vec<_> = (0..20).map(id).collect();
            let marks: Vec<_> = all.iter().copied().filter(|_| random.bool()).collect();
            let graph = Ancestry::build(&marks, &all, 0, |commit, found| {
                found.extend(parents[commit.as_bytes()[0] as usize - 1].iter().copied().map(id));
                Ok(())
            });
            let graph = graph.unwrap();
            for (&base, &tip) in all.iter().flat_map(|base| all.iter().map(move |tip| (base, tip))) {
                let (of_base, of_tip) = (graph.up_to(base), graph.up_to(tip));
                assert_eq!(graph.reaches(tip, base), graph.contains(&of_tip, base));
                let mut expected = all.clone();
                expected
                    .retain(|&each| each != tip && graph.contains(&of_tip, each) && !graph.contains(&of_base, each));
                let sorted = |mut ids: Vec<Id>| {
                    ids.sort();
                    ids
                };
                assert_eq!(sorted(graph.between(Some(base), tip)), expected);
                expected.retain(|each| marks.contains(each));
                assert_eq!(sorted(graph.marks_between(Some(base), tip)), expected);
            }
        }
    }
}
