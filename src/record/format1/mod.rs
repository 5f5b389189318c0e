//! Format 1, as version 0.1.0 wrote it. These types never change; only their conversions do.

mod facts;
mod inputs;
mod records;

pub use inputs::{Inputs, Troubles};
pub use records::{Decision, SignOff};
