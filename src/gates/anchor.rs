//! Replays the gates that compared a decision of format 1 or 2 with its anchor, the release before it.
//!
//! They were part of the signed verdict then. No new decision has an anchor.

use std::collections::BTreeMap;

use super::edits::edits_between;
use super::evidence;
use super::inputs::{Anchor, Inputs};
use super::releases::{
    RELEASES_VERIFIED, excuse_in_preview, new_statements, releases_verified, statement_in_words, worse_gates,
};
use super::scope::Scope;
use super::terms::{self, CRITERIA_UNCHANGED, SIGNERS_UNCHANGED};
use crate::criteria::{self, Criteria};
use crate::kinds::shared::declaration::{Declaration, Effect, Runs};
use crate::kinds::shared::gate::{Gate, Item};
use crate::words::{count, fold};

/// Keys that change who decides, or how files are read before any gate sees them.
const GUARDED_KEYS: [&str; 10] = [
    "approvals.",
    "release.",
    "coverage.paths.",
    "defects.columns.",
    "defects.only.",
    "defects.delimiter",
    "defects.encoding",
    "requirements.columns.",
    "requirements.delimiter",
    "requirements.encoding",
];

/// The gates that compare with the anchor. `own` are the other gates, under the commit's own criteria.
pub fn gates(inputs: &Inputs, anchor: &Anchor, own: &[Gate], notes: &mut Vec<String>) -> Vec<Gate> {
    if anchor.is_self {
        notes.push("Trust starts here: this commit's signers and criteria vouch for themselves.".into());
    }
    let mut gates = Vec::new();
    for (declaration, mut gate, was_already_so) in [
        (&CRITERIA_UNCHANGED, criteria_unchanged(inputs, anchor, own, notes), anchor.already_so.criteria),
        (&SIGNERS_UNCHANGED, signers_unchanged(anchor), anchor.already_so.signers),
        (&RELEASES_VERIFIED, releases_verified(&anchor.name, &anchor.ungated), anchor.already_so.releases),
    ] {
        gate.figures.effect = effect(declaration, &inputs.criteria, anchor);
        if anchor.is_self && gate.is_met() {
            gate = gate.nothing_to_measure("Trust starts here, so there is nothing earlier to compare with.");
        }
        if was_already_so && !gate.is_met() {
            excuse_in_preview(&mut gate);
        }
        if gate.figures.effect != Effect::Off {
            gates.push(gate);
        }
    }
    // The anchor's criteria count too, so the commit that drops the key is itself approved.
    if [&inputs.criteria].into_iter().chain(&anchor.criteria).any(|criteria| criteria.approvals.always) {
        let mut gate = terms::sign_off();
        gate.figures.effect = Effect::NeedsPerson;
        gates.push(gate);
    }
    gates
}

/// A commit may harden these gates, and only its anchor may soften them.
fn effect(declaration: &Declaration, own: &Criteria, anchor: &Anchor) -> Effect {
    let under = |criteria: &Criteria| criteria.effect(&declaration.gate_id(), declaration);
    let softening = anchor.criteria.as_deref().filter(|_| *declaration != SIGNERS_UNCHANGED);
    softening.map_or(declaration.effect, under).max(under(own))
}

fn signers_unchanged(anchor: &Anchor) -> Gate {
    let name = &anchor.signers_name;
    let items = anchor.signer_changes.iter().cloned().map(Item::from).collect();
    let gate = Gate::new(SIGNERS_UNCHANGED.gate_id(), format!("the signers are those of {name}"));
    gate.forbid(items, "change", "A change of signers always needs an approval.")
}

fn is_always_on(id: &str) -> bool {
    let mut spanning = terms::DECLARATIONS.iter().chain(evidence::DECLARATIONS).chain(&[&RELEASES_VERIFIED]);
    spanning.any(|each| each.runs == Runs::Always && each.id == fold(id))
}

/// Judges the same evidence again, under the anchor's criteria.
fn criteria_unchanged(inputs: &Inputs, anchor: &Anchor, own: &[Gate], notes: &mut Vec<String>) -> Gate {
    let name = &anchor.name;
    let gate = Gate::new(CRITERIA_UNCHANGED.gate_id(), format!("no edit since {name} makes this release easier"));
    let Some(earlier) = &anchor.criteria else {
        return gate.nothing_to_measure(format!("{name} has no criteria to compare with."));
    };
    if let Some(project) = &anchor.new_project {
        let cure = format!("Have an approver review {}, and sign it off.", criteria::project_path(project));
        return gate.judge(false, format!("{project} is a new project"), &cure);
    }
    let mut items: Vec<_> = anchor
        .unread
        .iter()
        .map(|path| Item::at(format!("{path} was left unread, though the `inputs` of {name} match it"), path, None))
        .collect();
    let mut edits = BTreeMap::new();
    let statements = new_statements(inputs, anchor.is_self);
    if **earlier != *inputs.criteria || !statements.is_empty() {
        edits = edits_between(earlier, &inputs.criteria);
        for statement in &statements {
            edits.insert(format!("vex {}", statement.digest), statement_in_words(statement));
        }
        let mut scope = Scope::under(inputs, earlier, &anchor.absent);
        scope.ignored_statements = statements.iter().map(|statement| statement.digest).collect();
        items.extend(worse_gates(&scope, &format!("Under {name}"), own));
        items.extend(edits.extract_if(.., |key, _| is_guarded(key, earlier)).map(|(_, edit)| Item::from(edit)));
    }
    if items.is_empty() {
        notes.extend(edits.values().map(|edit| format!("Criteria edit since {name}: {edit}")));
        let found = match edits.len() {
            0 => "no edit".to_owned(),
            edited => format!("{}, none that helps", count(edited, "edit")),
        };
        return gate.judge(true, found, "");
    }
    let found = format!("{} that a person must see", count(items.len(), "difference"));
    gate.judge(false, found, "A commit cannot ease its own release. Undo this, or have an approver sign it off.")
        .items(items)
        .items(edits.into_values().map(|edit| format!("Edit: {edit}")))
}

/// Whether a person must see an edit of this key, even if no gate comes out better for it.
fn is_guarded(key: &str, of_anchor: &Criteria) -> bool {
    if let Some(id) = key.strip_prefix("effects.") {
        return is_always_on(id);
    }
    // How a list is read matters only if the anchor judges that list.
    if key.starts_with("defects.") && of_anchor.defects == Default::default() {
        return false;
    }
    if key.starts_with("requirements.") && of_anchor.requirements == Default::default() {
        return false;
    }
    GUARDED_KEYS.iter().any(|start| key.starts_with(start))
}
