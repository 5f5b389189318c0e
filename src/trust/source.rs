//! Where a history looks up what is too large to load ahead.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::rerun::Rerun;
use super::settings::Settings;
use crate::bump::{Bumped, Listed, NoBump};
use crate::digest::Digest;
use crate::error::Result;
use crate::gates::Inputs;
use crate::record::facts::FactsError;
use crate::record::note::Note;
use crate::record::signers::Signers;
use crate::record::statement::RecordKind;
use crate::repo::{Author, Id, Mailmap};

/// Values by commit or by hash. The same question always gets the same answer. The program reads
/// them from git, and the model test keeps them in maps.
pub trait Source {
    fn settings(&self, commit: Id) -> Result<Arc<Settings>>;

    /// Every commit that has a note, in no order.
    fn noted(&self) -> Vec<Id>;

    fn has_note(&self, commit: Id) -> bool;

    /// The records whose signatures hold.
    fn note(&self, commit: Id) -> Result<Arc<Note>>;

    /// Quicker than opening the note. It may say yes in error, but never no.
    fn may_hold(&self, commit: Id, kind: RecordKind) -> Result<bool>;

    /// The withdrawals and lifts, on any commit, that one of these keys signed.
    fn withdrawals_signed_by(&self, signers: &Signers) -> Result<Vec<Digest>>;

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
    fn bump(&self, parent: Id, commit: Id, listed: &Listed) -> Result<Result<Vec<Bumped>, NoBump>>;
}
