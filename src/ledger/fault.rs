//! Why an entry is not admitted.

use crate::digest::Digest;
use crate::environments::UnmetRule;
use crate::record::events::NewFreeze;
use crate::terms::ProjectName;

/// The rule that an entry breaks. Such an entry changes nothing, and audits list it.
#[derive(Debug, Clone, PartialEq)]
pub enum Fault {
    /// It is no entry that this version knows, or lacks something that it rests on.
    Unreadable,
    /// It has its authority, and a format or a text that this version does not know. Nothing after
    /// it can be judged.
    NeedsUpgrade(Digest),

    // Rule 1.
    /// The entry's key lacks the role that this kind of entry takes.
    Key,
    /// No key that may decide has signed the decision that the entry rests on.
    KeyOfDecision,
    LacksQuorum,

    // Rule 2.
    CountedAlready,
    /// It names another start than this ledger's.
    OtherLedger,
    /// It is a start after the first, and `--trust` does not give its id.
    SecondStart,
    /// The terms that its approvers meant to replace are not those in force.
    StaleProposal,
    /// What it lifts, ends, signs off or adds to is not there.
    NothingToAnswer,

    // Rule 3.
    NoProject,
    TooFewApprovers {
        project: ProjectName,
        required: usize,
        able: usize,
    },
    PatternsOverlap {
        one: ProjectName,
        other: ProjectName,
    },

    // Rule 4.
    /// The terms lack the decision's project, or the name is not that of one of its releases.
    NameMismatch,
    NameTaken,

    // Rule 5.
    NotSignedOff,

    Frozen(NewFreeze),
    Undeployable(Vec<UnmetRule>),
}
