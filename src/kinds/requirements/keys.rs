//! The criteria on requirements.

use crate::kinds::shared::keys::sections;
use crate::percent::Percent;

sections! {
    /// How many requirements must be verified by tests, and how their list is read.
    pub struct Requirements {
        /// Least share of the requirements that have a passing test and no failing one, in percent.
        pub min_verified: Option<Percent>,
        pub columns: RequirementColumns,
        /// One character. Default: whichever of comma, semicolon and tab the header uses.
        pub delimiter: Option<String>,
        /// Such as `windows-1252`. Default: UTF-8.
        pub encoding: Option<String>,
    }

    /// The header of the one column that is read.
    pub struct RequirementColumns {
        /// The header of the column of ids.
        pub id: Option<String>,
    }
}
