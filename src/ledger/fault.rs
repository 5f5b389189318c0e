//! Why an entry is not admitted.

use crate::digest::Digest;
use crate::environments::Lack;
use crate::record::events::NewFreeze;
use crate::terms::ProjectName;

/// An entry with a fault changes nothing, and audits list it.
#[derive(Debug, Clone, PartialEq)]
pub enum Fault {
    /// It is no entry that this version knows, or lacks something that it rests on.
    Unreadable,
    /// It has its authority, and a format or a text that this version does not know. Nothing after
    /// it can be judged.
    NeedsUpgrade(Digest),

    // Rule 1.
    Key,
    KeyOfDecision,
    LacksQuorum,

    // Rule 2.
    CountedAlready,
    OtherLedger,
    SecondStart,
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
    NameMismatch,
    NameTaken,

    // Rule 5.
    NotSignedOff,

    Frozen(NewFreeze),
    Undeployable(Vec<Lack>),
}
