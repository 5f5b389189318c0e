//! Gathers the gates' inputs: the changes, the evidence, and what earlier decisions show.

use std::path::PathBuf;
use std::sync::Arc;

use jiff::Timestamp;

use super::locate::diff_base;
use super::request::Request;
use crate::actions::records::load_baseline;
use crate::actions::workspace::Workspace;
use crate::criteria::{self, Criteria, Loaded};
use crate::error::{Error, Result};
use crate::evidence::EvidenceKind;
use crate::evidence::{Selection, Tree};
use crate::gates::{Anchor, Baseline, Changes, Inputs};
use crate::kinds::Collected;
use crate::kinds::Facts;
use crate::record::facts::{FactsError, FactsFault};
use crate::record::store::read_facts;
use crate::repo::{Change, Checkout, Id, Repo};
use crate::trust::Position;
use crate::words::short;

/// What was read for a commit.
pub struct Reading {
    pub inputs: Inputs,
    /// Where each evidence file is.
    pub locations: Vec<PathBuf>,
    /// The tracked files that differ from the commit.
    pub modified: Vec<String>,
    /// The commit's criteria, if they are those in use. Line endings may differ on disk, so it is
    /// these bytes that are hashed.
    pub committed: Option<Arc<Loaded>>,
}

fn empty_inputs(workspace: &Workspace, request: &Request, criteria: &Arc<Criteria>) -> Inputs {
    Inputs { criteria: criteria.clone(), strict: request.strict, now: workspace.now, ..Default::default() }
}

pub fn outside_git(workspace: &Workspace, request: &Request, criteria: &Arc<Criteria>) -> Result<Inputs> {
    let changes = request.listed_changes()?.unwrap_or_default();
    let collected = Collected::read(workspace.select(criteria, &request.sources)?, criteria.for_reading());
    let paths = changes.files().iter().map(|change| change.path.as_str()).collect();
    let tree = Tree { checkout: Some(&workspace.top), paths, added: changes.added_lines() };
    let (facts, _) = collected.into_facts(&workspace.evidence_root(&request.sources)?, &tree, criteria.for_reading());
    Ok(Inputs { changes, facts: Arc::new(facts), ..empty_inputs(workspace, request, criteria) })
}

pub fn for_commit(
    repo: &Repo,
    workspace: &Workspace,
    request: &Request,
    criteria: &Arc<Criteria>,
    position: &Position,
) -> Result<Reading> {
    let mut inputs = empty_inputs(workspace, request, criteria);
    let mut selection = workspace.select(criteria, &request.sources)?;
    let anchor = anchor(workspace, request, criteria, position, &mut selection)?;
    let anchor_criteria = anchor.as_ref().and_then(|anchor| anchor.criteria.as_deref());
    let in_use: Vec<&Criteria> = [&**criteria].into_iter().chain(anchor_criteria).collect();
    let mut baseline = Baseline::NoneExpected;
    if in_use.iter().any(|criteria| criteria.needs_baseline()) {
        baseline = position.baseline()?;
    }

    let (commit, base, listed) = (position.commit(), diff_base(position)?, request.listed_changes()?);
    let top = &workspace.top;
    // Handles of their own let go of the packs that they map as soon as they are done.
    let (measured, (collected, loaded)) = rayon::join(
        || measure(&Repo::open(top)?, commit, base, listed),
        || {
            rayon::join(
                || Collected::read(selection, criteria.for_reading()),
                || load_baseline(&Repo::open(top)?, &mut baseline),
            )
        },
    );
    if let (Err(error), Baseline::Found { name, .. }) = (loaded, &baseline) {
        return Err(lost_facts(error, name.split(' ').next().unwrap_or(name)));
    }
    let (checkout, changes) = measured?;
    let paths = checkout.files.iter().map(|file| file.path.as_str()).collect();
    let tree = Tree { checkout: Some(top), paths, added: changes.added_lines() };
    let (facts, locations) =
        collected.into_facts(&workspace.evidence_root(&request.sources)?, &tree, criteria.for_reading());

    let own = position.entry.settings.valid_criteria(&workspace.project);
    let committed = own.filter(|own| own.criteria == *criteria).cloned();
    if position.terms.is_some() {
        let troubles = |on: Id, digest| read_facts(repo, digest).map_err(|error| lost_facts(error, &short(on)));
        inputs.earlier.runs = position.earlier_runs(&facts, &in_use, troubles)?;
        if committed.is_some() && checkout.edits.is_empty() {
            inputs.earlier.blocked = position.blocked();
        }
    }
    inputs.earlier.baseline = baseline;
    inputs.code_time = code_time(repo.commit_time(commit)?, &checkout, &facts);
    inputs.facts = Arc::new(facts);
    inputs.changes = changes;
    inputs.anchor = anchor;
    Ok(Reading { inputs, locations, modified: checkout.edits.into_keys().collect(), committed })
}

/// Also adds the files that the anchor's criteria require to `selection`.
fn anchor(
    workspace: &Workspace,
    request: &Request,
    criteria: &Criteria,
    position: &Position,
    selection: &mut Selection,
) -> Result<Option<Anchor>> {
    let own_signers = workspace.settings.signers.clone().transpose()?.unwrap_or_default();
    let Some(mut anchor) = position.anchor_for_gates()? else { return Ok(None) };
    workspace.select_for_anchor(selection, &mut anchor, criteria, &request.sources)?;
    if let Some(terms) = &position.terms {
        anchor.signer_changes = terms.anchor_keys.signers.changes_to(&own_signers);
    }
    Ok(Some(anchor))
}

/// `owner` names the commit whose check stored the facts.
fn lost_facts(error: FactsError, owner: &str) -> Error {
    match error {
        FactsError::Faulty(_, FactsFault::Missing | FactsFault::Changed) => Error::from(error).next(format!(
            "Fetch them with `release-gate sync --fetch`. If they are lost for good, an approver can run \
             `release-gate withdraw {owner} --reason \"...\"`."
        )),
        _ => error.into(),
    }
}

pub fn measure(repo: &Repo, commit: Id, base: Option<Id>, listed: Option<Changes>) -> Result<(Checkout, Changes)> {
    let checkout = repo.checkout(commit)?;
    let changes = match (listed, base) {
        (Some(listed), _) => listed,
        (None, Some(base)) => Changes::Measured(repo.changes(base, &checkout)?),
        (None, None) => Changes::FirstRelease(checkout.files.iter().map(|file| Change::of_path(&file.path)).collect()),
    };
    Ok((checkout, changes))
}

/// The earlier of the commit's time and the newest tracked file's, if any report is older than
/// the commit. Tests are often run first and committed after.
fn code_time(committed: Timestamp, checkout: &Checkout, facts: &Facts) -> Option<Timestamp> {
    facts.files.iter().find(|file| file.modified < committed && file.read_as != Some(EvidenceKind::History))?;
    let is_code = |path: &str| {
        !criteria::is_own_file(path) && facts.files.binary_search_by(|file| file.path.as_str().cmp(path)).is_err()
    };
    checkout.newest_time(&is_code).map(|newest| newest.min(committed))
}
