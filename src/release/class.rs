//! What each tag is: a release of some project, a pre-release, a floating tag, or none of ours.

use std::sync::Arc;

use super::history::History;
use super::obstacle::Obstacle;
use super::tags::Tag;
use crate::error::Result;
use crate::gates::{RELEASES_VERIFIED, Verdict};
use crate::record::entry::Acknowledged;
use crate::record::statement::{NamedCommit, SeenAs};
use crate::repo::Id;
use crate::terms::ProjectName;
use crate::versions::{SplitTag, TagPattern, may_float_over};

/// What a tag of some project is.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum TagClass {
    Release,
    PreRelease,
    /// A tag that only points at a release, such as `v1` beside `v1.4.2` on the same commit.
    Floating,
    BeforeAdoption,
}

/// A tag, and the project that it belongs to.
#[derive(Clone)]
pub struct ClassifiedTag {
    pub tag: Arc<Tag>,
    pub project: ProjectName,
    pub class: TagClass,
}

fn is_listed(list: &[NamedCommit], tag: &Tag) -> bool {
    list.iter().any(|listed| listed.commit == tag.commit && listed.name == tag.name)
}

impl History<'_> {
    /// What the tag is, and whose. `None` if no project claims it.
    ///
    /// The patterns are those of the terms, so that a branch cannot hide a release by editing its own.
    pub fn classify(&self, tag: &Arc<Tag>) -> Result<Option<ClassifiedTag>> {
        let classed =
            |project: &ProjectName, class| Some(ClassifiedTag { tag: tag.clone(), project: project.clone(), class });
        if let Some(release) = self.state.release(&tag.name) {
            return Ok(classed(&release.project, TagClass::Release));
        }
        let Some((project, pattern)) = self.claiming_project(tag)? else { return Ok(None) };
        let was_pre_release = self.old().is_some_and(|old| is_listed(&old.pre_releases, tag));
        let is_release = pattern.is_release(&tag.name) || self.acknowledged_before_ledger(tag).is_some();
        let class = if was_pre_release || !is_release {
            TagClass::PreRelease
        } else if !self.floated_over(tag).is_empty() {
            TagClass::Floating
        } else if self.is_before_adoption(tag)? {
            TagClass::BeforeAdoption
        } else {
            TagClass::Release
        };
        Ok(classed(project, class))
    }

    /// The project's pattern in the terms, and those that it had before.
    pub(super) fn patterns_of<'s>(&'s self, project: &'s ProjectName) -> impl Iterator<Item = &'s TagPattern> {
        let retired = self.retired.get_or_init(|| self.retired_patterns());
        let earlier = retired.iter().filter(move |(owner, _)| owner == project).map(|(_, pattern)| pattern);
        self.terms().projects.get(project).map(|agreed| &agreed.tags).into_iter().chain(earlier)
    }

    /// The project that the tag belongs to, and the pattern that takes it.
    ///
    /// A tag from the days of an earlier pattern stays in the audit, though it can never be entered.
    fn claiming_project(&self, tag: &Tag) -> Result<Option<(&ProjectName, &TagPattern)>> {
        if let Some((project, described)) = self.terms().project_of(&tag.name) {
            return Ok(Some((project, &described.tags)));
        }
        let retired = self.retired.get_or_init(|| self.retired_patterns());
        let Some((project, pattern)) = retired.iter().find(|(_, pattern)| pattern.matches(&tag.name)) else {
            return Ok(None);
        };
        let files = self.source.settings(tag.commit)?;
        Ok((files.projects.is_empty() || files.takes_as_release(&tag.name)).then_some((project, pattern)))
    }

    /// The patterns of the releases that the terms no longer claim, and then those of the first root.
    fn retired_patterns(&self) -> Vec<(ProjectName, TagPattern)> {
        let mut retired = Vec::<(ProjectName, TagPattern)>::new();
        for release in self.state.releases.iter().filter(|release| self.terms().project_of(&release.name).is_none()) {
            if !retired.iter().any(|(_, pattern)| pattern.matches(&release.name)) {
                retired.push((release.project.clone(), release.criteria.tag_pattern()));
            }
        }
        if let Some(&root) = self.roots().first()
            && self.source.has_commit(root)
            && let Ok(files) = self.source.settings(root)
        {
            retired.extend(files.projects.iter().map(|(name, project)| (name.clone(), project.tags.clone())));
        }
        retired
    }

    /// Every release tag, and those from before adoption. Oldest first.
    pub fn release_tags(&self) -> Result<Vec<ClassifiedTag>> {
        let mut found = Vec::new();
        for tag in self.tags.iter() {
            found.extend(
                self.classify(tag)?.filter(|each| matches!(each.class, TagClass::Release | TagClass::BeforeAdoption)),
            );
        }
        found.sort_by_key(|each| self.graph.rank(each.tag.commit));
        Ok(found)
    }

    /// The release tags on one commit, whether or not they verify.
    pub fn releases_on(&self, commit: Id) -> Result<Vec<ClassifiedTag>> {
        let mut found = Vec::new();
        for tag in self.tags.on(commit) {
            found.extend(
                self.classify(tag)?.filter(|each| matches!(each.class, TagClass::Release | TagClass::BeforeAdoption)),
            );
        }
        Ok(found)
    }

    /// The releases that this tag only points at. One that `tag` made never floats.
    pub fn floated_over(&self, tag: &Tag) -> Vec<&Arc<Tag>> {
        if tag.has_own_pins || self.state.release(&tag.name).is_some() {
            return Vec::new();
        }
        let beside = self.tags.on(tag.commit).iter();
        beside.filter(|longer| may_float_over(&tag.name, &longer.name) && self.is_release_name(&longer.name)).collect()
    }

    /// Why a tag that has no entry cannot be a release, by its name alone. A real v1.2 comes before v1.2.1.
    pub(super) fn misnamed(&self, tag: &Tag) -> Option<Obstacle> {
        if !self.is_release_name(&tag.name) {
            return Some(self.name_mismatch());
        }
        let mut longer = self.state.releases.iter().filter(|release| may_float_over(&tag.name, &release.name));
        let floats = !tag.has_own_pins && longer.any(|release| self.graph.is_before(release.commit, tag.commit));
        floats.then(|| Obstacle::FloatsOverNothing { name: tag.name.clone() })
    }

    /// Whether a tag of this name would be a release, were it not to float.
    pub fn is_release_name(&self, name: &str) -> bool {
        let is_claimed = self.terms().project_of(name).is_some_and(|(_, project)| project.tags.is_release(name));
        is_claimed || self.state.release(name).is_some()
    }

    /// The refusal of a name that no project claims.
    pub fn name_mismatch(&self) -> Obstacle {
        Obstacle::NameMismatch { patterns: self.terms().projects.values().map(|each| each.tags.text.clone()).collect() }
    }

    /// Whether the start names this very tag as older than the gate.
    pub fn lists_before_adoption(&self, tag: &Tag) -> bool {
        self.first_start().is_some_and(|start| is_listed(&start.before_adoption, tag))
    }

    /// Whether the tag is older than the gate, and so need not verify.
    ///
    /// The start lists most such tags. A project that is added later has others: they come before the commit at
    /// which the terms claimed their name, and their own commit was not gated under that name either. Asking for
    /// both stops a new tag on an old branch from passing as one.
    fn is_before_adoption(&self, tag: &Tag) -> Result<bool> {
        if self.lists_before_adoption(tag) {
            return Ok(true);
        }
        let claimed_at = match self.state.past.iter().position(|agreed| agreed.terms.project_of(&tag.name).is_some()) {
            Some(0) | None => self.roots().first().copied(),
            Some(index) => Some(self.state.past[index].commit),
        };
        if !claimed_at.is_some_and(|commit| self.graph.is_before(tag.commit, commit)) {
            return Ok(false);
        }
        let files = self.source.settings(tag.commit)?;
        Ok(files.signers.is_none() || !files.takes_as_release(&tag.name))
    }

    /// The release whose sign-off named this tag as one that does not verify. An audit then lists it apart.
    pub fn acknowledged_by(&self, tag: &Tag) -> Option<String> {
        if let Some(listed) = self.acknowledged_before_ledger(tag) {
            return Some(listed.by.clone());
        }
        self.state.releases.iter().find_map(|release| {
            let records = &release.entry.as_ref()?.records;
            let record = &records.decisions.iter().find(|signed| signed.id == release.decision)?.body;
            let mut seen = record.saw.earlier.iter().filter(|seen| seen.state == SeenAs::Ungated);
            let is_named = seen.any(|seen| seen.commit == tag.commit && seen.tag == tag.name);
            // With that gate open, the ledger has demanded sign-offs.
            let was_open = record.verdict >= Verdict::NeedsPerson
                && record.open_gates().any(|gate| gate.id.is(&RELEASES_VERIFIED));
            (is_named && was_open).then(|| release.name.clone())
        })
    }

    fn acknowledged_before_ledger(&self, tag: &Tag) -> Option<&Acknowledged> {
        self.old()?.acknowledged.iter().find(|listed| is_listed(std::slice::from_ref(&listed.tag), tag))
    }

    /// The tags that look like versions, and that no project claims. Newest first.
    pub fn unclaimed_tags(&self) -> Vec<String> {
        let mut tags: Vec<_> = self
            .tags
            .iter()
            .filter(|tag| SplitTag::guess(&tag.name).is_some() && matches!(self.classify(tag), Ok(None)))
            .collect();
        tags.sort_by_key(|tag| self.graph.rank(tag.commit));
        tags.iter().rev().map(|tag| tag.name.clone()).collect()
    }
}
