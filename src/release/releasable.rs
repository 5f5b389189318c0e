//! "May this be released?" `tag`, the hooks, `status` and `verify` all ask here.

use super::chain::{Chain, Release};
use super::replay::replay;
use super::settings::ProjectName;
use super::standing::{Obstacle, Standing};
use crate::error::{Error, Result};
use crate::record::signers::{self, Role};
use crate::repo::Id;
use crate::words::short;

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// A tag is about to be made.
    NewTag,
    /// A tag that was made earlier is being pushed, perhaps along with later ones.
    Push,
}

impl Chain<'_> {
    /// The stated project, else that of the tag that `revision` names.
    pub fn project_for(&self, revision: &str, commit: Id, stated: ProjectName) -> ProjectName {
        stated.or_else(|| self.release_named(revision, commit)?.project.clone())
    }

    pub fn release_named(&self, revision: &str, commit: Id) -> Option<&Release> {
        let name = revision.trim_start_matches("refs/").trim_start_matches("tags/");
        self.releases_at(commit).iter().find(|release| release.tag.name == name || release.tag.name == revision)
    }

    pub fn is_released(&self, commit: Id, project: &ProjectName) -> bool {
        self.releases_at(commit).iter().any(|release| release.project == *project && release.verified().is_some())
    }

    pub fn require_standing(&self, commit: Id, project: &ProjectName) -> Result<Standing> {
        let no_signers = || {
            Error::new(format!("{} has no {}, so nothing is recorded for it", short(commit), signers::PATH))
                .next("Run `release-gate init`, commit, then check.")
                .refusal()
        };
        self.settings(commit)?.signers.clone().transpose()?;
        self.standing(commit, project)?.ok_or_else(no_signers)
    }

    /// Trust never falls back past a tag whose records have merely not been fetched.
    pub fn require_pinned_records(&self, standing: &Standing) -> Result<()> {
        let mut releases = self.releases_at(standing.commit).iter().chain(self.releases_before(standing.commit));
        match releases.find(|release| {
            !release.absent_pins.is_empty()
                && !self.graph.is_mark_before(release.tag.commit, standing.terms.last_verified)
        }) {
            Some(release) => {
                Err(Error::new(format!("the tag {} names records that this clone lacks", release.tag.name))
                    .next("Fetch them with `release-gate sync --fetch`."))
            }
            None => Ok(()),
        }
    }

    /// The release that took this role from this key, on whatever branch, unless it was given back.
    pub fn removal(&self, key: &str, role: Role, spare: impl Fn(Id) -> bool) -> Option<&Release> {
        let mut removals = Vec::<&Release>::new();
        for (release, standing) in self.signer_edits().filter_map(|release| Some((release, release.verified()?))) {
            let (had, has) = (
                standing.terms.signers.allows(key, role),
                standing.own.valid_signers().is_some_and(|signers| signers.allows(key, role)),
            );
            if had && !has {
                removals.push(release);
            } else if has && !had {
                removals.retain(|removal| !self.graph.is_mark_before(removal.tag.commit, standing.commit));
            }
        }
        let restored = self.fresh_root.as_ref().filter(|root| {
            self.settings(root.commit)
                .is_ok_and(|own| own.valid_signers().is_some_and(|signers| signers.allows(key, role)))
        });
        let is_restored =
            |removal: &Release| restored.is_some_and(|root| !self.graph.contains(&root.onward, removal.tag.commit));
        removals.into_iter().find(|removal| !spare(removal.tag.commit) && !is_restored(removal))
    }

    /// As `removal`, for a key that is to sign for `commit`. A key may sign for its own removal.
    pub fn removal_for(&self, commit: Id, key: &str, role: Role) -> Option<&Release> {
        self.removal(key, role, |removal| removal == commit)
    }

    /// `None` if the commit is releasable. Removed keys are looked up in `known`, which for a
    /// server is the chain as it stood before the push.
    pub fn obstacle(&self, standing: &Standing, purpose: Purpose, known: &Chain) -> Option<Obstacle> {
        let commit = standing.commit;
        let spare =
            |removal: Id| removal == commit || (purpose == Purpose::Push && self.graph.reaches(removal, commit));
        let removed = |key: &str, role| known.removal(key, role, spare);
        let mut standing = standing.clone();
        standing.sign_offs.retain(|(role, signed)| removed(&signed.key, *role).is_none());
        let obstacle = standing.obstacle();
        let Some(decided) = standing
            .ruling()
            .or(standing.latest())
            .filter(|_| obstacle.as_ref().is_none_or(|obstacle| obstacle.needs.is_some()))
        else {
            return obstacle;
        };
        let by_removed_key = removed(&decided.record.key, Role::Decide).map(|release| {
            Obstacle::new(
                format!("its decision is signed by {}, whose key {} removed", decided.record.signer, release.tag.name),
                "Check it again with a current key.",
            )
        });
        by_removed_key
            .or_else(|| {
                self.outdated_since(&standing, self.last_release(commit, &standing.project, &standing.terms.tags)?)
            })
            .or_else(|| replay(self.repo, &standing, decided).err())
            .or(obstacle)
    }

    /// The release tags after the project's last verified one that do not verify.
    pub fn unverified_releases(&self, standing: &Standing) -> Vec<&Release> {
        let (commit, boundary) = (standing.commit, standing.terms.last_verified);
        // A first release has no changes to hide, though it may have a decision that was no go.
        let is_undecided =
            |release: &Release| release.standing.as_ref().is_none_or(|standing| standing.decisions.is_empty());
        let is_first = self.releases_at(boundary).iter().all(is_undecided)
            && self.last_release(boundary, &standing.project, &standing.terms.tags).is_none();
        let is_settled = |mark: Id| self.graph.is_mark_before(mark, boundary) || (mark == boundary && is_first);
        let last = self.last_release(commit, &standing.project, &standing.terms.tags).map(|tag| tag.commit);
        let elsewhere = last.filter(|&last| !self.graph.is_mark_before(last, commit));
        let releases =
            self.releases_before(commit).chain(elsewhere.into_iter().flat_map(|mark| self.releases_at(mark)));
        let is_broken = |release: &&Release| {
            release.project == standing.project
                && release.fault.is_some()
                && !self.is_released(release.tag.commit, &release.project)
        };
        releases.filter(|release| !is_settled(release.tag.commit)).filter(is_broken).collect()
    }
}
