//! Coverage of lines and branches.

mod about;
mod changed;
pub mod facts;
pub mod formats;
pub mod gates;
pub mod keys;
pub mod kind;
pub mod lines;
pub mod losses;
pub mod merge;
pub mod paths;
pub mod report;
mod statements;
mod stricter;
pub mod summary;
pub mod view;
