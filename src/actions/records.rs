//! Answers a history's questions from git, and remembers the answers.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::{bump, settings};
use crate::bump::{BumpFault, BumpFiles, BumpedFile};
use crate::criteria::Criteria;
use crate::digest::Digest;
use crate::error::Result;
use crate::gates::{Baseline, Inputs};
use crate::kinds::Facts;
use crate::progress;
use crate::record::decode::About;
use crate::record::envelope;
use crate::record::facts::FactsError;
use crate::record::key::Key;
use crate::record::layout::FACTS;
use crate::record::note::{Note, lines};
use crate::record::notes::Notes;
use crate::record::peek::{Mention, Peek};
use crate::record::public_key::KeyRing;
use crate::record::statement::{Predicate, Statement};
use crate::record::store::{self, Blobs};
use crate::release::{HistorySource, Rerun, Settings};
use crate::repo::{Author, Id, Mailmap, Repo};

/// The settings, records and facts of one repository, as they were when it was opened.
pub struct Records<'r> {
    pub repo: &'r Repo,
    notes: Notes,
    /// The keys that are tried first on any signature. Being here gives a key no trust.
    ring: RefCell<KeyRing>,
    /// Each commit's `.release-gate` folder, if it has one.
    folders: RefCell<HashMap<Id, Option<Id>>>,
    /// Each commit's tree.
    trees: RefCell<HashMap<Id, Id>>,
    /// The settings, by the id of their folder. Commits that share one get the very same value.
    settings: RefCell<HashMap<Option<Id>, Arc<Settings>>>,
    /// The notes on commits, with their signatures checked.
    opened: RefCell<HashMap<Id, Arc<Note>>>,
    /// The notes on trees and on the root, whose records may be about any commit.
    filed: RefCell<HashMap<Id, Arc<Note>>>,
    /// The paths at which each commit differs from its parent.
    changed: RefCell<HashMap<Id, Arc<BTreeSet<String>>>>,
    /// The replays, by the hash of their facts.
    reruns: RefCell<HashMap<Digest, Result<Arc<Rerun>, FactsError>>>,
}

impl<'r> Records<'r> {
    /// Lists the notes, and reads none yet.
    pub fn open(repo: &'r Repo, ring: KeyRing) -> Result<Self> {
        Ok(Self {
            repo,
            notes: store::notes(repo)?,
            ring: RefCell::new(ring),
            folders: RefCell::default(),
            trees: RefCell::default(),
            settings: RefCell::default(),
            opened: RefCell::default(),
            filed: RefCell::default(),
            changed: RefCell::default(),
            reruns: RefCell::default(),
        })
    }

    /// Reads these commits' settings on every core, ahead of need.
    pub(super) fn load_settings(&self, commits: &[Id]) -> Result<()> {
        let folders = self.repo.map_parallel(commits, |repo, &commit| settings::folder_of(repo, commit));
        for (&commit, folder) in commits.iter().zip(folders) {
            self.folders.borrow_mut().insert(commit, folder?);
            self.settings(commit)?;
        }
        Ok(())
    }

    /// Adds the keys that these commits list to the ring.
    pub(super) fn learn_keys(&self, commits: &[Id]) -> Result<()> {
        self.load_settings(commits)?;
        for settings in self.settings.borrow().values() {
            add_keys(&mut self.ring.borrow_mut(), settings);
        }
        Ok(())
    }

    /// Checks the signatures in these commits' notes on every core, ahead of need.
    pub(super) fn load_notes(&self, commits: &[Id]) -> Result<()> {
        let wanted = self.fetch_unopened(commits)?;
        let (notes, ring) = (&self.notes, &self.ring.borrow().clone());
        progress::start(wanted.len() as u64);
        let opened = self.repo.map_parallel(&wanted, |repo, &commit| {
            progress::advance(1);
            open_text(repo, &notes.text(repo, commit)?, commit, ring)
        });
        for (commit, note) in wanted.into_iter().zip(opened) {
            self.remember_note(commit, note?)?;
        }
        Ok(())
    }

    /// Those of the commits that have a note which is not opened yet. Any that were left out are fetched.
    fn fetch_unopened(&self, commits: &[Id]) -> Result<Vec<Id>> {
        let mut unopened = commits.to_vec();
        unopened.retain(|commit| !self.opened.borrow().contains_key(commit));
        let noted = self.notes.noted_among(self.repo, &unopened)?;
        self.notes.fetch_missing(self.repo, &noted)?;
        Ok(noted)
    }

    /// Decides these stored inputs again on every core, ahead of need. It is quickest with the oldest first.
    pub(super) fn load_reruns(&self, facts: &[Digest]) -> Result<()> {
        store::fetch_missing_facts(self.repo, facts)?;
        progress::start(facts.len() as u64);
        let blobs = Blobs::open(self.repo, FACTS)?;
        let reruns = self.repo.with_object_cache().map_parallel_with(facts, |repo, previous, &facts| {
            progress::advance(1);
            rerun(repo, blobs, facts, previous)
        });
        self.reruns.borrow_mut().extend(facts.iter().copied().zip(reruns));
        Ok(())
    }

    fn remember_note(&self, commit: Id, mut note: Note) -> Result<Arc<Note>> {
        if note.has_unknown_key {
            note = self.open_widely(&self.text(commit)?, commit)?;
        }
        let note = Arc::new(note);
        self.opened.borrow_mut().insert(commit, note.clone());
        Ok(note)
    }

    /// The note on a commit or a tree, unread.
    pub(super) fn text(&self, object: Id) -> Result<Vec<u8>> {
        self.notes.text(self.repo, object)
    }

    /// The keys that are known so far.
    pub(super) fn ring(&self) -> KeyRing {
        self.ring.borrow().clone()
    }

    /// Opens the text of a note with the keys of the commit itself too, and of the commits that its records name.
    pub(super) fn open_widely(&self, text: &[u8], commit: Id) -> Result<Note> {
        let mut commits = HashSet::from_iter([commit]);
        for peek in lines(text).filter_map(Peek::at) {
            commits.extend(peek.signers_commits().filter(|&named| self.repo.has_commit(named)));
        }
        let mut ring = self.ring();
        for commit in commits {
            add_keys(&mut ring, &*self.settings(commit)?);
        }
        open_text(self.repo, text, commit, &ring)
    }

    /// The lines in the note on `object` that carry these records, with a signature that holds.
    pub(super) fn lines_of(&self, object: Id, ids: &[Digest]) -> Result<BTreeSet<Vec<u8>>> {
        let ring = self.ring.borrow();
        let carries_one =
            |line: &&[u8]| envelope::open(line, &ring).is_ok_and(|opened| ids.contains(&Digest::of(opened.payload)));
        Ok(lines(&self.text(object)?).filter(carries_one).map(<[u8]>::to_vec).collect())
    }

    /// Signs a record, and stores it on the commit and on `also_on`. Only a view that is opened afterwards has it.
    pub fn append(&self, commit: Id, also_on: Option<Id>, predicate: Predicate, key: &Key) -> Result<Digest> {
        let sealed = envelope::seal(&Statement::new(store::subject(self.repo, commit)?, predicate), key)?;
        store::append_to_each(self.repo, commit, also_on.as_slice(), &sealed.line)?;
        Ok(sealed.id)
    }

    /// Takes in the records that have been stored since. What was read of commits and facts is kept.
    pub(super) fn refresh(&mut self, ring: KeyRing) -> Result<()> {
        let mut notes = store::notes(self.repo)?;
        notes.keep_listings_of(&self.notes);
        // One that cannot be compared is read again, and that reports the error.
        let is_unchanged = |object: &Id, note: &mut Arc<Note>| {
            !note.has_unknown_key && self.notes.agrees_with(self.repo, &notes, *object).unwrap_or(false)
        };
        self.opened.get_mut().retain(is_unchanged);
        self.filed.get_mut().retain(is_unchanged);
        self.reruns.get_mut().retain(|_, rerun| rerun.is_ok());
        self.ring.get_mut().extend(ring);
        self.notes = notes;
        Ok(())
    }
}

fn add_keys(ring: &mut KeyRing, settings: &Settings) {
    for key in settings.valid_signers().into_iter().flat_map(|signers| signers.keys()) {
        ring.entry(key.fingerprint.clone()).or_insert_with(|| key.clone());
    }
}

fn about(repo: &Repo, commit: Id) -> Result<About> {
    Ok(About { commit, sha256: Digest::of(repo.object(commit)?) })
}

/// The text of the note on a commit, opened with these keys alone.
pub(super) fn open_text(repo: &Repo, text: &[u8], commit: Id, ring: &KeyRing) -> Result<Note> {
    if text.is_empty() {
        return Ok(Note::default());
    }
    Ok(Note::open(text, Some(about(repo, commit)?), ring))
}

/// Stored inputs, with the facts of their baseline.
pub(super) fn read_inputs(repo: &Repo, facts: Digest) -> Result<Inputs, FactsError> {
    let mut inputs: Inputs = store::read_facts(repo, facts)?;
    load_baseline(repo, &mut inputs.earlier.baseline)?;
    Ok(inputs)
}

pub(super) fn load_baseline(repo: &Repo, baseline: &mut Baseline) -> Result<(), FactsError> {
    if let Baseline::Found { inputs, facts, .. } = baseline {
        *facts = store::read_facts::<Inputs>(repo, *inputs)?.facts;
    }
    Ok(())
}

/// The facts of the inputs that were just decided again. They are mostly the baseline of the next.
struct Previous {
    inputs: Digest,
    facts: Arc<Facts>,
}

fn rerun(repo: &Repo, blobs: Blobs, digest: Digest, previous: &mut Option<Previous>) -> Result<Arc<Rerun>, FactsError> {
    let mut inputs: Inputs = blobs.read_facts(repo, digest)?;
    match (&mut inputs.earlier.baseline, previous.take()) {
        (Baseline::Found { inputs, facts, .. }, Some(previous)) if previous.inputs == *inputs => {
            *facts = previous.facts
        }
        (baseline, _) => load_baseline(repo, baseline)?,
    }
    *previous = Some(Previous { inputs: digest, facts: inputs.facts.clone() });
    Ok(Arc::new(Rerun::of(&inputs)))
}

impl HistorySource for Records<'_> {
    fn has_commit(&self, commit: Id) -> bool {
        self.repo.has_commit(commit)
    }

    fn about(&self, commit: Id) -> Result<About> {
        about(self.repo, commit)
    }

    fn tree(&self, commit: Id) -> Result<Id> {
        if let Some(&tree) = self.trees.borrow().get(&commit) {
            return Ok(tree);
        }
        let tree = self.repo.tree_of(commit)?;
        self.trees.borrow_mut().insert(commit, tree);
        Ok(tree)
    }

    fn parents(&self, commit: Id) -> Result<Vec<Id>> {
        Ok(self.repo.tree_and_parents(commit)?.1)
    }

    fn settings(&self, commit: Id) -> Result<Arc<Settings>> {
        let known = self.folders.borrow().get(&commit).copied();
        let folder = match known {
            Some(folder) => folder,
            None => settings::folder_of(self.repo, commit)?,
        };
        self.folders.borrow_mut().insert(commit, folder);
        if let Some(settings) = self.settings.borrow().get(&folder) {
            return Ok(settings.clone());
        }
        let settings = Arc::new(settings::in_folder(self.repo, folder)?);
        self.settings.borrow_mut().insert(folder, settings.clone());
        Ok(settings)
    }

    fn has_notes(&self) -> bool {
        !self.notes.is_empty()
    }

    fn noted(&self) -> Result<Vec<Id>> {
        self.notes.commits(self.repo)
    }

    fn note(&self, commit: Id) -> Result<Arc<Note>> {
        if let Some(note) = self.opened.borrow().get(&commit) {
            return Ok(note.clone());
        }
        let note = open_text(self.repo, &self.text(commit)?, commit, &self.ring.borrow())?;
        self.remember_note(commit, note)
    }

    fn filed(&self, object: Id) -> Result<Arc<Note>> {
        if let Some(note) = self.filed.borrow().get(&object) {
            return Ok(note.clone());
        }
        let note = Arc::new(Note::open(&self.text(object)?, None, &self.ring.borrow()));
        self.filed.borrow_mut().insert(object, note.clone());
        Ok(note)
    }

    fn with_withdrawals(&self, commits: &[Id]) -> Result<Vec<Id>> {
        let unopened = self.fetch_unopened(commits)?;
        let (notes, mention) = (&self.notes, Mention::of_withdrawals());
        let found = self.repo.map_parallel(&unopened, |repo, &commit| {
            Ok(mention.may_be_in(&notes.text(repo, commit)?).then_some(commit))
        });
        let mentioning: HashSet<_> = found.into_iter().filter_map(Result::transpose).collect::<Result<_>>()?;
        let may_hold_one = |commit: &Id| match self.opened.borrow().get(commit) {
            Some(note) => !note.withdrawals.is_empty() || !note.lifts.is_empty(),
            None => mentioning.contains(commit),
        };
        Ok(commits.iter().copied().filter(may_hold_one).collect())
    }

    fn inputs(&self, facts: Digest) -> Result<Inputs, FactsError> {
        read_inputs(self.repo, facts)
    }

    fn rerun(&self, facts: Digest) -> Result<Arc<Rerun>, FactsError> {
        self.reruns
            .borrow_mut()
            .entry(facts)
            .or_insert_with(|| rerun(self.repo, Blobs::open(self.repo, FACTS)?, facts, &mut None))
            .clone()
    }

    fn authors(&self, commits: &[Id]) -> Result<BTreeSet<Author>> {
        self.repo.authors(commits)
    }

    fn mailmap(&self, commit: Id) -> Result<Mailmap> {
        self.repo.mailmap(commit)
    }

    fn paths(&self, commit: Id) -> Result<Vec<String>> {
        let files = self.repo.files(self.repo.tree_of(commit)?)?;
        Ok(files.into_iter().map(|file| file.path).collect())
    }

    fn changed_paths(&self, parent: Id, commit: Id) -> Result<Arc<BTreeSet<String>>> {
        if let Some(known) = self.changed.borrow().get(&commit) {
            return Ok(known.clone());
        }
        let paths = Arc::new(self.repo.differing_paths(parent, commit)?);
        self.changed.borrow_mut().insert(commit, paths.clone());
        Ok(paths)
    }

    fn bump(&self, parent: Id, commit: Id, listed: &BumpFiles) -> Result<Result<Vec<BumpedFile>, BumpFault>> {
        bump::between(self.repo, parent, commit, listed)
    }

    fn stated_version(&self, commit: Id, criteria: &Criteria) -> Result<Option<Vec<u64>>> {
        bump::stated_version(self.repo, commit, criteria)
    }
}
