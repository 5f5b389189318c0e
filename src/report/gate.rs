//! One gate's result, as every report shows it.

use super::page::{Block, Entry, Tone};
use crate::gates::{Figures, Gate, GateId, Item, Status, Verdict, catalog};
use crate::words::first_of;

const ITEMS_OF_OPEN_GATE: usize = 10;
const ITEMS_OF_MET_GATE: usize = 3;

/// In plain words, with the id beside them.
pub(super) fn gate_name(id: &GateId) -> String {
    catalog::find(id.as_str()).map_or(id.to_string(), |declaration| format!("{} ({id})", declaration.title))
}

/// For a check. With `explain` it has the rule, and every item with its origin.
pub(super) fn gate_entry(gate: &Gate, strict: bool, explain: bool) -> Block {
    let mut entry = bare_entry(gate, strict);
    if explain {
        let declaration = catalog::find(gate.figures.id.as_str());
        entry.fields.extend(declaration.map(|declaration| ("Rule", declaration.rule.to_owned())));
        entry.items = gate.items.iter().map(with_origin).collect();
    } else {
        let shown = if gate.is_met() { ITEMS_OF_MET_GATE } else { ITEMS_OF_OPEN_GATE };
        entry.items = first_of(gate.items.iter().map(|item| item.text.clone()), shown, "; --explain lists all");
    }
    Block::Entry(entry)
}

/// For an audit, where it is too late for advice.
pub(super) fn recorded_entry(gate: &Gate, strict: bool) -> Block {
    let mut entry = bare_entry(gate, strict);
    entry.fields.retain(|(label, _)| *label != ADVICE);
    entry.items = gate.items.iter().map(|item| item.text.clone()).collect();
    Block::Entry(entry)
}

const ADVICE: &str = "Advice";

fn bare_entry(gate: &Gate, strict: bool) -> Entry {
    let Figures { id, status, requirement, found, .. } = &gate.figures;
    let met = |summary| Entry { tone: Tone::Good, name: gate_name(id), summary, fields: Vec::new(), items: Vec::new() };
    if *status == Status::Met {
        let has_no_figure = found == "nothing to measure" || found == "not tested";
        return met(if has_no_figure { gate.why.clone() } else { format!("{found}; required: {requirement}") });
    }
    let tone = match gate.figures.verdict(strict) {
        Verdict::Go => Tone::Plain,
        verdict => verdict.into(),
    };
    let fields = vec![("Required", requirement.clone()), ("Found", found.clone()), (ADVICE, gate.why.clone())];
    Entry { tone, fields, ..met(status.words().to_owned()) }
}

fn with_origin(item: &Item) -> String {
    match &item.origin {
        Some((path, Some(line))) if !item.text.starts_with(path.as_str()) => format!("{} [{path}:{line}]", item.text),
        Some((path, None)) if !item.text.starts_with(path.as_str()) => format!("{} [{path}]", item.text),
        _ => item.text.clone(),
    }
}
