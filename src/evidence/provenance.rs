//! Where the evidence came from, which the files themselves cannot say. It is stored.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// What is known of the evidence besides its content.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Provenance {
    pub stale: Vec<Stale>,
    /// The jobs whose packs were given, sorted.
    pub jobs: Vec<String>,
    /// Current, failing reports that lie beside those that were read, and that no project reads.
    pub unread_failures: Vec<String>,
    /// The artifacts that seem built from other code, by their names.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub stale_artifacts: BTreeMap<String, Staleness>,
}

/// A report that is about other code than the commit's.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Stale {
    /// The report's index among the files.
    pub file: usize,
    pub cause: Staleness,
}

/// How a report is known, or suspected, to have run on other code.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Staleness {
    /// It is older than the commit and than some tracked file, and no more is known.
    OlderThanCode,
    /// This path was written or removed after the report.
    Changed(String),
    /// `run` saw it written, while this path held something else.
    RanOnOther(String),
    /// Its time is in the future, so it would seem newer than any edit.
    InFuture,
    /// Its pack was made from this tree.
    OtherTree(String),
    /// It shows that this file ran, which git neither tracks nor ignores.
    RanUntracked(String),
}

impl std::fmt::Display for Staleness {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::OlderThanCode => f.write_str("it is older than the code"),
            Self::Changed(path) => write!(f, "{path} changed after that"),
            Self::RanOnOther(path) => {
                write!(f, "`release-gate run` saw it written with another {path}; use `run` again")
            }
            Self::InFuture => f.write_str("that is in the future, so nothing shows which code it is about"),
            Self::OtherTree(tree) => write!(f, "it was packed from other code, the tree {}", crate::words::short(tree)),
            Self::RanUntracked(path) => write!(f, "it ran {path}, which is not committed; commit it, or ignore it"),
        }
    }
}
