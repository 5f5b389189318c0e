//! `Inputs` to `GateResults`: the engine, the plan, and the gates that span kinds. Pure: no I/O, no
//! clock, no git.

mod anchor;
pub mod catalog;
mod concerns;
mod decide;
mod edits;
mod engine;
mod evidence;
mod inputs;
mod particulars;
mod plan;
mod releases;
mod scope;
mod summary;
mod terms;
mod turnover;

pub use concerns::{Concerns, failing_tests, passing_tests};
pub use decide::{GateResults, decide, summarise, summarise_baseline, troubles};
pub use edits::{edits_between, governing_edits, is_looser, looser_edits};
pub use evidence::{EVIDENCE_COMPLETE, EVIDENCE_CURRENT, missing_kinds};
pub use inputs::*;
pub use particulars::DecisionDetails;
pub use plan::{Plan, own_changes};
pub use releases::RELEASES_VERIFIED;
pub use summary::Summary;
pub use terms::{CRITERIA_UNCHANGED, PreviewExcuses, SIGN_OFF, TermsQuestions};
pub use turnover::{CameAndWent, Turnover};

pub use crate::kinds::shared::changes::{Changes, Need, Reason};
pub use crate::kinds::shared::declaration::{Effect, GateId};
pub use crate::kinds::shared::gate::{Cause, Figures, Gate, Item, Status, Verdict};
pub use crate::kinds::tests::facts::{EarlierRun, FailedTest, FlakyOnly, Troubles};
pub use crate::kinds::tests::gates::RECENT_RUNS;
