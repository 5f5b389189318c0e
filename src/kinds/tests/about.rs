//! The roles of test reports.

use crate::evidence::{EvidenceRole, Patterns, RoleDeclaration};

const JUNIT: RoleDeclaration = RoleDeclaration {
    name: "junit",
    holds: "junit",
    patterns: Patterns::Inputs("Test results: JUnit, TRX, NUnit, xUnit.net, TestNG or CTRF."),
    flag: Some("Test results: a file, a folder or a pattern"),
    endings: &["xml", "trx"],
    can_be_stale: true,
    ages: true,
    is_always_needed: false,
};

impl EvidenceRole {
    /// This run's test results, in any format.
    pub const JUNIT: Self = Self(&JUNIT);

    /// The test results of an earlier run, given with `--history`.
    pub const HISTORY: Self = Self(&RoleDeclaration {
        name: "history",
        patterns: Patterns::Nowhere,
        flag: Some("The test results of one earlier run; give the oldest first"),
        can_be_stale: false,
        ages: false,
        is_always_needed: true,
        ..JUNIT
    });
}
