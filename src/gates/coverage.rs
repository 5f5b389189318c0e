//! The gates on coverage.

use super::plan::own_changes;
use super::{Changes, Gate, Item, Scope};
use crate::criteria::{self, Criteria};
use crate::evidence::facts::{Facts, FileCoverage, Tally};
use crate::patterns::PathPatterns;
use crate::percent::Percent;
use crate::repo::Change;
use crate::words::{count, list};

const ADD_TESTS: &str = "Add tests for what is not covered.";

/// What is counted, and how to get it from a file.
#[derive(Clone, Copy)]
struct Unit(&'static str, fn(&FileCoverage) -> Tally);

const LINES: Unit = Unit("lines", |file| file.lines);
const BRANCHES: Unit = Unit("branches", |file| file.branches);
const CHANGED_LINES: Unit = Unit("changed lines", |file| file.changed);

pub fn gates(scope: &Scope) -> Vec<Gate> {
    let coverage = &scope.criteria.coverage;
    let (files, lines) = (&coverage.changed_files, &coverage.changed_lines);
    let whole_files = || changed_files(scope, &files.include, &files.ignore);
    let gates = [
        coverage.min_line.map(|limit| overall(scope, "line-coverage", LINES, limit)),
        coverage.min_branch.map(|limit| overall(scope, "branch-coverage", BRANCHES, limit)),
        files.min_line.map(|limit| changed(scope, "changed-line-coverage", LINES, limit, whole_files())),
        files.min_branch.map(|limit| changed(scope, "changed-branch-coverage", BRANCHES, limit, whole_files())),
        lines.min_line.map(|limit| changed(scope, "diff-coverage", CHANGED_LINES, limit, files_with_new_lines(scope))),
    ];
    gates.into_iter().flatten().collect()
}

/// The files that `coverage.exclude` leaves in.
pub fn counted<'a>(facts: &'a Facts, criteria: &Criteria) -> Vec<&'a FileCoverage> {
    let excluded = PathPatterns::new(&criteria.coverage.exclude);
    // Where the top of the tree is not known, a pattern may start anywhere in the path.
    let is_excluded = |file: &FileCoverage| {
        excluded.matches(&file.path)
            || (file.unmapped && file.path.match_indices('/').any(|(at, _)| excluded.matches(&file.path[at + 1..])))
    };
    facts.coverage.iter().filter(|file| !is_excluded(file)).collect()
}

fn changed_files<'a>(scope: &Scope<'a>, include: &[String], ignore: &[String]) -> Vec<&'a Change> {
    let [included, ignored, excluded] = [include, ignore, &scope.criteria.coverage.exclude].map(PathPatterns::new);
    let counts = |path: &str| {
        !criteria::is_own_file(path)
            && (include.is_empty() || included.matches(path))
            && !ignored.matches(path)
            && !excluded.matches(path)
    };
    own_changes(scope.criteria, &scope.inputs.changes)
        .into_iter()
        .filter(|change| !change.deleted && counts(&change.path))
        .collect()
}

pub fn files_with_new_lines<'a>(scope: &Scope<'a>) -> Vec<&'a Change> {
    let lines = &scope.criteria.coverage.changed_lines;
    let mut files = changed_files(scope, &lines.include, &lines.ignore);
    files.retain(|change| !change.added.is_empty() || matches!(scope.inputs.changes, Changes::Listed(_)));
    files
}

pub fn record_of<'a>(facts: &'a Facts, path: &str) -> Option<&'a FileCoverage> {
    let from = facts.coverage.partition_point(|file| file.path.as_str() < path);
    facts.coverage[from..].iter().take_while(|file| file.path == path).find(|file| !file.unmapped)
}

fn overall(scope: &Scope, id: &str, unit: Unit, limit: Percent) -> Gate {
    scope.measure(Gate::new(id, format!("at least {limit}% of {} are covered", unit.0)), "coverage", |gate| {
        judge(scope, gate, unit, limit, counted(scope.facts, scope.criteria))
            .unwrap_or_else(|gate| unmeasured(*gate, unit))
    })
}

fn unmeasured(gate: Gate, Unit(name, _): Unit) -> Gate {
    gate.not_checked(
        format!("no {name} were measured"),
        format!("Have the coverage tool measure {name}, and check `coverage.exclude`."),
    )
}

/// Gives the gate back if the files hold nothing to count.
fn judge(
    scope: &Scope,
    gate: Gate,
    Unit(name, tally_of): Unit,
    limit: Percent,
    mut files: Vec<&FileCoverage>,
) -> Result<Gate, Box<Gate>> {
    let tally: Tally = files.iter().map(|file| tally_of(file)).sum();
    let Some(share) = tally.share() else { return Err(Box::new(gate)) };
    let gate = gate.at_least(share, limit, format!("{} of {} {name}", tally.0, tally.1), ADD_TESTS);
    let is_diff = name == CHANGED_LINES.0;
    files.retain(|file| tally_of(file).missed() > 0 && !file.path.is_empty() && (is_diff || !gate.is_met()));
    files.sort_by_key(|file| std::cmp::Reverse(tally_of(file).missed()));
    let items = files.into_iter().flat_map(|file| {
        let origin = file.origin.map(|(report, line)| (scope.facts.path_of(report).to_owned(), Some(line)));
        if !is_diff {
            let Tally(covered, total) = tally_of(file);
            return vec![Item {
                text: format!("{}: {covered} of {total} {name} covered", file.path),
                origin,
                subject: None,
            }];
        }
        let item = |&(first, last): &(u32, u32)| Item {
            text: format!(
                "{}:{first}{} not covered",
                file.path,
                if last > first { format!("-{last}") } else { String::new() }
            ),
            origin: origin.clone(),
            subject: Some((file.path.clone(), Some((first.into(), last.into())))),
        };
        file.uncovered_changes.iter().map(item).collect()
    });
    Ok(gate.items(items))
}

fn changed(scope: &Scope, id: &str, unit: Unit, limit: Percent, changes: Vec<&Change>) -> Gate {
    let is_diff = unit.0 == CHANGED_LINES.0;
    let gate = Gate::new(
        id,
        format!("at least {limit}% of {}{} are covered", unit.0, if is_diff { "" } else { " in changed files" }),
    );
    match scope.inputs.changes {
        Changes::Unknown => return gate.not_checked("the changes are not known", "Run inside git, or pass --changed."),
        Changes::FirstRelease(_) => {
            return gate.nothing_to_measure("This is the first release, so there is nothing to compare it with.");
        }
        _ if changes.is_empty() => return gate.nothing_to_measure("No file that needs coverage changed."),
        Changes::Listed(_) if is_diff => {
            return gate.not_checked(
                "the changed lines are not known",
                "--changed lists only files. Run inside git, without it.",
            );
        }
        _ => {}
    }
    scope.measure(gate, "coverage", |gate| {
        if scope.facts.coverage.iter().all(|file| file.path.is_empty()) {
            return gate.not_checked("no coverage by file", "Use a report that lists files and lines, such as lcov.");
        }
        let records: Vec<_> = changes.iter().filter_map(|change| record_of(scope.facts, &change.path)).collect();
        let is_measured = unit.0 != BRANCHES.0 || records.iter().all(|file| !file.lines_only);
        let mut gate = judge(scope, gate, unit, limit, records).unwrap_or_else(|gate| match is_measured {
            true => gate.nothing_to_measure(format!(
                "The changes hold no executable {}.",
                unit.0.trim_start_matches("changed ")
            )),
            false => unmeasured(*gate, unit),
        });
        let unrecorded: Vec<_> =
            changes.iter().filter(|change| record_of(scope.facts, &change.path).is_none()).collect();
        if unrecorded.is_empty() {
            return gate;
        }
        let item = |change: &&&Change| Item {
            text: format!("{}: no coverage record", change.path),
            origin: None,
            subject: Some((change.path.clone(), None)),
        };
        gate.items.splice(0..0, unrecorded.iter().map(item));
        let measured = (unrecorded.len() < changes.len()).then(|| gate.figures.found.clone());
        let found = list(
            [format!("{} with no coverage record", count(unrecorded.len(), "changed file"))]
                .into_iter()
                .chain(measured.map(|found| format!("and in the rest {found}"))),
        );
        let section = if is_diff { "changedLines" } else { "changedFiles" };
        gate.judge(
            false,
            found,
            &format!(
                "Have the tests load these files, list those that hold no code in `coverage.{section}.ignore`, or map \
                 their paths in `coverage.paths`."
            ),
        )
    })
}
