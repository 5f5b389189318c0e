//! Exchanges records with a remote.

mod complete;
mod deploy;
mod entries;
mod exchange;
mod recent;
mod sendable;
mod tags;

pub use entries::{Dropped, Lapsed};
pub use exchange::{Request, Synced, sync};
