//! Reads the entries from git, checks their signatures on every core, and puts each to the ledger's rules.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::pins::Pinned;
use super::read::LedgerCopy;
use crate::digest::Digest;
use crate::error::Result;
use crate::ledger::{self, Fault, State};
use crate::progress;
use crate::record::chain::Link;
use crate::record::entry::{Body, Entry, Event};
use crate::record::public_key::KeyRing;
use crate::record::statement::FORMAT;
use crate::record::unseal::{ParsedCriteria, UnverifiedEntry};
use crate::repo::Repo;

/// How much of a ledger a command reads.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Reach {
    /// A busy service deploys far more often than it releases, and no release depends on that.
    #[default]
    WithoutDeployments,
    Everything,
}

impl Reach {
    /// Enough to judge these entries.
    pub fn for_links(mut links: impl Iterator<Item = Link>) -> Self {
        if links.any(|link| link.is_about_deployment) { Self::Everything } else { Self::WithoutDeployments }
    }
}

/// A ledger, and what it adds up to.
#[derive(Clone, Default)]
pub struct Folded {
    pub state: State,
    /// Every commit, read or not.
    pub links: Vec<Link>,
    /// One for each that was read, oldest first, less the pending ones that were undone.
    pub steps: Vec<Step>,
    /// The pending entries that count for nothing.
    pub undone: Vec<Digest>,
}

/// One commit of the ledger, and what came of it.
#[derive(Clone)]
pub struct Step {
    pub link: Link,
    pub is_pending: bool,
    /// What it says, whoever signed it. `None` if it cannot be read.
    pub claim: Option<Claimed>,
    /// `None` unless a key of that moment signed it.
    pub entry: Option<Entry>,
    /// The name of that key's signer.
    pub signer: Option<String>,
    /// `None` if it was admitted.
    pub fault: Option<Fault>,
}

/// What an entry says, before anyone is believed.
#[derive(Clone)]
pub struct Claimed {
    pub id: Digest,
    pub body: Arc<Body>,
}

/// Reads and admits the entries in order. `is_undone` is asked of each pending entry.
pub fn fold(
    repo: &Repo,
    copy: &LedgerCopy,
    pinned: &Pinned,
    reach: Reach,
    is_undone: &dyn Fn(&UnverifiedEntry) -> bool,
) -> Result<Folded> {
    let (mut folded, mut unopened) = (Folded { links: copy.links(), ..Folded::default() }, Vec::new());
    let is_vouched_for = folded.links.iter().any(|link| pinned.commits.contains(&link.commit));
    let mut wanted: Vec<_> = folded.links.iter().copied().enumerate().collect();
    wanted.retain(|(_, link)| reach == Reach::Everything || !link.is_about_deployment);
    progress::start(wanted.len() as u64);
    let claims = UnverifiedEntry::read_each(repo, &wanted.iter().map(|&(_, link)| link).collect::<Vec<_>>())?;
    for ((index, link), claim) in wanted.into_iter().zip(claims) {
        let is_pending = index >= copy.published.len();
        match &claim {
            Some(claim) if is_pending && is_undone(claim) => folded.undone.push(claim.id),
            _ => unopened.push((link, claim, is_pending)),
        }
    }

    // Between two changes of the signers, the same keys count for every entry.
    let parsed = ParsedCriteria::default();
    for run in
        unopened.split_inclusive(|(_, claim, _)| claim.as_deref().is_some_and(UnverifiedEntry::may_change_signers))
    {
        let signers = folded.state.terms.signers.clone();
        let mut seen = HashSet::default();
        let distinct: Vec<_> = run.iter().filter(|(link, ..)| seen.insert(link.tree)).collect();
        let entries = repo.map_parallel(&distinct, |repo, (link, claim, _)| {
            progress::advance(1);
            let entry = claim.as_ref().map_or(Ok(None), |claim| claim.open(repo, *link, &signers, &parsed));
            Ok((link.tree, entry?))
        });
        let entries: HashMap<_, _> = entries.into_iter().collect::<Result<_>>()?;
        for (link, claim, is_pending) in run {
            let entry = entries.get(&link.tree).cloned().flatten();
            let claim = claim.as_ref().map(|claim| Claimed { id: claim.id, body: claim.body.clone() });
            let mut step = Step { link: *link, is_pending: *is_pending, claim, entry, signer: None, fault: None };
            folded.take(&mut step, pinned, is_vouched_for);
            let needs_upgrade = matches!(step.fault, Some(Fault::NeedsUpgrade(_)));
            folded.steps.push(step);
            if needs_upgrade {
                return Ok(folded);
            }
        }
    }
    Ok(folded)
}

/// Anyone could list a root of their own as a break in an old history. So each needs its pin, as it did then.
fn lists_unpinned_break(entry: &Entry, pinned: &Pinned) -> bool {
    let Event::Start(start) = &entry.body.event else { return false };
    let mut breaks = start.old.iter().flat_map(|old| old.roots.iter().skip(1));
    !pinned.entries.contains(&entry.id) && breaks.any(|root| !pinned.commits.contains(root))
}

impl Folded {
    fn take(&mut self, step: &mut Step, pinned: &Pinned, is_vouched_for: bool) {
        let before = self.state.terms.signers.clone();
        let outcome = match (&step.entry, &step.claim) {
            (Some(entry), _) if !is_vouched_for && lists_unpinned_break(entry, pinned) => Err(Fault::SecondStart),
            (Some(entry), _) => ledger::admit(&self.state, entry, &pinned.entries),
            // A later format may have keys that this version cannot read.
            (None, Some(Claimed { id, body })) => Err(match &body.event {
                Event::Start(start) if start.format > FORMAT && self.state.starts.is_empty() => {
                    Fault::NeedsUpgrade(*id)
                }
                _ => Fault::Key,
            }),
            (None, None) => Err(Fault::Unreadable),
        };
        match outcome {
            Ok(change) => self.state.apply(change),
            Err(fault) => step.fault = Some(fault),
        }
        let key = step.entry.as_ref().and_then(Entry::key);
        let signer = key.and_then(|key| before.find(key).or(self.state.terms.signers.find(key)));
        step.signer = signer.map(|signer| signer.name.clone());
    }

    /// The entry after which nothing can be judged by this version.
    pub fn needs_upgrade(&self) -> Option<Digest> {
        match self.steps.last()?.fault {
            Some(Fault::NeedsUpgrade(id)) => Some(id),
            _ => None,
        }
    }

    /// Every key that the terms have ever listed.
    pub fn ring(&self) -> KeyRing {
        self.state.past.iter().flat_map(|agreed| agreed.terms.signers.ring()).collect()
    }

    /// The step that starts the ledger.
    pub fn first_start(&self) -> Option<&Step> {
        self.steps.iter().find(|step| step.fault.is_none())
    }
}
