//! The role of lists of requirements.

use crate::evidence::{EvidenceRole, Patterns, RoleDeclaration};

impl EvidenceRole {
    /// A table with a row for each requirement.
    pub const REQUIREMENTS: Self = Self(&RoleDeclaration {
        name: "requirements",
        holds: "requirements",
        patterns: Patterns::Inputs("Lists of requirements, as CSV, .xlsx or .ods."),
        flag: None,
        endings: &["csv", "tsv", "xlsx", "ods"],
        can_be_stale: false,
        ages: false,
        is_always_needed: true,
    });
}
