//! `report`: what is in a release, for someone who never opens a terminal.

use foldhash::HashMap;

use super::audit::{self, Audit, Request};
use super::changes::{self, ReleaseChange};
use super::deployed::{self, PlaceStatus};
use super::failure::{ActionResult, Attempt};
use super::ledger::Reach;
use super::view::{Focus, View};
use crate::error::{Error, Result};
use crate::gates::{Inputs, Summary, Turnover};
use crate::record::store;
use crate::release::{Decision, History, Target};
use crate::repo::Repo;

/// One release beside an earlier one.
pub struct ReleaseComparison {
    /// The earlier one's name.
    pub since: String,
    /// `None` if nothing is recorded of the earlier one.
    pub summary: Option<Summary>,
    pub turnover: Turnover,
}

/// All that `report` shows.
pub struct Account {
    pub audit: Audit,
    /// The releases after the earlier one and before this one, newest first.
    pub between: Vec<Audit>,
    /// `None` for a first release.
    pub comparison: Option<ReleaseComparison>,
    pub changes: Vec<ReleaseChange>,
    /// The places that run it now.
    pub places: Vec<PlaceStatus>,
}

/// Compares a release with the earlier one named `since`, from the stored facts of both. It may run on any thread.
pub(super) fn compare(repo: &Repo, since: &str, then: Option<&Decision>, now: &Audit) -> ReleaseComparison {
    let read = |decision: &Decision| store::read_facts::<Inputs>(repo, decision.body.facts).ok();
    let pair = then.and_then(read).and_then(|then| Some((then, read(now.assessment.decision.as_ref()?)?)));
    ReleaseComparison {
        since: since.to_owned(),
        summary: then.map(|decision| decision.body.summary.clone()),
        turnover: pair.map(|(then, now)| Turnover::between(&then, &now)).unwrap_or_default(),
    }
}

/// Compares each release with the one before it.
pub(super) fn compare_each(repo: &Repo, history: &History, audits: &[Audit]) -> Vec<Option<ReleaseComparison>> {
    let mut pairs = Vec::new();
    for audit in audits {
        let last = audit.assessment.predecessor.as_ref().filter(|_| audit.rerun.is_some());
        pairs.push(last.map(|last| (last.name.as_str(), history.decision_of(&last.name), audit)));
    }
    repo.map_parallel(&pairs, |repo, pair| {
        pair.as_ref().map(|(name, then, now)| compare(repo, name, then.as_deref(), now))
    })
}

fn audit_of(view: &View, history: &History, target: Target, request: &Request) -> Result<Audit> {
    let audits = audit::audit_each(view, history, vec![target])?;
    let mut audits = audit::completed(view.records.repo, history, audits, request)?;
    audits.pop().ok_or_else(|| Error::new("there is nothing to report"))
}

/// The account of a release, or of a commit that was checked. `since` is the release to compare with; by default,
/// the one before it.
pub fn account(repo: &Repo, revision: &str, since: Option<&str>, request: &Request) -> ActionResult<Account> {
    let commit = repo.commit(revision)?;
    let since_commit = since.map(|name| repo.commit(name)).transpose()?;
    let others = Vec::from_iter(since_commit);
    let view =
        View::open(repo, &Focus { others: &others, reach: Reach::Everything, ..Focus::on(commit, &request.trust) })?;
    let history = view.history()?;
    let request = &Request { extras: audit::Extras::Changes, ..request.clone() };
    let target = audit::targets_on(&history, revision, commit, request)?.swap_remove(0);
    let audit = audit_of(&view, &history, target, request)?;
    if audit.rerun.is_none() {
        if let (None, None, Some(last)) = (audit.tag(), &audit.assessment.decision, &audit.assessment.predecessor) {
            let error = Error::new(format!("{revision} is no release, and has not been checked")).refusal();
            return Err(error.next(format!("Name a release, as in `release-gate report {}`.", last.name)).into());
        }
        return Err(Attempt::Ask.refused(Some(&audit.assessment.target), audit.assessment.first_obstacle()));
    }
    let last = audit.assessment.predecessor.as_ref().map(|last| (last.name.as_str(), last.commit));
    let earlier = since.zip(since_commit).or(last);
    if let Some((name, base)) = since.zip(since_commit)
        && history.graph.reaches(base, commit)
    {
        let error = Error::new(format!("{name} does not come before {revision}"));
        return Err(error.next("Give --since an earlier release.").into());
    }

    let mut between = Vec::<Audit>::new();
    while let Some((_, base)) = earlier
        && let Some(last) = &between.last().unwrap_or(&audit).assessment.predecessor
        && !history.graph.reaches(base, last.commit)
        && let Some(tag) = history.tags.named(&last.name)
    {
        let target = Target::tag(tag.clone(), audit.assessment.target.project.clone());
        between.push(audit_of(&view, &history, target, request)?);
    }
    let rows = between.iter().chain([&audit]).flat_map(|each| &each.changes).flat_map(|changes| &changes.rows);
    let recorded: HashMap<_, _> = rows.map(|change| (change.commit, &change.entry)).collect();
    let with_entry = |commit| (commit, recorded.get(&commit).map(|&entry| entry.clone()).unwrap_or_default());
    let commits = earlier.map(|(_, base)| changes::range(&history, base, commit)).unwrap_or_default();
    let changes = changes::described(repo, &commits.into_iter().map(with_entry).collect::<Vec<_>>());

    let comparison = earlier.map(|(name, _)| compare(repo, name, history.decision_of(name).as_deref(), &audit));
    let mut places = deployed::standings(&history, deployed::places(&history, None, request)?, None);
    places.retain(|standing| standing.runs(&audit.assessment.target));
    Ok(Account { audit, between, comparison, changes, places })
}
