//! Lists what a clone's tags and old records come to.

use std::sync::Arc;

use super::OldSource;
use super::authority::{AnchorChain, LinkedDecision, lineage};
use super::prove::{Proved, holds_for, prove};
use super::{roots, withdrawals};
use crate::error::Result;
use crate::gates::{RELEASES_VERIFIED, Status};
use crate::record::entry::{Acknowledged, OldHistory, OldRelease};
use crate::record::facts::FactsError;
use crate::record::signers::Role;
use crate::record::statement::{NamedCommit, SeenAs};
use crate::release::{Decision, MissingSignOffs, Tag, worst};
use crate::repo::Id;
use crate::versions::{TagPattern, may_float_over};

/// All that a start is to say of an old history, but for the hashes of its notes.
pub struct Imported {
    /// The newest of its roots.
    pub root: Id,
    pub history: OldHistory,
    pub before_adoption: Vec<NamedCommit>,
    pub proved: Proved,
}

/// Works out what a start is to say of this clone's old history.
///
/// `None` where there is no decision of format 1 or 2. The inner error holds rival roots.
pub fn import(old: OldSource, subject: Option<Id>, pinned: &[Id]) -> Result<Result<Option<Imported>, Vec<Id>>> {
    let roots = match roots::roots(old, subject, pinned)? {
        Ok(roots) => roots,
        Err(rivals) => return Ok(Err(rivals)),
    };
    let Some(&root) = roots.last() else { return Ok(Ok(None)) };
    let chain = AnchorChain::new(old, &roots)?;
    let mut tags: Vec<_> = old.tags.iter().collect();
    tags.sort_by_key(|tag| old.graph.rank(tag.commit));
    let pre_releases = pre_releases_of_format_1(&chain)?;
    let mut releases = Vec::new();
    for tag in tags.iter().filter(|tag| !pre_releases.contains(&named(tag))) {
        releases.extend(release_of(&chain, tag)?);
    }
    releases.retain(|release| !floats(&chain, release) && !arrives_on_removed_key(&chain, release));

    // An audit will have only this list to go on, so what that cannot prove is left out.
    let proved = prove(old, &roots, &releases)?;
    releases.retain(|release| proved.decisions.contains_key(&release.name));
    let withdrawals = withdrawals::list(&chain, &mut releases, &proved)?;
    let acknowledged = acknowledged(old, &releases, &proved)?;
    let before_adoption = before_adoption(&chain, &proved)?;
    let history = OldHistory { roots, releases, pre_releases, acknowledged, withdrawals, notes: Vec::new() };
    Ok(Ok(Some(Imported { root, history, before_adoption, proved })))
}

fn named(tag: &Tag) -> NamedCommit {
    NamedCommit { name: tag.name.clone(), commit: tag.commit }
}

/// The release that this tag was. `None` unless it verified by the rules of its day.
fn release_of(chain: &AnchorChain, tag: &Tag) -> Result<Option<OldRelease>> {
    let old = chain.old;
    for project in old.source.settings(tag.commit)?.projects.keys() {
        let settled: Vec<_> =
            lineage(old, tag.commit, project)?.into_iter().map(|commit| chain.known(commit)).collect();
        let lacks_pin = tag.pins.needed().any(|pin| !settled.iter().any(|each| each.note.ids.contains(&pin)));
        let own: Vec<_> = settled
            .iter()
            .flat_map(|each| &each.decisions)
            .filter(|each| each.decision.body.project == *project)
            .collect();
        // A record that the tag names is not here, so the rest cannot be taken for the whole.
        if lacks_pin {
            continue;
        }
        for linked in candidates(chain, tag, &own) {
            let decision = &linked.decision;
            if takes_name(chain, decision, &tag.name)?
                && holds_for(chain, tag.commit, linked)?
                && !reuses_decision(chain, tag, decision)?
            {
                return Ok(Some(OldRelease {
                    name: tag.name.clone(),
                    commit: tag.commit,
                    project: project.clone(),
                    decision: decision.id,
                    decided: decision.commit,
                    criteria: decision.body.criteria.sha256,
                }));
            }
        }
    }
    Ok(None)
}

/// The decisions that a tag may rest on, in the order in which to try them.
fn candidates<'l>(chain: &AnchorChain, tag: &Tag, own: &[&'l LinkedDecision]) -> Vec<&'l LinkedDecision> {
    let mut records = chain.release_records(tag.commit);
    records.sort_by_key(|signed| (signed.body.tag != tag.name, !tag.pins.allows_release_record(signed.id)));
    let (for_this_tag, for_other_names): (Vec<_>, Vec<_>) =
        records.iter().partition(|signed| signed.body.tag == tag.name);
    let mut ids: Vec<_> = for_this_tag.iter().map(|signed| signed.body.decision).collect();

    // With no release record, a pin holds unless a check that saw it found something open.
    let trusted: Vec<_> = own.iter().map(|linked| &linked.decision).filter(|decision| decision.is_trusted()).collect();
    let ruling_on = |commit| worst(trusted.iter().copied().filter(|decision| decision.commit == commit).collect());
    let is_contested = |pin| {
        let mut ruling = trusted.iter().flat_map(|decision| ruling_on(decision.commit));
        ruling.any(|other| other.missing_sign_offs() != MissingSignOffs::Nothing && other.body.supersedes.contains(pin))
    };
    ids.extend(tag.pins.decisions.first().filter(|pin| !is_contested(pin)));
    ids.extend(for_other_names.iter().map(|signed| signed.body.decision));
    // A bump's own decision comes before the one that it would inherit.
    if let Some(nearest) = trusted.first() {
        ids.extend(ruling_on(nearest.commit).iter().map(|ruling| ruling.id));
    }
    ids.iter().filter_map(|&id| own.iter().copied().find(|linked| linked.vouches && linked.decision.id == id)).collect()
}

/// Whether the decision could release under this name.
///
/// The pattern came from the anchor. The commit's own counted only if the decision needed no person or had its
/// sign-offs. This stops a lax project from claiming the tags of a strict one.
fn takes_name(chain: &AnchorChain, decision: &Decision, name: &str) -> Result<bool> {
    let files = chain.old.source.settings(decision.commit)?;
    let own = files.tag_pattern(&decision.body.project);
    let takes =
        |pattern: &TagPattern| pattern.is_release(name) || (decision.body.format == 1 && pattern.was_release(name));
    let of_anchor = decision.old.as_ref().and_then(|link| link.criteria.as_ref());
    let is_new_project = decision.body.project.is_some() && decision.needs_sign_off();
    let differing = of_anchor.filter(|criteria| criteria.tags() != own.text || criteria.release.pre_releases.is_some());
    let Some(of_anchor) = differing else { return Ok(takes(own)) };
    if !is_new_project && takes(&of_anchor.tag_pattern()) {
        return Ok(true);
    }
    let own_pattern_counts = decision.is_signed_off() || !decision.needs_sign_off();
    Ok(takes(own) && own_pattern_counts)
}

/// Whether the tag is on a bump of a commit that was released already.
///
/// A decision was good for one release, unless the records show that the bump came first.
fn reuses_decision(chain: &AnchorChain, tag: &Tag, decision: &Decision) -> Result<bool> {
    if decision.commit == tag.commit || !chain.release_records(tag.commit).is_empty() {
        return Ok(false);
    }
    let pattern = chain.old.source.settings(decision.commit)?.tag_pattern(&decision.body.project).clone();
    let is_released = chain.old.tags.on(decision.commit).iter().any(|other| pattern.is_release(&other.name));
    Ok(is_released && !chain.came_later(decision.commit, decision.id))
}

/// Whether the tag only pointed at a release, as `v1` does. One that `tag` made never floats.
fn floats(chain: &AnchorChain, release: &OldRelease) -> bool {
    let beside = chain.old.tags.on(release.commit);
    let is_own = beside.iter().any(|tag| tag.name == release.name && tag.has_own_pins)
        || chain.release_records(release.commit).iter().any(|signed| signed.body.tag == release.name);
    let is_longer = |name: &str| may_float_over(&release.name, name) && TagPattern::new("*", None).is_release(name);
    !is_own && beside.iter().any(|tag| is_longer(&tag.name))
}

/// Whether a tag that is being pushed rests on a key that a published release has removed.
///
/// An audit cannot date a removal against another branch. A server can: it had the removal first.
fn arrives_on_removed_key(chain: &AnchorChain, release: &OldRelease) -> bool {
    let tags = chain.old.tags;
    if !tags.named(&release.name).is_some_and(|tag| tag.is_arriving) {
        return false;
    }
    let published =
        tags.iter().filter(|tag| !tag.is_arriving).filter_map(|tag| chain.known(tag.commit).authority.clone());
    let newest =
        published.max_by_key(|each| (chain.roots.iter().position(|&root| root == each.root), each.rotations.len()));
    let (Some(newest), Some(own)) = (newest, chain.known(release.commit).authority.clone()) else { return false };
    let has_every_rotation = newest
        .rotations
        .iter()
        .all(|&rotation| own.rotations.contains(&rotation) || chain.old.graph.reaches(rotation, release.commit));
    let Some(decision) = chain.vouching(release.commit).into_iter().find(|each| each.id == release.decision) else {
        return true;
    };
    let mut keys = decision.sign_offs.iter().map(|each| (&each.record.key, each.record.body.role_of_key(each.role)));
    let keys_still_count =
        newest.signers.allows(&decision.key, Role::Decide) && keys.all(|(key, role)| newest.signers.allows(key, role));
    let is_on_newest_root = own.root == newest.root || chain.roots.last() == Some(&own.root);
    if !is_on_newest_root {
        return true;
    }
    !has_every_rotation && !keys_still_count
}

/// The decisions of the tagged commits.
fn tagged_decisions(chain: &AnchorChain) -> Vec<Arc<Decision>> {
    chain.old.graph.marks().iter().flat_map(|&mark| chain.vouching(mark)).collect()
}

/// Version 0.1.0 took any suffix after a `-` for a pre-release. The first decisions in format 2 list
/// the tags of its day. Where there is none, every tag is of that day.
fn pre_releases_of_format_1(chain: &AnchorChain) -> Result<Vec<NamedCommit>> {
    let mut decisions = tagged_decisions(chain);
    let any_name = TagPattern::new("*", None);
    let has_format_1 = decisions.iter().any(|decision| decision.body.format == 1);
    decisions.retain(|decision| decision.body.format > 1);
    let mut reclassed: Vec<_> = chain.old.tags.iter().collect();
    reclassed.retain(|tag| any_name.is_release(&tag.name) && !any_name.was_release(&tag.name));
    if !decisions.is_empty() {
        reclassed.retain(|tag| decisions.iter().any(|decision| decision.body.kept_class.contains(&named(tag))));
        return Ok(reclassed.into_iter().map(|tag| named(tag)).collect());
    }
    reclassed.retain(|tag| has_format_1 && !tag.is_arriving);
    let mut of_that_day: Vec<_> = reclassed.into_iter().map(|tag| named(tag)).collect();
    // An untagged decision may have listed the tags too, and then one that it left out came later.
    for commit in chain.old.source.noted()?.into_iter().filter(|&commit| chain.old.source.has_commit(commit)) {
        if of_that_day.is_empty() {
            break;
        }
        let note = chain.old.source.note(commit)?;
        for listing in note.decisions.iter().filter(|signed| signed.body.before_adoption.is_some()) {
            of_that_day.retain(|tag| listing.body.kept_class.contains(tag));
        }
    }
    Ok(of_that_day)
}

/// The tags with no signers that the first root descends from, and those that the first decisions list.
/// A history with only format 1 has no such list, so there every tag without signers is one.
fn before_adoption(chain: &AnchorChain, proved: &Proved) -> Result<Vec<NamedCommit>> {
    let (old, mut found) = (chain.old, Vec::new());
    let lists: Vec<_> =
        proved.decisions.values().filter_map(|decision| decision.body.before_adoption.as_ref()).collect();
    for tag in old.tags.iter().filter(|tag| Tag::may_be_release(&tag.name)) {
        let follows_root = chain.roots.iter().any(|&root| old.graph.reaches(tag.commit, root));
        let is_listed = !tag.is_arriving && lists.iter().all(|list| list.contains(&named(tag)));
        let is_older = chain.roots.first().is_some_and(|&root| old.graph.is_before(tag.commit, root));
        if !follows_root && (is_listed || is_older) && old.source.settings(tag.commit)?.signers.is_none() {
            found.push(named(tag));
        }
    }
    Ok(found)
}

/// The tags that did not verify, and that the sign-off of a later release named.
fn acknowledged(old: OldSource, releases: &[OldRelease], proved: &Proved) -> Result<Vec<Acknowledged>> {
    let mut found = Vec::new();
    for release in releases {
        let Some(decision) = proved.decisions.get(&release.name) else { continue };
        let record = &decision.body;
        let was_open = record.open_gates().any(|gate| gate.id.is(&RELEASES_VERIFIED) && gate.status == Status::NotMet);
        if !was_open {
            continue;
        }
        let ungated = record.saw.earlier.iter().filter(|seen| seen.state == SeenAs::Ungated);
        let mut tags: Vec<_> =
            ungated.map(|seen| NamedCommit { name: seen.tag.clone(), commit: seen.commit }).collect();
        if record.format == 1 {
            tags.extend(ungated_in_facts(old, decision)?);
        }
        found.extend(tags.into_iter().map(|tag| Acknowledged { tag, by: release.name.clone() }));
    }
    Ok(found)
}

/// Format 1 names those tags only in its facts.
fn ungated_in_facts(old: OldSource, decision: &Decision) -> Result<Vec<NamedCommit>> {
    let rerun = match old.source.rerun(decision.body.facts) {
        Ok(rerun) => rerun,
        Err(FactsError::Faulty(..)) => return Ok(Vec::new()),
        Err(FactsError::Repository(error)) => return Err(error),
    };
    let tags = rerun.anchor.iter().flat_map(|anchor| &anchor.ungated).filter_map(|each| old.tags.named(&each.tag));
    Ok(tags.filter(|tag| old.graph.is_before(tag.commit, decision.commit)).map(|tag| named(tag)).collect())
}
