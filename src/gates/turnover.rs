//! What came and went between two decisions, by their stored facts.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::inputs::Inputs;
use super::scope::Scope;
use crate::evidence::EvidenceRole;
use crate::kinds::defects::kind::Defects;
use crate::kinds::findings::kind::Findings;
use crate::kinds::tests::facts::TestOutcome;

/// What came and went of one kind of thing, such as tests. Each list is sorted.
#[derive(Default, Serialize)]
pub struct CameAndWent {
    pub came: Vec<String>,
    pub went: Vec<String>,
}

/// What came and went, for each kind of evidence that both decisions read.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Turnover {
    pub tests: CameAndWent,
    pub failing_tests: CameAndWent,
    pub findings: CameAndWent,
    pub open_defects: CameAndWent,
    pub packages: CameAndWent,
}

impl CameAndWent {
    /// Each thing is known by its key, and shown by its value.
    fn between(then: &BTreeMap<String, String>, now: &BTreeMap<String, String>) -> Self {
        let only_in = |one: &BTreeMap<String, String>, other: &BTreeMap<String, String>| {
            one.iter().filter(|(key, _)| !other.contains_key(*key)).map(|(_, shown)| shown.clone()).collect()
        };
        Self { came: only_in(now, then), went: only_in(then, now) }
    }

    fn of_names(then: &BTreeSet<String>, now: &BTreeSet<String>) -> Self {
        Self { came: now.difference(then).cloned().collect(), went: then.difference(now).cloned().collect() }
    }
}

impl Turnover {
    /// Evidence that only one of them has says nothing about what came or went.
    pub fn between(then: &Inputs, now: &Inputs) -> Self {
        let both_read = |role| [then, now].iter().all(|inputs| inputs.facts.files.read_as(role).next().is_some());
        let (earlier, later) = (Scope::of(then), Scope::of(now));
        let names = |of: fn(&Scope) -> BTreeSet<String>| CameAndWent::of_names(&of(&earlier), &of(&later));
        let mut turnover = Self::default();
        if both_read(EvidenceRole::JUNIT) {
            turnover.tests = names(|scope| scope.run().all().map(|test| test.id()).collect());
            turnover.failing_tests = names(|scope| {
                scope.run().all().filter(|test| test.outcome == TestOutcome::Failed).map(|test| test.id()).collect()
            });
        }
        if both_read(EvidenceRole::FINDINGS) {
            let (came, went) = later.view::<Findings>().turnover(&earlier.view::<Findings>());
            turnover.findings = CameAndWent { came, went };
        }
        if both_read(EvidenceRole::DEFECTS) {
            let open = |scope: &Scope| {
                let view = scope.view::<Defects>();
                // Those with no id can be told apart only by what they say.
                let identity = |id: &str, words: &str| if id.is_empty() { words } else { id }.to_owned();
                view.open.iter().map(|each| (identity(&each.defect.id, &each.in_words()), each.in_words())).collect()
            };
            turnover.open_defects = CameAndWent::between(&open(&earlier), &open(&later));
        }
        if both_read(EvidenceRole::SBOM) {
            turnover.packages =
                names(|scope| scope.facts.packages.listed.iter().map(|each| each.url.clone()).collect());
        }
        turnover
    }
}
