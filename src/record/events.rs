//! What the entries about environments, freezes and later builds say. They are stored for good, often in public.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::decode::About;
use super::note::Signed;
use super::public_key::Fingerprint;
use super::signers::Role;
use super::statement::{SignOff, Subject};
use crate::digest::Digest;
use crate::repo::{Id, hex_id, hex_ids};

/// One project's part of an environment.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Place {
    pub project: Option<String>,
    pub environment: String,
}

/// This code, in that place.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Destination {
    #[serde(flatten)]
    pub place: Place,
    #[serde(with = "hex_id")]
    pub commit: Id,
}

/// A job is about to put this code there.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct NewDeployment {
    pub to: Destination,
    /// `None` for a commit that is no release.
    pub release: Option<String>,
    /// The decision of a commit that is no release. It and its sign-offs are the entry's records.
    pub decision: Option<Digest>,
    /// The trees of the commit and of the commit that was decided, to compare with those of withdrawals.
    #[serde(with = "hex_ids")]
    pub trees: Vec<Id>,
    pub artifacts: Vec<Subject>,
    /// The ids of the entries that sign it off.
    pub sign_offs: Vec<Digest>,
    /// Whether the job runs a command. Without one it has succeeded, and no ending follows.
    pub has_command: bool,
    /// Why it went ahead with the remote out of reach.
    pub offline: Option<String>,
    pub time: Timestamp,
}

/// How the command of a deployment ended.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Ending {
    pub deployment: Digest,
    #[serde(with = "hex_id")]
    pub commit: Id,
    pub succeeded: bool,
    pub time: Timestamp,
}

/// An approval or an override that is an entry of its own.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct EnteredSignOff<Matter> {
    /// What is signed off: the id of an attachment, or the place of a deployment.
    pub of: Matter,
    pub role: Role,
    #[serde(with = "hex_id")]
    pub commit: Id,
    /// The SHA-256 of the commit's bytes.
    pub sha256: Digest,
    pub says: SignOff,
}

impl<Matter> EnteredSignOff<Matter> {
    /// The sign-off in the form of one from a note, so that both are counted alike.
    pub fn signed(&self, id: Digest, key: &Fingerprint) -> Signed<SignOff> {
        let about = About { commit: self.commit, sha256: self.sha256 };
        Signed { id, key: key.clone(), about, body: self.says.clone().into() }
    }
}

/// Nothing is to go there before this moment.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct NewFreeze {
    /// `None` stands for every environment, and for releases.
    pub environment: Option<String>,
    pub until: Timestamp,
    pub reason: String,
    #[serde(with = "hex_id")]
    pub root: Id,
    pub time: Timestamp,
}

/// One person says that this freeze is over.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Thaw {
    pub freeze: Digest,
    pub reason: Option<String>,
    #[serde(with = "hex_id")]
    pub root: Id,
    pub time: Timestamp,
}

/// These were built from that release, after it was entered.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct NewAttachment {
    pub release: String,
    #[serde(with = "hex_id")]
    pub commit: Id,
    pub artifacts: Vec<Subject>,
    pub time: Timestamp,
}
