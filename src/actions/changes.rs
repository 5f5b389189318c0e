//! The changes in a release: git lists them, and the record says how each came in.

use foldhash::HashMap;

use super::audit::Audit;
use crate::kinds::changes::facts::{Exemption, Listing};
use crate::release::{History, Rerun, commits_since};
use crate::repo::{CommitLine, Id, Repo};

/// One commit of a release.
pub struct ReleaseChange {
    pub commit: Id,
    /// `None` if this clone lacks the commit.
    pub line: Option<CommitLine>,
    pub entry: RecordedChange,
}

/// What the record says of one commit.
#[derive(Clone, Default)]
pub struct RecordedChange {
    pub pull: Option<u64>,
    pub reviewers: Vec<String>,
    pub tickets: Vec<String>,
    pub exceptions: Vec<ChangeException>,
}

/// Why a change is no plain one.
#[derive(Clone, PartialEq)]
pub enum ChangeException {
    Exempt(Exemption),
    /// It lacks a review. The text says what is missing.
    Unreviewed(String),
    NoTicket,
    /// Git has it, and the record's list does not.
    LeftOut,
}

/// Where the list of a release comes from.
#[derive(Clone, Copy, PartialEq)]
pub enum ChangesBasis {
    FirstRelease,
    /// The criteria did not ask how changes came in.
    GitAlone,
    /// This clone lacks the history.
    RecordAlone,
    Both,
}

/// The changes of one release, nearest first.
pub struct ReleaseChanges {
    pub basis: ChangesBasis,
    pub rows: Vec<ReleaseChange>,
}

impl ReleaseChanges {
    /// The commits that git has, and the record does not.
    pub fn left_out(&self) -> impl Iterator<Item = &ReleaseChange> {
        self.rows.iter().filter(|change| change.entry.exceptions.contains(&ChangeException::LeftOut))
    }
}

/// What the stored facts say of each commit that they list.
fn recorded_entries(rerun: &Rerun) -> Vec<(Id, RecordedChange)> {
    let (facts, keys) = (&rerun.particulars.changes, &rerun.criteria.changes);
    let mut entries = Vec::new();
    for commit in &facts.commits {
        let pull = facts.pull_of(commit).filter(|_| !commit.is_in_doubt);
        let lack = keys.min_reviewers.and_then(|least| facts.lacks_review(commit, least));
        let mut exceptions = Vec::from_iter(commit.exemption.clone().map(ChangeException::Exempt));
        exceptions.extend(lack.map(|lack| ChangeException::Unreviewed(lack.text)));
        exceptions.extend((!keys.tickets.is_empty() && commit.lacks_ticket()).then_some(ChangeException::NoTicket));
        let reviewers = pull.iter().flat_map(|pull| pull.reviewers()).map(str::to_owned).collect();
        let tickets = commit.tickets.iter().cloned().collect();
        entries
            .push((commit.id, RecordedChange { pull: pull.map(|pull| pull.number), reviewers, tickets, exceptions }));
    }
    entries
}

/// The commits that `tip` has and `base` does not.
pub(super) fn range(history: &History, base: Id, tip: Id) -> Vec<Id> {
    if history.graph.reaches(base, tip) { Vec::new() } else { commits_since(history.graph, Some(base), tip) }
}

/// Adds to each entry what git says of its commit.
pub(super) fn described(repo: &Repo, entries: &[(Id, RecordedChange)]) -> Vec<ReleaseChange> {
    repo.map_parallel(entries, |repo, (commit, entry)| ReleaseChange {
        commit: *commit,
        line: repo.commit_line(*commit).ok(),
        entry: entry.clone(),
    })
}

/// The changes of an audited release. `None` unless it has a decision that replays.
pub(super) fn of(repo: &Repo, history: &History, audit: &Audit) -> Option<ReleaseChanges> {
    let assessment = &audit.assessment;
    let (rerun, decision) = (audit.rerun.as_ref()?, assessment.decision.as_ref()?);
    let Some(predecessor) = &assessment.predecessor else {
        return Some(ReleaseChanges { basis: ChangesBasis::FirstRelease, rows: Vec::new() });
    };
    let recorded = recorded_entries(rerun);
    if !history.has_ancestry() || !history.graph.has(predecessor.commit) {
        return Some(ReleaseChanges { basis: ChangesBasis::RecordAlone, rows: described(repo, &recorded) });
    }
    // A record that says "nothing to compare with", where there is something, has left everything out.
    let claims_list = rerun.particulars.changes.listing != Listing::Unknown;
    let mut recorded: HashMap<_, _> = recorded.into_iter().collect();
    let bumps = range(history, decision.commit, assessment.target.commit);
    let entry = |commit: Id| {
        let exceptions = match bumps.contains(&commit) {
            true => vec![ChangeException::Exempt(Exemption::Bump)],
            false => Vec::from_iter(claims_list.then_some(ChangeException::LeftOut)),
        };
        (commit, recorded.remove(&commit).unwrap_or(RecordedChange { exceptions, ..RecordedChange::default() }))
    };
    let listed: Vec<_> = range(history, predecessor.commit, assessment.target.commit).into_iter().map(entry).collect();
    Some(ReleaseChanges {
        basis: if claims_list { ChangesBasis::Both } else { ChangesBasis::GitAlone },
        rows: described(repo, &listed),
    })
}
