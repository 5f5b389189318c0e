//! Holds the forge's export against the commit graph.

use std::cmp::Reverse;

use foldhash::{HashMap, HashSet};

use super::export::MergedPull;
use super::facts::{Commit, Exemption, Facts, Listing, Pull};
use super::graph::{BroughtIn, Graph};
use super::keys::{Changes, Exempt};
use super::reviews::{self, Authors};
use super::tickets::named_in;
use crate::error::Result;
use crate::evidence::past::{CommitRange, ReleasePast};
use crate::patterns::PathPatterns;
use crate::repo::{Id, Repo};
use crate::words::fold;

/// One pull request of this release.
struct JudgedPull<'m> {
    merged: &'m MergedPull,
    brought: BroughtIn,
    pull: Pull,
    exempt_author: Option<String>,
}

/// How well one pull request speaks for a commit. The fields are compared in order, and the greatest link wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Link {
    is_certain: bool,
    has_exempt_author: bool,
    reviewers: usize,
    /// The smaller pull request is the better one.
    commits: Reverse<usize>,
    /// The position of the pull request among those of this release.
    pull: usize,
}

/// Lists the release's commits. What cannot be read in git leaves the list unknown, which is never a pass.
pub fn join(keys: &Changes, export: &[MergedPull], past: Option<&ReleasePast>) -> Facts {
    let Some(past) = past.filter(|_| keys.has_gates() || !export.is_empty()) else { return Facts::default() };
    match &past.range {
        CommitRange::NothingToCompare => Facts { listing: Listing::NothingToCompare, ..Facts::default() },
        CommitRange::Commits(range) => list(keys, export, past, range).unwrap_or_default(),
    }
}

fn list(keys: &Changes, export: &[MergedPull], past: &ReleasePast, range: &[Id]) -> Result<Facts> {
    let repo = past.repo();
    let graph = Graph::read(&repo, range)?;
    let mut seen = HashSet::default();
    let is_new_here =
        |pull: &&MergedPull| graph.commits.contains_key(&pull.merge) && seen.insert((pull.number, pull.merge));
    let merged: Vec<_> = export.iter().filter(is_new_here).collect();
    let merges = merged.iter().map(|pull| pull.merge).collect();
    let judged = repo.map_parallel(&merged, |repo, &merged| {
        let brought = graph.brought_by(repo, merged, &merges);
        let authors = Authors::of(merged, &brought, &graph);
        let pull = reviews::judge(repo, merged, &brought, &authors);
        let exempt_author = exempt_opener(repo, keys, merged, &brought, &authors);
        JudgedPull { merged, brought, pull, exempt_author }
    });

    let links = best_links(&judged);
    let mut facts = Facts {
        listing: Listing::Whole,
        pulls: judged.iter().map(|each| each.pull.clone()).collect(),
        ..Facts::default()
    };
    facts.commits = repo.map_parallel(range, |repo, &id| {
        let link = links.get(&id);
        let pull = link.map(|link| link.pull);
        let is_in_doubt = link.is_some_and(|link| !link.is_certain);
        let own = pull.map(|index| &judged[index]).filter(|_| !is_in_doubt);
        let texts = own.iter().flat_map(|own| &own.merged.names).chain([&graph.commits[&id].message]);
        let tickets = texts.flat_map(|text| named_in(text, &keys.tickets)).collect();
        let mut commit = Commit { id, pull, is_in_doubt, tickets, exemption: None };
        let lacks_review = keys.min_reviewers.is_some_and(|least| facts.lacks_review(&commit, least).is_some());
        let lacks_ticket = !keys.tickets.is_empty() && commit.lacks_ticket();
        if lacks_review || lacks_ticket {
            let as_author = own.and_then(|own| own.exempt_author.clone()).map(Exemption::Author);
            commit.exemption = as_author.or_else(|| exemption(repo, keys, past, &graph, &commit));
        }
        commit
    });
    Ok(facts)
}

/// A commit may be in several pull requests, as when one branch is merged into another. The best one speaks for it.
fn best_links(pulls: &[JudgedPull]) -> HashMap<Id, Link> {
    let mut best = HashMap::<Id, Link>::default();
    for (position, judged) in pulls.iter().enumerate() {
        let certain = Link {
            is_certain: true,
            has_exempt_author: judged.exempt_author.is_some(),
            reviewers: judged.pull.reviewers().len(),
            commits: Reverse(judged.brought.commits.len()),
            pull: position,
        };
        let doubtful = Link { is_certain: false, ..certain };
        for (commits, link) in [(&judged.brought.commits, certain), (&judged.brought.in_doubt, doubtful)] {
            for &id in commits {
                best.entry(id).and_modify(|known| *known = link.max(*known)).or_insert(link);
            }
        }
    }
    best
}

impl Exempt {
    /// Whether the entry is about this login, name or address, which must be folded.
    fn names(&self, name: &str) -> bool {
        let bare = |name: &str| name.trim_start_matches("app/").trim_end_matches("[bot]").to_owned();
        let author = fold(&self.author);
        // Anyone could register a bot's name without its mark.
        name == author || (name.ends_with("[bot]") && bare(name) == bare(&author))
    }

    /// Whether all that differs between the two commits lies in the entry's paths.
    fn allows(&self, repo: &Repo, base: Id, commit: Id) -> bool {
        let patterns = PathPatterns::new(&self.paths);
        repo.differing_paths(base, commit).is_ok_and(|paths| paths.iter().all(|path| patterns.matches(path)))
    }
}

/// The exempt author who opened the pull request, if nobody else added to it and it keeps to their paths.
/// Anyone can put a bot's name on a commit. Only the forge can say who opened a pull request.
fn exempt_opener(
    repo: &Repo,
    keys: &Changes,
    pull: &MergedPull,
    brought: &BroughtIn,
    authors: &Authors,
) -> Option<String> {
    let opened = keys.exempt.iter().filter(|exempt| exempt.names(&pull.opener.login()));
    let opener = [pull.opener.name.as_deref(), pull.opener.email.as_deref()].map(|known| known.map(fold));
    let mut alone =
        opened.filter(|exempt| authors.are_all(|name| exempt.names(name) || opener.contains(&Some(name.into()))));
    let base = brought.base?;
    alone.find(|exempt| exempt.allows(repo, base, pull.merge)).map(|exempt| exempt.author.clone())
}

/// The exemption that git alone shows for a commit.
fn exemption(repo: &Repo, keys: &Changes, past: &ReleasePast, graph: &Graph, commit: &Commit) -> Option<Exemption> {
    let own = &graph.commits[&commit.id];
    let base = *own.parents.first()?;
    if (past.is_bump)(repo, base, commit.id) {
        return Some(Exemption::Bump);
    }
    let wrote_it = |exempt: &&Exempt| {
        own.authors.iter().all(|author| exempt.names(&fold(&author.name)) || exempt.names(&author.email))
    };
    // Anyone can put any name on a commit, so it is not believed where reviewers are required.
    if keys.min_reviewers.is_none() && !own.authors.is_empty() {
        let mut entries = keys.exempt.iter().filter(wrote_it);
        if let Some(exempt) = entries.find(|exempt| exempt.allows(repo, base, commit.id)) {
            return Some(Exemption::Author(exempt.author.clone()));
        }
    }
    let [_, side] = own.parents[..] else { return None };
    if keys.tickets.is_empty() || !commit.lacks_ticket() {
        return None;
    }
    let plain_merge = repo.program().ok()?.merged_tree(base, side).ok()??;
    (plain_merge == repo.tree_of(commit.id).ok()?).then_some(Exemption::CleanMerge)
}
