//! The role of a forge's export.

use crate::evidence::{EvidenceRole, Patterns, RoleDeclaration};

impl EvidenceRole {
    /// Merged pull requests, with their reviews.
    pub const REVIEWS: Self = Self(&RoleDeclaration {
        name: "reviews",
        holds: "reviews",
        patterns: Patterns::Inputs("The merged pull requests, as GitHub, GitLab or Gitea exports them."),
        flag: Some("A forge's export of merged pull requests"),
        endings: &["json"],
        can_be_stale: false,
        ages: true,
        is_always_needed: true,
    });
}
