//! The role of the files that metrics name.

use crate::evidence::{About, EvidenceKind, Patterns};

impl EvidenceKind {
    /// A folder of a bundle holds any file, and its size must leave none out.
    pub const METRICS: Self = Self(&About {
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
