//! The criteria on defects.

use std::collections::BTreeMap;

use crate::kinds::shared::keys::{entries, sections};
use crate::kinds::shared::waiver::Waiver;

/// The default of `defects.closedStatuses`.
pub const CLOSED_STATUSES: &[&str] = &["closed", "done"];
/// The default of `defects.otherSeverities`.
pub const OTHER_SEVERITIES: &[&str] = &["minor", "trivial", "low", "lowest"];

sections! {
    /// Limits on open defects, and how the tracker's export is read.
    pub struct Defects {
        pub columns: Columns,
        /// Only the rows that hold one of these values in this column, or hold nothing there.
        pub only: BTreeMap<String, Vec<String>>,
        /// Every other status is open. Default: closed, done.
        pub closed_statuses: Option<Vec<String>>,
        /// Most open defects, by severity.
        pub max_open: BTreeMap<String, u64>,
        /// Most open defects in all.
        pub max_open_total: Option<u64>,
        /// Known defects that may ship. No limit counts them, and every report lists them.
        pub accepted: Vec<AcceptedDefect>,
        /// Greatest age of an export.
        #[schemars(range(min = 0))]
        pub max_age_hours: Option<f64>,
        /// Severities that have no limit of their own. Default: minor, trivial, low, lowest.
        pub other_severities: Option<Vec<String>>,
        /// One character. Default: whichever of comma, semicolon and tab the header uses.
        pub delimiter: Option<String>,
        /// Such as `windows-1252`. Default: UTF-8.
        pub encoding: Option<String>,
    }

    /// The headers of the three columns that are read.
    pub struct Columns {
        /// The header of the column of ids.
        pub id: Option<String>,
        /// The header of the column of severities.
        pub severity: Option<String>,
        /// The header of the column of statuses.
        pub status: Option<String>,
    }
}

entries! {
    /// One open defect that may ship.
    pub struct AcceptedDefect {
        /// As the export has it, in any letter case.
        pub id: String,
        /// Why it may ship.
        pub reason: String,
        /// The last day, such as 2027-03-01.
        #[serde(default)]
        pub until: Option<String>,
    }
}

impl AcceptedDefect {
    /// Its reason and last day, in the form that every kind of acceptance shares.
    pub fn waiver(&self) -> Waiver<'_> {
        Waiver { ticket: None, reason: &self.reason, until: self.until.as_deref() }
    }
}
