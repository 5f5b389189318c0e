//! Pairs added files with the deleted files that they came from.
//!
//! As in git, a pair shares at least half of its bytes. gix diffs every pair to find that out;
//! an index of lines does it in time that follows the size of the files.

use std::cmp::Reverse;
use std::hash::BuildHasher;
use std::ops::Range;

use foldhash::HashMap;
use gix::bstr::ByteSlice;
use rayon::prelude::*;

use super::id::Id;
use super::objects::TreeFile;

/// A line in more deleted files than this says nothing of which one moved.
const MOST_HOLDERS: usize = 64;
/// How many pairs of files are compared at most. It is git's default too.
const MOST_PAIRS: usize = 1000 * 1000;

/// Enough of a file to tell how alike it is to another.
pub struct Sketch {
    id: Id,
    name: String,
    bytes: usize,
    /// Each distinct line's hash, with the bytes of all its copies. Sorted.
    lines: Vec<(u64, usize)>,
}

impl Sketch {
    /// A file with no `text`, such as a binary one, pairs only with an exact copy.
    pub fn new(file: &TreeFile, text: Option<&[u8]>) -> Self {
        let hasher = foldhash::fast::FixedState::default();
        let lines = text.unwrap_or_default().lines_with_terminator();
        let mut lines: Vec<_> = lines.map(|line| (hasher.hash_one(line), line.len())).collect();
        lines.sort_unstable();
        lines.dedup_by(|(hash, bytes), (kept_hash, kept_bytes)| {
            let is_copy = hash == kept_hash;
            if is_copy {
                *kept_bytes += *bytes;
            }
            is_copy
        });
        let name = file.path.rsplit('/').next().unwrap_or_default().to_owned();
        Self { id: file.id, name, bytes: text.map_or(0, <[u8]>::len), lines }
    }

    /// The bytes of the lines that the two share, in thousandths of the larger file.
    fn likeness(&self, other: &Self) -> usize {
        let shared = |&(hash, bytes): &(u64, usize)| {
            let index = other.lines.binary_search_by_key(&hash, |line| line.0).ok()?;
            let (_, bytes_in_other) = other.lines[index];
            Some(bytes.min(bytes_in_other))
        };
        let shared_bytes: usize = self.lines.iter().filter_map(shared).sum();
        let larger = self.bytes.max(other.bytes).max(1);
        shared_bytes * 1000 / larger
    }
}

/// A deleted file that an added one may have come from. The best sorts first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Candidate {
    unlikeness: usize,
    has_other_name: bool,
    added: usize,
    deleted: usize,
}

/// The state of the search. Files are known by their indices in `deleted` and `added`.
struct Pairing<'a> {
    deleted: &'a [Sketch],
    added: &'a [Sketch],
    /// Each line's hash, with a deleted file that holds it. Sorted.
    by_line: Vec<(u64, usize)>,
    /// Where each hash stands in `by_line`.
    places: HashMap<u64, Range<usize>>,
    /// For each added file, the deleted one that it is paired with so far.
    sources: Vec<Option<usize>>,
    /// For each deleted file, whether it is paired.
    is_taken: Vec<bool>,
}

/// For each added file, the index of its source among the deleted ones.
pub fn pair(deleted: &[Sketch], added: &[Sketch]) -> Vec<Option<usize>> {
    let lines = deleted.iter().enumerate().flat_map(|(index, old)| old.lines.iter().map(move |line| (line.0, index)));
    let mut by_line: Vec<_> = lines.collect();
    by_line.sort_unstable();
    let mut places = HashMap::<u64, Range<usize>>::default();
    for (place, &(hash, _)) in by_line.iter().enumerate() {
        places.entry(hash).or_insert(place..place).end += 1;
    }
    let (sources, is_taken) = (vec![None; added.len()], vec![false; deleted.len()]);
    let mut pairing = Pairing { deleted, added, by_line, places, sources, is_taken };
    pairing.pair_copies();
    pairing.pair_by_rare_lines();
    pairing.pair_the_rest();
    pairing.sources
}

impl Pairing<'_> {
    fn unpaired(&self) -> impl Iterator<Item = usize> {
        (0..self.added.len()).filter(|&added| self.sources[added].is_none())
    }

    fn candidate(&self, added: usize, deleted: usize) -> Option<Candidate> {
        let (new, old) = (&self.added[added], &self.deleted[deleted]);
        let likeness = if new.id == old.id { 1000 } else { new.likeness(old) };
        let has_other_name = old.name != new.name;
        (likeness >= 500).then_some(Candidate { unlikeness: 1000 - likeness, has_other_name, added, deleted })
    }

    /// Pairs the candidates, best first, and skips each one of whose files is paired already.
    fn settle(&mut self, mut candidates: Vec<Candidate>) {
        candidates.sort_unstable();
        for Candidate { added, deleted, .. } in candidates {
            if self.sources[added].is_none() && !self.is_taken[deleted] {
                self.sources[added] = Some(deleted);
                self.is_taken[deleted] = true;
            }
        }
    }

    /// Pairs the files that have the same content, beginning with those that have the same name too.
    fn pair_copies(&mut self) {
        for by_name in [true, false] {
            let key = |file: &Sketch| (file.id, if by_name { file.name.clone() } else { String::new() });
            let mut waiting = HashMap::<_, Vec<usize>>::default();
            for deleted in (0..self.deleted.len()).rev().filter(|&deleted| !self.is_taken[deleted]) {
                waiting.entry(key(&self.deleted[deleted])).or_default().push(deleted);
            }
            let copy = |added: usize| self.candidate(added, waiting.get_mut(&key(&self.added[added]))?.pop()?);
            let copies = self.unpaired().filter_map(copy).collect();
            self.settle(copies);
        }
    }

    /// The entries of `by_line` for one line: the deleted files that hold it.
    fn holders(&self, hash: u64) -> &[(u64, usize)] {
        &self.by_line[self.places.get(&hash).cloned().unwrap_or_default()]
    }

    /// Compares each added file with the four deleted ones that share the most bytes of rare lines with it.
    fn pair_by_rare_lines(&mut self) {
        let mut candidates = Vec::new();
        for added in self.unpaired() {
            let mut shared = HashMap::<usize, usize>::default();
            for &(hash, bytes) in &self.added[added].lines {
                let holders =
                    Some(self.holders(hash)).filter(|holders| holders.len() <= MOST_HOLDERS).unwrap_or_default();
                for &(_, deleted) in holders.iter().filter(|(_, deleted)| !self.is_taken[*deleted]) {
                    *shared.entry(deleted).or_default() += bytes;
                }
            }
            let mut likely: Vec<_> = shared.into_iter().map(|(deleted, bytes)| (Reverse(bytes), deleted)).collect();
            likely.sort_unstable();
            candidates.extend(likely.iter().take(4).filter_map(|&(_, deleted)| self.candidate(added, deleted)));
        }
        self.settle(candidates);
    }

    /// Files made from one template share only common lines, so each is compared with each.
    fn pair_the_rest(&mut self) {
        let may_be_half_old = |&added: &usize| {
            let new = &self.added[added];
            let old_lines = new.lines.iter().filter(|(hash, _)| !self.holders(*hash).is_empty());
            new.bytes > 0 && old_lines.map(|(_, bytes)| bytes).sum::<usize>() * 2 >= new.bytes
        };
        let added: Vec<_> = self.unpaired().filter(may_be_half_old).collect();
        let mut deleted: Vec<_> = (0..self.deleted.len()).filter(|&deleted| !self.is_taken[deleted]).collect();
        deleted.sort_by_key(|&deleted| &self.deleted[deleted].name);
        // Past the limit, each is compared with those whose names are nearest to its own.
        let each = (MOST_PAIRS / added.len().max(1)).clamp(1, deleted.len().max(1));
        let this = &*self;
        let candidates_for = |&added: &usize| {
            let middle = deleted.partition_point(|&deleted| self.deleted[deleted].name < self.added[added].name);
            let first = middle.saturating_sub(each / 2).min(deleted.len().saturating_sub(each));
            deleted.iter().skip(first).take(each).filter_map(move |&deleted| this.candidate(added, deleted))
        };
        let candidates = added.par_iter().flat_map_iter(candidates_for).collect();
        self.settle(candidates);
    }
}
