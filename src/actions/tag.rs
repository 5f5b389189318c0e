//! Makes a release tag, and signs a release record for it if there is a key.

use std::path::PathBuf;
use std::sync::Arc;

use super::environment::Environment;
use super::failure::{Attempt, Outcome, retrying};
use super::view::{Focus, View};
use crate::digest::Digest;
use crate::error::{Error, Result};
use crate::record::key::KeySource;
use crate::record::signers::Role;
use crate::record::statement::Predicate;
use crate::trust::{self, Answer, Decision, History, Obstacle, Occasion, Pins, Proof, Tag, Target, assess};
use crate::words::inert;

pub struct Request {
    pub name: String,
    pub revision: String,
    pub key: Option<PathBuf>,
    pub trust: Vec<String>,
}

pub struct Tagged {
    pub decision: Arc<Decision>,
    pub release_record: ReleaseRecord,
}

/// Whether a release record was signed, and if not, why.
pub enum ReleaseRecord {
    Signed(Digest),
    PreRelease,
    NoKey,
    /// The key was found in one of the usual places, where it may be meant for another job.
    UnusableKey(Error),
}

pub fn create(environment: &Environment, request: &Request) -> Outcome<Tagged> {
    retrying(|| create_once(environment, request))
}

fn create_once(environment: &Environment, request: &Request) -> Outcome<Tagged> {
    let (repo, name) = (environment.repo()?, &request.name);
    repo.check_new_tag_name(name)?;
    let commit = repo.commit(&request.revision)?;
    let view = View::open(&repo, &Focus::on(commit, &request.trust))?;
    view.require_valid_signers(commit)?;
    let history = view.history()?;
    let attempt = Attempt::Tag(name.clone());
    let Some(project) = trust::release_of(&history, &*trust::settle(&history, commit)?, name)? else {
        let target = Target::commit(commit, None);
        return Err(attempt.refused(Some(&target), name_mismatch(&history, &target)?));
    };
    let tag = project.is_release.then(|| Arc::new(Tag::new(name, commit, "")));
    let target = Target { commit, project: project.name, tag };
    let prove = |is_signed| match assess(&history, target.clone(), Occasion::Tag { is_signed })?.answer {
        Answer::Releasable(proof) => Ok(proof),
        Answer::Stopped(mut obstacles) => Err(attempt.refused(Some(&target), obstacles.remove(0))),
    };
    let release_record = match environment.key_source(request.key.as_deref(), &repo)? {
        _ if !project.is_release => ReleaseRecord::PreRelease,
        None => ReleaseRecord::NoKey,
        Some(source) => match sign(environment, &view, &history, &prove(true)?, name, &source) {
            Ok(id) => ReleaseRecord::Signed(id),
            Err(error) if matches!(source, KeySource::Flag(_)) => return Err(error.into()),
            Err(error) => ReleaseRecord::UnusableKey(error),
        },
    };
    let release = match release_record {
        ReleaseRecord::Signed(id) => Some(id),
        _ => None,
    };
    let proof = prove(release.is_some())?;
    repo.create_tag(name, commit, &message(name, proof.decision(), &Pins { release, ..proof.pins() }))?;
    Ok(Tagged { decision: proof.decision().clone(), release_record })
}

fn name_mismatch(history: &History, target: &Target) -> Result<Obstacle> {
    Ok(match assess(history, target.clone(), Occasion::Check)?.terms {
        Some(terms) => Obstacle::NameMismatch { pattern: terms.tags.text.clone(), of: terms.criteria_name.clone() },
        None => Obstacle::NoSigners,
    })
}

/// The record goes in before the tag that names it, so a crash between the two harms nothing.
fn sign(
    environment: &Environment,
    view: &View,
    history: &History,
    proof: &Proof,
    name: &str,
    source: &KeySource,
) -> Result<Digest> {
    let key = source.load()?;
    if !proof.may_be_signed_by(history, &key.public.fingerprint) {
        return Err(Error::new(format!("the key {} is not one of the current signers", key.public.fingerprint))
            .next("Use a key that has any role, or none at all."));
    }
    let record = trust::draft_release(history, proof, name, environment.now)?;
    view.records.append(proof.decision().commit, Predicate::Release(record), &key)
}

/// Users' text is kept to one line each, so that it cannot pass for a trailer.
fn message(name: &str, decision: &Decision, pins: &Pins) -> String {
    let mut text = format!("Release {name}\n\nVerdict: {}\n", decision.outcome());
    for sign_off in &decision.sign_offs {
        let verb = if sign_off.role == Role::Approve { "Approved" } else { "Overridden" };
        text += &format!("{verb} by {}: {}\n", inert(&sign_off.signer), inert(&sign_off.record.body.reason));
    }
    format!("{text}\n{}", pins.to_trailers())
}
