//! All that the gates on defects may look at: which are open, and how severe.

use foldhash::{HashMap, HashSet};
use jiff::Timestamp;

use super::facts::{Defect, Facts};
use super::keys::{AcceptedDefect, CLOSED_STATUSES, Defects, OTHER_SEVERITIES};
use crate::evidence::facts::{EvidenceFile, Files};
use crate::kinds::kind::Seen;
use crate::kinds::shared::baseline::Against;
use crate::kinds::shared::keys::folded_or;
use crate::kinds::shared::note::Note;
use crate::words::fold;

/// The project's rows of every export, and the open defects among them.
pub struct View<'a> {
    pub keys: &'a Defects,
    pub files: &'a Files,
    pub rows: &'a [Defect],
    pub open: Vec<Open<'a>>,
    /// The exports that have only a header, if the baseline had open defects that no other export accounts for.
    pub emptied: Vec<&'a EvidenceFile>,
    pub now: Timestamp,
}

impl<'a> View<'a> {
    /// Works out which defects are open. One that has several open rows counts once, by its worst.
    pub fn new(
        keys: &'a Defects,
        seen: Seen<'a, Facts>,
        baseline: Against<'a, Seen<'a, Facts>>,
        now: Timestamp,
    ) -> Self {
        let (files, rows) = (seen.files, &seen.own.rows);
        let mut emptied: Vec<_> = seen.own.empty_exports.iter().filter_map(|&file| files.get(file)).collect();
        let had_open = match &baseline {
            Against::Found { facts: then, .. } if !emptied.is_empty() => {
                let filled: HashSet<_> = rows.iter().map(|row| files.get(row.file).map(|file| &file.path)).collect();
                let was_in = |each: &Open| then.files.get(each.defect.file).map(|file| &file.path);
                open(&then.own.rows, keys).iter().any(|each| !filled.contains(&was_in(each)))
            }
            _ => false,
        };
        emptied.retain(|_| had_open);
        let live = keys.accepted.iter().filter(|each| !each.waiver().is_expired(now));
        let (accepted, mut open): (HashSet<_>, _) = (live.map(|each| fold(&each.id)).collect(), open(rows, keys));
        if !accepted.is_empty() {
            open.iter_mut().for_each(|each| each.is_accepted = accepted.contains(&fold(&each.defect.id)));
        }
        Self { keys, files, rows, open, emptied, now }
    }

    /// A line for each entry of `defects.accepted`, if an export was read.
    pub fn notes(&self) -> Vec<Note> {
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

    /// Worst first.
    pub fn open_in_words(&self) -> Vec<String> {
        let mut open: Vec<_> = self.open.iter().collect();
        open.sort_by_key(|each| (each.rank, seriousness(each.severity)));
        open.into_iter().map(Open::in_words).collect()
    }
}

/// A defect whose status is not listed as closed, with the one severity that it counts under.
pub struct Open<'a> {
    pub defect: &'a Defect,
    pub severity: &'a str,
    pub rank: Rank,
    /// `defects.accepted` lists it, and that has not run out.
    pub is_accepted: bool,
}

impl Open<'_> {
    /// Such as "SHOP-7 (major, in progress)".
    pub fn in_words(&self) -> String {
        let id = if self.defect.id.is_empty() { "a defect with no id" } else { &self.defect.id };
        let severity = if self.severity.is_empty() { "no severity" } else { self.severity };
        format!("{id} ({severity}, {})", self.defect.status)
    }
}

/// Worst first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    Limited(u64),
    Blank,
    Unknown,
    Other,
}

/// Each open defect once, by its worst row, in the order of the files.
fn open<'a>(rows: &'a [Defect], keys: &Defects) -> Vec<Open<'a>> {
    let closed = folded_or(&keys.closed_statuses, CLOSED_STATUSES);
    let others = folded_or(&keys.other_severities, OTHER_SEVERITIES);
    let limits: HashMap<_, _> = keys.max_open.iter().map(|(severity, &limit)| (fold(severity), limit)).collect();
    let rank = |label: &str| match limits.get(label) {
        Some(&limit) => Rank::Limited(limit),
        None if label.is_empty() => Rank::Blank,
        None if others.iter().any(|other| other == label) => Rank::Other,
        None => Rank::Unknown,
    };
    let mut found = Vec::<Open>::new();
    let mut positions = HashMap::<&str, usize>::default();
    for defect in rows.iter().filter(|defect| !closed.contains(&defect.status)) {
        let severity = severity_in(&defect.severity, &rank);
        let row = Open { defect, severity, rank: rank(severity), is_accepted: false };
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
