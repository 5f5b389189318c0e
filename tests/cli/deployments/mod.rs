//! Where a release may run.

pub mod environments;
mod freezes;
