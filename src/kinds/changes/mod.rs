//! The commits of a release, each with the pull request that it came through and the tickets that it names.
//!
//! The list comes from the commit graph and not from the forge, so a direct push cannot be left out.

mod about;
mod export;
pub mod facts;
mod gates;
mod graph;
mod join;
pub mod keys;
pub mod kind;
mod reviews;
mod tickets;
