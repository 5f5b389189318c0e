//! A snapshot, its roots, and the entries that have been worked out so far.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

use foldhash::HashMap;

use super::authority::{Authority, Keys, Place, Rotations};
use super::entry::{Entry, Release};
use super::snapshot::{Snapshot, Tag};
use super::source::Source;
use crate::error::Result;
use crate::record::statement::NamedCommit;
use crate::repo::{Ancestry, CommitSet, Id};
use crate::versions::TagPattern;

struct Root {
    authority: Arc<Authority>,
    onward: CommitSet,
}

/// Everything that an assessment may look at.
pub struct History<'s> {
    pub(super) snapshot: Rc<Snapshot<'s>>,
    /// Oldest first. Each after the first is a break in trust, which someone named with `--trust`.
    roots: Vec<Root>,
    entries: RefCell<HashMap<Id, Arc<Entry>>>,
    /// The changes of signers that lie behind some release.
    pub(super) released_rotations: OnceCell<Rotations>,
    /// The tags that signed records list as being from before adoption.
    pub(super) adoption_list: OnceCell<Option<Vec<NamedCommit>>>,
    /// The tags that keep the class that version 0.1.0 gave them.
    pub(super) kept_class: Vec<NamedCommit>,
}

impl<'s> History<'s> {
    /// Each root has valid signers.
    pub(super) fn new(snapshot: Rc<Snapshot<'s>>, roots: &[Id]) -> Result<Self> {
        let mut known = Vec::new();
        for &root in roots {
            let signers = snapshot.source.settings(root)?.valid_signers().cloned().unwrap_or_default();
            let keys = Keys { digest: signers.digest(), signers, revoked: Vec::new() };
            let authority = Authority { root, anchor: None, keys, rotations: Rotations::default() };
            known.push(Root { authority: Arc::new(authority), onward: snapshot.graph.onward_from(root) });
        }
        Ok(Self {
            snapshot,
            roots: known,
            entries: RefCell::default(),
            released_rotations: OnceCell::new(),
            adoption_list: OnceCell::new(),
            kept_class: Vec::new(),
        })
    }

    /// The commits in view, marked at every tagged one.
    pub fn graph(&self) -> &Ancestry {
        &self.snapshot.graph
    }

    /// Every tag on the commit, release or not.
    pub fn tags_on(&self, commit: Id) -> &[Arc<Tag>] {
        self.snapshot.tags_on(commit)
    }

    /// The commits up to this one that have a note, nearest first.
    pub fn noted_up_to(&self, commit: Id) -> Vec<Id> {
        self.snapshot.noted_up_to(commit)
    }

    /// Where settings, notes and facts are looked up.
    pub fn source(&self) -> &'s dyn Source {
        self.snapshot.source
    }

    /// Oldest first.
    pub fn roots(&self) -> impl DoubleEndedIterator<Item = Id> {
        self.roots.iter().map(|root| root.authority.root)
    }

    /// The root that new releases stand on.
    pub fn current_root(&self) -> Option<Id> {
        self.roots().next_back()
    }

    /// The newest root that the commit descends from.
    pub(super) fn root_before(&self, commit: Id) -> Option<Id> {
        let root = self.roots.iter().rev().find(|root| self.graph().contains(&root.onward, commit))?;
        Some(root.authority.root)
    }

    pub(super) fn is_newer_root(&self, root: Id, than: Id) -> bool {
        let position = |wanted| self.roots().position(|root| root == wanted);
        position(root) > position(than)
    }

    /// Whether authority from this root can govern the commit. A fresh root cuts off the older ones.
    pub(super) fn may_govern(&self, root: Id, commit: Id) -> bool {
        self.root_before(commit).is_none_or(|own| !self.is_newer_root(own, root))
    }

    /// `None` until the commit is settled. Every tagged commit is, once the history is loaded.
    pub fn entry(&self, commit: Id) -> Option<Arc<Entry>> {
        self.entries.borrow().get(&commit).cloned()
    }

    pub(super) fn insert(&self, entry: Arc<Entry>) {
        self.entries.borrow_mut().insert(entry.commit, entry);
    }

    /// To be called when the source has gained a record on this commit.
    pub fn forget(&self, commit: Id) {
        self.entries.borrow_mut().retain(|_, entry| entry.commit != commit && !entry.inherits_from(commit));
    }

    pub(super) fn authority(&self, commit: Id) -> Option<Arc<Authority>> {
        match self.roots.iter().find(|root| root.authority.root == commit) {
            Some(root) => Some(root.authority.clone()),
            None => self.entry(commit)?.authority.clone(),
        }
    }

    /// The commit, then each anchor back to its root.
    pub(super) fn links(&self, commit: Id) -> impl Iterator<Item = Id> {
        std::iter::successors(Some(commit), |&link| self.authority(link)?.anchor)
    }

    /// The entries of these tagged commits.
    pub(super) fn entries_at(&self, marks: impl IntoIterator<Item = Id>) -> impl Iterator<Item = Arc<Entry>> {
        marks.into_iter().filter_map(|mark| self.entry(mark))
    }

    /// Oldest first.
    pub(super) fn tagged(&self) -> impl Iterator<Item = Arc<Entry>> {
        self.entries_at(self.graph().marks().iter().copied())
    }

    /// Whether a tag of this name on this commit is a release, and no pre-release.
    pub(super) fn is_release(&self, pattern: &TagPattern, name: &str, commit: Id) -> bool {
        let keeps_class = self.kept_class.iter().any(|kept| kept.name == name && kept.commit == commit);
        if keeps_class { pattern.was_release(name) } else { pattern.is_release(name) }
    }

    /// The tagged commits that may be bumps of this one.
    pub(super) fn bumps_of(&self, commit: Id) -> impl Iterator<Item = Arc<Entry>> {
        self.entries_at(self.graph().marks_after(commit)).filter(move |entry| entry.inherits_from(commit))
    }

    /// Oldest first.
    pub fn releases(&self) -> Vec<Release> {
        self.tagged().flat_map(|entry| entry.releases.clone()).collect()
    }

    /// How to name the commit to a reader: by its first release, else as a root, else by its id.
    pub fn place(&self, commit: Id) -> Place {
        match self.entry(commit).and_then(|entry| entry.releases.first().cloned()) {
            Some(release) => Place::Tag(release.tag.name.clone()),
            None if self.roots().any(|root| root == commit) => Place::Root(commit),
            None => Place::Commit(commit),
        }
    }
}
