//! Where trust starts.

use super::chain::Chain;
use super::tag::pins;
use crate::digest::Digest;
use crate::error::{Error, Result};
use crate::record::signers::{self, Role};
use crate::record::statement::Predicate;
use crate::repo::{Ancestry, CommitSet, Id, Repo, parse_id};
use crate::words::{list, short};

pub const TRUST_CONFIG: &str = "releaseGate.trust";

pub struct Root {
    pub commit: Id,
    pub onward: CommitSet,
}

/// The root that one of the oldest releases stands on.
struct Claim {
    root: Id,
    /// Its own decision names a root on another branch.
    defers: bool,
    is_pinned: bool,
}

pub fn trusted_commit(repo: &Repo, flag: Option<&str>) -> Result<Option<Id>> {
    let named = flag.map(str::to_owned).or_else(|| repo.config(TRUST_CONFIG));
    let unknown =
        |error: Error| error.next(format!("Correct --trust or git config {TRUST_CONFIG}, or fetch that commit."));
    named.map(|revision| repo.commit(&revision).map_err(unknown)).transpose()
}

impl Chain<'_> {
    pub(super) fn roots(&self) -> impl Iterator<Item = &Root> {
        self.first_root.iter().chain(&self.fresh_root)
    }

    /// The root that new releases stand on.
    pub fn current_root(&self) -> Option<Id> {
        self.roots().last().map(|root| root.commit)
    }

    /// The old root and the new, if `--trust` started afresh.
    pub fn break_in_trust(&self) -> Option<(Id, Id)> {
        Some((self.first_root.as_ref()?.commit, self.fresh_root.as_ref()?.commit))
    }

    pub(super) fn root_for(&self, commit: Id) -> Option<Id> {
        self.roots()
            .filter(|root| self.graph.contains(&root.onward, commit))
            .last()
            .map(|root| root.commit)
            .or(self.current_root())
    }

    pub(super) fn find_roots(&mut self, subject: Option<Id>, trusted: Option<Id>) -> Result<()> {
        if let Some(trusted) = trusted {
            let no_signers = || {
                Err(Error::new(format!("the trusted commit {} has no {}", short(trusted), signers::PATH))
                    .next("Name a commit that has one."))
            };
            self.settings(trusted)?.signers.clone().unwrap_or_else(no_signers)?;
        }
        let claims = self
            .oldest_releases(trusted)?
            .into_iter()
            .map(|release| self.claim_of(release))
            .collect::<Result<Vec<_>>>()?;
        let first = match (claims.is_empty(), trusted, subject) {
            (false, None, _) => Some(self.choose(claims)?),
            (false, Some(_), _) => self.choose(claims).ok(),
            (true, None, Some(subject)) => {
                self.earliest_start(subject)?.or(self.settings(subject)?.valid_signers().map(|_| subject))
            }
            (true, ..) => None,
        };
        let root = |commit| Root { commit, onward: self.graph.onward_from(commit) };
        (self.first_root, self.fresh_root) = (first.map(root), trusted.filter(|_| trusted != first).map(root));
        Ok(())
    }

    /// The releases that have signers and follow no other such release.
    fn oldest_releases(&self, trusted: Option<Id>) -> Result<Vec<Id>> {
        let within = trusted.map(|trusted| self.graph.up_to(trusted));
        let (mut oldest, mut covered) = (Vec::new(), foldhash::HashSet::default());
        for &commit in self
            .graph
            .marks()
            .iter()
            .filter(|&&commit| within.as_ref().is_none_or(|set| self.graph.contains(set, commit)))
        {
            let settings = self.settings(commit)?;
            let default = crate::criteria::patterns::TagPattern::new;
            let is_release = |name: &str| match settings.projects.is_empty() {
                true => default(crate::criteria::DEFAULT_TAGS).is_release(name),
                false => settings.projects.values().any(|project| project.tags.is_release(name)),
            };
            if !covered.is_empty() && self.graph.marks_before(commit).any(|earlier| covered.contains(&earlier)) {
                covered.insert(commit);
            } else if settings.valid_signers().is_some() && self.tags[&commit].iter().any(|tag| is_release(&tag.name)) {
                covered.insert(commit);
                oldest.push(commit);
            }
        }
        Ok(oldest)
    }

    /// The roots that the commit's own deciders name there, by decision id.
    fn named_roots(&self, commit: Id) -> Result<Vec<(Digest, Id)>> {
        let settings = self.settings(commit)?;
        let Some(signers) = settings.valid_signers() else { return Ok(Vec::new()) };
        let records = self
            .notes
            .open(self.repo, commit, &[signers])?
            .records
            .into_iter()
            .filter(|record| signers.allows(&record.key, Role::Decide));
        let named = records.filter_map(|record| match record.statement.predicate {
            Predicate::Decision(decision) => Some((record.id, parse_id(&decision.root)?)),
            _ => None,
        });
        Ok(named.collect())
    }

    /// The oldest commit up to this one on which a decision says that trust starts there.
    fn earliest_start(&self, commit: Id) -> Result<Option<Id>> {
        for noted in self.noted_up_to(commit).into_iter().rev() {
            if self.named_roots(noted)?.iter().any(|&(_, root)| root == noted) {
                return Ok(Some(noted));
            }
        }
        Ok(None)
    }

    /// A release's own word comes first, so that a record which arrives later cannot move its root.
    fn claim_of(&self, release: Id) -> Result<Claim> {
        let mut named = self.named_roots(release)?;
        let is_pinned = |id: Digest| self.tags[&release].iter().any(|tag| pins(&tag.message).any(|pin| pin == id));
        named.sort_by_key(|&(id, root)| (!is_pinned(id), self.graph.rank(root)));
        for &(_, root) in &named {
            if self.graph.reaches(release, root) && self.settings(root)?.valid_signers().is_some() {
                return Ok(Claim { root, defers: false, is_pinned: false });
            }
        }
        let root = if named.is_empty() { self.earliest_start(release)? } else { None };
        Ok(Claim {
            root: root.unwrap_or(release),
            defers: !named.is_empty(),
            is_pinned: named.iter().any(|&(id, _)| is_pinned(id)),
        })
    }

    /// Dates and depths can be forged, so only the default branch can settle a dispute.
    fn choose(&self, mut claims: Vec<Claim>) -> Result<Id> {
        claims.sort_by_key(|claim| (claim.defers, self.graph.rank(claim.root)));
        if let Some(root) = self.agreed(claims.iter())? {
            return Ok(root);
        }
        let branch = self.repo.default_branch();
        let shared = Ancestry::load(self.repo, &[], branch.as_slice())?;
        let is_shared = |claim: &&Claim| branch.is_some_and(|branch| shared.reaches(branch, claim.root));
        let contenders = || claims.iter().filter(|claim| !claim.defers || (!claim.is_pinned && is_shared(claim)));
        self.agreed(contenders())?.or(self.agreed(contenders().filter(is_shared))?).ok_or_else(|| {
            Error::new(format!(
                "trust starts in more than one place, with different signers or criteria: {}",
                list(claims.iter().map(|claim| short(claim.root)))
            ))
            .next(format!(
                "Ask the maintainers which is theirs, and name it with --trust or git config {TRUST_CONFIG}."
            ))
            .refusal()
        })
    }

    /// The first of these roots, if they all give the same signers and criteria.
    fn agreed<'c>(&self, claims: impl Iterator<Item = &'c Claim>) -> Result<Option<Id>> {
        let mut first = None;
        for claim in claims {
            let settings = self.settings(claim.root)?;
            let criteria: Vec<_> = settings
                .projects
                .keys()
                .map(|project| settings.valid_criteria(project).map(|loaded| loaded.sha256))
                .collect();
            let terms = (settings.valid_signers().map(|signers| signers.digest()), criteria);
            if first.get_or_insert((claim.root, terms.clone())).1 != terms {
                return Ok(None);
            }
        }
        Ok(first.map(|(root, _)| root))
    }
}
