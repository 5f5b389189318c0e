//! The ledger's rules. Entries go in, in their order, and the state comes out.
//!
//! Nothing here reads a tag, a note, the ancestry of a commit, a clock or the order of versions,
//! because whoever pushes chooses those. `admit.rs` has the five rules.

mod admit;
mod attachments;
mod environments;
mod fault;
mod freezes;
mod state;

pub use admit::{admit, lift_quorum, lifters, require_working, terms_approvers};
pub use attachments::Attachment;
pub use environments::sign_offs_for;
pub use fault::Fault;
pub use state::{Agreed, Line, Release, Started, State, StateChange, Withdrawn};
