//! What the baseline's coverage had and this run's lacks. Such a loss can raise the figures.

use super::facts::FileCoverage;
use super::keys::Coverage;
use crate::evidence::facts::Files;
use crate::evidence::{EvidenceRole, Tree};
use crate::patterns::PathPatterns;
use crate::words::{count, some_of};

/// The coverage facts of one decision.
pub struct DecisionCoverage<'a> {
    pub files: &'a Files,
    /// The coverage of each source file, sorted by path.
    pub covered: &'a [FileCoverage],
}

/// Says which reports and records the baseline had and this run lacks. `name` is the baseline's.
pub fn notes(name: &str, then: DecisionCoverage, now: DecisionCoverage, tree: &Tree, keys: &Coverage) -> Vec<String> {
    let mut notes = Vec::new();
    let [had, has] = [then.files, now.files].map(|files| files.read_as(EvidenceRole::COVERAGE).count());
    if has < had {
        let reports = count(has, "coverage report");
        notes.push(format!(
            "Fewer coverage reports: {reports}, where {name} had {had}. Check that every job wrote one."
        ));
    }
    let excluded = PathPatterns::new(&keys.exclude);
    let is_lost = |path: &&str| {
        let is_absent = now.covered.binary_search_by(|file| file.path.as_str().cmp(path)).is_err();
        is_absent && tree.holds(path) && !excluded.matches(path)
    };
    let measured = then.covered.iter().filter(|file| !file.unmapped && file.lines.total() > 0);
    let lost: Vec<_> = measured.map(|file| file.path.as_str()).filter(is_lost).collect();
    if has > 0 && !lost.is_empty() {
        let files = count(lost.len(), "file");
        notes.push(format!("No coverage record now for {files} that {name} measured: {}", some_of(&lost)));
    }
    notes
}
