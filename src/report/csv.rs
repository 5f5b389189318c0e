//! Tables for a spreadsheet. No cell can act as a formula.

use super::obstacles::wording;
use super::release;
use crate::actions::audit::Audit;
use crate::percent::Share;
use crate::words::{day, inert};

/// What stands between the items of one cell. Names and reasons hold commas, and a semicolon can end a cell.
const SEPARATOR: &str = " | ";

/// A header and its rows. A `'` goes before any text that would start a formula.
pub fn table<const N: usize>(header: [&str; N], rows: impl Iterator<Item = [String; N]>) -> String {
    let mut writer = csv::Writer::from_writer(Vec::new());
    // Writing to memory cannot fail.
    writer.write_record(header).ok();
    for row in rows {
        writer.write_record(row.map(|cell| as_text(&cell))).ok();
    }
    String::from_utf8_lossy(&writer.into_inner().unwrap_or_default()).into_owned()
}

/// Keeps a cell from acting as a formula. Where the decimal sign is a comma, a spreadsheet starts a new cell after each
/// semicolon, so each such part is guarded.
fn as_text(cell: &str) -> String {
    let guarded = |part: &str| {
        let start = part.trim_start_matches(|letter: char| letter.is_whitespace() || letter == '"');
        let mark = if start.starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']) { "'" } else { "" };
        format!("{mark}{part}")
    };
    inert(cell).split(';').map(guarded).collect::<Vec<_>>().join(";")
}

/// Several items in one cell, as `a | b`.
pub fn joined(items: impl IntoIterator<Item = impl ToString>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(SEPARATOR)
}

/// One row for each release.
pub fn releases(audits: &[Audit]) -> String {
    let header = [
        "date",
        "tag",
        "project",
        "commit",
        "state",
        "verdict",
        "authors",
        "signer",
        "sign-offs",
        "reasons",
        "problems",
        "tests_passed",
        "tests_failed",
        "line_coverage",
        "open_gates",
    ];
    table(header, audits.iter().map(release_row))
}

fn release_row(audit: &Audit) -> [String; 15] {
    let assessment = &audit.assessment;
    let decision = assessment.decision.as_deref();
    let sign_offs = decision.map_or(&[][..], |decision| &decision.sign_offs);
    let summary = decision.map(|decision| &decision.body.summary);
    let tests = summary.and_then(|summary| summary.tests.as_ref());
    let coverage = summary.and_then(|summary| summary.coverage.as_ref());
    let coverage = coverage.and_then(|lines| Share::of(lines.lines_covered, lines.lines_total));
    [
        audit.time().map(day).unwrap_or_default(),
        audit.tag().unwrap_or_default().to_owned(),
        assessment.target.project.clone().unwrap_or_default(),
        assessment.target.commit.to_string(),
        release::state_name(audit.state()).to_owned(),
        release::outcome(assessment).unwrap_or_default(),
        joined(&audit.authors),
        decision.map(|decision| decision.signer.clone()).unwrap_or_default(),
        joined(sign_offs.iter().map(release::signed_by)),
        joined(sign_offs.iter().map(|sign_off| &sign_off.record.body.reason)),
        joined(assessment.obstacles.iter().map(|obstacle| wording(obstacle, None).cause)),
        tests.map(|tests| tests.passed.to_string()).unwrap_or_default(),
        tests.map(|tests| tests.failed.to_string()).unwrap_or_default(),
        coverage.map(|share| share.to_string()).unwrap_or_default(),
        joined(decision.iter().flat_map(|decision| decision.exceptional_gate_ids())),
    ]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_could_start_a_formula_is_marked_as_text() {
        for (cell, written) in [
            ("=1+1", "'=1+1"),
            (" @SUM(A1)", "' @SUM(A1)"),
            ("-2+3", "'-2+3"),
            ("＋1", "'＋1"),
            ("fine;=1;\"+2", "fine;'=1;'\"+2"),
            ("\t=1", "\\t=1"),
            ("one\n=1", "one\\n=1"),
            ("a-b = c; d@e", "a-b = c; d@e"),
        ] {
            assert_eq!(as_text(cell), written);
        }
    }
}
