//! What is kept of each manual test: its id and its result. Who tested, and what they wrote, stay in the sheet.

use serde::{Deserialize, Serialize};

use crate::kinds::shared::stored::stored;
use crate::kinds::tests::facts::{Label, TestGroup};

stored! {
    /// What the sheets of one check say.
    pub struct Facts {
        /// A group for each file. A test that was not run, or that passed on other code, counts as skipped.
        pub groups: Vec<TestGroup> as "manual",
        pub other_builds: Vec<OtherBuild> as "otherBuilds",
        /// The requirements that each test names. They serve to link the requirements, and are not stored.
        pub labels: Vec<Label>,
    }
}

/// The passes in one file that are about other code.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct OtherBuild {
    pub file: usize,
    /// The line of the first such pass.
    pub line: u64,
    /// The commit or the version that they name.
    pub named: String,
    pub passes: u64,
}
