//! Which kinds of evidence and which risks a change calls for, and why.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::clues::{Clues, of_path_pattern};
use crate::criteria::{self, Criteria};
use crate::evidence::EvidenceRole;
use crate::kinds::shared::changes::{Changes, Need};
use crate::kinds::shared::declaration::EvidenceNeeded;
use crate::kinds::tests::keys::Risk;
use crate::kinds::{Facts, named_evidence};
use crate::patterns::PathPatterns;
use crate::repo::Change;

/// The kinds of evidence and the risks that the criteria list, and whether this change calls for each.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Plan {
    pub evidence: Vec<Need>,
    pub risks: Vec<Need>,
}

/// The changes that belong to the project.
pub fn own_changes<'a>(criteria: &Criteria, changes: &'a Changes) -> Vec<&'a Change> {
    let project = PathPatterns::new(&criteria.paths);
    let is_own = |path: &str| !criteria::is_settings_file(path) && (criteria.paths.is_empty() || project.matches(path));
    changes.triggering().iter().filter(|change| change.paths().any(is_own)).collect()
}

/// The evidence that a name in `evidence.kinds` or `evidence.triggers` stands for.
/// Loading the criteria refuses a name that is not known.
pub(super) fn reads_of(name: &str) -> EvidenceNeeded {
    named_evidence().find(|reads| reads.name() == name).unwrap_or(EvidenceNeeded::any(EvidenceRole::FINDINGS))
}

/// For each risk, at least all the paths that one of its patterns matches.
fn candidate_paths<'p>(risks: &[Risk], paths: &[&'p str]) -> Vec<Vec<&'p str>> {
    let numbered =
        risks.iter().enumerate().flat_map(|(number, risk)| risk.paths.iter().map(move |each| (number, each)));
    let clues = Clues::new(numbered.map(|(number, pattern)| (number, of_path_pattern(pattern))));
    let mut by_risk = vec![Vec::new(); risks.len()];
    for &path in paths.iter().take_while(|_| !risks.is_empty()) {
        clues.candidates([path]).into_iter().for_each(|number| by_risk[number].push(path));
    }
    by_risk
}

impl Plan {
    /// Works out what the changes call for. Without `facts`, it does not say which kinds are present.
    pub fn new(criteria: &Criteria, changes: &Changes, facts: Option<&Facts>) -> Self {
        let are_known = *changes != Changes::Unknown;
        let own: Vec<_> = own_changes(criteria, changes).into_iter().flat_map(Change::paths).collect();
        let evidence = &criteria.evidence;
        let kinds: BTreeSet<_> = evidence.kinds.iter().chain(evidence.triggers.keys()).collect();
        let kind = |kind: &String| {
            let is_always_needed = evidence.kinds.contains(kind);
            let triggers = evidence.triggers.get(kind).map_or(&[][..], Vec::as_slice);
            let present = facts.map(|facts| reads_of(kind).among(&facts.files).next().is_some());
            Need { present, ..Need::new(kind, is_always_needed, triggers, &own, are_known) }
        };
        let risk = |(risk, paths): (&Risk, Vec<&str>)| Need::new(&risk.id, risk.always, &risk.paths, &paths, are_known);
        let risks = criteria.risks.iter().zip(candidate_paths(&criteria.risks, &own)).map(risk).collect();
        Self { evidence: kinds.into_iter().map(kind).collect(), risks }
    }

    /// Adds the evidence that gates read, which `evidence` need not list.
    pub fn with_implied(mut self, read: impl Iterator<Item = EvidenceNeeded>) -> Self {
        for reads in read {
            if self.evidence.iter().all(|need| need.name != reads.name()) {
                self.evidence.push(Need::new(reads.name(), true, &[], &[], true));
            }
        }
        self
    }

    /// Whether the kind has triggers, is not triggered, and is absent.
    pub fn excuses(&self, reads: EvidenceNeeded) -> bool {
        let need = |name: &str| self.evidence.iter().find(|need| need.name == name);
        need(reads.name()).or_else(|| need(reads.kind.0.name)).is_some_and(Need::is_excused)
    }

    /// False for a release that needed no tests or no coverage, such as one that only edits docs.
    pub fn is_measured(&self) -> bool {
        !self.excuses(EvidenceNeeded::any(EvidenceRole::JUNIT))
            && !self.excuses(EvidenceNeeded::any(EvidenceRole::COVERAGE))
    }

    pub(super) fn notes(&self) -> impl Iterator<Item = String> {
        self.evidence
            .iter()
            .filter(|need| need.is_excused())
            .map(|need| format!("Not tested: {}. No changed path calls for it.", need.name))
    }
}
