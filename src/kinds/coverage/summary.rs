//! The headline figures of coverage.

use super::view::{Unit, View};
use crate::kinds::shared::changes::Changes;
use crate::kinds::shared::keys::{HeadlineFigures, figures};
use crate::percent::Share;
use crate::words::{count, list};

figures! {
    /// Coverage of the whole project, less the files in `coverage.exclude`.
    pub struct Coverage {
        pub lines_covered: u64,
        pub lines_total: u64,
        pub branches_covered: Option<u64>,
        pub branches_total: Option<u64>,
    }

    /// How many of the project's files changed, and how well the changed lines are covered.
    pub struct Changed {
        pub files: u64,
        /// Of the executable lines that were added or edited.
        pub lines_covered: Option<u64>,
        pub lines_total: Option<u64>,
    }
}

/// Sums up the whole project, or gives `None` if no report gave a record.
pub fn of(view: &View) -> Option<Coverage> {
    if view.covered.is_empty() {
        return None;
    }
    let files = view.counted(view.covered);
    let lines = Unit::Lines.sum(&files);
    let branches = Some(Unit::Branches.sum(&files)).filter(|tally| tally.total() > 0);
    Some(Coverage {
        lines_covered: lines.covered(),
        lines_total: lines.total(),
        branches_covered: branches.map(|tally| tally.covered()),
        branches_total: branches.map(|tally| tally.total()),
    })
}

/// Sums up what changed. It gives `None` for a first release, and when the changes are not known.
pub fn of_changes(view: &View) -> Option<Changed> {
    let has_lines = match view.changes {
        Changes::Unknown | Changes::FirstRelease(_) => return None,
        Changes::Listed(_) => false,
        Changes::Measured(_) => view.covered.iter().any(|file| !file.path.is_empty()),
    };
    let records: Vec<_> =
        view.files_with_new_lines().iter().filter_map(|change| view.record_of(&change.path)).collect();
    let lines = has_lines.then(|| Unit::ChangedLines.sum(&records));
    let files = view.own_changes.len() as u64;
    Some(Changed {
        files,
        lines_covered: lines.map(|tally| tally.covered()),
        lines_total: lines.map(|tally| tally.total()),
    })
}

impl HeadlineFigures for Option<Coverage> {
    fn is_left_out(&self) -> bool {
        false
    }

    fn in_words(&self) -> Option<String> {
        let coverage = self.as_ref()?;
        let branches = coverage.branches_covered.zip(coverage.branches_total);
        let branches = branches.map(|(covered, total)| portion(covered, total, "branches"));
        Some(list([portion(coverage.lines_covered, coverage.lines_total, "lines")].into_iter().chain(branches)))
    }
}

fn portion(covered: u64, total: u64, unit: &str) -> String {
    match Share::of(covered, total) {
        Some(share) => format!("{share}% of {unit} ({covered} of {total})"),
        None => format!("no {unit}"),
    }
}

impl Changed {
    /// Puts the figures into one line of a report.
    pub fn in_words(&self) -> String {
        let lines = self.lines_covered.zip(self.lines_total);
        let lines =
            lines.map(|(covered, total)| format!("{covered} of {} covered", count(total, "changed executable line")));
        list([count(self.files, "file")].into_iter().chain(lines))
    }
}
