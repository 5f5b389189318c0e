//! Defects, as a tracker exports them.

pub mod csv;
pub mod facts;
pub mod gates;
pub mod keys;
pub mod summary;
pub mod view;
