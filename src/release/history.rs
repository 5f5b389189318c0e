//! One clone at one moment: its ledger, its commits and its tags.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;

use super::decision::Decision;
use super::obstacle::Obstacle;
use super::source::HistorySource;
use super::tags::{Tag, Tags};
use crate::digest::Digest;
use crate::error::Result;
use crate::ledger::{self, Fault, State};
use crate::record::entry::{Entry, Event, OldHistory, Start};
use crate::record::public_key::Fingerprint;
use crate::record::signers::{Role, Signers};
use crate::repo::{Ancestry, Id};
use crate::terms::{ProjectName, Terms};
use crate::versions::TagPattern;

/// Everything that the two questions may look at.
pub struct History<'s> {
    pub source: &'s dyn HistorySource,
    /// The ancestry of the commits. It is empty in a shallow clone.
    pub graph: &'s Ancestry,
    pub tags: &'s Tags,
    /// The state after the ledger's entries, and then those in `due`.
    pub state: State,
    /// What counts as entered although the ledger does not hold it yet. The next command that signs writes it.
    pub due: Vec<Entry>,
    /// The release tags that have no entry and cannot get one, by name.
    pub failing: BTreeMap<String, Failing>,
    /// The names of those among them whose records this clone lacks.
    pub unfetched_tags: Vec<String>,
    /// The decisions of the releases from before the ledger that their own rules prove, by the release's name.
    pub proved: BTreeMap<String, Arc<Decision>>,
    /// The patterns of the root and of earlier releases that the terms no longer have, once they are needed.
    pub retired: OnceCell<Vec<(ProjectName, TagPattern)>>,
    /// The ids of entries that `--trust` gave.
    pub pinned: Vec<Digest>,
    /// The decisions that this very command has made or repeated, and so need not replay.
    pub just_checked: Vec<Digest>,
    pub now: Timestamp,
}

/// A release tag that does not verify.
pub struct Failing {
    pub tag: Arc<Tag>,
    pub project: ProjectName,
    /// The code of its first obstacle.
    pub code: &'static str,
}

impl History<'_> {
    /// Counts the entry as entered, if the ledger would admit it.
    pub fn suppose(&mut self, entry: Entry) -> Result<(), Fault> {
        let change = ledger::admit(&self.state, &entry, &self.pinned)?;
        self.state.apply(change);
        if matches!(entry.body.event, Event::Start(_) | Event::Terms(_)) {
            // New terms may retire a pattern.
            self.retired.take();
        }
        self.due.push(entry);
        Ok(())
    }

    /// The terms in force.
    pub fn terms(&self) -> &Arc<Terms> {
        &self.state.terms
    }

    /// The commit at which trust starts. `None` where there are no signers.
    pub fn root(&self) -> Option<Id> {
        self.state.starts.last().map(|started| started.root)
    }

    /// Every commit at which trust has started, oldest first. Each after the first is a break in trust.
    pub fn roots(&self) -> Vec<Id> {
        let mut roots = self.old().map(|old| old.roots.clone()).unwrap_or_default();
        roots.extend(self.state.starts.iter().map(|started| started.root));
        roots.dedup();
        roots
    }

    pub(super) fn first_start(&self) -> Option<&Start> {
        match &self.state.starts.first()?.entry.body.event {
            Event::Start(start) => Some(start),
            _ => None,
        }
    }

    /// What the start lists of formats 1 and 2.
    pub fn old(&self) -> Option<&OldHistory> {
        self.first_start()?.old.as_ref()
    }

    /// Whether the clone has its history. A shallow one does not, and nothing can be said of ancestry there.
    pub fn has_ancestry(&self) -> bool {
        !self.graph.is_empty()
    }

    /// The commits up to this one that have a note, nearest first.
    pub fn noted_up_to(&self, commit: Id) -> Result<Vec<Id>> {
        Ok(self.graph.nearest_first(commit, self.source.noted()?))
    }

    /// The newest signers that gave the key this role, where those in force no longer do.
    pub(super) fn former_signers(&self, key: &Fingerprint, role: Role) -> Option<&Arc<Signers>> {
        let of_ledger = self.state.past.iter().rev().map(|agreed| &agreed.terms.signers);
        let of_old = self.proved.values().map(|decision| &decision.signers);
        of_ledger.chain(of_old).find(|signers| signers.allows(key, role))
    }

    /// Why a key that has none of these roles may not sign, and who can help.
    pub fn lacks_role(&self, key: &Fingerprint, roles: &[Role]) -> Obstacle {
        let has_role = |terms: &Terms| roles.iter().any(|&role| terms.signers.allows(key, role));
        let past = &self.state.past;
        if let Some(last) = past.iter().rposition(|agreed| has_role(&agreed.terms))
            && let Some(removal) = past.get(last + 1)
        {
            return Obstacle::SigningKeyRemoved { key: key.clone(), by: Some(removal.commit) };
        }
        if roles.iter().any(|&role| self.former_signers(key, role).is_some()) {
            return Obstacle::SigningKeyRemoved { key: key.clone(), by: None };
        }
        let signers = &self.terms().signers;
        let (names, approvers) = (signers.names_with_keys(roles), signers.names_with_keys(&[Role::Approve]));
        Obstacle::LacksRole { key: key.clone(), roles: roles.to_vec(), names, approvers }
    }
}
