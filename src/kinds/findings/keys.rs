//! The criteria on findings.

use super::facts::{Band, Level};
use crate::kinds::shared::keys::{entries, sections};
use crate::kinds::shared::waiver::Waiver;

/// The default of `findings.criticalConsumers`.
pub const CRITICAL_CONSUMERS: &[&str] = &["critical", "high"];

sections! {
    /// Limits on what scanners found, and the findings that may ship.
    pub struct Findings {
        pub max: FindingLimits,
        /// As `max`, for the findings that the baseline does not have.
        pub max_new: FindingLimits,
        /// Findings that are left out of every gate.
        pub accepted: Vec<AcceptedFinding>,
        /// The ids under which VEX statements name this project; `*` matches anything. Default: its `name`.
        pub products: Vec<String>,
        /// In a K11 contract report, the criticalities that make a broken API consumer critical. Default: critical, high.
        pub critical_consumers: Option<Vec<String>>,
    }

    /// Most live SARIF results, by level, and by the band of their security score.
    pub struct FindingLimits {
        /// Most findings of level error.
        pub error: Option<u64>,
        /// Most findings of level warning.
        pub warning: Option<u64>,
        /// Most findings of level note.
        pub note: Option<u64>,
        /// Most findings with a score of 9 or more.
        pub critical: Option<u64>,
        /// Most findings with a score from 7 to below 9.
        pub high: Option<u64>,
        /// Most findings with a score from 4 to below 7.
        pub medium: Option<u64>,
        /// Most findings with a score below 4.
        pub low: Option<u64>,
    }
}

entries! {
    /// A known finding that may ship.
    pub struct AcceptedFinding {
        /// The rule's id, or any of its aliases; `*` matches anything.
        pub rule: String,
        /// It is accepted only in the files that this pattern matches.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub path: Option<String>,
        /// Where the finding is tracked.
        pub ticket: String,
        /// Why it may ship.
        pub reason: String,
        /// The last day on which it holds, in UTC, as YYYY-MM-DD.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub until: Option<String>,
    }
}

impl Findings {
    /// Whether some gate judges SARIF.
    pub fn has_limits(&self) -> bool {
        self.max != FindingLimits::default() || self.compares_with_baseline()
    }

    /// Whether `maxNew` states any limit.
    pub fn compares_with_baseline(&self) -> bool {
        self.max_new != FindingLimits::default()
    }

    /// Whether counts by level are not enough.
    pub fn needs_each_result(&self) -> bool {
        let has_bands = self.max.stated().any(|(class, _)| matches!(class, Class::Band(_)));
        has_bands || self.compares_with_baseline() || !self.accepted.is_empty()
    }
}

/// The findings that one limit is about.
#[derive(Clone, Copy, PartialEq)]
pub enum Class {
    Level(Level),
    Band(Band),
}

impl Class {
    /// The key of its limit, such as `error` or `high`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Level(level) => level.name(),
            Self::Band(band) => band.name(),
        }
    }
}

impl std::fmt::Display for Class {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let scale = if matches!(self, Self::Level(_)) { "level" } else { "severity" };
        write!(f, "{scale} {}", self.name())
    }
}

impl FindingLimits {
    /// The limits that are given: levels, then bands, each worst first.
    pub fn stated(&self) -> impl Iterator<Item = (Class, u64)> + use<> {
        let all = [
            (Class::Level(Level::Error), self.error),
            (Class::Level(Level::Warning), self.warning),
            (Class::Level(Level::Note), self.note),
            (Class::Band(Band::Critical), self.critical),
            (Class::Band(Band::High), self.high),
            (Class::Band(Band::Medium), self.medium),
            (Class::Band(Band::Low), self.low),
        ];
        all.into_iter().filter_map(|(class, most)| Some((class, most?)))
    }
}

impl AcceptedFinding {
    /// What it matches. The facts name an entry by this.
    pub(super) fn selector(&self) -> String {
        match &self.path {
            Some(path) => format!("{} in {path}", self.rule),
            None => self.rule.clone(),
        }
    }

    /// Its ticket, reason and last day, in the form that accepted failures share.
    pub fn waiver(&self) -> Waiver<'_> {
        Waiver { ticket: Some(&self.ticket), reason: &self.reason, until: self.until.as_deref() }
    }
}
