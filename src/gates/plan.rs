//! Which kinds of evidence and which risks a change calls for, and why.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Changes;
use crate::criteria::{self, Criteria, Input, catalog};
use crate::evidence::facts::{EvidenceFile, Facts};
use crate::patterns::PathPatterns;
use crate::repo::Change;

/// A change can touch thousands of paths, and the plan is stored in the record.
const KEPT_REASONS: usize = 50;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Plan {
    pub evidence: Vec<Need>,
    pub risks: Vec<Need>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Need {
    /// The kind of evidence, or the risk's id.
    pub name: String,
    /// `None` if the changes are not known.
    pub needed: Option<bool>,
    pub always: bool,
    /// The first of the changed paths that call for it.
    pub reasons: Vec<Reason>,
    pub more_reasons: usize,
    /// Whether evidence of this kind was given, where that is known.
    pub present: Option<bool>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Reason {
    pub path: String,
    pub pattern: String,
}

/// The changes that belong to the project.
pub fn own_changes<'a>(criteria: &Criteria, changes: &'a Changes) -> Vec<&'a Change> {
    let project = PathPatterns::new(&criteria.paths);
    let is_own = |path: &str| !criteria::is_own_file(path) && (criteria.paths.is_empty() || project.matches(path));
    changes.triggering().iter().filter(|change| change.paths().any(is_own)).collect()
}

pub fn input_of(kind: &str) -> Input {
    Input::REPORTS.into_iter().find(|input| input.name() == kind).unwrap_or(Input::Findings)
}

pub fn files_of_kind<'a>(facts: &'a Facts, kind: &'a str) -> impl Iterator<Item = &'a EvidenceFile> {
    let input = input_of(kind);
    facts.reports_of(input).filter(move |file| input.name() == kind || file.kind == kind)
}

impl Need {
    fn new(name: &str, always: bool, patterns: &[String], changes: &[&Change], are_known: bool) -> Self {
        let patterns = PathPatterns::new(patterns);
        let paths = changes.iter().flat_map(|change| change.paths());
        let mut reasons: Vec<_> = paths
            .filter_map(|path| Some(Reason { path: path.to_owned(), pattern: patterns.find(path)?.to_owned() }))
            .collect();
        let more_reasons = reasons.len().saturating_sub(KEPT_REASONS);
        reasons.truncate(KEPT_REASONS);
        Self {
            name: name.to_owned(),
            needed: (always || are_known).then_some(always || !reasons.is_empty()),
            always,
            reasons,
            more_reasons,
            present: None,
        }
    }

    pub fn why(&self) -> Vec<String> {
        let reasons =
            self.reasons.iter().map(|reason| format!("{} changed, which matches {}", reason.path, reason.pattern));
        reasons
            .chain((self.more_reasons > 0).then(|| format!("and {} more changed paths", self.more_reasons)))
            .collect()
    }

    fn is_excused(&self) -> bool {
        self.needed == Some(false) && self.present == Some(false)
    }
}

impl Plan {
    pub fn new(criteria: &Criteria, changes: &Changes, facts: Option<&Facts>) -> Self {
        let (own, are_known) = (own_changes(criteria, changes), *changes != Changes::Unknown);
        let evidence = &criteria.evidence;
        let kinds: BTreeSet<_> = evidence.kinds.iter().chain(evidence.triggers.keys()).collect();
        let kind = |kind: &String| Need {
            present: facts.map(|facts| files_of_kind(facts, kind).next().is_some()),
            ..Need::new(
                kind,
                evidence.kinds.contains(kind),
                evidence.triggers.get(kind).map_or(&[], Vec::as_slice),
                &own,
                are_known,
            )
        };
        Self {
            evidence: kinds.into_iter().map(kind).collect(),
            risks: criteria
                .risks
                .iter()
                .map(|risk| Need::new(&risk.id, risk.always, &risk.paths, &own, are_known))
                .collect(),
        }
    }

    /// Adds the kinds that the stated gates read, which `evidence` need not list.
    pub fn with_implied(mut self, criteria: &Criteria) -> Self {
        let stated = catalog::stated(criteria);
        let reads = |keys: &[&str]| {
            stated.iter().any(|(id, key)| {
                criteria.effect(id) != criteria::Effect::Off && keys.iter().any(|start| key.starts_with(start))
            })
        };
        for (kind, keys) in [
            ("junit", &["tests.", "baseline.maxNew", "baseline.maxMissing", "baseline.no"][..]),
            ("coverage", &["coverage.", "baseline.maxCoverage"]),
            ("defects", &["defects."]),
            ("sarif", &["findings."]),
        ] {
            if reads(keys) && self.evidence.iter().all(|need| need.name != kind) {
                self.evidence.push(Need::new(kind, true, &[], &[], true));
            }
        }
        self
    }

    /// Whether the kind has triggers, is not triggered, and is absent.
    pub fn excuses(&self, kind: &str) -> bool {
        let need = |name: &str| self.evidence.iter().find(|need| need.name == name);
        need(kind).or_else(|| need(input_of(kind).name())).is_some_and(Need::is_excused)
    }

    /// False for a release that needed no tests or no coverage, such as one that only edits docs.
    pub fn is_measured(&self) -> bool {
        !self.excuses("junit") && !self.excuses("coverage")
    }

    pub(super) fn notes(&self) -> impl Iterator<Item = String> {
        self.evidence
            .iter()
            .filter(|need| need.is_excused())
            .map(|need| format!("Not tested: {}. No changed path calls for it.", need.name))
    }
}
