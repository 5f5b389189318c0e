//! Which decision a release rests on, when its commit has several.

use std::sync::Arc;

use super::assessment::{Occasion, Target};
use super::decision::{Decision, Lack, worst};
use super::entry::Entry;
use super::history::History;
use super::inheritance::{Inherited, inherit};
use super::rerun::Rerun;
use super::snapshot::Tag;
use crate::error::Result;
use crate::gates::{Figures, Status, Verdict};
use crate::record::facts::FactsError;
use crate::record::note::Signed;
use crate::record::statement::{ReleaseRecord, Subject};

/// A decision, and why it is the one to ask about.
pub struct Basis {
    pub decision: Arc<Decision>,
    pub grounds: Grounds,
    /// `None` if the decision is the commit's own.
    pub inherited: Option<Inherited>,
}

/// Why a decision is a basis. `Ruling` needs no tag and no release record.
pub enum Grounds {
    /// `tag` signed that it relied on it. What arrived afterwards changes nothing.
    ReleaseRecord(Signed<ReleaseRecord>),
    /// The tag pins it, and no other decision counts against it.
    Pin,
    Ruling,
}

/// In the order in which to try them. The ruling decision is always among them, so that checking
/// again can mend a release.
pub fn candidates(history: &History, entry: &Entry, target: &Target, occasion: Occasion) -> Result<Vec<Basis>> {
    let mut bases = Vec::<Basis>::new();
    for mut basis in by_grounds(history, entry, target, occasion)? {
        if bases.iter().any(|known| known.decision.id == basis.decision.id) && basis.release_record().is_none() {
            continue;
        }
        if basis.decision.commit != entry.commit {
            let Ok(inherited) = inherit(history, entry, &basis.decision)? else { continue };
            basis.inherited = Some(inherited);
        }
        bases.push(basis);
    }
    Ok(bases)
}

fn by_grounds(history: &History, entry: &Entry, target: &Target, occasion: Occasion) -> Result<Vec<Basis>> {
    let mut found = Vec::new();
    if let Some(tag) = target.tag.as_ref().filter(|_| !occasion.is_before_tagging()) {
        let own = |id| entry.decision(id).filter(|decision| decision.body.project == target.project);
        let signed_for = |tag: &Tag| {
            let bases = entry.release_records_of(tag).into_iter().filter_map(|signed| {
                let decision = own(signed.body.decision).filter(|decision| ruled(entry, decision, &signed.body))?;
                Some(Basis::new(decision, Grounds::ReleaseRecord(signed.clone())))
            });
            bases.collect::<Vec<_>>()
        };
        found.extend(signed_for(tag));
        if let Some(pinned) = tag.pins.decisions.first().copied().and_then(own).filter(|pinned| pinned.vouches())
            && found.is_empty()
            && !has_rival(history, entry, pinned)?
        {
            found.push(Basis::new(pinned, Grounds::Pin));
        }
        // A second name for a release is that release.
        for other in entry.releases_of(&target.project).into_iter().filter(|other| other.tag.name != tag.name) {
            found.extend(signed_for(&other.tag));
        }
    }
    let deciding = entry.deciding(&target.project);
    let mut ruling = deciding.in_question(&target.project);
    // A check of a released bump that finds nothing against it must not cost it what it inherited.
    if let Some(parent) = deciding.lineage(&target.project).nth(1).filter(|_| !occasion.is_of_new_release())
        && deciding.unsuperseded(&target.project).iter().all(|own| own.vouches())
    {
        ruling.extend(parent.deciding(&target.project).in_question(&target.project));
    }
    found.extend(ruling.into_iter().map(|decision| Basis::new(decision, Grounds::Ruling)));
    Ok(found)
}

/// Whether it was the ruling one among the decisions that the release record saw.
fn ruled(entry: &Entry, decision: &Arc<Decision>, record: &ReleaseRecord) -> bool {
    let seen = record.decisions_seen.iter().filter_map(|&id| entry.decision(id));
    let worst = worst(seen.chain([decision]).collect());
    worst.iter().any(|ruling| ruling.id == decision.id)
}

/// Whether a decision that lacks its sign-offs counts against the pinned one.
fn has_rival(history: &History, entry: &Entry, pinned: &Decision) -> Result<bool> {
    for other in entry.down_to(pinned).into_iter().flat_map(|each| each.unsuperseded(&pinned.body.project)) {
        let came_after = other.supersedes(pinned) || other.commit != pinned.commit;
        if other.lack() != Lack::Nothing && (came_after || !answers(history, pinned, other)?) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Of two decisions made apart: whether the pinned one meets the other's open gates on as much
/// evidence. If so, checking again would have cleared them.
fn answers(history: &History, pinned: &Decision, other: &Decision) -> Result<bool> {
    let Some(ours) = rerun_if_there(history, pinned)? else { return Ok(false) };
    let theirs = rerun_if_there(history, other)?;
    let is_answered = |open: &Figures| {
        let Some(own) = pinned.body.gates.iter().find(|gate| gate.id == open.id) else { return false };
        let verdict = open.verdict(other.body.strict);
        if verdict == Verdict::NeedsPerson && own.verdict(pinned.body.strict) >= verdict {
            // It was open in the pinned one too, and that was signed off.
            return true;
        }
        let extent_in = |rerun: &Rerun| rerun.results.gate(&open.id).map(|gate| gate.extent);
        let needed = other.body.blocking.get(&open.id).copied().or(theirs.as_deref().and_then(extent_in));
        own.status == Status::Met && needed.is_some() && extent_in(&ours) >= needed
    };
    Ok(other.body.open_gates().all(is_answered))
}

fn rerun_if_there(history: &History, decision: &Decision) -> Result<Option<Arc<Rerun>>> {
    match history.source().rerun(decision.body.facts) {
        Ok(rerun) => Ok(Some(rerun)),
        Err(FactsError::Faulty(..)) => Ok(None),
        Err(FactsError::Repository(error)) => Err(error),
    }
}

impl Basis {
    fn new(decision: &Arc<Decision>, grounds: Grounds) -> Self {
        Self { decision: decision.clone(), grounds, inherited: None }
    }

    /// `None` if it rests on a pin or on the ruling.
    pub fn release_record(&self) -> Option<&Signed<ReleaseRecord>> {
        match &self.grounds {
            Grounds::ReleaseRecord(signed) => Some(signed),
            Grounds::Pin | Grounds::Ruling => None,
        }
    }

    /// Its own, and those of the decisions that came to the same results on the same evidence, as
    /// when two jobs each bind their build. A release record closes the list. A build from before
    /// a bump has the old version in it, so none carries over.
    pub fn artifacts(&self, entry: &Entry) -> Vec<Subject> {
        if self.inherited.is_some() {
            return Vec::new();
        }
        let mut artifacts = self.decision.body.artifacts.clone();
        for other in
            entry.vouching(&self.decision.body.project).into_iter().filter(|other| other.commit == entry.commit)
        {
            let was_seen = self.release_record().is_none_or(|signed| signed.body.decisions_seen.contains(&other.id));
            for artifact in &other.body.artifacts {
                if was_seen && other.body.repeats(&self.decision.body) && !artifacts.contains(artifact) {
                    artifacts.push(artifact.clone());
                }
            }
        }
        artifacts
    }

    /// The trusted decisions that the release did not know of.
    pub fn later_checks(&self, entry: &Entry) -> Vec<Arc<Decision>> {
        let was_known = |other: &Decision| match &self.grounds {
            Grounds::ReleaseRecord(signed) => signed.body.decisions_seen.contains(&other.id),
            Grounds::Pin => self.decision.supersedes(other),
            Grounds::Ruling => true,
        };
        let trusted =
            entry.down_to(&self.decision).into_iter().flat_map(|each| each.trusted(&self.decision.body.project));
        trusted.filter(|other| other.id != self.decision.id && !was_known(other)).cloned().collect()
    }
}
