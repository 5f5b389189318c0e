//! Finds out which code the evidence is about, and what was left beside it. `check` and `pack` share it.

mod artifact;
mod beside;
mod examine;
mod runs;
mod timeline;
mod untracked;

pub use artifact::{Artifact, first_stale};
pub use beside::Surroundings;
pub use examine::{CheckedOut, Examiner};
pub use runs::{CodeSnapshot, RunNote};
pub use timeline::TestedBump;
