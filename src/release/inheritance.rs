//! When a version bump rests on the decision of the commit before it.

use super::history::History;
use super::obstacle::Obstacle;
use super::source::HistorySource;
use crate::bump::{BumpFault, BumpFaultCause, BumpFiles, BumpedFile, FileKind};
use crate::error::Result;
use crate::repo::Id;
use crate::terms::ProjectName;
use crate::versions::{Version, VersionOrder};

/// What lies between a commit and the decision that it inherits.
#[derive(Debug, Clone)]
pub struct Inherited {
    /// The commit that was decided.
    pub from: Id,
    /// The files that the bumps changed, oldest first.
    pub files: Vec<BumpedFile>,
}

impl Inherited {
    /// The refusal for a bump that changed some other number than the version.
    ///
    /// Where no manifest confirms them, the numbers that moved must lead, one after the other, to the release's
    /// own. This stops a changed limit or dependency from shipping untested, as if it were the version.
    pub(super) fn version_obstacle(&self, version: Option<&VersionOrder>) -> Option<Obstacle> {
        let mut wanted = version.map(|version| version.numbers.clone());
        let numbers = |text: &str| Version::parse(text).map(|version| VersionOrder::new("", version.numbers).numbers);
        for file in self.files.iter().rev().filter(|file| file.is_unconfirmed) {
            let (from, to) = file.versions.as_ref()?;
            if wanted.is_some() && numbers(to) != wanted {
                let fault = BumpFault::of_file(&file.path, BumpFaultCause::NotTheVersion(to.clone()));
                return Some(Obstacle::NotABump { parent: self.from, fault });
            }
            wanted = numbers(from);
        }
        None
    }
}

/// Reads each commit of `lineage` down to the one that was decided. It gives nothing for a decision
/// of the commit's own. The inner error is the first commit that is no bump.
pub fn inherit(
    source: &dyn HistorySource,
    lineage: &[Id],
    decided: Id,
    listed: &BumpFiles,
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
pub(super) fn why_not_a_bump(history: &History, commit: Id, project: &ProjectName) -> Result<Option<Obstacle>> {
    let listed = history.terms().bump_files(project);
    let Some(parent) = history.graph.only_parent(commit) else { return Ok(None) };
    if history.deciding(parent, project)?.ruling(project).is_none() {
        return Ok(None);
    }
    let changed = history.source.changed_paths(parent, commit)?;
    let holds_version = |path: &String| matches!(listed.kind_of(path), Some(FileKind::Manifest(_) | FileKind::Text));
    if !changed.iter().any(holds_version) {
        // It may move the version in files that nobody has listed.
        let with_all = history.source.bump(parent, commit, &BumpFiles::new(&["**".into()]))?;
        if !with_all.is_ok_and(|files| files.iter().any(|file| file.versions.is_some())) {
            return Ok(None);
        }
    }
    let fault = history.source.bump(parent, commit, &listed)?.err();
    Ok(fault.map(|fault| Obstacle::NotABump { parent, fault }))
}
