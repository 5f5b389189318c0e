//! The model's world on `trust/` and `gates/` alone: no git, and no signatures to check.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::{Arc, LazyLock, Mutex};

use release_gate::bump::{Bumped, Cause, Listed, NoBump};
use release_gate::criteria::{self, Criteria};
use release_gate::digest::Digest;
use release_gate::error::Result;
use release_gate::evidence::EvidenceKind;
use release_gate::evidence::{Selection, Tree};
use release_gate::gates::{self, Baseline, Changes, Inputs, Verdict};
use release_gate::kinds::Collected;
use release_gate::kinds::Facts;
use release_gate::record::facts::FactsError;
use release_gate::record::note::{Note, Signed};
use release_gate::record::public_key::{Fingerprint, PublicKey};
use release_gate::record::signers::{self, Role, Signers};
use release_gate::record::statement::{
    FORMAT, HashedPath, Lift, Predicate, RecordKind, SignOff, Withdrawal, WithdrawalScope,
};
use release_gate::repo::{Ancestry, Author, Id, Mailmap};
use release_gate::trust::{
    self, Assessment, Findings, History, Obstacle, Occasion, Pins, Position, Recheck, Rerun, Settings, Signing,
    Snapshot, Source, Tag, Target, Viewpoint, assess,
};

use super::world::{Answer, Commit, Setup, Signature, Site, World};
use crate::support::{Scratch, private_key};

/// Values that are slow to make, and the same in every history.
struct Shared<K, V>(LazyLock<Mutex<BTreeMap<K, V>>>);

impl<K: Ord, V: Clone> Shared<K, V> {
    const fn new() -> Self {
        Self(LazyLock::new(Mutex::default))
    }

    fn get(&self, key: K, make: impl FnOnce() -> V) -> V {
        if let Some(known) = self.0.lock().unwrap().get(&key) {
            return known.clone();
        }
        let made = make();
        self.0.lock().unwrap().entry(key).or_insert(made).clone()
    }
}

fn fingerprint(name: &str) -> Fingerprint {
    static KNOWN: Shared<String, Fingerprint> = Shared::new();
    KNOWN.get(name.to_owned(), || PublicKey::from_ssh(private_key(name).public_key()).unwrap().fingerprint)
}

fn settings(setup: Setup) -> Arc<Settings> {
    static KNOWN: Shared<Setup, Arc<Settings>> = Shared::new();
    let file = |path: &str, text: String| criteria::Source { path: path.into(), bytes: text.into() };
    KNOWN.get(setup, || {
        let files = [file(criteria::PATH, setup.criteria().to_string()), file(signers::PATH, setup.signers_file())];
        Arc::new(Settings::parse(&files, None))
    })
}

fn facts(tests: &'static str) -> Arc<Facts> {
    static KNOWN: Shared<&str, Arc<Facts>> = Shared::new();
    KNOWN.get(tests, || {
        let (scratch, criteria, mut selection) = (Scratch::folder(), Criteria::default(), Selection::default());
        scratch.tests(tests);
        selection.add_pattern(&scratch.dir, EvidenceKind::Junit, "reports/*.xml").unwrap();
        Arc::new(
            Collected::read(selection, &criteria.for_reading(None))
                .into_facts(&scratch.dir, &Tree::default(), &criteria.for_reading(None))
                .0,
        )
    })
}

struct Record {
    commit: Id,
    key: Fingerprint,
    /// `None` is of an unknown kind.
    predicate: Option<Predicate>,
}

#[derive(Clone, Default)]
struct Repository {
    records: BTreeSet<Digest>,
    unsent: BTreeSet<Digest>,
    tags: BTreeMap<String, Tag>,
}

struct Made {
    id: Id,
    parents: Vec<Id>,
    settings: Arc<Settings>,
    changed: &'static str,
}

#[derive(Default)]
pub struct InMemory {
    commits: Vec<Made>,
    numbers: HashMap<Id, Commit>,
    main: Commit,
    records: BTreeMap<Digest, Record>,
    facts: BTreeMap<Digest, (Inputs, Arc<Rerun>)>,
    sites: BTreeMap<Site, Repository>,
}

/// One repository's records, as a history reads them.
struct Notes<'w> {
    world: &'w InMemory,
    notes: BTreeMap<Id, Arc<Note>>,
}

impl Source for Notes<'_> {
    fn settings(&self, commit: Id) -> Result<Arc<Settings>> {
        Ok(self.world.made(commit).settings.clone())
    }

    fn changed_paths(&self, _: Id, commit: Id) -> Result<Arc<BTreeSet<String>>> {
        Ok(Arc::new([self.world.made(commit).changed.to_owned()].into()))
    }

    /// What lies in the files is tested on its own.
    fn bump(&self, _: Id, commit: Id, listed: &Listed) -> Result<Result<Vec<Bumped>, NoBump>> {
        let path = self.world.made(commit).changed;
        Ok(if listed.has(path) { Ok(Vec::new()) } else { Err(NoBump::of_file(path, Cause::NotListed)) })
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
        Ok(self.world.facts[&facts].0.clone())
    }

    fn rerun(&self, facts: Digest) -> Result<Arc<Rerun>, FactsError> {
        Ok(self.world.facts[&facts].1.clone())
    }

    fn authors(&self, _: &[Id]) -> Result<BTreeSet<Author>> {
        Ok(BTreeSet::new())
    }

    fn mailmap(&self, _: Id) -> Result<Mailmap> {
        Ok(Mailmap::default())
    }

    fn paths(&self, _: Id) -> Result<Vec<String>> {
        Ok(Vec::new())
    }
}

fn code(obstacle: &Obstacle) -> String {
    obstacle.code().to_owned()
}

fn answer(assessment: &Assessment) -> Answer {
    assessment.obstacles().first().map(code).map_or(Ok(()), Err)
}

fn assess_tag(history: &History, tag: &Tag, occasion: Occasion) -> Assessment {
    let entry = history.entry(tag.commit).unwrap();
    let release = entry.releases.iter().find(|release| release.tag.name == tag.name).unwrap();
    assess(history, release.clone().into(), occasion).unwrap()
}

impl InMemory {
    fn made(&self, commit: Id) -> &Made {
        &self.commits[self.numbers[&commit]]
    }

    fn site(&mut self, site: Site) -> &mut Repository {
        self.sites.entry(site).or_default()
    }

    /// Asks about the repository's history, from the point of view of this commit.
    fn ask<T>(
        &self,
        repository: &Repository,
        subject: Commit,
        question: impl for<'h> FnOnce(&'h History<'h>) -> T,
    ) -> T {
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
        let source = Notes { world: self, notes };
        let (subject, main) = (self.commits[subject].id, self.commits[self.main].id);
        let marks: Vec<_> = repository.tags.values().map(|tag| tag.commit).collect();
        let branches: Vec<_> = self.commits.iter().map(|made| made.id).collect();
        let graph = Ancestry::build(&marks, &branches, |commit, parents| {
            parents.extend(&self.made(commit).parents);
            Ok(())
        });
        let viewpoint = Viewpoint { trusted: Vec::new(), subject: Some(subject), default_branch: Some(main) };
        let snapshot = Snapshot::new(&source, graph.unwrap(), repository.tags.values().cloned().collect(), viewpoint);
        let Ok(history) = trust::load(snapshot).unwrap() else { panic!("rival roots") };
        question(&history)
    }

    fn ask_at<T>(&mut self, site: Site, subject: Commit, question: impl for<'h> FnOnce(&'h History<'h>, Id) -> T) -> T {
        self.site(site);
        self.ask(&self.sites[&site], subject, |history| question(history, self.commits[subject].id))
    }

    fn append(&mut self, site: Site, commit: Commit, key: &str, predicate: Option<Predicate>) -> Digest {
        let id = Digest::of(format!("record {}", self.records.len()));
        self.records.insert(id, Record { commit: self.commits[commit].id, key: fingerprint(key), predicate });
        self.site(site).records.insert(id);
        id
    }

    /// With these tags arriving in this repository.
    fn assess_push(&self, mut repository: Repository, arriving: &[Tag], tag: &Tag) -> Assessment {
        for tag in arriving {
            repository.tags.insert(tag.name.clone(), Tag { is_arriving: true, ..tag.clone() });
        }
        self.ask(&repository, self.main, |history| assess_tag(history, tag, Occasion::Push))
    }

    fn may_send(&self, site: Site, id: Digest) -> bool {
        let Some(Predicate::Release(record)) = &self.records[&id].predicate else { return true };
        let (own, theirs) = (&self.sites[&site], &self.sites[&Site::Server]);
        let Some(tag) = own.tags.get(&record.tag).filter(|tag| tag.pins.allows_release_record(id)) else {
            return false;
        };
        let unpushed =
            own.tags.values().filter(|tag| tag.pins.release.is_some() && !theirs.tags.contains_key(&tag.name));
        let assessment = self.assess_push(own.clone(), &unpushed.cloned().collect::<Vec<_>>(), tag);
        assessment.is_releasable() || theirs.tags.contains_key(&tag.name)
    }
}

/// What the gates are given, as `check` gathers it.
fn inputs(position: &Position, tests: &'static str) -> Inputs {
    let own = &position.entry.settings;
    let terms = position.terms.as_ref().unwrap();
    let mut anchor = position.anchor_for_gates().unwrap().unwrap();
    anchor.signer_changes = terms.anchor_keys.signers.changes_to(own.valid_signers().unwrap());
    let criteria = own.valid_criteria(&None).unwrap().criteria.clone();
    let mut inputs =
        Inputs { criteria, facts: facts(tests), changes: Changes::Measured(Vec::new()), ..Inputs::default() };
    inputs.earlier.baseline = position.baseline().unwrap();
    if let Baseline::Found { inputs, facts, .. } = &mut inputs.earlier.baseline {
        *facts = position.history.source().inputs(*inputs).unwrap().facts;
    }
    inputs.earlier.blocked = position.blocked();
    inputs.anchor = Some(anchor);
    inputs
}

impl World for InMemory {
    fn commit(&mut self, parents: &[Commit], setup: Setup, is_on_main: bool, changed: &'static str) {
        let number = self.commits.len();
        let id = Id::from_hex(&Digest::of(format!("{number} {setup:?}")).to_string().as_bytes()[..40]).unwrap();
        let parents = parents.iter().map(|&parent| self.commits[parent].id).collect();
        self.commits.push(Made { id, parents, settings: settings(setup), changed });
        self.numbers.insert(id, number);
        self.main = if is_on_main { number } else { self.main };
    }

    fn check(&mut self, site: Site, commit: Commit, key: &str, tests: &'static str) -> Answer {
        let drafted = self.ask_at(site, commit, |history, id| {
            let own = history.source().settings(id).unwrap();
            let position = Position::find(history, id, &None, own.tag_pattern(&None), None).unwrap();
            let terms = position.terms.as_ref().unwrap();
            let inputs = inputs(&position, tests);
            let decision = gates::decide(&inputs);
            match position.recheck().unwrap() {
                Recheck::Free => {}
                Recheck::OnlyGo(_) if decision.verdict == Verdict::Go => {}
                Recheck::OnlyGo(_) | Recheck::Needless(_) => return Err("preview".to_owned()),
            }
            trust::missing_records(history, id, terms).unwrap().as_ref().map(code).map_or(Ok(()), Err)?;
            position.decider(terms, &fingerprint(key)).map_err(|obstacle| code(&obstacle))?;
            let criteria =
                HashedPath { path: criteria::PATH.into(), sha256: own.valid_criteria(&None).unwrap().sha256 };
            let found = Findings { inputs: &inputs, decision: &decision, criteria, label: None, artifacts: Vec::new() };
            let draft = position.draft_decision(terms, found).unwrap();
            Ok(position.repeated(&draft).is_none().then_some((draft, inputs)))
        })?;
        if let Some((mut draft, inputs)) = drafted {
            draft.facts = Digest::of(format!("facts {}", self.facts.len()));
            let rerun = Arc::new(Rerun::of(&inputs));
            self.facts.insert(draft.facts, (inputs, rerun));
            self.append(site, commit, key, Some(Predicate::Decision(Box::new(draft))));
        }
        Ok(())
    }

    fn sign(&mut self, site: Site, signature: Signature, commit: Commit, key: &str) -> Answer {
        let signing =
            Signing { key: &fingerprint(key), on_behalf_of: None, reason: "Agreed.", now: Default::default() };
        let drafted = self.ask_at(site, commit, |history, id| {
            let assessment = trust::as_it_stands(history, &Target::commit(id, None)).unwrap();
            let sign_off = |role, predicate: fn(SignOff) -> Predicate| {
                let signable = trust::signable(history, &assessment, role).unwrap()?;
                let body = trust::draft_sign_off(history, &signable, &signing).unwrap()?;
                Ok(vec![(signable.decision.commit, predicate(body))])
            };
            match signature {
                Signature::Withdraw => {
                    let (scope, by) = (WithdrawalScope::EveryProject, trust::draft_withdrawal(history, &signing)?);
                    Ok(vec![(id, Predicate::Withdrawal(Withdrawal { format: FORMAT, scope, by }))])
                }
                Signature::Override if assessment.is_withdrawn() => {
                    let by = trust::draft_lift(history, &signing)?;
                    let lift = |withdrawal| Predicate::Lift(Lift { format: FORMAT, withdrawal, by: by.clone() });
                    Ok(assessment.withdrawals().map(|each| (each.on, lift(each.record))).collect())
                }
                Signature::Override => sign_off(Role::Override, Predicate::Override),
                Signature::Approve => sign_off(Role::Approve, Predicate::Approval),
            }
        });
        for (on, predicate) in drafted.map_err(|obstacle| code(&obstacle))? {
            self.append(site, self.numbers[&on], key, Some(predicate));
        }
        Ok(())
    }

    fn status(&mut self, site: Site, commit: Commit) -> Answer {
        self.ask_at(site, commit, |history, id| answer(&trust::status(history, id, &None).unwrap()))
    }

    fn tag(&mut self, site: Site, name: &str, commit: Commit, key: Option<&str>) -> Answer {
        let mut tag = Tag::new(name, self.commits[commit].id, "");
        let (pins, record) = self.ask_at(site, commit, |history, id| {
            let target = Target { tag: Some(Arc::new(tag.clone())), ..Target::commit(id, None) };
            let assessment = assess(history, target, Occasion::Tag { is_signed: key.is_some() }).unwrap();
            let trust::Answer::Releasable(proof) = &assessment.answer else {
                return Err(code(&assessment.obstacles()[0]));
            };
            if key.is_some_and(|key| !proof.may_be_signed_by(history, &fingerprint(key))) {
                return Err("unusable-key".into());
            }
            Ok((proof.pins(), trust::draft_release(history, proof, name, Default::default()).unwrap()))
        })?;
        let release = key.map(|key| self.append(site, commit, key, Some(Predicate::Release(record))));
        tag.pins = Pins { release, ..pins };
        tag.has_own_pins = true;
        self.site(site).unsent.extend(release);
        self.site(site).tags.insert(name.to_owned(), tag);
        Ok(())
    }

    fn tag_by_hand(&mut self, site: Site, name: &str, commit: Commit) {
        let tag = Tag::new(name, self.commits[commit].id, "");
        self.site(site).tags.insert(name.to_owned(), tag);
    }

    fn delete_tag(&mut self, site: Site, name: &str) {
        self.site(site).tags.remove(name);
    }

    fn fetch(&mut self, site: Site) {
        let server = self.site(Site::Server).clone();
        self.site(site).records.extend(server.records);
        self.site(site).tags.extend(server.tags);
    }

    fn sync(&mut self, site: Site) -> bool {
        self.fetch(site);
        let lacking = self.sites[&site].records.difference(&self.sites[&Site::Server].records);
        let sent: Vec<_> = lacking.copied().filter(|&id| self.may_send(site, id)).collect();
        self.site(site).unsent.retain(|id| !sent.contains(id));
        self.site(Site::Server).records.extend(&sent);
        !sent.is_empty()
    }

    fn may_push(&mut self, site: Site, name: &str) -> Answer {
        let tag = &self.sites[&site].tags[name];
        answer(&self.assess_push(self.sites[&site].clone(), std::slice::from_ref(tag), tag))
    }

    fn push(&mut self, site: Site, name: &str) -> Answer {
        let tag = self.sites[&site].tags[name].clone();
        answer(&self.assess_push(self.sites[&Site::Server].clone(), std::slice::from_ref(&tag), &tag))?;
        self.site(Site::Server).tags.insert(name.to_owned(), tag);
        Ok(())
    }

    fn audit(&mut self, site: Site) -> BTreeMap<String, Answer> {
        let repository = &self.sites[&site];
        self.ask(repository, self.main, |history| {
            let audit = |tag: &Tag| (tag.name.clone(), answer(&assess_tag(history, tag, Occasion::Audit)));
            repository.tags.values().map(audit).collect()
        })
    }

    fn clone_afresh(&mut self, site: Site) {
        *self.site(site) = self.sites[&Site::Server].clone();
    }

    fn smuggle(&mut self, from: Site, to: Site, name: &str) {
        let from = self.sites[&from].clone();
        self.site(to).records.extend(from.records);
        self.site(to).tags.insert(name.to_owned(), from.tags[name].clone());
    }

    fn sign_unknown(&mut self, site: Site, commit: Commit, key: &str) {
        self.append(site, commit, key, None);
    }
}
