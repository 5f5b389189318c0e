//! The ledger's entries in words.

use serde_json::{Value, json};

use super::faults;
use super::page::Block;
use crate::actions::ledger::{Step, Written};
use crate::record::entry::Event;
use crate::words::short;

/// What a command has written besides what it was asked for.
pub(super) fn written(entries: &[Written]) -> Vec<String> {
    let line = |Written { id, event, is_fresh_start }: &Written| match event {
        Event::Start(start) if *is_fresh_start => format!(
            "Trust starts afresh at {}. Every other clone, and the server, must run \
             `git config --add releaseGate.trust {id}`.",
            short(start.root)
        ),
        Event::Start(start) => format!("Started the ledger. Trust starts at {}.", short(start.root)),
        Event::Terms(terms) => {
            format!("The signers and criteria that {} proposed are now in force.", short(terms.commit))
        }
        _ => format!("Entered in the ledger: {event}."),
    };
    entries.iter().map(line).collect()
}

fn standing(step: &Step) -> String {
    match &step.fault {
        Some(fault) => format!("skipped: {}", faults::wording(fault).cause),
        None if step.is_pending => "pending".into(),
        None => "admitted".into(),
    }
}

/// A table of the ledger's entries, newest first.
pub(super) fn table(steps: &[&Step]) -> Block {
    let row = |step: &&Step| {
        let (id, what) =
            step.claim.as_ref().map(|claim| (claim.id.short(), claim.body.event.to_string())).unwrap_or_default();
        vec![short(step.link.commit), id, step.signer.clone().unwrap_or_default(), what, standing(step)]
    };
    Block::Table(&["Ledger", "Entry", "Signer", "What", "State"], steps.iter().rev().map(row).collect())
}

/// One item of the JSON list `entries`.
pub(super) fn json(step: &Step) -> Value {
    let event = step.claim.as_ref().map(|claim| &claim.body.event);
    json!({
        "ledgerCommit": step.link.commit.to_string(),
        "entry": step.claim.as_ref().map(|claim| claim.id),
        "kind": event.map(Event::kind),
        "commit": event.map(|event| event.commit().to_string()),
        "what": event.map(ToString::to_string),
        "signer": step.signer,
        "pending": step.is_pending,
        "admitted": step.fault.is_none(),
        "cause": step.fault.as_ref().map(|fault| faults::wording(fault).cause),
    })
}
