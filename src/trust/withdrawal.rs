//! Which withdrawals on a commit are in force.

use super::assessment::Remark;
use super::entry::Entry;
use super::history::History;
use super::keys;
use super::obstacle::Withdrawn;
use super::settings::ProjectName;
use super::settle::settle;
use crate::digest::Digest;
use crate::error::Result;
use crate::record::public_key::Fingerprint;
use crate::record::signers::Role;
use crate::record::statement::{Seen, Signatory};
use crate::repo::Id;

/// The roles that may withdraw. Only `override` may lift.
pub(super) const WITHDRAWING_ROLES: [Role; 2] = [Role::Approve, Role::Override];

/// What the withdrawals and lifts on a commit come to, for one project.
#[derive(Default)]
pub struct Withdrawals {
    pub in_force: Vec<Withdrawn>,
    /// On those that are lifted, and on records whose keys do not count.
    pub remarks: Vec<Remark>,
}

/// A withdrawal or a lift that is yet to be believed.
struct Claim<'a> {
    id: Digest,
    key: &'a Fingerprint,
    by: &'a Signatory,
    /// The commit that it is on.
    on: Id,
}

/// One that counts, and the root that its key stands on.
struct Counted {
    record: Withdrawn,
    root: Id,
}

/// Whether one counts and is not lifted, on the commit or on one whose decision it inherits.
pub fn is_withdrawn(history: &History, entry: &Entry, project: &ProjectName) -> Result<bool> {
    Ok(!withdrawals_on(history, entry, project)?.in_force.is_empty())
}

/// On a bump, also those on the commits whose decision it inherits.
pub(super) fn withdrawals_on(history: &History, entry: &Entry, project: &ProjectName) -> Result<Withdrawals> {
    let pins = entry.releases_of(project).into_iter().flat_map(|release| &release.tag.pins.decisions);
    let relied_on = pins.filter_map(|&pin| entry.decision(pin)).chain(entry.deciding(project).decisions_of(project));
    let lineage = relied_on.map(|decision| entry.down_to(decision)).max_by_key(Vec::len);
    let mut found = Withdrawals::default();
    for entry in lineage.unwrap_or(vec![entry]) {
        add_own(history, entry, project, &mut found)?;
    }
    found.in_force.sort_by_key(|withdrawn| (withdrawn.time, withdrawn.record));
    Ok(found)
}

/// Only those in the commit's own note.
pub fn own_withdrawals(history: &History, entry: &Entry, project: &ProjectName) -> Result<Withdrawals> {
    let mut found = Withdrawals::default();
    add_own(history, entry, project, &mut found)?;
    Ok(found)
}

fn add_own(history: &History, entry: &Entry, project: &ProjectName, found: &mut Withdrawals) -> Result<()> {
    for signed in entry.note.withdrawals.iter().filter(|signed| signed.body.scope.covers(project)) {
        let claim = Claim { id: signed.id, key: &signed.key, by: &signed.body.by, on: entry.commit };
        let mut counted = None;
        for role in WITHDRAWING_ROLES {
            counted = counted.or(count(history, &claim, role)?);
        }
        let Some(withdrawal) = counted else {
            found.remarks.push(Remark::WithdrawalIgnored { signer: claim.by.signer.clone() });
            continue;
        };
        match lift_of(history, entry, &withdrawal, &mut found.remarks)? {
            Some(by) => found.remarks.push(Remark::Lifted { withdrawn: withdrawal.record.into(), by: by.into() }),
            None => found.in_force.push(withdrawal.record),
        }
    }
    Ok(())
}

fn lift_of(
    history: &History,
    entry: &Entry,
    withdrawal: &Counted,
    remarks: &mut Vec<Remark>,
) -> Result<Option<Withdrawn>> {
    for signed in entry.note.lifts.iter().filter(|signed| signed.body.withdrawal == withdrawal.record.record) {
        let claim = Claim { id: signed.id, key: &signed.key, by: &signed.body.by, on: entry.commit };
        match count(history, &claim, Role::Override)? {
            Some(lift) if !history.is_newer_root(withdrawal.root, lift.root) => return Ok(Some(lift.record)),
            _ => remarks.push(Remark::LiftIgnored { signer: claim.by.signer.clone() }),
        }
    }
    Ok(None)
}

/// It counts if the newest signers list its key. It also counts if the signers that it names did,
/// and every release that has removed the key since had seen it: then it came before the removal.
fn count(history: &History, claim: &Claim, role: Role) -> Result<Option<Counted>> {
    let counted = |signer: &str, root| {
        let (time, reason) = (claim.by.time, claim.by.reason.clone());
        Counted { record: Withdrawn { record: claim.id, on: claim.on, signer: signer.to_owned(), time, reason }, root }
    };
    for root in history.roots().rev().filter(|&root| history.may_govern(root, claim.on)) {
        let newest = history.authority(keys::newest_commit(history, root));
        if let Some(signer) = newest.as_ref().and_then(|newest| newest.keys.signer(claim.key, role)) {
            return Ok(Some(counted(&signer.name, root)));
        }
    }
    if history.graph().has(claim.by.signers_of) {
        settle(history, claim.by.signers_of)?;
    }
    let Some(named) = history.authority(claim.by.signers_of) else { return Ok(None) };
    let Some(signer) = named.keys.signer(claim.key, role) else { return Ok(None) };
    let Some(newest) = history.authority(keys::newest_commit(history, named.root)) else { return Ok(None) };
    if !history.may_govern(named.root, claim.on) || !newest.rotations.has_all(&named.rotations) {
        return Ok(None);
    }
    let mut removals =
        newest.rotations.iter().filter(|rotation| !named.rotations.has(rotation) && rotation.removes(claim.key, role));
    let came_first = removals.all(|rotation| has_seen(history, rotation.commit, claim.id));
    Ok(came_first.then(|| counted(&signer.name, named.root)))
}

/// The key that a rotation removes can still sign records on that commit. So where its tag pins
/// records, only they are asked.
pub(super) fn has_seen(history: &History, rotation: Id, record: Digest) -> bool {
    let Some(entry) = history.entry(rotation) else { return false };
    let tagged: Vec<_> = history.bumps_of(rotation).chain([entry.clone()]).collect();
    let pins = tagged.iter().flat_map(|each| &each.releases).map(|release| &release.tag.pins);
    let pinned: Vec<_> = pins.flat_map(|pins| pins.needed().chain(pins.release)).collect();
    let mut witnesses: Vec<(Digest, &Seen)> = Vec::new();
    for decision in entry.decisions.iter().filter(|decision| decision.vouches()) {
        witnesses.push((decision.id, &decision.body.saw));
        witnesses.extend(decision.sign_offs.iter().map(|sign_off| (sign_off.record.id, &sign_off.record.body.saw)));
    }
    witnesses.extend(tagged.iter().flat_map(|each| each.release_records()).map(|signed| (signed.id, &signed.body.saw)));
    witnesses.retain(|(id, _)| pinned.is_empty() || pinned.contains(id));
    witnesses.iter().any(|(_, saw)| saw.withdrawals.contains(&record))
}
