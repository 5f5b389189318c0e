//! A folder for each kind of evidence, with its criteria keys, facts, formats, gates and figures.
//!
//! Reading applies no limit or exclusion from the criteria.

pub mod shared;

pub mod coverage;
pub mod defects;
pub mod findings;
pub mod k11;
pub mod metrics;
pub mod requirements;
pub mod tests;

mod collect;
mod facts;
mod read;
mod reading_keys;
mod unread;

pub use collect::{Collected, Place};
pub use facts::Facts;
pub use read::{named_evidence, read_in_memory, read_tests_only, scan_has_errors};
pub use reading_keys::ReadingKeys;
