//! Decisions and sign-offs in format 1.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Deserialize;

use crate::digest::Digest;
use crate::gates::{self, GateId};
use crate::kinds::{coverage, defects, findings, tests};
use crate::record::statement;
use crate::repo::{Id, hex_id};

/// Converts to a `DecisionRecord`, which then says nothing of the releases that it saw.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Decision {
    verdict: Verdict,
    project: Option<String>,
    label: Option<String>,
    time: Timestamp,
    strict: bool,
    gates: Vec<Figures>,
    summary: Summary,
    plan: Plan,
    criteria: HashedPath,
    evidence: Vec<EvidenceHash>,
    since: Option<NamedCommit>,
    anchor: Anchor,
    #[serde(with = "hex_id")]
    root: Id,
    supersedes: Vec<Digest>,
    read: Vec<Digest>,
    blocking: BTreeMap<GateId, u64>,
    facts: Digest,
    troubles: Option<Digest>,
    tool_version: String,
}

impl From<Decision> for statement::DecisionRecord {
    fn from(old: Decision) -> Self {
        let since = old.since.map(|since| statement::NamedCommit { name: since.name, commit: since.commit });
        let evidence =
            |file: EvidenceHash| statement::EvidenceHash { path: file.path, kind: file.kind, sha256: file.sha256 };
        Self {
            format: 1,
            verdict: old.verdict.into(),
            project: old.project,
            label: old.label,
            time: old.time,
            strict: old.strict,
            gates: old.gates.into_iter().map(Into::into).collect(),
            rules: BTreeMap::new(),
            summary: old.summary.into(),
            plan: old.plan.into(),
            criteria: statement::HashedPath { path: old.criteria.path, sha256: old.criteria.sha256 },
            evidence: old.evidence.into_iter().map(evidence).collect(),
            last_release: since.clone(),
            since,
            intended: None,
            tree: None,
            anchor: statement::AnchorRecord {
                commit: old.anchor.commit,
                signers: old.anchor.signers,
                // Where this guess is wrong, the criteria are found by their hash.
                criteria_from: old.anchor.commit,
                criteria: old.anchor.criteria,
                copies: None,
            },
            root: old.root,
            supersedes: old.supersedes,
            read: old.read,
            saw: statement::Seen::default(),
            before_adoption: None,
            kept_class: Vec::new(),
            blocking: old.blocking,
            extents: BTreeMap::new(),
            open_items: None,
            facts: old.facts,
            troubles: old.troubles,
            tool_version: old.tool_version,
            artifacts: Vec::new(),
        }
    }
}

/// An approval or an override, from before there were delegates.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SignOff {
    decision: Digest,
    signer: String,
    time: Timestamp,
    reason: String,
    open_gates: Vec<GateId>,
}

impl From<SignOff> for statement::SignOff {
    fn from(SignOff { decision, signer, time, reason, open_gates }: SignOff) -> Self {
        Self {
            format: 1,
            decision: Some(decision),
            terms: None,
            signer,
            on_behalf_of: None,
            time,
            reason,
            open_gates,
            saw: statement::Seen::default(),
        }
    }
}

#[derive(Deserialize)]
struct HashedPath {
    path: String,
    sha256: Digest,
}

#[derive(Deserialize)]
struct EvidenceHash {
    path: String,
    kind: String,
    sha256: Digest,
}

#[derive(Deserialize)]
struct NamedCommit {
    name: String,
    #[serde(with = "hex_id")]
    commit: Id,
}

#[derive(Deserialize)]
struct Anchor {
    #[serde(with = "hex_id")]
    commit: Id,
    signers: Digest,
    criteria: Option<Digest>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Verdict {
    Go,
    GoWithConditions,
    NeedsPerson,
    NoGo,
}

impl From<Verdict> for gates::Verdict {
    fn from(old: Verdict) -> Self {
        match old {
            Verdict::Go => Self::Go,
            Verdict::GoWithConditions => Self::GoWithConditions,
            Verdict::NeedsPerson => Self::NeedsPerson,
            Verdict::NoGo => Self::NoGo,
        }
    }
}

#[derive(Deserialize)]
struct Figures {
    id: GateId,
    status: Status,
    effect: Effect,
    requirement: String,
    found: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Status {
    Met,
    NotMet,
    NotChecked,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Effect {
    Off,
    Note,
    Condition,
    NeedsPerson,
    Block,
}

impl From<Figures> for gates::Figures {
    fn from(old: Figures) -> Self {
        let status = match old.status {
            Status::Met => gates::Status::Met,
            Status::NotMet => gates::Status::NotMet,
            Status::NotChecked => gates::Status::NotChecked,
        };
        let effect = match old.effect {
            Effect::Off => gates::Effect::Off,
            Effect::Note => gates::Effect::Note,
            Effect::Condition => gates::Effect::Condition,
            Effect::NeedsPerson => gates::Effect::NeedsPerson,
            Effect::Block => gates::Effect::Block,
        };
        Self { id: old.id, status, effect, requirement: old.requirement, found: old.found }
    }
}

#[derive(Deserialize)]
struct Plan {
    evidence: Vec<Need>,
    risks: Vec<Need>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Need {
    name: String,
    needed: Option<bool>,
    always: bool,
    reasons: Vec<Reason>,
    more_reasons: usize,
    present: Option<bool>,
}

#[derive(Deserialize)]
struct Reason {
    path: String,
    pattern: String,
}

impl From<Plan> for gates::Plan {
    fn from(old: Plan) -> Self {
        let need = |old: Need| gates::Need {
            name: old.name,
            needed: old.needed,
            always: old.always,
            reasons: old.reasons.into_iter().map(|Reason { path, pattern }| gates::Reason { path, pattern }).collect(),
            more_reasons: old.more_reasons,
            present: old.present,
        };
        Self {
            evidence: old.evidence.into_iter().map(need).collect(),
            risks: old.risks.into_iter().map(need).collect(),
        }
    }
}

#[derive(Deserialize)]
struct Summary {
    tests: Option<Tests>,
    coverage: Option<Coverage>,
    changed: Option<Changed>,
    defects: Option<Defects>,
    findings: Option<Findings>,
}

#[derive(Deserialize)]
struct Tests {
    total: u64,
    passed: u64,
    failed: u64,
    skipped: u64,
    flaky: u64,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Coverage {
    lines_covered: u64,
    lines_total: u64,
    branches_covered: Option<u64>,
    branches_total: Option<u64>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Changed {
    files: u64,
    lines_covered: Option<u64>,
    lines_total: Option<u64>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Defects {
    open_total: u64,
    open: BTreeMap<String, u64>,
}

#[derive(Deserialize)]
struct Findings {
    error: u64,
    warning: u64,
    note: u64,
}

impl From<Summary> for gates::Summary {
    fn from(old: Summary) -> Self {
        Self {
            tests: old.tests.map(|old| tests::summary::Tests {
                total: old.total,
                passed: old.passed,
                failed: old.failed,
                skipped: old.skipped,
                flaky: old.flaky,
            }),
            coverage: old.coverage.map(|old| coverage::summary::Coverage {
                lines_covered: old.lines_covered,
                lines_total: old.lines_total,
                branches_covered: old.branches_covered,
                branches_total: old.branches_total,
            }),
            changed: old.changed.map(|old| coverage::summary::Changed {
                files: old.files,
                lines_covered: old.lines_covered,
                lines_total: old.lines_total,
            }),
            defects: old.defects.map(|old| defects::summary::Defects { open_total: old.open_total, open: old.open }),
            findings: old.findings.map(|old| findings::summary::Findings {
                error: old.error,
                warning: old.warning,
                note: old.note,
            }),
            ..Self::default()
        }
    }
}
