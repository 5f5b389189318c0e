//! What each tag is: a release of some project, a pre-release, a floating tag, or none of ours.

use std::collections::BTreeSet;

use super::entry::{Entry, Release};
use super::history::History;
use super::settings::ProjectName;
use super::terms;
use crate::error::Result;
use crate::versions::TagPattern;

/// The project whose tag pattern takes a name.
pub struct TaggedProject {
    pub name: ProjectName,
    pub pattern: TagPattern,
    /// False for a pre-release.
    pub is_release: bool,
}

/// Fills in the entry's releases, and its other tags of note.
pub(super) fn class_tags(history: &History, entry: &mut Entry) -> Result<()> {
    for tag in history.snapshot.tags_on(entry.commit) {
        let Some(TaggedProject { name, pattern, is_release }) = release_of(history, entry, &tag.name)? else {
            continue;
        };
        if pattern.is_release(&tag.name) != pattern.was_release(&tag.name) {
            entry.reclassed.push(tag.clone());
        }
        if is_release {
            entry.releases.push(Release { tag: tag.clone(), project: name });
        }
    }
    let tags = entry.releases.iter().map(|release| &release.tag);
    entry.floating = tags.filter(|tag| !entry.floated_over(tag).is_empty()).cloned().collect();
    entry.releases.retain(|release| entry.floating.iter().all(|tag| tag.name != release.tag.name));
    Ok(())
}

/// The project that a tag of this name on this commit belongs to. The pattern comes from the
/// anchor that a decision names, so that a tag stays a release whatever becomes of other tags.
/// The commit's own pattern counts too, once that is signed off.
pub fn release_of(history: &History, entry: &Entry, tag: &str) -> Result<Option<TaggedProject>> {
    let taken_by = |name: &ProjectName, pattern: &TagPattern| {
        let is_release = || history.is_release(pattern, tag, entry.commit);
        pattern.matches(tag).then(|| TaggedProject {
            name: name.clone(),
            pattern: pattern.clone(),
            is_release: is_release(),
        })
    };
    if entry.is_old {
        let judged_at = history.roots().next().or(history.snapshot.viewpoint.subject).unwrap_or(entry.commit);
        let settings = history.source().settings(judged_at)?;
        let mut names = [&None].into_iter().chain(settings.projects.keys());
        return Ok(names.find_map(|name| taken_by(name, settings.tag_pattern(name))));
    }
    let Some(shared) = terms::expected(history, entry.commit, &None)? else { return Ok(None) };
    let of_anchor = history.source().settings(shared.anchor)?;
    let names: BTreeSet<_> = entry.settings.projects.keys().chain(of_anchor.projects.keys()).chain([&None]).collect();
    for &name in &names {
        let expected =
            if name.is_none() { Some(shared.clone()) } else { terms::expected(history, entry.commit, name)? };
        let decisions = entry.lineage(name).flat_map(|each| each.decisions_of(name));
        let mut patterns =
            expected.iter().map(|terms| &terms.tags).chain(decisions.map(|decision| &decision.terms.tags));
        if let Some(found) = patterns.find_map(|pattern| taken_by(name, pattern)) {
            return Ok(Some(found));
        }
    }
    let is_signed_off = |name: &&ProjectName| entry.vouching(name).iter().any(|decision| decision.is_signed_off());
    Ok(names.into_iter().filter(is_signed_off).find_map(|name| taken_by(name, entry.settings.tag_pattern(name))))
}
