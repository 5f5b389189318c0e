//! Finds out which code the evidence is about, and what was left beside it. `check` and `pack` share it.

mod beside;
mod examine;
mod timeline;
mod untracked;

pub use examine::{Examiner, Head};
pub use timeline::Since;
