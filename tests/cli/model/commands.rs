//! What the commands do, less git and the files. Each error is the code of the first obstacle.

use std::sync::Arc;

use release_gate::criteria::{self, Criteria};
use release_gate::digest::Digest;
use release_gate::evidence::{EvidenceKind, Selection, Tree};
use release_gate::gates::{self, Baseline, Changes, Inputs, Verdict};
use release_gate::kinds::{Collected, Facts};
use release_gate::record::signers::Role;
use release_gate::record::statement::{
    FORMAT, HashedPath, Lift, NamedCommit, Predicate, SignOff, Subject, Withdrawal, WithdrawalScope,
};
use release_gate::trust::{
    self, Assessment, Findings, Floating, History, Obstacle, Occasion, Pins, Position, ProjectName, Recheck, Signing,
    Tag, Target, assess,
};

use super::memory::{Memory, Repository, Shared, fingerprint};
use super::world::{Answer, Commit, Signature};
use crate::support::Scratch;

/// The hooks let such a tag pass, and `verify --all` leaves it out.
const NOT_A_RELEASE: &str = "not-a-release";

#[derive(Default)]
pub struct Check<'a> {
    pub commit: Commit,
    pub project: ProjectName,
    pub key: &'a str,
    /// As for `junit`.
    pub tests: &'a str,
    pub since: Option<Commit>,
    pub artifacts: Vec<Subject>,
}

pub struct Sign<'a> {
    pub signature: Signature,
    pub commit: Commit,
    pub project: ProjectName,
    pub key: &'a str,
    pub on_behalf_of: Option<&'a str>,
}

fn facts(tests: &str) -> Arc<Facts> {
    static KNOWN: Shared<String, Arc<Facts>> = Shared::new();
    KNOWN.get(tests.to_owned(), || {
        let (scratch, criteria, mut selection) = (Scratch::folder(), Criteria::default(), Selection::default());
        scratch.tests(tests);
        selection.add_pattern(&scratch.dir, EvidenceKind::Junit, "reports/*.xml").unwrap();
        let keys = criteria.for_reading(None);
        Arc::new(Collected::read(selection, &keys).into_facts(&scratch.dir, &Tree::default(), &keys).0)
    })
}

fn code(obstacle: &Obstacle) -> String {
    obstacle.code().to_owned()
}

fn answer(assessment: &Assessment) -> Answer {
    assessment.obstacles().first().map(code).map_or(Ok(()), Err)
}

pub fn assess_tag(history: &History, tag: &Tag, occasion: Occasion) -> Result<Assessment, String> {
    let entry = history.entry(tag.commit).unwrap();
    let release = entry.releases.iter().find(|release| release.tag.name == tag.name).ok_or(NOT_A_RELEASE)?;
    Ok(assess(history, release.clone().into(), occasion).unwrap())
}

pub fn verify(history: &History, tag: &Tag) -> Answer {
    answer(&assess_tag(history, tag, Occasion::Audit)?)
}

/// What the gates are given, as `check` gathers it.
fn inputs(position: &Position, tests: &str) -> Result<Inputs, String> {
    let own = &position.entry.settings;
    let (terms, signers) = position.terms.as_ref().zip(own.valid_signers()).ok_or("no-signers")?;
    let criteria = own.valid_criteria(&position.project).ok_or("no-criteria")?.criteria.clone();
    let mut anchor = position.anchor_for_gates().unwrap().unwrap();
    anchor.signer_changes = terms.anchor_keys.signers.changes_to(signers);
    let mut inputs =
        Inputs { criteria, facts: facts(tests), changes: Changes::Measured(Vec::new()), ..Inputs::default() };
    inputs.earlier.baseline = position.baseline().unwrap();
    if let Baseline::Found { inputs, facts, .. } = &mut inputs.earlier.baseline {
        *facts = position.history.source().inputs(*inputs).map_err(|_| "facts-missing")?.facts;
    }
    inputs.earlier.blocked = position.blocked();
    inputs.anchor = Some(anchor);
    Ok(inputs)
}

fn may_record(position: &Position, verdict: Verdict, key: &str) -> Answer {
    let is_wanted = match position.recheck().unwrap() {
        Recheck::Free => true,
        Recheck::OnlyGo(_) => verdict == Verdict::Go,
        Recheck::Needless(_) => false,
    };
    if !is_wanted || !position.covers_last_release(false) {
        return Err("preview".into());
    }
    let terms = position.terms.as_ref().unwrap();
    if let Some(obstacle) = trust::missing_records(position.history, position.commit(), terms).unwrap() {
        return Err(code(&obstacle));
    }
    position.decider(terms, &fingerprint(key)).map(drop).map_err(|obstacle| code(&obstacle))
}

impl Memory {
    pub fn check(&mut self, repository: &mut Repository, check: Check) -> Result<Verdict, String> {
        let id = self.commits[check.commit].id;
        let since = check.since.map(|since| NamedCommit { name: since.to_string(), commit: self.commits[since].id });
        let (verdict, drafted) = self.ask(repository, check.commit, |history| {
            let own = history.source().settings(id).unwrap();
            let pattern = own.tag_pattern(&check.project);
            let position = Position::find(history, id, &check.project, pattern, since).unwrap();
            let inputs = inputs(&position, check.tests)?;
            let decision = gates::decide(&inputs);
            may_record(&position, decision.verdict, check.key)?;
            let sha256 = own.valid_criteria(&check.project).unwrap().sha256;
            let criteria = HashedPath { path: criteria::PATH.into(), sha256 };
            let artifacts = check.artifacts;
            let found = Findings { inputs: &inputs, decision: &decision, criteria, label: None, artifacts };
            let draft = position.draft_decision(position.terms.as_ref().unwrap(), found).unwrap();
            Ok((decision.verdict, position.repeated(&draft).is_none().then_some((draft, inputs))))
        })?;
        if let Some((mut draft, inputs)) = drafted {
            draft.facts = self.store_facts(inputs);
            self.append(repository, id, check.key, Some(Predicate::Decision(Box::new(draft))));
        }
        Ok(verdict)
    }

    pub fn sign(&mut self, repository: &mut Repository, sign: Sign) -> Answer {
        let id = self.commits[sign.commit].id;
        let key = &fingerprint(sign.key);
        let signing = Signing { key, on_behalf_of: sign.on_behalf_of, reason: "Agreed.", now: Default::default() };
        let drafted = self.ask(repository, sign.commit, |history| {
            let assessment = trust::as_it_stands(history, &Target::commit(id, sign.project.clone())).unwrap();
            let sign_off = |role, predicate: fn(SignOff) -> Predicate| {
                let signable = trust::signable(history, &assessment, role).unwrap()?;
                let body = trust::draft_sign_off(history, &signable, &signing).unwrap()?;
                Ok(vec![(signable.decision.commit, predicate(body))])
            };
            let drafted = match sign.signature {
                Signature::Withdraw => trust::draft_withdrawal(history, &signing).map(|by| {
                    let scope = WithdrawalScope::Project(sign.project.clone());
                    vec![(id, Predicate::Withdrawal(Withdrawal { format: FORMAT, scope, by }))]
                }),
                Signature::Override if assessment.is_withdrawn() => trust::draft_lift(history, &signing).map(|by| {
                    let lift = |withdrawal| Predicate::Lift(Lift { format: FORMAT, withdrawal, by: by.clone() });
                    assessment.withdrawals().map(|each| (each.on, lift(each.record))).collect()
                }),
                Signature::Override => sign_off(Role::Override, Predicate::Override),
                Signature::Approve => sign_off(Role::Approve, Predicate::Approval),
            };
            drafted.map_err(|obstacle| code(&obstacle))
        })?;
        for (on, predicate) in drafted {
            self.append(repository, on, sign.key, Some(predicate));
        }
        Ok(())
    }

    pub fn status(&self, repository: &Repository, commit: Commit, project: &ProjectName) -> Answer {
        let id = self.commits[commit].id;
        self.ask(repository, commit, |history| answer(&trust::status(history, id, project).unwrap()))
    }

    /// Gives the id of the release record, if there is a key.
    pub fn tag(
        &mut self,
        repository: &mut Repository,
        name: &str,
        commit: Commit,
        key: Option<&str>,
    ) -> Result<Option<Digest>, String> {
        let id = self.commits[commit].id;
        let tag = Tag::new(name, id, "");
        let (pins, record) = self.ask(repository, commit, |history| {
            let entry = trust::settle(history, id).unwrap();
            let project = trust::release_of(history, &entry, name).unwrap().ok_or("name-mismatch")?;
            let target = Target { commit: id, project: project.name, tag: Some(Arc::new(tag.clone())) };
            let assessment = assess(history, target, Occasion::Tag { is_signed: key.is_some() }).unwrap();
            let trust::Answer::Releasable(proof) = &assessment.answer else {
                return Err(code(&assessment.obstacles()[0]));
            };
            if key.is_some_and(|key| !proof.may_be_signed_by(history, &fingerprint(key))) {
                return Err("unusable-key".into());
            }
            Ok((proof.pins(), trust::draft_release(history, proof, name, Default::default()).unwrap()))
        })?;
        let release = key.map(|key| self.append(repository, id, key, Some(Predicate::Release(record))));
        repository.tags.insert(name.to_owned(), Tag { pins: Pins { release, ..pins }, has_own_pins: true, ..tag });
        Ok(release)
    }

    /// What a hook says of `tag`, when it is among these that arrive in this repository.
    pub fn push(&self, mut repository: Repository, arriving: &[Tag], tag: &Tag) -> Answer {
        for tag in arriving {
            repository.tags.insert(tag.name.clone(), Tag { is_arriving: true, ..tag.clone() });
        }
        self.ask(&repository, self.main, |history| match trust::judge_floating(history, tag, None).unwrap() {
            Floating::No => answer(&assess_tag(history, tag, Occasion::Push)?),
            Floating::Over(release) => answer(&release),
            Floating::OverNothing => Err("floats-over-nothing".into()),
        })
    }
}
