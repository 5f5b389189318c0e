//! What an audit shows of the stored facts. It is small, so that a thousand can be kept.

use super::concerns::Concerns;
use super::decide::GateResults;
use super::inputs::Inputs;
use super::scope::Scope;
use crate::kinds::kind::Kind;
use crate::kinds::list::for_each_kind;
use crate::kinds::requirements::kind::Requirements;
use crate::kinds::shared::gate::{Gate, Verdict};
use crate::kinds::shared::note::AuditNote;
use crate::kinds::tests::kind::Tests;
use crate::kinds::tests::trace::Traced;
use crate::kinds::{changes, tests};
use crate::percent::Share;
use crate::words::first_of;

/// How many lines of each list are kept. `status --explain` shows all.
const MOST_LINES: usize = 100;
const HOW_TO_SEE: &str = "; `status --explain` lists all";

/// What lies behind one decision's figures.
pub struct DecisionDetails {
    /// The gates that stop the release or need a person.
    pub open_gates: Vec<Gate>,
    pub concerns: Concerns,
    /// The pass rate as the gate judges it, which leaves accepted failures out.
    pub pass_rate: Option<Share>,
    /// What was accepted, set aside or dropped, as `decide` words it.
    pub notes: Vec<String>,
    /// The failures, findings, defects and packages that ship because the criteria accept them, with the reasons.
    pub accepted: Vec<String>,
    pub changes: changes::facts::Facts,
    pub requirements: Vec<Traced>,
    pub risks: Vec<Traced>,
}

impl DecisionDetails {
    /// `decision` is what the gates made of these inputs.
    pub fn of(inputs: &Inputs, decision: &GateResults) -> Self {
        let scope = Scope::of(inputs);
        let open = decision.gates.iter().filter(|gate| gate.figures.verdict(inputs.strict) >= Verdict::NeedsPerson);
        let mut concerns = Concerns::in_scope(&scope);
        for lines in concerns.lists_mut() {
            *lines = first_of(std::mem::take(lines).into_iter(), MOST_LINES, HOW_TO_SEE);
        }
        let notes = notes_of_kinds(&scope);
        Self {
            open_gates: open.map(shortened).collect(),
            concerns,
            pass_rate: Share::of(scope.run().passed(), scope.run().executed()),
            accepted: notes.iter().filter(|note| note.is_of_waiver).map(|note| note.text.clone()).collect(),
            notes: notes.into_iter().map(|note| note.text).collect(),
            changes: inputs.facts.changes.clone(),
            requirements: scope.view::<Requirements>().matrix(),
            risks: tests::gates::trace_risks(&scope.view::<Tests>(), &inputs.criteria.risks),
        }
    }
}

/// What was accepted, set aside or dropped.
fn notes_of_kinds(scope: &Scope) -> Vec<AuditNote> {
    let mut notes = Vec::new();
    for_each_kind!(K => { notes.extend(K::notes(&scope.view::<K>())); });
    notes
}

fn shortened(gate: &Gate) -> Gate {
    let Gate { figures, why, items, .. } = gate;
    let unlisted = items.len().saturating_sub(MOST_LINES);
    let bare = Gate { figures: figures.clone(), why: why.clone(), unlisted, ..Gate::new(figures.id.clone(), "") };
    bare.items(items.iter().take(MOST_LINES).map(|item| item.text.clone()))
}
