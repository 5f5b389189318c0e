//! Freezes. Their times are their signers' claims, so no clock is read.

use std::collections::BTreeSet;

use super::admit::signer_of;
use super::fault::Fault;
use super::state::State;
use crate::environments::Freeze;
use crate::record::entry::Entry;
use crate::record::events::{NewFreeze, Thaw};
use crate::record::signers::{Role, RoleHolder, SignerId};

/// Rule 1. Stopping is the safe side, so one approver may.
pub(super) fn admit_freeze(state: &State, entry: &Entry, new: &NewFreeze) -> Result<Freeze, Fault> {
    let signer = signer_of(state, entry, Role::Approve)?;
    let lifts_lacking = state.terms.highest_quorums().approvals;
    Ok(Freeze { id: entry.id, body: new.clone(), signer, lifted_by: Vec::new(), lifts_lacking })
}

/// Rule 1. Stops one of two people from letting through what the other has stopped.
pub(super) fn admit_thaw(state: &State, entry: &Entry, thaw: &Thaw) -> Result<Freeze, Fault> {
    let mut unlifted = state.freezes.iter().filter(|freeze| freeze.lifts_lacking > 0);
    let mut freeze = unlifted.find(|freeze| freeze.id == thaw.freeze).ok_or(Fault::NothingToAnswer)?.clone();
    // Someone who has lost the role since no longer counts towards the quorum.
    freeze.lifted_by.retain(|name| state.terms.signers.allows(RoleHolder::Name(name), Role::Approve));
    freeze.lifted_by.push(signer_of(state, entry, Role::Approve)?);
    let people: BTreeSet<_> = freeze.lifted_by.iter().map(|name| SignerId::of(name)).collect();
    freeze.lifts_lacking = state.terms.highest_quorums().approvals.saturating_sub(people.len());
    Ok(freeze)
}
