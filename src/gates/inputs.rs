//! All that a gate may look at. Storing it is what makes replay possible.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize, Serializer};
use serde_json::Value;

use crate::criteria::Criteria;
use crate::digest::Digest;
use crate::evidence::facts::Absent;
use crate::evidence::provenance::Provenance;
use crate::kinds::Facts;
use crate::kinds::shared::changes::Changes;
use crate::kinds::shared::declaration::GateId;
use crate::kinds::tests::facts::EarlierRun;

/// The stored facts of a decision. The same inputs always give the same verdict.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Inputs {
    #[serde(serialize_with = "stated_only")]
    pub criteria: Arc<Criteria>,
    pub facts: Arc<Facts>,
    pub changes: Changes,
    pub earlier: Earlier,
    /// Only decisions of formats 1 and 2 have an anchor.
    #[serde(default, skip_serializing)]
    pub anchor: Option<Anchor>,
    /// `None` outside git, and where there are no signers.
    #[serde(default)]
    pub releases: Option<Releases>,
    pub provenance: Provenance,
    pub strict: bool,
    pub now: Timestamp,
}

/// What trusted earlier decisions show.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Earlier {
    pub baseline: Baseline,
    /// The recorded test runs, nearest first.
    pub runs: Vec<EarlierRun>,
    /// The gates that blocked a decision which this one supersedes, each with its extent then.
    pub blocked: BTreeMap<GateId, u64>,
}

/// The decision that gates such as `new-failures` compare with.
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

/// What the gates are told of the releases before the commit.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Releases {
    /// The predecessor's name. It is only ever shown.
    pub since: String,
    /// The commit is the root.
    pub starts_trust: bool,
    pub ungated: Vec<UngatedTag>,
    /// Only in a preview: those tags were there at the since commit.
    #[serde(skip)]
    pub were_ungated_before: bool,
}

/// What a commit was compared with in formats 1 and 2.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Anchor {
    /// The release that gives the criteria.
    pub name: String,
    /// The release that gives the signers; another project's, if that is nearer.
    pub signers_name: String,
    /// The commit is the root, and so its own anchor.
    pub is_self: bool,
    pub criteria: Option<Arc<Criteria>>,
    /// The project's name, if the anchor does not describe it. The criteria are then the shared ones.
    #[serde(default)]
    pub new_project: Option<String>,
    /// Files that its `inputs` match and that were not read.
    pub unread: Vec<String>,
    /// Its patterns and required paths that give no file.
    pub absent: Vec<Absent>,
    pub signer_changes: Vec<String>,
    pub ungated: Vec<UngatedTag>,
    /// Only in a preview: what was already so at the since commit.
    pub already_so: AlreadySo,
}

/// A release tag since the last verified release that does not verify.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct UngatedTag {
    pub tag: String,
    /// Why it does not verify. It is only ever shown.
    pub cause: String,
}

/// For each gate that compares with the anchor: whether its cause was there at the since commit.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct AlreadySo {
    pub criteria: bool,
    pub signers: bool,
    pub releases: bool,
}

/// Leaves out the keys that have their default value. So a version can still read the facts of a
/// later one whose new keys the project does not use.
fn stated_only<S: Serializer>(criteria: &impl Serialize, serializer: S) -> Result<S::Ok, S::Error> {
    let mut stated = serde_json::to_value(criteria).map_err(serde::ser::Error::custom)?;
    let defaults = serde_json::to_value(Criteria::default()).map_err(serde::ser::Error::custom)?;
    remove_defaults(&mut stated, &defaults);
    stated.serialize(serializer)
}

fn remove_defaults(value: &mut Value, defaults: &Value) {
    let Value::Object(keys) = value else { return };
    keys.retain(|key, child| defaults.get(key) != Some(child));
    for (key, child) in keys {
        remove_defaults(child, &defaults[key]);
    }
}
