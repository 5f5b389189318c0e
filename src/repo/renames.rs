//! Pairs added files with the deleted files that they came from.
//!
//! As in git, a pair shares at least half of its bytes. gix diffs every pair to find that out;
//! an index of lines does it in time that follows the size of the files.

use std::hash::BuildHasher;

use foldhash::HashMap;

use super::id::Id;
use super::objects::TreeFile;

/// A line in more deleted files than this says nothing of which one moved.
const COMMON: usize = 64;

pub struct Sketch {
    id: Id,
    name: String,
    bytes: usize,
    /// Each distinct line's hash, with the bytes of all its copies. Sorted.
    lines: Vec<(u64, usize)>,
}

impl Sketch {
    pub fn new(file: &TreeFile, text: Option<&[u8]>) -> Self {
        let hasher = foldhash::fast::FixedState::default();
        let lines = text.unwrap_or_default().split_inclusive(|&byte| byte == b'\n');
        let mut lines: Vec<_> = lines.map(|line| (hasher.hash_one(line), line.len())).collect();
        lines.sort_unstable();
        lines.dedup_by(|next, kept| (next.0 == kept.0).then(|| kept.1 += next.1).is_some());
        let name = file.path.rsplit('/').next().unwrap_or_default().to_owned();
        Self { id: file.id, name, bytes: text.map_or(0, <[u8]>::len), lines }
    }

    /// In thousandths.
    fn likeness(&self, other: &Self) -> usize {
        let shared = |&(hash, bytes): &(u64, usize)| {
            Some(bytes.min(other.lines[other.lines.binary_search_by_key(&hash, |line| line.0).ok()?].1))
        };
        self.lines.iter().filter_map(shared).sum::<usize>() * 1000 / self.bytes.max(other.bytes).max(1)
    }
}

/// For each added file, the index of its source among the deleted ones.
pub fn pair(deleted: &[Sketch], added: &[Sketch]) -> Vec<Option<usize>> {
    let mut by_id = HashMap::<Id, Vec<usize>>::default();
    let mut by_line = Vec::new();
    for (index, old) in deleted.iter().enumerate().rev() {
        by_id.entry(old.id).or_default().push(index);
        by_line.extend(old.lines.iter().map(|line| (line.0, index)));
    }
    by_line.sort_unstable();
    let mut sources: Vec<_> = added.iter().map(|new| by_id.get_mut(&new.id)?.pop()).collect();
    let mut is_taken = vec![false; deleted.len()];
    sources.iter().flatten().for_each(|&index| is_taken[index] = true);
    let mut candidates = Vec::new();
    for (new_index, new) in added.iter().enumerate().filter(|(index, _)| sources[*index].is_none()) {
        let mut shared = HashMap::<usize, usize>::default();
        for &(hash, bytes) in &new.lines {
            let from = by_line.partition_point(|line| line.0 < hash);
            let holders = by_line[from..].iter().take(COMMON + 1).take_while(|line| line.0 == hash);
            if holders.clone().count() <= COMMON {
                holders.filter(|line| !is_taken[line.1]).for_each(|line| *shared.entry(line.1).or_default() += bytes);
            }
        }
        let mut likely: Vec<_> = shared.into_iter().map(|(index, bytes)| (std::cmp::Reverse(bytes), index)).collect();
        likely.sort_unstable();
        for &(_, index) in likely.iter().take(4) {
            let likeness = new.likeness(&deleted[index]);
            candidates.extend((likeness >= 500).then_some((
                std::cmp::Reverse(likeness),
                deleted[index].name != new.name,
                new_index,
                index,
            )));
        }
    }
    candidates.sort_unstable();
    for (.., new_index, index) in candidates {
        if sources[new_index].is_none() && !std::mem::replace(&mut is_taken[index], true) {
            sources[new_index] = Some(index);
        }
    }
    sources
}
