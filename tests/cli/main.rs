//! Runs the real program on real git repositories with real keys. One binary, for a quick link.

mod bad_input;
mod baselines;
mod ci_examples;
mod corpus;
mod criteria;
mod docs;
mod faults;
mod gates;
mod git;
mod hooks;
mod k11;
mod keys;
mod peers;
mod projects;
mod properties;
mod readers;
mod records;
mod reports;
mod run;
mod setup;
mod sign_offs;
mod source_paths;
mod stored_data;
mod support;
mod sync;
mod trust;
