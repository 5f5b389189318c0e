//! What coverage reports say. These types are stored; see `evidence::facts`.

use serde::{Deserialize, Serialize};

use crate::evidence::facts::is_default;
use crate::kinds::shared::stored::stored;
use crate::repo::LineRange;

stored! {
    /// What all the coverage reports of one check come to.
    pub struct Facts {
        /// The coverage of each source file, sorted by path.
        pub covered: Vec<FileCoverage> as "coverage",
        pub strays: Vec<Stray>,
    }
}

/// How many lines or branches are covered, and then how many there are.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tally(pub u64, pub u64);

impl Tally {
    /// The tally of a single line or branch.
    pub fn one(is_covered: bool) -> Self {
        Self(is_covered.into(), 1)
    }

    /// The share that is covered, or `None` if the total is 0.
    pub fn share(self) -> Option<crate::percent::Share> {
        crate::percent::Share::of(self.0, self.1)
    }

    /// How many are covered.
    pub fn covered(self) -> u64 {
        self.0
    }

    /// How many there are, covered or not.
    pub fn total(self) -> u64 {
        self.1
    }

    /// How many are not covered.
    pub fn missed(self) -> u64 {
        self.1.saturating_sub(self.0)
    }
}

impl std::ops::AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        *self = Self(self.0.saturating_add(other.0), self.1.saturating_add(other.1));
    }
}

impl std::iter::Sum for Tally {
    fn sum<I: Iterator<Item = Self>>(tallies: I) -> Self {
        let mut sum = Self::default();
        tallies.for_each(|tally| sum += tally);
        sum
    }
}

/// How much the reports say of a file's lines. The most comes first.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Detail {
    /// They say which lines are executable, and which of those ran. There may be none.
    #[default]
    EachLine,
    /// They say how many lines ran, and not which.
    Counts,
    /// The record lists no line, though the file may hold code.
    Nothing,
}

/// One source file's figures, merged over all the reports.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct FileCoverage {
    /// The source file's path. It is empty for a report that gives only totals.
    pub path: String,
    /// The path matched no single file of the commit.
    #[serde(default, skip_serializing_if = "is_default")]
    pub unmapped: bool,
    pub lines: Tally,
    #[serde(default, skip_serializing_if = "is_default")]
    pub branches: Tally,
    /// No report that covers it measures branches.
    #[serde(default, skip_serializing_if = "is_default")]
    pub lines_only: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub detail: Detail,
    /// The coverage of the lines that were added or edited.
    #[serde(default, skip_serializing_if = "is_default")]
    pub changed: Tally,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub uncovered_changes: Vec<LineRange>,
    /// The report, and the line in it, where this file first appears.
    #[serde(skip)]
    pub origin: Option<(usize, u64)>,
}

/// A file that a report shows as run, by a path that is not plainly one of the commit's.
#[derive(Debug, Clone, PartialEq)]
pub struct Stray {
    /// The report, by its index among the files.
    pub report: usize,
    pub path: String,
    /// The path is known to start at the top of the tree, or is to be taken so.
    pub is_from_top: bool,
}
