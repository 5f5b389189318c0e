//! The verdict, and the other things that can be asked of the inputs.

use super::engine::GatesAndNotes;
use super::evidence::gates_under;
use super::inputs::{Baseline, Inputs};
use super::plan::Plan;
use super::scope::Scope;
use super::summary::Summary;
use super::{anchor, releases};
use crate::digest::Digest;
use crate::kinds::shared::declaration::Effect;
use crate::kinds::shared::gate::{Gate, Status, Verdict};
use crate::kinds::tests;
use crate::kinds::tests::facts::Troubles;
use crate::kinds::tests::kind::Tests;
use crate::kinds::tests::view::TESTS;

/// The verdict and the gates behind it, before anything is signed.
#[derive(Debug, Clone, PartialEq)]
pub struct GateResults {
    pub verdict: Verdict,
    pub gates: Vec<Gate>,
    pub summary: Summary,
    pub plan: Plan,
    pub notes: Vec<String>,
}

impl GateResults {
    /// Tells whether two decisions leave the very same things open.
    pub fn digest_of_open_items(&self, strict: bool) -> Digest {
        let mut open = Vec::new();
        for gate in self.gates.iter().filter(|gate| gate.figures.verdict(strict) >= Verdict::NeedsPerson) {
            // Tests that run in parallel are reported in any order.
            let mut items: Vec<_> = gate.items.iter().map(|item| &item.text).collect();
            items.sort();
            open.push((&gate.figures.id, items));
        }
        Digest::of(serde_json::to_vec(&open).unwrap_or_default())
    }
}

/// Runs every gate. The verdict is the worst of theirs, or needs-person if none ran.
pub fn decide(inputs: &Inputs) -> GateResults {
    let scope = Scope::of(inputs);
    let mut notes = inputs.facts.notes.clone();
    let GatesAndNotes { mut gates, notes: notes_of_kinds } = gates_under(&scope);
    let looking_back = match (&inputs.anchor, &inputs.releases) {
        (Some(anchor), _) => anchor::gates(inputs, anchor, &gates, &mut notes),
        (None, Some(releases)) => releases::gates(inputs, releases, &gates, &mut notes),
        (None, None) => Vec::new(),
    };
    gates.extend(looking_back);
    keep_blocking(&mut gates, inputs);
    notes.extend(scope.plan.notes());
    notes.extend(notes_of_kinds.into_iter().map(|note| note.text));
    notes.extend(tests::gates::retry_note(&scope.view::<Tests>()));
    let verdict = gates.iter().map(|gate| gate.figures.verdict(inputs.strict)).max().unwrap_or(Verdict::NeedsPerson);
    GateResults { verdict, gates, summary: Summary::of(&scope), plan: scope.plan, notes }
}

/// The figures alone, for evidence that is not being judged.
pub fn summarise(inputs: &Inputs) -> Summary {
    Summary::of(&Scope::of(inputs))
}

/// The baseline's name, and its figures under today's criteria.
pub fn summarise_baseline(inputs: &Inputs) -> Option<(String, Summary)> {
    let Baseline::Found { name, facts, .. } = &inputs.earlier.baseline else { return None };
    let earlier =
        Inputs { criteria: inputs.criteria.clone(), facts: facts.clone(), now: inputs.now, ..Default::default() };
    Some((name.clone(), summarise(&earlier)))
}

/// What later decisions need to know of this run.
pub fn troubles(inputs: &Inputs) -> Troubles {
    let scope = Scope::of(inputs);
    tests::run::troubles(scope.run(), scope.is_partial(TESTS))
}

/// Leaving evidence out must not turn a no-go into something milder.
fn keep_blocking(gates: &mut Vec<Gate>, inputs: &Inputs) {
    for (id, &extent) in &inputs.earlier.blocked {
        let position = gates.iter().position(|gate| gate.figures.id == *id).unwrap_or(gates.len());
        if position == gates.len() {
            gates.push(
                Gate::new(id.clone(), "met, as it blocked this commit before").not_checked("no evidence for it", ""),
            );
        }
        let gate = &mut gates[position];
        // With `strict`, a gate that is not checked gives a no-go as it is.
        let would_only_ask = gate.figures.status == Status::NotChecked && !inputs.strict;
        let saw_less_evidence = gate.extent < extent;
        if would_only_ask || saw_less_evidence {
            gate.why =
                "This gate blocked an earlier check of these very files, and keeps blocking until it is met on the \
                        whole evidence. Supply that, commit a fix, or override."
                    .into();
            (gate.figures.status, gate.cause) = (Status::NotMet, None);
        }
        gate.figures.effect = Effect::Block;
        gate.extent = gate.extent.max(extent);
    }
}
