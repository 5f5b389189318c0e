//! What the entries about deployments add up to.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashMap;
use jiff::{SignedDuration, Timestamp};

use super::rules::Lack;
use crate::digest::Digest;
use crate::record::events::{Destination, Ending, NewDeployment, Place};
use crate::record::sign_offs::SignedOff;
use crate::record::signers::Role;

/// One that was entered.
#[derive(Clone)]
pub struct Deployment {
    pub id: Digest,
    pub body: NewDeployment,
    pub signer: String,
    pub sign_offs: Vec<SignedOff>,
    pub basis: Basis,
    /// `None` until its command is heard from.
    pub ending: Option<Ending>,
}

/// Why it was let in.
#[derive(Clone, PartialEq)]
pub enum Basis {
    Rules,
    /// The same code has run there before.
    GoingBack,
    Overridden(Vec<Lack>),
    /// It went ahead offline, and the ledger would have refused it.
    Unallowed(Vec<Lack>),
}

/// How it ended.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Outcome {
    Succeeded(Timestamp),
    Failed(Timestamp),
    NotHeardFrom,
}

impl Deployment {
    /// Its tag, or else the start of its commit's id.
    pub fn name(&self) -> String {
        self.body.release.clone().unwrap_or_else(|| crate::words::short(self.body.to.commit))
    }

    /// One with no command has succeeded.
    pub fn outcome(&self) -> Outcome {
        match &self.ending {
            Some(ending) if ending.succeeded => Outcome::Succeeded(ending.time),
            Some(ending) => Outcome::Failed(ending.time),
            None if self.body.has_command => Outcome::NotHeardFrom,
            None => Outcome::Succeeded(self.body.time),
        }
    }

    fn is_allowed(&self) -> bool {
        !matches!(self.basis, Basis::Unallowed(_))
    }
}

/// What one admitted entry adds.
pub enum Progress {
    SignedOff(Destination, Box<SignedOff>),
    /// A new deployment, or one that is known with its ending.
    Deployed(Box<Deployment>),
}

/// Every deployment, in the ledger's order.
#[derive(Clone, Default)]
pub struct Deployments {
    pub all: Vec<Arc<Deployment>>,
    positions: HashMap<Digest, usize>,
    /// The positions of those that succeeded, in the order in which they did.
    successes: BTreeMap<Place, Vec<usize>>,
    /// How long each ran until something else replaced it.
    ran: HashMap<Destination, SignedDuration>,
    /// Approvals, and the overrides that are still to be spent.
    sign_offs: HashMap<Destination, Vec<SignedOff>>,
}

impl Deployments {
    /// Takes in what the ledger admitted.
    pub fn apply(&mut self, progress: Progress) {
        let deployment: Arc<Deployment> = match progress {
            Progress::SignedOff(to, sign_off) => return self.sign_offs.entry(to).or_default().push(*sign_off),
            Progress::Deployed(deployment) => Arc::from(deployment),
        };
        let position = *self.positions.entry(deployment.id).or_insert(self.all.len());
        match self.all.get_mut(position) {
            Some(known) => *known = deployment,
            None => {
                // An override is good for one deployment.
                let waiting = self.sign_offs.entry(deployment.body.to.clone()).or_default();
                waiting
                    .retain(|each| each.role == Role::Approve || !deployment.body.sign_offs.contains(&each.record.id));
                self.all.push(deployment);
            }
        }
        self.note_success(position);
    }

    fn note_success(&mut self, position: usize) {
        let deployment = self.all[position].clone();
        let (Outcome::Succeeded(time), to) = (deployment.outcome(), &deployment.body.to) else { return };
        if let Some(replaced) = self.running(&to.place, None).filter(|replaced| replaced.is_allowed()).cloned() {
            let total = self.ran.entry(replaced.body.to.clone()).or_default();
            *total = total.saturating_add(running_for(&replaced, time));
        }
        if deployment.is_allowed() {
            self.ran.entry(to.clone()).or_default();
        }
        self.successes.entry(to.place.clone()).or_default().push(position);
    }

    /// By the id of its entry.
    pub fn find(&self, id: Digest) -> Option<&Arc<Deployment>> {
        self.all.get(*self.positions.get(&id)?)
    }

    /// The places that anything has gone to.
    pub fn places(&self) -> impl Iterator<Item = &Place> {
        self.all.iter().map(|deployment| &deployment.body.to.place)
    }

    /// The last that succeeded there, or that had by `moment`.
    pub fn running(&self, place: &Place, moment: Option<Timestamp>) -> Option<&Arc<Deployment>> {
        let mut newest_first = self.successes.get(place)?.iter().rev().map(|&position| &self.all[position]);
        newest_first
            .find(|each| moment.is_none_or(|at| matches!(each.outcome(), Outcome::Succeeded(time) if time <= at)))
    }

    /// How long this code has been what runs there, in all. `None` if it never was.
    pub fn time_run(&self, to: &Destination, now: Timestamp) -> Option<SignedDuration> {
        let earlier = *self.ran.get(to)?;
        let current = self.running(&to.place, None).filter(|each| each.body.to == *to && each.is_allowed());
        Some(earlier.saturating_add(current.map(|each| running_for(each, now)).unwrap_or_default()))
    }

    /// Oldest first. Their keys had their roles when they signed, and may have lost them since.
    pub fn sign_offs(&self, to: &Destination) -> &[SignedOff] {
        self.sign_offs.get(to).map_or(&[], Vec::as_slice)
    }
}

/// Two machines' clocks may disagree, so it is never less than nothing.
fn running_for(deployment: &Deployment, until: Timestamp) -> SignedDuration {
    match deployment.outcome() {
        Outcome::Succeeded(since) => until.duration_since(since).max(SignedDuration::ZERO),
        Outcome::Failed(_) | Outcome::NotHeardFrom => SignedDuration::ZERO,
    }
}
