//! The steps of a check, in order.

use std::collections::BTreeSet;

use super::checked::{Checked, Preview, Recorded};
use super::locate::{Located, already_so, diff_base, usable_repo};
use super::permit::{Permit, permit};
use super::request::Request;
use super::{read, record};
use crate::actions::bump::InCheckout;
use crate::actions::environment::Environment;
use crate::actions::failure::{Outcome, retrying};
use crate::actions::flaky::{self, Pasts};
use crate::actions::view::unclaimed_tags;
use crate::actions::workspace::Workspace;
use crate::criteria::Loaded;
use crate::error::{Error, Result};
use crate::gates::{self, Inputs, Plan, Verdict, catalog};
use crate::record::signers::{self, Role};
use crate::record::statement::HashedPath;
use crate::repo::Repo;
use crate::trust::{Findings, Obstacle, Position, TAG_MISSING, missing_records};
use crate::words::list;

/// Decides on the working tree, and records the decision where it may. A no-go is no failure.
pub fn check(environment: &Environment, request: &Request) -> Outcome<Checked> {
    retrying(|| {
        let workspace = Workspace::open(environment, &request.choice)?;
        let loaded = workspace.criteria()?;
        catalog::require_gate(&loaded)?;
        require_addresses(&workspace, &loaded)?;
        match usable_repo(&workspace, request)? {
            Some(repo) => check_commit(environment, repo, &workspace, request, &loaded),
            None => Ok(check_folder(&workspace, request, &loaded)?),
        }
    })
}

/// Once released, such a pair of files could leave nobody able to approve the change that mends it.
fn require_addresses(workspace: &Workspace, loaded: &Loaded) -> Result<()> {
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

fn hashed(loaded: &Loaded) -> HashedPath {
    HashedPath { path: loaded.path.clone(), sha256: loaded.sha256 }
}

fn check_folder(workspace: &Workspace, request: &Request, loaded: &Loaded) -> Result<Checked> {
    let inputs = Inputs { is_preview: true, ..read::without_history(workspace, request, &loaded.criteria)? };
    Ok(Checked {
        decision: gates::decide(&inputs),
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
        flaky: Pasts::new(),
        recorded: Recorded::Preview(Preview::NoCommit),
    })
}

fn check_commit(
    environment: &Environment,
    repo: &Repo,
    workspace: &Workspace,
    request: &Request,
    loaded: &Loaded,
) -> Outcome<Checked> {
    let located = Located::open(repo, request)?;
    let history = located.view.history()?;
    let position = located.position(&history, request, &loaded.criteria)?;

    let mut reading = read::for_commit(repo, workspace, request, &loaded.criteria, &position)?;
    let artifacts = request.artifacts.iter().map(|path| record::artifact(path)).collect::<Result<_>>()?;
    let permit = permit(environment, repo, request, &position, &reading)?;
    if let (Some(anchor), Permit::Denied(_)) = (&mut reading.inputs.anchor, &permit) {
        anchor.already_so = already_so(&position, workspace, &loaded.criteria, anchor)?;
    }

    let inputs = Inputs { is_preview: matches!(permit, Permit::Denied(_)), ..reading.inputs };
    let decision = gates::decide(&inputs);

    let criteria = hashed(reading.committed.as_deref().unwrap_or(loaded));
    let label = request.label.clone();
    let recorded = match permit.for_verdict(decision.verdict) {
        Permit::Denied(preview) => Recorded::Preview(preview),
        Permit::Granted(grant) => {
            if request.keep_evidence {
                record::keep_evidence(repo, &inputs.facts, &reading.locations)?;
            }
            let (criteria, label) = (criteria.clone(), label.clone());
            let found = Findings { inputs: &inputs, decision: &decision, criteria, label, artifacts };
            record::record(&located.view.records, &position, *grant, found)?
        }
    };
    let role = if decision.verdict == Verdict::NoGo { Role::Override } else { Role::Approve };
    Ok(Checked {
        flaky: flaky::of_failures(repo, &history, position.commit(), &workspace.project, &inputs)?,
        inputs,
        decision,
        criteria,
        project: workspace.project.clone(),
        label,
        commit: Some(position.commit()),
        since: position.since.clone(),
        approvers: position.terms.as_ref().map(|terms| position.approvers(terms, role)).transpose()?,
        pending_bump: match reading.bump {
            InCheckout::Uncommitted(bump) => bump.paths.into_iter().collect(),
            _ => Vec::new(),
        },
        lacks_records: lacks_records(&position)?,
        missed_tags: missed_tags(&position, workspace),
        recorded,
    })
}

fn lacks_records(position: &Position) -> Result<bool> {
    let Some(terms) = &position.terms else { return Ok(false) };
    let obstacle = missing_records(position.history, position.commit(), terms)?;
    let lacks_tag = position.ungated.iter().any(|ungated| ungated.code == TAG_MISSING);
    Ok(lacks_tag || matches!(obstacle, Some(Obstacle::EarlierRecordsMissing { .. })))
}

fn missed_tags(position: &Position, workspace: &Workspace) -> Vec<String> {
    match position.last_release {
        Some(_) => Vec::new(),
        None => unclaimed_tags(position.history, &workspace.settings),
    }
}

/// What a change needs, and the name of the commit that it is measured from.
pub struct Planned {
    pub plan: Plan,
    pub since: Option<String>,
}

/// Measures the changes as `check` would, and reads no evidence.
pub fn plan(environment: &Environment, request: &Request) -> Outcome<Planned> {
    let workspace = Workspace::open(environment, &request.choice)?;
    let criteria = workspace.criteria()?.criteria.clone();
    let listed = request.listed_changes()?;
    let plan_for = |changes| Plan::new(&criteria, &changes, None).with_implied(catalog::always_read(&criteria));
    let Some(repo) = usable_repo(&workspace, request)? else {
        return Ok(Planned { plan: plan_for(listed.unwrap_or_default()), since: None });
    };
    let located = Located::open(repo, request)?;
    let history = located.view.history()?;
    let position = located.position(&history, request, &criteria)?;
    let base = diff_base(&position)?;
    let changes = read::measure(repo, position.commit(), base, listed, &request.bump_files(&criteria))?.changes;
    Ok(Planned { plan: plan_for(changes), since: position.since.map(|since| since.name) })
}
