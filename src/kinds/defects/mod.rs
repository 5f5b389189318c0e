//! Defects, as a tracker exports them.

mod about;
mod choice;
pub mod csv;
pub mod facts;
pub mod gates;
pub mod keys;
pub mod kind;
mod stricter;
pub mod summary;
pub mod view;
