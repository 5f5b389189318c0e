//! The inputs as one set of criteria sees them, and what each kind's gates are shown of that.

use std::cell::OnceCell;
use std::collections::BTreeSet;

use super::inputs::{Baseline, Inputs};
use super::plan::{Plan, own_changes};
use crate::criteria::{self, Criteria};
use crate::digest::Digest;
use crate::evidence::EvidenceRole;
use crate::evidence::facts::Absent;
use crate::kinds::findings::view::SARIF;
use crate::kinds::kind::ViewContext;
use crate::kinds::shared::baseline::InBaseline;
use crate::kinds::shared::declaration::EvidenceNeeded;
use crate::kinds::tests::run::Run;
use crate::kinds::{Facts, ListedKind, k11};
use crate::patterns::name_matches;
use crate::repo::Change;

/// The inputs, judged by one set of criteria: the commit's own, or its anchor's.
pub struct Scope<'a> {
    pub inputs: &'a Inputs,
    pub criteria: &'a Criteria,
    pub facts: &'a Facts,
    /// What these criteria name and is not there.
    pub absent: &'a [Absent],
    /// It lists every test, so it is made only if something asks for it.
    run: OnceCell<Run<'a>>,
    pub plan: Plan,
    own_changes: Vec<&'a Change>,
    /// The VEX statements that are to count for nothing.
    pub ignored_statements: BTreeSet<Digest>,
}

impl<'a> Scope<'a> {
    /// The inputs under the commit's own criteria.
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
            run: OnceCell::new(),
            plan: Plan::new(criteria, &inputs.changes, Some(facts)),
            own_changes: own_changes(criteria, &inputs.changes),
            ignored_statements: BTreeSet::new(),
        }
    }

    /// The tests, as these criteria count them.
    pub fn run(&self) -> &Run<'a> {
        let Self { facts, criteria, inputs, .. } = *self;
        self.run
            .get_or_init(|| Run::of(facts.reported_tests(), &criteria.tests, inputs.now).with_risks(&criteria.risks))
    }

    /// What the kind's gates are shown.
    pub fn view<K: ListedKind>(&self) -> K::View<'_> {
        let baseline = match &self.inputs.earlier.baseline {
            Baseline::Missing => InBaseline::Missing,
            Baseline::NoneExpected => InBaseline::NoneExpected,
            Baseline::Found { name, facts, .. } => InBaseline::Found { name, facts: facts.seen_by::<K>() },
        };
        let context = ViewContext {
            now: self.inputs.now,
            changes: &self.inputs.changes,
            own_changes: &self.own_changes,
            is_setting: criteria::is_settings_file,
            run: self.run(),
            earlier_runs: &self.inputs.earlier.runs,
            risks: &self.plan.risks,
            ignored_statements: &self.ignored_statements,
            partial: K::ROLES.iter().copied().filter(|&role| self.is_partial(EvidenceNeeded::any(role))).collect(),
        };
        K::view(K::keys(&self.criteria.for_kinds()).own, self.facts.seen_by::<K>(), baseline, context)
    }

    /// The kind's headline figures.
    pub fn summary<K: ListedKind>(&self) -> K::Summary {
        K::summary(&self.view::<K>())
    }

    /// Whether some of this evidence is missing or broken.
    pub fn is_partial(&self, reads: EvidenceNeeded) -> bool {
        let may_be_it =
            |absent: &&Absent| absent.format.as_deref().zip(reads.format).is_none_or(|(its, own)| its == own);
        if self.unmatched(reads.kind).iter().any(may_be_it) {
            return true;
        }
        let mut broken = self.facts.files.picked_as(reads.kind).filter(|file| file.problem.is_some());
        if broken.any(|file| file.read_as.is_none_or(|read_as| read_as == reads.kind)) {
            return true;
        }
        // A pack that is missing could have held any of this run's reports.
        reads.kind != EvidenceRole::HISTORY && self.missing_jobs().next().is_some()
    }

    /// The jobs in `inputs.packs` that have no pack.
    pub(super) fn missing_jobs(&self) -> impl Iterator<Item = &String> {
        let given = &self.inputs.provenance.jobs;
        self.criteria.inputs.packs().iter().filter(|wanted| !given.iter().any(|job| name_matches(wanted, job)))
    }

    /// The patterns that match nothing, less those for kinds that this change does not call for.
    pub(super) fn unmatched(&self, kind: EvidenceRole) -> Vec<&'a Absent> {
        if self.plan.excuses(EvidenceNeeded::any(kind)) {
            return Vec::new();
        }
        let mut unmatched: Vec<_> = self.absent.iter().filter(|absent| absent.input == kind).collect();
        if kind == EvidenceRole::FINDINGS {
            // No file says what such a pattern was for. Its words may; if they do not, each excused
            // kind accounts for one pattern, unless that pattern could be a scanner's.
            let excused = k11::rules::reports().chain([SARIF]).filter(|&report| self.plan.excuses(report)).count();
            let may_be_scan = self.criteria.findings.has_limits() && !self.plan.excuses(SARIF);
            let others = unmatched.iter().filter(|absent| k11::rules::named_in(&absent.pattern) != Some(SARIF)).count();
            let are_unnamed_excused = !may_be_scan && others <= excused;
            unmatched.retain(|absent| match k11::rules::named_in(&absent.pattern) {
                Some(report) => !self.plan.excuses(report),
                None => !are_unnamed_excused,
            });
        }
        unmatched
    }
}
