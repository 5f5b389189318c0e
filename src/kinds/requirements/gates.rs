//! The gate on requirements.

use super::keys::Requirements;
use super::view::{View, matrix};
use crate::kinds::shared::baseline::InBaseline;
use crate::kinds::shared::check::Check;
use crate::kinds::shared::declaration::{Declaration, Effect, Runs};
use crate::kinds::shared::gate::Gate;
use crate::kinds::tests::run::Run;
use crate::kinds::tests::trace::{Standing, Traced};
use crate::kinds::tests::view::TESTS;
use crate::percent::{Percent, Share};
use crate::words::count;

/// Every gate on requirements, whether or not the criteria state it.
pub const DECLARATIONS: &[&Declaration] = &[&REQUIREMENTS];

const REQUIREMENTS: Declaration = Declaration {
    id: "requirements",
    title: "Requirements verified",
    runs: Runs::IfStated("requirements.minVerified"),
    effect: Effect::Block,
    reads: Some(TESTS),
    version: 1,
    rule: "The share of the requirements that have a passing test and no failing one.",
};

/// Empty unless `minVerified` is stated.
pub fn checks<'k, 'v>(keys: &Requirements) -> Vec<Check<'k, View<'v>>> {
    let check = |limit: Percent| {
        let requirement = format!("at least {limit}% of requirements are verified");
        REQUIREMENTS.check(requirement, move |view: &View, gate| {
            measure(view, Gate { takes_manual_tests: true, ..gate }, limit)
        })
    };
    keys.min_verified.map(check).into_iter().collect()
}

fn measure(view: &View, gate: Gate, limit: Percent) -> Gate {
    const CURE: &str = "Give each a passing test that has its id in its name, or in a property called `requirement`.";
    let rows = view.matrix();
    let total = rows.len() as u64;
    let verified = rows.iter().filter(|row| row.is_verified()).count() as u64;
    let Some(share) = Share::of(verified, total).filter(|_| !view.is_partial) else {
        return gate.not_checked("no whole list of requirements", "Export it to where `inputs.requirements` says.");
    };
    let unverified = rows.iter().filter(|row| !row.is_verified()).map(|row| format!("{}: {}", row.id, row.standing));
    let gate = gate.at_least(share, limit, format!("{verified} of {total}"), CURE).items(unverified);
    // Taking an unverified requirement off the list must not be a way to meet the limit.
    let dropped = dropped_unverified(view);
    let share_with_dropped = Share::of(verified, total + dropped.len() as u64);
    if !gate.is_met() || share_with_dropped.is_none_or(|share| share.compare(limit).is_ge()) {
        return gate;
    }
    let found = format!("{}, only because {} went", gate.figures.found, count(dropped.len(), "unverified requirement"));
    let gate = gate.judge(false, found, "Put them back, or have an approver accept that they are dropped.");
    Gate { is_doubt: true, ..gate.items(dropped.into_iter().map(|id| format!("{id}: dropped"))) }
}

/// The dropped requirements that were not verified in the baseline, or whose tests are still there and do not pass.
fn dropped_unverified(view: &View) -> Vec<String> {
    let dropped = view.dropped();
    let InBaseline::Found { facts: earlier, .. } = &view.baseline else { return Vec::new() };
    if dropped.is_empty() {
        return Vec::new();
    }
    let earlier_run = Run::of(earlier.tests, &Default::default(), Default::default());
    let [then, now] = [&earlier_run, view.run].map(|run| matrix(dropped.iter().copied(), run));
    let is_unverified = |(then, now): &(Traced, Traced)| {
        !now.is_verified() && (!then.is_verified() || now.standing != Standing::NoTest)
    };
    then.into_iter().zip(now).filter(is_unverified).map(|(then, _)| then.id).collect()
}
