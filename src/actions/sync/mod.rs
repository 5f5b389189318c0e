//! Exchanges records with a remote.

mod at_once;
mod complete;
mod deploy;
mod entries;
mod exchange;
mod recent;
mod sendable;
mod tags;

pub use at_once::publish_at_once;
pub use entries::{Dropped, Lapsed};
pub use exchange::{Request, Synced, sync, sync_with};
