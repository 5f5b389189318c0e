//! How reports are found, read and tied to the code that they ran on.

mod bad_input;
mod dialects;
mod formats;
mod inputs;
mod memory;
mod modules;
mod packs;
pub mod readers;
mod run;
mod source_paths;
mod staleness;
