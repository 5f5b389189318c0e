//! Which withdrawals bear on a release.

use super::assessment::Remark;
use super::history::History;
use super::obstacle::Obstacle;
use super::source::HistorySource;
use crate::error::Result;
use crate::ledger::{self, Release, Withdrawn};
use crate::record::note::Note;
use crate::record::signers::Role;
use crate::repo::Id;
use crate::terms::ProjectName;

/// The trees of those commits that this clone has, as git shows them.
pub fn trees_of(source: &dyn HistorySource, commits: &[Id]) -> Result<Vec<Id>> {
    let mut trees = Vec::new();
    for &commit in commits.iter().filter(|&&commit| source.has_commit(commit)) {
        trees.push(source.tree(commit)?);
    }
    trees.dedup();
    Ok(trees)
}

impl History<'_> {
    /// The withdrawals that list the name, or the tree of one of the commits. Lifted ones are among them.
    ///
    /// Going by the tree stops withdrawn files from shipping as an amended commit, or under a new name.
    pub(super) fn withdrawals_of(
        &self,
        project: &ProjectName,
        name: Option<&str>,
        commits: &[Id],
    ) -> Result<Vec<&Withdrawn>> {
        let mut own: Vec<_> = self.state.withdrawals.iter().filter(|each| each.body.scope.covers(project)).collect();
        if own.is_empty() {
            return Ok(own);
        }
        let trees = trees_of(self.source, commits)?;
        own.retain(|Withdrawn { body, .. }| {
            body.names.iter().any(|listed| Some(listed.as_str()) == name)
                || body.trees.iter().any(|tree| trees.contains(tree))
        });
        Ok(own)
    }

    /// Whether a withdrawal in force lists the name, or the tree of one of the commits.
    pub fn is_withdrawn(&self, project: &ProjectName, name: Option<&str>, commits: &[Id]) -> Result<bool> {
        Ok(self.withdrawals_of(project, name, commits)?.iter().any(|withdrawn| !withdrawn.is_lifted()))
    }

    /// Whether an entered release may still ship, and so be built on.
    pub fn stands(&self, release: &Release) -> Result<bool> {
        Ok(!self.is_withdrawn(&release.project, Some(&release.name), &[release.commit, release.decided])?)
    }

    /// The withdrawals and lifts in a note that count for nothing, because of their keys.
    pub fn ignored_withdrawals(&self, note: &Note) -> Vec<Remark> {
        let (known, signers) = (&self.state.withdrawals, &self.terms().signers);
        let mut remarks = Vec::new();
        for signed in &note.withdrawals {
            let has_role = Role::WITHDRAWING.iter().any(|&role| signers.allows(&signed.key, role));
            if !has_role && known.iter().all(|withdrawn| withdrawn.id != signed.id) {
                remarks.push(Remark::WithdrawalIgnored { signer: signed.body.by.signer.clone() });
            }
        }
        for signed in note.lifts.iter().filter(|signed| !signers.allows(&signed.key, Role::Override)) {
            if known.iter().flat_map(|withdrawn| &withdrawn.lifted_by).all(|lift| lift.record != signed.id) {
                remarks.push(Remark::LiftIgnored { signer: signed.body.by.signer.clone() });
            }
        }
        remarks
    }

    /// The refusal for a withdrawal that is in force, with how many lifts it still lacks.
    pub(super) fn refusal_for(&self, withdrawn: &Withdrawn) -> Result<Obstacle> {
        let filed = self.source.filed(withdrawn.body.commit)?;
        let lifters = ledger::lifters(&self.terms().signers, &filed, withdrawn.id).len();
        let lacking = ledger::lift_quorum(self.terms(), &withdrawn.body.scope).saturating_sub(lifters);
        Ok(Obstacle::Withdrawn { withdrawn: withdrawn.clone(), lacking })
    }
}
