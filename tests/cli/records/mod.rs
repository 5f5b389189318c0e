//! Signed records: their keys, what they hold, and how they are kept and sent.

mod attestations;
mod durability;
mod keys;
mod leaks;
mod recent;
pub mod stored_data;
mod sync;
mod verification;
