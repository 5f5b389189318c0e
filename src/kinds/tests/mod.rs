//! Test results.

mod about;
mod baseline;
pub mod command;
mod conceal;
pub mod earlier;
pub mod facts;
pub mod formats;
pub mod gates;
pub mod join;
pub mod keys;
pub mod kind;
pub mod names;
pub mod pattern;
pub mod report;
mod risks;
pub mod run;
pub mod stricter;
pub mod summary;
pub mod trace;
pub mod view;
