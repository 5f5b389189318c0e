//! What the records and tags on one commit amount to.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::authority::Authority;
use super::decision::{Decision, KeyTrust, unsuperseded, worst};
use super::settings::{ProjectName, Settings};
use super::snapshot::Tag;
use crate::digest::Digest;
use crate::record::envelope::Rejection;
use crate::record::note::{Note, Signed};
use crate::record::signers::Role;
use crate::record::statement::ReleaseRecord;
use crate::repo::Id;

/// A tag that has the name of one project's releases.
#[derive(Debug, Clone)]
pub struct Release {
    pub tag: Arc<Tag>,
    pub project: ProjectName,
}

/// One commit of a history.
pub struct Entry {
    pub commit: Id,
    pub settings: Arc<Settings>,
    pub note: Arc<Note>,
    /// Of every project, oldest first.
    pub decisions: Vec<Arc<Decision>>,
    /// How many lines of the note decide nothing.
    pub ignored: BTreeMap<Rejection, u64>,
    pub authority: Option<Arc<Authority>>,
    pub releases: Vec<Release>,
    /// It has no signers, and follows no root.
    pub is_old: bool,
}

impl Entry {
    pub fn decisions_of(&self, project: &ProjectName) -> Vec<&Arc<Decision>> {
        self.decisions.iter().filter(|decision| decision.body.project == *project).collect()
    }

    pub fn decision(&self, id: Digest) -> Option<&Arc<Decision>> {
        self.decisions.iter().find(|decision| decision.id == id)
    }

    pub fn trusted(&self, project: &ProjectName) -> Vec<&Arc<Decision>> {
        self.decisions_of(project).into_iter().filter(|decision| decision.is_trusted()).collect()
    }

    pub fn unsuperseded(&self, project: &ProjectName) -> Vec<&Arc<Decision>> {
        unsuperseded(self.trusted(project))
    }

    pub fn vouching(&self, project: &ProjectName) -> Vec<&Arc<Decision>> {
        self.decisions_of(project).into_iter().filter(|decision| decision.vouches()).collect()
    }

    pub fn vouches_for(&self, project: &ProjectName) -> bool {
        self.decisions.iter().any(|decision| decision.body.project == *project && decision.vouches())
    }

    pub fn ruling(&self, project: &ProjectName) -> Option<&Arc<Decision>> {
        worst(self.trusted(project)).first().copied()
    }

    /// The ruling decision and its twins. Failing those, the ones whose keys do not count.
    pub fn in_question(&self, project: &ProjectName) -> Vec<&Arc<Decision>> {
        let trusted = self.trusted(project);
        worst(if trusted.is_empty() { self.decisions_of(project) } else { trusted })
    }

    /// The decision that would rule if a new key were approved. Sign-offs are for this one.
    pub fn latest(&self, project: &ProjectName) -> Option<&Arc<Decision>> {
        let mut decisions = self.decisions_of(project);
        decisions.retain(|decision| !matches!(decision.key_trust, KeyTrust::RemovedBy(_)));
        worst(decisions).first().copied()
    }

    pub fn releases_of(&self, project: &ProjectName) -> Vec<&Release> {
        self.releases.iter().filter(|release| release.project == *project).collect()
    }

    /// The releases that can be anchors.
    pub fn anchors(&self) -> impl Iterator<Item = &Release> {
        self.releases.iter().filter(|release| self.vouches_for(&release.project))
    }

    /// The release records that rely on a decision here, and that one of its signers signed.
    pub fn release_records(&self) -> Vec<&Signed<ReleaseRecord>> {
        let counts = |signed: &&Signed<ReleaseRecord>| {
            let Some(decision) = self.decision(signed.body.decision) else { return false };
            let is_listed_here = self.settings.valid_signers().is_some_and(|own| own.find(&signed.key).is_some());
            let is_trusted = Role::ALL.into_iter().any(|role| decision.terms.keys.allows(&signed.key, role));
            let is_newly_trusted = is_listed_here && decision.changes_signers && decision.is_approved();
            decision.body.project == signed.body.project && (is_trusted || is_newly_trusted)
        };
        self.note.releases.iter().filter(counts).collect()
    }

    /// Those of `release_records` that were signed for this very tag.
    pub fn release_records_of(&self, tag: &Tag) -> Vec<&Signed<ReleaseRecord>> {
        let mut records = self.release_records();
        records.retain(|signed| signed.body.tag == tag.name && tag.pins.allows_release_record(signed.id));
        records
    }

    /// The first record that the tag needs and that is not here.
    pub fn absent_pin(&self, tag: &Tag) -> Option<Digest> {
        tag.pins.needed().find(|pin| !self.note.ids.contains(pin))
    }
}
