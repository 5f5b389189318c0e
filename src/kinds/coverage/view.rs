//! All that the gates on coverage may look at, and how they count.

use super::facts::{FileCoverage, Tally};
use super::keys::Coverage;
use crate::evidence::EvidenceRole;
use crate::evidence::facts::Files;
use crate::kinds::shared::baseline::InBaseline;
use crate::kinds::shared::changes::Changes;
use crate::kinds::shared::declaration::EvidenceNeeded;
use crate::kinds::shared::gate::{Gate, Item};
use crate::patterns::PathPatterns;
use crate::percent::Percent;
use crate::repo::Change;

pub(super) const COVERAGE: EvidenceNeeded = EvidenceNeeded::any(EvidenceRole::COVERAGE);

/// The merged coverage of each file, before `coverage.exclude`, and what changed.
pub struct View<'a> {
    pub keys: &'a Coverage,
    pub files: &'a Files,
    /// The coverage of each source file, sorted by path.
    pub covered: &'a [FileCoverage],
    pub baseline: InBaseline<'a, &'a [FileCoverage]>,
    pub changes: &'a Changes,
    /// The changed files that belong to the project.
    pub own_changes: &'a [&'a Change],
    /// Whether a path is one of this program's own files.
    pub is_setting: fn(&str) -> bool,
}

/// What a gate counts.
#[derive(Clone, Copy, PartialEq)]
pub enum Unit {
    Lines,
    Branches,
    ChangedLines,
}

impl Unit {
    /// The word that messages use for it, in the plural.
    pub fn name(self) -> &'static str {
        match self {
            Self::Lines => "lines",
            Self::Branches => "branches",
            Self::ChangedLines => "changed lines",
        }
    }

    /// The file's tally in this unit.
    pub fn of(self, file: &FileCoverage) -> Tally {
        match self {
            Self::Lines => file.lines,
            Self::Branches => file.branches,
            Self::ChangedLines => file.changed,
        }
    }

    /// The files' tallies in this unit, added up.
    pub fn sum(self, files: &[&FileCoverage]) -> Tally {
        files.iter().map(|file| self.of(file)).sum()
    }

    /// Marks the gate not checked, because there is nothing of this unit to count.
    pub fn unmeasured(self, gate: Gate) -> Gate {
        let name = self.name();
        gate.not_checked(
            format!("no {name} were measured"),
            format!("Have the coverage tool measure {name}, and check `coverage.exclude`."),
        )
    }
}

impl<'a> View<'a> {
    /// The files that `coverage.exclude` leaves in.
    pub fn counted(&self, covered: &'a [FileCoverage]) -> Vec<&'a FileCoverage> {
        let excluded = PathPatterns::new(&self.keys.exclude);
        let excludes_an_ending = |path: &str| path.match_indices('/').any(|(at, _)| excluded.matches(&path[at + 1..]));
        // Where the top of the tree is not known, a pattern may start anywhere in the path.
        let is_excluded =
            |file: &FileCoverage| excluded.matches(&file.path) || (file.unmapped && excludes_an_ending(&file.path));
        covered.iter().filter(|file| !is_excluded(file)).collect()
    }

    /// The changed files that need coverage.
    pub fn changed_files(&self, include: &[String], ignore: &[String]) -> Vec<&'a Change> {
        let [included, ignored, excluded] = [include, ignore, &self.keys.exclude].map(PathPatterns::new);
        let counts = |path: &str| {
            !(self.is_setting)(path)
                && (include.is_empty() || included.matches(path))
                && !ignored.matches(path)
                && !excluded.matches(path)
        };
        self.own_changes.iter().copied().filter(|change| !change.deleted && counts(&change.path)).collect()
    }

    /// The files that `changedLines` applies to and that gained lines.
    /// `--changed` gives no lines, so all its files count.
    pub(super) fn files_with_new_lines(&self) -> Vec<&'a Change> {
        let mut files = self.changed_files(&self.keys.changed_lines.include, &self.keys.changed_lines.ignore);
        files.retain(|change| !change.added.is_empty() || matches!(self.changes, Changes::Listed(_)));
        files
    }

    /// Whether an edited file has no record, and had none in the baseline. It may hold only comments, or be for
    /// another platform.
    pub(super) fn was_never_measured(&self, change: &Change) -> bool {
        let (InBaseline::Found { facts: then, .. }, Changes::Measured(_)) = (&self.baseline, self.changes) else {
            return false;
        };
        let had_record = |path: &str| then.binary_search_by(|file| file.path.as_str().cmp(path)).is_ok();
        !change.is_new && !then.is_empty() && self.record_of(&change.path).is_none() && !change.paths().any(had_record)
    }

    /// `files_with_new_lines`, less those that `unmeasured-files` answers for.
    pub(super) fn files_to_cover(&self) -> Vec<&'a Change> {
        let mut files = self.files_with_new_lines();
        files.retain(|change| {
            self.keys.changed_lines.max_unmeasured_files.is_none() || !self.was_never_measured(change)
        });
        files
    }

    /// Whether so few changed lines are uncovered that no share applies.
    pub(super) fn are_few_uncovered(&self, files: &[&FileCoverage]) -> bool {
        self.keys.changed_lines.allow_uncovered.is_some_and(|most| Unit::ChangedLines.sum(files).missed() <= most)
    }

    /// The coverage of a file of the commit. A record whose path could not be mapped does not count.
    pub(super) fn record_of(&self, path: &str) -> Option<&'a FileCoverage> {
        let from = self.covered.partition_point(|file| file.path.as_str() < path);
        self.covered[from..].iter().take_while(|file| file.path == path).find(|file| !file.unmapped)
    }

    /// Holds the files' sum to the limit. The gate is not checked if they hold nothing to count.
    pub fn judge(&self, gate: Gate, unit: Unit, limit: Percent, mut files: Vec<&FileCoverage>) -> Gate {
        let tally = unit.sum(&files);
        let Some(share) = tally.share() else { return unit.unmeasured(gate) };
        let detail = format!("{} of {} {}", tally.covered(), tally.total(), unit.name());
        let mut gate = gate.at_least(share, limit, detail, "Add tests for what is not covered.");
        if !gate.is_met() && unit == Unit::ChangedLines && self.are_few_uncovered(&files) {
            let found = format!("{}, and no more uncovered than `allowUncovered`", gate.figures.found);
            gate = gate.judge(true, found, "");
        }
        if gate.is_met() && unit != Unit::ChangedLines {
            return gate;
        }
        files.retain(|file| unit.of(file).missed() > 0 && !file.path.is_empty());
        files.sort_by_key(|file| std::cmp::Reverse(unit.of(file).missed()));
        gate.items(files.into_iter().flat_map(|file| self.gaps(unit, file)))
    }

    fn gaps(&self, unit: Unit, file: &FileCoverage) -> Vec<Item> {
        if unit != Unit::ChangedLines {
            return vec![self.tally_item(unit, file)];
        }
        let item = |&(first, last): &(u32, u32)| {
            let lines = if last > first { format!("{first}-{last}") } else { first.to_string() };
            let subject = Some((file.path.clone(), Some((first.into(), last.into()))));
            Item { text: format!("{}:{lines} not covered", file.path), origin: self.origin_of(file), subject }
        };
        file.uncovered_changes.iter().map(item).collect()
    }

    pub(super) fn tally_item(&self, unit: Unit, file: &FileCoverage) -> Item {
        let Tally(covered, total) = unit.of(file);
        let text = format!("{}: {covered} of {total} {} covered", file.path, unit.name());
        Item { text, origin: self.origin_of(file), subject: None }
    }

    fn origin_of(&self, file: &FileCoverage) -> Option<(String, Option<u64>)> {
        file.origin.map(|(report, line)| (self.files.path_of(report).to_owned(), Some(line)))
    }
}
