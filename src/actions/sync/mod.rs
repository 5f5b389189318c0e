//! Exchanges records with a remote.

mod complete;
mod exchange;
mod recent;
mod sendable;
mod tags;

pub use exchange::{Request, Synced, sync};
