//! Coverage of one source file, line by line, and how it merges.

use std::hash::{BuildHasher, Hasher};

use super::facts::{Detail, FileCoverage, Tally};
use super::statements::continuation;
use crate::repo::LineRange;

/// A higher number counts as this one, which leaves a bit free.
const LAST_LINE: u32 = u32::MAX >> 1;

/// Which lines and branches of one file ran. Repeats count twice until `settle` unites them.
#[derive(Default)]
pub struct LineData {
    lines: Vec<PackedLine>,
    branches: Vec<Branch>,
    branch_counts: Vec<BranchCount>,
    blocks: Vec<GoBlock>,
    /// The totals of a report that gives nothing else.
    pub totals: Tally,
    /// The file's lines, from a report that only counts them.
    pub line_counts: Tally,
    /// If there is no line, that does not show that there is no code.
    pub may_hide_code: bool,
    /// Its own branches have been added to `branch_counts`, as happens at its first merge.
    is_merged: bool,
}

/// An executable line: its number shifted left, with 1 added if it ran. Millions are held at once.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct PackedLine(u32);

impl PackedLine {
    #[inline]
    fn new(number: u32, ran: bool) -> Self {
        Self(number.min(LAST_LINE) << 1 | u32::from(ran))
    }

    fn number(self) -> u32 {
        self.0 >> 1
    }

    fn ran(self) -> bool {
        self.0 & 1 == 1
    }
}

/// A branch that the report tells apart from the others on its line.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Branch(u64);

impl Branch {
    /// From the highest bit down, it holds the line, the identity, and 1 if the branch was taken.
    #[inline]
    fn new(line: u32, identity: u32, taken: bool) -> Self {
        Self(u64::from(line.min(LAST_LINE)) << 33 | u64::from(identity) << 1 | u64::from(taken))
    }

    fn line(self) -> u32 {
        (self.0 >> 33) as u32
    }

    fn line_and_identity(self) -> u64 {
        self.0 >> 1
    }

    fn is_taken(self) -> bool {
        self.0 & 1 == 1
    }
}

/// The branches of one line, where the report only counts them.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct BranchCount {
    line: u32,
    taken: u32,
    total: u32,
}

/// A place in a Go source file.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct GoPosition {
    pub line: u32,
    pub column: u32,
}

/// A stretch of Go statements that a profile counts as one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct GoBlock {
    pub start: GoPosition,
    pub end: GoPosition,
    pub statements: u32,
    pub ran: bool,
}

/// Sorts, then folds neighbours that have the same key.
fn unite<T: Ord + Copy, K: Ord>(items: &mut Vec<T>, key: impl Fn(&T) -> K, fold: impl Fn(&mut T, &T)) {
    // Most reports are in order, and have no repeats.
    if !items.is_sorted_by(|earlier, later| key(earlier) < key(later)) {
        items.sort_unstable();
        items.dedup_by(|next, kept| {
            let is_same = key(next) == key(kept);
            if is_same {
                fold(kept, next);
            }
            is_same
        });
    }
    // `shrink_to_fit` lets the allocator keep up to twice the room.
    if items.capacity() > items.len() {
        *items = items.to_vec();
    }
}

impl LineData {
    /// Starts with room for a file of the usual size, which spares growing step by step.
    pub(super) fn roomy() -> Self {
        Self { lines: Vec::with_capacity(256), branches: Vec::with_capacity(64), ..Self::default() }
    }

    #[inline]
    pub(super) fn add_line(&mut self, number: u32, ran: bool) {
        self.lines.push(PackedLine::new(number, ran));
    }

    #[inline]
    pub(super) fn add_branch(&mut self, line: u32, identity: u32, taken: bool) {
        self.branches.push(Branch::new(line, identity, taken));
    }

    pub(super) fn add_branch_count(&mut self, line: u32, taken: u32, total: u32) {
        if total > 0 {
            self.branch_counts.push(BranchCount { line, taken: taken.min(total), total });
        }
    }

    pub(super) fn add_block(&mut self, block: GoBlock) {
        self.blocks.push(block);
    }

    /// Takes in another record of the same file. Call `settle` after the last one.
    pub(super) fn absorb(&mut self, mut other: Self) {
        self.count_own_branches();
        other.count_own_branches();
        self.may_hide_code &= other.may_hide_code;
        let (own, theirs) = (self.line_counts, other.line_counts);
        self.line_counts = Tally(own.covered().max(theirs.covered()), own.total().max(theirs.total()));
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
        for of_line in self.branches.chunk_by(|a, b| a.line() == b.line()) {
            let taken = of_line.iter().filter(|branch| branch.is_taken()).count() as u32;
            self.branch_counts.push(BranchCount { line: of_line[0].line(), taken, total: of_line.len() as u32 });
        }
    }

    /// Whether this line is executable. Call `settle` first.
    pub(super) fn has_line(&self, number: u32) -> bool {
        self.lines.binary_search_by_key(&number, |line| line.number()).is_ok()
    }

    /// A hash of which lines are executable. Call `settle` first.
    pub fn shape(&self) -> u64 {
        let mut hasher = foldhash::quality::FixedState::default().build_hasher();
        self.lines.iter().for_each(|line| hasher.write_u32(line.number()));
        hasher.finish()
    }

    pub(super) fn has_lines(&self) -> bool {
        !self.lines.is_empty() || !self.blocks.is_empty()
    }

    fn detail(&self) -> Detail {
        let has_lines = self.has_lines();
        if !has_lines && self.line_counts.total() > 0 {
            Detail::Counts
        } else if !has_lines && self.may_hide_code {
            Detail::Nothing
        } else {
            Detail::EachLine
        }
    }

    /// Unites repeats: what ran anywhere, ran.
    pub fn settle(&mut self) {
        unite(&mut self.lines, |line| line.number(), |kept, next| kept.0 |= next.0);
        unite(&mut self.branches, |branch| branch.line_and_identity(), |kept, next| kept.0 |= next.0);
        // Counts do not say which branches were taken, so the larger is all that is certain.
        let keep_larger = |kept: &mut BranchCount, next: &BranchCount| {
            kept.taken = kept.taken.max(next.taken);
            kept.total = kept.total.max(next.total);
        };
        unite(&mut self.branch_counts, |count| count.line, keep_larger);
        unite(&mut self.blocks, |block| (block.start, block.end), |kept, next| kept.ran |= next.ran);
    }

    pub(super) fn line_tally(&self) -> Tally {
        if self.detail() == Detail::Counts {
            return self.line_counts;
        }
        let mut tally = self.totals;
        if self.blocks.is_empty() {
            tally += Tally(self.lines.iter().map(|line| u64::from(line.ran())).sum(), self.lines.len() as u64);
        }
        tally += self.blocks.iter().map(|block| weighted(block.statements, block.ran)).sum();
        tally
    }

    pub(super) fn branch_tally(&self) -> Tally {
        let tally_of = |branches: &[Branch]| branches.iter().map(|branch| Tally::one(branch.is_taken())).sum();
        if self.branch_counts.is_empty() {
            return tally_of(&self.branches);
        }
        let mut tally: Tally =
            self.branch_counts.iter().map(|count| Tally(count.taken.into(), count.total.into())).sum();
        for of_line in self.branches.chunk_by(|a, b| a.line() == b.line()) {
            let told_apart = tally_of(of_line);
            let index = self.branch_counts.binary_search_by_key(&of_line[0].line(), |count| count.line);
            match index.map(|index| self.branch_counts[index]) {
                Err(_) => tally += told_apart,
                // The line has more branches than in its fullest record, so the records number them differently.
                Ok(counted) if told_apart.total() > counted.total.into() => {}
                // The line is in the tally already, so only the further branches that were taken are added.
                Ok(counted) => tally += Tally(told_apart.covered().saturating_sub(counted.taken.into()), 0),
            }
        }
        tally
    }

    /// The edited lines that no record lists and that go on a statement which never ran, by statement.
    fn edits_inside_unrun(&self, added: &[LineRange], text: impl FnOnce() -> Option<String>) -> Vec<Vec<u32>> {
        let is_added = |(first, last): LineRange| {
            added.get(added.partition_point(|range| range.1 < first)).is_some_and(|range| range.0 <= last)
        };
        // A gap is the lines between one that never ran and the next executable one.
        let ends = self.lines.iter().skip(1).map(|next| next.number().saturating_sub(1)).chain([u32::MAX]);
        let unrun = self.lines.iter().zip(ends).filter(|(line, _)| !line.ran() && self.blocks.is_empty());
        let mut gaps: Vec<_> = unrun.map(|(line, end)| (line.number() + 1, end)).collect();
        // A statement whose first line is edited counts already.
        gaps.retain(|&(first, last)| first <= last && is_added((first, last)) && !is_added((first - 1, first - 1)));
        if gaps.is_empty() {
            return Vec::new();
        }
        let Some(text) = text() else { return Vec::new() };
        let lines: Vec<_> = text.lines().collect();
        let edited =
            |gap| continuation(&lines, gap).into_iter().filter(|&line| is_added((line, line))).collect::<Vec<_>>();
        gaps.into_iter().map(edited).filter(|lines| !lines.is_empty()).collect()
    }

    /// Gives the file's figures, for all its lines and for the `added` ones, which are sorted.
    /// `text` reads the source file, if that is needed.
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
            self.lines.iter().for_each(|line| count((line.number(), line.number()), 1, line.ran()));
        }
        for block in &self.blocks {
            // A block opens at the end of the line that holds its `if`, which is another block's.
            let (first, last) = (block.start.line, block.end.line);
            let is_after_brace =
                first < last && self.blocks.binary_search_by(|other| other.end.cmp(&block.start)).is_ok();
            count((first + u32::from(is_after_brace), last), block.statements, block.ran);
        }
        for lines in self.edits_inside_unrun(added, text) {
            file.changed += Tally::one(false);
            file.uncovered_changes.extend(lines.into_iter().map(|line| (line, line)));
        }
        join_adjoining(&mut file.uncovered_changes);
        file
    }
}

/// Sorts the ranges, and makes one of those that overlap or touch.
fn join_adjoining(ranges: &mut Vec<LineRange>) {
    ranges.sort_unstable();
    ranges.dedup_by(|next, kept| {
        let adjoins = next.0 <= kept.1.saturating_add(1);
        if adjoins {
            kept.1 = kept.1.max(next.1);
        }
        adjoins
    });
}

fn weighted(statements: u32, ran: bool) -> Tally {
    Tally(if ran { statements.into() } else { 0 }, statements.into())
}
