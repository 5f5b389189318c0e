//! Coverage of one source file, line by line, and how it merges.

use std::hash::{BuildHasher, Hasher};

use super::facts::{Detail, FileCoverage, Tally};
use super::statements::continuation;
use crate::repo::LineRange;

/// Which lines and branches of one file ran. Repeats count twice until `settle` unites them.
#[derive(Default)]
pub struct LineData {
    /// The line number shifted left, with 1 added if it ran. Millions are held at once.
    lines: Vec<u32>,
    /// Branches that the report tells apart: line, identity, taken.
    branches: Vec<(u32, u32, bool)>,
    /// Branches that it only counts: line, taken, total.
    branch_counts: Vec<(u32, u32, u32)>,
    blocks: Vec<Block>,
    /// From a report that gives nothing else.
    pub totals: Tally,
    /// The file's lines, from a report that only counts them.
    pub line_counts: Tally,
    /// If there is no line, that does not show that there is no code.
    pub may_hide_code: bool,
    is_merged: bool,
}

/// A Go block: its start and end as line and column.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Block {
    pub span: [u32; 4],
    pub statements: u32,
    pub ran: bool,
}

/// Sorts, then folds neighbours that have the same key.
fn unite<T: Ord, K: PartialEq>(items: &mut Vec<T>, key: impl Fn(&T) -> K, fold: impl Fn(&mut T, &T)) {
    items.sort_unstable();
    items.dedup_by(|next, kept| {
        let is_same = key(next) == key(kept);
        if is_same {
            fold(kept, next);
        }
        is_same
    });
    items.shrink_to_fit();
}

impl LineData {
    /// With room for a file of the usual size, which spares growing step by step.
    pub(super) fn roomy() -> Self {
        Self { lines: Vec::with_capacity(256), branches: Vec::with_capacity(64), ..Self::default() }
    }

    #[inline]
    pub(super) fn add_line(&mut self, number: u32, ran: bool) {
        self.lines.push(number.min(u32::MAX >> 1) << 1 | u32::from(ran));
    }

    #[inline]
    pub(super) fn add_branch(&mut self, line: u32, identity: u32, taken: bool) {
        self.branches.push((line, identity, taken));
    }

    pub(super) fn add_branch_count(&mut self, line: u32, taken: u32, total: u32) {
        if total > 0 {
            self.branch_counts.push((line, taken.min(total), total));
        }
    }

    pub(super) fn add_block(&mut self, block: Block) {
        self.blocks.push(block);
    }

    /// Call `settle` after the last one.
    pub(super) fn absorb(&mut self, mut other: Self) {
        self.count_own_branches();
        other.count_own_branches();
        self.may_hide_code &= other.may_hide_code;
        let (own, theirs) = (self.line_counts, other.line_counts);
        self.line_counts = Tally(own.0.max(theirs.0), own.1.max(theirs.1));
        self.lines.append(&mut other.lines);
        self.branches.append(&mut other.branches);
        self.branch_counts.append(&mut other.branch_counts);
        self.blocks.append(&mut other.blocks);
        self.totals += other.totals;
    }

    /// Two records may number the same branches differently, so what each has alone is remembered.
    fn count_own_branches(&mut self) {
        if std::mem::replace(&mut self.is_merged, true) {
            return;
        }
        for line in self.branches.chunk_by(|a, b| a.0 == b.0) {
            let taken = line.iter().filter(|branch| branch.2).count();
            self.branch_counts.push((line[0].0, taken as u32, line.len() as u32));
        }
    }

    /// It must be settled.
    pub(super) fn has_line(&self, number: u32) -> bool {
        self.lines.binary_search_by_key(&number, |line| line >> 1).is_ok()
    }

    /// A hash of which lines are executable. It must be settled.
    pub fn shape(&self) -> u64 {
        let mut hasher = foldhash::quality::FixedState::default().build_hasher();
        self.lines.iter().for_each(|line| hasher.write_u32(line >> 1));
        hasher.finish()
    }

    pub(super) fn has_lines(&self) -> bool {
        !self.lines.is_empty() || !self.blocks.is_empty()
    }

    fn detail(&self) -> Detail {
        let has_lines = self.has_lines();
        if !has_lines && self.line_counts.1 > 0 {
            Detail::Counts
        } else if !has_lines && self.may_hide_code {
            Detail::Nothing
        } else {
            Detail::EachLine
        }
    }

    /// Unites repeats: what ran anywhere, ran.
    pub fn settle(&mut self) {
        unite(&mut self.lines, |line| line >> 1, |kept, next| *kept |= next);
        unite(&mut self.branches, |branch| (branch.0, branch.1), |kept, next| kept.2 |= next.2);
        // Counts do not say which branches were taken, so the larger is all that is certain.
        unite(
            &mut self.branch_counts,
            |count| count.0,
            |kept, next| *kept = (kept.0, kept.1.max(next.1), kept.2.max(next.2)),
        );
        unite(&mut self.blocks, |block| block.span, |kept, next| kept.ran |= next.ran);
    }

    pub(super) fn line_tally(&self) -> Tally {
        if self.detail() == Detail::Counts {
            return self.line_counts;
        }
        let mut tally = self.totals;
        if self.blocks.is_empty() {
            tally += Tally(self.lines.iter().map(|line| u64::from(line & 1)).sum(), self.lines.len() as u64);
        }
        tally += self.blocks.iter().map(|block| weighted(block.statements, block.ran)).sum();
        tally
    }

    pub(super) fn branch_tally(&self) -> Tally {
        let mut tally: Tally = self.branch_counts.iter().map(|count| Tally(count.1.into(), count.2.into())).sum();
        for line in self.branches.chunk_by(|a, b| a.0 == b.0) {
            let told_apart: Tally = line.iter().map(|branch| Tally::one(branch.2)).sum();
            let counted = self.branch_counts.binary_search_by_key(&line[0].0, |count| count.0);
            match counted.map(|index| self.branch_counts[index]) {
                Err(_) => tally += told_apart,
                // More than the fullest record has: the numbers do not mean the same in each.
                Ok((.., total)) if told_apart.1 > total.into() => {}
                Ok((_, taken, _)) => tally += Tally(told_apart.0.saturating_sub(taken.into()), 0),
            }
        }
        tally
    }

    /// The edited lines that no record lists and that go on a statement which never ran, by statement.
    fn edits_inside_unrun(&self, added: &[LineRange], text: impl FnOnce() -> Option<String>) -> Vec<Vec<u32>> {
        let is_added = |(first, last): LineRange| {
            added.get(added.partition_point(|range| range.1 < first)).is_some_and(|range| range.0 <= last)
        };
        let ends = self.lines.iter().skip(1).map(|next| (next >> 1).saturating_sub(1)).chain([u32::MAX]);
        let unrun = self.lines.iter().zip(ends).filter(|(line, _)| *line & 1 == 0 && self.blocks.is_empty());
        let mut gaps: Vec<_> = unrun.map(|(line, end)| ((line >> 1) + 1, end)).collect();
        // A statement whose first line is edited counts already.
        gaps.retain(|&(first, last)| first <= last && is_added((first, last)) && !is_added((first - 1, first - 1)));
        let Some(text) = (!gaps.is_empty()).then(text).flatten() else { return Vec::new() };
        let lines: Vec<_> = text.lines().collect();
        let edited =
            |gap| continuation(&lines, gap).into_iter().filter(|&line| is_added((line, line))).collect::<Vec<_>>();
        gaps.into_iter().map(edited).filter(|lines| !lines.is_empty()).collect()
    }

    /// `added` is sorted. `text` reads the source file, if that is needed.
    pub fn summarise(&self, added: &[LineRange], text: impl FnOnce() -> Option<String>) -> FileCoverage {
        let mut file = FileCoverage {
            lines: self.line_tally(),
            branches: self.branch_tally(),
            detail: self.detail(),
            ..Default::default()
        };
        if added.is_empty() {
            return file;
        }
        let mut count = |(first, last): LineRange, statements: u32, ran: bool| {
            let from = added.partition_point(|range| range.1 < first);
            let touched = added[from..].iter().take_while(|range| range.0 <= last);
            let overlaps = touched.map(|range| (range.0.max(first), range.1.min(last))).filter(|(from, to)| from <= to);
            let lines: u32 = overlaps.clone().map(|(from, to)| to - from + 1).sum();
            // An edit inside a long block counts as its lines, not as the whole block.
            let is_wholly_changed = lines > last.saturating_sub(first);
            let changed_statements = if is_wholly_changed { statements } else { statements.min(lines) };
            file.changed += weighted(changed_statements, ran);
            if !ran && statements > 0 {
                file.uncovered_changes.extend(overlaps);
            }
        };
        if self.blocks.is_empty() {
            self.lines.iter().for_each(|line| count((line >> 1, line >> 1), 1, line & 1 == 1));
        }
        for block in &self.blocks {
            // A block opens at the end of the line that holds its `if`, which is another block's.
            let [first, column, last, _] = block.span;
            let is_after_brace = first < last
                && self.blocks.binary_search_by(|other| (other.span[2], other.span[3]).cmp(&(first, column))).is_ok();
            count((first + u32::from(is_after_brace), last), block.statements, block.ran);
        }
        for lines in self.edits_inside_unrun(added, text) {
            file.changed += Tally::one(false);
            file.uncovered_changes.extend(lines.into_iter().map(|line| (line, line)));
        }
        file.uncovered_changes.sort_unstable();
        file.uncovered_changes.dedup_by(|next, kept| {
            let adjoins = next.0 <= kept.1.saturating_add(1);
            if adjoins {
                kept.1 = kept.1.max(next.1);
            }
            adjoins
        });
        file
    }
}

fn weighted(statements: u32, ran: bool) -> Tally {
    Tally(if ran { statements.into() } else { 0 }, statements.into())
}
