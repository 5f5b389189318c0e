//! The role of a tracker's exports.

use crate::evidence::{EvidenceRole, Patterns, RoleDeclaration};

impl EvidenceRole {
    /// A table with a row for each defect.
    pub const DEFECTS: Self = Self(&RoleDeclaration {
        name: "defects",
        holds: "defects",
        patterns: Patterns::Inputs("A tracker's exports, as CSV, .xlsx or .ods."),
        flag: Some("An export of defects"),
        endings: &["csv", "tsv", "xlsx", "ods"],
        can_be_stale: false,
        ages: true,
        is_always_needed: false,
    });
}
