//! The message of a release tag.

use crate::record::signers::Role;
use crate::release::{Decision, TagPins};
use crate::repo::Id;
use crate::words::{inert, short};

/// How the lines start that this program, or git, would take for its own.
const RESERVED_STARTS: [&str; 5] = ["Release-Gate-", "Verdict:", "Approved by", "Overridden by", "-----BEGIN"];

/// The text of the tag. Names and reasons are kept to one line each, so that they cannot pass for a trailer.
pub fn message(name: &str, notes: &str, decision: &Decision, commit: Id, pins: &TagPins) -> String {
    let mut text = match notes.trim() {
        "" => format!("Release {name}\n"),
        notes => notes.lines().map(harmless_line).collect(),
    };
    text += &format!("\nVerdict: {}\n", decision.outcome().of_release());
    if decision.commit != commit {
        text += &format!("Version bump of {}\n", short(decision.commit));
    }
    for sign_off in &decision.sign_offs {
        let verb = if sign_off.role == Role::Approve { "Approved" } else { "Overridden" };
        text += &format!("{verb} by {}: {}\n", inert(&sign_off.names()), inert(&sign_off.record.body.reason));
    }
    format!("{text}\n{}", pins.to_trailers())
}

/// One line of the release notes, quoted if it could pass for one of ours.
fn harmless_line(line: &str) -> String {
    let quote = if RESERVED_STARTS.iter().any(|start| line.starts_with(start)) { "> " } else { "" };
    let parts: Vec<_> = line.split('\t').map(inert).collect();
    format!("{quote}{}\n", parts.join("\t"))
}
