//! The signed gates that look back to earlier releases.

use std::collections::BTreeSet;

use super::evidence::gates_under;
use super::inputs::{Baseline, Inputs, Releases, UngatedTag};
use super::scope::Scope;
use super::terms::CRITERIA_UNCHANGED;
use crate::kinds::findings::facts::VexStatement;
use crate::kinds::shared::declaration::{Declaration, Effect, Runs};
use crate::kinds::shared::gate::{Gate, Item, Verdict};
use crate::words::count;

/// The gate that lists the earlier release tags which do not verify.
pub const RELEASES_VERIFIED: Declaration = Declaration {
    id: "releases-verified",
    title: "Earlier releases verify",
    runs: Runs::Always,
    effect: Effect::NeedsPerson,
    reads: None,
    version: 1,
    rule: "Every release tag between the predecessor and this commit verifies, or is withdrawn.",
};

/// The gates on earlier releases and on new VEX statements. `own` are the commit's other gates.
pub fn gates(inputs: &Inputs, releases: &Releases, own: &[Gate], notes: &mut Vec<String>) -> Vec<Gate> {
    if releases.starts_trust {
        notes.push("Trust starts here: this commit's signers and criteria vouch for themselves.".into());
    }
    let mut verified = releases_verified(&releases.since, &releases.ungated);
    verified.figures.effect = inputs.criteria.effect(&verified.figures.id, &RELEASES_VERIFIED);
    if releases.were_ungated_before && !verified.is_met() {
        excuse_in_preview(&mut verified);
    }
    let mut gates = Vec::from_iter(gate_on_new_statements(inputs, releases, own, notes));
    gates.extend((verified.figures.effect != Effect::Off).then_some(verified));
    gates
}

/// In a preview, what was merged before must not fail every pull request.
pub(super) fn excuse_in_preview(gate: &mut Gate) {
    gate.figures.effect = gate.figures.effect.min(Effect::Note);
    gate.why.insert_str(0, "This was already so at the since commit, so it does not stop a preview. For a release: ");
}

pub(super) fn releases_verified(since: &str, ungated: &[UngatedTag]) -> Gate {
    const CURE: &str = "Fetch what this clone may lack with `release-gate sync --fetch`. A tag that still does not \
                        verify may have shipped with no go, and an approver must answer for it or withdraw it.";
    let items = ungated.iter().map(|ungated| Item::from(format!("{}: {}", ungated.tag, ungated.cause))).collect();
    let gate = Gate::new(RELEASES_VERIFIED.gate_id(), format!("every release tag since {since} verifies"));
    gate.forbid(items, "unverified tag", CURE)
}

/// A VEX statement excuses a finding as an edit of the criteria would. `None` unless a new one helps.
fn gate_on_new_statements(inputs: &Inputs, releases: &Releases, own: &[Gate], notes: &mut Vec<String>) -> Option<Gate> {
    const CURE: &str = "A commit cannot excuse its own findings. Undo this, or have an approver sign it off.";
    let statements = new_statements(inputs, releases.starts_trust);
    if statements.is_empty() {
        return None;
    }
    let mut scope = Scope::of(inputs);
    scope.ignored_statements = statements.iter().map(|statement| statement.digest).collect();
    let worse = worse_gates(&scope, "Without the new statements", own);
    let edits = statements.iter().map(|statement| statement_in_words(statement));
    if worse.is_empty() {
        notes.extend(edits.map(|edit| format!("Since {}, {edit}", releases.since)));
        return None;
    }
    let requirement = format!("no VEX statement since {} makes this release easier", releases.since);
    let found = format!("{} that a person must see", count(worse.len(), "difference"));
    let mut gate = Gate::new(CRITERIA_UNCHANGED.gate_id(), requirement).judge(false, found, CURE);
    gate.figures.effect = inputs.criteria.effect(&gate.figures.id, &CRITERIA_UNCHANGED).max(Effect::NeedsPerson);
    Some(gate.items(worse).items(edits.map(|edit| format!("Edit: {edit}"))))
}

pub(super) fn statement_in_words(VexStatement { vulnerability, status, .. }: &VexStatement) -> String {
    format!("a new VEX statement says that {vulnerability} is {status}")
}

/// The VEX statements that the baseline did not have. Where trust starts they vouch for themselves,
/// as the criteria do, unless they came after a no-go.
pub(super) fn new_statements(inputs: &Inputs, starts_trust: bool) -> Vec<&VexStatement> {
    if starts_trust && inputs.earlier.blocked.is_empty() {
        return Vec::new();
    }
    let known: BTreeSet<_> = match &inputs.earlier.baseline {
        Baseline::Found { facts, .. } => {
            facts.findings.scanned.statements.iter().map(|statement| statement.digest).collect()
        }
        Baseline::Missing | Baseline::NoneExpected => BTreeSet::new(),
    };
    inputs.facts.findings.scanned.statements.iter().filter(|statement| !known.contains(&statement.digest)).collect()
}

/// The gates that come out worse for the same evidence in another scope, which `opening` names.
pub(super) fn worse_gates(scope: &Scope, opening: &str, own: &[Gate]) -> Vec<Item> {
    let inputs = scope.inputs;
    let mut worse = Vec::new();
    for gate in gates_under(scope).gates {
        let then = gate.figures;
        let now = own.iter().map(|gate| &gate.figures).find(|now| now.id == then.id);
        let verdict_now = now.map_or(Verdict::Go, |now| now.verdict(inputs.strict));
        let verdict_then = then.verdict(inputs.strict);
        if verdict_then <= verdict_now {
            continue;
        }
        let now = match now {
            Some(now) => format!("{} (required: {})", verdict_now.name(), now.requirement),
            None => "the gate is gone".to_owned(),
        };
        let detail = format!("required: {}; found: {}", then.requirement, then.found);
        worse.push(Item::from(format!("{}. {opening}: {} ({detail}). Now: {now}.", then.id, verdict_then.name())));
    }
    worse
}
