//! The seven reports of the K11 QA tools. They are findings, each under a rule of its own.

pub mod reader;
pub mod rules;
pub mod triggers;
