//! The gates that keep a commit from vouching for itself.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::{Anchor, Gate, Inputs, Item, Scope};
use crate::criteria::{Criteria, Effect, catalog, leaves};
use crate::words::count;

/// Keys that change who decides, or how files are read before any gate sees them.
const GUARDED: [&str; 6] =
    ["approvals.", "release.", "coverage.paths.", "defects.columns.", "defects.delimiter", "defects.encoding"];

/// `own` are the other gates, under the commit's own criteria.
pub fn gates(inputs: &Inputs, own: &[Gate], notes: &mut Vec<String>) -> Vec<Gate> {
    let Some(anchor) = &inputs.anchor else { return Vec::new() };
    let items = |texts: &[String]| texts.iter().cloned().map(Item::from).collect();
    let (name, signers_name) = (&anchor.name, &anchor.signers_name);
    let signers = Gate::new("signers-unchanged", format!("the signers are those of {signers_name}"));
    let releases = Gate::new("releases-verified", format!("every release tag since {name} verifies"));
    if anchor.is_self {
        notes.push("Trust starts here: this commit's signers and criteria vouch for themselves.".into());
    }
    let already_so = anchor.already_so;
    let gates = [
        (criteria_unchanged(inputs, anchor, own, notes), already_so.criteria),
        (
            signers.forbid(
                items(&anchor.signer_changes),
                "change",
                &format!("An approver of {signers_name} must approve this change of signers."),
            ),
            already_so.signers,
        ),
        (
            releases.forbid(
                anchor
                    .ungated
                    .iter()
                    .map(|ungated| Item::from(format!("{}: {}", ungated.tag, ungated.cause)))
                    .collect(),
                "unverified tag",
                "Such a tag can hide changes. Fetch what is missing with `release-gate sync --fetch`; or delete or \
                 withdraw the tag; or have an approver review all that changed before it too.",
            ),
            already_so.releases,
        ),
    ];
    let with_effect = |(mut gate, was_already_so): (Gate, bool)| {
        gate.figures.effect = effect(&gate.figures.id, &inputs.criteria, anchor);
        if anchor.is_self && gate.is_met() {
            gate = gate.nothing_to_measure("Trust starts here, so there is nothing earlier to compare with.");
        }
        if was_already_so && !gate.is_met() {
            gate.figures.effect = gate.figures.effect.min(Effect::Note);
            gate.why = format!(
                "This was already so at the since commit, so it does not stop a preview. For a release: {}",
                gate.why
            );
        }
        gate
    };
    gates.into_iter().map(with_effect).filter(|gate| gate.figures.effect != Effect::Off).collect()
}

/// A commit may harden these gates, and only its anchor may soften them.
fn effect(id: &str, own: &Criteria, anchor: &Anchor) -> Effect {
    let allowed = anchor
        .criteria
        .as_ref()
        .filter(|_| id != "signers-unchanged")
        .map_or(Effect::NeedsPerson, |criteria| criteria.effect(id));
    allowed.max(own.effect(id))
}

fn criteria_unchanged(inputs: &Inputs, anchor: &Anchor, own: &[Gate], notes: &mut Vec<String>) -> Gate {
    let name = &anchor.name;
    let gate = Gate::new("criteria-unchanged", format!("no edit since {name} makes this release easier"));
    let Some(earlier) = &anchor.criteria else {
        return gate.nothing_to_measure(format!("{name} has no criteria to compare with."));
    };
    let mut items: Vec<_> = anchor
        .unread
        .iter()
        .map(|path| Item::at(format!("{path} was left unread, though the `inputs` of {name} match it"), path, None))
        .collect();
    let mut edits = BTreeMap::new();
    if **earlier != *inputs.criteria {
        edits = differences(earlier, &inputs.criteria);
        items.extend(worse_gates(inputs, anchor, earlier, own));
        let is_guarded = |key: &str| match key.strip_prefix("effects.") {
            Some(id) => catalog::ALWAYS_ON.contains(&crate::criteria::fold(id).as_str()),
            // How defects are read matters only if the anchor judges them.
            None => {
                GUARDED.iter().any(|start| key.starts_with(start))
                    && (!key.starts_with("defects.") || earlier.defects != Default::default())
            }
        };
        items.extend(edits.extract_if(.., |key, _| is_guarded(key)).map(|(_, edit)| Item::from(edit)));
    }
    if items.is_empty() {
        notes.extend(edits.values().map(|edit| format!("Criteria edit since {name}: {edit}")));
        return gate.judge(
            true,
            if edits.is_empty() {
                "no edit".into()
            } else {
                format!("{}, none that helps", count(edits.len(), "edit"))
            },
            "",
        );
    }
    let found = format!("{} that a person must see", count(items.len(), "difference"));
    gate.judge(false, found, "The criteria come first. Undo this, or have an approver sign it off.")
        .items(items)
        .items(edits.into_values().map(|edit| format!("Edit: {edit}")))
}

/// The gates that come out worse for the same evidence under the anchor's criteria.
fn worse_gates(inputs: &Inputs, anchor: &Anchor, earlier: &Criteria, own: &[Gate]) -> Vec<Item> {
    let worse = Scope::new(inputs, earlier, &anchor.absent).gates().into_iter().filter_map(|gate| {
        let (then, now) = (gate.figures, own.iter().map(|gate| &gate.figures));
        let now = now.into_iter().find(|now| now.id == then.id);
        let verdict_now = now.map_or(super::Verdict::Go, |now| now.verdict(inputs.strict));
        let verdict_then = then.verdict(inputs.strict);
        (verdict_then > verdict_now).then(|| {
            let now = now.map_or("the gate is gone".into(), |now| {
                format!("{} (required: {})", verdict_now.name(), now.requirement)
            });
            let detail = format!("required: {}; found: {}", then.requirement, then.found);
            format!("{}. Under {}: {} ({detail}). Now: {now}.", then.id, anchor.name, verdict_then.name())
        })
    });
    worse.map(Item::from).collect()
}

/// Each edited key, with both of its values.
pub fn differences(before: &Criteria, after: &Criteria) -> BTreeMap<String, String> {
    let values = |criteria: &Criteria| {
        let mut values = leaves(&serde_json::to_value(criteria).unwrap_or_default());
        // Writing a default down is no edit.
        values.extend([
            ("release.tags".into(), criteria.tags().into()),
            ("approvals.required".into(), criteria.approvals_required().into()),
        ]);
        values
    };
    let (before, after) = (values(before), values(after));
    let show = |value: Option<&Value>| value.map_or("not set".into(), Value::to_string);
    let keys: BTreeSet<_> =
        before.keys().chain(after.keys()).filter(|key| before.get(*key) != after.get(*key)).collect();
    keys.into_iter()
        .map(|key| (key.clone(), format!("`{key}` was {}, and is now {}", show(before.get(key)), show(after.get(key)))))
        .collect()
}
