//! Whether a check may be recorded, and with which key.

use super::checked::Preview;
use super::read::Reading;
use super::request::Request;
use crate::actions::bump::InCheckout;
use crate::actions::environment::Environment;
use crate::actions::failure::{Attempt, Failure, Outcome};
use crate::error::Error;
use crate::gates::Verdict;
use crate::record::key::{Key, KeySource};
use crate::repo::Repo;
use crate::trust::{self, Position, Recheck, Target, Terms, missing_records};
use crate::words::some_of;

/// The means to record, or the reason why the check is a preview.
pub enum Permit<'p> {
    Granted(Box<Grant<'p>>),
    Denied(Preview),
}

/// All that recording needs.
pub struct Grant<'p> {
    pub terms: &'p Terms,
    pub key: Key,
    pub signer: String,
    /// The commit is a release with this outcome, and anything worse than a go would count against it.
    only_for_go: Option<trust::Outcome>,
}

impl Permit<'_> {
    pub(super) fn for_verdict(self, verdict: Verdict) -> Self {
        match &self {
            Self::Granted(grant) if verdict >= Verdict::NeedsPerson => match grant.only_for_go {
                Some(outcome) => Self::Denied(Preview::AlreadyReleased(outcome)),
                None => self,
            },
            _ => self,
        }
    }
}

pub(super) fn permit<'p>(
    environment: &Environment,
    repo: &Repo,
    request: &Request,
    position: &'p Position,
    reading: &Reading,
) -> Outcome<Permit<'p>> {
    let Some(terms) = &position.terms else { return Ok(Permit::Denied(Preview::NoSigners)) };
    if let Some(preview) = preview_asked_for(request, position, terms, reading) {
        return Ok(Permit::Denied(preview));
    }
    let only_for_go = match position.recheck()? {
        Recheck::Free => None,
        Recheck::OnlyGo(outcome) => Some(outcome),
        Recheck::Needless(outcome) => return Ok(Permit::Denied(Preview::AlreadyReleased(outcome))),
    };
    let source = match environment.key_source(request.key.as_deref(), repo) {
        Ok(Some(source)) => source,
        Ok(None) => return Ok(Permit::Denied(Preview::NoKey)),
        Err(error) => return Ok(Permit::Denied(Preview::Failed(error.into()))),
    };
    let target = Target::commit(position.commit(), position.project.clone());
    if reading.modified.is_empty()
        && let Some(obstacle) = missing_records(position.history, position.commit(), terms)?
    {
        return Err(Attempt::Record.refused(Some(&target), obstacle));
    }
    match grant(position, terms, reading, &source) {
        Ok(grant) => Ok(Permit::Granted(Box::new(Grant { only_for_go, ..grant }))),
        // A pipeline that was handed a key must not pass without its record.
        Err(failure) if source.is_explicit() => Err(while_recording(failure)),
        Err(failure) => Ok(Permit::Denied(Preview::Failed(failure))),
    }
}

fn preview_asked_for(request: &Request, position: &Position, terms: &Terms, reading: &Reading) -> Option<Preview> {
    let has_triggers = reading.inputs.criteria.has_triggers()
        || terms.criteria.as_ref().is_some_and(|loaded| loaded.criteria.has_triggers());
    // Where the criteria file is merely modified, `grant` says so.
    let is_foreign = reading.committed.is_none() && (request.choice.criteria.is_some() || reading.modified.is_empty());
    if request.dry_run {
        Some(Preview::DryRun)
    } else if request.changed.is_some() {
        Some(Preview::ListedChanges)
    } else if !position.covers_last_release(has_triggers) {
        Some(Preview::NarrowSince)
    } else if is_foreign {
        Some(Preview::ForeignCriteria)
    } else {
        None
    }
}

fn grant<'p>(position: &Position, terms: &'p Terms, reading: &Reading, source: &KeySource) -> Outcome<Grant<'p>> {
    if !reading.modified.is_empty() {
        let mut cause = format!("tracked files are modified: {}", some_of(&reading.modified));
        if let InCheckout::Spoiled(fault) = &reading.bump {
            cause += &format!("; that is no version bump, because {fault}");
        }
        return Err(Error::new(cause).next("Commit or restore them.").into());
    }
    let key = source.load()?;
    let signer =
        position.decider(terms, &key.public.fingerprint).map_err(|obstacle| Attempt::Ask.refused(None, obstacle))?;
    Ok(Grant { terms, key, signer, only_for_go: None })
}

fn while_recording(mut failure: Failure) -> Failure {
    match &mut failure {
        Failure::Error(error) => error.causes.iter_mut().for_each(|cause| cause.insert_str(0, "cannot record: ")),
        Failure::Refused(refusal) => refusal.attempt = Attempt::Record,
    }
    failure
}
