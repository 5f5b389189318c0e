//! Gathers the gates' inputs, decides, and records the decision if it may.

use std::path::PathBuf;
use std::sync::Arc;

use jiff::Timestamp;

use super::chain::Chain;
use super::history;
use super::recording::{self, Recorded};
use super::settings::ProjectName;
use super::standing::Standing;
use super::workspace::{Choice, Sources, Workspace};
use crate::criteria::patterns::TagPattern;
use crate::criteria::{self, Criteria, Input, Loaded};
use crate::error::{Context, Error, Result};
use crate::evidence::facts::Facts;
use crate::evidence::{Collected, Tree};
use crate::gates::{self, AlreadySo, Anchor, Baseline, Changes, Decision, Inputs, Plan};
use crate::record::statement::{HashedPath, NamedCommit};
use crate::repo::{Checkout, Id, Repo, parse_changed_list};

#[derive(Debug, Clone, Default)]
pub struct Request {
    pub choice: Choice,
    pub sources: Sources,
    pub since: Option<String>,
    pub changed: Option<PathBuf>,
    pub trust: Option<String>,
    pub strict: bool,
    pub label: Option<String>,
    pub dry_run: bool,
    pub key: Option<PathBuf>,
    pub artifacts: Vec<PathBuf>,
    pub keep_evidence: bool,
}

pub struct Checked {
    pub inputs: Inputs,
    pub decision: Decision,
    pub criteria: HashedPath,
    pub project: ProjectName,
    pub label: Option<String>,
    pub commit: Option<Id>,
    pub since: Option<NamedCommit>,
    pub recorded: Recorded,
    /// What to do now, and who can do it.
    pub next_step: Option<String>,
}

/// The commit's place in the history.
pub(super) struct Position<'r> {
    pub chain: Chain<'r>,
    pub commit: Id,
    /// `None` for a project with no signers.
    pub standing: Option<Standing>,
    pub last_release: Option<(String, Id)>,
    pub since: Option<(String, Id)>,
}

impl<'r> Position<'r> {
    fn find(repo: &'r Repo, request: &Request, criteria: &Criteria) -> Result<Self> {
        repo.require_full_history()?;
        let (commit, project) = (repo.commit("HEAD")?, &request.choice.project);
        let stated =
            request.since.as_ref().map(|name| Ok::<_, Error>((name.clone(), repo.commit(name)?))).transpose()?;
        let tips: Vec<_> = [commit].into_iter().chain(stated.as_ref().map(|since| since.1)).collect();
        let chain = Chain::load(repo, &tips, request.trust.as_deref())?;
        let standing = chain.standing(commit, project)?;
        let tags =
            standing.as_ref().map_or_else(|| TagPattern::new(criteria.tags()), |standing| standing.terms.tags.clone());
        let last_release = chain.last_release(commit, project, &tags).map(|tag| (tag.name.clone(), tag.commit));
        Ok(Self { since: stated.or(last_release.clone()), chain, commit, standing, last_release })
    }

    /// Where the changes are measured from.
    fn base(&self) -> Result<Option<Id>> {
        let Some((name, since)) = &self.since else { return Ok(None) };
        let unrelated =
            || Error::new(format!("{name} shares no history with this commit")).next("Name an ancestor with --since.");
        self.chain.graph.merge_bases(self.commit, &[*since])[0].ok_or_else(unrelated).map(Some)
    }

    pub fn covers_last_release(&self) -> bool {
        match (&self.since, &self.last_release) {
            (Some((_, since)), Some((_, last))) => self.chain.covers_changes(self.commit, *since, *last),
            (Some((_, since)), None) => !self.chain.graph.reaches(*since, self.commit),
            (None, _) => true,
        }
    }

    /// An earlier `--since` widens the diff, but must not swap the baseline for an easier one.
    fn baseline(&self, project: &ProjectName) -> Result<Baseline> {
        let from = self.last_release.as_ref().filter(|_| self.covers_last_release()).or(self.since.as_ref());
        history::find_baseline(&self.chain, project, from.map(|(name, commit)| (name.as_str(), *commit)))
    }

    fn anchor(&self, project: &ProjectName) -> Result<Option<Anchor>> {
        let Some(standing) = &self.standing else {
            let Some((name, commit)) = &self.last_release else { return Ok(None) };
            let criteria = self.chain.settings(*commit)?.valid_criteria(project).map(|loaded| loaded.criteria.clone());
            return Ok(Some(Anchor { name: name.clone(), signers_name: name.clone(), criteria, ..Default::default() }));
        };
        let unverified = self
            .chain
            .unverified_releases(standing)
            .into_iter()
            .filter_map(|release| Some(format!("{}: {}", release.tag.name, release.fault.as_ref()?.cause)));
        Ok(Some(Anchor {
            name: standing.terms.yardstick_name.clone(),
            signers_name: standing.terms.anchor_name.clone(),
            is_self: standing.terms.anchor == self.commit,
            criteria: standing.terms.yardstick.as_ref().map(|loaded| loaded.criteria.clone()),
            unverified: unverified.collect(),
            ..Default::default()
        }))
    }

    /// So that one merged edit does not fail every pull request.
    fn already_so(&self, workspace: &Workspace, criteria: &Criteria, anchor: &Anchor) -> Result<AlreadySo> {
        let Some((_, since)) = self.since else { return Ok(AlreadySo::default()) };
        let mut already_so = AlreadySo::default();
        // A branch may be behind the commit that it is compared with.
        for earlier in [since].into_iter().chain(self.base()?) {
            let then = self.chain.settings(earlier)?;
            let is_same = then.valid_criteria(&workspace.project).is_some_and(|then| *then.criteria == *criteria);
            already_so.criteria |= is_same && anchor.criteria.as_deref() != Some(criteria);
            already_so.signers |= then.valid_signers().map(|signers| signers.digest())
                == workspace.settings.valid_signers().map(|signers| signers.digest());
        }
        let unverified = self.standing.iter().flat_map(|standing| self.chain.unverified_releases(standing));
        already_so.releases = unverified.into_iter().all(|release| self.chain.graph.reaches(since, release.tag.commit));
        Ok(already_so)
    }
}

fn listed_changes(request: &Request) -> Result<Option<Changes>> {
    let Some(path) = &request.changed else { return Ok(None) };
    let bytes = std::fs::read(path)
        .context(format_args!("--changed {}", path.display()))
        .map_err(|error| error.next("Write it with `git diff --name-status`."))?;
    Ok(Some(Changes::Listed(parse_changed_list(&path.display().to_string(), &bytes)?)))
}

/// The repository, unless flags stand in for a history that it lacks.
fn usable_repo<'w>(workspace: &'w Workspace, request: &Request) -> Result<Option<&'w Repo>> {
    let lacks_history = |repo: &Repo| {
        (request.changed.is_some() && repo.require_full_history().is_err())
            || (request.choice.criteria.is_some() && repo.commit("HEAD").is_err())
    };
    match workspace.repo.as_ref().filter(|repo| !lacks_history(repo)) {
        None if request.since.is_some() => Err(Error::new("--since needs a git repository with its history")
            .next("Run inside one, or list the changed files with --changed.")),
        repo => Ok(repo),
    }
}

fn measure(repo: &Repo, commit: Id, base: Option<Id>, listed: Option<Changes>) -> Result<(Checkout, Changes)> {
    let checkout = repo.checkout(commit)?;
    let changes = match (listed, base) {
        (Some(listed), _) => listed,
        (None, Some(base)) => Changes::Measured(repo.changes(base, &checkout)?),
        (None, None) => Changes::FirstRelease,
    };
    Ok((checkout, changes))
}

pub fn plan(request: &Request) -> Result<(Plan, Option<String>)> {
    let workspace = Workspace::open(&request.choice)?;
    let (criteria, listed) = (workspace.criteria()?.criteria.clone(), listed_changes(request)?);
    let (changes, since) = match usable_repo(&workspace, request)? {
        Some(repo) => {
            let position = Position::find(repo, request, &criteria)?;
            (measure(repo, position.commit, position.base()?, listed)?.1, position.since.map(|since| since.0))
        }
        None => (listed.unwrap_or_default(), None),
    };
    Ok((Plan::new(&criteria, &changes, None).with_implied(&criteria), since))
}

/// gix can miss an object while `git gc` moves it between packs, so that gets a fresh start.
pub fn check(request: &Request) -> Result<Checked> {
    let again = |error: Error| if error.may_pass { check_once(request) } else { Err(error) };
    check_once(request).or_else(again).or_else(again)
}

fn check_once(request: &Request) -> Result<Checked> {
    let workspace = Workspace::open(&request.choice)?;
    let loaded = workspace.criteria()?;
    loaded.require_gate()?;
    let mut inputs = Inputs {
        criteria: loaded.criteria.clone(),
        strict: request.strict,
        now: Timestamp::now(),
        ..Default::default()
    };
    match usable_repo(&workspace, request)? {
        Some(repo) => check_commit(repo, &workspace, request, loaded, inputs),
        None => {
            inputs.changes = listed_changes(request)?.unwrap_or_default();
            let collected = Collected::read(workspace.select(&inputs.criteria, &request.sources)?, &inputs.criteria);
            let paths = inputs.changes.files().iter().map(|change| change.path.as_str()).collect();
            inputs.facts = Arc::new(into_facts(collected, &workspace, request, &inputs, paths)?.0);
            Ok(Checked::new(
                request,
                &loaded,
                gates::decide(&inputs),
                inputs,
                Recorded::Preview("there is no commit to record it on".into()),
            ))
        }
    }
}

fn into_facts(
    collected: Collected,
    workspace: &Workspace,
    request: &Request,
    inputs: &Inputs,
    paths: Vec<&str>,
) -> Result<(Facts, Vec<PathBuf>)> {
    let tree = Tree { checkout: Some(&workspace.top), paths, added: inputs.changes.added_lines() };
    Ok(collected.into_facts(&workspace.evidence_root(&request.sources)?, &tree, &inputs.criteria))
}

fn check_commit(
    repo: &Repo,
    workspace: &Workspace,
    request: &Request,
    loaded: Arc<Loaded>,
    mut inputs: Inputs,
) -> Result<Checked> {
    let (criteria, project) = (loaded.criteria.clone(), &workspace.project);
    let own_signers = workspace.settings.signers.clone().transpose()?.unwrap_or_default();
    let position = Position::find(repo, request, &criteria)?;
    let mut selection = workspace.select(&criteria, &request.sources)?;
    let mut anchor = position.anchor(project)?;
    if let Some(anchor) = &mut anchor {
        workspace.select_for_anchor(&mut selection, anchor, &criteria, &request.sources)?;
        anchor.signer_changes =
            position.standing.iter().flat_map(|standing| standing.terms.signers.changes_to(&own_signers)).collect();
    }
    let earlier_criteria = anchor.as_ref().and_then(|anchor| anchor.criteria.clone());
    let yardsticks: Vec<&Criteria> =
        [&criteria].into_iter().chain(&earlier_criteria).map(|criteria| &**criteria).collect();
    let mut baseline = if yardsticks.iter().any(|criteria| history::needs_baseline(criteria)) {
        position.baseline(project)?
    } else {
        Baseline::NoneExpected
    };
    let (commit, base, listed) = (position.commit, position.base()?, listed_changes(request)?);
    // Handles of their own let go of the packs that they map as soon as they are done.
    let (measured, (collected, loaded_baseline)) = rayon::join(
        || measure(&Repo::open()?, commit, base, listed),
        || rayon::join(|| Collected::read(selection, &criteria), || history::load_baseline(&mut baseline)),
    );
    loaded_baseline?;
    let checkout;
    (checkout, inputs.changes) = measured?;
    let (facts, locations) = into_facts(
        collected,
        workspace,
        request,
        &inputs,
        checkout.files.iter().map(|file| file.path.as_str()).collect(),
    )?;
    inputs.code_time = code_time(repo.commit_time(commit)?, &checkout, &facts);
    inputs.facts = Arc::new(facts);
    inputs.history.baseline = baseline;

    // Line endings may differ on disk, so the commit's own bytes are the ones that are hashed.
    let committed =
        position.chain.settings(commit)?.valid_criteria(project).filter(|own| own.criteria == criteria).cloned();
    if let Some(standing) = &position.standing {
        inputs.history.runs = history::earlier_runs(
            &position.chain,
            standing,
            position.last_release.as_ref().map(|last| last.1),
            &inputs,
            &yardsticks,
        )?;
        if committed.is_some() && checkout.edits.is_empty() {
            inputs.history.blocked = history::blocked(standing);
        }
    }
    let permit = recording::permit(request, &position, &checkout, committed.is_some())?;
    if let (Some(anchor), Err(_)) = (&mut anchor, &permit) {
        anchor.already_so = position.already_so(workspace, &criteria, anchor)?;
    }
    inputs.anchor = anchor;
    let decision = gates::decide(&inputs);
    let mut checked = Checked::new(
        request,
        committed.as_ref().unwrap_or(&loaded),
        decision,
        inputs,
        Recorded::Preview(String::new()),
    );
    checked.commit = Some(commit);
    checked.since =
        position.since.as_ref().map(|(name, commit)| NamedCommit { name: name.clone(), commit: commit.to_string() });
    recording::record(&mut checked, permit, request, &position, &locations)?;
    Ok(checked)
}

/// The earlier of the commit's time and the newest tracked file's, if any report is older than
/// the commit. Tests are often run first and committed after.
fn code_time(committed: Timestamp, checkout: &Checkout, facts: &Facts) -> Option<Timestamp> {
    facts.files.iter().find(|file| file.modified < committed && file.read_as != Some(Input::History))?;
    let is_code = |path: &str| {
        !criteria::is_own_file(path) && facts.files.binary_search_by(|file| file.path.as_str().cmp(path)).is_err()
    };
    checkout.newest_time(&is_code).map(|newest| newest.min(committed))
}

impl Checked {
    fn new(request: &Request, criteria: &Loaded, decision: Decision, inputs: Inputs, recorded: Recorded) -> Self {
        let criteria = HashedPath { path: criteria.path.clone(), sha256: criteria.sha256 };
        Self {
            inputs,
            decision,
            criteria,
            project: request.choice.project.clone(),
            label: request.label.clone(),
            commit: None,
            since: None,
            recorded,
            next_step: None,
        }
    }
}
