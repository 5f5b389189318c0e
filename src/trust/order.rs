//! What signed records show of an earlier release that a decision did not build on.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::authority::{Keys, Terms};
use super::authors;
use super::bar::Bars;
use super::decision::{Decision, Lack};
use super::entry::{Entry, Release};
use super::history::History;
use super::quorum::{self, Quorums, Vote};
use super::settings::ProjectName;
use super::sign_offs::{Names, named_by};
use super::snapshot::Tag;
use crate::digest::Digest;
use crate::error::Result;
use crate::record::note::{Note, Signed};
use crate::record::signers::Role;
use crate::record::statement::{DecisionRecord, SeenAs, SignOff};
use crate::repo::Id;

/// Whether this release, though on an earlier commit, was made after the one that has `decision`.
/// `tag` is `None` for a release record whose tag is missing.
pub(super) fn came_later(entry: &Entry, project: &ProjectName, tag: Option<&Tag>, decision: Digest) -> bool {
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
        let lack = earlier.lack_among(earlier.counting, |sign_off| !sign_off.record.body.saw.later.contains(&decision));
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
    pub record: &'a DecisionRecord,
    pub terms: &'a Terms,
    pub note: &'a Note,
}

/// Who must approve passing over one release, and who has.
pub struct Quorum {
    pub keys: Keys,
    pub required: usize,
    pub bars: Bars,
    pub votes: Vec<Vote>,
}

impl Quorum {
    fn is_met(&self) -> bool {
        quorum::count(&self.votes) >= self.required
    }
}

impl Passer<'_> {
    /// The signers of the release that was passed over. One without authority has none of its own.
    pub fn quorum(&self, history: &History, passed: Id) -> Result<Quorum> {
        let (keys, quorums) = match history.entry(passed).zip(history.authority(passed)) {
            Some((entry, authority)) => {
                (authority.keys.clone(), Quorums::of(entry.settings.criteria_for_successor(&self.record.project)))
            }
            None => (self.terms.keys.clone(), self.terms.quorums),
        };
        let mut bars = Bars::new();
        if quorums.not_authors {
            bars = authors::bars(history, self.commit, self.record.last_release.as_ref(), self.terms, &keys.signers)?;
        }
        let naming = self.named().filter(|(commit, _)| *commit == passed);
        let mut votes: Vec<_> = naming
            .filter_map(|(_, signed)| Names::of(&keys, signed, Role::Approve))
            .map(|names| names.vote())
            .collect();
        votes.retain(|vote| !bars.contains_key(&vote.person));
        Ok(Quorum { keys, required: quorums.approvals, bars, votes })
    }

    /// Whether approvers knowingly let it pass over this release, or over one that follows it.
    pub(super) fn is_approved_over(&self, history: &History, passed: Id) -> Result<bool> {
        let graph = history.graph();
        let stands_for_it = |named: Id| {
            let follows = graph.is_before(passed, named) && graph.is_before(named, self.commit);
            named == passed || (follows && (history.authority(named).is_some() || history.authority(passed).is_none()))
        };
        let named: BTreeSet<_> = self.named().map(|(commit, _)| commit).collect();
        for named in named.into_iter().filter(|&named| stands_for_it(named)) {
            if self.quorum(history, named)?.is_met() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Each release that an approver was shown as passed over or as ungated, with the approval.
    fn named(&self) -> impl Iterator<Item = (Id, &Signed<SignOff>)> {
        let ungated = self.record.saw.earlier.iter().filter(|seen| seen.state == SeenAs::Ungated);
        let is_for_it = |signed: &&Signed<SignOff>| named_by(signed, self.note, self.id, self.record).is_some();
        self.note.approvals.iter().filter(is_for_it).flat_map(move |signed| {
            let passed_over = signed.body.saw.earlier.iter().filter(|seen| seen.state == SeenAs::PassedOver);
            passed_over.chain(ungated.clone()).map(move |seen| (seen.commit, signed))
        })
    }
}

/// Whether a decision in format 1 is as old as it says. Format 1 does not say which releases it
/// saw, so it is judged as it was then, until a release before it has a record in a newer format.
pub(super) fn is_from_format_1_days(history: &History, commit: Id, decision: Digest) -> bool {
    !follows_release(history, commit, decision, |entry, release| {
        !entry.release_records_of(&release.tag).is_empty()
            || entry.vouching(&release.project).iter().all(|vouching| vouching.body.format > 1)
    })
}

/// Whether the decision's older versions of these rules are believable: no release before it was
/// made under newer ones.
pub(super) fn predates_rules(history: &History, decision: &Decision, rules: &[&str]) -> bool {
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
