//! Decides whether a commit may ship, signs the decision into git, and proves it later.
//!
//! This library is the inside of the `release-gate` program and has no stable API.
//! `docs/architecture.md` shows how data moves through it.

pub mod cli;
pub mod criteria;
mod digest;
pub mod error;
pub mod evidence;
pub mod gates;
mod mcp;
mod progress;
pub mod record;
pub mod release;
pub mod repo;
mod report;
mod run;
mod setup;
mod words;
