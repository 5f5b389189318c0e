//! The question, and the answer.

use std::sync::Arc;

use super::authority::{Place, Terms};
use super::bar::Bar;
use super::decision::Decision;
use super::entry::{Entry, Release};
use super::inheritance::Inherited;
use super::obstacle::{Obstacle, Withdrawn};
use super::settings::ProjectName;
use super::snapshot::Tag;
use crate::digest::Digest;
use crate::gates::{GateId, Verdict};
use crate::record::statement::Subject;
use crate::repo::Id;

/// What is asked about.
#[derive(Debug, Clone)]
pub struct Target {
    pub commit: Id,
    pub project: ProjectName,
    pub tag: Option<Arc<Tag>>,
}

impl Target {
    /// A commit by itself, with no tag.
    pub fn commit(commit: Id, project: ProjectName) -> Self {
        Self { commit, project, tag: None }
    }
}

impl From<Release> for Target {
    fn from(release: Release) -> Self {
        Self { commit: release.tag.commit, project: release.project, tag: Some(release.tag) }
    }
}

/// Why it is asked. A new tag is held to more than an old one.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Occasion {
    /// Could this commit be tagged now?
    Status,
    /// A tag is about to be made, with or without a release record.
    Tag {
        is_signed: bool,
    },
    Push,
    Audit,
    /// A later check wants to know whether this release is ungated.
    Check,
}

impl Occasion {
    pub(super) fn is_before_tagging(self) -> bool {
        matches!(self, Self::Status | Self::Tag { .. })
    }

    pub(super) fn is_of_new_release(self) -> bool {
        self.is_before_tagging() || self == Self::Push
    }
}

/// What the records say of one target.
pub struct Assessment {
    pub target: Target,
    pub entry: Arc<Entry>,
    /// `None` where there are no signers.
    pub terms: Option<Arc<Terms>>,
    /// The one that the answer rests on.
    pub decision: Option<Arc<Decision>>,
    /// `None` unless that decision is on an earlier commit, of which this one is a version bump.
    pub inherited: Option<Inherited>,
    /// The release record that names that decision.
    pub release_record: Option<Digest>,
    /// The decisions that the release did not know of. They change nothing.
    pub later_checks: Vec<Arc<Decision>>,
    /// The builds that are bound to it.
    pub artifacts: Vec<Subject>,
    pub was_replayed: bool,
    pub remarks: Vec<Remark>,
    pub answer: Answer,
}

/// "Yes", or why not.
pub enum Answer {
    Releasable(Proof),
    /// Never empty. What to do first comes first.
    Stopped(Vec<Obstacle>),
}

/// Only `assess` makes one, and making a tag needs it.
pub struct Proof {
    pub(super) decision: Arc<Decision>,
    pub(super) commit: Id,
}

impl Proof {
    /// The one that the release rests on.
    pub fn decision(&self) -> &Arc<Decision> {
        &self.decision
    }

    /// The decision's, or a version bump of that.
    pub fn commit(&self) -> Id {
        self.commit
    }
}

/// Something that an auditor should know, and that stops nothing.
#[derive(Debug, Clone, PartialEq)]
pub enum Remark {
    TrustStartsHere,
    OnFreshRoot { root: Id, earlier: Id },
    OnEarlierRoot { root: Id, fresh: Id },
    CopiesSigners { of: String },
    Unpinned,
    PinDoesNotRule,
    ReleaseRecordAbsent,
    KeyRemovedElsewhere { signer: String, by: Place },
    OlderRules { gates: Vec<GateId> },
    OlderQuorum,
    SignOffBarred { signer: String, bar: Bar },
    DatedBeforeDecision { signer: String },
    DatedInFuture { signer: String },
    OlderReaders { verdict: Verdict },
    FromFacts(String),
    ApprovedOver { tag: String },
    PassedOverInFormat1 { tag: String },
    Lifted { withdrawn: Box<Withdrawn>, by: Box<Withdrawn> },
    WithdrawalIgnored { signer: String },
    LiftIgnored { signer: String },
}

impl Assessment {
    /// For a tag in an audit, this means that it verifies.
    pub fn is_releasable(&self) -> bool {
        matches!(self.answer, Answer::Releasable(_))
    }

    /// What to do first comes first. There are none if it is releasable.
    pub fn obstacles(&self) -> &[Obstacle] {
        match &self.answer {
            Answer::Releasable(_) => &[],
            Answer::Stopped(obstacles) => obstacles,
        }
    }

    /// Whether a withdrawal is in force. There may be other obstacles too.
    pub fn is_withdrawn(&self) -> bool {
        self.withdrawals().next().is_some()
    }

    /// Those that are in force.
    pub fn withdrawals(&self) -> impl Iterator<Item = &Withdrawn> {
        self.obstacles().iter().filter_map(|obstacle| match obstacle {
            Obstacle::Withdrawn(withdrawn) => Some(withdrawn),
            _ => None,
        })
    }

    /// Whether it would be releasable but for any withdrawal.
    pub(super) fn is_otherwise_releasable(&self) -> bool {
        self.withdrawals().count() == self.obstacles().len()
    }

    /// Adds what was found outside the records, such as a changed evidence file.
    pub fn stop(&mut self, obstacle: Obstacle) {
        self.answer = Answer::Stopped([self.obstacles(), &[obstacle]].concat());
    }
}
