//! Answers a history's questions from git, and remembers the answers.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::{bump, settings};
use crate::bump::{Bumped, Listed, NoBump};
use crate::digest::Digest;
use crate::error::Result;
use crate::gates::{Baseline, Inputs};
use crate::progress;
use crate::record::envelope;
use crate::record::facts::FactsError;
use crate::record::key::Key;
use crate::record::note::{Note, lines};
use crate::record::notes::Notes;
use crate::record::peek::Peek;
use crate::record::public_key::KeyRing;
use crate::record::signers::Signers;
use crate::record::statement::{Predicate, RecordKind, Statement};
use crate::record::store::{self, Unsent};
use crate::repo::{Author, Id, Mailmap, Repo};
use crate::trust::{Rerun, Settings, Source, Tag};

/// The settings, records and facts of one repository.
pub struct Records<'r> {
    pub repo: &'r Repo,
    notes: Notes,
    ring: KeyRing,
    /// The release records of this clone whose tags were deleted before anyone else saw them.
    undone: HashSet<Digest>,
    folders: RefCell<HashMap<Id, Option<Id>>>,
    settings: RefCell<HashMap<Option<Id>, Arc<Settings>>>,
    opened: RefCell<HashMap<Id, Arc<Note>>>,
    changed: RefCell<HashMap<Id, Arc<BTreeSet<String>>>>,
    reruns: RefCell<HashMap<Digest, Result<Arc<Rerun>, FactsError>>>,
}

impl<'r> Records<'r> {
    /// The keys that `commits` list are the first to be tried on any signature.
    pub fn open<'t>(repo: &'r Repo, commits: &[Id], tags: impl Iterator<Item = &'t Tag>) -> Result<Self> {
        let mut undone: HashSet<_> = Unsent::of(repo).list().into_iter().collect();
        for pinned in tags.filter_map(|tag| tag.pins.release) {
            undone.remove(&pinned);
        }
        let mut records = Self {
            repo,
            notes: store::notes(repo)?,
            ring: KeyRing::default(),
            undone,
            folders: RefCell::default(),
            settings: RefCell::default(),
            opened: RefCell::default(),
            changed: RefCell::default(),
            reruns: RefCell::default(),
        };
        records.load_settings(commits)?;
        for settings in records.settings.get_mut().values() {
            add_keys(&mut records.ring, settings);
        }
        Ok(records)
    }

    fn load_settings(&self, commits: &[Id]) -> Result<()> {
        let folders = self.repo.map_parallel(commits, |repo, &commit| settings::folder_of(repo, commit));
        for (&commit, folder) in commits.iter().zip(folders) {
            self.folders.borrow_mut().insert(commit, folder?);
            self.settings(commit)?;
        }
        Ok(())
    }

    /// Checks the signatures in these commits' notes on every core, ahead of need.
    pub(super) fn load_notes(&self, commits: &[Id]) -> Result<()> {
        let mut wanted = commits.to_vec();
        wanted.retain(|commit| self.notes.has(*commit) && !self.opened.borrow().contains_key(commit));
        self.notes.supply(self.repo, wanted.iter().copied())?;
        let (notes, ring) = (&self.notes, &self.ring);
        progress::start(wanted.len() as u64);
        let opened = self.repo.map_parallel(&wanted, |repo, &commit| {
            progress::advance(1);
            open_note(repo, notes, commit, ring)
        });
        for (commit, note) in wanted.into_iter().zip(opened) {
            self.keep(commit, note?)?;
        }
        Ok(())
    }

    /// Decides these stored inputs again on every core, ahead of need.
    pub(super) fn load_reruns(&self, facts: &[Digest]) -> Result<()> {
        store::supply_facts(self.repo, facts)?;
        progress::start(facts.len() as u64);
        let reruns = self.repo.map_parallel(facts, |repo, &facts| {
            progress::advance(1);
            rerun(repo, facts)
        });
        self.reruns.borrow_mut().extend(facts.iter().copied().zip(reruns));
        Ok(())
    }

    fn keep(&self, commit: Id, mut note: Note) -> Result<Arc<Note>> {
        if note.has_unknown_key {
            note = open_note(self.repo, &self.notes, commit, &self.wider_ring(commit)?)?;
        }
        note.releases.retain(|signed| !self.undone.contains(&signed.id));
        let note = Arc::new(note);
        self.opened.borrow_mut().insert(commit, note.clone());
        Ok(note)
    }

    /// With the keys of the commit itself, and of the commits that its records name.
    fn wider_ring(&self, commit: Id) -> Result<KeyRing> {
        let mut commits = HashSet::from_iter([commit]);
        for peek in lines(&self.notes.text(self.repo, commit)?).filter_map(Peek::at) {
            commits.extend(peek.signers_commits().filter(|&named| self.repo.has_commit(named)));
        }
        let mut ring = self.ring.clone();
        for commit in commits {
            add_keys(&mut ring, &*self.settings(commit)?);
        }
        Ok(ring)
    }

    /// Signs a record and stores it. A history must then `forget` the commit.
    pub fn append(&self, commit: Id, predicate: Predicate, key: &Key) -> Result<Digest> {
        let mut note = Note::clone(&*self.note(commit)?);
        let statement = Statement::new(store::subject(self.repo, commit)?, predicate);
        let sealed = envelope::seal(&statement, key)?;
        if matches!(statement.predicate, Predicate::Release(_)) {
            Unsent::of(self.repo).add(sealed.id)?;
        }
        store::append(self.repo, commit, &sealed.line)?;
        note.add(sealed.id, key.public.fingerprint.clone(), statement.predicate);
        self.opened.borrow_mut().insert(commit, Arc::new(note));
        Ok(sealed.id)
    }
}

fn add_keys(ring: &mut KeyRing, settings: &Settings) {
    for key in settings.valid_signers().into_iter().flat_map(|signers| signers.keys()) {
        ring.entry(key.fingerprint.clone()).or_insert_with(|| key.clone());
    }
}

fn open_note(repo: &Repo, notes: &Notes, commit: Id, ring: &KeyRing) -> Result<Note> {
    if !notes.has(commit) {
        return Ok(Note::default());
    }
    Ok(Note::open(&notes.text(repo, commit)?, &store::subject(repo, commit)?, ring))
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

fn rerun(repo: &Repo, facts: Digest) -> Result<Arc<Rerun>, FactsError> {
    Ok(Arc::new(Rerun::of(&read_inputs(repo, facts)?)))
}

impl Source for Records<'_> {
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

    fn noted(&self) -> Vec<Id> {
        self.notes.commits().collect()
    }

    fn has_note(&self, commit: Id) -> bool {
        self.notes.has(commit)
    }

    fn note(&self, commit: Id) -> Result<Arc<Note>> {
        if let Some(note) = self.opened.borrow().get(&commit) {
            return Ok(note.clone());
        }
        self.keep(commit, open_note(self.repo, &self.notes, commit, &self.ring)?)
    }

    fn may_hold(&self, commit: Id, kind: RecordKind) -> Result<bool> {
        if let Some(note) = self.opened.borrow().get(&commit) {
            return Ok(note.holds(kind));
        }
        Ok(lines(&self.notes.text(self.repo, commit)?).filter_map(Peek::at).any(|peek| peek.kind == kind))
    }

    fn withdrawals_signed_by(&self, signers: &Signers) -> Result<Vec<Digest>> {
        let ring = signers.keys().map(|key| (key.fingerprint.clone(), key.clone())).collect();
        let mut found = Vec::new();
        self.notes.supply(self.repo, self.notes.commits())?;
        for commit in self.notes.commits() {
            for line in lines(&self.notes.text(self.repo, commit)?) {
                let Some(peek) = Peek::at(line).filter(|peek| peek.kind.is_withdrawal_or_lift()) else { continue };
                if envelope::open(line, &ring).is_ok() {
                    found.push(peek.id);
                }
            }
        }
        found.sort();
        found.dedup();
        Ok(found)
    }

    fn inputs(&self, facts: Digest) -> Result<Inputs, FactsError> {
        read_inputs(self.repo, facts)
    }

    fn rerun(&self, facts: Digest) -> Result<Arc<Rerun>, FactsError> {
        self.reruns.borrow_mut().entry(facts).or_insert_with(|| rerun(self.repo, facts)).clone()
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

    fn bump(&self, parent: Id, commit: Id, listed: &Listed) -> Result<Result<Vec<Bumped>, NoBump>> {
        bump::between(self.repo, parent, commit, listed)
    }
}
