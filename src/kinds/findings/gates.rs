//! The gates on SARIF's results.

use super::facts::{Band, Scanned};
use super::keys::{Class, Findings};
use super::view::{SARIF, View};
use crate::kinds::shared::baseline::{InBaseline, no_figure};
use crate::kinds::shared::check::Check;
use crate::kinds::shared::declaration::{Declaration, Effect, Runs};
use crate::kinds::shared::gate::{Gate, Item};
use crate::words::count;

/// Two families, each with a member for every level or band that has a limit.
pub const DECLARATIONS: &[&Declaration] = &[&FINDINGS, &NEW_FINDINGS];

const CURE: &str = "Fix them, suppress them in the scanner with a reason, or list them in `findings.accepted`.";
const UNSCORED: Class = Class::Band(Band::Unscored);

const FINDINGS: Declaration = Declaration {
    id: "findings",
    title: "Findings",
    runs: Runs::IfStated("findings.max"),
    effect: Effect::Block,
    reads: Some(SARIF),
    version: 1,
    rule: "SARIF results that are not suppressed, accepted or set aside by VEX, by level or severity: `findings:<level>`.",
};

/// The family that limits the findings which the baseline does not have.
pub const NEW_FINDINGS: Declaration = Declaration {
    id: "new-findings",
    title: "New findings",
    runs: Runs::IfStated("findings.maxNew"),
    effect: Effect::Block,
    reads: Some(SARIF),
    version: 2,
    rule: "Those of them that the baseline does not have, or has as milder: `new-findings:<level>`.",
};

/// One for each limit in `max`, then one for each in `maxNew`.
pub fn checks<'k, 'v>(keys: &Findings) -> Vec<Check<'k, View<'v>>> {
    let mut checks = Vec::new();
    for (class, most) in keys.max.stated() {
        let requirement = format!("at most {} of {class}", count(most, "finding"));
        let check = FINDINGS.check(requirement, move |view: &View, gate| measure_all(view, gate, class, most));
        checks.push(check.of_member(class.name(), format!("findings.max.{}", class.name())));
    }
    for (class, most) in keys.max_new.stated() {
        let requirement = format!("at most {} of {class}", count(most, "new finding"));
        let check = NEW_FINDINGS.check(requirement, move |view: &View, gate| measure_new(view, gate, class, most));
        checks.push(check.of_member(class.name(), format!("findings.maxNew.{}", class.name())));
    }
    checks
}

fn measure_all(view: &View, gate: Gate, class: Class, most: u64) -> Gate {
    let live = view.live(class);
    let gate = gate.judge(live <= most, count(live, "finding"), CURE).items(view.live_items(class));
    ask_if_unscored(gate, class, most.saturating_sub(live), view.live(UNSCORED), || view.live_items(UNSCORED))
}

fn measure_new<'v>(view: &View<'v>, gate: Gate, class: Class, most: u64) -> Gate {
    if matches!(view.baseline, InBaseline::NoneExpected) {
        // The scan is still needed, because it is the next release's baseline.
        return gate.nothing_to_measure("No earlier commit could be released, so these findings become the baseline.");
    }
    view.baseline.compare(gate, |gate, name, baseline: &&'v Scanned| {
        if !baseline.has_identities {
            return no_figure(gate, "findings", name);
        }
        let comparison = view.compared_with(baseline);
        let new_in =
            |class| comparison.new.iter().filter(move |each| each.grade.is_in(class) && !view.is_set_aside(each.grade));
        let items_of = |class| view.items(new_in(class).filter_map(|each| Some((each.spot?, each.grade))));
        let new = new_in(class).count() as u64;
        let fixed = comparison.fixed.iter().filter(|grade| grade.is_in(class)).count();
        let found = format!("{} and {fixed} fixed since {name}", count(new, "new finding"));
        let gate = gate.judge(new <= most, found, CURE).items(items_of(class));
        ask_if_unscored(gate, class, most.saturating_sub(new), new_in(UNSCORED).count() as u64, || items_of(UNSCORED))
    })
}

/// A vulnerability with no score could be in any band. `room` is how many more the limit allows.
fn ask_if_unscored(gate: Gate, class: Class, room: u64, unscored: u64, items: impl FnOnce() -> Vec<Item>) -> Gate {
    if !gate.is_met() || matches!(class, Class::Level(_)) || unscored <= room {
        return gate;
    }
    let found = format!("{}, and {unscored} with no score", gate.figures.found);
    gate.not_checked(found, "These could be of any severity. Fix them, or list them in `findings.accepted`.")
        .items(items())
}
