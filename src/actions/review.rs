//! What a person looks at before signing: all of it comes from the clone, and none from the reports.

use std::collections::BTreeSet;

use super::flaky::{self, Pasts};
use crate::error::Result;
use crate::gates::{self, Concerns, Gate};
use crate::record::facts::FactsError;
use crate::repo::{Author, CommitLine, Id, Repo};
use crate::trust::{Decision, History, commits_of_release};

/// How much to look up.
#[derive(Clone, Copy, PartialEq)]
pub enum Depth {
    Brief,
    /// With the commits and the changed files.
    Explained,
}

/// What lies behind a decision, from its stored facts. Only `Depth::Explained` gives the changes.
pub struct Review {
    pub open_gates: Vec<Gate>,
    pub concerns: Concerns,
    /// The failing tests that have been flaky.
    pub flaky: Pasts,
    pub changes: Option<Changes>,
}

/// The commits since the last release, nearest first, and the changed paths, sorted.
#[derive(serde::Serialize)]
pub struct Changes {
    pub commits: Vec<CommitLine>,
    pub files: Vec<String>,
}

/// `None` if the decision's facts are not in this clone. The assessment says so.
pub fn review(repo: &Repo, history: &History, decision: &Decision, depth: Depth) -> Result<Option<Review>> {
    let inputs = match history.source().inputs(decision.body.facts) {
        Ok(inputs) => inputs,
        Err(FactsError::Faulty(..)) => return Ok(None),
        Err(FactsError::Repository(error)) => return Err(error),
    };
    let open = decision.body.open_gate_ids();
    let mut open_gates = gates::decide(&inputs).gates;
    open_gates.retain(|gate| open.contains(&gate.figures.id));
    let mut changes = None;
    if depth == Depth::Explained {
        let commits = commits(history, decision).into_iter().map(|commit| repo.commit_line(commit));
        let paths = inputs.changes.triggering().iter().flat_map(|change| change.paths());
        let files: BTreeSet<_> = paths.map(str::to_owned).collect();
        changes = Some(Changes { commits: commits.collect::<Result<_>>()?, files: files.into_iter().collect() });
    }
    let flaky = flaky::of_failures(repo, history, decision.commit, &decision.body.project, &inputs)?;
    Ok(Some(Review { open_gates, concerns: Concerns::of(&inputs), flaky, changes }))
}

fn commits(history: &History, decision: &Decision) -> Vec<Id> {
    commits_of_release(history, decision.commit, decision.body.last_release.as_ref(), &decision.terms)
}

/// The authors of each decision's release, by the names that the anchor's `.mailmap` gives them.
pub fn authors(repo: &Repo, history: &History, decisions: &[&Decision]) -> Result<Vec<Vec<Author>>> {
    let ranges: Vec<_> = decisions.iter().map(|decision| (decision.terms.anchor, commits(history, decision))).collect();
    let found = repo.map_parallel(&ranges, |repo, (anchor, commits)| {
        let mailmap = repo.mailmap(*anchor)?;
        let mut authors: Vec<_> = repo.authors(commits)?.iter().map(|author| mailmap.resolve(author)).collect();
        authors.sort();
        authors.dedup();
        Ok(authors)
    });
    found.into_iter().collect()
}
