//! Who wrote a release, and which signers that keeps from signing it off.

use std::collections::{BTreeMap, BTreeSet};

use super::source::HistorySource;
use crate::error::Result;
use crate::record::signers::{SignerId, Signers};
use crate::repo::{Ancestry, Author, Id};

/// Why `approvals.notAuthors` does not count a signer.
#[derive(Debug, Clone, PartialEq)]
pub enum BarReason {
    IsAuthor {
        email: String,
    },
    /// The signers file gives no address, so nothing shows that this signer is not an author.
    NoAddress,
}

/// The signers whose sign-offs do not count, each with the reason.
pub type Bars = BTreeMap<SignerId, BarReason>;

/// The commit, and all before it that `base` does not reach. Nearest first.
pub fn commits_since(graph: &Ancestry, base: Option<Id>, commit: Id) -> Vec<Id> {
    let mut commits = vec![commit];
    commits.extend(graph.between(base, commit));
    commits
}

/// The signers who wrote one of the commits, or who have no address to tell by.
///
/// The `.mailmap` comes from an earlier commit, so that an author cannot edit it to hide.
pub fn bars(source: &dyn HistorySource, commits: &[Id], mailmap_of: Id, signers: &Signers) -> Result<Bars> {
    let mailmap = if source.has_commit(mailmap_of) { source.mailmap(mailmap_of)? } else { Default::default() };
    let mut addresses = BTreeSet::new();
    for author in source.authors(commits)? {
        addresses.insert(mailmap.resolve(&author).email);
        addresses.insert(author.email);
    }

    let mut bars = Bars::new();
    for signer in signers.people() {
        let own: Vec<_> =
            signers.emails_of(&signer.name).into_iter().map(|email| Author::new(&signer.name, email)).collect();
        let mut known_as = own.iter().flat_map(|author| [author.email.clone(), mailmap.resolve(author).email]);
        if own.is_empty() {
            bars.insert(signer.id(), BarReason::NoAddress);
        } else if let Some(email) = known_as.find(|email| addresses.contains(email)) {
            bars.insert(signer.id(), BarReason::IsAuthor { email });
        }
    }
    Ok(bars)
}
