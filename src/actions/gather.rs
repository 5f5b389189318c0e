//! Reads the evidence of the working tree as it is, with no need for history.

use super::workspace::Workspace;
use crate::criteria::Criteria;
use crate::error::Result;
use crate::evidence::provenance::Provenance;
use crate::evidence::{EvidenceRole, Selection, Tree};
use crate::kinds::{Collected, Facts, Place};
use crate::provenance::{CheckedOut, Examiner};

/// The facts, where each of their files lies, and which code they are about.
pub struct Gathered {
    pub facts: Facts,
    pub places: Vec<Place>,
    pub provenance: Provenance,
}

/// `root` is what the evidence's paths start from, and `head` is `None` outside git.
pub(super) fn gather(
    workspace: &Workspace,
    criteria: &Criteria,
    selection: Selection,
    root: &std::path::Path,
    tree: &Tree,
    head: Option<CheckedOut>,
) -> Result<Gathered> {
    let keys = criteria.for_kinds();
    let given_packs = selection.packs.given.clone();
    let (mut facts, places) = Collected::read_within_limit(selection, &keys)?.into_facts(root, tree, &keys);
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
    let provenance = examiner.examine(&mut facts, &[])?;
    Ok(Gathered { facts, places, provenance })
}
