//! The gates on open defects.

use foldhash::HashMap;

use super::{Gate, Item, Scope};
use crate::criteria::{Defects, fold, folded_or};
use crate::evidence::facts::{Defect, Facts};
use crate::words::count;

pub struct Open<'a> {
    pub defect: &'a Defect,
    pub severity: &'a str,
    rank: Rank,
}

/// Worst first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Limited(u64),
    Blank,
    Unknown,
    Other,
}

/// Each open defect once, by its worst row, in the order of the files.
pub fn open<'a>(facts: &'a Facts, criteria: &Defects) -> Vec<Open<'a>> {
    let closed = folded_or(&criteria.closed_statuses, &["closed", "done"]);
    let others = folded_or(&criteria.other_severities, &["minor", "trivial", "low", "lowest"]);
    let limits: HashMap<_, _> = criteria.max_open.iter().map(|(severity, &limit)| (fold(severity), limit)).collect();
    let rank = |label: &str| match limits.get(label) {
        Some(&limit) => Rank::Limited(limit),
        None if label.is_empty() => Rank::Blank,
        None if others.iter().any(|other| other == label) => Rank::Other,
        None => Rank::Unknown,
    };
    let mut found = Vec::<Open>::new();
    let mut positions = HashMap::<&str, usize>::default();
    for defect in facts.defects.iter().filter(|defect| !closed.contains(&defect.status)) {
        let severity = severity_in(&defect.severity, &rank);
        let row = Open { defect, severity, rank: rank(severity) };
        let position =
            if defect.id.is_empty() { found.len() } else { *positions.entry(&defect.id).or_insert(found.len()) };
        match found.get_mut(position) {
            Some(kept) if (row.rank, seriousness(row.severity)) < (kept.rank, seriousness(kept.severity)) => {
                *kept = row
            }
            Some(_) => {}
            None => found.push(row),
        }
    }
    found
}

/// Orders severities whose limits are equal, worst first.
fn seriousness(severity: &str) -> (usize, &str) {
    const USUAL: [&str; 12] = [
        "blocker",
        "immediate",
        "highest",
        "critical",
        "urgent",
        "high",
        "major",
        "medium",
        "normal",
        "minor",
        "low",
        "trivial",
    ];
    (USUAL.iter().position(|usual| *usual == severity).unwrap_or(USUAL.len()), severity)
}

/// The cell itself, or the worst of its labels that is a severity or is named like one.
fn severity_in<'a>(cell: &'a str, rank: &impl Fn(&str) -> Rank) -> &'a str {
    if rank(cell) != Rank::Unknown {
        return cell;
    }
    let is_severity = |label: &&str| {
        !label.is_empty() && (rank(label) != Rank::Unknown || label.starts_with("sev") || label.starts_with("prio"))
    };
    cell.split([',', ';', '|'])
        .map(str::trim)
        .filter(is_severity)
        .min_by_key(|label| (rank(label), seriousness(label)))
        .unwrap_or(cell)
}

pub fn gates(scope: &Scope) -> Vec<Gate> {
    let criteria = &scope.criteria.defects;
    if criteria.max_open.is_empty() && criteria.max_open_total.is_none() {
        return Vec::new();
    }
    let open = open(scope.facts, criteria);
    let items = |wanted: &dyn Fn(&Open) -> bool| -> Vec<Item> {
        let item = |Open { defect, severity, .. }: &Open| {
            let (id, severity) = (
                if defect.id.is_empty() { "no id" } else { &defect.id },
                if severity.is_empty() { "no severity" } else { severity },
            );
            Item::at(
                format!("{id} ({severity}, {})", defect.status),
                scope.facts.path_of(defect.file),
                Some(defect.line),
            )
        };
        open.iter().filter(|defect| wanted(defect)).map(item).collect()
    };
    let limit = |name: &str, noun: &str, most: u64, wanted: &dyn Fn(&Open) -> bool| {
        let gate = Gate::new(format!("open-defects:{name}"), format!("at most {}", count(most, noun)));
        scope.measure(gate, "defects", |gate| {
            gate.allow(
                most,
                items(wanted),
                noun,
                "Fix and close them, then export again. Any status outside `defects.closedStatuses` is open.",
            )
        })
    };
    let by_severity = criteria.max_open.iter().map(|(severity, &most)| {
        let severity = fold(severity);
        limit(&severity, &format!("open {severity} defect"), most, &|defect| defect.severity == severity)
    });
    let mut gates: Vec<_> =
        by_severity.chain(criteria.max_open_total.map(|most| limit("total", "open defect", most, &|_| true))).collect();
    gates.push(scope.measure(
        Gate::new("defect-severity", "every open defect has a known severity"),
        "defects",
        |gate| {
            // With only a total, no severity can slip past a limit.
            let unknown = items(&|defect| defect.rank == Rank::Unknown && !criteria.max_open.is_empty());
            match items(&|defect| defect.rank == Rank::Blank) {
                blank if !blank.is_empty() => gate
                    .judge(
                        false,
                        format!("{} with no severity", count(blank.len(), "open defect")),
                        "Give each one a severity in the tracker.",
                    )
                    .items(blank),
                _ if !unknown.is_empty() => gate.not_checked(
                    format!("{} with a severity that the criteria do not name", count(unknown.len(), "open defect")),
                    "Give that severity a limit in `defects.maxOpen`, or list it in `defects.otherSeverities`.",
                ),
                _ => gate.judge(true, format!("{}, each with a severity", count(open.len(), "open defect")), ""),
            }
            .items(unknown)
        },
    ));
    gates
}
