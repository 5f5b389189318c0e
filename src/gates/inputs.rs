//! All that a gate may look at. Storing it is what makes replay possible.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::criteria::Criteria;
use crate::digest::Digest;
use crate::evidence::facts::{Absent, Facts, LineRange};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Inputs {
    pub criteria: Arc<Criteria>,
    pub facts: Arc<Facts>,
    pub changes: Changes,
    pub history: History,
    /// `None` outside git, and where nothing earlier exists to compare with.
    pub anchor: Option<Anchor>,
    /// Reports from before this moment are about other code. Only set if some report is.
    pub code_time: Option<Timestamp>,
    pub strict: bool,
    pub now: Timestamp,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Changes {
    /// Outside git, with no `--changed`.
    #[default]
    Unknown,
    FirstRelease,
    /// From `--changed`, which gives no lines.
    Listed(Vec<Change>),
    Measured(Vec<Change>),
}

impl Changes {
    pub fn added_lines(&self) -> foldhash::HashMap<&str, &[LineRange]> {
        self.files().iter().map(|change| (change.path.as_str(), change.added.as_slice())).collect()
    }

    pub fn files(&self) -> &[Change] {
        match self {
            Self::Listed(files) | Self::Measured(files) => files,
            Self::Unknown | Self::FirstRelease => &[],
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Change {
    pub path: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub renamed_from: Option<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub deleted: bool,
    /// The lines that were added or edited.
    pub added: Vec<LineRange>,
}

impl Change {
    pub fn paths(&self) -> impl Iterator<Item = &str> {
        std::iter::once(self.path.as_str()).chain(self.renamed_from.as_deref())
    }
}

/// What trusted earlier decisions show.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct History {
    pub baseline: Baseline,
    /// Nearest first.
    pub runs: Vec<EarlierRun>,
    /// The gates that blocked a decision which this one supersedes, each with its extent then.
    pub blocked: BTreeMap<String, u64>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Baseline {
    /// There should be one, and there is none.
    #[default]
    Missing,
    /// The first release, or one from before the project had signers.
    NoneExpected,
    Found {
        name: String,
        decision: Digest,
        /// The hash of that decision's inputs, from which `facts` is loaded again for a replay.
        inputs: Digest,
        #[serde(skip)]
        facts: Arc<Facts>,
    },
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct EarlierRun {
    pub decision: Digest,
    pub name: String,
    pub since_last_release: bool,
    pub troubles: Troubles,
}

/// The tests that went wrong in one run. It is stored apart, so that history is cheap to read.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Troubles {
    /// By id.
    pub failed: BTreeMap<String, Failure>,
    pub flaky: Vec<String>,
    /// Some of the run's reports were missing or unreadable, or no test was executed.
    pub partial: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    /// How many executed tests bore its name; none, if it stood in for a file that did not load.
    pub namesakes: u64,
    /// Its class and the suites around it.
    pub within: Vec<String>,
}

/// The yardstick that a commit cannot choose for itself.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Anchor {
    /// The release that gives the criteria.
    pub name: String,
    /// The release that gives the signers; another project's, if that is nearer.
    pub signers_name: String,
    /// The commit is the root, and so its own anchor.
    pub is_self: bool,
    pub criteria: Option<Arc<Criteria>>,
    /// Files that its `inputs` match and that were not read.
    pub unread: Vec<String>,
    /// Its patterns and required paths that give no file.
    pub absent: Vec<Absent>,
    pub signer_changes: Vec<String>,
    /// Release tags after it that do not verify, each with the reason.
    pub unverified: Vec<String>,
    /// Only in a preview: what was already so at the since commit.
    pub already_so: AlreadySo,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct AlreadySo {
    pub criteria: bool,
    pub signers: bool,
    pub releases: bool,
}
