//! Exchanges records with a remote.

mod exchange;
mod sendable;
mod tags;

pub use exchange::{Request, Synced, sync};
