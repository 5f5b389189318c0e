//! Defects, as a tracker exports them.

mod choice;
pub mod csv;
pub mod facts;
pub mod gates;
pub mod keys;
pub mod summary;
pub mod view;
