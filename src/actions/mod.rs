//! The use cases. Each reads git and the disk, asks `gates/` and `trust/`, and returns values.

// What they share.
pub mod environment;
pub mod failure;
pub mod flaky;
mod gather;
mod provenance;
mod records;
mod settings;
pub mod signing;
mod view;
pub mod workspace;

pub mod attest;
pub mod audit;
pub mod bump;
pub mod check;
pub mod hooks;
pub mod log;
pub mod originals;
pub mod pack;
pub mod period;
pub mod review;
pub mod run;
pub mod setup;
pub mod sign_off;
pub mod sync;
pub mod tag;
pub mod withdraw;
