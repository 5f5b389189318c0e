//! The release tags that do not verify, which a later release must answer for.

use super::assess::assess;
use super::assessment::{Assessment, Occasion};
use super::authority::Terms;
use super::entry::{Entry, Release};
use super::history::History;
use super::keys;
use super::last_release::Search;
use super::obstacle::Obstacle;
use super::passing::{Earlier, Reach, lost_terms, ungated_in_facts};
use super::settings::ProjectName;
use super::snapshot::version;
use crate::error::Result;
use crate::gates::{RELEASES_VERIFIED, Status};
use crate::record::statement::{NamedCommit, SeenAs};
use crate::repo::Id;

/// The code of a release that has a release record here, and no tag.
pub const TAG_MISSING: &str = "tag-missing";

/// A release before a commit that takes a person to go past.
#[derive(Debug, Clone)]
pub struct Ungated {
    pub tag: String,
    pub commit: Id,
    /// Its first obstacle's, or `tag-missing`.
    pub code: &'static str,
}

enum Reckoning {
    /// Whatever came before it has been answered for.
    Settled(String),
    Ungated(Vec<Ungated>),
    /// It is no release of this project, or it is withdrawn and was never gated.
    Void,
}

fn reckoning(history: &History, entry: &Entry, project: &ProjectName) -> Result<Reckoning> {
    let mut ungated = Vec::new();
    for Release { tag, .. } in entry.releases_of(project).into_iter().filter(|_| !entry.is_old) {
        let audit = assess(history, Release { tag: tag.clone(), project: project.clone() }.into(), Occasion::Check)?;
        if audit.is_otherwise_releasable() {
            return Ok(Reckoning::Settled(tag.name.clone()));
        }
        if audit.is_withdrawn() {
            return Ok(Reckoning::Void);
        }
        let code = audit.obstacles().first().map(Obstacle::code).unwrap_or_default();
        ungated.push(Ungated { tag: tag.name.clone(), commit: tag.commit, code });
    }
    Ok(if ungated.is_empty() { Reckoning::Void } else { Reckoning::Ungated(ungated) })
}

/// Those since the project's last verified release.
pub fn before(
    history: &History,
    commit: Id,
    project: &ProjectName,
    terms: &Terms,
    last_release: Option<&NamedCommit>,
) -> Result<Vec<Ungated>> {
    let graph = history.graph();
    let reckoning_at =
        |mark| history.entry(mark).map_or(Ok(Reckoning::Void), |entry| reckoning(history, &entry, project));
    let mut latest = Vec::new();
    graph.latest_marks(commit, |mark| match reckoning_at(mark) {
        Ok(Reckoning::Ungated(_) | Reckoning::Void) => false,
        Ok(Reckoning::Settled(name)) => {
            latest.push(Ok(NamedCommit { name, commit: mark }));
            true
        }
        Err(error) => {
            latest.push(Err(error));
            true
        }
    });
    let mut latest = latest.into_iter().collect::<Result<Vec<_>>>()?;
    latest.retain(|verified| !graph.is_before(verified.commit, terms.root));
    let verified = latest.iter().max_by_key(|verified| version(&verified.name)).map(|verified| verified.commit);
    let mut marks = graph.marks_between(verified.or(Some(terms.root)), commit);
    if verified.is_none() && graph.is_before(terms.root, commit) && !hides_nothing(history, project, terms)? {
        marks.push(terms.root);
    }
    marks.extend(last_release.map(|last| last.commit).filter(|&last| !graph.is_before(last, commit)));
    let mut ungated = Vec::new();
    for mark in marks {
        if let Reckoning::Ungated(tags) = reckoning_at(mark)? {
            ungated.extend(tags);
        }
    }
    ungated.extend(with_missing_tags(history, commit, project, terms, last_release)?);
    Ok(ungated)
}

/// A tag on the root that nothing precedes has no changes to hide, though it may hide a no-go.
fn hides_nothing(history: &History, project: &ProjectName, terms: &Terms) -> Result<bool> {
    let is_undecided = history.entry(terms.root).is_none_or(|entry| entry.decisions.is_empty());
    let search = Search { history, project, pattern: &terms.tags, accept: &|_, _| true };
    Ok(is_undecided && search.last_release(terms.root)?.is_none())
}

/// A release record whose tag is missing is never built on. Where that could matter, it takes a person.
fn with_missing_tags(
    history: &History,
    commit: Id,
    project: &ProjectName,
    terms: &Terms,
    last_release: Option<&NamedCommit>,
) -> Result<Vec<Ungated>> {
    let reach = Reach {
        anchor: terms.anchor,
        criteria_from: terms.criteria_from,
        last_release: last_release.map(|last| last.commit),
    };
    let own = history.source().settings(commit)?;
    let needs_baseline =
        own.valid_criteria(project).into_iter().chain(&terms.criteria).any(|loaded| loaded.criteria.needs_baseline());
    let matters = |earlier: &Earlier| {
        let is_measured =
            last_release.is_some_and(|last| history.graph().covers(commit, last.commit, earlier.entry.commit));
        let last_name = last_release.map(|last| last.name.as_str());
        lost_terms(history, terms, project, earlier, last_name).is_some()
            || (earlier.project == *project && (needs_baseline || !is_measured))
    };
    let missing = reach.untagged_outside(history, commit, project)?.into_iter().filter(matters);
    Ok(missing.map(|earlier| Ungated { tag: earlier.name, commit: earlier.entry.commit, code: TAG_MISSING }).collect())
}

/// The later release whose sign-offs named this tag as ungated. The audit then lists it apart.
pub fn acknowledged(history: &History, audit: &Assessment) -> Result<Option<String>> {
    let Some(tag) = audit.target.tag.as_ref().filter(|_| !audit.is_releasable()) else { return Ok(None) };
    for anchor in keys::anchors(history).filter(|anchor| anchor.release.project == audit.target.project) {
        let Some(entry) = history.entry(anchor.release.tag.commit) else { continue };
        for decision in entry.vouching(&audit.target.project) {
            let was_open =
                decision.body.open_gates().any(|gate| gate.id.is(&RELEASES_VERIFIED) && gate.status == Status::NotMet);
            if !was_open || decision.sign_offs.is_empty() {
                continue;
            }
            let is_named = match decision.body.format {
                1 => {
                    history.graph().is_before(tag.commit, entry.commit)
                        && ungated_in_facts(history, decision)?.contains(&tag.name)
                }
                _ => decision
                    .body
                    .saw
                    .earlier
                    .iter()
                    .any(|seen| (&seen.tag, seen.commit, seen.state) == (&tag.name, tag.commit, SeenAs::Ungated)),
            };
            if is_named {
                return Ok(Some(anchor.release.tag.name.clone()));
            }
        }
    }
    Ok(None)
}
