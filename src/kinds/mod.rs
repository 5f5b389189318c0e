//! A folder for each kind of evidence, with its criteria keys, facts, formats, gates and figures.
//!
//! `kind.rs` is the trait that each implements, and `list.rs` the one list of them. Reading applies no
//! limit or exclusion from the criteria.

pub mod kind;
pub mod list;
pub mod shared;

pub mod changes;
pub mod coverage;
pub mod defects;
pub mod findings;
pub mod k11;
pub mod manual;
pub mod metrics;
pub mod packages;
pub mod requirements;
pub mod tests;

mod collect;
mod parts;
mod read;
mod roles;
mod unread;

pub use collect::{Collected, FileLocation};
pub use parts::{AllKeys, Facts, ListedKind};
pub use read::{read_in_memory, read_tests_only};
pub use roles::{endings, named_evidence, reports, roles};
