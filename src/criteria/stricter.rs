//! Which edits of the criteria are provably stricter, or cosmetic. Every other edit is looser.

use super::keys::Criteria;
use crate::evidence::EvidenceKind;
use crate::kinds::metrics::stricter::keeps_metrics;
use crate::kinds::named_evidence;
use crate::kinds::shared::direction::{higher, holds_all, longer, lower, reordered, shorter, undo_if};
use crate::kinds::tests::stricter::keeps_risks;
use crate::percent::Percent;

impl Criteria {
    /// These criteria with the `approvals` and `release` of others. No branch has a say in those two.
    pub fn governed_as(&self, other: &Self) -> Self {
        Self { approvals: other.approvals.clone(), release: other.release.clone(), ..self.clone() }
    }

    /// Puts back each key that is no looser than before, but for `effects`, which takes the list of gates.
    pub fn undo_tightenings(&mut self, before: &Self) {
        // VEX statements may name the project by it.
        let name_is_read = !before.inputs.vex.is_empty() && before.findings.products.is_empty();
        undo_if(!name_is_read, &mut self.name, &before.name);
        self.undo_wider_paths(before);
        self.undo_more_inputs(before);
        self.undo_more_evidence(before);

        self.tests.undo_tightenings(&before.tests);
        undo_if(keeps_risks(&self.risks, &before.risks), &mut self.risks, &before.risks);
        self.coverage.undo_tightenings(&before.coverage);
        undo_if(!before.limits_coverage(), &mut self.coverage, &before.coverage);
        self.defects.undo_tightenings(&before.defects);
        self.findings.undo_tightenings(&before.findings);
        undo_if(keeps_metrics(&self.metrics, &before.metrics), &mut self.metrics, &before.metrics);
        higher(&mut self.requirements.min_verified, &before.requirements.min_verified);
        undo_if(before.requirements.min_verified.is_none(), &mut self.requirements, &before.requirements);
        self.baseline.undo_tightenings(&before.baseline);
    }

    fn limits_coverage(&self) -> bool {
        self.coverage.has_limits() || self.baseline.max_coverage_drop.is_some()
    }

    /// More paths set off more triggers and risks. They can also add well-covered changes to a share.
    fn undo_wider_paths(&mut self, before: &Self) {
        let is_wider = self.paths.is_empty() || (!before.paths.is_empty() && holds_all(&self.paths, &before.paths));
        undo_if(is_wider && !before.coverage.limits_changes(), &mut self.paths, &before.paths);
        reordered(&mut self.paths, &before.paths);
    }

    /// One more report is one more demand, unless it can make up for the others in a share.
    fn undo_more_inputs(&mut self, before: &Self) {
        let (now, earlier) = (&mut self.inputs, &before.inputs);
        let more_unless = |can_dilute: bool, now: &mut Vec<String>, earlier: &Vec<String>| match can_dilute {
            true => reordered(now, earlier),
            false => longer(now, earlier),
        };
        let dilutes_tests = before.tests.can_be_diluted() || before.risks.iter().any(|risk| risk.can_be_diluted());
        let dilutes_requirements = before.requirements.min_verified.is_some_and(|limit| limit < Percent::ALL);
        more_unless(dilutes_tests, &mut now.junit, &earlier.junit);
        more_unless(before.limits_coverage(), &mut now.coverage, &earlier.coverage);
        more_unless(dilutes_requirements, &mut now.requirements, &earlier.requirements);
        longer(&mut now.defects, &earlier.defects);
        longer(&mut now.findings, &earlier.findings);
        longer(&mut now.packs, &earlier.packs);
        shorter(&mut now.vex, &earlier.vex);
    }

    fn undo_more_evidence(&mut self, before: &Self) {
        undo_if(self.keeps_triggers(before), &mut self.evidence.triggers, &before.evidence.triggers);
        let (now, earlier) = (&mut self.evidence, &before.evidence);
        longer(&mut now.required, &earlier.required);
        longer(&mut now.kinds, &earlier.kinds);
        lower(&mut now.max_age_hours, &earlier.max_age_hours);
    }

    /// A first trigger also excuses its kind whenever no path sets it off.
    fn keeps_triggers(&self, before: &Self) -> bool {
        let (now, earlier) = (&self.evidence.triggers, &before.evidence.triggers);
        let was_read = |name: &str| {
            let mut kinds = named_evidence().filter(|reads| reads.name() == name).map(|reads| reads.kind);
            kinds.any(|kind: EvidenceKind| !before.patterns(kind).is_empty())
        };
        now.keys().chain(earlier.keys()).all(|name| match (now.get(name), earlier.get(name)) {
            _ if self.evidence.kinds.contains(name) => true,
            (Some(paths), Some(paths_before)) => holds_all(paths, paths_before),
            (Some(_), None) => !was_read(name),
            (None, _) => false,
        })
    }
}
