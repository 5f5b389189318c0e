//! Makes a release tag, and signs a release record for it if there is a key.

use std::path::PathBuf;
use std::sync::Arc;

use super::message::message;
use super::version::wrong_version;
use crate::actions::environment::Environment;
use crate::actions::failure::{Attempt, Outcome, retrying};
use crate::actions::view::{Focus, View};
use crate::digest::Digest;
use crate::error::{Error, Result};
use crate::record::key::KeySource;
use crate::record::statement::Predicate;
use crate::repo::Id;
use crate::trust::{self, Answer, Decision, History, Obstacle, Occasion, Pins, Proof, Tag, Target, assess};

/// The tag to make. `key` and `trust` are the values of those flags.
pub struct Request {
    pub name: String,
    pub revision: String,
    /// Release notes, or nothing.
    pub notes: String,
    pub key: Option<PathBuf>,
    pub trust: Vec<String>,
}

/// The tag that was made, and the decision that it rests on.
pub struct Tagged {
    /// The decision's, or a version bump of that.
    pub commit: Id,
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

/// Tags the commit in this clone, if it is releasable and the version fits. It pushes nothing.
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
    let wrong_version = wrong_version(&repo, &history, commit, &project, name)?;
    let tag = project.is_release.then(|| Arc::new(Tag::new(name, commit, "")));
    let target = Target { commit, project: project.name, tag };
    let prove = |is_signed| match assess(&history, target.clone(), Occasion::Tag { is_signed })?.answer {
        Answer::Releasable(proof) => match wrong_version.clone() {
            Some(obstacle) => Err(attempt.refused(Some(&target), obstacle)),
            None => Ok(proof),
        },
        Answer::Stopped(mut obstacles) => Err(attempt.refused(Some(&target), obstacles.remove(0))),
    };
    let release_record = match environment.key_source(request.key.as_deref(), &repo) {
        _ if !project.is_release => ReleaseRecord::PreRelease,
        Err(error) => ReleaseRecord::UnusableKey(error),
        Ok(None) => ReleaseRecord::NoKey,
        Ok(Some(source)) => match sign(environment, &view, &history, &prove(true)?, name, &source) {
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
    let pins = Pins { release, ..proof.pins() };
    repo.create_tag(name, commit, &message(name, &request.notes, &proof, &pins))?;
    Ok(Tagged { commit, decision: proof.decision().clone(), release_record })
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
    view.records.append(proof.commit(), Predicate::Release(record), &key)
}
