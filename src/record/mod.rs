//! Statements, envelopes, keys and signers, and their store in git.

mod agent;
pub mod envelope;
pub mod facts;
pub mod key;
pub mod signers;
pub mod statement;
pub mod store;
pub mod union;
