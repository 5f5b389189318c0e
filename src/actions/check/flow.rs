//! The steps of a check, in order.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::checked::{Checked, Preview, Recorded};
use super::locate::{Located, TermsDemands, ask_of_since, demands_of_terms, diff_base, excused, usable_repo};
use super::measure::Measurer;
use super::permit::{Permit, permit};
use super::record::Prepared;
use super::request::Request;
use super::{read, record};
use crate::actions::bump::InCheckout;
use crate::actions::environment::ProcessContext;
use crate::actions::failure::{ActionResult, retrying};
use crate::actions::flaky::{self, FlakyHistories};
use crate::actions::ledger::{Pinned, TRUST_CONFIG, enter_due};
use crate::actions::view;
use crate::actions::workspace::{CriteriaChoice, Workspace};
use crate::criteria::LoadedCriteria;
use crate::error::{Error, Result};
use crate::gates::{self, Plan, PreviewExcuses, Verdict, catalog};
use crate::provenance::Artifact;
use crate::record::facts;
use crate::record::signers::{self, Role};
use crate::record::statement::HashedPath;
use crate::release::{self, CheckResults, NextVersion, Position};
use crate::words::list;

/// Decides on the working tree, and records the decision where it may. A no-go is no failure.
pub fn check(environment: &ProcessContext, request: &Request) -> ActionResult<Checked> {
    retrying(|| {
        let mut workspace = Workspace::open(environment, &request.choice)?;
        workspace.project = request.project_in(&workspace.settings);
        let choice = CriteriaChoice { project: workspace.project.clone(), ..request.choice.clone() };
        let request = &Request { choice, ..request.clone() };
        let loaded = usable_criteria(&workspace)?;
        let Some(repo) = usable_repo(&workspace, request)? else {
            return Ok(check_folder(&workspace, request, &loaded)?);
        };
        let mut located = Located::open(repo, request)?;
        let found = located.load()?;
        let place = CheckContext { located: &located, found: &found, measurer: &Measurer::default() };
        let mut decided = [decide(environment, &place, &workspace, request, &loaded)?];
        store(&place, &mut decided)?;
        drop(found);
        assess_after_storing(&mut located, request, &mut decided)?;
        let [Decided { checked, .. }] = decided;
        Ok(checked)
    })
}

/// The chosen project's criteria, if a check can be made with them.
pub(super) fn usable_criteria(workspace: &Workspace) -> Result<Arc<LoadedCriteria>> {
    let loaded = workspace.criteria()?;
    catalog::require_gate(&loaded)?;
    require_addresses(workspace, &loaded)?;
    Ok(loaded)
}

/// What the projects of one command share.
pub(super) struct CheckContext<'a> {
    pub located: &'a Located<'a>,
    pub found: &'a view::LoadedHistory<'a>,
    pub measurer: &'a Measurer,
}

/// One project's decision, before it is stored.
pub(super) struct Decided {
    pub checked: Checked,
    /// `None` for a preview.
    prepared: Option<Prepared>,
}

/// Once released, such a pair of files could leave nobody able to approve the change that mends it.
fn require_addresses(workspace: &Workspace, loaded: &LoadedCriteria) -> Result<()> {
    let Some(signers) = workspace.settings.valid_signers().filter(|_| loaded.criteria.approvals.not_authors) else {
        return Ok(());
    };
    let lacking = signers.people().filter(|signer| signers.emails_of(&signer.name).is_empty());
    let names: BTreeSet<_> = lacking.map(|signer| &signer.name).collect();
    if names.is_empty() {
        return Ok(());
    }
    let origin = loaded.origin("approvals.notAuthors").unwrap_or(loaded.path.clone());
    Err(Error::new(format!("{origin}: `approvals.notAuthors` needs an address for {}", list(names)))
        .next(format!("Add \"emails\" to each of those signers in {}.", signers::PATH)))
}

fn hashed(loaded: &LoadedCriteria) -> HashedPath {
    HashedPath { path: loaded.path.clone(), sha256: loaded.sha256 }
}

pub(super) fn check_folder(workspace: &Workspace, request: &Request, loaded: &LoadedCriteria) -> Result<Checked> {
    let inputs = read::without_history(workspace, request, &loaded.criteria)?;
    let mut decision = gates::decide(&inputs);
    decision.add_sign_off_note(loaded.criteria.approvals.always, inputs.strict);
    Ok(Checked {
        decision,
        inputs,
        criteria: hashed(loaded),
        project: workspace.project.clone(),
        label: request.label.clone(),
        commit: None,
        since: None,
        approvers: None,
        pending_bump: Vec::new(),
        missed_tags: Vec::new(),
        lacks_records: false,
        flaky: FlakyHistories::new(),
        recorded: Recorded::Preview(Preview::NoCommit),
        written: Vec::new(),
    })
}

/// Reads, decides and, where it may, signs. `recorded` is left for `assess_after_storing` to fill in.
pub(super) fn decide(
    environment: &ProcessContext,
    &CheckContext { located, found, measurer }: &CheckContext,
    workspace: &Workspace,
    request: &Request,
    loaded: &LoadedCriteria,
) -> ActionResult<Decided> {
    let (repo, history) = (located.view.records.repo, &found.history);
    let position = located.position(history, request, &loaded.criteria)?;
    let built = Artifact::read_all(&request.artifacts)?;
    let mut reading = read::for_commit(repo, workspace, request, &loaded.criteria, &position, &built, measurer)?;
    let artifacts = built.iter().map(Artifact::subject).collect();
    let TermsDemands { mut asked, unworkable } = demands_of_terms(&position, workspace)?;
    let permit = permit(environment, repo, request, &position, &reading, unworkable.or(found.unworkable.clone()))?;

    let mut excuses = PreviewExcuses::default();
    if let Permit::Denied(_) = permit {
        excuses = excused(&position, workspace, request)?;
        if located.view.folded.first_start().is_none() && history.old().is_none() {
            ask_of_since(&position, workspace, &loaded.criteria, &mut asked)?;
        }
        if let Some((releases, since)) = reading.inputs.releases.as_mut().zip(position.since.as_ref()) {
            releases.were_ungated_before =
                position.ungated.iter().all(|each| history.graph.reaches(since.commit, each.tag.commit));
        }
    }
    let inputs = reading.inputs;
    let criteria = hashed(reading.committed.as_deref().unwrap_or(loaded));
    let (mut decision, preview, prepared) = match permit {
        Permit::Denied(preview) => (gates::decide(&inputs), preview, None),
        Permit::Granted(grant) => {
            let (decision, encoded) = rayon::join(|| gates::decide(&inputs), || facts::encode(&inputs));
            if request.keep_evidence {
                record::keep_evidence(repo, &inputs.facts, &reading.locations)?;
            }
            if found.fresh_root.is_some()
                && let Some(start) = history.state.start()
            {
                let pins = [Pinned::given(repo, &[]), vec![start.to_string()]].concat();
                repo.program()?.set_config(TRUST_CONFIG, &pins)?;
            }
            let (criteria, label) = (criteria.clone(), request.label.clone());
            let results = CheckResults { inputs: &inputs, decision: &decision, criteria, label, artifacts };
            let prepared = record::prepare(repo, &position, *grant, results, &encoded?)?;
            // It is no more than a dry run until it is stored.
            (decision, Preview::DryRun, Some(prepared))
        }
    };
    decision.add_asked(&asked, excuses, inputs.strict);

    let role = if decision.verdict == Verdict::NoGo { Role::Override } else { Role::Approve };
    let checked = Checked {
        flaky: flaky::of_failures(repo, history, position.commit(), &workspace.project, &inputs)?,
        inputs,
        decision,
        criteria,
        project: workspace.project.clone(),
        label: request.label.clone(),
        commit: Some(position.commit()),
        since: position.since.clone(),
        approvers: history.root().map(|_| position.approvers(role)).transpose()?,
        pending_bump: match reading.bump {
            InCheckout::Uncommitted(bump) => bump.paths.into_iter().collect(),
            _ => Vec::new(),
        },
        lacks_records: position.unfetched().is_some(),
        missed_tags: missed_tags(&position, workspace),
        recorded: Recorded::Preview(preview),
        written: Vec::new(),
    };
    Ok(Decided { checked, prepared })
}

/// A decision shows that there is a ledger, so the ledger comes first.
pub(super) fn store(place: &CheckContext, decided: &mut [Decided]) -> ActionResult<()> {
    let view = &place.located.view;
    let Some((checked, prepared)) =
        decided.iter_mut().find_map(|each| Some((&mut each.checked, each.prepared.as_ref()?)))
    else {
        return Ok(());
    };
    checked.written = enter_due(view, &place.found.history, Some(&prepared.grant.key))?;
    let new: Vec<_> = decided.iter().filter_map(|each| each.prepared.as_ref()?.new.as_ref()).collect();
    Ok(record::store(view.records.repo, place.located.commit, &new)?)
}

/// Asks what the new decisions allow. A tag that was waiting for one is entered.
pub(super) fn assess_after_storing(
    located: &mut Located,
    request: &Request,
    decided: &mut [Decided],
) -> ActionResult<()> {
    // They are stored by now, and to start the whole check again would sign them twice.
    retrying(|| assess_recorded(located, request, decided))
}

fn assess_recorded(located: &mut Located, request: &Request, decided: &mut [Decided]) -> ActionResult<()> {
    let mut recorded: Vec<_> =
        decided.iter_mut().filter_map(|each| Some((&mut each.checked, each.prepared.as_ref()?))).collect();
    let view = &mut located.view;
    view.just_checked = recorded.iter().map(|(_, prepared)| prepared.id).collect();
    let Some((first, prepared)) = recorded.first_mut() else { return Ok(()) };
    view.pinned.entries.extend(first.written.iter().filter(|each| each.is_fresh_start).map(|each| each.id));
    view.refresh()?;
    let history = view.history()?;
    first.written.extend(enter_due(view, &history, Some(&prepared.grant.key))?);
    for (checked, Prepared { id, grant, new }) in recorded {
        let next = request.intended.clone().map_or(NextVersion::Guessed, NextVersion::Named);
        let assessment = release::status(&history, located.commit, &checked.project, next)?;
        checked.recorded = match new {
            Some(_) => Recorded::New { id: *id, signer: grant.signer.clone(), assessment },
            None => Recorded::Reused { id: *id, assessment },
        };
    }
    Ok(())
}

fn missed_tags(position: &Position, workspace: &Workspace) -> Vec<String> {
    if position.slot.predecessor.is_some() {
        return Vec::new();
    }
    let mut missed = position.history.unclaimed_tags();
    missed.retain(|name| !workspace.settings.tag_patterns().any(|pattern| pattern.matches(name)));
    missed
}

/// What a change needs, and the name of the commit that it is measured from.
pub struct Planned {
    pub plan: Plan,
    pub since: Option<String>,
}

/// Measures the changes as `check` would, and reads no evidence.
pub fn plan(environment: &ProcessContext, request: &Request) -> ActionResult<Planned> {
    let workspace = Workspace::open(environment, &request.choice)?;
    let criteria = workspace.criteria()?.criteria.clone();
    let listed = request.listed_changes(&workspace.top)?;
    let plan_for = |changes| Plan::new(&criteria, &changes, None).with_implied(catalog::always_read(&criteria));
    let Some(repo) = usable_repo(&workspace, request)? else {
        return Ok(Planned { plan: plan_for(listed.unwrap_or_default()), since: None });
    };
    let located = Located::open(repo, request)?;
    let history = located.load()?.history;
    let position = located.position(&history, request, &criteria)?;
    let base = diff_base(&position)?;
    let changes =
        Measurer::default().measure(repo, position.commit(), base, listed, &request.bump_files(&criteria))?.changes;
    Ok(Planned { plan: plan_for(changes), since: position.since.map(|since| since.name) })
}
