//! The question, and the answer.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;

use super::authors::BarReason;
use super::decision::Decision;
use super::inheritance::Inherited;
use super::obstacle::Obstacle;
use super::order::{NextVersion, Predecessor};
use super::pins::TagPins;
use super::proposal::ProposedTerms;
use super::tags::Tag;
use crate::digest::Digest;
use crate::gates::{GateId, Verdict};
use crate::ledger::{Attachment, Withdrawn};
use crate::record::entry::Entry;
use crate::record::envelope::Rejection;
use crate::record::signers::Role;
use crate::record::statement::Subject;
use crate::repo::Id;
use crate::terms::ProjectName;

/// What is asked about.
#[derive(Debug, Clone)]
pub struct Target {
    pub commit: Id,
    pub project: ProjectName,
    /// A release tag that exists, or is about to.
    pub tag: Option<Arc<Tag>>,
    /// The version under which it is asked about.
    pub next: NextVersion,
}

impl Target {
    /// A commit by itself, with no tag.
    pub fn commit(commit: Id, project: ProjectName) -> Self {
        Self { commit, project, tag: None, next: NextVersion::Guessed }
    }

    /// A release, by its tag.
    pub fn tag(tag: Arc<Tag>, project: ProjectName) -> Self {
        Self { commit: tag.commit, project, next: NextVersion::Named(tag.name.clone()), tag: Some(tag) }
    }

    /// A commit with no name is then asked about as a new release above every other.
    pub fn above_all(self) -> Self {
        if self.next == NextVersion::Guessed { Self { next: NextVersion::Highest, ..self } } else { self }
    }

    /// The name that it has, or is to get.
    pub fn name(&self) -> Option<&str> {
        match &self.next {
            NextVersion::Named(name) => Some(name),
            NextVersion::Guessed | NextVersion::Highest => None,
        }
    }
}

/// What the records say of one target.
pub struct Assessment {
    pub target: Target,
    /// `None` where there are no signers.
    pub root: Option<Id>,
    /// The decision that the answer rests on.
    pub decision: Option<Arc<Decision>>,
    /// `None` unless that decision is on an earlier commit, of which this one is a version bump.
    pub inherited: Option<Inherited>,
    pub predecessor: Option<Predecessor>,
    pub entered: Option<Entered>,
    /// The entry that would release it. `None` unless it has a name, and nothing stops it.
    pub draft: Option<Entry>,
    /// What its files propose, if it is not entered.
    pub proposed: ProposedTerms,
    pub earlier_no_gos: Vec<Arc<Decision>>,
    /// The decisions that the release did not know of. They change nothing.
    pub later_checks: Vec<Arc<Decision>>,
    /// The builds that are bound to it.
    pub artifacts: Vec<Subject>,
    /// The builds that were added after its entry. They are among `artifacts` once they have their sign-offs.
    pub attachments: Vec<Attachment>,
    /// How many lines of its note decide nothing.
    pub ignored: BTreeMap<Rejection, u64>,
    pub was_replayed: bool,
    pub remarks: Vec<Remark>,
    /// Every reason to refuse. The one to deal with first comes first.
    pub obstacles: Vec<Obstacle>,
}

/// The signed statement that made a commit a release.
#[derive(Debug, Clone, Copy)]
pub struct Entered {
    /// The id of its entry, or in format 2, of its release record.
    pub id: Digest,
    pub time: Timestamp,
}

/// Something that an auditor should know, and that stops nothing.
#[derive(Clone)]
pub enum Remark {
    TrustStartsHere,
    OnFreshRoot { root: Id, earlier: Id },
    OnEarlierRoot { root: Id, fresh: Id },
    BeforeLedger { format: u32 },
    NoEntry,
    KeptLineCriteria,
    OlderRules { gates: Vec<GateId> },
    OlderQuorum,
    SignOffBarred { signer: String, bar: BarReason },
    AuthorsNotLookedAt,
    DatedBeforeDecision { signer: String },
    DatedInFuture { signer: String },
    OlderReaders { verdict: Verdict },
    FromFacts(String),
    Lifted(Withdrawn),
    WithdrawalIgnored { signer: String },
    LiftIgnored { signer: String },
    CouldFollowHighest,
}

impl Assessment {
    /// An assessment with nothing found yet.
    pub(super) fn of(target: Target, root: Option<Id>) -> Self {
        Self {
            target,
            root,
            decision: None,
            inherited: None,
            predecessor: None,
            entered: None,
            draft: None,
            proposed: ProposedTerms::default(),
            earlier_no_gos: Vec::new(),
            later_checks: Vec::new(),
            artifacts: Vec::new(),
            attachments: Vec::new(),
            ignored: BTreeMap::new(),
            was_replayed: false,
            remarks: Vec::new(),
            obstacles: Vec::new(),
        }
    }

    /// The decision that it may ship on. `None` if anything stops it.
    pub fn proof(&self) -> Option<&Arc<Decision>> {
        self.decision.as_ref().filter(|_| self.obstacles.is_empty())
    }

    /// Whether the target has a decision and nothing stops it. For a tag, this means that it verifies.
    pub fn is_releasable(&self) -> bool {
        self.proof().is_some()
    }

    /// The first reason to refuse, or `NoDecision` if none is listed.
    pub fn first_obstacle(&self) -> Obstacle {
        self.obstacles.first().cloned().unwrap_or(Obstacle::NoDecision)
    }

    /// The withdrawals in force that stop the target.
    pub fn withdrawals(&self) -> impl Iterator<Item = &Withdrawn> {
        self.obstacles.iter().filter_map(|obstacle| match obstacle {
            Obstacle::Withdrawn { withdrawn, .. } => Some(withdrawn),
            _ => None,
        })
    }

    /// Whether a withdrawal is in force. There may be other obstacles too.
    pub fn is_withdrawn(&self) -> bool {
        self.withdrawals().next().is_some()
    }

    /// Whether it is a tag from before the gate, and nothing else is to be said of it.
    pub fn is_before_adoption(&self) -> bool {
        matches!(self.obstacles[..], [Obstacle::BeforeAdoption])
    }

    /// The records that a tag is to name.
    pub fn pins(&self) -> TagPins {
        let sign_offs = self.decision.iter().flat_map(|decision| &decision.sign_offs);
        let of_role = |role| sign_offs.clone().filter(|each| each.role == role).map(|each| each.record.id).collect();
        TagPins {
            decisions: self.decision.iter().map(|decision| decision.id).collect(),
            approvals: of_role(Role::Approve),
            overrides: of_role(Role::Override),
            release: None,
        }
    }
}

/// Sign-offs whose dates cannot be right. They count all the same.
pub fn misdated(decision: &Decision, now: Timestamp) -> Vec<Remark> {
    let mut remarks = Vec::new();
    for sign_off in &decision.sign_offs {
        let (signer, time) = (sign_off.signer.clone(), sign_off.record.body.time);
        if Some(time) < sign_off.decided {
            remarks.push(Remark::DatedBeforeDecision { signer });
        } else if time > now {
            remarks.push(Remark::DatedInFuture { signer });
        }
    }
    remarks
}
