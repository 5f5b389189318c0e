//! Test results.

mod baseline;
pub mod facts;
pub mod formats;
pub mod gates;
pub mod join;
pub mod keys;
pub mod report;
mod risks;
pub mod run;
pub mod summary;
pub mod view;
