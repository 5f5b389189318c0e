//! What people and other programs get to read.

mod audit_page;
mod before_signing;
mod flaky;
mod interoperability;
mod release_reports;
mod rendering;
mod size_limits;
mod spreadsheets;
mod transcripts;
