//! The inputs as one set of criteria sees them, and what each kind's gates are shown of that.

use std::cell::OnceCell;
use std::collections::BTreeSet;

use super::inputs::{Baseline, Inputs};
use super::plan::{Plan, own_changes};
use crate::criteria::{self, Criteria};
use crate::digest::Digest;
use crate::evidence::EvidenceKind;
use crate::evidence::facts::Absent;
use crate::kinds::findings::view::SARIF;
use crate::kinds::shared::baseline::Against;
use crate::kinds::shared::declaration::Reads;
use crate::kinds::tests::run::Run;
use crate::kinds::tests::view::GivenHistory;
use crate::kinds::{Facts, coverage, defects, findings, k11, metrics, requirements, tests};
use crate::patterns::name_matches;
use crate::repo::Change;

/// The criteria are the commit's own, or its anchor's.
pub struct Scope<'a> {
    pub inputs: &'a Inputs,
    pub criteria: &'a Criteria,
    pub facts: &'a Facts,
    /// What these criteria name and is not there.
    pub absent: &'a [Absent],
    pub run: Run<'a>,
    pub plan: Plan,
    own_changes: Vec<&'a Change>,
    /// The VEX statements that are to count for nothing.
    pub ignored_statements: BTreeSet<Digest>,
}

impl<'a> Scope<'a> {
    /// Under the commit's own criteria.
    pub fn of(inputs: &'a Inputs) -> Self {
        Self::under(inputs, &inputs.criteria, &inputs.facts.absent)
    }

    /// The same evidence under other criteria, such as the anchor's. `absent` is what those miss.
    pub fn under(inputs: &'a Inputs, criteria: &'a Criteria, absent: &'a [Absent]) -> Self {
        let facts = &*inputs.facts;
        Self {
            inputs,
            criteria,
            facts,
            absent,
            run: Run::of(facts.reported_tests(), &criteria.tests, inputs.now),
            plan: Plan::new(criteria, &inputs.changes, Some(facts)),
            own_changes: own_changes(criteria, &inputs.changes),
            ignored_statements: BTreeSet::new(),
        }
    }

    fn baseline<T>(&self, part: impl FnOnce(&'a Facts) -> T) -> Against<'a, T> {
        match &self.inputs.earlier.baseline {
            Baseline::Missing => Against::Missing,
            Baseline::NoneExpected => Against::NoneExpected,
            Baseline::Found { name, facts, .. } => Against::Found { name, facts: part(facts) },
        }
    }

    /// This run, with the earlier runs, the baseline's tests and the risks.
    pub fn tests(&self) -> tests::view::View<'_> {
        let kind = EvidenceKind::History;
        let has_history = self.facts.files.picked_as(kind).next().is_some() || !self.unmatched(kind).is_empty();
        let history = GivenHistory { runs: &self.facts.history, is_partial: self.is_partial(Reads::any(kind)) };
        tests::view::View {
            keys: &self.criteria.tests,
            files: &self.facts.files,
            run: &self.run,
            history: has_history.then_some(history),
            earlier_runs: &self.inputs.earlier.runs,
            baseline: self.baseline(Facts::reported_tests),
            risks: &self.plan.risks,
            now: self.inputs.now,
        }
    }

    /// This run's and the baseline's, with the changed lines.
    pub fn coverage(&self) -> coverage::view::View<'_> {
        coverage::view::View {
            keys: &self.criteria.coverage,
            files: &self.facts.files,
            covered: &self.facts.coverage,
            baseline: self.baseline(|facts| facts.coverage.as_slice()),
            changes: &self.inputs.changes,
            own_changes: &self.own_changes,
            is_setting: criteria::is_own_file,
        }
    }

    /// The exports, and the time of the check. Defects have no baseline.
    pub fn defects(&self) -> defects::view::View<'_> {
        defects::view::View::new(&self.criteria.defects, &self.facts.files, &self.facts.defects, self.inputs.now)
    }

    /// This scan and the baseline's, with the VEX statements that are to count for nothing.
    pub fn findings(&self) -> findings::view::View<'_> {
        findings::view::View {
            keys: &self.criteria.findings,
            files: &self.facts.files,
            findings: &self.facts.findings,
            scanned: &self.facts.scanned,
            baseline: self.baseline(|facts| &facts.scanned),
            changes: self.inputs.changes.files(),
            ignored_statements: &self.ignored_statements,
            now: self.inputs.now,
            comparison: OnceCell::new(),
        }
    }

    /// The measured values, and the baseline's.
    pub fn metrics(&self) -> metrics::gates::View<'_> {
        let baseline = self.baseline(|facts| facts.metrics.as_slice());
        metrics::gates::View { keys: &self.criteria.metrics, measured: &self.facts.metrics, baseline }
    }

    /// The list and the tests that may verify it, now and in the baseline.
    pub fn requirements(&self) -> requirements::view::View<'_> {
        let earlier = |facts: &'a Facts| requirements::view::Earlier {
            requirements: &facts.requirements,
            tests: facts.reported_tests(),
        };
        requirements::view::View {
            requirements: &self.facts.requirements,
            run: &self.run,
            is_partial: self.is_partial(Reads::any(EvidenceKind::Requirements)),
            baseline: self.baseline(earlier),
        }
    }

    /// Whether some of this evidence is missing or broken.
    pub fn is_partial(&self, reads: Reads) -> bool {
        let mut files = self.facts.files.picked_as(reads.kind);
        let may_be_it =
            |absent: &&Absent| absent.format.as_deref().zip(reads.format).is_none_or(|(its, own)| its == own);
        self.unmatched(reads.kind).iter().any(may_be_it)
            || files.any(|file| file.problem.is_some() && file.read_as.is_none_or(|read_as| read_as == reads.kind))
            || (reads.kind != EvidenceKind::History && self.missing_jobs().next().is_some())
    }

    /// Those of `inputs.packs` that have no pack.
    pub(super) fn missing_jobs(&self) -> impl Iterator<Item = &String> {
        let given = &self.inputs.provenance.jobs;
        self.criteria.inputs.packs.iter().filter(|wanted| !given.iter().any(|job| name_matches(wanted, job)))
    }

    /// The patterns that match nothing, less those for kinds that this change does not call for.
    pub(super) fn unmatched(&self, kind: EvidenceKind) -> Vec<&'a Absent> {
        if self.plan.excuses(Reads::any(kind)) {
            return Vec::new();
        }
        let mut unmatched: Vec<_> = self.absent.iter().filter(|absent| absent.input == kind).collect();
        if kind == EvidenceKind::Findings {
            // No file says what such a pattern was for. Its words may; if they do not, each excused
            // kind accounts for one pattern, unless that pattern could be a scanner's.
            let excused = k11::rules::reports().chain([SARIF]).filter(|&report| self.plan.excuses(report)).count();
            let may_be_scan = self.criteria.findings.has_limits() && !self.plan.excuses(SARIF);
            let others = unmatched.iter().filter(|absent| k11::rules::named_in(&absent.pattern) != Some(SARIF)).count();
            let are_unnamed_excused = !may_be_scan && others <= excused;
            unmatched.retain(|absent| {
                !k11::rules::named_in(&absent.pattern).map_or(are_unnamed_excused, |report| self.plan.excuses(report))
            });
        }
        unmatched
    }
}
