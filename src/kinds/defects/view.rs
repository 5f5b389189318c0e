//! All that the gates on defects may look at: which are open, and how severe.

use foldhash::{HashMap, HashSet};
use jiff::Timestamp;

use super::facts::{Defect, Facts};
use super::keys::{AcceptedDefect, CLOSED_STATUSES, Defects, OTHER_SEVERITIES};
use crate::evidence::facts::{EvidenceFile, Files};
use crate::kinds::kind::KindFacts;
use crate::kinds::shared::baseline::InBaseline;
use crate::kinds::shared::keys::folded_or;
use crate::kinds::shared::note::AuditNote;
use crate::words::fold;

/// The project's rows of every export, and the open defects among them.
pub struct View<'a> {
    pub keys: &'a Defects,
    pub files: &'a Files,
    pub rows: &'a [Defect],
    pub open: Vec<OpenDefect<'a>>,
    /// The exports that have only a header, if the baseline had open defects that no other export accounts for.
    pub emptied: Vec<&'a EvidenceFile>,
    pub now: Timestamp,
}

impl<'a> View<'a> {
    /// Works out which defects are open. One that has several open rows counts once, by its worst.
    pub fn new(
        keys: &'a Defects,
        seen: KindFacts<'a, Facts>,
        baseline: InBaseline<'a, KindFacts<'a, Facts>>,
        now: Timestamp,
    ) -> Self {
        let (files, rows) = (seen.files, &seen.own.rows);
        let emptied = emptied_exports(keys, &seen, &baseline);
        let live = keys.accepted.iter().filter(|each| !each.waiver().is_expired(now));
        let accepted: HashSet<_> = live.map(|each| fold(&each.id)).collect();
        let mut open = open_defects(rows, keys);
        if !accepted.is_empty() {
            open.iter_mut().for_each(|each| each.is_accepted = accepted.contains(&fold(&each.defect.id)));
        }
        Self { keys, files, rows, open, emptied, now }
    }

    /// A line for each entry of `defects.accepted`, if an export was read.
    pub fn notes(&self) -> Vec<AuditNote> {
        if self.keys.accepted.is_empty() || self.rows.is_empty() {
            return Vec::new();
        }
        let open: HashMap<_, _> = self.open.iter().map(|each| (fold(&each.defect.id), each)).collect();
        let note = |entry: &AcceptedDefect| {
            let matched = open.get(&fold(&entry.id)).map(|each| format!("{}, {}", each.severity, each.defect.status));
            entry.waiver().note(&format!("Known defect {}", entry.id), matched, "open defect", self.now)
        };
        self.keys.accepted.iter().map(note).collect()
    }

    /// A line for each open defect, worst first.
    pub fn open_in_words(&self) -> Vec<String> {
        let mut open: Vec<_> = self.open.iter().collect();
        open.sort_by_key(|each| (each.rank, seriousness(each.severity)));
        open.into_iter().map(OpenDefect::in_words).collect()
    }
}

/// The exports that have only a header, if an open defect of the baseline lay in a file that has no row now.
fn emptied_exports<'a>(
    keys: &Defects,
    now: &KindFacts<'a, Facts>,
    baseline: &InBaseline<KindFacts<Facts>>,
) -> Vec<&'a EvidenceFile> {
    let InBaseline::Found { facts: then, .. } = baseline else { return Vec::new() };
    let empty: Vec<_> = now.own.empty_exports.iter().filter_map(|&file| now.files.get(file)).collect();
    if empty.is_empty() {
        return Vec::new();
    }
    let paths_with_rows: HashSet<_> =
        now.own.rows.iter().map(|row| now.files.get(row.file).map(|file| &file.path)).collect();
    let lost_its_export = |open: &OpenDefect| {
        let path_then = then.files.get(open.defect.file).map(|file| &file.path);
        !paths_with_rows.contains(&path_then)
    };
    if open_defects(&then.own.rows, keys).iter().any(lost_its_export) { empty } else { Vec::new() }
}

/// A defect whose status is not listed as closed, with the one severity that it counts under.
pub struct OpenDefect<'a> {
    pub defect: &'a Defect,
    pub severity: &'a str,
    pub rank: SeverityRank,
    /// `defects.accepted` lists it, and that has not run out.
    pub is_accepted: bool,
}

impl OpenDefect<'_> {
    /// Such as "SHOP-7 (major, in progress)".
    pub fn in_words(&self) -> String {
        let id = if self.defect.id.is_empty() { "a defect with no id" } else { &self.defect.id };
        let severity = if self.severity.is_empty() { "no severity" } else { self.severity };
        format!("{id} ({severity}, {})", self.defect.status)
    }
}

/// What the criteria make of a severity, worst first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum SeverityRank {
    /// `defects.maxOpen` gives it this limit. A lower limit means a worse severity.
    Limited(u64),
    /// The cell is empty.
    Blank,
    /// The criteria do not name it.
    Unknown,
    /// It is one of `defects.otherSeverities`, which have no limit of their own.
    Other,
}

/// Each open defect once, by its worst row, in the order of the files.
fn open_defects<'a>(rows: &'a [Defect], keys: &Defects) -> Vec<OpenDefect<'a>> {
    let closed = folded_or(&keys.closed_statuses, CLOSED_STATUSES);
    let others = folded_or(&keys.other_severities, OTHER_SEVERITIES);
    let limits: HashMap<_, _> = keys.max_open.iter().map(|(severity, &limit)| (fold(severity), limit)).collect();
    let rank = |label: &str| match limits.get(label) {
        Some(&limit) => SeverityRank::Limited(limit),
        None if label.is_empty() => SeverityRank::Blank,
        None if others.iter().any(|other| other == label) => SeverityRank::Other,
        None => SeverityRank::Unknown,
    };
    let mut found = Vec::<OpenDefect>::new();
    let mut positions = HashMap::<&str, usize>::default();
    for defect in rows.iter().filter(|defect| !closed.contains(&defect.status)) {
        let severity = severity_in(&defect.severity, &rank);
        let row = OpenDefect { defect, severity, rank: rank(severity), is_accepted: false };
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
fn severity_in<'a>(cell: &'a str, rank: &impl Fn(&str) -> SeverityRank) -> &'a str {
    if rank(cell) != SeverityRank::Unknown {
        return cell;
    }
    let is_severity = |label: &&str| {
        !label.is_empty()
            && (rank(label) != SeverityRank::Unknown || label.starts_with("sev") || label.starts_with("prio"))
    };
    cell.split([',', ';', '|'])
        .map(str::trim)
        .filter(is_severity)
        .min_by_key(|label| (rank(label), seriousness(label)))
        .unwrap_or(cell)
}
