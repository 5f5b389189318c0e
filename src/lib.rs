//! Decides whether a commit may ship, signs the decision into git, and proves it later.
//!
//! This library is the inside of the `release-gate` program and has no stable API. What is public
//! is so for the tests. Each group below knows only those above it; `ARCHITECTURE.md` says why.

// Values.
mod clues;
pub mod digest;
pub mod error;
mod parallel;
pub mod patterns;
mod percent;
mod progress;
pub mod versions;
mod words;

// Git.
pub mod repo;

// What a version bump may change.
pub mod bump;

// What a release must show, what it does show, and the verdict.
pub mod evidence;

pub mod kinds;

pub mod criteria;

pub mod gates;

// Signed records, and what they prove.
pub mod record;

pub mod terms;

pub mod environments;

pub mod ledger;

pub mod release;

pub mod import;

// What looks at a working tree: which code the reports ran on, `run`, and `init`.
mod provenance;

mod runner;

mod setup;

// The use cases, their wording, and the two ways in.
mod actions;

mod report;

mod mcp;

pub mod cli;
