//! The gates on the coverage of the whole project.

use super::changed;
use super::keys::Coverage;
use super::view::{COVERAGE, Unit, View};
use crate::kinds::shared::baseline::{BaselineKeys, no_figure};
use crate::kinds::shared::check::Check;
use crate::kinds::shared::declaration::{Declaration, Effect, Runs};
use crate::percent::Percent;
use crate::words::count;

pub use changed::DIFF_COVERAGE;

/// Every gate on coverage, whether or not the criteria state it.
pub const DECLARATIONS: &[&Declaration] = &[
    &LINE_COVERAGE,
    &BRANCH_COVERAGE,
    &changed::LINE_COVERAGE,
    &changed::BRANCH_COVERAGE,
    &DIFF_COVERAGE,
    &changed::DIFF_COVERAGE_PER_FILE,
    &changed::UNMEASURED_FILES,
    &COVERAGE_DROP,
];

/// The gates that are stated: on the whole project, on what changed, then on the drop from the baseline.
pub fn checks<'k, 'v>(keys: &Coverage, against: &BaselineKeys) -> Vec<Check<'k, View<'v>>> {
    let mut checks = Vec::new();
    checks.extend(keys.min_line.map(|limit| overall(&LINE_COVERAGE, Unit::Lines, limit)));
    checks.extend(keys.min_branch.map(|limit| overall(&BRANCH_COVERAGE, Unit::Branches, limit)));
    checks.extend(changed::checks(keys));
    checks.extend(against.max_coverage_drop.map(coverage_drop));
    checks
}

const LINE_COVERAGE: Declaration = Declaration {
    id: "line-coverage",
    title: "Line coverage",
    runs: Runs::IfStated("coverage.minLine"),
    effect: Effect::Block,
    reads: Some(COVERAGE),
    version: 1,
    rule: "Covered lines over executable lines, with reports merged by file and line.",
};

const BRANCH_COVERAGE: Declaration = Declaration {
    id: "branch-coverage",
    title: "Branch coverage",
    runs: Runs::IfStated("coverage.minBranch"),
    effect: Effect::Block,
    reads: Some(COVERAGE),
    version: 1,
    rule: "Taken branches over all branches; with no branch data it is not checked.",
};

fn overall<'k, 'v>(declaration: &'static Declaration, unit: Unit, limit: Percent) -> Check<'k, View<'v>> {
    declaration.check(format!("at least {limit}% of {} are covered", unit.name()), move |view: &View, gate| {
        view.judge(gate, unit, limit, view.counted(view.covered))
    })
}

const COVERAGE_DROP: Declaration = Declaration {
    id: "coverage-drop",
    title: "Drop in coverage",
    runs: Runs::IfStated("baseline.maxCoverageDrop"),
    effect: Effect::Block,
    reads: Some(COVERAGE),
    version: 2,
    rule: "The fall in line coverage from the baseline, in points, with today's `exclude` on both sides; it counts only if more lines are uncovered.",
};

fn coverage_drop<'k, 'v>(limit: Percent) -> Check<'k, View<'v>> {
    const CURE: &str = "Add tests for the new code, or bring back the tests that covered the old.";
    COVERAGE_DROP.check(
        format!("line coverage falls by at most {}", count(limit, "point")),
        move |view: &View, gate| {
            view.baseline.compare(gate, |gate, name, earlier| {
                let share = |covered| Unit::Lines.sum(&view.counted(covered)).share();
                let (Some(then), Some(now)) = (share(earlier), share(view.covered)) else {
                    return no_figure(gate, "coverage", name);
                };
                let (fall, rise) = (then.above(now), now.above(then));
                let change = if rise.as_percent() > 0.0 {
                    format!("up {}", count(rise, "point"))
                } else if fall.as_percent() == 0.0 {
                    "unchanged".into()
                } else {
                    format!("down {}", count(fall.beside(limit), "point"))
                };
                // Deleting well-tested code lowers the share, and leaves nothing less tested.
                let missed = |covered| Unit::Lines.sum(&view.counted(covered)).missed();
                let is_met = fall.compare(limit).is_le() || missed(view.covered) <= missed(earlier);
                gate.judge(is_met, format!("{now}%, {change} from {then}% in {name}"), CURE)
            })
        },
    )
}
