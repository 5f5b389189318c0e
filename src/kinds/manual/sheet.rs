//! A sheet of manual tests, as a QA team or a test manager exports it.

use std::io::Read;

use unicode_normalization::UnicodeNormalization;

use super::keys::{Manual, PASS_WORDS};
use crate::evidence::facts::Problem;
use crate::evidence::limits;
use crate::evidence::report::{Content, Report};
use crate::evidence::table::{Column, Layout, Row, Table};
use crate::kinds::shared::keys::folded_or;
use crate::kinds::tests::facts::TestOutcome;
use crate::words::fold;

/// The results that mean "not run". A result that is neither one of these nor a pass is a failure.
#[rustfmt::skip]
const NOT_RUN: [&str; 12] = [
    "", "blocked", "not run", "not executed", "not tested", "untested", "skipped", "n/a", "todo", "to do", "pending", "-",
];
const ID_HEADERS: &[&str] =
    &["test id", "test case id", "case id", "tc id", "id", "key", "test case", "test", "case", "#"];
const RESULT_HEADERS: &[&str] = &["result", "test result", "outcome", "verdict", "pass/fail", "status", "test status"];
const BUILD_HEADERS: &[&str] = &["build", "build id", "tested build", "commit", "version", "build/version"];
const REQUIREMENT_HEADERS: &[&str] =
    &["requirement", "requirements", "requirement id", "req id", "covers", "references"];

/// The tests of one file, in the order of its rows.
#[derive(Default)]
pub struct ManualResults(pub Vec<TestRow>);

/// One manual test, as its row gives it.
pub struct TestRow {
    pub id: String,
    pub line: u64,
    pub outcome: TestOutcome,
    pub build: String,
    pub requirements: String,
}

impl Content for ManualResults {
    /// A failure that was read stands.
    fn distrust(&mut self, is_too_large: bool) {
        self.0.retain(|row| row.outcome == TestOutcome::Failed && !is_too_large);
    }
}

/// Reads every row. One with no id still counts, and is named after its line.
pub fn read(source: impl Read, keys: &Manual, report: &mut Report<ManualResults>) -> Result<(), Problem> {
    let stated = &keys.columns;
    let columns = [
        Column::new("id", &stated.id, ID_HEADERS),
        Column::new("result", &stated.result, RESULT_HEADERS),
        Column::new("build", &stated.build, BUILD_HEADERS).optional().repeating(),
        Column::new("requirement", &stated.requirement, REQUIREMENT_HEADERS).optional().repeating(),
    ];
    let layout =
        Layout { section: "manual", columns, delimiter: keys.delimiter.as_deref(), encoding: keys.encoding.as_deref() };
    let pass_words: Vec<_> = folded_or(&keys.pass_words, PASS_WORDS).iter().map(|word| plain_word(word)).collect();
    for table in Table::open(source, &layout)? {
        report.format = Some("manual");
        let mut build_above = String::new();
        let capped = table.each_row(|Row { line, is_total, cells, .. }| {
            if is_total {
                let [id, result, ..] = &cells;
                return if could_be_test(id, result, &pass_words) { Err(test_or_total(line)) } else { Ok(()) };
            }
            cells.iter().try_for_each(|cell| report.keep_name(cell, line))?;
            report.keep(limits::LISTED_BYTES / 2, line)?;
            let [id, result, build, requirements] = cells;
            let outcome = match plain_word(&result).as_str() {
                word if pass_words.iter().any(|pass| pass == word) => TestOutcome::Passed,
                word if NOT_RUN.contains(&word) => TestOutcome::Skipped,
                _ => TestOutcome::Failed,
            };
            // People write the build once, or merge its cells.
            if !build.is_empty() {
                build_above = build.into();
            }
            let id = if id.is_empty() { format!("row {line}") } else { id.into() };
            report.content.0.push(TestRow {
                id,
                line,
                outcome,
                build: build_above.clone(),
                requirements: requirements.into(),
            });
            Ok(())
        })?;
        report.notes.extend(capped);
    }
    Ok(())
}

/// A result in lower case and in letters of the usual width, without a full stop or the mark that colours an emoji.
fn plain_word(result: &str) -> String {
    let word = fold(&result.nfkc().collect::<String>());
    let ends_plainly = word.trim_end_matches(['.', '\u{fe0f}']);
    // Dots alone are not an empty cell.
    if ends_plainly.is_empty() { word } else { ends_plainly.to_owned() }
}

/// Whether a row that reads as totals could also be a test called "Total", with a result that other tests could have.
fn could_be_test(id: &str, result: &str, pass_words: &[String]) -> bool {
    let has_figure = |text: &str| text.contains(|letter: char| letter.is_ascii_digit());
    if id.is_empty() || has_figure(id) {
        return false;
    }
    let results_are_figures = pass_words.iter().any(|word| has_figure(word));
    !has_figure(result) || results_are_figures
}

fn test_or_total(line: u64) -> Problem {
    Problem::at(line, "this row could be a test or a row of totals; give the test another id, or delete the row")
}
