//! Where a new release stands among the others, and which one it must be measured from.
//!
//! Whoever pushes chooses a commit's ancestry. So the predecessor goes by version, on whatever
//! branch, and ancestry can only say no.

use std::sync::Arc;

use super::class::TagClass;
use super::history::History;
use super::obstacle::Obstacle;
use crate::error::Result;
use crate::ledger::{Line, Release};
use crate::record::statement::NamedCommit;
use crate::repo::Id;
use crate::terms::ProjectName;
use crate::versions::{TagPattern, VersionOrder, natural_order};

/// Which version a commit is to get.
#[derive(Debug, Clone, PartialEq)]
pub enum NextVersion {
    Named(String),
    /// The version in its manifest if that is new, or else the one after the release that it seems to follow.
    Guessed,
    /// A new line, above every other release.
    Highest,
}

/// The release that a commit is measured from.
#[derive(Debug, Clone, PartialEq)]
pub struct Predecessor {
    pub name: String,
    pub commit: Id,
    /// The commit of its decision. Changes and authors run from here.
    pub decided: Id,
}

impl Predecessor {
    fn of(release: &Release) -> Self {
        Self { name: release.name.clone(), commit: release.commit, decided: release.decided }
    }

    /// The predecessor as a decision stores it.
    pub fn named(&self) -> NamedCommit {
        NamedCommit { name: self.name.clone(), commit: self.commit }
    }
}

/// A place among one project's releases. Withdrawn ones, and other names of the same commit, are left out.
pub struct Slot {
    /// The releases with a lower version, lowest first.
    below: Vec<Arc<Release>>,
    above: Vec<Arc<Release>>,
    /// The line that the release would be in. `None` for a new line.
    pub line: Option<Line>,
    /// What a new check is measured from.
    pub predecessor: Option<Predecessor>,
    /// The other commits that a decision may have been measured from. `None` stands for no release at all.
    alternatives: Vec<Option<Id>>,
}

/// Whether a decision started from the right release.
pub(super) enum MeasuredFrom {
    /// The predecessor or an alternative to it. `None` if there is no such release.
    Allowed(Option<Predecessor>),
    /// The decision must be made again.
    WrongRelease,
}

/// Where a version falls among a project's ranked releases.
struct Placement {
    releases_below: usize,
    /// The version that gives it its line. `None` for a new line.
    version: Option<VersionOrder>,
}

impl Slot {
    /// Whether no release has a higher version.
    pub fn is_highest(&self) -> bool {
        self.above.is_empty()
    }

    /// Whether a decision that names this last release may stand here.
    ///
    /// This stops a decision from being measured from a release of its own choice, to hide changes from the gates.
    pub(super) fn measured_from(&self, last_release: Option<&NamedCommit>) -> MeasuredFrom {
        let commit = last_release.map(|last| last.commit);
        if commit == self.predecessor.as_ref().map(|predecessor| predecessor.commit) {
            return MeasuredFrom::Allowed(self.predecessor.clone());
        }
        if !self.alternatives.contains(&commit) {
            return MeasuredFrom::WrongRelease;
        }
        let release = self.below.iter().rev().find(|release| Some(release.commit) == commit);
        MeasuredFrom::Allowed(release.map(|release| Predecessor::of(release)))
    }

    /// The refusal if a higher version is the commit's ancestor, or a lower one descends from it.
    pub(super) fn order_obstacle(&self, history: &History, commit: Id) -> Option<Obstacle> {
        if let Some(last) = self.above.iter().rev().find(|higher| history.graph.is_before(higher.commit, commit)) {
            return Some(Obstacle::VersionNotAbove { last: last.name.clone() });
        }
        let later = self.below.iter().find(|lower| history.graph.is_before(commit, lower.commit))?;
        Some(Obstacle::VersionNotBelow { later: later.name.clone() })
    }
}

/// One project's releases, lowest first. A prefix follows those that were in use before it, and
/// equal numbers keep the ledger's order.
struct RankedReleases {
    prefixes: Vec<String>,
    releases: Vec<Arc<Release>>,
}

impl RankedReleases {
    fn new(mut releases: Vec<Arc<Release>>) -> Self {
        let mut ranked = Self { prefixes: Vec::new(), releases: Vec::new() };
        for release in &releases {
            if !ranked.prefixes.contains(&release.version.prefix) {
                ranked.prefixes.push(release.version.prefix.clone());
            }
        }
        releases.sort_by(|one, other| ranked.key(&one.version).cmp(&ranked.key(&other.version)));
        Self { releases, ..ranked }
    }

    fn key<'n>(&self, version: &'n VersionOrder) -> (usize, &'n [u64]) {
        let known = self.prefixes.iter().position(|prefix| *prefix == version.prefix);
        (known.unwrap_or(self.prefixes.len()), &version.numbers)
    }

    /// Where a new release of this version would fall.
    fn place(&self, version: VersionOrder) -> Placement {
        let releases_below = self.releases.partition_point(|release| self.key(&release.version) <= self.key(&version));
        Placement { releases_below, version: Some(version) }
    }
}

impl History<'_> {
    /// The place that the commit would take with its next version.
    pub fn slot(&self, commit: Id, project: &ProjectName, next: &NextVersion) -> Result<Slot> {
        self.slot_under(commit, project, next, self.source.settings(commit)?.tag_pattern(project))
    }

    /// As `slot`. `own_pattern` finds the earlier tags of a project that the terms do not know yet.
    pub(super) fn slot_under(
        &self,
        commit: Id,
        project: &ProjectName,
        next: &NextVersion,
        own_pattern: &TagPattern,
    ) -> Result<Slot> {
        let (mut standing, mut withdrawn) = (Vec::new(), Vec::new());
        for release in self.state.releases.iter().filter(|each| each.project == *project && each.commit != commit) {
            let list = if self.stands(release)? { &mut standing } else { &mut withdrawn };
            list.push(release.clone());
        }
        let ranked = RankedReleases::new(standing);
        let Placement { releases_below, version } = match next {
            NextVersion::Highest => Placement { releases_below: ranked.releases.len(), version: None },
            NextVersion::Named(name) => {
                let version = self.terms().projects.get(project).map(|own| own.tags.number(name)).unwrap_or_default();
                ranked.place(version)
            }
            NextVersion::Guessed => self.guess_placement(commit, project, &ranked)?,
        };
        let (below, above) = ranked.releases.split_at(releases_below);
        let mut slot = Slot {
            below: below.to_vec(),
            above: above.to_vec(),
            line: version.map(|version| Line::of(project, &version)),
            predecessor: below.last().map(|release| Predecessor::of(release)),
            alternatives: Vec::new(),
        };
        for pair in below.windows(2).rev() {
            if !self.is_unmerged_patch(&pair[1], &pair[0], commit, slot.line.as_ref()) {
                break;
            }
            slot.alternatives.push(Some(pair[0].commit));
        }
        if slot.predecessor.is_none() {
            // Withdrawing the only release must not make the next one a first release, with no baseline.
            let unadopted = self.last_before_adoption(commit, project, own_pattern)?;
            let last_withdrawn = withdrawn.iter().rev().find(|release| self.graph.is_before(release.commit, commit));
            slot.alternatives.push(unadopted.as_ref().map(|tag| tag.commit));
            slot.predecessor = unadopted.or(last_withdrawn.map(|release| Predecessor::of(release)));
        }
        Ok(slot)
    }

    /// Whether the release is a patch of another line that the commit does not descend from.
    ///
    /// Such a patch may be left out: main need not be measured from a hotfix that it lacks.
    fn is_unmerged_patch(&self, release: &Release, lower: &Release, commit: Id, own_line: Option<&Line>) -> bool {
        let line = Line::of(&release.project, &release.version);
        let is_patch = Line::of(&lower.project, &lower.version) == line;
        is_patch && Some(&line) != own_line && !self.graph.is_before(release.commit, commit)
    }

    /// Where a commit with no name would fall, by its ancestry and its manifest.
    fn guess_placement(&self, commit: Id, project: &ProjectName, ranked: &RankedReleases) -> Result<Placement> {
        let (graph, releases) = (self.graph, &ranked.releases);
        let ancestor = releases.iter().rposition(|release| graph.is_before(release.commit, commit));
        let mut lower = ancestor.map_or(0, |index| index + 1);
        if lower < releases.len() {
            // A release branch that forked after that release, and was never merged.
            let higher: Vec<_> = releases[lower..].iter().map(|release| release.commit).collect();
            let forked_after = |fork: &Option<Id>| {
                let follows = |fork| ancestor.is_none_or(|index| graph.is_before(releases[index].commit, fork));
                fork.is_some_and(|fork| fork != commit && follows(fork))
            };
            lower += graph.merge_bases(commit, &higher).iter().rposition(forked_after).map_or(0, |index| index + 1);
        }
        let Some(last) = lower.checked_sub(1).map(|index| &releases[index]) else {
            return Ok(Placement { releases_below: 0, version: None });
        };
        if let Some(version) = self.new_in_manifest(commit, project, last, lower == releases.len())?
            && releases.iter().all(|release| release.version != version)
        {
            return Ok(ranked.place(version));
        }
        Ok(Placement { releases_below: lower, version: Some(last.version.clone()) })
    }

    /// The version in the manifest, if it is above `last`.
    fn new_in_manifest(
        &self,
        commit: Id,
        project: &ProjectName,
        last: &Release,
        is_highest: bool,
    ) -> Result<Option<VersionOrder>> {
        let files = self.source.settings(commit)?;
        let (Some(own), Some(agreed)) = (files.valid_criteria(project), self.terms().projects.get(project)) else {
            return Ok(None);
        };
        // Finding the manifests is slow, and here every higher version gets the same answer.
        if is_highest && self.state.is_within(project, None, &own.criteria) {
            return Ok(None);
        }
        let numbers = self.source.stated_version(commit, &own.criteria.governed_as(&agreed.criteria))?;
        let version = numbers.map(|numbers| VersionOrder::new(&last.version.prefix, numbers));
        Ok(version.filter(|version| version.numbers > last.version.numbers))
    }

    /// The predecessor of a first release: the nearest tag from before adoption that the commit descends from.
    /// Failing that, it is the one with the nearest fork.
    fn last_before_adoption(
        &self,
        commit: Id,
        project: &ProjectName,
        own_pattern: &TagPattern,
    ) -> Result<Option<Predecessor>> {
        let mut tags = Vec::new();
        // Classing a tag tries every project's pattern, which is too slow to do for every project.
        let patterns: Vec<_> = self.patterns_of(project).chain([own_pattern]).collect();
        for tag in self.tags.iter().filter(|tag| patterns.iter().any(|pattern| pattern.matches(&tag.name))) {
            let is_own = match self.classify(tag)? {
                Some(classed) => classed.class == TagClass::BeforeAdoption && classed.project == *project,
                None if self.terms().projects.contains_key(project) => false,
                None => own_pattern.is_release(&tag.name) && !self.source.settings(tag.commit)?.is_gated(project),
            };
            if is_own && !self.is_withdrawn(project, Some(&tag.name), &[tag.commit])? {
                tags.push(tag);
            }
        }
        let commits: Vec<_> = tags.iter().map(|tag| tag.commit).collect();
        let nearest = self.graph.latest_marks(commit, |mark| commits.contains(&mark));
        let ancestors = tags.iter().filter(|tag| nearest.contains(&tag.commit));
        let mut last = ancestors.max_by_key(|tag| natural_order(&tag.name));
        if last.is_none() && !tags.is_empty() {
            let forks = tags.iter().zip(self.graph.merge_bases(commit, &commits));
            let forks = forks.filter_map(|(tag, fork)| Some((tag, fork.filter(|&fork| fork != commit)?)));
            last =
                forks.max_by_key(|&(tag, fork)| (self.graph.rank(fork), natural_order(&tag.name))).map(|(tag, _)| tag);
        }
        Ok(last.map(|tag| Predecessor { name: tag.name.clone(), commit: tag.commit, decided: tag.commit }))
    }
}
