//! The role of sheets of manual tests.

use crate::evidence::{EvidenceRole, Patterns, RoleDeclaration};

impl EvidenceRole {
    /// A table with a row for each manual test.
    pub const MANUAL: Self = Self(&RoleDeclaration {
        name: "manual",
        holds: "manual",
        patterns: Patterns::Inputs("Sheets of manual tests, as CSV, .xlsx or .ods."),
        flag: Some("A sheet of manual tests"),
        endings: &["csv", "tsv", "xlsx", "ods"],
        can_be_stale: false,
        ages: true,
        is_always_needed: true,
    });
}
