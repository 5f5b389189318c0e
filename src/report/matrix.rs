//! Each requirement and each risk of a release, with its tests and their outcomes.

use super::page::{Block, Page};
use crate::gates::Particulars;
use crate::kinds::tests::trace::Traced;

/// Adds a table of requirements and one of risks, where there are any.
pub fn add(page: &mut Page, particulars: &Particulars) {
    /// A risk's pattern often takes in a whole suite. The JSON lists more.
    const TESTS_OF_RISK: usize = 10;
    let requirements = particulars.requirements.iter().flat_map(|row| rows(row, usize::MAX));
    page.section("Requirements", [Block::Table(&["Requirement", "State", "Outcome", "Test"], requirements.collect())]);
    let risks = particulars.risks.iter().flat_map(|row| rows(row, TESTS_OF_RISK));
    page.section("Risks", [Block::Table(&["Risk", "State", "Outcome", "Test"], risks.collect())]);
}

/// One for each test.
fn rows(traced: &Traced, shown: usize) -> Vec<Vec<String>> {
    let row =
        |outcome: &str, test: &str| vec![traced.id.clone(), traced.standing.to_string(), outcome.into(), test.into()];
    let mut rows: Vec<_> = traced.tests.iter().take(shown).map(|test| row(test.outcome.name(), &test.test)).collect();
    match traced.unlisted + traced.tests.len() - rows.len() {
        0 if rows.is_empty() => rows.push(row("", "")),
        0 => {}
        more => rows.push(row("", &format!("and {more} more"))),
    }
    rows
}
