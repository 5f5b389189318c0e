//! SARIF 2.1.

mod bounded;
mod level;
mod location;
mod read;
mod rules;
mod shape;

pub use read::{invalid, read_json};
