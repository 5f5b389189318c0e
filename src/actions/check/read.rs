//! Gathers the gates' inputs: the changes, the evidence, and what earlier decisions show.

use std::path::PathBuf;
use std::sync::Arc;

use super::locate::diff_base;
use super::measure::{Measure, Measurer};
use super::request::Request;
use crate::actions::bump::{self, InCheckout};
use crate::actions::gather::{Gathered, gather};
use crate::actions::records::load_baseline;
use crate::actions::workspace::Workspace;
use crate::criteria::{Criteria, LoadedCriteria};
use crate::error::{Error, Result};
use crate::evidence::EvidenceRole;
use crate::evidence::past::{CommitRange, ReleasePast};
use crate::evidence::{Tree, blob_reader};
use crate::gates::{Baseline, FlakyOnly, Inputs};
use crate::kinds::coverage::losses::{self, DecisionCoverage};
use crate::kinds::tests::facts::EarlierRun;
use crate::kinds::{Collected, Facts};
use crate::parallel::beside;
use crate::provenance::{Artifact, CheckedOut};
use crate::record::facts::{FactsError, FactsFault};
use crate::record::layout::FACTS;
use crate::record::store::Blobs;
use crate::release::{ChosenBaseline, Position, TroublesNeeded, commits_since};
use crate::repo::{Change, Id, Repo};
use crate::words::short;

/// What was read for a commit.
pub struct Reading {
    pub inputs: Inputs,
    /// Where each evidence file is.
    pub locations: Vec<PathBuf>,
    /// The tracked files that differ from the commit.
    pub modified: Vec<String>,
    pub bump: InCheckout,
    /// The commit's criteria, if they are those in use. Line endings may differ on disk, so it is
    /// these bytes that are hashed.
    pub committed: Option<Arc<LoadedCriteria>>,
}

fn empty_inputs(workspace: &Workspace, request: &Request, criteria: &Arc<Criteria>) -> Inputs {
    Inputs { criteria: criteria.clone(), strict: request.strict, now: workspace.now, ..Default::default() }
}

/// Outside git, or in a clone whose history is not used. There the commit still says what the code is.
pub(super) fn without_history(workspace: &Workspace, request: &Request, criteria: &Arc<Criteria>) -> Result<Inputs> {
    let changes = request.listed_changes(&workspace.top)?.unwrap_or_default();
    let checked_out = workspace.repo.as_ref().and_then(|repo| Some((repo, repo.commit("HEAD").ok()?)));
    let checkout = checked_out.map(|(repo, commit)| repo.checkout(commit)).transpose()?;
    let head = checked_out.zip(checkout.as_ref()).map(|((repo, commit), checkout)| CheckedOut {
        repo,
        commit,
        checkout,
        bump: None,
    });
    let mut tree = Tree::of(checkout.as_ref().map_or(&[], |checkout| &checkout.files), Some(&workspace.top));
    if !tree.is_whole {
        tree.paths = changes.files().iter().map(|change| change.path.as_str()).collect();
    }
    let (selection, root) = (workspace.select(criteria, &request.sources)?, workspace.evidence_root(&request.sources)?);
    let collected = Collected::read_within_limit(selection, &criteria.for_kinds())?;
    let Gathered { facts, provenance, .. } = gather(workspace, criteria, collected, &root, &tree, head, &[])?;
    Ok(Inputs { changes, facts: Arc::new(facts), provenance, ..empty_inputs(workspace, request, criteria) })
}

/// For a commit in a clone with its history. The changes, the reports and the baseline are read side by side.
pub(super) fn for_commit(
    repo: &Repo,
    workspace: &Workspace,
    request: &Request,
    criteria: &Arc<Criteria>,
    position: &Position,
    artifacts: &[Artifact],
    measurer: &Measurer,
) -> Result<Reading> {
    workspace.settings.signers.clone().transpose()?;
    let (commit, base, listed) = (position.commit(), diff_base(position)?, request.listed_changes(&workspace.top)?);
    let (for_changes, bump_files) = (repo.reopened()?, request.bump_files(criteria));
    let (measured, reports) = beside(
        move || measurer.measure(&for_changes, commit, base, listed, &bump_files),
        || read_reports(repo, workspace, request, criteria, position),
    );
    let Reports { collected, has_coverage, baseline } = reports?;
    let top = &workspace.top;
    let Measure { checkout, changes, bump } = measured?;
    // A bump that is not committed is no part of what is decided.
    let read_blob =
        blob_reader(repo, &checkout.files, |path| bump.since().is_some_and(|bump| bump.paths.contains(path)));
    let agreed_bump_files = position.history.terms().bump_files(&workspace.project);
    let is_bump = |repo: &Repo, parent, commit| {
        let judged = bump::between(repo, parent, commit, &agreed_bump_files);
        judged.is_ok_and(|files| files.is_ok_and(|files| !files.is_empty()))
    };
    let past = past(repo, request, criteria, position, &is_bump)?;
    let tree = Tree {
        past: Some(&past),
        added: changes.added_lines(),
        committed: Some(&read_blob),
        ..Tree::of(&checkout.files, Some(top))
    };
    let ever_tracked = || {
        let changed = changes.triggering().iter().flat_map(Change::paths).map(str::to_owned);
        Ok(changed.chain(repo.deleted_paths(commit)?).collect())
    };
    workspace.criteria()?.require_known_paths(&tree.paths, ever_tracked)?;
    let root = &workspace.evidence_root(&request.sources)?;
    let head = Some(CheckedOut { repo, commit, checkout: &checkout, bump: bump.since() });
    let Gathered { mut facts, places, provenance } =
        gather(workspace, criteria, collected?, root, &tree, head, artifacts)?;
    if has_coverage && let Baseline::Found { name, facts: then, .. } = &baseline {
        let [then, now] =
            [&**then, &facts].map(|facts| DecisionCoverage { files: &facts.files, covered: &facts.coverage.covered });
        let notes = losses::notes(name, then, now, &tree, &criteria.coverage);
        facts.notes.extend(notes);
    }

    drop(read_blob);
    let files = position.history.source.settings(commit)?;
    let own = files.valid_criteria(&workspace.project);
    let committed = own.filter(|own| own.criteria == *criteria).cloned();
    let mut inputs = Inputs { provenance, ..empty_inputs(workspace, request, criteria) };
    if position.history.root().is_some() {
        inputs.releases = Some(position.releases_for_gates());
        inputs.earlier.runs = earlier_runs(repo, position, &facts, criteria)?;
        if committed.is_some() && checkout.edits.is_empty() {
            inputs.earlier.blocked = position.blocked()?;
        }
    }
    inputs.earlier.baseline = if criteria.needs_baseline() { baseline } else { Baseline::NoneExpected };
    inputs.facts = Arc::new(facts);
    inputs.changes = changes;
    let locations = places.into_iter().map(|place| place.location).collect();
    Ok(Reading { inputs, locations, modified: checkout.edits.keys().cloned().collect(), bump, committed })
}

/// The reports, and what they are compared with.
struct Reports {
    collected: Result<Collected>,
    has_coverage: bool,
    baseline: Baseline,
}

fn read_reports(
    repo: &Repo,
    workspace: &Workspace,
    request: &Request,
    criteria: &Criteria,
    position: &Position,
) -> Result<Reports> {
    let may_be_recorded = position.history.root().is_some() && !request.dry_run && request.changed.is_none();
    let select = if may_be_recorded { Workspace::select_all } else { Workspace::select };
    let selection = select(workspace, criteria, &request.sources)?;
    let is_baseline_judged = criteria.needs_baseline();
    let has_coverage = selection.files.values().any(|picked| picked.inputs.contains(&EvidenceRole::COVERAGE));
    let ChosenBaseline { mut baseline, owner } =
        if is_baseline_judged || has_coverage { position.baseline()? } else { Baseline::NoneExpected.into() };
    let (keys, for_baseline, to_load) = (criteria.for_kinds(), repo.reopened()?, &mut baseline);
    let (collected, loaded) =
        rayon::join(|| Collected::read_within_limit(selection, &keys), move || load_baseline(&for_baseline, to_load));
    match (loaded, owner) {
        (Err(error), Some(owner)) if is_baseline_judged => Err(lost_facts(error, &owner)),
        _ => Ok(Reports { collected, has_coverage, baseline }),
    }
}

fn earlier_runs(repo: &Repo, position: &Position, facts: &Facts, criteria: &Criteria) -> Result<Vec<EarlierRun>> {
    // Every run's troubles are looked up in the same large tree.
    let (repo, blobs) = (&repo.with_object_cache(), Blobs::open(repo, FACTS)?);
    let read_troubles = |digest, needed| match needed {
        TroublesNeeded::Whole => blobs.read_facts(repo, digest),
        TroublesNeeded::FlakyOnly => blobs.read_facts::<FlakyOnly>(repo, digest).map(Into::into),
    };
    let lost = |error, on: Id| lost_facts(error, &short(on));
    position.earlier_runs(facts, criteria, read_troubles, lost)
}

/// What the kinds may ask about the commits and versions since the last release.
fn past<'a>(
    repo: &Repo,
    request: &Request,
    criteria: &Criteria,
    position: &Position,
    is_bump: &'a (dyn Fn(&Repo, Id, Id) -> bool + Sync),
) -> Result<ReleasePast<'a>> {
    let (commit, graph) = (position.commit(), position.history.graph);
    // A pull request's own reviews are for the forge to demand.
    let is_unmerged = request.dry_run
        && request.since.is_some()
        && repo.default_branch().is_some_and(|tip| !graph.reaches(tip, commit));
    let range = match position.since.as_ref().filter(|_| !is_unmerged) {
        Some(since) if graph.reaches(since.commit, commit) => CommitRange::Commits(Vec::new()),
        Some(since) => CommitRange::Commits(commits_since(graph, Some(since.commit), commit)),
        None => CommitRange::NothingToCompare,
    };
    let numbers = |name: &String| criteria.tag_pattern().number(name).numbers;
    let mut version = position.name.as_ref().map(numbers);
    if version.is_none() && !criteria.patterns(EvidenceRole::MANUAL).is_empty() {
        version = bump::stated_version(repo, commit, criteria)?;
    }
    let last_version = position.slot.predecessor.as_ref().map(|last| numbers(&last.name));
    Ok(ReleasePast { repo: repo.clone().into(), commit, range, is_bump, version, last_version })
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
