//! The role of a software bill of materials.

use crate::evidence::{EvidenceRole, Patterns, RoleDeclaration};

impl EvidenceRole {
    /// A list of packages.
    pub const SBOM: Self = Self(&RoleDeclaration {
        name: "sbom",
        holds: "sbom",
        patterns: Patterns::Inputs("Lists of the packages that ship, as CycloneDX or SPDX JSON."),
        flag: Some("A list of packages, as CycloneDX or SPDX JSON"),
        endings: &["json"],
        can_be_stale: true,
        ages: true,
        is_always_needed: true,
    });
}
