//! `verify` and `status`: what the records say of a release, and whether all of it holds.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::chain::{Chain, Release};
use super::replay::replay;
use super::settings::ProjectName;
use super::standing::{Decided, Obstacle, Standing};
use super::tag::pins;
use super::{Purpose, originals};
use crate::error::{Error, Result};
use crate::evidence::hash_file;
use crate::gates::{accepted_failures, differences};
use crate::progress;
use crate::record::signers::Role;
use crate::repo::{Id, Repo};
use crate::words::short;

#[derive(Default)]
pub struct Request {
    pub project: ProjectName,
    pub trust: Option<String>,
    /// A folder in which to find the original evidence by hash.
    pub evidence: Option<PathBuf>,
    /// A folder to write the kept evidence to.
    pub write_evidence: Option<PathBuf>,
}

pub struct Audit {
    pub commit: Id,
    pub tag: Option<String>,
    /// `None` before adoption.
    pub standing: Option<Arc<Standing>>,
    pub problems: Vec<Obstacle>,
    pub remarks: Vec<String>,
    /// What the verdict was computed again from, if it was.
    pub replayed_from: Option<&'static str>,
}

impl Audit {
    pub fn name(&self) -> String {
        self.tag.clone().unwrap_or_else(|| short(self.commit))
    }

    pub fn is_verified(&self) -> bool {
        self.standing.is_some() && self.problems.is_empty()
    }

    pub fn decided(&self) -> Option<&Decided> {
        self.standing.as_ref().and_then(|standing| standing.in_question())
    }

    /// The edits to the criteria and the signers since the anchor.
    pub fn edits(&self) -> Vec<String> {
        let Some(standing) = &self.standing else { return Vec::new() };
        let both = standing
            .terms
            .yardstick
            .as_ref()
            .zip(standing.own.valid_criteria(&standing.project))
            .filter(|(before, after)| before.sha256 != after.sha256);
        let criteria =
            both.into_iter().flat_map(|(before, after)| differences(&before.criteria, &after.criteria).into_values());
        criteria.chain(standing.signer_changes().into_iter().map(|change| format!("signer {change}"))).collect()
    }

    fn of_release(chain: &Chain, release: &Release) -> Self {
        let mut audit = Self::new(chain, release.tag.commit, release.standing.clone(), release.fault.clone());
        audit.tag = Some(release.tag.name.clone());
        if let Some(decided) = audit.decided().map(|decided| decided.record.id) {
            let pinned: Vec<_> = pins(&release.tag.message).collect();
            audit.remarks.extend(match pinned.is_empty() {
                true => {
                    Some("The tag is unpinned: it was not made by `release-gate tag`, so it names no record.".into())
                }
                false => {
                    (!pinned.contains(&decided)).then(|| "The decision that the tag names no longer rules.".into())
                }
            });
        }
        audit
    }

    fn new(chain: &Chain, commit: Id, standing: Option<Arc<Standing>>, problem: Option<Obstacle>) -> Self {
        let mut audit = Self {
            commit,
            tag: None,
            standing,
            problems: problem.into_iter().collect(),
            remarks: Vec::new(),
            replayed_from: None,
        };
        let Some(standing) = audit.standing.clone() else { return audit };
        audit.remarks.extend(standing.ignored().map(|lines| format!("Ignored in the note: {lines}.")));
        if standing.terms.root == commit {
            audit
                .remarks
                .push("Trust starts here. Confirm this commit with the maintainers, and pin it with --trust.".into());
        }
        if let Some((old, new)) = chain.break_in_trust() {
            audit.remarks.push(match standing.terms.root == new {
                true => format!(
                    "Break in trust: it stands on {}, which --trust names, and no chain leads there from the earlier \
                     root {}.",
                    short(new),
                    short(old)
                ),
                false => format!(
                    "It stands on the earlier root {}, from before the break in trust at {}.",
                    short(old),
                    short(new)
                ),
            });
        }
        audit
    }

    /// With a request, the original files are read again too.
    fn replay(&mut self, repo: &Repo, request: Option<&Request>) -> Result<()> {
        let Some(standing) = self.standing.clone() else { return Ok(()) };
        let Some(decided) = standing.in_question().filter(|decided| standing.unsound(decided).is_none()) else {
            return Ok(());
        };
        match replay(repo, &standing, decided) {
            Ok(replayed) => {
                self.replayed_from = Some("the stored facts");
                self.remarks.extend(replayed.drift);
                self.remarks.extend(accepted_failures(&replayed.inputs));
                request.map_or(Ok(()), |request| {
                    originals::replay(repo, self, &decided.record.body, replayed.inputs, request)
                })?;
            }
            Err(obstacle) if self.problems.contains(&obstacle) => {}
            Err(obstacle) => self.problems.push(obstacle),
        }
        Ok(())
    }

    /// A key's removal cannot be dated against another branch, so an audit can only point it out.
    fn note_removed_keys(&mut self, chain: &Chain) {
        let Some(standing) = self.standing.clone().filter(|_| self.tag.is_some()) else { return };
        let Some(record) = standing.ruling().map(|decided| &decided.record) else { return };
        let sign_offs = standing.sign_offs_of(record.id).map(|(role, signed)| (*role, &signed.key, &signed.signer));
        for (role, key, signer) in sign_offs.chain([(Role::Decide, &record.key, &record.signer)]) {
            let follows = |removal: Id| removal == self.commit || chain.graph.is_mark_before(self.commit, removal);
            if let Some(release) = chain.removal(key, role, follows) {
                self.remarks.push(format!(
                    "The key of {signer} was removed in {}, on another branch. Check that this release came first.",
                    release.tag.name
                ));
            }
        }
    }
}

/// The tag that `revision` names, else every release tag on the commit, else the commit itself.
fn audits_of(chain: &Chain, revision: &str, commit: Id, project: &ProjectName) -> Result<Vec<Audit>> {
    let named = chain.release_named(revision, commit).map(std::slice::from_ref);
    let releases = named
        .unwrap_or(chain.releases_at(commit))
        .iter()
        .filter(|release| project.is_none() || release.project == *project);
    let mut audits: Vec<_> = releases.map(|release| Audit::of_release(chain, release)).collect();
    if audits.is_empty() {
        let standing = chain.require_standing(commit, project)?;
        let obstacle = chain.obstacle(&standing, Purpose::NewTag, chain);
        audits.push(Audit::new(chain, commit, Some(Arc::new(standing)), obstacle));
    }
    Ok(audits)
}

fn complete(chain: &Chain, mut audits: Vec<Audit>, request: &Request) -> Result<Vec<Audit>> {
    audits.iter_mut().for_each(|audit| audit.note_removed_keys(chain));
    progress::start(audits.len() as u64);
    let slots: Vec<_> = audits.iter_mut().map(std::sync::Mutex::new).collect();
    let replayed = chain.repo.map_parallel(&slots, |repo, slot| {
        progress::advance(1);
        slot.lock().map_or(Ok(()), |mut audit| audit.replay(repo, Some(request)))
    });
    drop(slots);
    replayed.into_iter().collect::<Result<()>>().map(|()| audits)
}

pub fn one(repo: &Repo, revision: &str, request: &Request) -> Result<Vec<Audit>> {
    let commit = repo.commit(revision)?;
    let chain = Chain::load(repo, &[commit], request.trust.as_deref())?;
    complete(&chain, audits_of(&chain, revision, commit, &request.project)?, request)
}

/// For one project only: the stated one, else the tag's.
pub fn status(repo: &Repo, revision: &str, request: &Request) -> Result<Audit> {
    let commit = repo.commit(revision)?;
    let chain = Chain::load(repo, &[commit], request.trust.as_deref())?;
    let project = chain.project_for(revision, commit, request.project.clone());
    let standing = chain.require_standing(commit, &project)?;
    let obstacle = match chain.is_released(commit, &project) {
        true => None,
        false => chain
            .require_pinned_records(&standing)
            .err()
            .map(Obstacle::from)
            .or_else(|| chain.obstacle(&standing, Purpose::NewTag, &chain)),
    };
    let tag = chain
        .releases_at(commit)
        .iter()
        .find(|release| release.project == project)
        .map(|release| release.tag.name.clone());
    let mut audit = Audit { tag, ..Audit::new(&chain, commit, Some(Arc::new(standing)), obstacle) };
    audit.replay(repo, None).map(|()| audit)
}

/// Oldest first.
pub fn all(repo: &Repo, request: &Request) -> Result<Vec<Audit>> {
    let chain = Chain::load(repo, repo.commit("HEAD").ok().as_slice(), request.trust.as_deref())?;
    let releases = chain.releases().filter(|release| request.project.is_none() || release.project == request.project);
    complete(&chain, releases.map(|release| Audit::of_release(&chain, release)).collect(), request)
}

/// The commits whose ruling decision names this file: those that verify, if any does.
pub fn artifact(repo: &Repo, file: &Path, revision: Option<&str>, request: &Request) -> Result<Vec<Audit>> {
    let sha256 = hash_file(file)?;
    let (notes, needle) = (crate::record::store::Notes::read(repo)?, sha256.to_string());
    let mut commits: Vec<_> = revision.map(|revision| repo.commit(revision)).transpose()?.into_iter().collect();
    for commit in notes.commits().filter(|&commit| revision.is_none() && repo.has_commit(commit)) {
        if notes.has_payload(repo, commit, |payload| memchr::memmem::find(payload, needle.as_bytes()).is_some())? {
            commits.push(commit);
        }
    }
    commits.sort();
    // The root comes from where the auditor stands, not from the commit that claims the file.
    let chain = Chain::load(repo, &[repo.commit("HEAD").ok().as_slice(), &commits].concat(), request.trust.as_deref())?;
    let mut audits = Vec::new();
    for &commit in &commits {
        for project in chain
            .settings(commit)?
            .projects
            .keys()
            .filter(|project| request.project.is_none() || **project == request.project)
        {
            let found = audits_of(&chain, "", commit, project).unwrap_or_default();
            audits.extend(
                found
                    .into_iter()
                    .filter(|audit| audit.standing.as_ref().is_some_and(|standing| standing.project == *project)),
            );
        }
    }
    audits.retain(|audit| {
        audit.decided().is_some_and(|decided| decided.artifacts.iter().any(|artifact| artifact.digest.sha256 == sha256))
    });
    let mut audits = complete(&chain, audits, request)?;
    if audits.is_empty() {
        return Err(Error::new(format!("no ruling decision names {} (SHA-256 {sha256})", file.display()))
            .next(
                "Do not deploy it. Fetch the records with `release-gate sync --fetch`; a build is bound with `check \
                 --artifact`.",
            )
            .refusal());
    }
    if audits.iter().any(Audit::is_verified) {
        audits.retain(Audit::is_verified);
    }
    Ok(audits)
}
