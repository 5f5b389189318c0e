//! Each requirement and each risk of a release, with its tests and their outcomes.

use std::collections::BTreeMap;

use super::page::{Block, Page};
use crate::gates::DecisionDetails;
use crate::kinds::tests::trace::Traced;
use crate::words::some_of;

/// Adds a table of requirements and one of risks, where there are any.
pub fn add(page: &mut Page, particulars: &DecisionDetails) {
    /// A risk's pattern often takes in a whole suite. The JSON lists more.
    const TESTS_OF_RISK: usize = 10;
    let requirements = particulars.requirements.iter().flat_map(|row| rows(row, usize::MAX));
    page.section("Requirements", [Block::Table(&["Requirement", "State", "Outcome", "Test"], requirements.collect())]);
    let risks = particulars.risks.iter().flat_map(|row| rows(row, TESTS_OF_RISK));
    page.section("Risks", [Block::Table(&["Risk", "State", "Outcome", "Test"], risks.collect())]);
}

/// Adds how many requirements and risks there are in each state.
pub fn add_sum(page: &mut Page, particulars: &DecisionDetails) {
    for (heading, all) in [("Requirements", &particulars.requirements), ("Risks", &particulars.risks)] {
        let mut by_state = BTreeMap::<_, Vec<_>>::new();
        all.iter().for_each(|row| by_state.entry(row.standing.to_string()).or_default().push(&row.id));
        let mut lines: Vec<_> =
            by_state.iter().map(|(state, ids)| format!("{} {state}: {}", ids.len(), some_of(ids))).collect();
        lines.extend((!lines.is_empty()).then(|| "`--explain` lists the tests of each.".to_owned()));
        page.section(heading, [Block::List(lines)]);
    }
}

/// A row for each of the first `shown` tests of one requirement or risk.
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
