//! The role of coverage reports.

use crate::evidence::{EvidenceRole, Patterns, RoleDeclaration};

impl EvidenceRole {
    /// Coverage reports, in any format.
    pub const COVERAGE: Self = Self(&RoleDeclaration {
        name: "coverage",
        holds: "coverage",
        patterns: Patterns::Inputs("lcov, Cobertura, JaCoCo, Clover, OpenCover, SonarQube's or Go profiles."),
        flag: Some("A coverage report"),
        endings: &["xml", "info", "lcov", "out"],
        can_be_stale: true,
        ages: true,
        is_always_needed: false,
    });
}
