//! Joins the reports that were read into facts, and finds out which code they are about. It needs no history.

use super::workspace::Workspace;
use crate::criteria::Criteria;
use crate::error::Result;
use crate::evidence::provenance::Provenance;
use crate::evidence::{EvidenceRole, Tree};
use crate::kinds::{Collected, Facts, FileLocation};
use crate::provenance::{Artifact, CheckedOut, Examiner};

/// The facts, where each of their files lies, and which code they are about.
pub struct Gathered {
    pub facts: Facts,
    pub places: Vec<FileLocation>,
    pub provenance: Provenance,
}

/// `root` is what the evidence's paths start from, and `head` is `None` outside git.
pub(super) fn gather(
    workspace: &Workspace,
    criteria: &Criteria,
    collected: Collected,
    root: &std::path::Path,
    tree: &Tree,
    head: Option<CheckedOut>,
    artifacts: &[Artifact],
) -> Result<Gathered> {
    let given_packs = collected.given_packs.clone();
    let (mut facts, places) = collected.into_facts(root, tree, &criteria.for_kinds());
    let named = &|| workspace.named_by_any_project(root, &[EvidenceRole::JUNIT, EvidenceRole::FINDINGS]);
    let examiner = Examiner {
        now: workspace.now,
        named,
        surroundings: &workspace.surroundings,
        criteria,
        root,
        tree,
        head,
        places: &places,
        given_packs: &given_packs,
    };
    let provenance = examiner.examine(&mut facts, artifacts)?;
    Ok(Gathered { facts, places, provenance })
}
