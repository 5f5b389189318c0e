//! The steps of a check, in order.

use std::collections::BTreeSet;

use super::checked::{Checked, Preview, Recorded};
use super::locate::{Located, OfTerms, ask_of_since, diff_base, excused, of_terms, usable_repo};
use super::permit::{Grant, Permit, permit};
use super::record::Stored;
use super::request::Request;
use super::{read, record};
use crate::actions::bump::InCheckout;
use crate::actions::environment::Environment;
use crate::actions::failure::{Outcome, retrying};
use crate::actions::flaky::{self, Pasts};
use crate::actions::ledger::{Pinned, TRUST_CONFIG, enter_due};
use crate::actions::workspace::Workspace;
use crate::criteria::Loaded;
use crate::error::{Error, Result};
use crate::gates::{self, Excused, Plan, Verdict, catalog};
use crate::provenance::Artifact;
use crate::record::signers::{self, Role};
use crate::record::statement::HashedPath;
use crate::release::{self, Findings, Next, Position};
use crate::repo::Repo;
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
        flaky: Pasts::new(),
        recorded: Recorded::Preview(Preview::NoCommit),
        written: Vec::new(),
    })
}

fn check_commit(
    environment: &Environment,
    repo: &Repo,
    workspace: &Workspace,
    request: &Request,
    loaded: &Loaded,
) -> Outcome<Checked> {
    let mut located = Located::open(repo, request)?;
    let (mut checked, recording) = decide(environment, &located, workspace, request, loaded)?;
    if let Some((grant, stored)) = recording {
        look_again(&mut located, request, &grant, stored, &mut checked)?;
    }
    Ok(checked)
}

/// Reads, decides and, where it may, records. `recorded` is left for `look_again` to fill in.
fn decide(
    environment: &Environment,
    located: &Located,
    workspace: &Workspace,
    request: &Request,
    loaded: &Loaded,
) -> Outcome<(Checked, Option<(Grant, Stored)>)> {
    let repo = located.view.records.repo;
    let found = located.load()?;
    let history = &found.history;
    let position = located.position(history, request, &loaded.criteria)?;
    let built = Artifact::read_all(&request.artifacts)?;
    let mut reading = read::for_commit(repo, workspace, request, &loaded.criteria, &position, &built)?;
    let artifacts = built.iter().map(Artifact::subject).collect();
    let OfTerms { mut asked, unworkable } = of_terms(&position, workspace)?;
    let permit = permit(environment, repo, request, &position, &reading, unworkable.or(found.unworkable.clone()))?;

    let mut excuses = Excused::default();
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
    let mut decision = gates::decide(&inputs);
    let criteria = hashed(reading.committed.as_deref().unwrap_or(loaded));
    let (recorded, recording) = match permit {
        Permit::Denied(preview) => (Recorded::Preview(preview), None),
        Permit::Granted(grant) => {
            if request.keep_evidence {
                record::keep_evidence(repo, &inputs.facts, &reading.locations)?;
            }
            let (criteria, label) = (criteria.clone(), request.label.clone());
            let findings = Findings { inputs: &inputs, decision: &decision, criteria, label, artifacts };
            if let Some(start) = history.state.start().filter(|_| found.fresh_root.is_some()) {
                let pins = [Pinned::given(repo, &[]), vec![start.to_string()]].concat();
                repo.program()?.set_config(TRUST_CONFIG, &pins)?;
            }
            let stored = record::record(&located.view, &position, &grant, findings)?;
            (Recorded::Preview(Preview::DryRun), Some((*grant, stored)))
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
        recorded,
        written: Vec::new(),
    };
    Ok((checked, recording))
}

/// Asks what the new decision allows. A tag that was waiting for it is entered.
fn look_again(
    located: &mut Located,
    request: &Request,
    grant: &Grant,
    stored: Stored,
    checked: &mut Checked,
) -> Outcome<()> {
    let Stored { id, is_new, written } = stored;
    let view = &mut located.view;
    view.pinned.entries.extend(written.iter().filter(|each| each.is_fresh_start).map(|each| each.id));
    view.just_checked = Some(id);
    view.refresh()?;
    let history = view.history()?;
    checked.written = written;
    checked.written.extend(enter_due(view, &history, Some(&grant.key))?);
    let next = request.intended.clone().map_or(Next::Guessed, Next::Named);
    let assessment = release::status(&history, located.commit, &checked.project, next)?;
    checked.recorded = match is_new {
        true => Recorded::New { id, signer: grant.signer.clone(), assessment },
        false => Recorded::Reused { id, assessment },
    };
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
pub fn plan(environment: &Environment, request: &Request) -> Outcome<Planned> {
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
    let changes = read::measure(repo, position.commit(), base, listed, &request.bump_files(&criteria))?.changes;
    Ok(Planned { plan: plan_for(changes), since: position.since.map(|since| since.name) })
}
