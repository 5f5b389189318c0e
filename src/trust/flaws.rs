//! What is wrong with the records themselves. No signature can mend it.

use super::authority::{Place, Terms};
use super::decision::{Decision, Soundness};
use super::entry::Entry;
use super::history::History;
use super::obstacle::Obstacle;
use super::replay::{Replay, replay};
use super::settings::ProjectName;
use super::{keys, withdrawal};
use crate::digest::Digest;
use crate::error::Result;
use crate::record::public_key::Fingerprint;
use crate::repo::Id;

pub(super) fn flaw(history: &History, decision: &Decision) -> Option<Obstacle> {
    let (record, terms) = (&decision.body, &decision.terms);
    Some(match decision.soundness {
        Soundness::Sound => return None,
        Soundness::ForeignCriteria => Obstacle::ForeignCriteria,
        Soundness::InvalidSigners => Obstacle::InvalidSigners,
        Soundness::Inconsistent => Obstacle::Inconsistent,
        Soundness::UnknownRules => Obstacle::NeedsUpgrade { record: decision.id, on: Place::ThisCommit },
        Soundness::Unlinked if history.roots().any(|root| root == record.root) => {
            Obstacle::BrokenLink { named: record.anchor.commit, expected: terms.anchor_name.clone() }
        }
        Soundness::Unlinked => Obstacle::SecondRoot { named: record.root, root: terms.root },
    })
}

/// What no signature can mend, so that nobody should sign the decision off.
pub(super) fn unmendable(history: &History, entry: &Entry, decision: &Decision) -> Result<Option<Obstacle>> {
    if let Some(record) = not_understood(history, entry, &decision.terms) {
        return Ok(Some(Obstacle::NeedsUpgrade { record, on: Place::ThisCommit }));
    }
    if let Some(obstacle) = flaw(history, decision) {
        return Ok(Some(obstacle));
    }
    Ok(match replay(history, decision)? {
        Replay::Holds(_) => None,
        Replay::Fails(obstacle) => Some(obstacle),
    })
}

/// A line that a trusted key signed, and that this version cannot read.
pub fn not_understood(history: &History, entry: &Entry, terms: &Terms) -> Option<Digest> {
    if entry.note.not_understood.is_empty() {
        return None;
    }
    // It may be a withdrawal, which the signers of any later release could have made.
    let anchors = keys::anchors(history).map(|anchor| anchor.release.tag.commit);
    let later = anchors.filter(|&commit| history.graph().reaches(commit, entry.commit));
    let newest = history.roots().map(|root| keys::newest_commit(history, root));
    let authorities: Vec<_> = later.chain(newest).filter_map(|commit| history.authority(commit)).collect();
    let mut trusted = vec![&terms.keys];
    trusted.extend(entry.decisions.iter().map(|decision| &decision.terms.keys));
    trusted.extend(authorities.iter().map(|authority| &authority.keys));
    let is_trusted = |key: &Fingerprint| trusted.iter().any(|keys| keys.signers.find(key).is_some());
    entry.note.not_understood.iter().find(|signed| is_trusted(&signed.key)).map(|signed| signed.id)
}

/// Trust never falls back past a tag whose records have merely not been fetched, or cannot be read.
pub fn missing_records(history: &History, commit: Id, terms: &Terms) -> Result<Option<Obstacle>> {
    let since_anchor = history.graph().marks_between(Some(terms.criteria_from), commit);
    for entry in history.entries_at([commit].into_iter().chain(since_anchor).chain([terms.criteria_from])) {
        let is_settled = |project: &ProjectName| entry.commit != commit && entry.vouches_for(project);
        for release in entry.releases.iter().filter(|release| !entry.is_old && !is_settled(&release.project)) {
            let tag = release.tag.name.clone();
            let unreadable = not_understood(history, &entry, terms).filter(|_| entry.commit != commit);
            let obstacle = match (entry.absent_pin(&release.tag), unreadable) {
                (Some(_), _) => Obstacle::EarlierRecordsMissing { tag },
                (None, Some(record)) => Obstacle::NeedsUpgrade { record, on: Place::Tag(tag) },
                (None, None) => continue,
            };
            if !withdrawal::is_withdrawn(history, &entry, &release.project)? {
                return Ok(Some(obstacle));
            }
        }
    }
    Ok(None)
}
