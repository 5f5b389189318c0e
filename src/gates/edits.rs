//! How two sets of criteria differ, and which of those edits take a person.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::catalog;
use crate::criteria::{Criteria, leaves};
use crate::kinds::shared::declaration::{Effect, Runs, family};
use crate::kinds::shared::direction::undo_if_reordered;
use crate::words::fold;

/// Each edited key, with both of its values.
pub fn edits_between(before: &Criteria, after: &Criteria) -> BTreeMap<String, String> {
    if before == after {
        return BTreeMap::new();
    }
    let (before, after) = (values_by_key(before), values_by_key(after));
    let show = |value: Option<&Value>| value.map_or("not set".into(), Value::to_string);
    let keys: BTreeSet<_> =
        before.keys().chain(after.keys()).filter(|key| before.get(*key) != after.get(*key)).collect();
    keys.into_iter()
        .map(|key| (key.clone(), format!("`{key}` was {}, and is now {}", show(before.get(key)), show(after.get(key)))))
        .collect()
}

/// What the criteria say, by dotted key, in the form in which two sets are compared.
fn values_by_key(criteria: &Criteria) -> BTreeMap<String, Value> {
    let mut values = leaves(&serde_json::to_value(criteria).unwrap_or_default());
    // Writing a default down is no edit.
    values.extend([
        ("release.tags".into(), criteria.tags().into()),
        ("approvals.required".into(), criteria.approvals_required().into()),
    ]);
    if criteria.overrides_required() == criteria.approvals_required() {
        values.remove("approvals.overrides");
    }
    // An empty list of these is not the default.
    for (key, words) in [
        ("release.preReleases", &criteria.release.pre_releases),
        ("defects.closedStatuses", &criteria.defects.closed_statuses),
        ("defects.otherSeverities", &criteria.defects.other_severities),
        ("findings.criticalConsumers", &criteria.findings.critical_consumers),
        ("manual.passWords", &criteria.manual.pass_words),
    ] {
        values.extend(words.clone().map(|words| (key.to_owned(), words.into())));
    }
    // An environment that asks for nothing has no key that would show it.
    values.extend(criteria.environments.keys().map(|name| (format!("environments.{name}"), "an environment".into())));
    values
}

/// `after`, less every edit that is provably stricter or cosmetic, and less those that `governing_edits` gives.
fn loosened(before: &Criteria, after: &Criteria) -> Criteria {
    let mut rest = after.governed_as(before);
    (rest.schema, rest.comment) = (before.schema.clone(), before.comment.clone());
    undo_harder_effects(&mut rest, before);
    rest.undo_tightenings(before);
    rest
}

/// Whether any edit is not provably stricter or cosmetic. Two sets can each be looser than the other.
pub fn is_looser(before: &Criteria, after: &Criteria) -> bool {
    before != after && loosened(before, after) != *before
}

/// The edits that make `after` looser, as `edits_between` gives them.
pub fn looser_edits(before: &Criteria, after: &Criteria) -> BTreeMap<String, String> {
    edits_between(before, &loosened(before, after))
}

/// The edits of `approvals`, `release` and `environments`. In either direction, they change who signs what.
pub fn governing_edits(before: &Criteria, after: &Criteria) -> BTreeMap<String, String> {
    let mut governed = before.governed_as(after);
    undo_if_reordered(&mut governed.release.bump, &before.release.bump);
    edits_between(before, &governed)
}

/// Puts `effects` back as it was, if no gate has become softer.
fn undo_harder_effects(now: &mut Criteria, before: &Criteria) {
    let by_id = |criteria: &Criteria| -> BTreeMap<String, Effect> {
        // Of two spellings of one id, the first counts.
        criteria.effects.iter().rev().map(|(id, &effect)| (fold(id), effect)).collect()
    };
    let (effects, effects_before) = (by_id(now), by_id(before));
    let stated_before: BTreeSet<_> = catalog::stated(before).iter().map(|gate| fold(gate.id.as_str())).collect();
    let is_no_softer = |id: &String| {
        let Some(declaration) = catalog::find(id) else { return false };
        let is_it = |gate: &String| gate == id || family(gate) == id;
        if matches!(declaration.runs, Runs::IfStated(_)) && !stated_before.iter().any(is_it) {
            return true;
        }
        let stated = |effects: &BTreeMap<String, Effect>| effects.get(id).or(effects.get(family(id))).copied();
        match (stated(&effects), stated(&effects_before)) {
            (Some(effect), effect_before) => effect >= effect_before.unwrap_or(declaration.effect),
            (None, Some(effect_before)) => catalog::mildest_default(declaration) >= effect_before,
            (None, None) => true,
        }
    };
    if effects.keys().chain(effects_before.keys()).all(is_no_softer) {
        now.effects.clone_from(&before.effects);
    }
}

#[cfg(test)]
mod tests;
