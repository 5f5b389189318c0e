//! What coverage reports say. These types are stored; see `evidence::facts`.

use serde::{Deserialize, Serialize};

use crate::evidence::facts::is_default;
use crate::repo::LineRange;

/// Covered, then total.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tally(pub u64, pub u64);

impl Tally {
    pub fn one(is_covered: bool) -> Self {
        Self(is_covered.into(), 1)
    }

    pub fn share(self) -> Option<crate::percent::Share> {
        crate::percent::Share::of(self.0, self.1)
    }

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

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct FileCoverage {
    /// Empty for a report that gives only totals.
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
    /// Over the lines that were added or edited.
    #[serde(default, skip_serializing_if = "is_default")]
    pub changed: Tally,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub uncovered_changes: Vec<LineRange>,
    /// The report, and the line in it, where this file first appears.
    #[serde(skip)]
    pub origin: Option<(usize, u64)>,
}
