//! This clone's ledger: reading it from git, checking where it starts, and adding to it.

mod fold;
mod pins;
mod read;
mod start;
mod write;

pub use fold::{Claimed, Folded, Reach, Step, fold};
pub use pins::{Pinned, TRUST_CONFIG};
pub use read::{LedgerCopy, published_tip, read, unite};
pub use start::{StartAcceptance, Starting, fresh_start, start_history};
pub use write::{Written, enter_due, pack, write_entry};
