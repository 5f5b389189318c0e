//! Whether a check may be recorded, and with which key.

use super::checked::Preview;
use super::read::Reading;
use super::request::Request;
use crate::actions::bump::InCheckout;
use crate::actions::environment::ProcessContext;
use crate::actions::failure::{ActionResult, Attempt, Failure};
use crate::error::Error;
use crate::ledger::Fault;
use crate::record::key::{Key, KeySource};
use crate::release::{Obstacle, Position, Target};
use crate::repo::{Id, Repo};
use crate::words::some_of;

/// The means to record, or the reason why the check is a preview.
pub enum Permit {
    Granted(Box<Grant>),
    Denied(Preview),
}

/// All that recording needs.
pub struct Grant {
    pub root: Id,
    pub key: Key,
    pub signer: String,
}

/// `unworkable` is what is wrong with the terms that the files would start or propose.
pub(super) fn permit(
    environment: &ProcessContext,
    repo: &Repo,
    request: &Request,
    position: &Position,
    reading: &Reading,
    unworkable: Option<Fault>,
) -> ActionResult<Permit> {
    let history = position.history;
    if history.source.settings(position.commit())?.signers.is_none() {
        return Ok(Permit::Denied(Preview::NoSigners));
    }
    if let Some(preview) = preview_asked_for(request, position, reading) {
        return Ok(Permit::Denied(preview));
    }
    if let Some(outcome) = position.already_released()? {
        return Ok(Permit::Denied(Preview::AlreadyReleased(outcome)));
    }
    let source = match environment.key_source(request.key.as_deref(), repo) {
        Ok(Some(source)) => source,
        Ok(None) => return Ok(Permit::Denied(Preview::NoKey)),
        Err(error) => return Ok(Permit::Denied(Preview::Failed(error.into()))),
    };
    // Nobody should be led to sign files that could never be agreed, or a decision that is made in vain.
    let obstacle = unworkable.map(Obstacle::NotAdmitted).or_else(|| position.unfetched());
    if let Some(obstacle) = obstacle.filter(|_| reading.modified.is_empty()) {
        let target = Target::commit(position.commit(), position.project.clone());
        return Err(Attempt::Record.refused(Some(&target), obstacle));
    }
    match grant(position, reading, &source) {
        Ok(grant) => Ok(Permit::Granted(Box::new(grant))),
        // A pipeline that was handed a key must not pass without its record.
        Err(failure) if source.is_explicit() => Err(while_recording(failure)),
        Err(failure) => Ok(Permit::Denied(Preview::Failed(failure))),
    }
}

fn preview_asked_for(request: &Request, position: &Position, reading: &Reading) -> Option<Preview> {
    // Where the criteria file is merely modified, `grant` says so.
    let is_foreign = reading.committed.is_none() && (request.choice.criteria.is_some() || reading.modified.is_empty());
    if request.dry_run {
        Some(Preview::DryRun)
    } else if request.changed.is_some() {
        Some(Preview::ListedChanges)
    } else if !position.covers_predecessor(reading.inputs.criteria.has_triggers()) {
        Some(Preview::NarrowSince)
    } else if is_foreign {
        Some(Preview::ForeignCriteria)
    } else {
        None
    }
}

fn grant(position: &Position, reading: &Reading, source: &KeySource) -> ActionResult<Grant> {
    if !reading.modified.is_empty() {
        let mut cause = format!("tracked files are modified: {}", some_of(&reading.modified));
        if let InCheckout::Spoiled(fault) = &reading.bump {
            cause += &format!("; that is no version bump, because {fault}");
        }
        return Err(Error::new(cause).next("Commit or restore them.").into());
    }
    let key = source.load()?;
    let refused = |obstacle| Attempt::Ask.refused(None, obstacle);
    let root = position.history.root().ok_or_else(|| refused(Obstacle::InvalidSigners))?;
    let signer = position.decider(&key.public.fingerprint)?.map_err(refused)?;
    Ok(Grant { root, key, signer })
}

fn while_recording(mut failure: Failure) -> Failure {
    match &mut failure {
        Failure::Error(error) => error.causes.iter_mut().for_each(|cause| cause.insert_str(0, "cannot record: ")),
        Failure::Refused(refusal) => refusal.attempt = Attempt::Record,
    }
    failure
}
