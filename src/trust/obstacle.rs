//! Every reason to refuse. Each carries its facts and has a stable code; `report/` finds the words.

use jiff::Timestamp;

use super::authority::Place;
use super::bar::Bar;
use crate::bump::{NoBump, StatedVersion};
use crate::digest::Digest;
use crate::gates::{GateId, Verdict};
use crate::record::envelope::Rejection;
use crate::record::facts::FactsFault;
use crate::record::public_key::Fingerprint;
use crate::record::signers::Role;
use crate::repo::Id;

/// Why a commit may not be released, or why something else that was asked for is refused.
#[derive(Debug, Clone, PartialEq)]
pub enum Obstacle {
    NoSigners,
    BeforeAdoption,
    RivalRoots(Vec<Id>),
    NeedsUpgrade { record: Digest, on: Place },
    Withdrawn(Withdrawn),
    RecordMissing { record: Digest, named_by: NamedBy },
    UntrustedPin(Digest),
    NoDecision,
    NotABump { parent: Id, fault: NoBump },
    ParentReleased { tag: String },
    SeveralProjects(Vec<String>),
    UntrustedDecision { ignored: Vec<(Rejection, u64)>, keys_of: Place },
    ForeignCriteria,
    InvalidSigners,
    BrokenLink { named: Id, expected: Place },
    SecondRoot { named: Id, root: Id },
    Inconsistent,
    NoGo { open: Vec<GateId>, lacking: usize, ask: Approvers },
    LacksApproval { open: Vec<GateId>, lacking: usize, ask: Approvers },
    SignersNotApproved { lacking: usize, ask: Approvers },
    PassedOver { tag: String, commit: Id, loss: Loss, ask: Approvers },
    KeyRemoved { signer: String, by: Place, copy_signers_of: Option<Place> },
    StaleSigners { copied: String, newest: String },
    Facts { digest: Digest, fault: FactsFault },
    ForeignFacts(Topic),
    ReplayDiffers { from: ReplayedFrom, verdict: Verdict, differences: Vec<Difference> },
    OlderRules { gates: Vec<GateId> },
    EarlierRecordsMissing { tag: String },
    AnchorNotTagged { anchor: Id },
    Unmeasured { tag: String },
    RetiredRoot { root: Id },
    LaterNoGo { record: Digest, open: Vec<GateId>, ask: Approvers },
    BreaksLaterRelease { tag: String },
    MovesRoot { root: Id },

    // Of tags and pushes.
    NameMismatch { pattern: String, of: Place },
    NotARelease,
    VersionNotAbove { last: String },
    VersionDiffers(StatedVersion),
    TagMoved,
    FloatsOverNothing { name: String },
    RecordsNotSent,
    DropsRecords(usize),

    // Of the original files.
    EvidenceNotKept,
    EvidenceMissing { path: String, sha256: Digest },
    EvidenceChanged { path: String, sha256: Digest },
    UnknownArtifact { path: String, sha256: Digest },

    // Of signing.
    LacksRole { key: Fingerprint, ask: Approvers },
    NotADelegate { key: Fingerprint, of: Place },
    NameLacksRole { name: String, ask: Approvers },
    Barred { signer: String, bar: Bar, ask: Approvers },
    CannotDecide { key: Fingerprint, copy_signers_of: Option<Place> },
    CannotWithdraw { key: Fingerprint, roles: Vec<Role>, names: Vec<String>, of: Place },
    SigningKeyRemoved { key: Fingerprint, by: Place, copy_signers_of: Option<Place> },
    DecisionChanged(Digest),
    NothingToSign,
    NotApprovable { ask: Approvers },
}

/// Who can sign, and has not yet.
#[derive(Debug, Clone, PartialEq)]
pub struct Approvers {
    pub role: Role,
    /// With keys of their own.
    pub names: Vec<String>,
    /// Only through a delegate.
    pub by_delegate: Vec<String>,
    /// They have the role, and `approvals.notAuthors` rules them out.
    pub authors: Vec<String>,
    /// The release that lists them.
    pub of: Place,
}

/// A withdrawal that is in force.
#[derive(Debug, Clone, PartialEq)]
pub struct Withdrawn {
    pub record: Digest,
    /// The commit that it is on.
    pub on: Id,
    pub signer: String,
    pub time: Timestamp,
    pub reason: String,
}

/// What names a record that is missing.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum NamedBy {
    Tag,
    Record,
}

/// What a decision missed by passing over a release.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Loss {
    Signers,
    Criteria,
    Changes,
    Baseline,
}

/// What stored facts must agree with their decision on.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Topic {
    Criteria,
    Anchor,
    Evidence,
}

/// What a verdict was computed again from.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum ReplayedFrom {
    Facts,
    OriginalFiles,
}

/// One way in which a replay departs from its record.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Difference {
    Gate(GateId),
    Figures,
    Verdict,
}

impl Obstacle {
    /// Scripts rely on these. A code is never changed, or given another meaning.
    pub fn code(&self) -> &'static str {
        match self {
            Self::NoSigners => "no-signers",
            Self::BeforeAdoption => "before-adoption",
            Self::RivalRoots(_) => "rival-roots",
            Self::NeedsUpgrade { .. } | Self::Facts { fault: FactsFault::NotUnderstood, .. } => "needs-upgrade",
            Self::Withdrawn(_) => "withdrawn",
            Self::RecordMissing { .. } => "record-missing",
            Self::UntrustedPin(_) => "untrusted-pin",
            Self::NoDecision => "no-decision",
            Self::NotABump { .. } => "not-a-bump",
            Self::ParentReleased { .. } => "parent-released",
            Self::SeveralProjects(_) => "several-projects",
            Self::UntrustedDecision { .. } => "untrusted-decision",
            Self::ForeignCriteria => "foreign-criteria",
            Self::InvalidSigners => "invalid-signers",
            Self::BrokenLink { .. } => "broken-link",
            Self::SecondRoot { .. } => "second-root",
            Self::Inconsistent => "inconsistent-record",
            Self::NoGo { .. } => "no-go",
            Self::LacksApproval { .. } => "lacks-approval",
            Self::SignersNotApproved { .. } => "signers-not-approved",
            Self::PassedOver { .. } => "passed-over",
            Self::KeyRemoved { .. } | Self::SigningKeyRemoved { .. } => "key-removed",
            Self::StaleSigners { .. } => "stale-signers",
            Self::Facts { fault: FactsFault::Missing, .. } => "facts-missing",
            Self::Facts { fault: FactsFault::Changed, .. } => "facts-changed",
            Self::ForeignFacts(_) => "foreign-facts",
            Self::ReplayDiffers { .. } => "replay-differs",
            Self::OlderRules { .. } => "older-rules",
            Self::EarlierRecordsMissing { .. } => "earlier-records-missing",
            Self::AnchorNotTagged { .. } => "anchor-not-tagged",
            Self::Unmeasured { .. } => "unmeasured",
            Self::RetiredRoot { .. } => "retired-root",
            Self::LaterNoGo { .. } => "later-no-go",
            Self::BreaksLaterRelease { .. } => "breaks-later-release",
            Self::MovesRoot { .. } => "moves-root",
            Self::NameMismatch { .. } => "name-mismatch",
            Self::NotARelease => "not-a-release",
            Self::VersionNotAbove { .. } => "version-not-above",
            Self::VersionDiffers(_) => "version-differs",
            Self::TagMoved => "tag-moved",
            Self::FloatsOverNothing { .. } => "floats-over-nothing",
            Self::RecordsNotSent => "records-not-sent",
            Self::DropsRecords(_) => "drops-records",
            Self::EvidenceNotKept => "evidence-not-kept",
            Self::EvidenceMissing { .. } => "evidence-missing",
            Self::EvidenceChanged { .. } => "evidence-changed",
            Self::UnknownArtifact { .. } => "unknown-artifact",
            Self::LacksRole { .. } | Self::CannotDecide { .. } | Self::CannotWithdraw { .. } => "lacks-role",
            Self::NotADelegate { .. } | Self::NameLacksRole { .. } => "lacks-role",
            Self::Barred { bar: Bar::IsAuthor { .. }, .. } => "signer-is-author",
            Self::Barred { bar: Bar::NoAddress, .. } => "signer-lacks-address",
            Self::DecisionChanged(_) => "decision-changed",
            Self::NothingToSign => "nothing-to-sign",
            Self::NotApprovable { .. } => "not-approvable",
        }
    }

    /// The records are sound, and an approval is what they lack.
    pub fn awaits_approval(&self) -> bool {
        matches!(self, Self::LacksApproval { .. } | Self::SignersNotApproved { .. } | Self::PassedOver { .. })
    }

    /// It says no more than the decision's own verdict does.
    pub fn follows_from_verdict(&self) -> bool {
        matches!(self, Self::NoGo { .. } | Self::LacksApproval { .. })
    }

    /// The commit needs a check of its own, so signing its parent's decision off would not help.
    pub(super) fn rules_out_inheriting(&self) -> bool {
        matches!(self, Self::NotABump { .. } | Self::ParentReleased { .. })
    }

    /// Only a newer version of this program can give the answer.
    pub fn needs_upgrade(&self) -> bool {
        matches!(self, Self::NeedsUpgrade { .. } | Self::Facts { fault: FactsFault::NotUnderstood, .. })
    }

    /// Records that exist elsewhere may clear it.
    pub fn is_for_want_of_records(&self) -> bool {
        matches!(self, Self::NoDecision | Self::RecordMissing { .. } | Self::Facts { fault: FactsFault::Missing, .. })
    }
}
