//! The roles of scans, and of the statements on them.

use crate::evidence::{EvidenceRole, Patterns, RoleDeclaration};

impl EvidenceRole {
    /// K11's reports bring gates of their own, so they are needed even where none is stated.
    pub const FINDINGS: Self = Self(&RoleDeclaration {
        name: "findings",
        holds: "findings",
        patterns: Patterns::Inputs("SARIF, or the reports of K11 Software Solutions' testing tools."),
        flag: Some("A SARIF or K11 report"),
        endings: &["sarif", "json"],
        can_be_stale: true,
        ages: true,
        is_always_needed: true,
    });

    /// Statements that a vulnerability does not matter.
    pub const VEX: Self = Self(&RoleDeclaration {
        name: "vex",
        holds: "vex",
        patterns: Patterns::Inputs("OpenVEX documents."),
        flag: None,
        endings: &["json"],
        can_be_stale: false,
        ages: false,
        is_always_needed: true,
    });
}
