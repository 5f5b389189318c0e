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
use crate::versions::may_float_over;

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
    /// The tags such as `v1` that only point at one of its releases.
    pub floating: Vec<Arc<Tag>>,
    /// The tags that version 0.1.0 would class otherwise, as releases or as pre-releases.
    pub reclassed: Vec<Arc<Tag>>,
    pub bump_of: Option<BumpOf>,
    /// It has no signers, and follows no root.
    pub is_old: bool,
}

/// The parent of a commit that changes only files which `release.bump` lists.
pub struct BumpOf {
    pub parent: Arc<Entry>,
    pub projects: Vec<ProjectName>,
}

impl Entry {
    /// Itself, then the parent of each commit that may be a bump.
    pub fn lineage<'e>(&'e self, project: &ProjectName) -> impl Iterator<Item = &'e Self> {
        std::iter::successors(Some(self), move |entry| {
            entry.bump_of.as_ref().filter(|bump| bump.projects.contains(project)).map(|bump| &*bump.parent)
        })
    }

    /// Itself, unless it has no decision of its own and may inherit one. A key that does not count displaces none.
    pub fn deciding(&self, project: &ProjectName) -> &Self {
        let with_trusted = self.lineage(project).find(|entry| !entry.trusted(project).is_empty());
        let with_any = || self.lineage(project).find(|entry| !entry.decisions_of(project).is_empty());
        with_trusted.or_else(with_any).unwrap_or(self)
    }

    /// Its lineage, as far as the commit that holds this decision.
    pub(super) fn down_to(&self, decision: &Decision) -> Vec<&Self> {
        let mut entries: Vec<_> = self.lineage(&decision.body.project).collect();
        entries.truncate(entries.iter().position(|entry| entry.commit == decision.commit).unwrap_or(0) + 1);
        entries
    }

    /// The entry whose note holds this decision.
    pub fn holder(&self, decision: &Decision) -> &Self {
        self.down_to(decision).pop().unwrap_or(self)
    }

    /// For any project.
    fn whole_lineage(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |entry| entry.bump_of.as_ref().map(|bump| &*bump.parent))
    }

    pub(super) fn inherits_from(&self, commit: Id) -> bool {
        self.whole_lineage().skip(1).any(|entry| entry.commit == commit)
    }

    pub(super) fn bumps_in_a_row(&self) -> usize {
        self.whole_lineage().count() - 1
    }

    /// Whether the record is in its note, or in one that it may inherit from.
    pub(super) fn has_record(&self, id: Digest) -> bool {
        self.whole_lineage().any(|entry| entry.note.ids.contains(&id))
    }

    /// Its own.
    pub fn decisions_of(&self, project: &ProjectName) -> Vec<&Arc<Decision>> {
        self.decisions.iter().filter(|decision| decision.body.project == *project).collect()
    }

    /// Its own, or one that it may inherit.
    pub fn decision(&self, id: Digest) -> Option<&Arc<Decision>> {
        let found = self.whole_lineage().flat_map(|entry| &entry.decisions).find(|decision| decision.id == id)?;
        self.lineage(&found.body.project).any(|entry| entry.commit == found.commit).then_some(found)
    }

    /// Its own decisions whose keys count, oldest first. Superseded ones are among them.
    pub fn trusted(&self, project: &ProjectName) -> Vec<&Arc<Decision>> {
        self.decisions_of(project).into_iter().filter(|decision| decision.is_trusted()).collect()
    }

    pub(super) fn unsuperseded(&self, project: &ProjectName) -> Vec<&Arc<Decision>> {
        unsuperseded(self.trusted(project))
    }

    /// The inherited ones too, so that a later check of a bump takes no authority away.
    pub(super) fn vouching(&self, project: &ProjectName) -> Vec<&Arc<Decision>> {
        let decisions = self.lineage(project).flat_map(|entry| entry.decisions_of(project));
        decisions.filter(|decision| decision.vouches()).collect()
    }

    /// Whether a decision of its own, or one that it may inherit, has the signatures that it needs.
    pub fn vouches_for(&self, project: &ProjectName) -> bool {
        let mut decisions = self.lineage(project).flat_map(|entry| &entry.decisions);
        decisions.any(|decision| decision.body.project == *project && decision.vouches())
    }

    /// The worst of its own trusted decisions that nothing supersedes.
    pub fn ruling(&self, project: &ProjectName) -> Option<&Arc<Decision>> {
        worst(self.trusted(project)).first().copied()
    }

    /// The ruling decision and its twins. Failing those, the ones whose keys do not count.
    pub(super) fn in_question(&self, project: &ProjectName) -> Vec<&Arc<Decision>> {
        let trusted = self.trusted(project);
        worst(if trusted.is_empty() { self.decisions_of(project) } else { trusted })
    }

    /// The decision that would rule if a new key were approved. Sign-offs are for this one.
    pub fn latest(&self, project: &ProjectName) -> Option<&Arc<Decision>> {
        let mut decisions = self.decisions_of(project);
        decisions.retain(|decision| !matches!(decision.key_trust, KeyTrust::RemovedBy(_)));
        worst(decisions).first().copied()
    }

    /// The project's release tags on this commit, whether or not they verify.
    pub fn releases_of(&self, project: &ProjectName) -> Vec<&Release> {
        self.releases.iter().filter(|release| release.project == *project).collect()
    }

    /// The releases that can be anchors.
    pub(super) fn anchors(&self) -> impl Iterator<Item = &Release> {
        self.releases.iter().filter(|release| self.vouches_for(&release.project))
    }

    /// The release records that rely on a decision here, and that one of its signers signed.
    pub(super) fn release_records(&self) -> Vec<&Signed<ReleaseRecord>> {
        let counts = |signed: &&Signed<ReleaseRecord>| {
            let Some(decision) = self.decision(signed.body.decision) else { return false };
            let is_listed_here = self.settings.valid_signers().is_some_and(|own| own.find(&signed.key).is_some());
            let is_trusted = Role::DIRECT.into_iter().any(|role| decision.terms.keys.allows(&signed.key, role));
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

    /// Its releases that a tag of this name only points at. One that `tag` made never floats.
    pub(super) fn floated_over(&self, tag: &Tag) -> Vec<&Release> {
        let is_longer = |release: &&Release| may_float_over(&tag.name, &release.tag.name);
        let mut longer: Vec<_> = self.releases.iter().filter(is_longer).collect();
        longer.retain(|_| !tag.has_own_pins && self.release_records_of(tag).is_empty());
        longer
    }

    /// The first record that the tag needs and that is not here.
    pub(super) fn absent_pin(&self, tag: &Tag) -> Option<Digest> {
        tag.pins.needed().find(|&pin| !self.has_record(pin))
    }
}
