//! Every trusted record in the repository, and every entry of its ledger.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::failure::ActionResult;
use super::ledger::{Reach, Step};
use super::period::Period;
use super::view::{Focus, View};
use crate::digest::Digest;
use crate::error::Result;
use crate::ledger::{Release, Withdrawn};
use crate::record::envelope::Rejection;
use crate::record::sign_offs::CountedSignOff;
use crate::record::signers::Role;
use crate::record::store;
use crate::release::{Decision, History, ProjectName, Remark};
use crate::repo::{Id, Repo};

/// The records, by commit and project, and which of them to show.
pub struct Log {
    /// Oldest first.
    pub commits: Vec<Logged>,
    /// The whole ledger, oldest first, with the entries that were not admitted.
    pub entries: Vec<Step>,
    /// How many notes are on commits that this clone does not have.
    pub unreachable: usize,
    /// Only the records of these days are to be shown.
    pub period: Period,
    /// Only this many of the newest are to be shown.
    pub most: Option<usize>,
}

/// One project's records on one commit.
pub struct Logged {
    pub commit: Id,
    pub project: ProjectName,
    pub tags: Vec<String>,
    /// Oldest first.
    pub decisions: Vec<Arc<Decision>>,
    /// The decision that its release rests on, or else the ruling one.
    pub ruling: Option<Digest>,
    /// The decisions that its release did not know of.
    pub later_checks: Vec<Digest>,
    /// The approvals that are of new terms alone, and answer no decision.
    pub approvals_of_terms: Vec<CountedSignOff>,
    pub withdrawals: Vec<Withdrawn>,
    pub ignored: BTreeMap<Rejection, u64>,
    pub remarks: Vec<Remark>,
}

/// Reads all of time, and leaves `period` to the report. `only` narrows the records to one project.
pub fn read(repo: &Repo, only: &ProjectName, trust: &[String], period: Period) -> ActionResult<Log> {
    let (mut present, absent): (Vec<_>, Vec<_>) =
        store::notes(repo)?.commits(repo)?.into_iter().partition(|&commit| repo.has_commit(commit));
    let view = View::open(repo, &Focus { noted: &present, reach: Reach::Everything, ..Focus::from_head(repo, trust) })?;
    view.records.load_notes(&present)?;
    let history = view.history()?;
    // A name can be withdrawn on a commit that has no note.
    let withdrawn = history.state.withdrawals.iter().map(|withdrawn| withdrawn.body.commit);
    let unnoted: BTreeSet<_> =
        withdrawn.filter(|commit| repo.has_commit(*commit) && !present.contains(commit)).collect();
    present.extend(unnoted);
    present.sort_by_key(|&commit| history.graph.rank(commit));

    let mut released = BTreeMap::<Id, Vec<&Release>>::new();
    for release in &history.state.releases {
        released.entry(release.decided).or_default().push(release);
    }
    let mut commits = Vec::new();
    for commit in present {
        let files = history.source.settings(commit)?;
        let named = files.projects.keys().filter(|project| project.is_some());
        let projects = [&None].into_iter().chain(named);
        for project in projects.filter(|project| only.is_none() || *project == only) {
            let releases = released.get(&commit).into_iter().flatten().filter(|release| release.project == *project);
            commits.push(logged(&history, commit, project, releases.copied().collect())?);
        }
    }
    // A no-go is also filed on its tree, which is no commit.
    let is_commit = |&id: &Id| {
        !repo.has_object(id)
            && history.source.filed(id).is_ok_and(|note| note.decisions.iter().all(|signed| signed.about.commit == id))
    };
    let unreachable = absent.into_iter().filter(is_commit).count();
    Ok(Log { commits, entries: view.folded.steps.clone(), unreachable, period, most: None })
}

fn logged(history: &History, commit: Id, project: &ProjectName, releases: Vec<&Release>) -> Result<Logged> {
    let checks = history.checks(commit)?;
    let mut tags: Vec<_> = releases.iter().map(|release| release.name.clone()).collect();
    for tagged in history.releases_on(commit)? {
        if tagged.project == *project && !tags.contains(&tagged.tag.name) {
            tags.push(tagged.tag.name.clone());
        }
    }
    let is_own = |withdrawn: &&Withdrawn| withdrawn.body.commit == commit && withdrawn.body.scope.covers(project);
    let of_terms = checks.note.approvals.iter().filter(|signed| signed.body.decision.is_none() && project.is_none());
    let by_signers_of_any_day = |signed| {
        let mut newest_first = history.state.past.iter().rev();
        newest_first.find_map(|agreed| CountedSignOff::under(&agreed.terms.signers, signed, Role::Approve))
    };
    let mut logged = Logged {
        approvals_of_terms: of_terms.filter_map(by_signers_of_any_day).collect(),
        withdrawals: history.state.withdrawals.iter().filter(is_own).cloned().collect(),
        commit,
        project: project.clone(),
        tags,
        decisions: checks.of(project).into_iter().cloned().collect(),
        ruling: checks.ruling(project).map(|ruling| ruling.id),
        later_checks: Vec::new(),
        remarks: history.ignored_withdrawals(&checks.note),
        ignored: checks.ignored,
    };
    // Its release shows the decision as the signers of that day judged it.
    if let Some(release) = releases.first()
        && let Some(decision) = history.decision_of(&release.name)
    {
        let seen = history.seen_by(release, &decision)?;
        let later = logged.decisions.iter().filter(|other| other.id != decision.id && !seen.contains(&other.id));
        logged.later_checks = later.map(|later| later.id).collect();
        logged.ruling = Some(decision.id);
        match logged.decisions.iter_mut().find(|known| known.id == decision.id) {
            Some(known) if known.is_trusted() && known.sign_offs.len() > decision.sign_offs.len() => {}
            Some(known) => *known = decision,
            None => logged.decisions.push(decision),
        }
    }
    Ok(logged)
}
