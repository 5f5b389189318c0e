//! Which approvals of a pull request count.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;

use super::export::{MergedPull, Person, Review, ReviewState};
use super::facts::{ApprovalStatus, Pull};
use super::graph::{BroughtIn, Graph};
use crate::repo::{Authorship, Id, Repo};
use crate::words::fold;

/// Each person who wrote part of a pull request, by all that they are known as, folded.
pub struct Authors(Vec<BTreeSet<String>>);

fn known_as(login: String, name: Option<&String>, email: Option<&String>) -> BTreeSet<String> {
    // A forge's stand-in for a private address is `123+login@...noreply...`.
    let hidden = email.and_then(|email| email.split_once('@')).filter(|(_, host)| host.contains("noreply"));
    let in_address = hidden.map(|(user, _)| user.rsplit('+').next().unwrap_or(user));
    let others = [name.map(String::as_str), email.map(String::as_str), in_address].into_iter().flatten().map(fold);
    others.chain([login]).filter(|each| !each.is_empty()).collect()
}

fn names_of(person: &Person) -> BTreeSet<String> {
    known_as(person.login(), person.name.as_ref(), person.email.as_ref())
}

impl Authors {
    /// Whoever opened it, and the authors of its commits. Whoever only merged the base in is none.
    pub fn of(pull: &MergedPull, brought: &BroughtIn, graph: &Graph) -> Self {
        let in_git: HashMap<Id, &Authorship> = match &brought.originals {
            Some(originals) => originals.iter().map(|(id, commit)| (*id, commit)).collect(),
            // A squash names as co-authors all who pushed, so the export knows better.
            None if pull.commits.is_some() && brought.commits.len() == 1 => HashMap::default(),
            None => brought.commits.iter().map(|id| (*id, &graph.commits[id])).collect(),
        };
        let mut authors = vec![names_of(&pull.opener)];
        let written = in_git.values().filter(|commit| commit.parents.len() < 2).flat_map(|commit| &commit.authors);
        authors.extend(written.map(|author| known_as(String::new(), Some(&author.name), Some(&author.email))));
        for listed in pull.commits.iter().flatten() {
            let commit = listed.id.and_then(|id| in_git.get(&id));
            let is_merge = match commit {
                Some(commit) => commit.parents.len() > 1,
                None => listed.subject.starts_with("Merge branch '"),
            };
            if !is_merge {
                authors.extend(listed.authors.iter().map(names_of).filter(|names| !names.is_empty()));
            }
        }
        Self(authors)
    }

    fn has(&self, person: &Person) -> bool {
        let names = names_of(person);
        self.0.iter().any(|author| !author.is_disjoint(&names))
    }

    /// Whether every author has a name that `is_the_one` takes, so that nobody else has added to the pull request.
    pub fn are_all(&self, is_the_one: impl Fn(&str) -> bool) -> bool {
        self.0.iter().all(|author| author.iter().any(|name| is_the_one(name)))
    }
}

/// Says of each person's approval whether it counts. Their last review before the merge is the one that is judged.
pub fn judge(repo: &Repo, pull: &MergedPull, brought: &BroughtIn, authors: &Authors) -> Pull {
    let is_late = |review: &Review| review.time.zip(pull.merged_at).is_some_and(|(reviewed, merged)| reviewed > merged);
    let mut last = BTreeMap::new();
    for review in &pull.reviews {
        let kept = last.entry(review.by.login()).or_insert(review);
        if !is_late(review) {
            *kept = review;
        }
    }
    let mut by_commit = HashMap::default();
    let mut status = |review: &Review| {
        if review.state == ReviewState::Dismissed {
            return ApprovalStatus::Dismissed;
        }
        if review.by.is_bot() {
            return ApprovalStatus::ByBot;
        }
        if authors.has(&review.by) {
            return ApprovalStatus::ByAuthor;
        }
        if is_late(review) {
            return ApprovalStatus::AfterMerge;
        }
        if review.can_write == Some(false) {
            return ApprovalStatus::CannotWrite;
        }
        let is_same_code =
            *by_commit.entry(review.commit).or_insert_with(|| is_what_was_merged(repo, pull, brought, review.commit));
        match is_same_code {
            Some(true) if review.can_write.is_none() => ApprovalStatus::RightsUnknown,
            Some(true) => ApprovalStatus::Counts,
            None if !review.is_stale => ApprovalStatus::CodeUnknown,
            Some(false) | None => ApprovalStatus::EditedSince,
        }
    };
    last.retain(|login, review| !login.is_empty() && review.state != ReviewState::ChangesRequested);
    Pull { number: pull.number, approvals: last.into_iter().map(|(login, review)| (login, status(review))).collect() }
}

/// Whether merging the approved commit into the base gives the very files that were merged. So merging the base in is
/// no edit, and an edit inside a merge is one. `None` if this clone cannot tell.
fn is_what_was_merged(repo: &Repo, pull: &MergedPull, brought: &BroughtIn, approved: Option<Id>) -> Option<bool> {
    let approved = approved?;
    if approved == pull.merge {
        return Some(true);
    }
    if !repo.has_commit(approved) {
        // Then the forge itself has made the squash or the rebase, from the head that was approved.
        return (pull.head == Some(approved)).then_some(true);
    }
    let merged = repo.program().ok()?.merged_tree(brought.base?, approved).ok()?;
    Some(merged == repo.tree_of(pull.merge).ok())
}
