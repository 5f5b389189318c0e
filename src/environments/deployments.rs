//! What the entries about deployments add up to.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashMap;
use jiff::{SignedDuration, Timestamp};

use super::rules::UnmetRule;
use crate::digest::Digest;
use crate::record::events::{Destination, Ending, NewDeployment, Place};
use crate::record::sign_offs::CountedSignOff;
use crate::record::signers::Role;

/// A deployment that the ledger has admitted.
#[derive(Clone)]
pub struct Deployment {
    pub id: Digest,
    pub body: NewDeployment,
    pub signer: String,
    pub sign_offs: Vec<CountedSignOff>,
    pub basis: Basis,
    /// `None` until its command is heard from.
    pub ending: Option<Ending>,
}

/// Why the ledger admitted a deployment.
#[derive(Clone, PartialEq)]
pub enum Basis {
    /// It met all the environment's rules.
    Rules,
    /// The same code has run there before.
    GoingBack,
    /// A quorum of overrides excused these unmet rules.
    Overridden(Vec<UnmetRule>),
    /// It went ahead offline, and the ledger would have refused it.
    Unallowed(Vec<UnmetRule>),
}

/// How a deployment ended.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum DeploymentOutcome {
    Succeeded(Timestamp),
    Failed(Timestamp),
    NotHeardFrom,
}

impl Deployment {
    /// Its tag, or else the start of its commit's id.
    pub fn name(&self) -> String {
        self.body.release.clone().unwrap_or_else(|| crate::words::short(self.body.to.commit))
    }

    /// How the deployment ended. One that had no command to run succeeded when it was entered.
    pub fn outcome(&self) -> DeploymentOutcome {
        match &self.ending {
            Some(ending) if ending.succeeded => DeploymentOutcome::Succeeded(ending.time),
            Some(ending) => DeploymentOutcome::Failed(ending.time),
            None if self.body.has_command => DeploymentOutcome::NotHeardFrom,
            None => DeploymentOutcome::Succeeded(self.body.time),
        }
    }

    fn is_allowed(&self) -> bool {
        !matches!(self.basis, Basis::Unallowed(_))
    }
}

/// What one admitted entry adds.
pub enum Progress {
    SignedOff(Destination, Box<CountedSignOff>),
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
    /// How long each commit has run in each place, not counting a run that is still going on.
    ran: HashMap<Destination, SignedDuration>,
    /// Approvals, and the overrides that are still to be spent.
    sign_offs: HashMap<Destination, Vec<CountedSignOff>>,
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

    /// If the deployment has succeeded, makes it the one that runs, and ends the run of the one before it.
    fn note_success(&mut self, position: usize) {
        let deployment = self.all[position].clone();
        let DeploymentOutcome::Succeeded(time) = deployment.outcome() else { return };
        let to = &deployment.body.to;
        if let Some(replaced) = self.running(&to.place, None).filter(|replaced| replaced.is_allowed()).cloned() {
            let total = self.ran.entry(replaced.body.to.clone()).or_default();
            *total = total.saturating_add(running_for(&replaced, time));
        }
        // A deployment that broke the rules offline must not count as a step, nor as something to go back to.
        if deployment.is_allowed() {
            self.ran.entry(to.clone()).or_default();
        }
        self.successes.entry(to.place.clone()).or_default().push(position);
    }

    /// The deployment whose entry has this id.
    pub fn find(&self, id: Digest) -> Option<&Arc<Deployment>> {
        self.all.get(*self.positions.get(&id)?)
    }

    /// The places that anything has gone to.
    pub fn places(&self) -> impl Iterator<Item = &Place> {
        self.all.iter().map(|deployment| &deployment.body.to.place)
    }

    /// The deployment that runs in this place: the last that succeeded, or the last that had by `moment`.
    pub fn running(&self, place: &Place, moment: Option<Timestamp>) -> Option<&Arc<Deployment>> {
        let mut newest_first = self.successes.get(place)?.iter().rev().map(|&position| &self.all[position]);
        newest_first.find(|each| {
            moment.is_none_or(|at| matches!(each.outcome(), DeploymentOutcome::Succeeded(time) if time <= at))
        })
    }

    /// For how long in all this commit has run in that place. `None` if it never has, or only against the rules.
    pub fn time_run(&self, to: &Destination, now: Timestamp) -> Option<SignedDuration> {
        let earlier = *self.ran.get(to)?;
        let current = self.running(&to.place, None).filter(|each| each.body.to == *to && each.is_allowed());
        Some(earlier.saturating_add(current.map(|each| running_for(each, now)).unwrap_or_default()))
    }

    /// The sign-offs for this destination, oldest first. Their keys may have lost their roles since.
    pub fn sign_offs(&self, to: &Destination) -> &[CountedSignOff] {
        self.sign_offs.get(to).map_or(&[], Vec::as_slice)
    }
}

/// The time from the deployment's success to `until`. Two clocks may disagree, so it is kept from being negative.
fn running_for(deployment: &Deployment, until: Timestamp) -> SignedDuration {
    match deployment.outcome() {
        DeploymentOutcome::Succeeded(since) => until.duration_since(since).max(SignedDuration::ZERO),
        DeploymentOutcome::Failed(_) | DeploymentOutcome::NotHeardFrom => SignedDuration::ZERO,
    }
}
