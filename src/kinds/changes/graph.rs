//! Which commits of a release a pull request brought in, as git shows it.

use std::ops::Range;

use foldhash::{HashMap, HashSet};

use super::export::MergedPull;
use crate::error::Result;
use crate::repo::{Authorship, Id, Repo};

/// The commits since the last release.
pub struct Graph {
    pub commits: HashMap<Id, Authorship>,
    /// The commits, each after its first parent's line, and then after what it merges.
    order: Vec<Id>,
    /// For each merge: where in `order` it stands, with all that it brings.
    merged_by: HashMap<Id, Range<usize>>,
}

/// What merging one pull request did to the target branch.
pub struct BroughtIn {
    pub commits: Vec<Id>,
    /// The commits just before those, which a rebase may have brought too.
    pub in_doubt: Vec<Id>,
    /// The target branch just before, where that is plain.
    pub base: Option<Id>,
    /// Its commits as they were reviewed, newest first. `None` if this clone lacks them.
    pub originals: Option<Vec<(Id, Authorship)>>,
}

enum Visit {
    Enter(Id),
    AfterFirstParent(Id),
    Leave(Id, usize),
}

impl Graph {
    /// Reads the commits of `range`, whose first is the tip.
    pub fn read(repo: &Repo, range: &[Id]) -> Result<Self> {
        let read = repo.map_parallel(range, |repo, &commit| Ok((commit, repo.authorship(commit)?)));
        let commits: HashMap<_, _> = read.into_iter().collect::<Result<_>>()?;
        let (mut order, mut merged_by, mut seen) = (Vec::new(), HashMap::default(), HashSet::default());
        let mut stack = Vec::from_iter(range.first().copied().map(Visit::Enter));
        while let Some(visit) = stack.pop() {
            match visit {
                Visit::Enter(id) => {
                    let Some(commit) = commits.get(&id).filter(|_| seen.insert(id)) else { continue };
                    stack.push(Visit::AfterFirstParent(id));
                    stack.extend(commit.parents.first().copied().map(Visit::Enter));
                }
                Visit::AfterFirstParent(id) => {
                    stack.push(Visit::Leave(id, order.len()));
                    stack.extend(commits[&id].parents.iter().skip(1).copied().map(Visit::Enter));
                }
                Visit::Leave(id, start) => {
                    order.push(id);
                    merged_by.insert(id, start..order.len());
                }
            }
        }
        Ok(Self { commits, order, merged_by })
    }

    /// What a pull request brought in. Its merge commit must be in the graph.
    /// `merges` are the merge commits of all pull requests.
    pub fn brought_by(&self, repo: &Repo, pull: &MergedPull, merges: &HashSet<Id>) -> BroughtIn {
        let merge = &self.commits[&pull.merge];
        let originals = originals(repo, pull, merge);
        let is_fast_forward = pull.head == Some(pull.merge);
        let has_merge_commit = !is_fast_forward && merge.parents.len() > 1;
        let mut in_doubt = Vec::new();
        let commits = match &originals {
            Some(own) if is_fast_forward => {
                own.iter().map(|(id, _)| *id).filter(|id| self.commits.contains_key(id)).collect()
            }
            _ if has_merge_commit => self.order[self.merged_by[&pull.merge].clone()].to_vec(),
            Some(own) => self.rebased(pull.merge, own, merges),
            None => {
                in_doubt = self.maybe_rebased(pull, merges);
                vec![pull.merge]
            }
        };
        let base = if is_fast_forward {
            pull.fork.or_else(|| self.base_of(repo, &commits))
        } else if has_merge_commit {
            merge.parents.first().copied()
        } else {
            self.base_of(repo, &commits)
        };
        BroughtIn { commits, in_doubt, base, originals }
    }

    /// The line of first parents below a commit, up to another pull request or a merge.
    fn below<'g>(&'g self, commit: Id, merges: &'g HashSet<Id>) -> impl Iterator<Item = Id> + 'g {
        let parent = |id: &Id| self.commits.get(id)?.parents.first().copied();
        let is_plain =
            |id: &Id| !merges.contains(id) && self.commits.get(id).is_some_and(|each| each.parents.len() == 1);
        std::iter::successors(parent(&commit), parent).take_while(is_plain)
    }

    /// A rebase keeps each commit's author, date and message, and may drop some. A squash is like none of them.
    fn rebased(&self, merge: Id, originals: &[(Id, Authorship)], merges: &HashSet<Id>) -> Vec<Id> {
        let mut unmatched = originals.iter();
        let mut is_copy = |id: &Id| unmatched.any(|(_, original)| original.is_same_work(&self.commits[id]));
        if !is_copy(&merge) {
            return vec![merge];
        }
        [merge].into_iter().chain(self.below(merge, merges).take_while(is_copy)).collect()
    }

    /// The commits below the merge that a rebase may have brought, where this clone lacks the originals.
    fn maybe_rebased(&self, pull: &MergedPull, merges: &HashSet<Id>) -> Vec<Id> {
        let below = self.below(pull.merge, merges);
        let Some(listed) = &pull.commits else { return below.collect() };
        // GitHub cuts a long subject short.
        let is_listed = |id: &Id| {
            listed.iter().any(|each| self.commits[id].message.starts_with(each.subject.trim_end_matches('…')))
        };
        below.take(listed.len().saturating_sub(1)).take_while(is_listed).collect()
    }

    /// The newest of the parents that lie outside these commits.
    fn base_of(&self, repo: &Repo, commits: &[Id]) -> Option<Id> {
        let own: HashSet<_> = commits.iter().collect();
        let outside = commits.iter().flat_map(|id| &self.commits[id].parents).filter(|id| !own.contains(id));
        outside
            .copied()
            .reduce(|newest, other| if repo.reaches(other, newest).unwrap_or(false) { other } else { newest })
    }
}

/// The pull request's commits as they were reviewed. `None` if this clone lacks them, or the graph has them.
fn originals(repo: &Repo, pull: &MergedPull, merge: &Authorship) -> Option<Vec<(Id, Authorship)>> {
    let head = pull.head.filter(|&head| repo.has_commit(head))?;
    let listed = || pull.commits.as_ref()?.iter().map(|each| each.id).collect::<Option<Vec<_>>>();
    let ids = match (head == pull.merge, pull.fork.filter(|&fork| repo.has_commit(fork))) {
        (true, None) => listed().filter(|ids| ids.contains(&head))?,
        (true, Some(fork)) => repo.program().ok()?.commits_between(fork, head).ok()?,
        // The graph has these already.
        (false, _) if merge.parents.contains(&head) => return None,
        (false, _) => repo.program().ok()?.commits_between(pull.merge, head).ok()?,
    };
    ids.into_iter().map(|id| Some((id, repo.authorship(id).ok()?))).collect()
}
