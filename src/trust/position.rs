//! Where a commit stands in the history, for a check that is about to decide on it.

use std::sync::Arc;

use super::assess::assess;
use super::assessment::{Answer, Occasion};
use super::authority::Terms;
use super::decision::Outcome;
use super::entry::Entry;
use super::history::History;
use super::last_release::Search;
use super::obstacle::{Approvers, Obstacle};
use super::settings::ProjectName;
use super::settle::settle;
use super::ungated::{self, Ungated};
use super::{authors, keys, terms};
use crate::error::Result;
use crate::record::public_key::Fingerprint;
use crate::record::signers::Role;
use crate::record::statement::NamedCommit;
use crate::repo::Id;
use crate::versions::TagPattern;

/// What a new decision on a commit would build on.
pub struct Position<'h> {
    pub history: &'h History<'h>,
    pub entry: Arc<Entry>,
    pub project: ProjectName,
    /// `None` where there are no signers.
    pub terms: Option<Terms>,
    pub last_release: Option<NamedCommit>,
    /// Where the changes are measured from: `--since`, or else the last release.
    pub since: Option<NamedCommit>,
    pub ungated: Vec<Ungated>,
}

/// Whether a commit may get another decision. One that is released comes with its outcome.
pub enum Recheck {
    Free,
    /// No release record shields the release, so anything worse would count against it.
    OnlyGo(Outcome),
    Needless(Outcome),
}

impl<'h> Position<'h> {
    /// `own_pattern` finds the last release where there is no anchor to give a pattern.
    pub fn find(
        history: &'h History<'h>,
        commit: Id,
        project: &ProjectName,
        own_pattern: &TagPattern,
        stated_since: Option<NamedCommit>,
    ) -> Result<Self> {
        let entry = settle(history, commit)?;
        let terms = match terms::expected(history, commit, project)? {
            Some(terms) => Some(with_copied_signers(history, &entry, project, terms)?),
            None => None,
        };
        let pattern = terms.as_ref().map_or(own_pattern, |terms| &terms.tags);
        let last_release = Search { history, project, pattern, accept: &|_, _| true }.last_release(commit)?;
        let last_release = last_release.map(|tag| NamedCommit { name: tag.name.clone(), commit: tag.commit });
        let ungated = match &terms {
            Some(terms) => ungated::before(history, commit, project, terms, last_release.as_ref())?,
            None => Vec::new(),
        };
        let since = stated_since.or(last_release.clone());
        Ok(Self { history, entry, project: project.clone(), terms, last_release, since, ungated })
    }

    /// The one that is being checked.
    pub fn commit(&self) -> Id {
        self.entry.commit
    }

    /// Whether the changes take in all since the last release. In a first release every file sets
    /// off triggers and risks, so where there are any, `--since` would leave some out.
    pub fn covers_last_release(&self, has_triggers: bool) -> bool {
        let graph = self.history.graph();
        match (&self.since, &self.last_release) {
            (Some(since), Some(last)) => graph.covers(self.commit(), since.commit, last.commit),
            (Some(since), None) => !has_triggers && !graph.reaches(since.commit, self.commit()),
            (None, _) => true,
        }
    }

    /// Whether a new decision may be recorded. On a verified release it can only do harm, unless a
    /// later no-go is there to be superseded. So it is on the commit before a bump that was released.
    pub fn recheck(&self) -> Result<Recheck> {
        let tagged: Vec<_> = [self.entry.clone()].into_iter().chain(self.history.bumps_of(self.commit())).collect();
        for release in tagged.iter().flat_map(|entry| entry.releases_of(&self.project)) {
            let audit = assess(self.history, release.clone().into(), Occasion::Audit)?;
            let Answer::Releasable(proof) = &audit.answer else { continue };
            if self.history.graph().is_before(self.commit(), proof.decision().commit) {
                continue;
            }
            let outcome = proof.decision().outcome();
            let has_later_no_go = self.entry.unsuperseded(&self.project).iter().any(|other| other.lacks_override());
            return Ok(if !has_later_no_go {
                Recheck::Needless(outcome)
            } else if audit.entry.release_records_of(&release.tag).is_empty() {
                Recheck::OnlyGo(outcome)
            } else {
                Recheck::Free
            });
        }
        Ok(Recheck::Free)
    }

    /// Who could sign a new decision off in this role, with nobody having signed yet.
    pub fn approvers(&self, terms: &Terms, role: Role) -> Result<Approvers> {
        let bars = authors::bars_under(self.history, self.commit(), self.last_release.as_ref(), terms)?;
        let panel = keys::Panel { keys: &terms.keys, of: terms.keys_name(), bars: &bars, votes: Vec::new() };
        Ok(panel.approvers(self.history, self.commit(), role))
    }

    /// The name of the key's signer, if it may decide here. A key that only this commit lists may,
    /// pending approval.
    pub fn decider(&self, terms: &Terms, key: &Fingerprint) -> Result<String, Obstacle> {
        let revoked = terms.keys.revocation(key, Role::Decide).map(|revoked| revoked.by);
        if let Some(by) = revoked.or(keys::removal_for(self.history, self.commit(), key.into(), Role::Decide)) {
            let copy_signers_of = keys::signers_to_copy(self.history, self.commit(), terms);
            return Err(Obstacle::SigningKeyRemoved { key: key.clone(), by: self.history.place(by), copy_signers_of });
        }
        let mut lists = [Some(&terms.keys.signers), self.entry.settings.valid_signers()].into_iter().flatten();
        match lists.find_map(|signers| signers.granting(key, Role::Decide)) {
            Some(signer) => Ok(signer.name.clone()),
            None => Err(Obstacle::CannotDecide {
                key: key.clone(),
                copy_signers_of: keys::signers_to_copy(self.history, self.commit(), terms),
            }),
        }
    }
}

/// A hotfix that commits today's signers is judged by them.
fn with_copied_signers(history: &History, entry: &Entry, project: &ProjectName, terms: Terms) -> Result<Terms> {
    if entry.settings.signers_digest == Some(terms.anchor_keys.digest) {
        return Ok(terms);
    }
    let Some(newest) = keys::newest_for(history, project, |_| true) else { return Ok(terms) };
    let copied = NamedCommit { name: newest.release.tag.name.clone(), commit: newest.release.tag.commit };
    Ok(terms::copying(history, entry.commit, project, &terms, &copied)?.unwrap_or(terms))
}
