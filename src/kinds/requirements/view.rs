//! All that the gate on requirements may look at, and the matrix of requirements and tests.

use foldhash::HashMap;

use super::facts::Requirement;
use crate::kinds::shared::baseline::InBaseline;
use crate::kinds::tests::run::{ReportedTests, Run, Test};
use crate::kinds::tests::trace::Traced;
use crate::words::{fold, list};

/// The requirements, beside the tests that could verify them.
pub struct View<'a> {
    pub requirements: &'a [Requirement],
    pub run: &'a Run<'a>,
    /// Some of the list is missing or broken.
    pub is_partial: bool,
    pub baseline: InBaseline<'a, BaselineFacts<'a>>,
}

/// The baseline's requirements and tests.
pub struct BaselineFacts<'a> {
    pub requirements: &'a [Requirement],
    pub tests: ReportedTests<'a>,
}

/// A row for each requirement. An accepted failure is a failure here, because it shows nothing to be met.
pub fn matrix<'r>(requirements: impl Iterator<Item = &'r Requirement> + Clone, run: &Run) -> Vec<Traced> {
    let mut by_id: HashMap<&str, Vec<&Test>> =
        requirements.clone().flat_map(|each| &each.tests).map(|id| (id.as_str(), Vec::new())).collect();
    if !by_id.is_empty() {
        for test in run.with_manual() {
            if let Some(tests) = by_id.get_mut(test.id().as_str()) {
                tests.push(test);
            }
        }
    }
    let row = |requirement: &Requirement| {
        let tests = requirement.tests.iter().filter_map(|id| by_id.get(id.as_str())).flatten();
        Traced::of(&requirement.id, tests.copied(), run.reported.files)
    };
    requirements.map(row).collect()
}

impl View<'_> {
    /// A row for each requirement, with its tests in this run.
    pub fn matrix(&self) -> Vec<Traced> {
        matrix(self.requirements.iter(), self.run)
    }

    /// The requirements that the baseline had, and this list lacks.
    pub fn dropped(&self) -> Vec<&Requirement> {
        let InBaseline::Found { facts: earlier, .. } = &self.baseline else { return Vec::new() };
        let listed: foldhash::HashSet<_> = self.requirements.iter().map(|each| fold(&each.id)).collect();
        earlier.requirements.iter().filter(|each| !listed.contains(&fold(&each.id))).collect()
    }

    /// Names the requirements that were dropped since the baseline. `None` if none was, or the list is empty.
    pub fn note(&self) -> Option<String> {
        let InBaseline::Found { name, .. } = self.baseline else { return None };
        let dropped: Vec<_> = self.dropped().into_iter().map(|each| &each.id).collect();
        let is_worth_saying = !dropped.is_empty() && !self.requirements.is_empty();
        is_worth_saying.then(|| format!("Requirements dropped since {name}: {}", list(dropped)))
    }
}
