//! The ledger: what it admits, and how it travels.

mod rules;
mod sync;
