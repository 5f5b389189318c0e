//! SARIF 2.1.

mod level;
mod read;
mod rules;
mod shape;

pub use read::{invalid, read_json};
