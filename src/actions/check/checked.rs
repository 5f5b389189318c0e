//! What comes of a check.

use crate::actions::failure::Failure;
use crate::actions::flaky::FlakyHistories;
use crate::actions::ledger::Written;
use crate::digest::Digest;
use crate::gates::{GateResults, Inputs};
use crate::record::statement::{HashedPath, NamedCommit};
use crate::release::{Approvers, Assessment, DecisionOutcome, ProjectName};
use crate::repo::Id;

/// A decision or a preview, with all that its report needs.
pub struct Checked {
    pub inputs: Inputs,
    /// With what the terms ask, which the record leaves out.
    pub decision: GateResults,
    pub criteria: HashedPath,
    pub project: ProjectName,
    pub label: Option<String>,
    /// `None` outside git.
    pub commit: Option<Id>,
    pub since: Option<NamedCommit>,
    /// Who could sign it off. `None` where there are no signers.
    pub approvers: Option<Approvers>,
    /// The files of a version bump that is not yet committed. The decision is about the commit without it.
    pub pending_bump: Vec<String>,
    /// In a first release: the tags that look like versions, and that `release.tags` misses.
    pub missed_tags: Vec<String>,
    /// This clone is known to lack an earlier release's records.
    pub lacks_records: bool,
    /// The failing tests that have been flaky before.
    pub flaky: FlakyHistories,
    pub recorded: Recorded,
    /// The entries that it wrote.
    pub written: Vec<Written>,
}

/// Whether the check left a signed decision.
pub enum Recorded {
    /// `assessment` is the commit's, with the new decision.
    New {
        id: Digest,
        signer: String,
        assessment: Assessment,
    },
    /// It repeats the ruling decision.
    Reused {
        id: Digest,
        assessment: Assessment,
    },
    Preview(Preview),
}

impl Recorded {
    /// The decision's. `None` for a preview.
    pub fn id(&self) -> Option<Digest> {
        match self {
            Self::New { id, .. } | Self::Reused { id, .. } => Some(*id),
            Self::Preview(_) => None,
        }
    }
}

/// Why a check is not recorded.
pub enum Preview {
    NoCommit,
    NoSigners,
    DryRun,
    ListedChanges,
    NarrowSince,
    ForeignCriteria,
    AlreadyReleased(DecisionOutcome),
    NoKey,
    /// With the key from git config. Had this run been given the key, it would have stopped.
    Failed(Failure),
}
