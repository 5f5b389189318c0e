//! The role of lists of requirements.

use crate::evidence::{About, EvidenceKind, Patterns};

impl EvidenceKind {
    /// A table with a row for each requirement.
    pub const REQUIREMENTS: Self = Self(&About {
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
