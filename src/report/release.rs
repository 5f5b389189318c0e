//! One release or commit, as every report on it describes it.

use std::sync::Arc;

use super::page::{Fields, Tone};
use crate::actions::audit::{Audit, AuditState};
use crate::bump::BumpedFile;
use crate::gates::SIGN_OFF;
use crate::ledger::Attachment;
use crate::record::sign_offs::CountedSignOff;
use crate::record::signers::Role;
use crate::record::statement::Subject;
use crate::release::{Assessment, Decision, DecisionOutcome, Inherited, ProjectName, ReplayedFrom, Target};
use crate::repo::Author;
use crate::words::{first_of, fold, list, moment};

pub(super) fn state_tone(state: AuditState) -> Tone {
    match state {
        AuditState::Verified => Tone::Good,
        AuditState::NotVerified => Tone::Bad,
        AuditState::Withdrawn | AuditState::Ungated => Tone::Caution,
        AuditState::BeforeAdoption => Tone::Plain,
    }
}

pub(super) fn state_name(state: AuditState) -> &'static str {
    match state {
        AuditState::Verified => "verified",
        AuditState::NotVerified => "not verified",
        AuditState::Withdrawn => "withdrawn",
        AuditState::Ungated => "ungated",
        AuditState::BeforeAdoption => "before adoption",
    }
}

/// The outcome as the JSON has it, without the approvers' names. `None` where there are no signers.
pub fn bare_outcome(assessment: &Assessment) -> Option<String> {
    assessment.root?;
    let words = |decision: &Arc<Decision>| bare_outcome_of(decision, &assessment.target);
    Some(assessment.decision.as_ref().map_or("no decision".into(), words))
}

/// The outcome as people read it, with the approvers' names. `None` where there are no signers.
pub fn outcome(assessment: &Assessment) -> Option<String> {
    assessment.root?;
    Some(assessment.decision.as_ref().map_or("no decision".into(), |decision| outcome_of(decision, &assessment.target)))
}

fn outcome_of(decision: &Decision, target: &Target) -> String {
    let DecisionOutcome::Approved(verdict) = decision.outcome() else { return bare_outcome_of(decision, target) };
    let approvals = decision.sign_offs.iter().filter(|sign_off| sign_off.role == Role::Approve);
    let names = list(approvals.map(CountedSignOff::names));
    if !decision.is_routine() {
        return format!("{}, approved by {names} as an exception", verdict.name());
    }
    // Before format 3, the routine sign-off was a gate of the verdict.
    let others = decision.body.gates.iter().filter(|gate| !gate.id.is(&SIGN_OFF));
    let verdict = others.map(|gate| gate.verdict(decision.body.strict)).max().unwrap_or(verdict);
    format!("{}, approved by {names}", verdict.name())
}

fn bare_outcome_of(decision: &Decision, target: &Target) -> String {
    if target.tag.is_some() { decision.outcome().of_release() } else { decision.outcome().to_string() }
}

/// Words to follow "from". `None` if the decision was not replayed.
pub fn replayed_from(audit: &Audit) -> Option<&'static str> {
    audit.replayed_from.map(|source| match source {
        ReplayedFrom::Facts => "the stored facts",
        ReplayedFrom::OriginalFiles => "the stored facts and the original files",
    })
}

/// The first few authors. A first release can have thousands, and the JSON lists them all.
pub(super) fn authors_field(authors: &[Author]) -> (&'static str, String) {
    const SHOWN: usize = 50;
    ("Authors", list(first_of(authors.iter().map(ToString::to_string), SHOWN, "")))
}

/// The fields that describe a decision. The target's commit is the decision's, or a version bump of that.
pub(super) fn decision_fields(decision: &Decision, target: &Target, artifacts: &[Subject]) -> Fields {
    let (record, commit) = (&decision.body, target.commit);
    let mut fields = vec![("Commit", commit.to_string())];
    if commit != decision.commit {
        fields.push(("Bump of", decision.commit.to_string()));
    }
    fields.extend([
        ("Verdict", outcome_of(decision, target)),
        ("Decision", decision.id.to_string()),
        ("Signer", format!("{} ({}) on {}", decision.signer, decision.key, moment(record.time))),
        ("Criteria", format!("{} ({})", record.criteria.path, record.criteria.sha256)),
    ]);
    fields.extend(record.since.iter().map(|since| ("Since", since.name.clone())));
    fields.extend(record.project.iter().map(|project| ("Project", project.clone())));
    fields.extend(record.label.iter().map(|label| ("Label", label.clone())));
    fields.extend(
        artifacts.iter().map(|artifact| ("Artifact", format!("{} ({})", artifact.name, artifact.digest.sha256))),
    );
    fields.extend(record.summary.in_words());
    fields
}

/// A line for each file.
pub(super) fn bump_lines(inherited: &Inherited) -> Vec<String> {
    let line = |file: &BumpedFile| match &file.versions {
        Some((from, to)) => format!("{}: {from} to {to}", file.path),
        None => file.path.clone(),
    };
    inherited.files.iter().map(line).collect()
}

/// A sign-off in a few words, such as "approved by Ann".
pub(super) fn signed_by(sign_off: &CountedSignOff) -> String {
    let verb = if sign_off.role == Role::Approve { "approved" } else { "overridden" };
    format!("{verb} by {}", sign_off.names())
}

/// Who attached it and when, and who has signed it off.
pub(super) fn attachment_in_words(attachment: &Attachment) -> String {
    let mut parts = vec![format!(
        "{}, attached by {} on {}",
        attachment.id.short(),
        attachment.signer,
        moment(attachment.body.time)
    )];
    parts.extend(attachment.sign_offs.iter().map(signed_by));
    parts.extend((!attachment.is_bound()).then(|| "and it does not count until it is signed off".to_owned()));
    list(parts)
}

pub(super) fn sign_off_lines(decision: &Decision) -> Vec<String> {
    decision.sign_offs.iter().map(|sign_off| sign_off_line(sign_off, decision)).collect()
}

fn sign_off_line(sign_off @ CountedSignOff { role, record, .. }: &CountedSignOff, decision: &Decision) -> String {
    let verb = if *role == Role::Approve { "Approved" } else { "Overridden" };
    let open = match list(&record.body.open_gates) {
        none if none.is_empty() => none,
        gates => format!(", with {gates} open"),
    };
    let carried = match record.body.decision {
        Some(named) if named != decision.id => format!(", carried over from the decision {}", named.short()),
        _ => String::new(),
    };
    format!("{verb} by {} on {}{open}{carried}: {}", sign_off.names(), moment(record.body.time), record.body.reason)
}

/// A decision other than the one that the answer rests on.
pub(super) fn other_check_line(other: &Arc<Decision>) -> String {
    let open = match list(other.body.open_gate_ids()) {
        none if none.is_empty() => none,
        gates => format!(" ({gates})"),
    };
    format!(
        "{} by {} on {}: {}{open}",
        other.id.short(),
        other.signer,
        moment(other.body.time),
        other.body.verdict.name()
    )
}

/// The heading over the edits to the criteria and the signers.
pub(super) fn edits_heading(assessment: &Assessment) -> String {
    format!("Edits since {}", assessment.predecessor.as_ref().map_or("the start", |last| &last.name))
}

/// A project inherits the shared name unless it has its own, so its folder's name is added.
pub(super) fn project_title(name: Option<&String>, project: &ProjectName) -> Option<String> {
    match (name, project) {
        (Some(name), Some(project)) if !fold(name).contains(&fold(project)) => Some(format!("{name} ({project})")),
        (name, project) => name.or(project.as_ref()).cloned(),
    }
}
