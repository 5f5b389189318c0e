//! The keys of the criteria that say how files are read.

use std::collections::BTreeMap;

use super::{defects, findings, metrics, requirements};

/// The part of the criteria that is needed before any gate runs, while the reports are read.
pub struct ReadingKeys<'a> {
    pub defects: &'a defects::keys::Defects,
    pub requirements: &'a requirements::keys::Requirements,
    pub coverage_paths: &'a BTreeMap<String, String>,
    /// Every pattern that a gate will hold against tests' names.
    pub test_patterns: Vec<&'a str>,
    pub findings: findings::join::Keys<'a>,
    /// The anchor's too, each once.
    pub metrics: Vec<metrics::keys::Source>,
}
