//! What a record says: an in-toto statement about a commit.
//!
//! These types are stored for good, often in public. They list all that a record may hold.

use std::collections::BTreeMap;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::signers::Role;
use crate::digest::Digest;
use crate::gates::{Figures, GateId, Plan, Summary, Verdict};
use crate::repo::{Id, hex_id};

pub(super) const STATEMENT_TYPE: &str = "https://in-toto.io/Statement/v1";

/// The format of the ledger, the decisions and the facts that this version writes.
pub const FORMAT: u32 = 3;
/// Withdrawals and lifts in notes have not changed since this format, so version 0.2.0 obeys them too.
pub const FORMAT_2: u32 = 2;

/// One record, less its signature.
#[derive(Debug, Clone, Serialize)]
pub struct Statement {
    #[serde(rename = "_type")]
    statement_type: &'static str,
    /// The commit, then any artifacts.
    pub subject: Vec<Subject>,
    #[serde(flatten)]
    pub predicate: Predicate,
}

impl Statement {
    /// A decision's artifacts become further subjects, after the commit.
    pub fn new(commit: Subject, predicate: Predicate) -> Self {
        let mut subject = vec![commit];
        if let Predicate::Decision(decision) = &predicate {
            subject.extend(decision.artifacts.iter().cloned());
        }
        Self { statement_type: STATEMENT_TYPE, subject, predicate }
    }
}

/// A commit or an artifact, by its hash.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Subject {
    pub name: String,
    pub digest: Digests,
}

/// The SHA-256 of a file, or of a commit's bytes. Only a commit also has its git id.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Digests {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub git_commit: Option<String>,
    pub sha256: Digest,
}

/// The kinds of record, as in-toto's `predicateType` names them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum RecordKind {
    #[serde(rename = "urn:release-gate:decision:v1")]
    Decision,
    #[serde(rename = "urn:release-gate:approval:v1")]
    Approval,
    #[serde(rename = "urn:release-gate:override:v1")]
    Override,
    #[serde(rename = "urn:release-gate:release:v1")]
    Release,
    #[serde(rename = "urn:release-gate:withdrawal:v1")]
    Withdrawal,
    #[serde(rename = "urn:release-gate:lift:v1")]
    Lift,
}

impl RecordKind {
    /// Whether it is one of the two kinds that `sync` never holds back.
    pub fn is_withdrawal_or_lift(self) -> bool {
        matches!(self, Self::Withdrawal | Self::Lift)
    }
}

/// What a record of each kind holds.
#[derive(Debug, Clone)]
pub enum Predicate {
    Decision(Box<DecisionRecord>),
    Approval(SignOff),
    Override(SignOff),
    Release(ReleaseRecord),
    Withdrawal(Withdrawal),
    Lift(Lift),
}

impl Serialize for Predicate {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        #[serde(rename_all = "camelCase")]
        struct Typed<T> {
            predicate_type: RecordKind,
            predicate: T,
        }
        fn typed<T>(predicate_type: RecordKind, predicate: T) -> Typed<T> {
            Typed { predicate_type, predicate }
        }
        match self {
            Self::Decision(body) => typed(RecordKind::Decision, body).serialize(serializer),
            Self::Approval(body) => typed(RecordKind::Approval, body).serialize(serializer),
            Self::Override(body) => typed(RecordKind::Override, body).serialize(serializer),
            Self::Release(body) => typed(RecordKind::Release, body).serialize(serializer),
            Self::Withdrawal(body) => typed(RecordKind::Withdrawal, body).serialize(serializer),
            Self::Lift(body) => typed(RecordKind::Lift, body).serialize(serializer),
        }
    }
}

/// The verdict of one check, and all that it rests on.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct DecisionRecord {
    /// The format that it was written in. Under this name, version 0.1.0 sees a newer no-go.
    #[serde(rename = "rulesVersion")]
    pub format: u32,
    pub verdict: Verdict,
    pub project: Option<String>,
    pub label: Option<String>,
    pub time: Timestamp,
    pub strict: bool,
    pub gates: Vec<Figures>,
    /// The version of each gate's rule, where that is not 1.
    pub rules: BTreeMap<String, u32>,
    pub summary: Summary,
    pub plan: Plan,
    pub criteria: HashedPath,
    pub evidence: Vec<EvidenceHash>,
    pub since: Option<NamedCommit>,
    /// What `since` would have been without `--since`.
    pub last_release: Option<NamedCommit>,
    /// The name that `--as` gave it.
    #[serde(rename = "as", default, skip_serializing_if = "Option::is_none")]
    pub intended: Option<String>,
    /// The id of the commit's tree. Formats 1 and 2 have none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tree: Option<String>,
    pub anchor: AnchorRecord,
    #[serde(with = "hex_id")]
    pub root: Id,
    /// The earlier decisions on the same files that its clone held, and that it replaces.
    pub supersedes: Vec<Digest>,
    /// The earlier decisions whose facts it used.
    pub read: Vec<Digest>,
    pub saw: Seen,
    /// The tags from before adoption that the root does not descend from. Only the decisions up
    /// to the first release in format 2 list them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub before_adoption: Option<Vec<NamedCommit>>,
    /// Beside that list: the tags that keep the class, release or pre-release, that version 0.1.0 gave them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub kept_class: Vec<NamedCommit>,
    /// Each gate that blocks, with how much evidence it saw.
    pub blocking: BTreeMap<GateId, u64>,
    /// How much evidence each gate saw, where it saw any.
    #[serde(default)]
    pub extents: BTreeMap<GateId, u64>,
    /// The hash of all that the open gates list, such as the failing tests. Format 1 has none.
    #[serde(default)]
    pub open_items: Option<Digest>,
    /// The hash of the gates' inputs.
    pub facts: Digest,
    /// The hash of the list of failed and flaky tests, if tests were read.
    pub troubles: Option<Digest>,
    pub tool_version: String,
    /// Stored as the statement's further subjects.
    #[serde(skip)]
    pub artifacts: Vec<Subject>,
}

impl DecisionRecord {
    /// The gates that keep it from being a plain go or one with conditions.
    pub fn open_gates(&self) -> impl Iterator<Item = &Figures> {
        self.gates.iter().filter(|gate| gate.verdict(self.strict) >= Verdict::NeedsPerson)
    }

    /// The ids of the open gates, in the order in which the gates ran.
    pub fn open_gate_ids(&self) -> Vec<GateId> {
        self.open_gates().map(|gate| gate.id.clone()).collect()
    }

    /// Where the changes were measured from. `None` in a first release without `--since`.
    pub fn since_commit(&self) -> Option<Id> {
        self.since.as_ref().map(|since| since.commit)
    }

    /// The commits of the release tags that it saw, and that did not verify.
    pub fn ungated_commits(&self) -> Vec<Id> {
        self.saw.earlier.iter().filter(|seen| seen.state == SeenAs::Ungated).map(|seen| seen.commit).collect()
    }

    /// Whether the two came to the same results on the same evidence. Times and the counts of
    /// earlier runs may differ between two checks that are the same.
    pub fn repeats(&self, other: &Self) -> bool {
        let same_result = |(a, b): (&Figures, &Figures)| (&a.id, a.status, a.effect) == (&b.id, b.status, b.effect);
        self.verdict == other.verdict
            && self.strict == other.strict
            && self.summary == other.summary
            && self.evidence == other.evidence
            && self.since_commit() == other.since_commit()
            && self.gates.len() == other.gates.len()
            && self.gates.iter().zip(&other.gates).all(same_result)
    }
}

/// A file, by its path and its hash.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct HashedPath {
    pub path: String,
    pub sha256: Digest,
}

/// One file that a decision read. `kind` names its format, such as `junit` or `lcov`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct EvidenceHash {
    pub path: String,
    pub kind: String,
    pub sha256: Digest,
}

/// A commit, with the tag or revision that named it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct NamedCommit {
    pub name: String,
    #[serde(with = "hex_id")]
    #[schemars(with = "String")]
    pub commit: Id,
}

/// In formats 1 and 2: the release whose files judged the commit, and the hashes of those files.
/// In format 3, no decision takes its authority from a commit, and this only names the root.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct AnchorRecord {
    #[serde(with = "hex_id")]
    pub commit: Id,
    pub signers: Digest,
    /// The commit that gave the criteria. It is not the anchor, if that is a release of another project or line.
    #[serde(with = "hex_id")]
    pub criteria_from: Id,
    pub criteria: Option<Digest>,
    /// The later release whose signers a hotfix copies, and is judged by.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub copies: Option<NamedCommit>,
}

/// What the clone knew when a record was signed. Order comes from this, and never from clocks.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Seen {
    /// The releases before the commit that the record does not simply build on.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub earlier: Vec<EarlierRelease>,
    /// The decisions of the verified releases after the commit.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub later: Vec<Digest>,
    /// Where the signers change: every withdrawal and lift that counted until then.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub withdrawals: Vec<Digest>,
}

/// A release before the commit, and what the signer's clone made of it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct EarlierRelease {
    pub tag: String,
    #[serde(with = "hex_id")]
    pub commit: Id,
    pub state: SeenAs,
}

/// The state of an earlier release when the record was signed.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum SeenAs {
    Verified,
    Ungated,
    Withdrawn,
    /// An approver was shown that the decision left this release out of account.
    PassedOver,
}

/// A change of the terms, as its approvers sign it. What it does not list stays as it is.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Proposal {
    /// The id of the last start or terms entry.
    pub after: Digest,
    pub format: u32,
    /// The hash of the new signers' text.
    pub signers: Option<Digest>,
    pub projects: Vec<ProjectText>,
}

/// A project, and the hash of its criteria's text. With none, the project is deleted.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ProjectText {
    pub project: Option<String>,
    pub criteria: Option<Digest>,
}

/// An override of a decision, or an approval of a decision, of new terms, or of both.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SignOff {
    pub format: u32,
    pub decision: Option<Digest>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub terms: Option<Proposal>,
    /// The name that the signers file gave the key at the time.
    pub signer: String,
    /// The signer that a delegate's key signed for.
    #[serde(rename = "for", default, skip_serializing_if = "Option::is_none")]
    pub on_behalf_of: Option<String>,
    pub time: Timestamp,
    pub reason: String,
    pub open_gates: Vec<GateId>,
    pub saw: Seen,
}

impl SignOff {
    /// The role that its key needs, if it is a sign-off in `role`.
    pub fn role_of_key(&self, role: Role) -> Role {
        if self.on_behalf_of.is_some() { Role::Delegate } else { role }
    }
}

/// What `tag` relied on, in format 2.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ReleaseRecord {
    pub format: u32,
    pub tag: String,
    pub project: Option<String>,
    pub decision: Digest,
    pub sign_offs: Vec<Digest>,
    /// Every trusted decision that was on the commit. Any other is a later check.
    pub decisions_seen: Vec<Digest>,
    pub saw: Seen,
    pub time: Timestamp,
}

/// Takes a release, or a commit's right to be one, back.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Withdrawal {
    pub format: u32,
    pub scope: WithdrawalScope,
    #[serde(flatten)]
    pub by: Signatory,
}

/// Which of a commit's projects a withdrawal takes back.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum WithdrawalScope {
    EveryProject,
    /// `None` is the project that `criteria.json` itself describes.
    Project(Option<String>),
}

impl WithdrawalScope {
    /// Whether it takes this project's release back. `None` is that of `criteria.json`.
    pub fn covers(&self, project: &Option<String>) -> bool {
        match self {
            Self::EveryProject => true,
            Self::Project(own) => own == project,
        }
    }
}

/// The override that ends a withdrawal.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Lift {
    pub format: u32,
    pub withdrawal: Digest,
    #[serde(flatten)]
    pub by: Signatory,
}

/// Who withdrew or lifted, when and why.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Signatory {
    pub signer: String,
    /// A commit whose signers list the key.
    #[serde(with = "hex_id")]
    pub signers_of: Id,
    pub time: Timestamp,
    pub reason: String,
}
