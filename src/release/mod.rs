//! The two questions: "does this release verify?" and "may it be entered now?"
//!
//! Nothing here reads git or a clock, or words a refusal. Each group of files uses only those above it.

// What is known.
mod pins;
mod rerun;
mod settings;
mod source;
mod tags;

mod authors;
mod decision;
mod history;
mod obstacle;

// What follows from that.
mod checks;
mod class;
mod inheritance;
mod order;
mod proposal;
mod replay;
mod withdrawal;

// The questions, and the entries that count as entered.
mod ask;
mod assessment;
mod due;
mod ready;
mod verify;

// What a new record builds on, and what it says.
mod draft;
mod earlier;
mod position;
mod sign_off;

// What follows a release.
mod builds;
mod deployment;

pub use ask::{assess, judge_pending, status};
pub use assessment::{Assessment, Entered, Remark, Target, misdated};
pub use authors::{BarReason, bars, commits_since};
pub use builds::role_for;
pub use checks::{Checks, bump_lineage};
pub use class::{ClassifiedTag, TagClass};
pub use decision::{Counting, Decision, DecisionOutcome, KeyTrust, MissingSignOffs, OldLink, flaw, worst};
pub use deployment::DeployJob;
pub use draft::CheckResults;
pub use due::enter_due;
pub use earlier::{ChosenBaseline, TroublesNeeded, run_of};
pub use history::{Failing, History};
pub use inheritance::{Inherited, inherit};
pub use obstacle::{Approvers, Difference, Doubt, Obstacle, ReplayedFrom, StartFault, Topic};
pub use order::{NextVersion, Predecessor};
pub use pins::TagPins;
pub use position::Position;
pub use proposal::ProposedTerms;
pub use replay::{Comparison, compare, has_older_readers};
pub use rerun::{Rerun, Results};
pub use settings::{Settings, is_setting};
pub use sign_off::{Signable, Signing, draft_sign_off, signable, signatory};
pub use source::HistorySource;
pub use tags::{Tag, Tags};
pub use withdrawal::trees_of;

pub use crate::terms::ProjectName;
