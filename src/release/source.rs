//! Where a history looks up what is too large to load ahead.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::rerun::Rerun;
use super::settings::Settings;
use crate::bump::{BumpFault, BumpFiles, BumpedFile};
use crate::criteria::Criteria;
use crate::digest::Digest;
use crate::error::Result;
use crate::gates::Inputs;
use crate::record::decode::About;
use crate::record::facts::FactsError;
use crate::record::note::Note;
use crate::repo::{Author, Id, Mailmap};

/// Looks values up by commit or by hash. The same question always gets the same answer.
pub trait HistorySource {
    /// Whether this clone has the commit. Ask nothing else about one that it lacks.
    fn has_commit(&self, commit: Id) -> bool;

    /// How a record names the commit.
    fn about(&self, commit: Id) -> Result<About>;

    fn tree(&self, commit: Id) -> Result<Id>;

    fn parents(&self, commit: Id) -> Result<Vec<Id>>;

    /// Commits with the same `.release-gate` folder give the very same `Arc`, which is how an edit of it is told.
    fn settings(&self, commit: Id) -> Result<Arc<Settings>>;

    /// False in a clone that has fetched no records.
    fn has_notes(&self) -> bool;

    /// Every commit that has a note, in no order.
    fn noted(&self) -> Result<Vec<Id>>;

    /// The records on the commit whose signatures hold.
    fn note(&self, commit: Id) -> Result<Arc<Note>>;

    /// The records that are filed on a tree or on the root, whichever commit they are about.
    fn filed(&self, object: Id) -> Result<Arc<Note>>;

    /// Those of the commits whose notes may hold a withdrawal or a lift. It is quicker than opening them.
    fn with_withdrawals(&self, commits: &[Id]) -> Result<Vec<Id>>;

    /// Stored inputs, with the facts of their baseline.
    fn inputs(&self, facts: Digest) -> Result<Inputs, FactsError>;

    fn rerun(&self, facts: Digest) -> Result<Arc<Rerun>, FactsError>;

    /// Everyone whom these commits name as author, co-author or committer.
    fn authors(&self, commits: &[Id]) -> Result<BTreeSet<Author>>;

    fn mailmap(&self, commit: Id) -> Result<Mailmap>;

    /// The path of every file in a commit.
    fn paths(&self, commit: Id) -> Result<Vec<String>>;

    /// The paths at which a commit differs from its parent.
    fn changed_paths(&self, parent: Id, commit: Id) -> Result<Arc<BTreeSet<String>>>;

    /// Whether the commit is a version bump of its parent, by the content of those files.
    fn bump(&self, parent: Id, commit: Id, listed: &BumpFiles) -> Result<Result<Vec<BumpedFile>, BumpFault>>;

    /// The numbers of the version that the project's manifest states in this commit.
    fn stated_version(&self, commit: Id, criteria: &Criteria) -> Result<Option<Vec<u64>>>;
}
