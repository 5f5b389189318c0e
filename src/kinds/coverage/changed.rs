//! The gates on the coverage of what changed.

use super::facts::{Detail, FileCoverage};
use super::keys::Coverage;
use super::view::{COVERAGE, Unit, View};
use crate::kinds::shared::changes::Changes;
use crate::kinds::shared::check::Check;
use crate::kinds::shared::declaration::{Declaration, Effect, Runs};
use crate::kinds::shared::gate::{Gate, Item};
use crate::percent::Percent;
use crate::repo::Change;
use crate::words::count;

/// The gates that `changedFiles` and `changedLines` state.
pub fn checks<'k, 'v>(keys: &Coverage) -> Vec<Check<'k, View<'v>>> {
    let mut checks = Vec::new();
    checks.extend(keys.changed_files.min_line.map(|limit| whole_files(&LINE_COVERAGE, Unit::Lines, limit)));
    checks.extend(keys.changed_files.min_branch.map(|limit| whole_files(&BRANCH_COVERAGE, Unit::Branches, limit)));
    checks.extend(keys.changed_lines.min_line.map(diff_coverage));
    checks.extend(keys.changed_lines.min_line_per_file.map(diff_coverage_per_file));
    checks.extend(keys.changed_lines.max_unmeasured_files.map(unmeasured_files));
    checks
}

pub(super) const LINE_COVERAGE: Declaration = Declaration {
    id: "changed-line-coverage",
    title: "Line coverage of changed files",
    runs: Runs::IfStated("coverage.changedFiles.minLine"),
    effect: Effect::Block,
    reads: Some(COVERAGE),
    version: 1,
    rule: "Line coverage over whole changed files; each needs a coverage record.",
};

pub(super) const BRANCH_COVERAGE: Declaration = Declaration {
    id: "changed-branch-coverage",
    title: "Branch coverage of changed files",
    runs: Runs::IfStated("coverage.changedFiles.minBranch"),
    effect: Effect::Block,
    reads: Some(COVERAGE),
    version: 1,
    rule: "Branch coverage over whole changed files; each needs a coverage record.",
};

fn whole_files<'k, 'v>(declaration: &'static Declaration, unit: Unit, limit: Percent) -> Check<'k, View<'v>> {
    declaration.check(
        format!("at least {limit}% of {} in changed files are covered", unit.name()),
        move |view: &View, gate| {
            let changes = view.changed_files(&view.keys.changed_files.include, &view.keys.changed_files.ignore);
            over_changes(view, gate, unit, &changes, |gate, records| view.judge(gate, unit, limit, records))
        },
    )
}

/// The gate on all the changed lines together.
pub const DIFF_COVERAGE: Declaration = Declaration {
    id: "diff-coverage",
    title: "Coverage of changed lines",
    runs: Runs::IfStated("coverage.changedLines.minLine"),
    effect: Effect::Block,
    reads: Some(COVERAGE),
    version: 1,
    rule: "Coverage of the executable lines added or edited; each file that gained lines needs a coverage record.",
};

fn diff_coverage<'k, 'v>(limit: Percent) -> Check<'k, View<'v>> {
    let unit = Unit::ChangedLines;
    DIFF_COVERAGE.check(format!("at least {limit}% of changed lines are covered"), move |view: &View, gate| {
        over_changes(view, gate, unit, &view.files_to_cover(), |gate, records| view.judge(gate, unit, limit, records))
    })
}

pub(super) const DIFF_COVERAGE_PER_FILE: Declaration = Declaration {
    id: "diff-coverage-per-file",
    title: "Coverage of changed lines, by file",
    runs: Runs::IfStated("coverage.changedLines.minLinePerFile"),
    effect: Effect::Block,
    reads: Some(COVERAGE),
    version: 1,
    rule: "As `diff-coverage`, in each file on its own.",
};

fn diff_coverage_per_file<'k, 'v>(limit: Percent) -> Check<'k, View<'v>> {
    let unit = Unit::ChangedLines;
    let requirement = format!("at least {limit}% of changed lines are covered in each file");
    DIFF_COVERAGE_PER_FILE.check(requirement, move |view: &View, gate| {
        over_changes(view, gate, unit, &view.files_to_cover(), |gate, mut records| {
            let are_few = view.are_few_uncovered(&records);
            records.retain(|file| !are_few && file.changed.share().is_some_and(|share| share.compare(limit).is_lt()));
            let found = format!("{} below it", count(records.len(), "file"));
            let items = records.iter().map(|file| view.tally_item(unit, file));
            gate.judge(records.is_empty(), found, "Add tests for the changes in these files.").items(items)
        })
    })
}

pub(super) const UNMEASURED_FILES: Declaration = Declaration {
    id: "unmeasured-files",
    title: "Edits in files that were never measured",
    runs: Runs::IfStated("coverage.changedLines.maxUnmeasuredFiles"),
    effect: Effect::Condition,
    reads: Some(COVERAGE),
    version: 1,
    rule: "Edited files that have no coverage record and had none in the baseline; a new file is not among them.",
};

fn unmeasured_files<'k, 'v>(most: u64) -> Check<'k, View<'v>> {
    const CURE: &str =
        "No test loads these. Test them, or list those that hold no code in `coverage.changedLines.ignore`.";
    UNMEASURED_FILES.check(
        format!("at most {} that no test loads", count(most, "edited file")),
        move |view: &View, gate| {
            let files = view.files_with_new_lines().into_iter().filter(|change| view.was_never_measured(change));
            gate.allow(most, files.map(|change| file_item(&change.path, "no coverage record")).collect(), "file", CURE)
        },
    )
}

/// Runs `judge` on the records of the changed files, if they hold anything to count.
fn over_changes<'v>(
    view: &View<'v>,
    gate: Gate,
    unit: Unit,
    changes: &[&Change],
    judge: impl FnOnce(Gate, Vec<&'v FileCoverage>) -> Gate,
) -> Gate {
    match view.changes {
        Changes::Unknown => {
            return gate.not_checked("the changes are not known", "Run inside git, or pass --changed.").moot();
        }
        Changes::FirstRelease(_) => {
            return gate
                .nothing_to_measure("This is the first release, so there is nothing to compare it with.")
                .moot();
        }
        _ if changes.is_empty() => return gate.nothing_to_measure("No file that needs coverage changed.").moot(),
        Changes::Listed(_) if unit == Unit::ChangedLines => {
            let why = "--changed lists only files. Run inside git, without it.";
            return gate.not_checked("the changed lines are not known", why).moot();
        }
        Changes::Listed(_) | Changes::Measured(_) => {}
    }
    if view.covered.iter().all(|file| file.path.is_empty()) {
        return gate.not_checked("no coverage by file", "Use a report that lists files and lines, such as lcov.");
    }
    let records: Vec<_> = changes.iter().filter_map(|change| view.record_of(&change.path)).collect();
    let enough = if unit == Unit::ChangedLines { Detail::EachLine } else { Detail::Counts };
    let without_lines: Vec<_> = records.iter().copied().filter(|file| file.detail > enough).collect();
    let gate = if unit.sum(&records).total() > 0 {
        judge(gate, records)
    } else if unit == Unit::Branches && records.iter().any(|file| file.lines_only) {
        unit.unmeasured(gate)
    } else {
        let counted = if unit == Unit::Branches { unit } else { Unit::Lines };
        gate.nothing_to_measure(format!("The changes hold no executable {}.", counted.name()))
    };
    let gate = require_lines(gate, unit, &without_lines);
    require_records(view, gate, unit, changes)
}

/// Lists the records that do not say which of a changed file's lines ran. If there is one, a gate that was met
/// becomes not checked.
fn require_lines(gate: Gate, unit: Unit, without_lines: &[&FileCoverage]) -> Gate {
    let items = without_lines.iter().map(|file| file_item(&file.path, "its record does not say which lines ran"));
    let gate = gate.items(items);
    if without_lines.is_empty() || !gate.is_met() {
        return gate;
    }
    let why = format!(
        "Have the tests load these files, or list those that hold no code in `coverage.{}.ignore`.",
        section_of(unit)
    );
    gate.not_checked(format!("{} with no lines in its record", count(without_lines.len(), "changed file")), why)
}

/// Marks the gate not met if some changed file has no coverage record at all.
fn require_records(view: &View, mut gate: Gate, unit: Unit, changes: &[&Change]) -> Gate {
    let unrecorded: Vec<_> = changes.iter().filter(|change| view.record_of(&change.path).is_none()).collect();
    if unrecorded.is_empty() {
        return gate;
    }
    gate.items.splice(0..0, unrecorded.iter().map(|change| file_item(&change.path, "no coverage record")));
    let mut found = format!("{} with no coverage record", count(unrecorded.len(), "changed file"));
    if unrecorded.len() < changes.len() {
        found += &format!(", and in the rest {}", gate.figures.found);
    }
    let cure = format!(
        "Have the tests load these files, list those that hold no code in `coverage.{}.ignore`, or map their paths in \
         `coverage.paths`.",
        section_of(unit)
    );
    gate.judge(false, found, &cure)
}

fn section_of(unit: Unit) -> &'static str {
    if unit == Unit::ChangedLines { "changedLines" } else { "changedFiles" }
}

fn file_item(path: &str, text: &str) -> Item {
    Item { text: format!("{path}: {text}"), origin: None, subject: Some((path.to_owned(), None)) }
}
