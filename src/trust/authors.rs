//! Who wrote a release, and which signers that keeps from signing it off.

use std::collections::BTreeSet;

use super::authority::Terms;
use super::bar::{Bar, Bars};
use super::history::History;
use crate::error::Result;
use crate::record::signers::Signers;
use crate::record::statement::NamedCommit;
use crate::repo::{Author, Id};

/// The commit and all before it since the last release, nearest first. A tag that has no authority
/// hides none of them.
pub fn commits_of_release(history: &History, commit: Id, last_release: Option<&NamedCommit>, terms: &Terms) -> Vec<Id> {
    let graph = history.graph();
    let last_release = last_release.map(|last| last.commit);
    let mut commits = vec![commit];
    commits.extend(graph.between(last_release, commit));
    if last_release.is_some_and(|last| last != terms.criteria_from) {
        let listed: BTreeSet<_> = commits.iter().copied().collect();
        let since_gated = graph.between(Some(terms.criteria_from), commit);
        commits.extend(since_gated.into_iter().filter(|each| !listed.contains(each)));
    }
    commits
}

/// Those of `signers` whose sign-offs on the commit do not count.
pub(super) fn bars(
    history: &History,
    commit: Id,
    last_release: Option<&NamedCommit>,
    terms: &Terms,
    signers: &Signers,
) -> Result<Bars> {
    let mailmap = history.source().mailmap(terms.anchor)?;
    let mut addresses = BTreeSet::new();
    for author in history.source().authors(&commits_of_release(history, commit, last_release, terms))? {
        addresses.insert(mailmap.resolve(&author).email);
        addresses.insert(author.email);
    }
    let mut bars = Bars::new();
    for signer in signers.people() {
        let own: Vec<_> =
            signers.emails_of(&signer.name).into_iter().map(|email| Author::new(&signer.name, email)).collect();
        let mut known_as = own.iter().flat_map(|author| [author.email.clone(), mailmap.resolve(author).email]);
        if own.is_empty() {
            bars.insert(signer.id(), Bar::NoAddress);
        } else if let Some(email) = known_as.find(|email| addresses.contains(email)) {
            bars.insert(signer.id(), Bar::IsAuthor { email });
        }
    }
    Ok(bars)
}

/// As `bars`, for the signers of these terms. There are none unless the terms say `notAuthors`.
pub(super) fn bars_under(
    history: &History,
    commit: Id,
    last_release: Option<&NamedCommit>,
    terms: &Terms,
) -> Result<Bars> {
    if !terms.quorums.not_authors {
        return Ok(Bars::new());
    }
    bars(history, commit, last_release, terms, &terms.keys.signers)
}
