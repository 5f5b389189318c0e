//! The last release, which changes are measured from.

use super::chain::Chain;
use super::settings::ProjectName;
use super::standing::{Obstacle, Standing};
use crate::criteria::patterns::TagPattern;
use crate::repo::{Id, Tag, parse_id};

/// The numbers in a tag's name. They order releases of which neither follows the other.
pub fn version(tag: &Tag) -> (Vec<u64>, &str) {
    (
        tag.name.split(|letter: char| !letter.is_ascii_digit()).filter_map(|digits| digits.parse().ok()).collect(),
        &tag.name,
    )
}

impl Chain<'_> {
    /// The project's release tag on a tagged commit, and whether the gate was in force there.
    fn release_tag_on(&self, mark: Id, project: &ProjectName, tags: &TagPattern) -> Option<(bool, &Tag)> {
        let gated = |tag: &Tag| {
            self.releases_at(mark).iter().find(|release| release.tag.name == tag.name && release.standing.is_some())
        };
        let own = self.tags[&mark]
            .iter()
            .filter(|tag| gated(tag).map_or_else(|| tags.is_release(&tag.name), |release| release.project == *project));
        own.map(|tag| (gated(tag).is_some(), tag)).max_by_key(|&(is_gated, tag)| (is_gated, version(tag)))
    }

    /// A tag on a merged branch from before adoption never displaces a gated release.
    pub(super) fn last_ancestor_release(&self, commit: Id, project: &ProjectName, tags: &TagPattern) -> Option<&Tag> {
        let on = |mark| self.release_tag_on(mark, project, tags);
        let latest = self.graph.latest_marks(commit, |mark| on(mark).is_some()).into_iter().filter_map(on);
        latest.max_by_key(|&(is_gated, tag)| (is_gated, version(tag))).map(|(_, tag)| tag)
    }

    /// The nearest release tag before the commit; failing that, the one with the nearest merge base.
    pub fn last_release(&self, commit: Id, project: &ProjectName, tags: &TagPattern) -> Option<&Tag> {
        self.last_ancestor_release(commit, project, tags).or_else(|| {
            let releases: Vec<_> = self
                .graph
                .marks()
                .iter()
                .filter_map(|&mark| Some(self.release_tag_on(mark, project, tags)?.1))
                .collect();
            let bases = self.graph.merge_bases(commit, &releases.iter().map(|tag| tag.commit).collect::<Vec<_>>());
            let earlier = releases
                .into_iter()
                .zip(bases)
                .filter_map(|(tag, base)| Some((tag, base.filter(|&base| base != commit)?)));
            earlier.max_by_key(|&(tag, base)| (self.graph.rank(base), version(tag))).map(|(tag, _)| tag)
        })
    }

    /// A check in a clone that lacked the last release's tag saw too little of the change. Starting
    /// from a later commit is fine if that one is releasable, as when its tag is not pushed yet.
    pub(super) fn outdated_since(&self, standing: &Standing, last: &Tag) -> Option<Obstacle> {
        let since_of = |standing: &Standing| parse_id(&standing.in_question()?.record.body.since.as_ref()?.commit);
        let mut step = (standing.commit, since_of(standing));
        while let (commit, Some(since)) = step {
            if self.covers_changes(commit, since, last.commit) {
                return None;
            }
            let earlier =
                (since != commit && self.graph.reaches(commit, since)).then(|| self.standing(since, &standing.project));
            step = (
                since,
                earlier.and_then(|earlier| since_of(&earlier.ok()?.filter(|earlier| earlier.obstacle().is_none())?)),
            );
        }
        Some(Obstacle::new(
            format!("its decision did not measure the changes since {}", last.name),
            "Run `release-gate check` on it again, in a clone that has the tags.",
        ))
    }

    /// Whether the changes since `since` take in all those since `last`.
    pub fn covers_changes(&self, commit: Id, since: Id, last: Id) -> bool {
        since == last
            || matches!(self.graph.merge_bases(commit, &[since, last])[..], [Some(from), Some(needed)] if self.graph.reaches(needed, from))
    }
}
