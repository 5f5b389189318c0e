//! The entries about deployments. Nothing reaches an environment without what its terms asked for.

use jiff::Timestamp;

use super::admit::{admit_decision, entered_sign_off, require, signer_of};
use super::fault::Fault;
use super::state::State;
use crate::environments::{self, Basis, Deployment, DeploymentOutcome, Progress, UnmetRule};
use crate::record::entry::Entry;
use crate::record::events::{Destination, Ending, EnteredSignOff, NewDeployment, Place};
use crate::record::sign_offs::{CountedSignOff, count_people};
use crate::record::signers::Role;

pub(super) fn admit_sign_off(state: &State, entry: &Entry, new: &EnteredSignOff<Place>) -> Result<Progress, Fault> {
    let sign_off = entered_sign_off(state, entry, new)?;
    Ok(Progress::SignedOff(Destination { place: new.of.clone(), commit: new.commit }, Box::new(sign_off)))
}

/// The sign-offs that count for this code in that place, at that time.
pub fn sign_offs_for(state: &State, to: &Destination, time: Timestamp) -> Vec<CountedSignOff> {
    // Rule 1. Stops an approval by a key that has been removed since.
    let mut sign_offs = state.terms.still_counting(state.deployments.sign_offs(to));
    // Stops an override from excusing a freeze that its signer never saw.
    for freeze in state.freezes_on(Some(&to.place.environment), time) {
        sign_offs.retain(|each| each.role == Role::Approve || each.record.body.open_gates.contains(&freeze.gate_id()));
    }
    sign_offs
}

pub(super) fn admit_deployment(state: &State, entry: &Entry, new: &NewDeployment) -> Result<Progress, Fault> {
    let signer = signer_of(state, entry, Role::Deploy)?;
    let mut sign_offs = sign_offs_for(state, &new.to, new.time);
    sign_offs.retain(|sign_off| new.sign_offs.contains(&sign_off.record.id));
    let is_going_back = state.deployments.time_run(&new.to, new.time).is_some();
    let lacks = unmet_rules(state, entry, new, &sign_offs, is_going_back);

    let is_overridden =
        count_people(&sign_offs, Role::Override) >= state.terms.quorums(&new.to.place.project).overrides;
    let (excused, unmet): (Vec<_>, Vec<_>) =
        lacks.into_iter().partition(|lack| is_overridden && lack.can_be_overridden());
    let basis = if !unmet.is_empty() {
        if new.offline.is_none() {
            return Err(Fault::Undeployable(unmet));
        }
        // It has happened, so the audit must show it. It is no step towards anything.
        Basis::Unallowed(unmet)
    } else if is_going_back {
        Basis::GoingBack
    } else if excused.is_empty() {
        Basis::Rules
    } else {
        Basis::Overridden(excused)
    };
    let deployment = Deployment { id: entry.id, body: new.clone(), signer, sign_offs, basis, ending: None };
    Ok(Progress::Deployed(Box::new(deployment)))
}

/// All that stands in the way of the deployment, before overrides are counted.
fn unmet_rules(
    state: &State,
    entry: &Entry,
    new: &NewDeployment,
    sign_offs: &[CountedSignOff],
    is_going_back: bool,
) -> Vec<UnmetRule> {
    let Place { project, environment } = &new.to.place;
    let Some(rules) = state.terms.environment(&new.to.place) else { return vec![UnmetRule::NoSuchEnvironment] };
    // Stops withdrawn code everywhere, even where it has run before.
    if state.withdraws(new) {
        return vec![UnmetRule::Withdrawn];
    }
    // Stops one release's name from carrying other code in.
    let is_releasable = match (&new.release, new.decision) {
        (Some(name), _) => {
            state.release(name).is_some_and(|own| own.commit == new.to.commit && own.project == *project)
        }
        (None, _) if !rules.commits => return vec![UnmetRule::NotARelease],
        (None, Some(id)) => {
            admit_decision(state, entry, id, None).is_ok_and(|found| found.decision.body.project == *project)
        }
        (None, None) => is_going_back,
    };
    if !is_releasable {
        return vec![UnmetRule::NotReleasable];
    }
    // Going back to code that has run here must not wait for a freeze, a step or an approval.
    if is_going_back {
        return Vec::new();
    }
    let freezes = state.freezes_on(Some(environment), new.time).map(|freeze| UnmetRule::Frozen(freeze.body.clone()));
    freezes.chain(environments::lacks(rules, &state.deployments, new, sign_offs)).collect()
}

pub(super) fn admit_ending(state: &State, entry: &Entry, ending: &Ending) -> Result<Progress, Fault> {
    signer_of(state, entry, Role::Deploy)?;
    let started = state.deployments.find(ending.deployment).ok_or(Fault::NothingToAnswer)?;
    // Rule 2. Stops a failure from being called a success afterwards.
    require(started.outcome() == DeploymentOutcome::NotHeardFrom, Fault::CountedAlready)?;
    Ok(Progress::Deployed(Box::new(Deployment { ending: Some(ending.clone()), ..Deployment::clone(started) })))
}
