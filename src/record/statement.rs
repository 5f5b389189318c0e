//! What a record says: an in-toto statement about a commit.
//!
//! These types are stored for good, often in public. They list all that a record may hold.

use std::collections::BTreeMap;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::digest::Digest;
use crate::gates::{Figures, Plan, Summary, Verdict};

const STATEMENT_TYPE: &str = "https://in-toto.io/Statement/v1";

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Statement {
    #[serde(rename = "_type")]
    statement_type: String,
    /// The commit, then any artifacts.
    pub subject: Vec<Subject>,
    #[serde(flatten)]
    pub predicate: Predicate,
}

impl Statement {
    pub fn new(subject: Vec<Subject>, predicate: Predicate) -> Self {
        Self { statement_type: STATEMENT_TYPE.to_owned(), subject, predicate }
    }

    pub fn is_about(&self, commit: &Subject) -> bool {
        self.statement_type == STATEMENT_TYPE
            && self.subject.first().is_some_and(|subject| subject.digest == commit.digest)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Subject {
    pub name: String,
    pub digest: Digests,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Digests {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub git_commit: Option<String>,
    pub sha256: Digest,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(tag = "predicateType", content = "predicate")]
pub enum Predicate {
    #[serde(rename = "urn:release-gate:decision:v1")]
    Decision(Box<DecisionRecord>),
    #[serde(rename = "urn:release-gate:approval:v1")]
    Approval(SignOff),
    #[serde(rename = "urn:release-gate:override:v1")]
    Override(SignOff),
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct DecisionRecord {
    pub verdict: Verdict,
    pub project: Option<String>,
    pub label: Option<String>,
    pub time: Timestamp,
    pub strict: bool,
    pub gates: Vec<Figures>,
    pub summary: Summary,
    pub plan: Plan,
    pub criteria: HashedPath,
    pub evidence: Vec<EvidenceHash>,
    pub since: Option<NamedCommit>,
    pub anchor: AnchorRecord,
    pub root: String,
    pub supersedes: Vec<Digest>,
    /// The earlier decisions whose facts it used.
    pub read: Vec<Digest>,
    /// Each gate that blocks, with how much evidence it saw.
    pub blocking: BTreeMap<String, u64>,
    /// The hash of the gates' inputs.
    pub facts: Digest,
    /// The hash of the list of failed and flaky tests, if tests were read.
    pub troubles: Option<Digest>,
    pub tool_version: String,
    pub rules_version: u32,
}

impl DecisionRecord {
    /// The gates that keep it from being a plain go or one with conditions.
    pub fn open_gates(&self) -> impl Iterator<Item = &Figures> {
        self.gates.iter().filter(|gate| gate.verdict(self.strict) >= Verdict::NeedsPerson)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct HashedPath {
    pub path: String,
    pub sha256: Digest,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct EvidenceHash {
    pub path: String,
    pub kind: String,
    pub sha256: Digest,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct NamedCommit {
    pub name: String,
    pub commit: String,
}

/// The anchor, and the hashes of what it gave.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct AnchorRecord {
    pub commit: String,
    pub signers: Digest,
    pub criteria: Option<Digest>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SignOff {
    pub decision: Digest,
    /// The name that the signers file gave the key at the time.
    pub signer: String,
    pub time: Timestamp,
    pub reason: String,
    pub open_gates: Vec<String>,
}
