//! The role of the files that metrics name.

use crate::evidence::{EvidenceRole, Patterns, RoleDeclaration};

impl EvidenceRole {
    /// A file that a metric names. It may have any ending, because the size of a bundle must leave no file out.
    pub const METRICS: Self = Self(&RoleDeclaration {
        name: "metrics",
        holds: "metrics",
        patterns: Patterns::Own,
        flag: None,
        endings: &[],
        can_be_stale: true,
        ages: true,
        is_always_needed: false,
    });
}
