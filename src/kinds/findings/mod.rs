//! Scanners' findings, in SARIF.

pub mod facts;
pub mod gates;
pub mod keys;
pub mod sarif;
pub mod summary;
