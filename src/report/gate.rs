//! One gate's result, as every report shows it.

use super::page::{Block, Entry, Tone};
use crate::gates::{
    Cause, EVIDENCE_COMPLETE, Figures, Gate, GateId, Item, RELEASES_VERIFIED, Status, Verdict, catalog,
};
use crate::words::list;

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
        entry.items = first_items(gate, shown, "; --explain lists all");
    }
    Block::Entry(entry)
}

/// Gates that are not met. The first of those with one cause speaks for all, and the gate on that cause comes first.
pub(super) fn told_once(open: &[&Gate], strict: bool, explain: bool) -> Vec<(Verdict, Block)> {
    let is_about = |gate: &Gate| match &gate.figures.id {
        id if id.is(&EVIDENCE_COMPLETE) => Some(Cause::Evidence),
        id if id.is(&RELEASES_VERIFIED) => Some(Cause::Baseline),
        _ => None,
    };
    let mut ordered = open.to_vec();
    ordered.sort_by_key(|gate| is_about(gate).is_none());
    let has_own_gate =
        |cause: &Cause| *cause == Cause::Baseline || open.iter().any(|gate| is_about(gate) == Some(*cause));
    let mut groups = Vec::<(Option<Cause>, &Gate, Vec<&Gate>)>::new();
    for gate in ordered {
        let cause = is_about(gate).or(gate.cause).filter(has_own_gate);
        match groups.iter_mut().find(|group| cause.is_some() && group.0 == cause) {
            Some((_, _, others)) => others.push(gate),
            None => groups.push((cause, gate, Vec::new())),
        }
    }
    let told = |(_, first, others): (_, &Gate, Vec<&Gate>)| {
        let mut block = gate_entry(first, strict, explain);
        let worst = others.iter().chain([&first]).map(|gate| gate.figures.verdict(strict)).max().unwrap_or(Verdict::Go);
        if let Block::Entry(entry) = &mut block
            && !others.is_empty()
        {
            entry.tone = worst.into();
            entry.fields.push(("So also open", list(others.iter().map(|gate| gate_name(&gate.figures.id)))));
        }
        (worst, block)
    };
    groups.into_iter().map(told).collect()
}

/// For an audit, where it is too late for advice.
pub(super) fn recorded_entry(gate: &Gate, strict: bool) -> Block {
    let mut entry = bare_entry(gate, strict);
    entry.fields.retain(|(label, _)| *label != ADVICE);
    entry.items = first_items(gate, usize::MAX, "; `status --explain` lists all");
    Block::Entry(entry)
}

fn first_items(gate: &Gate, shown: usize, how_to_see: &str) -> Vec<String> {
    let more = gate.items.len().saturating_sub(shown) + gate.unlisted;
    let texts = gate.items.iter().take(shown).map(|item| item.text.clone());
    texts.chain((more > 0).then(|| format!("and {more} more{how_to_see}"))).collect()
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
