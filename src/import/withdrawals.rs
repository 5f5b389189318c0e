//! The withdrawals in old notes. One signer could lift one.

use std::collections::BTreeSet;

use super::authority::{AnchorChain, lineage};
use super::prove::Proved;
use crate::digest::Digest;
use crate::error::Result;
use crate::record::entry::{LiftedBy, OldRelease, OldWithdrawal, WithdrawalEvent};
use crate::record::note::Signed;
use crate::record::public_key::Fingerprint;
use crate::record::signers::Role;
use crate::record::statement::{self, Signatory};
use crate::release::trees_of;
use crate::repo::Id;

/// The old withdrawals that counted, lifted or not.
///
/// A release that only now arrives on a withdrawn commit is taken out of `releases`.
pub(super) fn list(chain: &AnchorChain, releases: &mut Vec<OldRelease>, proved: &Proved) -> Result<Vec<OldWithdrawal>> {
    let old = chain.old;
    let mut noted = old.source.noted()?;
    noted.retain(|&commit| old.source.has_commit(commit));
    let key_check = KeyCheck { chain, proved, rotations: rotations_of(chain, releases, proved) };
    let mut found = Vec::new();
    for commit in old.source.with_withdrawals(&noted)? {
        let note = (old.notes)(commit)?;
        for signed in &note.withdrawals {
            let Some(signer) = key_check.signer(signed.id, &signed.key, &signed.body.by, &Role::WITHDRAWING)? else {
                continue;
            };
            let mut lifted = None;
            for lift in note.lifts.iter().filter(|lift| lift.body.withdrawal == signed.id) {
                if let Some(signer) = key_check.signer(lift.id, &lift.key, &lift.body.by, &[Role::Override])? {
                    lifted = Some(LiftedBy { record: lift.id, by: Signatory { signer, ..lift.body.by.clone() } });
                }
            }
            found.push(OldWithdrawal { withdrawal: as_ledger_withdrawal(chain, releases, signed, signer)?, lifted });
        }
    }
    found.sort_by_key(|listed| (listed.withdrawal.time, listed.withdrawal.record));
    found.dedup_by_key(|listed| listed.withdrawal.record);

    let is_arriving = |name: &str| old.tags.named(name).is_some_and(|tag| tag.is_arriving);
    if releases.iter().any(|release| !is_arriving(&release.name)) {
        for listed in found.iter_mut().filter(|listed| listed.lifted.is_none()) {
            let names = &mut listed.withdrawal.names;
            releases.retain(|release| !(is_arriving(&release.name) && names.contains(&release.name)));
            names.retain(|name| !is_arriving(name));
        }
    }
    Ok(found)
}

/// Lists the names and trees that an old withdrawal stops.
///
/// It was about a commit and its bumps. Another commit with the same files could be released after it, as after a
/// mistyped version, and that release stands.
fn as_ledger_withdrawal(
    chain: &AnchorChain,
    releases: &[OldRelease],
    signed: &Signed<statement::Withdrawal>,
    signer: String,
) -> Result<WithdrawalEvent> {
    let (old, commit, scope) = (chain.old, signed.about.commit, &signed.body.scope);
    let files = old.source.settings(commit)?;
    let in_scope = |name: &str| {
        let mut claiming = files.projects.iter().filter(|(_, project)| project.tags.matches(name));
        claiming.next().is_none_or(|(project, _)| scope.covers(project))
    };
    let mut names: BTreeSet<_> =
        old.tags.on(commit).iter().map(|tag| tag.name.clone()).filter(|name| in_scope(name)).collect();
    let (mut commits, mut spared) = (vec![commit], Vec::new());
    for release in releases.iter().filter(|release| scope.covers(&release.project)) {
        let is_bump_of_it = release.commit != release.decided
            && old.graph.reaches(commit, release.decided)
            && lineage(old, release.commit, &release.project)?.contains(&commit);
        if release.commit == commit || is_bump_of_it {
            names.insert(release.name.clone());
            commits.extend([release.commit, release.decided]);
        } else {
            spared.extend([release.commit, release.decided]);
        }
    }
    let spared = trees_of(old.source, &spared)?;
    let mut trees = trees_of(old.source, &commits)?;
    trees.retain(|tree| !spared.contains(tree));
    let (time, reason) = (signed.body.by.time, signed.body.by.reason.clone());
    let names = names.into_iter().collect();
    Ok(WithdrawalEvent { scope: scope.clone(), names, trees, commit, record: Some(signed.id), signer, time, reason })
}

/// A release that changed the signers.
struct Rotation {
    commit: Id,
    /// The ids of the withdrawals and lifts that it had seen.
    seen: Vec<Digest>,
}

/// Tells whether the key of an old withdrawal or lift counted.
struct KeyCheck<'a> {
    chain: &'a AnchorChain<'a>,
    proved: &'a Proved,
    rotations: Vec<Rotation>,
}

impl KeyCheck<'_> {
    /// The name of the record's signer, if the record counts.
    ///
    /// It counts if the newest signers list its key. It also counts if the signers that it names did, and the
    /// release that took the key from them had seen it. This stops a removed key from signing as of an earlier day.
    fn signer(&self, id: Digest, key: &Fingerprint, by: &Signatory, roles: &[Role]) -> Result<Option<String>> {
        if let Some(signer) = roles.iter().find_map(|&role| self.proved.signers.granting(key, role)) {
            return Ok(Some(signer.name.clone()));
        }
        if !self.chain.old.graph.has(by.signers_of) {
            return Ok(None);
        }
        let Some(named) = self.chain.settled(by.signers_of)?.authority.clone() else { return Ok(None) };
        let has_role = |commit: Id| {
            let authority = self.chain.known(commit).authority.clone();
            authority.is_some_and(|authority| roles.iter().any(|&role| authority.signers.allows(key, role)))
        };
        let mut removals =
            self.rotations.iter().filter(|each| !named.rotations.contains(&each.commit) && !has_role(each.commit));
        // With no such release, trust has started afresh since.
        let came_first = removals.next().is_none_or(|removal| removal.seen.contains(&id));
        let signer = roles.iter().find_map(|&role| named.signers.granting(key, role));
        Ok(signer.filter(|_| came_first).map(|signer| signer.name.clone()))
    }
}

/// The releases that changed the signers, with what each had seen.
///
/// The key that a release removes can still sign records on its commit. So where its tag pins records, only they
/// are asked.
fn rotations_of(chain: &AnchorChain, releases: &[OldRelease], proved: &Proved) -> Vec<Rotation> {
    let mut found = Vec::new();
    for release in releases {
        let Some(decision) = proved.decisions.get(&release.name) else { continue };
        let authority = chain.known(release.decided).authority.clone();
        let changed_signers = authority.is_some_and(|own| own.rotations.contains(&release.decided));
        if !changed_signers {
            continue;
        }
        let records = chain.release_records(release.commit);
        let mut witnesses = vec![(decision.id, &decision.body.saw)];
        witnesses.extend(decision.sign_offs.iter().map(|each| (each.record.id, &each.record.body.saw)));
        witnesses.extend(records.iter().map(|signed| (signed.id, &signed.body.saw)));
        if let Some(pins) = chain.old.tags.named(&release.name).map(|tag| &tag.pins).filter(|pins| !pins.is_empty()) {
            witnesses.retain(|(id, _)| pins.needed().chain(pins.release).any(|pinned| pinned == *id));
        }
        let seen = witnesses.iter().flat_map(|(_, saw)| &saw.withdrawals).copied().collect();
        found.push(Rotation { commit: release.decided, seen });
    }
    found
}
