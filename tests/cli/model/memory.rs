//! Commits, records and facts as plain values, for `trust/` and `gates/` alone: no git, and no signatures to check.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::{Arc, LazyLock, Mutex};

use release_gate::bump::{Bumped, Cause, Listed, NoBump};
use release_gate::digest::Digest;
use release_gate::error::Result;
use release_gate::gates::Inputs;
use release_gate::record::facts::{FactsError, FactsFault};
use release_gate::record::note::{Note, Signed};
use release_gate::record::public_key::{Fingerprint, PublicKey};
use release_gate::record::signers::Signers;
use release_gate::record::statement::{Predicate, RecordKind};
use release_gate::repo::{Ancestry, Author, Id, Mailmap};
use release_gate::trust::{self, History, Rerun, Settings, Snapshot, Source, Tag, Viewpoint};

use super::world::Commit;
use crate::support::private_key;

/// Values that are slow to make, and the same in every history.
pub struct Shared<K, V>(LazyLock<Mutex<BTreeMap<K, V>>>);

impl<K: Ord, V: Clone> Shared<K, V> {
    pub const fn new() -> Self {
        Self(LazyLock::new(Mutex::default))
    }

    pub fn get(&self, key: K, make: impl FnOnce() -> V) -> V {
        if let Some(known) = self.0.lock().unwrap().get(&key) {
            return known.clone();
        }
        let made = make();
        self.0.lock().unwrap().entry(key).or_insert(made).clone()
    }
}

pub fn fingerprint(name: &str) -> Fingerprint {
    static KNOWN: Shared<String, Fingerprint> = Shared::new();
    KNOWN.get(name.to_owned(), || PublicKey::from_ssh(private_key(name).public_key()).unwrap().fingerprint)
}

#[derive(Clone)]
pub struct Record {
    pub commit: Id,
    pub key: Fingerprint,
    /// `None` is of an unknown kind.
    pub predicate: Option<Predicate>,
}

/// What one repository has. Each has every commit.
#[derive(Clone, Default)]
pub struct Repository {
    pub records: BTreeSet<Digest>,
    pub unsent: BTreeSet<Digest>,
    pub lost_facts: BTreeSet<Digest>,
    pub tags: BTreeMap<String, Tag>,
    /// What `--trust` names.
    pub trusted: Vec<Id>,
}

/// What is in a commit.
#[derive(Clone)]
pub struct Content {
    pub settings: Arc<Settings>,
    /// The one file that it changes, besides the settings.
    pub changed: String,
    pub author: String,
}

#[derive(Clone)]
pub struct Made {
    pub id: Id,
    parents: Vec<Id>,
    pub content: Content,
}

#[derive(Clone, Default)]
pub struct Memory {
    pub commits: Vec<Made>,
    numbers: HashMap<Id, Commit>,
    pub main: Commit,
    pub records: BTreeMap<Digest, Record>,
    facts: BTreeMap<Digest, (Arc<Inputs>, Arc<Rerun>)>,
}

impl Memory {
    pub fn commit(&mut self, parents: &[Commit], content: Content, is_on_main: bool) {
        let number = self.commits.len();
        let id = Id::from_hex(&Digest::of(format!("commit {number}")).to_string().as_bytes()[..40]).unwrap();
        let parents = parents.iter().map(|&parent| self.commits[parent].id).collect();
        self.commits.push(Made { id, parents, content });
        self.numbers.insert(id, number);
        if is_on_main {
            self.main = number;
        }
    }

    fn made(&self, commit: Id) -> &Made {
        &self.commits[self.numbers[&commit]]
    }

    pub fn append(&mut self, to: &mut Repository, commit: Id, key: &str, predicate: Option<Predicate>) -> Digest {
        let id = Digest::of(format!("record {}", self.records.len()));
        self.records.insert(id, Record { commit, key: fingerprint(key), predicate });
        to.records.insert(id);
        id
    }

    pub fn store_facts(&mut self, inputs: Inputs) -> Digest {
        let digest = Digest::of(format!("facts {}", self.facts.len()));
        let rerun = Rerun::of(&inputs);
        self.facts.insert(digest, (inputs.into(), rerun.into()));
        digest
    }

    /// Asks about the repository's history, from the point of view of this commit.
    pub fn ask<T>(
        &self,
        repository: &Repository,
        subject: Commit,
        question: impl for<'h> FnOnce(&'h History<'h>) -> Result<T, String>,
    ) -> Result<T, String> {
        let source = Notes { memory: self, repository, notes: self.notes_in(repository) };
        let marks: Vec<_> = repository.tags.values().map(|tag| tag.commit).collect();
        let branches: Vec<_> = self.commits.iter().map(|made| made.id).collect();
        let graph = Ancestry::build(&marks, &branches, |commit, parents| {
            parents.extend(&self.made(commit).parents);
            Ok(())
        });
        let viewpoint = Viewpoint {
            trusted: repository.trusted.clone(),
            subject: Some(self.commits[subject].id),
            default_branch: Some(self.commits[self.main].id),
        };
        let snapshot = Snapshot::new(&source, graph.unwrap(), repository.tags.values().cloned().collect(), viewpoint);
        match trust::load(snapshot).unwrap() {
            Ok(history) => question(&history),
            Err(_) => Err("rival-roots".into()),
        }
    }

    fn notes_in(&self, repository: &Repository) -> BTreeMap<Id, Arc<Note>> {
        let is_pinned = |id: &Digest| repository.tags.values().any(|tag| tag.pins.release == Some(*id));
        let mut notes = BTreeMap::<Id, Arc<Note>>::new();
        for &id in repository.records.iter().filter(|id| !repository.unsent.contains(id) || is_pinned(id)) {
            let Record { commit, key, predicate } = &self.records[&id];
            let note = Arc::make_mut(notes.entry(*commit).or_default());
            match predicate {
                Some(predicate) => note.add(id, key.clone(), predicate.clone()),
                None => note.not_understood.push(Signed { id, key: key.clone(), body: Arc::new(()) }),
            }
        }
        notes
    }
}

/// One repository's records, as a history reads them.
struct Notes<'m> {
    memory: &'m Memory,
    repository: &'m Repository,
    notes: BTreeMap<Id, Arc<Note>>,
}

impl Notes<'_> {
    fn facts(&self, digest: Digest) -> Result<&(Arc<Inputs>, Arc<Rerun>), FactsError> {
        if self.repository.lost_facts.contains(&digest) {
            return Err(FactsError::Faulty(digest, FactsFault::Missing));
        }
        Ok(&self.memory.facts[&digest])
    }
}

impl Source for Notes<'_> {
    fn settings(&self, commit: Id) -> Result<Arc<Settings>> {
        Ok(self.memory.made(commit).content.settings.clone())
    }

    fn changed_paths(&self, _: Id, commit: Id) -> Result<Arc<BTreeSet<String>>> {
        Ok(Arc::new([self.memory.made(commit).content.changed.clone()].into()))
    }

    /// What lies in the files is tested on its own.
    fn bump(&self, _: Id, commit: Id, listed: &Listed) -> Result<Result<Vec<Bumped>, NoBump>> {
        let path = &self.memory.made(commit).content.changed;
        if !listed.has(path) {
            return Ok(Err(NoBump::of_file(path, Cause::NotListed)));
        }
        Ok(Ok(vec![Bumped { path: path.clone(), versions: None }]))
    }

    fn noted(&self) -> Vec<Id> {
        self.notes.keys().copied().collect()
    }

    fn has_note(&self, commit: Id) -> bool {
        self.notes.contains_key(&commit)
    }

    fn note(&self, commit: Id) -> Result<Arc<Note>> {
        Ok(self.notes.get(&commit).cloned().unwrap_or_default())
    }

    fn may_hold(&self, commit: Id, kind: RecordKind) -> Result<bool> {
        Ok(self.notes.get(&commit).is_some_and(|note| note.holds(kind)))
    }

    fn withdrawals_signed_by(&self, signers: &Signers) -> Result<Vec<Digest>> {
        let mut found = Vec::new();
        for note in self.notes.values() {
            found.extend(note.withdrawals.iter().filter(|each| signers.find(&each.key).is_some()).map(|each| each.id));
            found.extend(note.lifts.iter().filter(|each| signers.find(&each.key).is_some()).map(|each| each.id));
        }
        Ok(found)
    }

    fn inputs(&self, facts: Digest) -> Result<Inputs, FactsError> {
        Ok(Inputs::clone(&self.facts(facts)?.0))
    }

    fn rerun(&self, facts: Digest) -> Result<Arc<Rerun>, FactsError> {
        Ok(self.facts(facts)?.1.clone())
    }

    fn authors(&self, commits: &[Id]) -> Result<BTreeSet<Author>> {
        let names = commits.iter().map(|&commit| &self.memory.made(commit).content.author);
        Ok(names.map(|name| Author::new(name, format!("{name}@example.com"))).collect())
    }

    fn mailmap(&self, _: Id) -> Result<Mailmap> {
        Ok(Mailmap::default())
    }

    fn paths(&self, _: Id) -> Result<Vec<String>> {
        Ok(Vec::new())
    }
}
