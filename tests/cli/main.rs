//! Runs the real program on real git repositories with real keys. One binary, for a quick link.

mod corpus;
mod deployments;
mod docs;
mod evidence;
mod gates;
mod git;
mod ledger;
mod model;
mod output;
mod records;
mod releases;
mod setup;
mod support;
mod trust;
