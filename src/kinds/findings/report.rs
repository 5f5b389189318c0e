//! What a reader takes from one findings report.

use std::sync::Arc;

use super::facts::{Band, Level, RuleCount, ShortHash};
use crate::evidence::report::{Content, Report};

/// The content of one SARIF or K11 report.
#[derive(Default)]
pub struct FindingsReport {
    pub counts: Vec<RuleCount>,
    /// The single results. Only SARIF gives them, and only if they were asked for.
    pub results: Vec<LiveResult>,
}

/// One SARIF result that the scanner has not suppressed.
pub struct LiveResult {
    pub rule: Arc<Rule>,
    pub level: Level,
    pub band: Band,
    pub detail: FindingDetail,
}

/// The names of a rule and its scanner, which many results share.
pub struct Rule {
    pub id: String,
    pub aliases: Vec<String>,
    /// It names an entry in a database of vulnerabilities.
    pub is_advisory: bool,
    pub scanner: String,
    pub scanner_version: ShortHash,
}

impl Rule {
    /// Its id, then its aliases.
    pub fn names(&self) -> impl Iterator<Item = &String> {
        [&self.id].into_iter().chain(&self.aliases)
    }
}

/// What one result says, as the report spells it.
#[derive(Default)]
pub struct FindingDetail {
    pub uri: String,
    /// The id of what `uri` starts from; once it is resolved, that absolute address or nothing.
    pub base: String,
    /// The index of its file among the artifacts of its run.
    pub index: Option<usize>,
    pub line: Option<u64>,
    pub snippet: String,
    pub message: String,
    pub fingerprints: Option<Fingerprints>,
}

/// A result's fingerprints, as one hash of their names and one of their values.
#[derive(Clone, Copy)]
pub struct Fingerprints {
    pub names: ShortHash,
    pub values: ShortHash,
}

impl Content for FindingsReport {
    /// Keeps everything, because what was read can only speak against a release.
    fn distrust(&mut self, _: bool) {}
}

impl Report<FindingsReport> {
    /// Notes how often a rule fired. `details` may describe fewer than `count`.
    pub fn add_finding(&mut self, rule: &str, count: u64, details: Vec<String>) {
        self.content.counts.push(RuleCount { file: 0, rule: rule.to_owned(), count, details });
    }
}
