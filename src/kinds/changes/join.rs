//! Holds the forge's export against the commit graph.

use foldhash::{HashMap, HashSet};

use super::export::Merged;
use super::facts::{Commit, Exemption, Facts, Listing, Pull};
use super::graph::{Brought, Graph};
use super::keys::{Changes, Exempt};
use super::reviews::{self, Authors};
use super::tickets::named_in;
use crate::error::Result;
use crate::evidence::past::{Past, Range};
use crate::patterns::PathPatterns;
use crate::repo::{Id, Repo};
use crate::words::fold;

/// One pull request of this release.
struct Judged<'m> {
    merged: &'m Merged,
    brought: Brought,
    pull: Pull,
    exempt_author: Option<String>,
}

/// What cannot be read in git leaves the list unknown, which is never a pass.
pub fn join(keys: &Changes, export: &[Merged], past: Option<&Past>) -> Facts {
    let Some(past) = past.filter(|_| keys.has_gates() || !export.is_empty()) else { return Facts::default() };
    match &past.range {
        Range::NothingToCompare => Facts { listing: Listing::NothingToCompare, ..Facts::default() },
        Range::Commits(range) => list(keys, export, past, range).unwrap_or_default(),
    }
}

fn list(keys: &Changes, export: &[Merged], past: &Past, range: &[Id]) -> Result<Facts> {
    let repo = past.repo();
    let graph = Graph::read(&repo, range)?;
    let mut seen = HashSet::default();
    let is_new_here =
        |pull: &&Merged| graph.commits.contains_key(&pull.merge) && seen.insert((pull.number, pull.merge));
    let merged: Vec<_> = export.iter().filter(is_new_here).collect();
    let merges = merged.iter().map(|pull| pull.merge).collect();
    let judged = repo.map_parallel(&merged, |repo, &merged| {
        let brought = graph.brought_by(repo, merged, &merges);
        let authors = Authors::of(merged, &brought, &graph);
        let (pull, exempt_author) =
            (reviews::judge(repo, merged, &brought, &authors), exempt_opener(repo, keys, merged, &brought, &authors));
        Judged { merged, brought, pull, exempt_author }
    });

    // A commit may be in several, as when one branch is merged into another. The best one speaks for it.
    let mut pull_of = HashMap::default();
    for (index, each) in judged.iter().enumerate() {
        let reviewers = each.pull.reviewers().len();
        let claims =
            each.brought.commits.iter().map(|id| (id, true)).chain(each.brought.in_doubt.iter().map(|id| (id, false)));
        for (id, is_certain) in claims {
            let claim = (
                is_certain,
                each.exempt_author.is_some(),
                reviewers,
                std::cmp::Reverse(each.brought.commits.len()),
                index,
            );
            pull_of.entry(*id).and_modify(|best| *best = claim.max(*best)).or_insert(claim);
        }
    }
    let mut facts = Facts {
        listing: Listing::Whole,
        pulls: judged.iter().map(|each| each.pull.clone()).collect(),
        ..Facts::default()
    };
    facts.commits = repo.map_parallel(range, |repo, &id| {
        let (pull, is_in_doubt) =
            pull_of.get(&id).map_or((None, false), |&(is_certain, .., index)| (Some(index), !is_certain));
        let own = pull.map(|index| &judged[index]).filter(|_| !is_in_doubt);
        let texts = own.iter().flat_map(|own| &own.merged.names).chain([&graph.commits[&id].message]);
        let tickets = texts.flat_map(|text| named_in(text, &keys.tickets)).collect();
        let mut commit = Commit { id, pull, is_in_doubt, tickets, exemption: None };
        let lacks_review = keys.min_reviewers.is_some_and(|least| facts.lacks_review(&commit, least).is_some());
        if lacks_review || (!keys.tickets.is_empty() && commit.lacks_ticket()) {
            let as_author = own.and_then(|own| own.exempt_author.clone()).map(Exemption::Author);
            commit.exemption = as_author.or_else(|| exemption(repo, keys, past, &graph, &commit));
        }
        commit
    });
    Ok(facts)
}

impl Exempt {
    /// `name` is folded.
    fn names(&self, name: &str) -> bool {
        let bare = |name: &str| name.trim_start_matches("app/").trim_end_matches("[bot]").to_owned();
        let author = fold(&self.author);
        // Anyone could register a bot's name without its mark.
        name == author || (name.ends_with("[bot]") && bare(name) == bare(&author))
    }

    fn allows(&self, repo: &Repo, base: Id, commit: Id) -> bool {
        let patterns = PathPatterns::new(&self.paths);
        repo.differing_paths(base, commit).is_ok_and(|paths| paths.iter().all(|path| patterns.matches(path)))
    }
}

/// Anyone can put a bot's name on a commit. Only the forge can say who opened a pull request.
fn exempt_opener(repo: &Repo, keys: &Changes, pull: &Merged, brought: &Brought, authors: &Authors) -> Option<String> {
    let opened = keys.exempt.iter().filter(|exempt| exempt.names(&pull.opener.login()));
    let opener = [pull.opener.name.as_deref(), pull.opener.email.as_deref()].map(|known| known.map(fold));
    let mut alone =
        opened.filter(|exempt| authors.are_all(|name| exempt.names(name) || opener.contains(&Some(name.into()))));
    let base = brought.base?;
    alone.find(|exempt| exempt.allows(repo, base, pull.merge)).map(|exempt| exempt.author.clone())
}

fn exemption(repo: &Repo, keys: &Changes, past: &Past, graph: &Graph, commit: &Commit) -> Option<Exemption> {
    let own = &graph.commits[&commit.id];
    let base = *own.parents.first()?;
    if (past.is_bump)(repo, base, commit.id) {
        return Some(Exemption::Bump);
    }
    let wrote_it = |exempt: &&Exempt| {
        own.authors.iter().all(|author| exempt.names(&fold(&author.name)) || exempt.names(&author.email))
    };
    let mut by_own_word =
        keys.exempt.iter().filter(|_| keys.min_reviewers.is_none() && !own.authors.is_empty()).filter(wrote_it);
    if let Some(exempt) = by_own_word.find(|exempt| exempt.allows(repo, base, commit.id)) {
        return Some(Exemption::Author(exempt.author.clone()));
    }
    let [_, side] = own.parents[..] else { return None };
    let is_clean = || Some(repo.program().ok()?.merged_tree(base, side).ok()?? == repo.tree_of(commit.id).ok()?);
    (!keys.tickets.is_empty() && commit.lacks_ticket() && is_clean() == Some(true)).then_some(Exemption::CleanMerge)
}
