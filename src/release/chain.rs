//! The chain of trust: every release, judged in order by the release before it.
//!
//! Signatures are checked along the whole chain. Replaying is left to whoever asks about a commit.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::sync::Arc;

use foldhash::HashMap;

use super::last_release::version;
use super::root::Root;
use super::settings::{ProjectName, Settings};
use super::standing::{Obstacle, Standing};
use super::tag::pins;
use crate::criteria::patterns::TagPattern;
use crate::criteria::{DEFAULT_TAGS, Loaded};
use crate::digest::Digest;
use crate::error::Result;
use crate::record::envelope::Rejection;
use crate::record::signers::Signers;
use crate::record::statement::AnchorRecord;
use crate::record::store::{Note, Notes};
use crate::repo::{Ancestry, Id, Repo, Tag};
use crate::words::short;

/// What a commit is judged by. None of it comes from the commit, unless trust starts there.
#[derive(Clone)]
pub struct Terms {
    pub root: Id,
    pub anchor: Id,
    pub anchor_name: String,
    pub signers: Arc<Signers>,
    /// The project's nearest release that verifies, or else the root.
    pub last_verified: Id,
    pub yardstick: Option<Arc<Loaded>>,
    pub yardstick_name: String,
    pub tags: TagPattern,
}

impl Terms {
    pub fn approvals_required(&self) -> usize {
        self.yardstick
            .as_ref()
            .map_or(1, |loaded| loaded.criteria.approvals_required().try_into().unwrap_or(usize::MAX))
    }

    pub fn to_record(&self) -> AnchorRecord {
        AnchorRecord {
            commit: self.anchor.to_string(),
            signers: self.signers.digest(),
            criteria: self.yardstick.as_ref().map(|loaded| loaded.sha256),
        }
    }
}

#[derive(Clone)]
pub struct Release {
    pub tag: Tag,
    pub project: ProjectName,
    /// `None` before adoption.
    pub standing: Option<Arc<Standing>>,
    /// The records that the tag names and the note lacks.
    pub absent_pins: Vec<Digest>,
    pub fault: Option<Obstacle>,
}

impl Release {
    fn stands_on(&self, root: Id) -> bool {
        self.verified().is_some_and(|standing| standing.terms.root == root)
    }

    pub fn verified(&self) -> Option<&Arc<Standing>> {
        self.standing.as_ref().filter(|_| self.fault.is_none())
    }
}

pub struct Chain<'r> {
    pub repo: &'r Repo,
    pub graph: Ancestry,
    pub notes: Notes,
    pub(super) tags: HashMap<Id, Vec<Tag>>,
    /// The root that the history shows.
    pub(super) first_root: Option<Root>,
    /// A root that `--trust` names and that the chain from the first does not reach.
    pub(super) fresh_root: Option<Root>,
    releases: HashMap<Id, Vec<Release>>,
    /// The commits of the verified releases that change the signers, oldest first.
    signer_edits: Vec<Id>,
    folders: RefCell<HashMap<Id, Option<Id>>>,
    settings: RefCell<HashMap<Option<Id>, Arc<Settings>>>,
}

impl<'r> Chain<'r> {
    /// `commits` are those that will be asked about, the main one first.
    pub fn load(repo: &'r Repo, commits: &[Id], trust: Option<&str>) -> Result<Self> {
        repo.require_full_history()?;
        let trusted = super::root::trusted_commit(repo, trust)?;
        let mut tags = HashMap::<Id, Vec<Tag>>::default();
        repo.tags()?.into_iter().for_each(|tag| tags.entry(tag.commit).or_default().push(tag));
        let marks: Vec<_> = tags.keys().copied().collect();
        let tips: Vec<_> = commits.iter().copied().chain(trusted).collect();
        let folders =
            marks.iter().copied().zip(repo.map_parallel(&marks, |repo, &commit| Settings::folder_of(repo, commit)));
        let mut chain = Self {
            repo,
            graph: Ancestry::load(repo, &marks, &tips)?,
            notes: Notes::read(repo)?,
            tags,
            first_root: None,
            fresh_root: None,
            releases: HashMap::default(),
            signer_edits: Vec::new(),
            folders: RefCell::new(folders.map(|(commit, folder)| Ok((commit, folder?))).collect::<Result<_>>()?),
            settings: RefCell::default(),
        };
        chain.find_roots(commits.first().copied(), trusted)?;
        chain.judge_releases(commits.first().copied())?;
        Ok(chain)
    }

    pub fn settings(&self, commit: Id) -> Result<Arc<Settings>> {
        let known = self.folders.borrow().get(&commit).copied();
        let folder = known.map_or_else(|| Settings::folder_of(self.repo, commit), Ok)?;
        self.folders.borrow_mut().insert(commit, folder);
        if let Some(settings) = self.settings.borrow().get(&folder) {
            return Ok(settings.clone());
        }
        let settings = Arc::new(Settings::in_folder(self.repo, folder)?);
        self.settings.borrow_mut().insert(folder, settings.clone());
        Ok(settings)
    }

    fn judge_releases(&mut self, subject: Option<Id>) -> Result<()> {
        let signed = |&commit: &Id| Ok((commit, self.settings(commit)?.valid_signers().cloned().unwrap_or_default()));
        let marks = self.graph.marks().iter().map(signed).collect::<Result<Vec<_>>>()?;
        // A release's own signers are nearly always its anchor's, so its note can be opened ahead.
        let notes = &self.notes;
        let opened = self.repo.map_parallel(&marks, |repo, (commit, signers)| notes.open(repo, *commit, &[signers]));
        for ((commit, _), note) in marks.into_iter().zip(opened) {
            let note = note?;
            let fresh_root = self.fresh_root.take_if(|root| root.commit == commit && self.first_root.is_some());
            let mut releases = self.releases_on(commit, &note, subject)?;
            if fresh_root.is_some() && releases.iter().all(|release| release.verified().is_none()) {
                self.fresh_root = fresh_root;
                releases = self.releases_on(commit, &note, subject)?;
            }
            let edits_signers =
                releases.iter().filter_map(Release::verified).any(|standing| !standing.signer_changes().is_empty());
            self.signer_edits.extend(edits_signers.then_some(commit));
            self.releases.insert(commit, releases);
        }
        Ok(())
    }

    fn releases_on(&self, commit: Id, note: &Note, subject: Option<Id>) -> Result<Vec<Release>> {
        let mut releases = Vec::new();
        let is_before_adoption = self.is_before_adoption(commit)?;
        let judged_at = if is_before_adoption {
            self.roots().next().map(|root| root.commit).or(subject).unwrap_or(commit)
        } else {
            commit
        };
        for tag in &self.tags[&commit] {
            let Some((project, _)) =
                self.project_of(&tag.name, judged_at)?.filter(|(_, tags)| tags.is_release(&tag.name))
            else {
                continue;
            };
            let standing = if is_before_adoption { None } else { self.standing_from(commit, &project, Some(note))? };
            let mut absent_pins = Vec::new();
            for pin in pins(&tag.message).take(if is_before_adoption { 0 } else { 100 }) {
                if !note.records.iter().any(|record| record.id == pin)
                    && !self.notes.has_payload(self.repo, commit, |payload| Digest::of(payload) == pin)?
                {
                    absent_pins.push(pin);
                }
            }
            // `tag` has vouched for a pinned tag's since commit. Nobody has for one that was made by hand.
            let is_pinned = pins(&tag.message).next().is_some();
            let unmeasured = |standing: &Standing| {
                self.outdated_since(standing, self.last_ancestor_release(commit, &project, &standing.terms.tags)?)
            };
            let fault = standing.as_ref().and_then(|standing| {
                standing.tag_fault(tag, &absent_pins).or_else(|| (!is_pinned).then(|| unmeasured(standing))?)
            });
            releases.push(Release { tag: tag.clone(), project, standing: standing.map(Arc::new), absent_pins, fault });
        }
        Ok(releases)
    }

    pub fn is_before_adoption(&self, commit: Id) -> Result<bool> {
        let is_after_a_root = self.roots().any(|root| self.graph.contains(&root.onward, commit));
        Ok(self.roots().next().is_none() || (!is_after_a_root && self.settings(commit)?.signers.is_none()))
    }

    /// The project whose tag pattern takes this name on this commit, and that pattern.
    pub fn project_of(&self, tag: &str, commit: Id) -> Result<Option<(ProjectName, TagPattern)>> {
        let own = self.settings(commit)?;
        let anchor = self.root_for(commit).map(|root| self.settings(self.anchor(commit, root))).transpose()?;
        let names: BTreeSet<_> = own
            .projects
            .keys()
            .chain(anchor.iter().flat_map(|settings| settings.projects.keys()))
            .chain([&None])
            .collect();
        for name in names {
            let tags = self.terms(commit, name)?.map_or_else(|| pattern_of(&own, name), |terms| terms.tags);
            if tags.matches(tag) {
                return Ok(Some((name.clone(), tags)));
            }
        }
        Ok(None)
    }

    pub fn releases_at(&self, commit: Id) -> &[Release] {
        self.releases.get(&commit).map_or(&[], Vec::as_slice)
    }

    /// Oldest first.
    pub fn releases(&self) -> impl Iterator<Item = &Release> {
        self.graph.marks().iter().flat_map(|&commit| self.releases_at(commit))
    }

    pub(super) fn signer_edits(&self) -> impl Iterator<Item = &Release> {
        self.signer_edits.iter().flat_map(|&commit| self.releases_at(commit))
    }

    /// Nearest first.
    pub fn releases_before(&self, commit: Id) -> impl Iterator<Item = &Release> {
        self.graph.marks_before(commit).flat_map(|commit| self.releases_at(commit))
    }

    /// The verified releases that `wanted` takes and that no other such release follows.
    fn latest_verified(&self, commit: Id, root: Id, wanted: impl Fn(&Release) -> bool) -> Vec<&Release> {
        let on = |mark| self.releases_at(mark).iter().filter(|release| release.stands_on(root) && wanted(release));
        self.graph.latest_marks(commit, |mark| on(mark).next().is_some()).into_iter().flat_map(on).collect()
    }

    /// When a hotfix is merged, the line whose signers are newer stays in charge.
    fn anchor(&self, commit: Id, root: Id) -> Id {
        let edits = |mark: Id| {
            self.signer_edits.iter().filter(|&&edit| edit == mark || self.graph.is_mark_before(edit, mark)).count()
        };
        match &self.latest_verified(commit, root, |_| true)[..] {
            [only] => only.tag.commit,
            latest => latest
                .iter()
                .max_by_key(|release| (edits(release.tag.commit), version(&release.tag)))
                .map_or(root, |release| release.tag.commit),
        }
    }

    /// `None` for a project with no signers.
    pub fn terms(&self, commit: Id, project: &ProjectName) -> Result<Option<Terms>> {
        let Some(root) = self.root_for(commit) else { return Ok(None) };
        let anchor = self.anchor(commit, root);
        let latest = self.latest_verified(commit, root, |release| release.project == *project);
        let own_release =
            latest.into_iter().map(|release| &release.tag).max_by_key(|tag| version(tag)).map(|tag| tag.commit);
        let yardstick_at = match own_release {
            Some(release) => release,
            None => self.first_to_describe(project, commit, root)?.unwrap_or(anchor),
        };
        let (settings, own) = (self.settings(yardstick_at)?, self.settings(commit)?);
        Ok(Some(Terms {
            root,
            anchor,
            anchor_name: self.name_of(anchor, commit),
            signers: self.settings(anchor)?.valid_signers().cloned().unwrap_or_default(),
            last_verified: own_release.unwrap_or(root),
            // A new project is measured against the shared criteria that it departs from.
            yardstick: settings.valid_criteria(project).or(settings.valid_criteria(&None)).cloned(),
            yardstick_name: self.name_of(yardstick_at, commit),
            tags: pattern_of(if settings.projects.contains_key(project) { &settings } else { &own }, project),
        }))
    }

    /// The oldest, so that another project's release cannot carry in an edit to this one's criteria.
    fn first_to_describe(&self, project: &ProjectName, commit: Id, root: Id) -> Result<Option<Id>> {
        let mut candidates: Vec<_> = self
            .releases_before(commit)
            .filter(|release| release.stands_on(root))
            .map(|release| release.tag.commit)
            .chain([root])
            .collect();
        while let Some(candidate) = candidates.pop() {
            if self.settings(candidate)?.projects.contains_key(project) {
                return Ok(Some(candidate));
            }
        }
        Ok(None)
    }

    fn name_of(&self, anchor: Id, commit: Id) -> String {
        match self.releases_at(anchor).first() {
            _ if anchor == commit => "this commit".into(),
            Some(release) => release.tag.name.clone(),
            None => format!("the first gated commit ({})", short(anchor)),
        }
    }

    /// What the records say of a commit. `None` for a project with no signers.
    pub fn standing(&self, commit: Id, project: &ProjectName) -> Result<Option<Standing>> {
        self.standing_from(commit, project, None)
    }

    fn standing_from(&self, commit: Id, project: &ProjectName, opened: Option<&Note>) -> Result<Option<Standing>> {
        let Some(terms) = self.terms(commit, project)? else { return Ok(None) };
        let own = self.settings(commit)?;
        let note = match opened.filter(|note| !note.rejected.contains_key(&Rejection::UnknownKey)) {
            Some(note) => note.clone(),
            None => self.notes.open(
                self.repo,
                commit,
                &[&terms.signers, &own.valid_signers().cloned().unwrap_or_default()],
            )?,
        };
        Ok(Some(Standing::new(commit, project.clone(), own, terms, note)))
    }

    /// The commits up to this one that have a note, nearest first.
    pub fn noted_up_to(&self, commit: Id) -> Vec<Id> {
        let reached = self.graph.up_to(commit);
        let mut noted: Vec<_> = self.notes.commits().filter(|&noted| self.graph.contains(&reached, noted)).collect();
        noted.sort_by_cached_key(|&noted| std::cmp::Reverse(self.graph.rank(noted)));
        noted
    }
}

fn pattern_of(settings: &Settings, project: &ProjectName) -> TagPattern {
    static DEFAULT: std::sync::LazyLock<TagPattern> = std::sync::LazyLock::new(|| TagPattern::new(DEFAULT_TAGS));
    settings.projects.get(project).map_or(&*DEFAULT, |project| &project.tags).clone()
}
