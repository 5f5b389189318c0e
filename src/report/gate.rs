//! One gate's result, as every report shows it.

use super::page::{Block, Card, Tone};
use crate::gates::{
    Cause, EVIDENCE_COMPLETE, Figures, Gate, GateId, Item, RELEASES_VERIFIED, Status, Verdict, catalog,
};
use crate::words::list;

const ITEMS_OF_OPEN_GATE: usize = 10;
const ITEMS_OF_MET_GATE: usize = 3;

/// The gate's title in plain words, with its id beside it.
pub(super) fn gate_name(id: &GateId) -> String {
    catalog::find(id.as_str()).map_or(id.to_string(), |declaration| format!("{} ({id})", declaration.title))
}

/// A gate as a check shows it. With `explain` it has the rule, and every item with its origin.
pub(super) fn gate_card(gate: &Gate, strict: bool, explain: bool) -> Block {
    let mut card = bare_card(gate, strict);
    if explain {
        let declaration = catalog::find(gate.figures.id.as_str());
        card.fields.extend(declaration.map(|declaration| ("Rule", declaration.rule.to_owned())));
        card.items = gate.items.iter().map(with_origin).collect();
    } else {
        let shown = if gate.is_met() { ITEMS_OF_MET_GATE } else { ITEMS_OF_OPEN_GATE };
        card.items = first_items(gate, shown, "; --explain lists all");
    }
    Block::Card(card)
}

/// The card of one open gate, which also names the gates that are open for the same cause.
pub(super) struct CauseCard {
    /// The worst verdict of those gates.
    pub verdict: Verdict,
    pub card: Block,
}

/// Open gates that share a cause, or one gate that shares none.
struct CauseGroup<'a> {
    cause: Option<Cause>,
    first: &'a Gate,
    others: Vec<&'a Gate>,
}

/// The cause that this gate itself checks for, if it is one that opens other gates too.
fn cause_checked_by(gate: &Gate) -> Option<Cause> {
    match &gate.figures.id {
        id if id.is(&EVIDENCE_COMPLETE) => Some(Cause::Evidence),
        id if id.is(&RELEASES_VERIFIED) => Some(Cause::Baseline),
        _ => None,
    }
}

fn group_by_cause<'a>(open: &[&'a Gate]) -> Vec<CauseGroup<'a>> {
    let mut ordered = open.to_vec();
    ordered.sort_by_key(|gate| cause_checked_by(gate).is_none());
    let is_told_once =
        |cause: &Cause| *cause == Cause::Baseline || open.iter().any(|gate| cause_checked_by(gate) == Some(*cause));
    let mut groups = Vec::<CauseGroup>::new();
    for gate in ordered {
        let cause = cause_checked_by(gate).or(gate.cause).filter(is_told_once);
        match groups.iter_mut().find(|group| cause.is_some() && group.cause == cause) {
            Some(group) => group.others.push(gate),
            None => groups.push(CauseGroup { cause, first: gate, others: Vec::new() }),
        }
    }
    groups
}

/// Shows the gates that are not met. The first of those with one cause speaks for all, and the gate on that cause
/// comes first.
pub(super) fn cards_by_cause(open: &[&Gate], strict: bool, explain: bool) -> Vec<CauseCard> {
    let card_of = |CauseGroup { first, others, .. }: CauseGroup| {
        let mut block = gate_card(first, strict, explain);
        let worst = others.iter().chain([&first]).map(|gate| gate.figures.verdict(strict)).max().unwrap_or(Verdict::Go);
        if let Block::Card(card) = &mut block
            && !others.is_empty()
        {
            card.tone = worst.into();
            card.fields.push(("So also open", list(others.iter().map(|gate| gate_name(&gate.figures.id)))));
        }
        CauseCard { verdict: worst, card: block }
    };
    group_by_cause(open).into_iter().map(card_of).collect()
}

/// A gate as an audit shows it, where it is too late for advice.
pub(super) fn recorded_card(gate: &Gate, strict: bool) -> Block {
    let mut card = bare_card(gate, strict);
    card.fields.retain(|(label, _)| *label != ADVICE);
    card.items = first_items(gate, usize::MAX, "; `status --explain` lists all");
    Block::Card(card)
}

fn first_items(gate: &Gate, shown: usize, how_to_see: &str) -> Vec<String> {
    let more = gate.items.len().saturating_sub(shown) + gate.unlisted;
    let texts = gate.items.iter().take(shown).map(|item| item.text.clone());
    texts.chain((more > 0).then(|| format!("and {more} more{how_to_see}"))).collect()
}

const ADVICE: &str = "Advice";

/// A gate's card without its items.
fn bare_card(gate: &Gate, strict: bool) -> Card {
    let Figures { id, status, requirement, found, .. } = &gate.figures;
    let met = |summary| Card { tone: Tone::Good, name: gate_name(id), summary, fields: Vec::new(), items: Vec::new() };
    if *status == Status::Met {
        return met(if gate.has_figure() { format!("{found}; required: {requirement}") } else { gate.why.clone() });
    }
    let tone = match gate.figures.verdict(strict) {
        Verdict::Go => Tone::Plain,
        verdict => verdict.into(),
    };
    let fields = vec![("Required", requirement.clone()), ("Found", found.clone()), (ADVICE, gate.why.clone())];
    Card { tone, fields, ..met(status.words().to_owned()) }
}

fn with_origin(item: &Item) -> String {
    match &item.origin {
        Some((path, Some(line))) if !item.text.starts_with(path.as_str()) => format!("{} [{path}:{line}]", item.text),
        Some((path, None)) if !item.text.starts_with(path.as_str()) => format!("{} [{path}]", item.text),
        _ => item.text.clone(),
    }
}
