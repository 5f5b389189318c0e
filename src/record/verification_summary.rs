//! SLSA's verification summary: a statement for other tools that a commit and its builds passed.

use jiff::Timestamp;
use serde_json::{Value, json};

use super::statement::{HashedPath, STATEMENT_TYPE, Subject};
use crate::digest::Digest;

pub(super) const PREDICATE_TYPE: &str = "https://slsa.dev/verification_summary/v1";

/// A summary of a release that verified.
///
/// There is none for a failure, because some tools accept any summary whose signature holds.
pub struct PassedSummary<'a> {
    /// The commit, then any artifacts.
    pub subjects: Vec<Subject>,
    pub verifier: &'a str,
    pub resource: &'a str,
    pub criteria: &'a HashedPath,
    /// The decision and its sign-offs.
    pub records: Vec<Digest>,
    pub levels: Vec<&'static str>,
    pub time: Timestamp,
}

impl PassedSummary<'_> {
    /// The in-toto statement, not yet signed.
    pub fn to_statement(&self) -> Value {
        let HashedPath { path, sha256 } = self.criteria;
        let input = |id: &Digest| json!({ "uri": format!("urn:release-gate:record:{id}"), "digest": { "sha256": id } });
        json!({
            "_type": STATEMENT_TYPE,
            "subject": self.subjects,
            "predicateType": PREDICATE_TYPE,
            "predicate": {
                "verifier": { "id": self.verifier, "version": { "release-gate": env!("CARGO_PKG_VERSION") } },
                "timeVerified": self.time,
                "resourceUri": self.resource,
                "policy": {
                    "name": path,
                    "uri": format!("urn:release-gate:criteria:{sha256}"),
                    "digest": { "sha256": sha256 },
                },
                "inputAttestations": self.records.iter().map(input).collect::<Value>(),
                "verificationResult": "PASSED",
                "verifiedLevels": self.levels,
            },
        })
    }
}
