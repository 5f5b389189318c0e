//! What an environment's criteria ask of a deployment.

use jiff::SignedDuration;

use super::deployments::Deployments;
use crate::criteria::environments::Environment;
use crate::record::events::{Destination, NewDeployment, NewFreeze, Place};
use crate::record::quorum;
use crate::record::sign_offs::CountedSignOff;

/// Something that stands between some code and an environment.
#[derive(Debug, Clone, PartialEq)]
pub enum UnmetRule {
    NoSuchEnvironment,
    /// It is no release, and the environment takes no commits.
    NotARelease,
    /// The release is not in the ledger, or the commit's decision does not allow one.
    NotReleasable,
    Withdrawn,
    Frozen(NewFreeze),
    /// It has not run in that earlier environment, or not for `minHours`.
    Step {
        environment: String,
        ran: Option<SignedDuration>,
        needed: SignedDuration,
    },
    /// This many more people must approve it.
    Approvals(usize),
}

impl UnmetRule {
    /// Whether an override lets a deployment past it.
    pub fn can_be_overridden(&self) -> bool {
        matches!(self, Self::Frozen(_) | Self::Step { .. })
    }
}

/// The earlier steps and the approvals that a deployment lacks. An override counts as an approval too.
pub fn lacks(
    rules: &Environment,
    past: &Deployments,
    new: &NewDeployment,
    sign_offs: &[CountedSignOff],
) -> Vec<UnmetRule> {
    let mut lacks = Vec::new();
    for environment in &rules.after {
        let place = Place { environment: environment.clone(), ..new.to.place.clone() };
        let ran = past.time_run(&Destination { place, commit: new.to.commit }, new.time);
        let needed = rules.least_time();
        if ran.is_none_or(|ran| ran < needed) {
            lacks.push(UnmetRule::Step { environment: environment.clone(), ran, needed });
        }
    }
    let votes: Vec<_> = sign_offs.iter().map(CountedSignOff::vote).collect();
    let lacking = rules.approvals_required().saturating_sub(quorum::count(&votes));
    if lacking > 0 {
        lacks.push(UnmetRule::Approvals(lacking));
    }
    lacks
}
