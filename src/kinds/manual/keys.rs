//! The criteria on manual tests.

use crate::kinds::shared::keys::sections;
use crate::percent::Percent;

/// The default of `manual.passWords`.
pub const PASS_WORDS: &[&str] = &["pass", "passed", "ok", "success", "successful", "✓", "✔", "✅"];

sections! {
    /// How many manual tests must pass, and how their sheet is read.
    pub struct Manual {
        /// Least share of the rows that passed, in percent.
        pub min_pass_rate: Option<Percent>,
        /// Every other result is no pass. Default: pass, passed, ok, success, successful and ticks.
        pub pass_words: Option<Vec<String>>,
        pub columns: ManualColumns,
        /// One character. Default: whichever of comma, semicolon and tab the header uses.
        pub delimiter: Option<String>,
        /// Such as `windows-1252`. Default: UTF-8.
        pub encoding: Option<String>,
    }

    /// The headers of the columns that are read.
    pub struct ManualColumns {
        /// The header of the column of ids.
        pub id: Option<String>,
        /// The header of the column of results.
        pub result: Option<String>,
        /// The header of the column that names the commit or version that was tested.
        pub build: Option<String>,
        /// The header of the column of the requirements that a test shows.
        pub requirement: Option<String>,
    }
}
