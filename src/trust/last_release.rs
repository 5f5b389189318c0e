//! The last release, which changes are measured from.

use std::sync::Arc;

use super::adoption::is_before_adoption;
use super::entry::Entry;
use super::history::History;
use super::settings::ProjectName;
use super::snapshot::{Tag, version};
use super::withdrawal::is_withdrawn;
use crate::error::Result;
use crate::repo::Id;
use crate::versions::TagPattern;

/// Finds one project's last release.
pub struct Search<'a> {
    pub history: &'a History<'a>,
    pub project: &'a ProjectName,
    pub pattern: &'a TagPattern,
    /// Narrows the tags that count.
    pub accept: &'a dyn Fn(&Entry, &Tag) -> bool,
}

struct Candidate {
    tag: Arc<Tag>,
    /// The gate was in force there.
    is_adopted: bool,
}

impl Candidate {
    /// A tag on a merged branch from before adoption never displaces a gated release.
    fn weight(&self) -> (bool, (Vec<u64>, &str)) {
        (self.is_adopted, version(&self.tag.name))
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Withdrawn {
    LeftOut,
    /// Those that have authority, so that withdrawing the only release does not start afresh.
    Counted,
}

/// The project's release tags on a commit, and the older ones that its pattern takes.
pub fn tags_on(history: &History, entry: &Entry, project: &ProjectName, pattern: &TagPattern) -> Vec<Arc<Tag>> {
    let is_own = |tag: &&Arc<Tag>| match entry.releases.iter().find(|release| release.tag.name == tag.name) {
        Some(release) if !entry.is_old => release.project == *project,
        _ if entry.floating.iter().any(|floating| floating.name == tag.name) => false,
        _ => history.is_release(pattern, &tag.name, entry.commit),
    };
    history.snapshot.tags_on(entry.commit).iter().filter(is_own).cloned().collect()
}

/// The nearest release that the commit descends from, and that is not withdrawn.
pub fn last_on_line(
    history: &History,
    commit: Id,
    project: &ProjectName,
    pattern: &TagPattern,
) -> Result<Option<Arc<Tag>>> {
    Search { history, project, pattern, accept: &|_, _| true }.last_ancestor(commit, Withdrawn::LeftOut)
}

impl Search<'_> {
    /// The nearest release before the commit; failing that, the one with the nearest merge base.
    /// A withdrawn release never shipped, so its changes are measured again.
    pub fn last_release(&self, commit: Id) -> Result<Option<Arc<Tag>>> {
        for withdrawn in [Withdrawn::LeftOut, Withdrawn::Counted] {
            if let Some(tag) = self.last_ancestor(commit, withdrawn)? {
                return Ok(Some(tag));
            }
        }
        self.nearest_elsewhere(commit)
    }

    fn candidate_on(&self, mark: Id, withdrawn: Withdrawn) -> Result<Option<Candidate>> {
        let Some(entry) = self.history.entry(mark) else { return Ok(None) };
        let may_count = withdrawn == Withdrawn::Counted && entry.vouches_for(self.project);
        let mut candidates = Vec::new();
        for tag in tags_on(self.history, &entry, self.project, self.pattern) {
            // A tag that is made today on an old branch is no release to measure from.
            let is_stray = entry.is_old && !is_before_adoption(self.history, &entry, &tag)?;
            if !is_stray
                && (self.accept)(&entry, &tag)
                && (may_count || !is_withdrawn(self.history, &entry, self.project)?)
            {
                let is_adopted = !entry.is_old && entry.releases.iter().any(|release| release.tag.name == tag.name);
                candidates.push(Candidate { tag, is_adopted });
            }
        }
        Ok(candidates.into_iter().max_by(|a, b| a.weight().cmp(&b.weight())))
    }

    fn last_ancestor(&self, commit: Id, withdrawn: Withdrawn) -> Result<Option<Arc<Tag>>> {
        let mut latest = Vec::new();
        self.history.graph().latest_marks(commit, |mark| {
            let found = self.candidate_on(mark, withdrawn).transpose();
            let is_found = found.is_some();
            latest.extend(found);
            is_found
        });
        let latest = latest.into_iter().collect::<Result<Vec<_>>>()?;
        Ok(latest.into_iter().max_by(|a, b| a.weight().cmp(&b.weight())).map(|candidate| candidate.tag))
    }

    fn nearest_elsewhere(&self, commit: Id) -> Result<Option<Arc<Tag>>> {
        let graph = self.history.graph();
        let mut tags = Vec::new();
        for &mark in graph.marks() {
            tags.extend(self.candidate_on(mark, Withdrawn::LeftOut)?.map(|candidate| candidate.tag));
        }
        let commits: Vec<_> = tags.iter().map(|tag| tag.commit).collect();
        let bases = graph.merge_bases(commit, &commits);
        let earlier =
            tags.iter().zip(bases).filter_map(|(tag, base)| Some((tag, base.filter(|&base| base != commit)?)));
        Ok(earlier.max_by_key(|&(tag, base)| (graph.rank(base), version(&tag.name))).map(|(tag, _)| tag.clone()))
    }
}
