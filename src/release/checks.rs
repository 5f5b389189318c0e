//! What the decisions on one commit amount to, under the signers in force.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::decision::{Decision, KeyTrust, unsuperseded, worst};
use super::history::History;
use super::source::HistorySource;
use crate::bump::BumpFiles;
use crate::criteria::is_settings_file;
use crate::digest::Digest;
use crate::error::Result;
use crate::record::envelope::Rejection;
use crate::record::note::{Note, Signed};
use crate::record::sign_offs::CountedSignOff;
use crate::record::signers::{Role, Signers};
use crate::record::statement::DecisionRecord;
use crate::repo::Id;
use crate::terms::ProjectName;

/// A longer run of commits that only touch a bump's files must be checked again.
const MOST_BUMPS_IN_A_ROW: usize = 20;

/// The note on one commit, with its decisions judged under the signers in force.
pub struct Checks {
    pub commit: Id,
    pub note: Arc<Note>,
    /// The decisions of every project, oldest first.
    pub decisions: Vec<Arc<Decision>>,
    /// How many lines of the note decide nothing.
    pub ignored: BTreeMap<Rejection, u64>,
}

impl History<'_> {
    /// Judges every decision on the commit.
    pub fn checks(&self, commit: Id) -> Result<Checks> {
        let note = self.source.note(commit)?;
        let mut checks = Checks { commit, decisions: Vec::new(), ignored: note.rejected.clone(), note };
        if checks.note.ids.is_empty() {
            return Ok(checks);
        }
        let files = self.source.settings(commit)?;
        for signed in &checks.note.decisions {
            match self.judge(signed, &checks.note, files.valid_signers()) {
                Some(decision) => checks.decisions.push(Arc::new(decision)),
                None => *checks.ignored.entry(self.rejection(signed, Role::Decide)).or_default() += 1,
            }
        }
        // Of one decision that two keys signed, the one whose key counts is kept.
        checks.decisions.sort_by_key(|each| (each.body.supersedes.len(), each.body.time, each.id, each.key_trust));
        checks.decisions.dedup_by_key(|decision| decision.id);
        for (role, signed) in checks.note.sign_offs() {
            if CountedSignOff::under(&self.terms().signers, signed, role).is_none() && !self.state.has_used(signed.id) {
                *checks.ignored.entry(self.rejection(signed, signed.body.role_of_key(role))).or_default() += 1;
            }
        }
        // What a key signed before its removal is no fault of the note.
        checks.ignored.remove(&Rejection::RemovedKey);
        Ok(checks)
    }

    /// The decision, with how far its key is trusted and with the sign-offs that count for it.
    ///
    /// `None` if no signers, past, present or `proposed`, let its key decide.
    fn judge(&self, signed: &Signed<DecisionRecord>, note: &Note, proposed: Option<&Arc<Signers>>) -> Option<Decision> {
        let today = &self.terms().signers;
        let (key_trust, signers_with_key, sign_off_signers) = if today.allows(&signed.key, Role::Decide) {
            (KeyTrust::Trusted, today, today)
        } else if let Some(former) = self.former_signers(&signed.key, Role::Decide) {
            (KeyTrust::Removed, former, former)
        } else {
            // Today's signers count the sign-offs, so that a commit cannot bring its own approvers.
            (KeyTrust::Pending, proposed?, today)
        };
        let signer = &signers_with_key.granting(&signed.key, Role::Decide)?.name;
        let quorums = self.terms().quorums(&signed.body.project);
        Some(Decision { key_trust, ..Decision::new(signed, signer, note, sign_off_signers, quorums) })
    }

    /// Why a record that does not count in this role is ignored.
    fn rejection<T>(&self, signed: &Signed<T>, role: Role) -> Rejection {
        if self.terms().signers.allows(&signed.key, role) {
            return Rejection::LacksRole;
        }
        match (self.former_signers(&signed.key, role), self.terms().signers.find(&signed.key)) {
            (Some(_), _) => Rejection::RemovedKey,
            (None, Some(_)) => Rejection::LacksRole,
            (None, None) => Rejection::UnknownKey,
        }
    }

    /// The commit, then the parent of each commit that may be a bump by the project's list.
    pub fn lineage(&self, commit: Id, project: &ProjectName) -> Result<Vec<Id>> {
        bump_lineage(self.source, commit, &self.terms().bump_files(project))
    }

    /// The checks that decide on a commit: its own, or else those of the nearest commit that it may be a bump of.
    ///
    /// A decision whose key does not count never hides a trusted one, so a removed key cannot block a bump.
    pub fn deciding(&self, commit: Id, project: &ProjectName) -> Result<Checks> {
        let own = self.checks(commit)?;
        if !own.trusted(project).is_empty() {
            return Ok(own);
        }
        let mut found = own;
        for earlier in self.lineage(commit, project)?.into_iter().skip(1) {
            let checks = self.checks(earlier)?;
            if !checks.trusted(project).is_empty() {
                return Ok(checks);
            }
            if found.of(project).is_empty() && !checks.of(project).is_empty() {
                found = checks;
            }
        }
        Ok(found)
    }

    /// The trusted decisions on the commit, and on any other commit with the very same files that
    /// was a no-go or answered one. So neither a squash nor an amend sheds a no-go.
    pub(super) fn on_same_tree(&self, checks: &Checks, project: &ProjectName) -> Result<Vec<Arc<Decision>>> {
        let tree = self.source.tree(checks.commit)?;
        let filed = self.source.filed(tree)?;
        let mut decisions: Vec<_> = checks.trusted(project).into_iter().cloned().collect();
        for signed in filed.decisions.iter().filter(|signed| signed.about.commit != checks.commit) {
            if signed.body.tree == Some(tree.to_string()) && signed.body.project == *project {
                decisions.extend(self.judge(signed, &filed, None).filter(Decision::is_trusted).map(Arc::new));
            }
        }
        Ok(decisions)
    }
}

/// The commit, then its parent for as long as the changed paths are all listed. That is quick to
/// tell. Whether each really is a bump is for `inherit` to say.
pub fn bump_lineage(source: &dyn HistorySource, commit: Id, listed: &BumpFiles) -> Result<Vec<Id>> {
    longest_lineage(source, commit, vec![listed])
}

/// The longest `bump_lineage` that any one of the lists gives, from one walk.
pub(super) fn longest_lineage(source: &dyn HistorySource, commit: Id, mut lists: Vec<&BumpFiles>) -> Result<Vec<Id>> {
    let mut lineage = vec![commit];
    let mut child = commit;
    lists.retain(|listed| !listed.is_empty());
    while !lists.is_empty() && lineage.len() <= MOST_BUMPS_IN_A_ROW {
        let [parent] = source.parents(child)?[..] else { break };
        if !source.has_commit(parent) {
            break;
        }
        let paths = source.changed_paths(parent, child)?;
        // A bump may never touch the signers or the criteria, whatever the list says.
        lists.retain(|listed| paths.iter().all(|path| listed.has(path) && !is_settings_file(path)));
        if lists.is_empty() {
            break;
        }
        lineage.push(parent);
        child = parent;
    }
    Ok(lineage)
}

impl Checks {
    /// The project's decisions, whether or not their keys count.
    pub fn of(&self, project: &ProjectName) -> Vec<&Arc<Decision>> {
        self.decisions.iter().filter(|decision| decision.body.project == *project).collect()
    }

    /// The project's decisions whose keys count, oldest first. Superseded ones are among them.
    pub fn trusted(&self, project: &ProjectName) -> Vec<&Arc<Decision>> {
        self.of(project).into_iter().filter(|decision| decision.is_trusted()).collect()
    }

    pub(super) fn unsuperseded(&self, project: &ProjectName) -> Vec<&Arc<Decision>> {
        unsuperseded(self.trusted(project))
    }

    /// The worst of the trusted decisions that nothing supersedes.
    pub fn ruling(&self, project: &ProjectName) -> Option<&Arc<Decision>> {
        worst(self.trusted(project)).first().copied()
    }

    /// The decisions that a release could rest on: the ruling one, and any that are equally bad.
    ///
    /// Where none is trusted, it gives those whose keys do not count, so that the refusal can say why.
    pub(super) fn candidates(&self, project: &ProjectName) -> Vec<&Arc<Decision>> {
        let mut decisions = self.of(project);
        let best = decisions.iter().map(|decision| decision.key_trust).min();
        decisions.retain(|decision| Some(decision.key_trust) == best);
        worst(decisions)
    }

    /// The decision that would rule if a new key were approved. Sign-offs are for this one.
    pub fn latest(&self, project: &ProjectName) -> Option<&Arc<Decision>> {
        let mut decisions = self.of(project);
        decisions.retain(|decision| decision.key_trust != KeyTrust::Removed);
        worst(decisions).first().copied()
    }

    /// A record that a key in force signed, and that this version cannot read. It might be a no-go.
    ///
    /// Other keys are passed over, so that a stranger cannot demand an upgrade.
    pub(super) fn not_understood(&self, signers: &Signers) -> Option<Digest> {
        self.note.not_understood.iter().find(|(_, key)| signers.find(key).is_some()).map(|(id, _)| *id)
    }
}
