//! Follows each old decision to its anchor: the earlier commit whose signers and criteria judged it.
//!
//! A commit has authority if it is a root, or if a decision on it had the signatures that its
//! anchor asked for. It then hands its own files on.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::OldSource;
use crate::criteria::LoadedCriteria;
use crate::error::Result;
use crate::record::note::{Note, Signed};
use crate::record::public_key::Fingerprint;
use crate::record::quorum::Quorums;
use crate::record::signers::{Role, Signers};
use crate::record::statement::{DecisionRecord, FORMAT};
use crate::release::{
    Counting, Decision, KeyTrust, MissingSignOffs, OldLink, Settings, bars, bump_lineage, commits_since, flaw,
};
use crate::repo::Id;
use crate::terms::ProjectName;

/// What a commit hands on to the decisions that have it as their anchor.
#[derive(Clone)]
pub struct Authority {
    pub root: Id,
    /// The commit's signers, less any key that a release before it had removed.
    pub signers: Arc<Signers>,
    /// The commits behind it that changed the signers.
    pub rotations: BTreeSet<Id>,
}

/// A decision that is sound, and whose anchor has authority.
pub struct LinkedDecision {
    pub decision: Arc<Decision>,
    /// The commit that gave the criteria to compare with.
    pub criteria_from: Id,
    /// Its key counted and it had every signature that it needed, so it gives its commit authority.
    pub vouches: bool,
    authority: Authority,
}

/// What the old records on one commit amount to.
#[derive(Default)]
pub struct SettledCommit {
    pub note: Arc<Note>,
    pub decisions: Vec<LinkedDecision>,
    pub authority: Option<Authority>,
}

/// The commits whose old records have been judged so far, with the authority that each has.
pub struct AnchorChain<'a> {
    pub old: OldSource<'a>,
    pub roots: Vec<Id>,
    settled: RefCell<HashMap<Id, Arc<SettledCommit>>>,
}

/// The criteria in these files that a later commit was compared with. For a new project, the shared ones.
pub fn criteria_for_successor<'f>(files: &'f Settings, project: &ProjectName) -> Option<&'f Arc<LoadedCriteria>> {
    files.valid_criteria(project).or(files.valid_criteria(&None))
}

/// The commit, and those that it may be a bump of by its own list.
pub fn lineage(old: OldSource, commit: Id, project: &ProjectName) -> Result<Vec<Id>> {
    match old.source.settings(commit)?.projects.get(project) {
        Some(described) => bump_lineage(old.source, commit, &described.bump),
        None => Ok(vec![commit]),
    }
}

/// The longest `lineage` that any of the commit's projects gives.
pub fn lineage_in_any_project(old: OldSource, commit: Id) -> Result<Vec<Id>> {
    let mut longest = vec![commit];
    for project in old.source.settings(commit)?.projects.keys() {
        longest = std::cmp::max_by_key(longest, lineage(old, commit, project)?, Vec::len);
    }
    Ok(longest)
}

impl<'a> AnchorChain<'a> {
    /// Settles every tagged commit. `roots` are oldest first.
    pub fn new(old: OldSource<'a>, roots: &[Id]) -> Result<Self> {
        let chain = Self { old, roots: roots.to_vec(), settled: RefCell::default() };
        for &commit in roots.iter().chain(old.graph.marks()).filter(|&&commit| old.graph.has(commit)) {
            chain.settled(commit)?;
        }
        Ok(chain)
    }

    /// Judges the old records on the commit, after those on every commit that they build on.
    ///
    /// Chains can be thousands of links long, so this keeps its own stack.
    pub fn settled(&self, commit: Id) -> Result<Arc<SettledCommit>> {
        let (mut stack, mut begun) = (vec![commit], HashSet::default());
        while let Some(&top) = stack.last() {
            if self.settled.borrow().contains_key(&top) {
                stack.pop();
            } else if begun.insert(top) {
                // A commit that is begun and not settled is part of a loop, and gives no authority.
                stack.extend(self.builds_on(top)?.into_iter().filter(|link| !begun.contains(link)));
            } else {
                let settled = Arc::new(self.settle(top)?);
                self.settled.borrow_mut().insert(top, settled);
            }
        }
        Ok(self.known(commit))
    }

    /// What `settled` found for the commit. It is empty unless the commit is settled already.
    pub fn known(&self, commit: Id) -> Arc<SettledCommit> {
        self.settled.borrow().get(&commit).cloned().unwrap_or_default()
    }

    /// The commits whose notes were read, and hold something.
    pub fn noted(&self) -> BTreeSet<Id> {
        self.settled.borrow().iter().filter(|(_, each)| !each.note.ids.is_empty()).map(|(&commit, _)| commit).collect()
    }

    /// The commits that must be settled before this one can be.
    fn builds_on(&self, commit: Id) -> Result<Vec<Id>> {
        let graph = self.old.graph;
        let mut links = lineage_in_any_project(self.old, commit)?.split_off(1);
        links.extend(graph.latest_marks(commit, |_| true));
        for signed in &(self.old.notes)(commit)?.decisions {
            let anchor = &signed.body.anchor;
            let earlier = [anchor.commit, anchor.criteria_from].into_iter();
            links.extend(earlier.filter(|&link| graph.is_before(link, commit)));
            let copied = anchor.copies.iter().map(|copied| copied.commit);
            links.extend(copied.filter(|&link| graph.has(link) && !graph.reaches(link, commit)));
        }
        Ok(links)
    }

    /// Judges the records on a commit, once all that it builds on is settled.
    fn settle(&self, commit: Id) -> Result<SettledCommit> {
        let note = (self.old.notes)(commit)?;
        let mut decisions = Vec::new();
        for signed in note.decisions.iter().filter(|signed| signed.body.format < FORMAT) {
            decisions.extend(self.link(signed, &note)?);
        }
        let vouching = decisions.iter().filter(|linked| linked.vouches);
        let own =
            vouching.max_by_key(|linked| linked.authority.signers.list.len()).map(|linked| linked.authority.clone());
        let mut authority = self.root_authority(commit)?.or(own);
        // A bump cannot touch the signers or the criteria.
        if let (None, Some(&parent)) = (&authority, lineage_in_any_project(self.old, commit)?.get(1)) {
            authority = self.known(parent).authority.clone();
        }
        Ok(SettledCommit { note, decisions, authority })
    }

    /// A root has authority by itself. `None` for any other commit, and for a root with no valid signers.
    fn root_authority(&self, commit: Id) -> Result<Option<Authority>> {
        if !self.roots.contains(&commit) {
            return Ok(None);
        }
        let signers = self.old.source.settings(commit)?.valid_signers().cloned();
        Ok(signers.map(|signers| Authority { root: commit, signers, rotations: BTreeSet::new() }))
    }

    /// The authority that `link` hands on to `commit`, if it may.
    ///
    /// A fresh root cuts off the older ones, which stops the keys from before a break in trust.
    fn handed_on(&self, link: Id, commit: Id) -> Result<Option<Authority>> {
        let graph = self.old.graph;
        let own_root = self.roots.iter().rposition(|&root| graph.reaches(commit, root));
        if let Some(authority) = self.root_authority(link)? {
            return Ok(own_root.is_none_or(|own| self.roots[own] == link).then_some(authority));
        }
        let authority = self.known(link).authority.clone().filter(|_| graph.is_before(link, commit));
        Ok(authority.filter(|authority| self.roots.iter().position(|&root| root == authority.root) >= own_root))
    }

    /// The first commit with authority whose files `gives` accepts. The `named` commits are tried first.
    ///
    /// Where those have lost their records, an earlier one with the very same files will do.
    fn first_link(
        &self,
        named: &[Id],
        commit: Id,
        gives: impl Fn(Id, &Settings) -> bool,
    ) -> Result<Option<(Id, Authority)>> {
        let others = self.old.graph.marks_before(commit).chain(self.roots.iter().rev().copied());
        for link in named.iter().copied().chain(others).filter(|&link| self.old.graph.has(link)) {
            if let Some(authority) = self.handed_on(link, commit)?
                && gives(link, &*self.old.source.settings(link)?)
            {
                return Ok(Some((link, authority)));
            }
        }
        Ok(None)
    }

    /// Judges an old decision by its anchor's signers and criteria.
    ///
    /// `None` if the decision has a flaw, or no commit with authority gives the files that it names.
    fn link(&self, signed: &Signed<DecisionRecord>, note: &Note) -> Result<Option<LinkedDecision>> {
        let (source, commit, record) = (self.old.source, signed.about.commit, &signed.body);
        let (named, project) = (&record.anchor, &record.project);
        let gives_signers = |_, files: &Settings| files.signers_digest == Some(named.signers);
        let Some((anchor, mut anchor_authority)) = self.first_link(&[named.commit], commit, gives_signers)? else {
            return Ok(None);
        };
        let gives_criteria =
            |_, files: &Settings| criteria_for_successor(files, project).map(|loaded| loaded.sha256) == named.criteria;
        let last_release = record.last_release.iter().map(|last| last.commit);
        let givers: Vec<_> = [named.criteria_from].into_iter().chain(last_release).chain([anchor]).collect();
        let Some((criteria_from, _)) = self.first_link(&givers, commit, gives_criteria)? else { return Ok(None) };
        let criteria =
            criteria_for_successor(&*source.settings(criteria_from)?, project).map(|loaded| loaded.criteria.clone());
        let mut quorums = criteria.as_deref().map_or(Quorums::ONE, Quorums::of);

        let files = source.settings(commit)?;
        let Some(own) = files.valid_signers() else { return Ok(None) };
        let changes_signers = files.signers_digest != Some(named.signers);
        let copied = self.copied_authority(record, commit, &anchor_authority)?;
        if let Some(copied) = &copied {
            anchor_authority = copied.authority.clone();
            quorums = copied.quorums;
        }
        let removed = self.removed_keys(signed, note, anchor, &anchor_authority)?;
        let signers_in_force = without_roles(&anchor_authority.signers, &removed);
        let Some(signer) =
            [&anchor_authority.signers, own].into_iter().find_map(|list| list.granting(&signed.key, Role::Decide))
        else {
            return Ok(None);
        };

        let mut decision = Decision::new(signed, &signer.name, note, &signers_in_force, quorums);
        decision.old = Some(OldLink { root: anchor_authority.root, anchor, criteria, twins: Vec::new() });
        if flaw(&decision, &files).is_some() {
            return Ok(None);
        }
        if quorums.not_authors {
            let base = record.last_release.is_some().then_some(criteria_from);
            let commits = commits_since(self.old.graph, base, commit);
            decision.apply_bars(bars(source, &commits, anchor, &signers_in_force)?);
        }
        // A change of the signers took approvals, whatever the verdict. Stops a commit from adding its own key.
        let has_signatures = |decision: &Decision| {
            decision.missing_sign_offs() == MissingSignOffs::Nothing && (!changes_signers || decision.is_approved())
        };
        if !has_signatures(&decision) && self.is_of_format_1_days(signed) {
            decision.counting = Counting::KeysOfFormat1;
        }
        if removed.contains(&LostRole { key: signed.key.clone(), role: Role::Decide }) {
            decision.key_trust = KeyTrust::Removed;
        } else if !signers_in_force.allows(&signed.key, Role::Decide) && !decision.is_approved() {
            decision.key_trust = KeyTrust::Pending;
        }

        let mut rotations = anchor_authority.rotations;
        for merged in self.old.graph.latest_marks(commit, |mark| self.known(mark).authority.is_some()) {
            rotations.extend(self.known(merged).authority.iter().flat_map(|authority| &authority.rotations));
        }
        rotations.extend((changes_signers && copied.is_none()).then_some(commit));
        // A key that was taken from the anchor stays out, unless a person has put it back.
        let inherited = if changes_signers { own } else { &anchor_authority.signers };
        let authority =
            Authority { root: anchor_authority.root, signers: without_roles(inherited, &removed), rotations };
        let vouches = decision.is_trusted() && has_signatures(&decision);
        Ok(Some(LinkedDecision { decision: Arc::new(decision), criteria_from, vouches, authority }))
    }

    /// A hotfix could take the very signers of a later release, and be judged by them and by its quorums.
    /// They must have grown out of the anchor's, so that nobody could go back to keys that are gone.
    fn copied_authority(
        &self,
        record: &DecisionRecord,
        commit: Id,
        of_anchor: &Authority,
    ) -> Result<Option<CopiedAuthority>> {
        let Some(copied) = &record.anchor.copies else { return Ok(None) };
        let Some(authority) = self.known(copied.commit).authority.clone() else { return Ok(None) };
        let (own, theirs) = (self.old.source.settings(commit)?, self.old.source.settings(copied.commit)?);
        let grew_out_of_anchor = match authority.root == of_anchor.root {
            true => authority.rotations.is_superset(&of_anchor.rotations),
            false => self.old.graph.is_before(of_anchor.root, authority.root),
        };
        let quorums = criteria_for_successor(&theirs, &record.project)
            .map_or(Quorums::ONE, |loaded| Quorums::of(&loaded.criteria));
        Ok((grew_out_of_anchor && own.signers_digest == theirs.signers_digest)
            .then_some(CopiedAuthority { authority, quorums }))
    }
}

/// What a hotfix is judged by, where it copies the signers of a later release.
struct CopiedAuthority {
    authority: Authority,
    quorums: Quorums,
}

/// A role that a key has lost.
#[derive(PartialEq)]
pub struct LostRole {
    pub key: Fingerprint,
    pub role: Role,
}

/// The signers less those roles, and less anyone who then has none.
fn without_roles(signers: &Arc<Signers>, removed: &[LostRole]) -> Arc<Signers> {
    if removed.is_empty() {
        return signers.clone();
    }
    let mut rest = Signers::clone(signers);
    for signer in &mut rest.list {
        let key = signer.fingerprint().cloned();
        signer.roles.retain(|&role| !removed.iter().any(|lost| Some(&lost.key) == key.as_ref() && lost.role == role));
    }
    rest.list.retain(|signer| !signer.roles.is_empty());
    Arc::new(rest)
}
