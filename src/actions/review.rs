//! What a person looks at before signing: all of it comes from the clone, and none from the reports.

use std::collections::BTreeSet;

use super::flaky::{self, FlakyHistories};
use crate::error::Result;
use crate::gates::{Concerns, Gate, edits_between};
use crate::record::facts::FactsError;
use crate::release::{Assessment, Decision, History, commits_since};
use crate::repo::{Author, CommitLine, Id, Repo};

/// How much to look up.
#[derive(Clone, Copy, PartialEq)]
pub enum Depth {
    Brief,
    /// With the commits and the changed files.
    Explained,
}

/// What lies behind a decision, from its stored facts. Only `Depth::Explained` gives the changes.
pub struct SignOffReview {
    pub open_gates: Vec<Gate>,
    pub concerns: Concerns,
    /// The failing tests that have been flaky.
    pub flaky: FlakyHistories,
    pub changes: Option<ChangesToReview>,
}

/// The commits since the last release, nearest first, and the changed paths, sorted.
#[derive(serde::Serialize)]
pub struct ChangesToReview {
    pub commits: Vec<CommitLine>,
    pub files: Vec<String>,
}

/// Looks up what lies behind a decision. `None` if its facts are not in this clone, which the assessment reports.
pub fn review(
    repo: &Repo,
    history: &History,
    assessment: &Assessment,
    decision: &Decision,
    depth: Depth,
) -> Result<Option<SignOffReview>> {
    let inputs = match history.source.inputs(decision.body.facts) {
        Ok(inputs) => inputs,
        Err(FactsError::Faulty(..)) => return Ok(None),
        Err(FactsError::Repository(error)) => return Err(error),
    };
    let mut open_gates = history.source.rerun(decision.body.facts)?.particulars.open_gates.clone();
    open_gates.extend(decision.asked.open_gates());
    let mut changes = None;
    if depth == Depth::Explained {
        let commits = commits_of_release(history, assessment).into_iter().map(|commit| repo.commit_line(commit));
        let paths = inputs.changes.triggering().iter().flat_map(|change| change.paths());
        let files: BTreeSet<_> = paths.map(str::to_owned).collect();
        changes =
            Some(ChangesToReview { commits: commits.collect::<Result<_>>()?, files: files.into_iter().collect() });
    }
    let flaky = flaky::of_failures(repo, history, decision.commit, &decision.body.project, &inputs)?;
    Ok(Some(SignOffReview { open_gates, concerns: Concerns::of(&inputs), flaky, changes }))
}

/// The commits of the release, nearest first. A shallow clone cannot tell, and gives none.
fn commits_of_release(history: &History, assessment: &Assessment) -> Vec<Id> {
    let Some(decision) = assessment.decision.as_ref().filter(|_| history.has_ancestry()) else { return Vec::new() };
    commits_since(history.graph, assessment.predecessor.as_ref().map(|last| last.decided), decision.commit)
}

/// The edits to the criteria and the signers since the predecessor, or in a first release, since the root.
pub fn edits(history: &History, assessment: &Assessment) -> Result<Vec<String>> {
    let gated = assessment.predecessor.as_ref().filter(|last| history.state.release(&last.name).is_some());
    let base = gated.map(|last| last.commit).or(assessment.root).filter(|&base| history.source.has_commit(base));
    let Some(base) = base else { return Ok(Vec::new()) };
    let (before, after) = (history.source.settings(base)?, history.source.settings(assessment.target.commit)?);
    let project = &assessment.target.project;
    let mut edits = Vec::new();
    let earlier = before.valid_criteria(project).or(before.valid_criteria(&None));
    if let Some((before, after)) = earlier.zip(after.valid_criteria(project))
        && before.sha256 != after.sha256
    {
        edits.extend(edits_between(&before.criteria, &after.criteria).into_values());
    }
    if let Some((before, after)) = before.valid_signers().zip(after.valid_signers()) {
        edits.extend(before.changes_to(after).into_iter().map(|change| format!("signer {change}")));
    }
    Ok(edits)
}

/// The authors of each release, by the names that an earlier `.mailmap` gives them.
pub fn authors(repo: &Repo, history: &History, releases: &[&Assessment]) -> Result<Vec<Vec<Author>>> {
    let range = |assessment: &&Assessment| {
        (history.mailmap_commit(assessment.predecessor.as_ref()), commits_of_release(history, assessment))
    };
    let ranges: Vec<_> = releases.iter().map(range).collect();
    let of_each = repo.map_parallel(&ranges, |repo, (mailmap_of, commits)| {
        let mailmap_of = mailmap_of.filter(|&commit| repo.has_commit(commit));
        let mailmap = mailmap_of.map(|commit| repo.mailmap(commit)).transpose()?.unwrap_or_default();
        let mut authors: Vec<_> = repo.authors(commits)?.iter().map(|author| mailmap.resolve(author)).collect();
        authors.sort();
        authors.dedup();
        Ok(authors)
    });
    of_each.into_iter().collect()
}
