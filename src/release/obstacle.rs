//! Every reason to refuse. Each carries its facts and has a stable code; `report/` finds the words.

use std::collections::BTreeSet;

use super::authors::{BarReason, Bars};
use crate::bump::{BumpFault, StatedVersion};
use crate::digest::Digest;
use crate::environments::UnmetRule;
use crate::gates::{GateId, Verdict};
use crate::ledger::{Fault, Withdrawn};
use crate::record::envelope::Rejection;
use crate::record::events::{NewFreeze, Place};
use crate::record::facts::FactsFault;
use crate::record::public_key::Fingerprint;
use crate::record::quorum::{self, Vote};
use crate::record::sign_offs::CountedSignOff;
use crate::record::signers::{Role, Signers};
use crate::record::statement::Subject;
use crate::repo::Id;

/// Why a commit may not be released, or why something else that was asked for is refused.
#[derive(Clone)]
pub enum Obstacle {
    // Of the ledger as a whole.
    LedgerMissing,
    LedgerHasMerge(Id),
    /// Two copies of the ledger have parted. These are the first commits at which they differ.
    LedgerSplit {
        ours: Id,
        theirs: Id,
    },
    LedgerIsOnBranch,
    FalseStart(StartFault),
    /// The start that cannot be believed is this clone's own, and has not been published.
    StaleStart(StartFault),
    /// The pinned commit, and the start that is waiting to be pinned for it, if there is one.
    PinDoesNotHold {
        pinned: Id,
        root: Id,
        start: Option<Digest>,
    },
    RivalRoots(Vec<Id>),
    NeedsUpgrade(Digest),
    NotAdmitted(Fault),
    /// Its entry follows a second start, which this clone has not pinned.
    SecondStart(Digest),

    // Of the records.
    NoSigners,
    InvalidSigners,
    BeforeAdoption,
    Withdrawn {
        withdrawn: Withdrawn,
        lacking: usize,
    },
    /// `is_fresh_clone` says that the clone has no records at all, so nothing suggests that they are lost.
    RecordMissing {
        record: Digest,
        is_fresh_clone: bool,
    },
    EarlierRecordsMissing {
        is_fresh_clone: bool,
        tag: String,
    },
    NoDecision,
    NotABump {
        parent: Id,
        fault: BumpFault,
    },
    /// The decision that it would rest on already has a release on another commit.
    ParentReleased {
        tag: String,
    },
    SeveralProjects(Vec<String>),
    UntrustedDecision {
        ignored: Vec<(Rejection, u64)>,
    },
    KeyRemoved {
        signer: String,
    },
    /// The decision was made under other criteria than the commit has.
    ForeignCriteria,
    /// The decision's verdict does not follow from the gates that it lists.
    Inconsistent,
    Facts {
        digest: Digest,
        fault: FactsFault,
    },
    /// The stored facts are not those of this decision.
    ForeignFacts(Topic),
    ReplayDiffers {
        from: ReplayedFrom,
        verdict: Verdict,
        differences: Vec<Difference>,
    },
    /// The decision that an entry or a start names is not one that this commit may rest on.
    Unproved,

    // Of sign-offs.
    NoGo {
        open: Vec<GateId>,
        lacking: usize,
        ask: Approvers,
    },
    LaterNoGo {
        record: Digest,
        on: Id,
        open: Vec<GateId>,
    },
    LacksApproval {
        open: Vec<GateId>,
        lacking: usize,
        ask: Approvers,
    },
    /// Its decision is by a key that only the files list.
    SignersNotApproved {
        signer: String,
        ask: Approvers,
    },
    InDoubt {
        doubt: Doubt,
        ask: Approvers,
    },

    // Of names and pushes.
    NameMismatch {
        patterns: Vec<String>,
    },
    OtherProject {
        stated: String,
    },
    NotARelease,
    /// The decision did not measure its changes from the predecessor.
    Unmeasured {
        predecessor: Option<String>,
        name: Option<String>,
    },
    VersionNotAbove {
        last: String,
    },
    VersionNotBelow {
        later: String,
    },
    VersionDiffers(StatedVersion),
    TagMoved {
        entered: Option<Id>,
    },
    FloatsOverNothing {
        name: String,
    },
    RecordsNotSent,
    DropsRecords(usize),

    // Of the original files.
    EvidenceNotKept,
    EvidenceMissing {
        path: String,
        sha256: Digest,
    },
    EvidenceChanged {
        path: String,
        sha256: Digest,
    },
    /// `bound` are the builds that the release does have.
    UnknownArtifact {
        given: Subject,
        is_image: bool,
        bound: Vec<Subject>,
    },
    BuildNotSignedOff {
        name: String,
        ask: Approvers,
    },

    // Of deployments.
    Frozen(NewFreeze),
    NoEnvironment {
        typed: String,
        known: BTreeSet<String>,
    },
    Undeployable {
        environment: String,
        lacks: Vec<UnmetRule>,
        ask: Approvers,
    },
    NotOnDefaultBranch,
    NotPublished,

    // Of signing.
    /// There is no key to sign with. `approvers` are those who can add one.
    NoKey {
        approvers: Vec<String>,
    },
    /// `names` are those who have one of the roles, with a key. `approvers` can add one.
    LacksRole {
        key: Fingerprint,
        roles: Vec<Role>,
        names: Vec<String>,
        approvers: Vec<String>,
    },
    /// `by` is the commit that proposed its removal, unless that was before the ledger.
    SigningKeyRemoved {
        key: Fingerprint,
        by: Option<Id>,
    },
    NotADelegate {
        key: Fingerprint,
    },
    NameLacksRole {
        name: String,
        ask: Approvers,
    },
    Barred {
        signer: String,
        bar: BarReason,
        ask: Approvers,
    },
    DecisionChanged(Digest),
    NothingToSign,
    NotApprovable {
        ask: Approvers,
    },
}

/// Why a start cannot be believed.
#[derive(Clone)]
pub enum StartFault {
    /// Its terms are neither its root's files nor those that the old releases lead to.
    OtherTerms,
    Unproved {
        release: String,
    },
    LeavesOutRelease {
        release: String,
    },
    LeavesOutWithdrawal {
        commit: Id,
    },
}

/// Something that has changed since a decision was made. An approval answers it.
#[derive(Clone)]
pub enum Doubt {
    OlderRules(Vec<GateId>),
    AcceptanceExpired,
    DatedBefore { predecessor: String },
}

/// Who can sign, and has not yet.
#[derive(Debug, Clone, PartialEq)]
pub struct Approvers {
    pub role: Role,
    /// Those who can sign with keys of their own.
    pub names: Vec<String>,
    /// Those who can sign only through a delegate.
    pub by_delegate: Vec<String>,
    /// Those who have the role, and whom `approvals.notAuthors` rules out.
    pub authors: Vec<String>,
}

impl Approvers {
    /// Those of `signers` whose signature would add to the sign-offs so far.
    pub fn among(signers: &Signers, role: Role, bars: &Bars, so_far: &[CountedSignOff]) -> Self {
        let votes: Vec<_> = so_far.iter().filter(|each| each.role == role).map(CountedSignOff::vote).collect();
        let adds_one =
            |vote: &Vote| quorum::count(&[&votes[..], std::slice::from_ref(vote)].concat()) > quorum::count(&votes);
        let useful: Vec<_> = quorum::possible_votes(signers, role).into_iter().filter(adds_one).collect();
        let mut found = Self { role, names: Vec::new(), by_delegate: Vec::new(), authors: Vec::new() };
        let mut seen = BTreeSet::new();
        for signer in signers.with_role(role).filter(|signer| seen.insert(signer.id())) {
            let person = signer.id();
            let own: Vec<_> = useful.iter().filter(|vote| vote.person == person).collect();
            let list = match bars.get(&person) {
                Some(BarReason::IsAuthor { .. }) => &mut found.authors,
                None if own.iter().any(|vote| vote.key_holder == person) => &mut found.names,
                None if !own.is_empty() => &mut found.by_delegate,
                Some(BarReason::NoAddress) | None => continue,
            };
            list.push(signer.name.clone());
        }
        found
    }
}

/// What stored facts must agree with their decision on.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Topic {
    Criteria,
    EarlierRelease,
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
    /// The refusal of an environment's name that none of the `known` places has.
    pub fn no_environment(typed: &str, known: impl IntoIterator<Item = Place>) -> Self {
        Self::NoEnvironment {
            typed: typed.to_owned(),
            known: known.into_iter().map(|place| place.environment).collect(),
        }
    }

    /// The obstacle's code. Scripts rely on these, so a code is never changed, or given another meaning.
    pub fn code(&self) -> &'static str {
        match self {
            Self::LedgerMissing => "ledger-missing",
            Self::LedgerHasMerge(_) | Self::LedgerSplit { .. } | Self::LedgerIsOnBranch => "ledger-split",
            Self::FalseStart(_) | Self::StaleStart(_) => "false-start",
            Self::PinDoesNotHold { .. } | Self::SecondStart(_) => "second-root",
            Self::RivalRoots(_) => "rival-roots",
            Self::NeedsUpgrade(_) | Self::Facts { fault: FactsFault::NotUnderstood, .. } => "needs-upgrade",
            Self::NotAdmitted(Fault::NoProject | Fault::TooFewApprovers { .. } | Fault::PatternsOverlap { .. }) => {
                "unworkable-terms"
            }
            Self::Frozen(_) | Self::NotAdmitted(Fault::Frozen(_)) => "frozen",
            Self::NotAdmitted(_) => "not-admitted",
            Self::NoSigners => "no-signers",
            Self::InvalidSigners => "invalid-signers",
            Self::BeforeAdoption => "before-adoption",
            Self::Withdrawn { .. } => "withdrawn",
            Self::RecordMissing { .. } => "record-missing",
            Self::EarlierRecordsMissing { .. } => "earlier-records-missing",
            Self::NoDecision => "no-decision",
            Self::NotABump { .. } => "not-a-bump",
            Self::ParentReleased { .. } => "parent-released",
            Self::SeveralProjects(_) => "several-projects",
            Self::UntrustedDecision { .. } | Self::Unproved => "untrusted-decision",
            Self::KeyRemoved { .. } | Self::SigningKeyRemoved { .. } => "key-removed",
            Self::ForeignCriteria => "foreign-criteria",
            Self::Inconsistent => "inconsistent-record",
            Self::Facts { fault: FactsFault::Missing, .. } => "facts-missing",
            Self::Facts { fault: FactsFault::Changed, .. } => "facts-changed",
            Self::ForeignFacts(_) => "foreign-facts",
            Self::ReplayDiffers { .. } => "replay-differs",
            Self::NoGo { .. } => "no-go",
            Self::LaterNoGo { .. } => "later-no-go",
            Self::LacksApproval { .. } | Self::BuildNotSignedOff { .. } => "lacks-approval",
            Self::NoEnvironment { .. } => "no-environment",
            Self::Undeployable { lacks, .. } => match lacks.first() {
                Some(UnmetRule::Frozen(_)) => "frozen",
                Some(UnmetRule::Step { .. }) => "missing-step",
                Some(UnmetRule::Approvals(_)) => "lacks-approval",
                Some(UnmetRule::NotARelease) => "not-a-release",
                Some(UnmetRule::Withdrawn) => "withdrawn",
                Some(UnmetRule::NoSuchEnvironment | UnmetRule::NotReleasable) | None => "not-admitted",
            },
            Self::NotOnDefaultBranch => "not-on-default-branch",
            Self::NotPublished => "records-not-sent",
            Self::SignersNotApproved { .. } => "signers-not-approved",
            Self::InDoubt { doubt: Doubt::OlderRules(_), .. } => "older-rules",
            Self::InDoubt { doubt: Doubt::AcceptanceExpired, .. } => "acceptance-expired",
            Self::InDoubt { doubt: Doubt::DatedBefore { .. }, .. } => "dated-before-predecessor",
            Self::NameMismatch { .. } | Self::OtherProject { .. } => "name-mismatch",
            Self::NotARelease => "not-a-release",
            Self::Unmeasured { .. } => "unmeasured",
            Self::VersionNotAbove { .. } => "version-not-above",
            Self::VersionNotBelow { .. } => "version-not-below",
            Self::VersionDiffers(_) => "version-differs",
            Self::TagMoved { .. } => "tag-moved",
            Self::FloatsOverNothing { .. } => "floats-over-nothing",
            Self::RecordsNotSent => "records-not-sent",
            Self::DropsRecords(_) => "drops-records",
            Self::EvidenceNotKept => "evidence-not-kept",
            Self::EvidenceMissing { .. } => "evidence-missing",
            Self::EvidenceChanged { .. } => "evidence-changed",
            Self::UnknownArtifact { .. } => "unknown-artifact",
            Self::LacksRole { .. } | Self::NotADelegate { .. } | Self::NameLacksRole { .. } => "lacks-role",
            Self::Barred { bar: BarReason::IsAuthor { .. }, .. } => "signer-is-author",
            Self::Barred { bar: BarReason::NoAddress, .. } => "signer-lacks-address",
            Self::NoKey { .. } => "no-key",
            Self::DecisionChanged(_) => "decision-changed",
            Self::NothingToSign => "nothing-to-sign",
            Self::NotApprovable { .. } => "not-approvable",
        }
    }

    /// Whether the records are sound, and an approval is what they lack.
    pub fn awaits_approval(&self) -> bool {
        match self {
            Self::LacksApproval { .. } | Self::SignersNotApproved { .. } | Self::InDoubt { .. } => true,
            Self::BuildNotSignedOff { .. } => true,
            Self::Undeployable { lacks, .. } => matches!(lacks[..], [UnmetRule::Approvals(_)]),
            _ => false,
        }
    }

    /// Whether it says no more than the report of a check does.
    pub fn follows_from_verdict(&self) -> bool {
        matches!(self, Self::NoGo { .. } | Self::LacksApproval { .. } | Self::SignersNotApproved { .. })
    }

    /// Whether no signature can mend it, so that nobody should sign the decision off.
    pub(super) fn spoils_decision(&self) -> bool {
        matches!(
            self,
            Self::NeedsUpgrade(_)
                | Self::EarlierRecordsMissing { .. }
                | Self::ParentReleased { .. }
                | Self::KeyRemoved { .. }
                | Self::ForeignCriteria
                | Self::InvalidSigners
                | Self::Inconsistent
                | Self::Facts { .. }
                | Self::ForeignFacts(_)
                | Self::ReplayDiffers { .. }
        )
    }

    /// Whether only a newer version of this program can give the answer.
    pub fn needs_upgrade(&self) -> bool {
        matches!(self, Self::NeedsUpgrade(_) | Self::Facts { fault: FactsFault::NotUnderstood, .. })
    }

    /// Whether records that exist elsewhere may clear it.
    pub fn is_for_want_of_records(&self) -> bool {
        let lacks_facts = matches!(self, Self::Facts { fault: FactsFault::Missing, .. });
        lacks_facts || matches!(self, Self::NoDecision | Self::RecordMissing { .. } | Self::LedgerMissing)
    }
}
