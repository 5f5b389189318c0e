//! Defects, as a tracker exports them.

mod choice;
pub mod csv;
pub mod facts;
pub mod gates;
pub mod keys;
mod stricter;
pub mod summary;
pub mod view;
