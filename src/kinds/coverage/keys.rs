//! The criteria on coverage.

use std::collections::BTreeMap;

use crate::kinds::shared::keys::sections;
use crate::percent::Percent;

sections! {
    /// Limits on the coverage of the whole project, and of what changed.
    pub struct Coverage {
        /// Least line coverage, in percent.
        pub min_line: Option<Percent>,
        /// Least branch coverage, in percent.
        pub min_branch: Option<Percent>,
        /// Files that count in no coverage gate.
        pub exclude: Vec<String>,
        /// Rewrites the start of the paths in reports: `{"/app/": "services/web/"}`.
        pub paths: BTreeMap<String, String>,
        pub changed_files: ChangedFiles,
        pub changed_lines: ChangedLines,
    }

    /// Coverage of the changed files, each taken whole.
    pub struct ChangedFiles {
        /// Least line coverage of those files together, in percent.
        pub min_line: Option<Percent>,
        /// Least branch coverage of those files together, in percent.
        pub min_branch: Option<Percent>,
        /// The changed files that need coverage. Default: all.
        pub include: Vec<String>,
        /// Changed files that need none.
        pub ignore: Vec<String>,
    }

    /// Coverage of the executable lines that were added or edited.
    pub struct ChangedLines {
        /// Least coverage of those lines together, in percent.
        pub min_line: Option<Percent>,
        /// So many of those lines may be uncovered, whatever share they are. Default: 0.
        pub allow_uncovered: Option<u64>,
        /// Most edited files that have no coverage record and had none in the baseline. The other gates then leave them out.
        pub max_unmeasured_files: Option<u64>,
        /// Least coverage of those lines in any one file, in percent.
        pub min_line_per_file: Option<Percent>,
        /// The changed files that need coverage. Default: all.
        pub include: Vec<String>,
        /// Changed files that need none.
        pub ignore: Vec<String>,
    }
}
