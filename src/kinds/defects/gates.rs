//! The gates on open defects.

use super::keys::Defects;
use super::view::{OpenDefect, SeverityRank, View};
use crate::evidence::EvidenceRole;
use crate::kinds::shared::age::judge_age;
use crate::kinds::shared::check::Check;
use crate::kinds::shared::declaration::{Declaration, Effect, EvidenceNeeded, Runs};
use crate::kinds::shared::gate::Item;
use crate::words::count;
use crate::words::fold;

const DEFECTS: EvidenceNeeded = EvidenceNeeded::any(EvidenceRole::DEFECTS);

/// Every gate on defects, whether or not the criteria state it.
pub const DECLARATIONS: &[&Declaration] = &[&OPEN_DEFECTS, &DEFECT_SEVERITY, &DEFECTS_AGE];

/// The gates that are stated. Any limit on open defects brings `defect-severity` with it.
pub fn checks<'k, 'v>(keys: &Defects) -> Vec<Check<'k, View<'v>>> {
    let mut checks = Vec::new();
    for (stated, &most) in &keys.max_open {
        let severity = fold(stated);
        checks
            .push(open_defects(Some(severity.clone()), most).of_member(&severity, format!("defects.maxOpen.{stated}")));
    }
    checks.extend(keys.max_open_total.map(|most| open_defects(None, most).of_member("total", "defects.maxOpenTotal")));
    if !checks.is_empty() {
        checks.push(defect_severity());
    }
    checks.extend(keys.max_age_hours.map(defects_age));
    checks
}

fn items(view: &View, wanted: impl Fn(&OpenDefect) -> bool) -> Vec<Item> {
    let item = |OpenDefect { defect, severity, .. }: &OpenDefect| {
        let id = if defect.id.is_empty() { "no id" } else { &defect.id };
        let severity = if severity.is_empty() { "no severity" } else { severity };
        Item::at(format!("{id} ({severity}, {})", defect.status), view.files.path_of(defect.file), Some(defect.line))
    };
    view.open.iter().filter(|open| !open.is_accepted && wanted(open)).map(item).collect()
}

const OPEN_DEFECTS: Declaration = Declaration {
    id: "open-defects",
    title: "Open defects",
    runs: Runs::IfStated("defects.maxOpen"),
    effect: Effect::Block,
    reads: Some(DEFECTS),
    version: 1,
    rule: "Defects whose status is not listed as closed: `open-defects:<severity>`, or with `maxOpenTotal`, `open-defects:total`.",
};

/// The limit on the open defects of one severity, or with `None`, on all of them.
fn open_defects<'k, 'v>(severity: Option<String>, most: u64) -> Check<'k, View<'v>> {
    const CURE: &str = "Fix and close them, then export again. Any status outside `defects.closedStatuses` is open.";
    let noun = severity.as_ref().map_or("open defect".into(), |severity| format!("open {severity} defect"));
    OPEN_DEFECTS.check(format!("at most {}", count(most, &noun)), move |view: &View, gate| {
        let counts = |open: &OpenDefect| severity.as_ref().is_none_or(|severity| open.severity == severity);
        let gate = gate.allow(most, items(view, counts), &noun, CURE);
        if !gate.is_met() || view.emptied.is_empty() {
            return gate;
        }
        let why = "A filter or a login that failed gives such a file. Export again, or have an approver confirm it.";
        let emptied = view.emptied.iter().map(|file| Item::about(file, "it has only its header"));
        gate.not_checked("an empty export, where the baseline had open defects", why).items(emptied)
    })
}

const DEFECT_SEVERITY: Declaration = Declaration {
    id: "defect-severity",
    title: "Severities of defects",
    runs: Runs::IfStated("defects.maxOpen"),
    effect: Effect::Block,
    reads: Some(DEFECTS),
    version: 1,
    rule: "Every open defect has a severity that the criteria name.",
};

fn defect_severity<'k, 'v>() -> Check<'k, View<'v>> {
    DEFECT_SEVERITY.check("every open defect has a known severity", |view: &View, gate| {
        let blank = items(view, |open| open.rank == SeverityRank::Blank);
        // With only a total, no severity can slip past a limit.
        let unknown = items(view, |open| open.rank == SeverityRank::Unknown && !view.keys.max_open.is_empty());
        let gate = if !blank.is_empty() {
            let found = format!("{} with no severity", count(blank.len(), "open defect"));
            gate.judge(false, found, "Give each one a severity in the tracker.")
        } else if !unknown.is_empty() {
            gate.not_checked(
                format!("{} with a severity that the criteria do not name", count(unknown.len(), "open defect")),
                "Give that severity a limit in `defects.maxOpen`, or list it in `defects.otherSeverities`.",
            )
        } else {
            gate.judge(true, format!("{}, each with a severity", count(view.open.len(), "open defect")), "")
        };
        gate.items(blank).items(unknown)
    })
}

const DEFECTS_AGE: Declaration = Declaration {
    id: "defects-age",
    title: "Age of the defect list",
    runs: Runs::IfStated("defects.maxAgeHours"),
    effect: Effect::NeedsPerson,
    reads: Some(DEFECTS),
    version: 1,
    rule: "The age of each export; one that git tracks is as old as the commit that last changed it.",
};

fn defects_age<'k, 'v>(hours: f64) -> Check<'k, View<'v>> {
    DEFECTS_AGE.check(format!("no export is older than {}", count(hours, "hour")), move |view: &View, gate| {
        let exports: Vec<_> = DEFECTS.among(view.files).collect();
        judge_age(gate, &exports, hours, view.now, "Export the defects again.")
    })
}
