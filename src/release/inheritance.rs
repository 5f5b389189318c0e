//! When a version bump rests on the decision of the commit before it.

use super::history::History;
use super::obstacle::Obstacle;
use super::source::Source;
use crate::bump::{Bumped, FileKind, Listed};
use crate::error::Result;
use crate::ledger::ProjectName;
use crate::repo::Id;

/// What lies between a commit and the decision that it inherits.
#[derive(Debug, Clone)]
pub struct Inherited {
    /// The commit that was decided.
    pub from: Id,
    /// Oldest first.
    pub files: Vec<Bumped>,
}

/// Reads each commit of `lineage` down to the one that was decided. It gives nothing for a decision
/// of the commit's own. The inner error is the first commit that is no bump.
pub fn inherit(
    source: &dyn Source,
    lineage: &[Id],
    decided: Id,
    listed: &Listed,
) -> Result<Result<Option<Inherited>, Obstacle>> {
    let Some(steps) = lineage.iter().position(|&commit| commit == decided) else { return Ok(Err(Obstacle::Unproved)) };
    let mut files = Vec::new();
    for pair in lineage[..=steps].windows(2).rev() {
        let (child, parent) = (pair[0], pair[1]);
        match source.bump(parent, child, listed)? {
            Ok(bumped) => files.extend(bumped),
            Err(fault) => return Ok(Err(Obstacle::NotABump { parent, fault })),
        }
    }
    Ok(Ok((steps > 0).then_some(Inherited { from: decided, files })))
}

/// Why a commit with no decision inherits none, if its parent has one and it looks meant as a bump.
pub(super) fn why_not(history: &History, commit: Id, project: &ProjectName) -> Result<Option<Obstacle>> {
    let listed = history.terms().bump_files(project);
    let Some(parent) = history.graph.only_parent(commit).filter(|_| !listed.is_empty()) else { return Ok(None) };
    let changed = history.source.changed_paths(parent, commit)?;
    let touches_manifest = changed.iter().any(|path| matches!(listed.kind_of(path), Some(FileKind::Manifest(_))));
    if !touches_manifest || history.deciding(parent, project)?.ruling(project).is_none() {
        return Ok(None);
    }
    let fault = history.source.bump(parent, commit, &listed)?.err();
    Ok(fault.map(|fault| Obstacle::NotABump { parent, fault }))
}
