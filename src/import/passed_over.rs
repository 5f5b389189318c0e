//! An old decision that did not build on a release among its own ancestors has passed over it.
//!
//! Perhaps that release was tagged later, which is honest. Perhaps the clone hid it, to keep a key
//! or a limit. Only signed records can tell the two apart.

use std::sync::Arc;

use super::authority::{
    AnchorChain, Authority, LinkedDecision, LostRole, criteria_for_successor, lineage_in_any_project,
};
use crate::digest::Digest;
use crate::error::Result;
use crate::gates::{RELEASES_VERIFIED, Status};
use crate::record::note::{Note, Signed};
use crate::record::quorum::Quorums;
use crate::record::sign_offs::{self, count_people};
use crate::record::signers::Role;
use crate::record::statement::{DecisionRecord, ReleaseRecord, SeenAs};
use crate::release::{Decision, MissingSignOffs};
use crate::repo::Id;
use crate::versions::natural_order;

impl AnchorChain<'_> {
    /// The decisions that give a commit its authority: its own, and those that it may inherit.
    pub(super) fn vouching(&self, commit: Id) -> Vec<Arc<Decision>> {
        let mut found = Vec::new();
        // Settling the commit asked the same, and failed on any error.
        for decided in lineage_in_any_project(self.old, commit).unwrap_or_default() {
            let settled = self.known(decided);
            let vouching = settled.decisions.iter().filter(|linked| linked.vouches);
            found.extend(vouching.map(|linked| linked.decision.clone()));
        }
        found
    }

    /// The release records on the commit that name a vouching decision, and that a listed key signed.
    pub(super) fn release_records(&self, commit: Id) -> Vec<Signed<ReleaseRecord>> {
        let (settled, vouching) = (self.known(commit), self.vouching(commit));
        let counts = |signed: &&Signed<ReleaseRecord>| {
            let Some(decision) = vouching.iter().find(|decision| decision.id == signed.body.decision) else {
                return false;
            };
            let mut lists = [&decision.signers].into_iter().chain(settled.authority.as_ref().map(|own| &own.signers));
            lists.any(|signers| signers.find(&signed.key).is_some())
        };
        settled.note.releases.iter().filter(counts).cloned().collect()
    }

    /// Whether the release on `commit` was made after the one that has the decision `later`.
    pub(super) fn came_later(&self, commit: Id, later: Digest) -> bool {
        let records = self.release_records(commit);
        if !records.is_empty() {
            return records.iter().all(|signed| signed.body.saw.later.contains(&later));
        }
        // It also came later if it could not have been released any sooner.
        let was_releasable_sooner = |decision: &Decision| {
            let mut sooner = decision.clone();
            sooner.sign_offs.retain(|sign_off| !sign_off.record.body.saw.later.contains(&later));
            !decision.body.saw.later.contains(&later) && sooner.missing_sign_offs() == MissingSignOffs::Nothing
        };
        let vouching = self.vouching(commit);
        !vouching.is_empty() && !vouching.iter().any(|decision| was_releasable_sooner(decision))
    }

    /// Whether a decision in format 1 is as old as it says: no release before it has a newer format.
    pub(super) fn is_of_format_1_days(&self, signed: &Signed<DecisionRecord>) -> bool {
        let is_newer = |mark: Id| {
            let vouching = self.vouching(mark);
            !vouching.is_empty()
                && vouching.iter().all(|each| each.body.format > 1)
                && !self.came_later(mark, signed.id)
        };
        signed.body.format == 1 && !self.old.graph.marks_before(signed.about.commit).any(is_newer)
    }

    /// The roles that releases between the anchor and the commit took away. Hiding such a release
    /// from the clone that decides does not bring a key back.
    pub(super) fn removed_keys(
        &self,
        signed: &Signed<DecisionRecord>,
        note: &Note,
        anchor: Id,
        anchor_authority: &Authority,
    ) -> Result<Vec<LostRole>> {
        let (graph, mut removed) = (self.old.graph, Vec::new());
        for mark in graph.marks_between(Some(anchor), signed.about.commit) {
            let Some(passed) = self.known(mark).authority.clone() else { continue };
            let has_same_root = passed.root == anchor_authority.root;
            let has_newer_signers = !passed.rotations.is_subset(&anchor_authority.rotations);
            if !has_same_root || !has_newer_signers || !self.is_release(mark)? {
                continue;
            }
            // Version 0.1.0 took the signers of one merged line, and let a person answer for a tag that failed.
            let mut open = signed.body.gates.iter().filter(|gate| gate.status == Status::NotMet);
            let was_allowed = !graph.is_before(anchor, mark) || open.any(|gate| gate.id.is(&RELEASES_VERIFIED));
            if was_allowed && self.is_of_format_1_days(signed) {
                continue;
            }
            if self.is_excused(signed, note, mark)? {
                continue;
            }
            for &rotation in passed.rotations.difference(&anchor_authority.rotations) {
                for decision in self.vouching(rotation) {
                    for signer in &decision.signers.list {
                        let Some(key) = signer.fingerprint() else { continue };
                        let lost = signer.roles.iter().filter(|&&role| !passed.signers.allows(key, role));
                        removed.extend(lost.map(|&role| LostRole { key: key.clone(), role }));
                    }
                }
            }
        }
        Ok(removed)
    }

    /// Whether some tag on the commit has the name of a release, by its own files or by its anchor's.
    fn is_release(&self, commit: Id) -> Result<bool> {
        let (files, vouching) = (self.old.source.settings(commit)?, self.vouching(commit));
        let of_anchors: Vec<_> = vouching.iter().filter_map(|each| each.old.as_ref()?.criteria.clone()).collect();
        let takes = |name: &str| {
            files.takes_as_release(name) || of_anchors.iter().any(|criteria| criteria.tag_pattern().is_release(name))
        };
        Ok(self.old.tags.on(commit).iter().any(|tag| takes(&tag.name)))
    }

    /// Whether the release that was passed over came later, or its own approvers knowingly allowed it.
    fn is_excused(&self, signed: &Signed<DecisionRecord>, note: &Note, passed: Id) -> Result<bool> {
        if self.came_later(passed, signed.id) {
            return Ok(true);
        }
        let ungated = signed.body.saw.earlier.iter().filter(|seen| seen.state == SeenAs::Ungated);
        let named = note.approvals.iter().flat_map(|approval| &approval.body.saw.earlier).chain(ungated.clone());
        for named in named.map(|seen| seen.commit).filter(|&named| self.old.graph.reaches(named, passed)) {
            let Some(authority) = self.known(named).authority.clone() else { continue };
            let files = self.old.source.settings(named)?;
            let criteria = criteria_for_successor(&files, &signed.body.project);
            let required = criteria.map_or(Quorums::ONE, |loaded| Quorums::of(&loaded.criteria)).approvals;
            let mut approvals = sign_offs::of_decision(note, signed, &authority.signers);
            let is_ungated = ungated.clone().any(|seen| seen.commit == named);
            approvals.retain(|each| is_ungated || each.record.body.saw.earlier.iter().any(|seen| seen.commit == named));
            if count_people(&approvals, Role::Approve) >= required {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether the decision escaped the criteria of a release of its own project, or the changes since it.
    pub(super) fn escapes_a_release(&self, linked: &LinkedDecision) -> Result<bool> {
        let (graph, decision) = (self.old.graph, &linked.decision);
        let (record, note) = (&decision.body, self.known(decision.commit).note.clone());
        let Some(signed) = note.decisions.iter().find(|signed| signed.id == decision.id) else { return Ok(true) };
        for mark in graph.marks_between(Some(linked.criteria_from), decision.commit) {
            let is_own = self.vouching(mark).iter().any(|earlier| earlier.body.project == record.project);
            let was_seen = record.saw.earlier.iter().any(|seen| seen.commit == mark);
            if !is_own || was_seen || !self.is_release(mark)? || self.is_merged_hotfix(linked, mark) {
                continue;
            }
            let files = self.old.source.settings(mark)?;
            let has_its_criteria =
                criteria_for_successor(&files, &record.project).map(|loaded| loaded.sha256) == record.anchor.criteria;
            let has_its_changes = record.since_commit().is_some_and(|since| graph.covers(decision.commit, since, mark));
            if has_its_criteria && has_its_changes {
                continue;
            }
            if !self.is_of_format_1_days(signed) && !self.is_excused(signed, &note, mark)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether the release at `mark` is a lower version that is no ancestor of `criteria_from`.
    ///
    /// The higher version would have given the criteria anyway.
    fn is_merged_hotfix(&self, linked: &LinkedDecision, mark: Id) -> bool {
        let Some(last) = &linked.decision.body.last_release else { return false };
        let is_lower = self.old.tags.on(mark).iter().all(|tag| natural_order(&tag.name) < natural_order(&last.name));
        is_lower && !self.old.graph.reaches(mark, linked.criteria_from)
    }
}
