//! The report of `log`.

use jiff::Timestamp;
use serde_json::{Value, json};

use super::obstacles::ignored_lines;
use super::page::{Block, Page};
use super::render::Printable;
use super::{audit_json, csv, entries, remarks};
use crate::actions::log::{Log, Logged};
use crate::actions::period::Period;
use crate::digest::Digest;
use crate::ledger::Withdrawn;
use crate::record::entry::LiftedBy;
use crate::record::sign_offs::CountedSignOff;
use crate::record::signers::Role;
use crate::release::{Decision, KeyTrust};
use crate::words::{count, list, moment, short};

const COLUMNS: &[&str] = &["Time", "Commit", "Record", "Signer", "What"];

/// One record, as the table and the JSON show it.
struct RecordLine {
    time: Timestamp,
    id: Digest,
    signer: String,
    what: String,
    json: Value,
}

fn decision_line(logged: &Logged, decision: &Decision) -> RecordLine {
    let record = &decision.body;
    let is_ruling = logged.ruling == Some(decision.id);
    let is_later = logged.later_checks.contains(&decision.id);
    let verdict = record.verdict.name();
    let mut what = match decision.key_trust {
        _ if is_ruling && !logged.tags.is_empty() => decision.outcome().of_release(),
        _ if is_ruling => decision.outcome().to_string(),
        KeyTrust::Pending => format!("{verdict}, by a key that is not yet approved"),
        KeyTrust::Removed => format!("{verdict}, by a key that was removed"),
        KeyTrust::Trusted if is_later => format!("{verdict}, a later check"),
        KeyTrust::Trusted => format!("{verdict}, superseded"),
    };
    let open = record.open_gate_ids();
    if !open.is_empty() {
        what += &format!(" ({})", list(&open));
    }
    what.extend(record.label.iter().map(|label| format!(" {label}")));
    let json = json!({
        "type": "decision",
        "record": decision.id,
        "signer": decision.signer,
        "key": decision.key,
        "time": record.time,
        "verdict": record.verdict,
        "ruling": is_ruling,
        "later": is_later,
        "label": record.label,
        "openGates": open,
        "summary": record.summary,
    });
    RecordLine { time: record.time, id: decision.id, signer: decision.signer.clone(), what, json }
}

fn sign_off_line(sign_off: &CountedSignOff) -> RecordLine {
    let body = &sign_off.record.body;
    let kind = if sign_off.role == Role::Approve { "approval" } else { "override" };
    let what = format!("{kind} of {}: {}", body.decision.map_or("the terms".into(), |id| id.short()), body.reason);
    RecordLine {
        time: body.time,
        id: sign_off.record.id,
        signer: sign_off.names(),
        what,
        json: audit_json::sign_off(sign_off),
    }
}

/// The withdrawal, and each signature that lifted it.
fn withdrawal_lines(withdrawn: &Withdrawn) -> Vec<RecordLine> {
    let line = |kind: &str, id: Digest, signer: &str, time, reason: &str| {
        let json = json!({ "type": kind, "record": id, "signer": signer, "time": time, "reason": reason });
        RecordLine { time, id, signer: signer.to_owned(), what: format!("{kind}: {reason}"), json }
    };
    let (body, lifts) = (&withdrawn.body, withdrawn.lifted_by.iter());
    let lifts = lifts.map(|LiftedBy { record, by }| line("lift", *record, &by.signer, by.time, &by.reason));
    [line("withdrawal", withdrawn.id, &body.signer, body.time, &body.reason)].into_iter().chain(lifts).collect()
}

fn lines_of(logged: &Logged) -> Vec<RecordLine> {
    let mut lines = Vec::new();
    for decision in &logged.decisions {
        lines.push(decision_line(logged, decision));
        let own = decision.sign_offs.iter().filter(|sign_off| sign_off.record.body.decision == Some(decision.id));
        lines.extend(own.map(sign_off_line));
    }
    lines.extend(logged.approvals_of_terms.iter().map(sign_off_line));
    lines.extend(logged.withdrawals.iter().flat_map(withdrawal_lines));
    lines
}

/// The records on these commits that lie in the period, newest first.
fn lines<'a>(commits: impl Iterator<Item = &'a Logged>, period: Period) -> Vec<(&'a Logged, RecordLine)> {
    let mut all = Vec::new();
    for logged in commits {
        all.extend(lines_of(logged).into_iter().map(|line| (logged, line)));
    }
    all.retain(|(_, line)| period.has(line.time));
    all.sort_by_key(|(_, line)| line.time);
    all.reverse();
    all
}

/// The records that are asked for, newest first.
fn wanted_lines(log: &Log) -> Vec<(&Logged, RecordLine)> {
    let mut all = lines(log.commits.iter(), log.period);
    all.truncate(log.most.unwrap_or(usize::MAX));
    all
}

/// The records on commits that have no release tag.
pub(super) fn table_of_unreleased(log: &Log) -> Block {
    let mut unreleased = lines(log.commits.iter().filter(|logged| logged.tags.is_empty()), log.period);
    unreleased.truncate(log.most.unwrap_or(usize::MAX));
    table(unreleased)
}

fn table(lines: Vec<(&Logged, RecordLine)>) -> Block {
    let row = |(logged, line): (&Logged, RecordLine)| {
        let commit = list([short(logged.commit)].iter().chain(&logged.project).chain(&logged.tags));
        vec![moment(line.time), commit, line.id.short(), line.signer, line.what]
    };
    Block::Table(COLUMNS, lines.into_iter().map(row).collect())
}

/// One row for each record.
pub fn csv(log: &Log) -> String {
    let row = |(logged, line): (&Logged, RecordLine)| {
        [
            line.time.strftime("%Y-%m-%d %H:%M:%S").to_string(),
            logged.commit.to_string(),
            logged.project.clone().unwrap_or_default(),
            csv::joined(&logged.tags),
            line.id.to_string(),
            line.json["type"].as_str().unwrap_or_default().to_owned(),
            line.signer,
            line.what,
        ]
    };
    let header = ["time", "commit", "project", "tags", "record", "type", "signer", "what"];
    csv::table(header, wanted_lines(log).into_iter().map(row))
}

fn notes(log: &Log) -> Vec<String> {
    let mut notes = Vec::new();
    for logged in &log.commits {
        let commit = short(logged.commit);
        let ignored =
            logged.ignored.iter().map(|(&why, &lines)| format!("Ignored on {commit}: {}.", ignored_lines(why, lines)));
        let void = logged.remarks.iter();
        let own: Vec<_> =
            ignored.chain(void.map(|remark| format!("On {commit}: {}", remarks::in_words(remark)))).collect();
        // The projects of one commit share its note.
        if !notes.ends_with(&own) {
            notes.extend(own);
        }
    }
    if log.unreachable > 0 {
        notes.push(format!("Not shown: {} on commits that this clone lacks.", count(log.unreachable, "note")));
    }
    notes
}

impl Printable for Log {
    fn page(&self) -> Page {
        let mut page = Page::default();
        let wanted = wanted_lines(self);
        page.add(match self.period.in_words() {
            _ if !wanted.is_empty() => table(wanted),
            Some(days) => Block::Text(format!("There are no trusted records {days}.")),
            None => Block::Text(
                "There are no trusted records. Fetch them with `release-gate sync --fetch`, or make one with \
                 `release-gate check`."
                    .into(),
            ),
        });
        let all = lines(self.commits.iter(), self.period).len();
        if let Some(most) = self.most.filter(|&most| most < all) {
            page.add(Block::Text(format!("These are the newest {most} of {all} records. `-n {all}` shows all.")));
        }
        let newest = self.entries.len().saturating_sub(self.most.unwrap_or(usize::MAX));
        let shown = self.entries.iter().enumerate().filter(|(index, step)| *index >= newest || step.fault.is_some());
        page.section("The ledger", [entries::table(&shown.map(|(_, step)| step).collect::<Vec<_>>())]);
        page.section("Notes", [Block::List(notes(self))]);
        page
    }

    fn json(&self) -> impl serde::Serialize {
        let record = |(logged, RecordLine { mut json, .. }): (&Logged, RecordLine)| {
            json["commit"] = logged.commit.to_string().into();
            json["project"] = json!(logged.project);
            json["tags"] = json!(logged.tags);
            json
        };
        json!({
            "records": wanted_lines(self).into_iter().map(record).collect::<Value>(),
            "entries": self.entries.iter().rev().map(entries::json).collect::<Value>(),
            "notes": notes(self),
        })
    }
}
