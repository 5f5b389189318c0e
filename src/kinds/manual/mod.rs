//! Tests that people carry out by hand, and write down in a sheet.

mod about;
mod build;
pub mod facts;
mod gates;
mod join;
pub mod keys;
pub mod kind;
mod sheet;
