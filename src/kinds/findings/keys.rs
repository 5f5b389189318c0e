//! The criteria on findings.

use crate::kinds::shared::keys::sections;

sections! {
    pub struct Findings {
        pub max: FindingLimits,
        /// The criticalities that make a broken API consumer critical. Default: critical, high.
        pub critical_consumers: Option<Vec<String>>,
    }

    /// Most live SARIF results, by level.
    pub struct FindingLimits {
        pub error: Option<u64>,
        pub warning: Option<u64>,
        pub note: Option<u64>,
    }
}

impl FindingLimits {
    pub fn by_level(&self) -> [(&'static str, Option<u64>); 3] {
        [("error", self.error), ("warning", self.warning), ("note", self.note)]
    }
}
