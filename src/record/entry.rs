//! What an entry of the ledger says, and what it rests on.
//!
//! These types are stored for good, often in public. They list all that an entry may hold.

use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::events::{Ending, EnteredSignOff, NewAttachment, NewDeployment, NewFreeze, Place, Thaw};
use super::note::Note;
use super::public_key::Fingerprint;
use super::signers::Signers;
use super::statement::{NamedCommit, ProjectText, Proposal, STATEMENT_TYPE, Signatory, WithdrawalScope};
use crate::criteria::LoadedCriteria;
use crate::digest::Digest;
use crate::repo::{Id, hex_id, hex_ids};
use crate::words::{count, list, moment, short};

const PREDICATE_TYPE: &str = "urn:release-gate:entry:v1";

/// One entry, with the records and texts whose hashes it signs.
#[derive(Clone)]
pub struct Entry {
    /// The SHA-256 of the statement. It does not depend on who signs it.
    pub id: Digest,
    pub signed_by: SignedBy,
    pub body: Arc<Body>,
    pub records: Arc<Note>,
    pub texts: BTreeMap<Digest, Text>,
}

/// Whose signature an entry bears.
#[derive(Clone, PartialEq)]
pub enum SignedBy {
    Key(Fingerprint),
    /// It needs no key because it rests on a quorum. Or it is a draft, which only exists in memory.
    Nobody,
}

/// A file of `.release-gate`, as an entry holds it.
#[derive(Clone)]
pub enum Text {
    Signers(Arc<Signers>),
    Criteria(Arc<LoadedCriteria>),
    /// It has the right hash, and this version cannot read it.
    Unreadable,
}

/// The predicate of an entry.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Body {
    /// The id of the ledger's start. A start has none.
    pub start: Option<Digest>,
    #[serde(flatten)]
    pub event: Event,
    /// The ids of the decisions, sign-offs and lifts that it rests on.
    pub records: Vec<Digest>,
}

/// What happened. A start, terms and a lift have no time, so two clones that enter one of
/// those write the very same entry.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Event {
    Start(Start),
    Terms(NewTerms),
    Release(NewRelease),
    Withdraw(WithdrawalEvent),
    Lift(LiftEvent),
    Freeze(NewFreeze),
    Thaw(Thaw),
    Attach(NewAttachment),
    /// It names the id of an attachment.
    AttachSignOff(EnteredSignOff<Digest>),
    Deploy(NewDeployment),
    DeployEnd(Ending),
    DeploySignOff(EnteredSignOff<Place>),
}

/// Where trust starts, and what came before.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Start {
    pub format: u32,
    #[serde(with = "hex_id")]
    pub root: Id,
    pub signers: Digest,
    pub projects: Vec<ProjectText>,
    pub before_adoption: Vec<NamedCommit>,
    /// `None` unless there were records of format 1 or 2.
    pub old: Option<OldHistory>,
}

/// What the records of formats 1 and 2 came to.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct OldHistory {
    /// The old roots, oldest first. Each after the first was a break in trust.
    #[serde(with = "hex_ids")]
    pub roots: Vec<Id>,
    /// The releases that verified, oldest first.
    pub releases: Vec<OldRelease>,
    /// The tags that version 0.1.0 took for pre-releases, and that would be releases today.
    pub pre_releases: Vec<NamedCommit>,
    pub acknowledged: Vec<Acknowledged>,
    pub withdrawals: Vec<OldWithdrawal>,
    /// The notes that prove all this. The entry holds them, so that no later note has a say.
    pub notes: Vec<HeldNote>,
}

/// A release from before the ledger.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct OldRelease {
    pub name: String,
    #[serde(with = "hex_id")]
    pub commit: Id,
    pub project: Option<String>,
    pub decision: Digest,
    /// The commit of that decision.
    #[serde(with = "hex_id")]
    pub decided: Id,
    pub criteria: Digest,
}

/// A tag that does not verify, and the later release whose sign-off named it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Acknowledged {
    pub tag: NamedCommit,
    pub by: String,
}

/// A withdrawal from before the ledger.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct OldWithdrawal {
    pub withdrawal: WithdrawalEvent,
    pub lifted: Option<LiftedBy>,
}

/// A record that ended a withdrawal.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct LiftedBy {
    pub record: Digest,
    pub by: Signatory,
}

/// The note on one commit, by the hash of its text.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct HeldNote {
    #[serde(with = "hex_id")]
    pub commit: Id,
    pub text: Digest,
}

/// A change of the terms. Its approvals are the entry's records.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct NewTerms {
    pub proposal: Proposal,
    /// The commit whose files proposed it.
    #[serde(with = "hex_id")]
    pub commit: Id,
}

/// This tag is that commit.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct NewRelease {
    pub name: String,
    #[serde(with = "hex_id")]
    pub commit: Id,
    pub decision: Digest,
    /// Its criteria are to become those of the terms, if they are no looser.
    pub tightens: bool,
    /// Every trusted decision that was known. Any other is a later check.
    pub seen: Vec<Digest>,
    pub time: Timestamp,
}

/// These names and these trees must not ship.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct WithdrawalEvent {
    pub scope: WithdrawalScope,
    pub names: Vec<String>,
    #[serde(with = "hex_ids")]
    pub trees: Vec<Id>,
    /// Its lifts are filed in the note on this commit.
    #[serde(with = "hex_id")]
    pub commit: Id,
    /// The id of the same withdrawal in that note, by which it is then known.
    pub record: Option<Digest>,
    pub signer: String,
    pub time: Timestamp,
    pub reason: String,
}

/// That withdrawal is over. Those who say so are the entry's records.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct LiftEvent {
    pub withdrawal: Digest,
    #[serde(with = "hex_id")]
    pub commit: Id,
}

impl Event {
    /// The commit that it is about.
    pub fn commit(&self) -> Id {
        match self {
            Self::Start(start) => start.root,
            Self::Terms(terms) => terms.commit,
            Self::Release(release) => release.commit,
            Self::Withdraw(withdrawal) => withdrawal.commit,
            Self::Lift(lift) => lift.commit,
            Self::Freeze(NewFreeze { root, .. }) | Self::Thaw(Thaw { root, .. }) => *root,
            Self::Attach(attachment) => attachment.commit,
            Self::AttachSignOff(EnteredSignOff { commit, .. }) | Self::DeploySignOff(EnteredSignOff { commit, .. }) => {
                *commit
            }
            Self::Deploy(deployment) => deployment.to.commit,
            Self::DeployEnd(ending) => ending.commit,
        }
    }

    /// The name of its kind, as it is stored.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Start(_) => "start",
            Self::Terms(_) => "terms",
            Self::Release(_) => "release",
            Self::Withdraw(_) => "withdraw",
            Self::Lift(_) => "lift",
            Self::Freeze(_) => "freeze",
            Self::Thaw(_) => "thaw",
            Self::Attach(_) => "attach",
            Self::AttachSignOff(_) => "attach-sign-off",
            Self::Deploy(_) => "deploy",
            Self::DeployEnd(_) => "deploy-end",
            Self::DeploySignOff(_) => "deploy-sign-off",
        }
    }

    /// Whether it is about a deployment, so that no release depends on it.
    ///
    /// The message of such an entry's commit starts with "deploy", and no other's may. Readers skip entries by
    /// that.
    pub fn is_about_deployment(&self) -> bool {
        matches!(self, Self::Deploy(_) | Self::DeployEnd(_) | Self::DeploySignOff(_))
    }

    /// Whether the records that it holds are all its authority, so that anyone may write it.
    pub fn rests_on_quorum(&self) -> bool {
        matches!(self, Self::Terms(_) | Self::Lift(_))
    }
}

/// One line for people, which is also the message of its commit.
impl Display for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let commit = short(self.commit());
        match self {
            Self::Start(_) => write!(f, "start at {commit}"),
            Self::Terms(_) => write!(f, "terms of {commit}"),
            Self::Release(release) => write!(f, "release {} at {commit}", release.name),
            Self::Withdraw(withdrawal) if withdrawal.names.is_empty() => write!(f, "withdraw {commit}"),
            Self::Withdraw(withdrawal) => write!(f, "withdraw {}", list(&withdrawal.names)),
            Self::Lift(lift) => write!(f, "lift the withdrawal {}", lift.withdrawal.short()),
            Self::Freeze(freeze) => {
                write!(
                    f,
                    "freeze {} until {}",
                    freeze.environment.as_deref().unwrap_or("everything"),
                    moment(freeze.until)
                )
            }
            Self::Thaw(thaw) => write!(f, "lift the freeze {}", thaw.freeze.short()),
            Self::Attach(new) => write!(f, "attach {} to {}", count(new.artifacts.len(), "artifact"), new.release),
            Self::AttachSignOff(sign_off) => write!(f, "{} the build {}", sign_off.role, sign_off.of.short()),
            Self::Deploy(new) => {
                write!(f, "deploy {} to {}", new.release.as_ref().unwrap_or(&commit), new.to.place.environment)
            }
            Self::DeployEnd(ending) => {
                write!(
                    f,
                    "deployment {} {}",
                    ending.deployment.short(),
                    if ending.succeeded { "succeeded" } else { "failed" }
                )
            }
            Self::DeploySignOff(new) => write!(f, "deployment of {commit} to {}: {}", new.of.environment, new.role),
        }
    }
}

impl Body {
    /// The in-toto statement that is signed.
    pub fn to_statement(&self) -> serde_json::Value {
        let subject = json!({ "name": "commit", "digest": { "gitCommit": self.event.commit().to_string() } });
        json!({ "_type": STATEMENT_TYPE, "subject": [subject], "predicateType": PREDICATE_TYPE, "predicate": self })
    }

    /// `None` unless the payload is an entry of a kind that this version knows.
    pub fn decode(payload: &[u8]) -> Option<Self> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Statement {
            predicate_type: String,
            predicate: Body,
        }
        let statement: Statement = serde_json::from_slice(payload).ok()?;
        (statement.predicate_type == PREDICATE_TYPE).then_some(statement.predicate)
    }
}

impl Text {
    /// The bytes that are stored, and that its hash is of.
    pub fn bytes(&self) -> Vec<u8> {
        match self {
            Self::Signers(signers) => signers.to_json().into_bytes(),
            Self::Criteria(loaded) => loaded.text.clone(),
            Self::Unreadable => Vec::new(),
        }
    }

    /// The hash by which an entry names it.
    pub fn digest(&self) -> Digest {
        match self {
            Self::Criteria(loaded) => loaded.sha256,
            _ => Digest::of(self.bytes()),
        }
    }
}

impl Entry {
    /// An entry that is yet to be signed. It rests on every record in `records`.
    pub fn draft(start: Option<Digest>, event: Event, records: Note, texts: Vec<Text>) -> Self {
        let mut ids: Vec<_> = records.ids.iter().copied().collect();
        ids.sort();
        let body = Body { start, event, records: ids };
        Self {
            id: Digest::of(body.to_statement().to_string()),
            signed_by: SignedBy::Nobody,
            body: Arc::new(body),
            records: Arc::new(records),
            texts: texts.into_iter().map(|text| (text.digest(), text)).collect(),
        }
    }

    /// The key that signed it. A draft has none.
    pub fn key(&self) -> Option<&Fingerprint> {
        match &self.signed_by {
            SignedBy::Key(key) => Some(key),
            SignedBy::Nobody => None,
        }
    }

    /// The signers that it holds under this hash.
    pub fn signers(&self, digest: Digest) -> Option<&Arc<Signers>> {
        match self.texts.get(&digest)? {
            Text::Signers(signers) => Some(signers),
            _ => None,
        }
    }

    /// The criteria that it holds under this hash.
    pub fn criteria(&self, digest: Digest) -> Option<&Arc<LoadedCriteria>> {
        match self.texts.get(&digest)? {
            Text::Criteria(loaded) => Some(loaded),
            _ => None,
        }
    }
}
