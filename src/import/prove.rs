//! Proves the old releases that a start lists, and finds the terms that they lead to.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::OldSource;
use super::authority::{AnchorChain, LinkedDecision, lineage};
use crate::criteria::LoadedCriteria;
use crate::error::Result;
use crate::record::entry::OldRelease;
use crate::record::signers::Signers;
use crate::release::{Decision, Tag, inherit};
use crate::repo::Id;
use crate::terms::ProjectName;
use crate::versions::natural_order;

/// What a list of old releases comes to.
#[derive(Default)]
pub struct Proved {
    /// The decision of each release, by the release's name. One that cannot be proved is left out.
    pub decisions: BTreeMap<String, Arc<Decision>>,
    pub signers: Arc<Signers>,
    pub projects: BTreeMap<ProjectName, Arc<LoadedCriteria>>,
    /// The commits whose notes the proof reads.
    pub noted: BTreeSet<Id>,
}

/// Proves each listed release by the rules of its day.
///
/// It takes the list for the clone's tags, so that no tag which is made or deleted later has a say.
pub fn prove(old: OldSource, roots: &[Id], releases: &[OldRelease]) -> Result<Proved> {
    let here: Vec<_> = releases.iter().filter(|release| old.graph.has(release.commit)).collect();
    let tags = here.iter().map(|release| Tag::new(&release.name, release.commit, "")).collect();
    let graph = old.graph.marked_at(here.iter().map(|release| release.commit).collect());
    let chain = AnchorChain::new(OldSource { tags: &tags, graph: &graph, ..old }, roots)?;

    let mut proved = Proved::default();
    for release in &here {
        let settled = chain.known(release.decided);
        let mut listed = settled.decisions.iter().filter(|linked| linked.decision.id == release.decision);
        let Some(linked) = listed.find(|linked| linked.vouches) else { continue };
        let record = &linked.decision.body;
        let is_as_listed = record.project == release.project && record.criteria.sha256 == release.criteria;
        if is_as_listed && holds_for(&chain, release.commit, linked)? {
            proved.decisions.insert(release.name.clone(), Arc::new(with_twins(&chain, release, linked)));
        }
    }
    let proved_releases = here.into_iter().filter(|release| proved.decisions.contains_key(&release.name)).collect();
    add_terms(&chain, proved_releases, &mut proved)?;
    proved.noted = chain.noted();
    Ok(proved)
}

/// Whether a release on `commit` could rest on this decision.
pub(super) fn holds_for(chain: &AnchorChain, commit: Id, linked: &LinkedDecision) -> Result<bool> {
    let (old, decision) = (chain.old, &linked.decision);
    let project = &decision.body.project;
    if !linked.vouches || chain.escapes_a_release(linked)? {
        return Ok(false);
    }
    let files = old.source.settings(commit)?;
    let Some(described) = files.projects.get(project) else { return Ok(false) };
    Ok(inherit(old.source, &lineage(old, commit, project)?, decision.commit, &described.bump)?.is_ok())
}

/// The decision, with the others that may bind their builds to its release. A release record closes that list.
fn with_twins(chain: &AnchorChain, release: &OldRelease, linked: &LinkedDecision) -> Decision {
    let records = chain.release_records(release.commit);
    let record =
        records.iter().find(|signed| signed.body.tag == release.name && signed.body.decision == release.decision);
    let mut twins = chain.vouching(release.decided);
    twins.retain(|twin| twin.id != release.decision);
    twins.retain(|twin| record.is_none_or(|signed| signed.body.decisions_seen.contains(&twin.id)));
    let mut decision = Decision::clone(&linked.decision);
    if let Some(link) = &mut decision.old {
        link.twins = twins.iter().map(|twin| Decision::clone(twin)).collect();
    }
    decision
}

/// Adds the terms that the proved releases lead to.
///
/// The signers are those that were changed most often. A project's criteria are those of its highest release. A
/// project that has none counts only if the root describes it, because nobody approved any other.
fn add_terms(chain: &AnchorChain, mut releases: Vec<&OldRelease>, proved: &mut Proved) -> Result<()> {
    let (source, graph) = (chain.old.source, chain.old.graph);
    let Some(&root) = chain.roots.last().filter(|&&root| graph.has(root)) else { return Ok(()) };
    let authority = |release: &OldRelease| chain.known(release.commit).authority.clone();
    releases.retain(|release| authority(release).is_some_and(|authority| authority.root == root));
    let rotations = |release: &OldRelease| authority(release).map_or(0, |authority| authority.rotations.len());
    let newest = releases.iter().max_by_key(|release| (rotations(release), natural_order(&release.name)));
    let of_root = source.settings(root)?;
    let signers = newest.and_then(|release| authority(release)).map(|authority| authority.signers);
    proved.signers = signers.or(of_root.valid_signers().cloned()).unwrap_or_default();

    // Of the releases that no other descends from, this gives the commit of the highest version.
    let highest_tip = |releases: Vec<&OldRelease>| {
        let mut tips = Vec::<&OldRelease>::new();
        for release in releases.into_iter().rev() {
            if !tips.iter().any(|tip| graph.is_before(release.commit, tip.commit)) {
                tips.push(release);
            }
        }
        tips.into_iter().max_by_key(|tip| natural_order(&tip.name)).map(|tip| tip.commit)
    };
    releases.sort_by_key(|release| graph.rank(release.commit));
    let newest_files = source.settings(highest_tip(releases.clone()).unwrap_or(root))?;
    let names: BTreeSet<_> = of_root.projects.keys().chain(releases.iter().map(|release| &release.project)).collect();
    for name in names {
        let own = releases.iter().copied().filter(|release| release.project == *name).collect();
        let last = highest_tip(own).unwrap_or(root);
        let was_deleted =
            !newest_files.describes(name) && releases.iter().any(|later| graph.is_before(last, later.commit));
        if let Some(loaded) = source.settings(last)?.valid_criteria(name).filter(|_| !was_deleted) {
            proved.projects.insert(name.clone(), loaded.clone());
        }
    }
    Ok(())
}
