//! Text, Markdown, JSON and HTML from one model, and the words for what `release/` finds.
//!
//! Builders put users' text into a `Page` as it is. Each renderer escapes all of it, in one place.

mod account;
pub mod audit;
mod audit_json;
pub mod audit_page;
pub mod bounds;
pub mod changes;
pub mod csv;
pub mod decision;
pub mod deployments;
pub mod done;
mod entries;
mod exceptions;
mod faults;
mod figures;
mod flaky;
mod gate;
pub mod github;
mod go;
mod html;
pub mod listings;
pub mod log;
mod markdown;
mod matrix;
mod obstacles;
pub mod pack;
mod packages;
mod page;
pub mod projects;
mod refusal;
mod release;
mod remarks;
mod render;
pub mod review;
mod text;

pub use render::{OutputFormat, Printable, page_text};
