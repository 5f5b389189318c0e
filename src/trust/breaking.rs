//! Whether a new tag would make a release after it fail.

use super::assessment::Occasion;
use super::basis::{self, Basis};
use super::decision::Decision;
use super::entry::{Entry, Release};
use super::history::History;
use super::order::came_later;
use super::passing::{Earlier, Passed, Passing, reach_of};
use super::withdrawal::is_withdrawn;
use crate::error::Result;

/// The first release after the newcomer that did not build on it, and would come to lack an approval or a key,
/// or the decision that it inherits.
pub(super) fn broken_by(history: &History, newcomer: &Earlier, occasion: Occasion) -> Result<Option<String>> {
    for entry in history.entries_at(history.graph().marks_after(newcomer.entry.commit)) {
        for release in entry.releases.iter().filter(|release| !release.tag.is_arriving) {
            if breaks(history, newcomer, occasion, &entry, release)?
                && !is_withdrawn(history, &entry, &release.project)?
            {
                return Ok(Some(release.tag.name.clone()));
            }
        }
    }
    Ok(None)
}

/// Whether every decision that the release could rest on is hit.
fn breaks(history: &History, newcomer: &Earlier, occasion: Occasion, entry: &Entry, release: &Release) -> Result<bool> {
    let mut bases = basis::candidates(history, entry, &release.clone().into(), Occasion::Audit)?;
    let loses_key = |decision: &Decision| {
        let is_revoked = decision.terms.keys.revoked.iter().any(|revoked| revoked.by == newcomer.entry.commit);
        is_revoked && !decision.vouches()
    };
    bases.retain(|basis| basis.decision.vouches() || loses_key(&basis.decision));
    // A tag that is yet to be made is in no history, so the leniency of format 1 cannot weigh it.
    let is_lenient = occasion == Occasion::Push && !release.tag.pins.decisions.is_empty();
    for basis @ Basis { decision, .. } in &bases {
        if loses_key(decision) {
            continue;
        }
        let has_release_record = basis.release_record().is_some();
        if entry.inherits_from(newcomer.entry.commit)
            && !history.graph().is_before(newcomer.entry.commit, decision.commit)
        {
            let is_later = came_later(&newcomer.entry, &newcomer.project, newcomer.tag.as_deref(), decision.id);
            let takes_its_decision = basis.inherited.is_some() && newcomer.project == release.project;
            if !takes_its_decision || is_later || has_release_record {
                return Ok(false);
            }
            continue;
        }
        let later = Passed {
            history,
            entry: entry.holder(decision),
            decision,
            has_release_record,
            allows_format_1: &|_| is_lenient,
        };
        let is_left_out = reach_of(history, decision)?.leaves_out(history, &release.project, newcomer);
        if !is_left_out || !matches!(later.judge(newcomer)?, Passing::LacksApproval(_)) {
            return Ok(false);
        }
    }
    Ok(!bases.is_empty())
}
