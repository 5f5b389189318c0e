//! Scanners' findings, in SARIF, and what sets one aside.

mod about;
pub mod facts;
pub mod gates;
mod identity;
pub mod join;
pub mod keys;
pub mod kind;
mod new;
pub mod package;
mod places;
mod product;
pub mod report;
pub mod sarif;
mod stricter;
pub mod summary;
pub mod vex;
pub mod view;
