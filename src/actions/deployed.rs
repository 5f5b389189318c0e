//! What runs where, and every deployment, as the jobs recorded them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use jiff::Timestamp;

use super::audit::Request;
use super::failure::{ActionResult, Attempt};
use super::ledger::Reach;
use super::view::{Focus, View};
use crate::environments::Freeze;
use crate::environments::{self, Basis, Deployment};
use crate::error::{Error, Result};
use crate::gates::Verdict;
use crate::record::events::{Destination, Place};
use crate::record::signers::SignerId;
use crate::release::{self, Assessment, History, Obstacle, Tag, Target};
use crate::repo::Repo;
use crate::words::fold;

/// One deployment, with what has been learnt of it since.
pub struct AuditedDeployment {
    pub deployment: Arc<Deployment>,
    pub is_withdrawn: bool,
    /// What the ledger could not see, and a clone can: it should not have gone ahead.
    pub obstacle: Option<Obstacle>,
}

impl AuditedDeployment {
    /// Whether it had all that the terms asked for.
    pub fn was_allowed(&self) -> bool {
        self.obstacle.is_none() && !matches!(self.deployment.basis, Basis::Unallowed(_))
    }
}

/// One place at one moment.
pub struct PlaceStatus {
    pub place: Place,
    pub running: Option<AuditedDeployment>,
    /// What runs there is a release whose no-go was overridden.
    pub runs_no_go: bool,
    /// Those that started after it, and failed or were not heard from. Each may have changed the machines.
    pub later: Vec<AuditedDeployment>,
}

/// The answer of `deployed`.
pub struct Deployed {
    pub places: Vec<PlaceStatus>,
    pub freezes: Vec<Freeze>,
    /// `None` for now.
    pub at: Option<Timestamp>,
}

impl PlaceStatus {
    /// Whether that release or commit is what runs there.
    pub fn runs(&self, target: &Target) -> bool {
        let is_its = |to: &Destination| to.commit == target.commit && to.place.project == target.project;
        self.running.as_ref().is_some_and(|running| is_its(&running.deployment.body.to))
    }

    /// What runs there, and the later deployments that were not heard from.
    pub fn may_run(&self) -> impl Iterator<Item = &AuditedDeployment> {
        let unheard =
            self.later.iter().filter(|each| each.deployment.outcome() == environments::DeploymentOutcome::NotHeardFrom);
        self.running.iter().chain(unheard)
    }

    /// Whether withdrawn code runs there, or may.
    pub fn has_withdrawn_code(&self) -> bool {
        self.may_run().any(|each| each.is_withdrawn)
    }
}

pub(super) fn open<'r>(repo: &'r Repo, request: &Request) -> ActionResult<View<'r>> {
    View::open(
        repo,
        &Focus { may_be_shallow: true, reach: Reach::Everything, ..Focus::from_head(repo, &request.trust) },
    )
}

/// The places of the terms, and any that they once had and something went to.
pub(super) fn places(history: &History, environment: Option<&str>, request: &Request) -> ActionResult<BTreeSet<Place>> {
    let mut places: BTreeSet<_> =
        history.state.deployments.places().collect::<BTreeSet<_>>().into_iter().cloned().collect();
    places.extend(history.terms().places());
    places.retain(|place| request.wants(&place.project));
    let Some(typed) = environment else { return Ok(places) };
    let (named, others): (BTreeSet<_>, _) =
        places.into_iter().partition(|place| fold(&place.environment) == fold(typed));
    if named.is_empty() {
        return Err(Attempt::Ask.refused(None, Obstacle::no_environment(typed, others)));
    }
    Ok(named)
}

fn with_withdrawal(history: &History, deployment: &Arc<Deployment>) -> AuditedDeployment {
    // The job says which code it deployed, and git is asked too.
    let to = &deployment.body.to;
    let is_withdrawn = history.state.withdraws(&deployment.body)
        || history.is_withdrawn(&to.place.project, None, &[to.commit]).unwrap_or(true);
    AuditedDeployment { deployment: deployment.clone(), is_withdrawn, obstacle: None }
}

/// What each of these places runs, or ran `at` that moment.
pub(super) fn standings(
    history: &History,
    places: impl IntoIterator<Item = Place>,
    at: Option<Timestamp>,
) -> Vec<PlaceStatus> {
    let deployments = &history.state.deployments;
    let mut found = BTreeMap::new();
    for place in places {
        let running = deployments.running(&place, at).map(|running| with_withdrawal(history, running));
        let release = running.as_ref().and_then(|running| running.deployment.body.release.as_ref());
        let decision = release.and_then(|name| history.decision_of(name));
        let runs_no_go = decision.is_some_and(|decision| decision.body.verdict == Verdict::NoGo);
        found.insert(place.clone(), PlaceStatus { place, running, runs_no_go, later: Vec::new() });
    }
    for deployment in deployments.all.iter().filter(|each| at.is_none_or(|at| each.body.time <= at)) {
        let Some(standing) = found.get_mut(&deployment.body.to.place) else { continue };
        if standing.running.as_ref().is_some_and(|running| running.deployment.id == deployment.id) {
            standing.later.clear();
        } else if !matches!(deployment.outcome(), environments::DeploymentOutcome::Succeeded(_)) {
            standing.later.push(with_withdrawal(history, deployment));
        }
    }
    found.into_values().collect()
}

/// With no ledger, "nothing was deployed" would be a guess.
fn require_ledger(view: &View) -> Result<()> {
    if view.folded.first_start().is_some() {
        return Ok(());
    }
    Err(Error::new("this clone has no ledger, so it cannot say what was deployed")
        .next("Run `release-gate sync --fetch`."))
}

/// Every environment, or one.
pub fn deployed(
    repo: &Repo,
    environment: Option<&str>,
    at: Option<Timestamp>,
    request: &Request,
) -> ActionResult<Deployed> {
    let view = open(repo, request)?;
    let history = view.history()?;
    require_ledger(&view)?;
    let places = places(&history, environment, request)?;
    let moment = at.unwrap_or(request.now);
    let mut freezes = BTreeMap::new();
    for environment in places.iter().map(|place| Some(place.environment.as_str())).chain([None]) {
        let in_force = history.state.freezes_on(environment, moment).filter(|freeze| freeze.body.time <= moment);
        freezes.extend(in_force.map(|freeze| ((freeze.body.time, freeze.id), freeze.clone())));
    }
    Ok(Deployed { places: standings(&history, places, at), freezes: freezes.into_values().collect(), at })
}

/// The deployments of the period, oldest first. The release of each is verified again.
pub fn audit(repo: &Repo, environment: Option<&str>, request: &Request) -> ActionResult<Vec<AuditedDeployment>> {
    repo.require_full_history()?;
    let view = open(repo, request)?;
    let history = view.history()?;
    environment.map_or(Ok(()), |_| require_ledger(&view))?;
    let places = places(&history, environment, request)?;
    let (mut releases, mut audits) = (BTreeMap::new(), Vec::new());
    for deployment in &history.state.deployments.all {
        let body = &deployment.body;
        if !places.contains(&body.to.place) || !request.period.has(body.time) {
            continue;
        }
        let mut audited = with_withdrawal(&history, deployment);
        if let Some(name) = body.release.as_ref().filter(|_| audited.was_allowed()) {
            if !releases.contains_key(name) {
                releases.insert(name, assess_release(&history, name, &body.to)?);
            }
            audited.obstacle = find_unseen_obstacle(&history, &releases[name], deployment)?;
        }
        audits.push(audited);
    }
    Ok(audits)
}

/// Its tag may have been deleted or moved since. That changes nothing about what was deployed.
fn assess_release(history: &History, name: &str, to: &Destination) -> Result<Assessment> {
    release::assess(history, Target::tag(Tag::new(name, to.commit, "").into(), to.place.project.clone()))
}

/// The job's key could have lied about all that the ledger cannot see.
fn find_unseen_obstacle(history: &History, found: &Assessment, deployment: &Deployment) -> Result<Option<Obstacle>> {
    if let Some(obstacle) = found.obstacles.iter().find(|obstacle| !matches!(obstacle, Obstacle::Withdrawn { .. })) {
        return Ok(Some(obstacle.clone()));
    }
    let unbound =
        deployment.body.artifacts.iter().find_map(|artifact| history.artifact_obstacle(found, artifact, false));
    let bars = found.decision.as_ref().filter(|decision| decision.quorums.not_authors).map(|_| history.bars_for(found));
    let bars = bars.transpose()?.unwrap_or_default();
    let by_author = deployment.sign_offs.iter().find_map(|sign_off| {
        let bar @ release::BarReason::IsAuthor { .. } = bars.get(&SignerId::of(&sign_off.signer))?.clone() else {
            return None;
        };
        let ask = release::Approvers::among(&history.terms().signers, sign_off.role, &bars, &[]);
        Some(Obstacle::Barred { signer: sign_off.signer.clone(), bar, ask })
    });
    Ok(unbound.or(by_author))
}
