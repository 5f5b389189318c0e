//! The gate on manual tests, and the headline figures.

use super::facts::Facts;
use super::keys::Manual;
use crate::evidence::EvidenceRole;
use crate::evidence::facts::Files;
use crate::kinds::shared::check::Check;
use crate::kinds::shared::declaration::{Declaration, Effect, EvidenceNeeded, Runs};
use crate::kinds::shared::gate::{Gate, Item};
use crate::kinds::shared::keys::{HeadlineFigures, figures};
use crate::kinds::tests::facts::TestOutcome;
use crate::percent::{Percent, Share};
use crate::words::count;

/// All that the gate may look at.
pub struct View<'a> {
    pub facts: &'a Facts,
    pub files: &'a Files,
}

pub const MANUAL_TESTS: Declaration = Declaration {
    id: "manual-pass-rate",
    title: "Manual tests passing",
    runs: Runs::IfStated("manual.minPassRate"),
    effect: Effect::Block,
    reads: Some(EvidenceNeeded::any(EvidenceRole::MANUAL)),
    version: 1,
    rule: "The share of the sheets' rows whose result is a pass; one on another commit or version needs a person.",
};

/// Empty unless `minPassRate` is stated.
pub fn checks<'k, 'v>(keys: &Manual) -> Vec<Check<'k, View<'v>>> {
    let check = |limit: Percent| {
        MANUAL_TESTS.check(format!("at least {limit}% of manual tests pass"), move |view: &View, gate| {
            measure(view, gate, limit)
        })
    };
    keys.min_pass_rate.map(check).into_iter().collect()
}

fn measure(view: &View, gate: Gate, limit: Percent) -> Gate {
    const CURE: &str =
        "Carry these out again. If your team has its own word for a pass, list it in `manual.passWords`.";
    let ManualTests { total, passed, .. } = summary(view).unwrap_or_default();
    let Some(share) = Share::of(passed, total) else {
        return gate.not_checked("the sheet has no row", "Fill it in, with an id and a result for each test.");
    };
    let mut items = Vec::new();
    for group in &view.facts.groups {
        items.extend(group.others.iter().map(|case| {
            let result = if case.outcome == TestOutcome::Skipped { "not run on this code" } else { "no pass" };
            Item::at(format!("{}: {result}", case.name), view.files.path_of(group.file), Some(case.line))
        }));
    }
    let gate = gate.at_least(share, limit, format!("{passed} of {total}"), CURE);
    if gate.is_met() {
        return gate.items(items);
    }
    // A person is only asked if the passes on other builds would be enough to meet the limit.
    let stale_passes = view.facts.other_builds.iter().fold(0u64, |sum, other| sum.saturating_add(other.passes));
    let share_with_stale = Share::of(passed.saturating_add(stale_passes).min(total), total);
    if share_with_stale.is_none_or(|share| share.compare(limit).is_lt()) {
        return gate.items(items);
    }
    let stale = view.facts.other_builds.iter().map(|other| {
        let text = format!("{} passed on {}, which is another build", count(other.passes, "test"), other.named);
        Item::at(text, view.files.path_of(other.file), Some(other.line))
    });
    gate.not_checked("the sheet is stale", "Test this build, or have an approver confirm that the results hold for it.")
        .items(stale)
}

figures! {
    /// The rest were not run on this code.
    pub struct ManualTests {
        pub total: u64,
        pub passed: u64,
        pub failed: u64,
    }
}

/// `None` if no row was read.
pub fn summary(view: &View) -> Option<ManualTests> {
    let groups = &view.facts.groups;
    let others = || groups.iter().flat_map(|group| &group.others);
    let passed = groups.iter().flat_map(|group| &group.passed).count() as u64;
    let failed = others().filter(|case| case.outcome == TestOutcome::Failed).count() as u64;
    let total = passed + others().count() as u64;
    (total > 0).then_some(ManualTests { total, passed, failed })
}

impl HeadlineFigures for Option<ManualTests> {
    fn is_left_out(&self) -> bool {
        self.is_none()
    }

    fn in_words(&self) -> Option<String> {
        self.as_ref().map(|each| format!("{} of {} passed", each.passed, each.total))
    }
}
