//! The ledger's rules. Entries go in, in their order, and the state comes out.
//!
//! Nothing here reads a tag, a note, the ancestry of a commit, a clock or the order of versions,
//! because whoever pushes chooses those. `admit.rs` has the five rules.

mod admit;
mod fault;
mod state;
mod terms;

pub use admit::{admit, lift_quorum, lifters, terms_approvers};
pub use fault::Fault;
pub use state::{Agreed, Change, Line, Release, Started, State, Withdrawn};
pub use terms::{Project, ProjectName, Terms};
