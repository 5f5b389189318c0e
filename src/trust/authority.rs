//! What one commit hands on to the next: keys and criteria.

use std::fmt::{self, Display};
use std::sync::Arc;

use super::quorum::Quorums;
use crate::criteria::Loaded;
use crate::digest::Digest;
use crate::record::public_key::Fingerprint;
use crate::record::signers::{Holder, Role, Signer, Signers};
use crate::record::statement::{AnchorRecord, NamedCommit};
use crate::repo::Id;
use crate::versions::TagPattern;
use crate::words::short;

/// A commit, by the name that a reader knows it by.
#[derive(Debug, Clone, PartialEq)]
pub enum Place {
    ThisCommit,
    Tag(String),
    Root(Id),
    Commit(Id),
}

impl Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::ThisCommit => f.write_str("this commit"),
            Self::Tag(name) => f.write_str(name),
            Self::Root(root) => write!(f, "the root commit ({})", short(root)),
            Self::Commit(commit) => f.write_str(&short(commit)),
        }
    }
}

/// One approved change of signers.
pub struct Rotation {
    pub commit: Id,
    pub root: Id,
    pub before: Arc<Signers>,
    pub after: Arc<Signers>,
}

impl Rotation {
    /// Whether the key or name had the role before, and lacks it after.
    pub fn removes<'h>(&self, holder: impl Into<Holder<'h>>, role: Role) -> bool {
        let holder = holder.into();
        self.before.allows(holder, role) && !self.after.allows(holder, role)
    }
}

/// The changes of signers that lie behind a commit. There are few.
#[derive(Clone, Default)]
pub struct Rotations(Vec<Arc<Rotation>>);

impl Rotations {
    /// In the order in which they were added.
    pub fn iter(&self) -> impl Iterator<Item = &Arc<Rotation>> {
        self.0.iter()
    }

    /// Where lines of releases differ, the one with more has the newer signers.
    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// Rotations are told apart by their commit.
    pub fn has(&self, rotation: &Rotation) -> bool {
        self.0.iter().any(|known| known.commit == rotation.commit)
    }

    pub(super) fn has_all(&self, others: &Self) -> bool {
        others.iter().all(|rotation| self.has(rotation))
    }

    /// Does nothing if it is there already.
    pub fn add(&mut self, rotation: &Arc<Rotation>) {
        if !self.has(rotation) {
            self.0.push(rotation.clone());
        }
    }

    pub(super) fn add_all(&mut self, others: &Self) {
        others.iter().for_each(|rotation| self.add(rotation));
    }
}

/// A role that the signers file still gives to a key, though a release that was passed over removed it.
#[derive(Debug, Clone, PartialEq)]
pub struct Revoked {
    pub key: Fingerprint,
    pub role: Role,
    pub by: Id,
}

/// Whose signatures count.
#[derive(Clone)]
pub struct Keys {
    pub signers: Arc<Signers>,
    pub digest: Digest,
    pub revoked: Vec<Revoked>,
}

impl Keys {
    pub(super) fn revocation(&self, key: &Fingerprint, role: Role) -> Option<&Revoked> {
        self.revoked.iter().find(|revoked| revoked.key == *key && revoked.role == role)
    }

    /// The signer, if this key counts in this role.
    pub fn signer(&self, key: &Fingerprint, role: Role) -> Option<&Signer> {
        let signer = self.signers.granting(key, role)?;
        self.revocation(key, role).is_none().then_some(signer)
    }

    /// A key must have the role and not be revoked. A name need only have the role.
    pub fn allows<'h>(&self, holder: impl Into<Holder<'h>>, role: Role) -> bool {
        match holder.into() {
            Holder::Key(key) => self.signer(key, role).is_some(),
            name => self.signers.allows(name, role),
        }
    }
}

/// What a root, or a commit whose decision had the signatures that it needed, hands on. Records
/// are only ever added, so a commit that has it keeps it, whatever becomes of tags.
pub struct Authority {
    pub root: Id,
    /// The commit that it came from. A root has none.
    pub anchor: Option<Id>,
    pub keys: Keys,
    pub rotations: Rotations,
}

/// What a commit is judged by. None of it comes from the commit, unless trust starts there.
#[derive(Clone)]
pub struct Terms {
    pub root: Id,
    pub anchor: Id,
    pub anchor_name: Place,
    pub anchor_keys: Keys,
    /// The project's own nearest release, or else the commit that first described the project.
    pub criteria_from: Id,
    pub criteria_name: Place,
    pub criteria: Option<Arc<Loaded>>,
    pub tags: TagPattern,
    /// The later release whose signers a hotfix copies.
    pub copies: Option<NamedCommit>,
    /// The anchor's, or those that are copied.
    pub keys: Keys,
    pub rotations: Rotations,
    pub quorums: Quorums,
}

impl Terms {
    pub(super) fn criteria_digest(&self) -> Option<Digest> {
        self.criteria.as_ref().map(|loaded| loaded.sha256)
    }

    /// The release whose keys count.
    pub(super) fn keys_name(&self) -> Place {
        self.copies.as_ref().map_or(self.anchor_name.clone(), |copied| Place::Tag(copied.name.clone()))
    }

    pub(super) fn to_record(&self) -> AnchorRecord {
        AnchorRecord {
            commit: self.anchor,
            signers: self.anchor_keys.digest,
            criteria_from: self.criteria_from,
            criteria: self.criteria_digest(),
            copies: self.copies.clone(),
        }
    }
}
