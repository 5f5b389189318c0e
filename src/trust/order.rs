//! What signed records show of an earlier release that a decision did not build on.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::authority::{Keys, Terms, approvals_of};
use super::decision::{Decision, Lack};
use super::entry::{Entry, Release};
use super::history::History;
use super::settings::ProjectName;
use super::snapshot::Tag;
use crate::digest::Digest;
use crate::record::note::Note;
use crate::record::public_key::Fingerprint;
use crate::record::signers::Role;
use crate::record::statement::SeenAs;
use crate::repo::Id;

/// Whether this release, though on an earlier commit, was made after the one that has `decision`.
/// `tag` is `None` for a release record whose tag is missing.
pub fn came_later(entry: &Entry, project: &ProjectName, tag: Option<&Tag>, decision: Digest) -> bool {
    let mut records = entry.release_records();
    records.retain(|signed| signed.body.project == *project);
    if records.iter().any(|signed| !signed.body.saw.later.contains(&decision)) {
        return false;
    }
    let has_record = match tag {
        // A tag that pins nothing takes any record, even one that a key which it removes signs years later.
        Some(tag) if tag.pins.is_empty() => {
            let own = entry.settings.valid_signers();
            entry.release_records_of(tag).iter().any(|signed| own.is_some_and(|own| own.find(&signed.key).is_some()))
        }
        Some(tag) => !entry.release_records_of(tag).is_empty(),
        None => !records.is_empty(),
    };
    let vouching = entry.vouching(project);
    let pins_witness = tag.is_some_and(|tag| vouching.iter().any(|earlier| has_pinned_witness(tag, earlier, decision)));
    // Failing those, it came later if it could not have been released any sooner.
    let was_releasable_sooner = vouching.iter().any(|earlier| {
        let lack = earlier.lack_among(|sign_off| !sign_off.record.body.saw.later.contains(&decision));
        !earlier.body.saw.later.contains(&decision) && lack == Lack::Nothing
    });
    has_record || pins_witness || (!vouching.is_empty() && !was_releasable_sooner)
}

/// A tag is younger than the records that it pins. So if one of them saw the later decision, the
/// tag came after that. Whoever could rewrite the tag to say so could as well delete it.
fn has_pinned_witness(tag: &Tag, earlier: &Decision, later: Digest) -> bool {
    let sign_offs = earlier.sign_offs.iter().map(|sign_off| (sign_off.record.id, &sign_off.record.body.saw));
    let mut witnesses = sign_offs.chain([(earlier.id, &earlier.body.saw)]);
    witnesses.any(|(id, saw)| saw.later.contains(&later) && tag.pins.needed().any(|pinned| pinned == id))
}

/// A decision, as far as it is known while its link is being checked.
pub struct Passer<'a> {
    pub commit: Id,
    pub id: Digest,
    pub project: &'a ProjectName,
    pub terms: &'a Terms,
    pub note: &'a Note,
}

/// Who must approve passing over one release, and who has.
pub struct Quorum {
    pub keys: Keys,
    pub required: usize,
    pub signed: BTreeSet<Fingerprint>,
}

impl Quorum {
    pub fn lacking(&self) -> usize {
        self.required.saturating_sub(self.signed.len())
    }
}

impl Passer<'_> {
    /// The signers of the release that was passed over. One without authority has none of its own.
    pub fn quorum(&self, history: &History, passed: Id) -> Quorum {
        let (keys, required) = match history.entry(passed).zip(history.authority(passed)) {
            Some((entry, authority)) => {
                (authority.keys.clone(), approvals_of(entry.settings.criteria_for_successor(self.project)))
            }
            None => (self.terms.keys.clone(), self.terms.approvals),
        };
        let naming = self.named().filter(|(commit, key)| *commit == passed && keys.allows(key, Role::Approve));
        Quorum { signed: naming.map(|(_, key)| key.clone()).collect(), keys, required }
    }

    /// Whether approvers knowingly let it pass over this release, or over one that follows it.
    pub fn is_approved_over(&self, history: &History, passed: Id) -> bool {
        let graph = history.graph();
        let stands_for_it = |named: Id| {
            let follows = graph.is_before(passed, named) && graph.is_before(named, self.commit);
            named == passed || (follows && (history.authority(named).is_some() || history.authority(passed).is_none()))
        };
        let named: BTreeSet<_> = self.named().map(|(commit, _)| commit).collect();
        named.into_iter().any(|named| stands_for_it(named) && self.quorum(history, named).lacking() == 0)
    }

    /// Each release that an approver was shown as passed over or as ungated, with the approver's key.
    fn named(&self) -> impl Iterator<Item = (Id, &Fingerprint)> {
        let own = self.note.decisions.iter().find(|signed| signed.id == self.id);
        let ungated =
            own.into_iter().flat_map(|own| &own.body.saw.earlier).filter(|seen| seen.state == SeenAs::Ungated);
        let approvals = self.note.approvals.iter().filter(|signed| signed.body.decision == self.id);
        approvals.flat_map(move |signed| {
            let passed_over = signed.body.saw.earlier.iter().filter(|seen| seen.state == SeenAs::PassedOver);
            passed_over.chain(ungated.clone()).map(|seen| (seen.commit, &signed.key))
        })
    }
}

/// Whether a decision in format 1 is as old as it says. Format 1 does not say which releases it
/// saw, so it is judged as it was then, until a release before it has a record in a newer format.
pub fn is_from_format_1_days(history: &History, commit: Id, decision: Digest) -> bool {
    !follows_release(history, commit, decision, |entry, release| {
        !entry.release_records_of(&release.tag).is_empty()
            || entry.vouching(&release.project).iter().all(|vouching| vouching.body.format > 1)
    })
}

/// Whether the decision's older versions of these rules are believable: no release before it was
/// made under newer ones.
pub fn predates_rules(history: &History, decision: &Decision, rules: &[&str]) -> bool {
    if decision.body.format == 1 {
        return is_from_format_1_days(history, decision.commit, decision.id);
    }
    let is_newer = |earlier: &&Arc<Decision>| {
        rules.iter().any(|&rule| earlier.body.rules.get(rule) > decision.body.rules.get(rule))
    };
    !follows_release(history, decision.commit, decision.id, |entry, release| {
        entry.vouching(&release.project).iter().all(is_newer)
    })
}

/// Whether some release that `shows` takes is before the commit, and did not come later.
fn follows_release(history: &History, commit: Id, decision: Digest, shows: impl Fn(&Entry, &Release) -> bool) -> bool {
    let came_first =
        |entry: &Entry, release: &Release| !came_later(entry, &release.project, Some(&release.tag), decision);
    let mut before = history.entries_at(history.graph().marks_before(commit));
    before.any(|entry| entry.anchors().any(|release| shows(&entry, release) && came_first(&entry, release)))
}
