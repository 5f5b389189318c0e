//! The roles that a file can play in a decision.

use serde::{Deserialize, Serialize};

/// The role that a file plays in a decision.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum EvidenceKind {
    Junit,
    Coverage,
    Defects,
    Findings,
    History,
    Required,
}

impl EvidenceKind {
    /// Those that `inputs` has a key for.
    pub const REPORTS: [Self; 4] = [Self::Junit, Self::Coverage, Self::Defects, Self::Findings];

    pub fn name(self) -> &'static str {
        match self {
            Self::Junit => "junit",
            Self::Coverage => "coverage",
            Self::Defects => "defects",
            Self::Findings => "findings",
            Self::History => "history",
            Self::Required => "required",
        }
    }
}
