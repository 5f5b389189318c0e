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
    Vex,
    Metrics,
    Requirements,
    History,
    Required,
}

impl EvidenceKind {
    /// Those that the criteria find by patterns.
    pub const REPORTS: [Self; 7] =
        [Self::Junit, Self::Coverage, Self::Defects, Self::Findings, Self::Vex, Self::Metrics, Self::Requirements];

    /// The key of the criteria that holds its patterns.
    pub fn key(self) -> String {
        if self == Self::Metrics { "metrics".into() } else { format!("inputs.{}", self.name()) }
    }

    /// People write these, and they hold until someone edits them.
    pub fn is_ageless(self) -> bool {
        matches!(self, Self::Vex | Self::Requirements | Self::History)
    }

    /// As it is stored, and as the criteria and the flags spell it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Junit => "junit",
            Self::Coverage => "coverage",
            Self::Defects => "defects",
            Self::Findings => "findings",
            Self::Vex => "vex",
            Self::Metrics => "metrics",
            Self::Requirements => "requirements",
            Self::History => "history",
            Self::Required => "required",
        }
    }
}
