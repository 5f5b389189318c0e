//! The use cases. Each reads git and the disk, asks `gates/` and `release/`, and returns values.

// What they share.
pub mod environment;
pub mod failure;
pub mod flaky;
mod gather;
pub mod ledger;
mod records;
mod settings;
pub mod signing;
mod view;
pub mod workspace;

pub mod attach;
pub mod attest;
pub mod audit;
pub mod bump;
pub mod changes;
pub mod check;
pub mod deploy;
pub mod deployed;
pub mod freeze;
pub mod hooks;
pub mod log;
pub mod originals;
pub mod pack;
pub mod packages;
pub mod period;
pub mod report;
pub mod review;
pub mod sign_off;
pub mod sign_off_entry;
pub mod signers;
pub mod sync;
pub mod tag;
pub mod withdraw;
