//! The commit's place in the history, for the kinds that hold their evidence against git.

use std::sync::{Mutex, PoisonError};

use crate::repo::{Id, Repo};

/// What has happened since the last release.
pub struct ReleasePast<'a> {
    pub repo: Mutex<Repo>,
    pub commit: Id,
    pub range: CommitRange,
    /// Whether the second commit only moves the version of the first.
    pub is_bump: &'a (dyn Fn(&Repo, Id, Id) -> bool + Sync),
    /// The numbers of the version that it is to have, where a name or a manifest says.
    pub version: Option<Vec<u64>>,
    /// The numbers of the version of the release before it.
    pub last_version: Option<Vec<u64>>,
}

/// The commits that a release brings.
pub enum CommitRange {
    /// A first release, or a preview of something that is yet to be merged.
    NothingToCompare,
    /// The commits since the last release. The one that is judged comes first.
    Commits(Vec<Id>),
}

impl ReleasePast<'_> {
    /// A handle on the repository that the calling thread has to itself.
    pub fn repo(&self) -> Repo {
        self.repo.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }
}
