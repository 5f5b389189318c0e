//! The headline figures of every kind.

use super::scope::Scope;
use crate::kinds::shared::keys::figures;
use crate::kinds::{coverage, defects, findings, metrics, requirements, tests};

figures! {
    /// The headline figures. A kind of evidence that was not measured has none.
    pub struct Summary {
        pub tests: Option<tests::summary::Tests>,
        pub coverage: Option<coverage::summary::Coverage>,
        pub changed: Option<coverage::summary::Changed>,
        pub defects: Option<defects::summary::Defects>,
        pub findings: Option<findings::summary::Findings>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub metrics: Vec<metrics::summary::Figure>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub requirements: Option<requirements::summary::Requirements>,
    }
}

impl Summary {
    pub(super) fn of(scope: &Scope) -> Self {
        Self {
            tests: tests::summary::of(&scope.tests()),
            coverage: coverage::summary::of(&scope.coverage()),
            changed: coverage::summary::of_changes(&scope.coverage()),
            defects: defects::summary::of(&scope.defects()),
            findings: findings::summary::of(&scope.findings()),
            metrics: metrics::summary::of(&scope.metrics()),
            requirements: requirements::summary::of(&scope.requirements()),
        }
    }
}
