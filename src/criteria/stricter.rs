//! Which edits of the criteria are provably stricter, or cosmetic. Every other edit is looser.

use super::keys::Criteria;
use crate::evidence::EvidenceRole;
use crate::kinds::kind::Kind;
use crate::kinds::list::for_each_kind;
use crate::kinds::shared::direction::{
    Direction, holds_all, undo_if, undo_if_longer, undo_if_lower, undo_if_reordered,
};
use crate::kinds::tests::stricter::keeps_risks;
use crate::kinds::{ListedKind, named_evidence};

impl Criteria {
    /// These criteria with the `approvals`, `release` and `environments` of others. No branch has a say in those.
    pub fn governed_as(&self, other: &Self) -> Self {
        let (approvals, release) = (other.approvals.clone(), other.release.clone());
        Self { approvals, release, environments: other.environments.clone(), ..self.clone() }
    }

    /// Puts back each key that is no looser than before, but for `effects`, which takes the list of gates.
    pub fn undo_tightenings(&mut self, before: &Self) {
        // VEX statements may name the project by it.
        let name_is_read = !before.patterns(EvidenceRole::VEX).is_empty() && before.findings.products.is_empty();
        undo_if(!name_is_read, &mut self.name, &before.name);
        self.undo_wider_paths(before);
        self.undo_more_inputs(before);
        self.undo_more_evidence(before);

        self.undo_tightenings_of_kinds(&before.for_kinds());
        undo_if(keeps_risks(&self.risks, &before.risks), &mut self.risks, &before.risks);
        self.baseline.undo_tightenings(&before.baseline);
    }

    /// More paths set off more triggers and risks. They can also add well-covered changes to a share.
    fn undo_wider_paths(&mut self, before: &Self) {
        let is_wider = self.paths.is_empty() || (!before.paths.is_empty() && holds_all(&self.paths, &before.paths));
        undo_if(is_wider && !before.coverage.limits_changes(), &mut self.paths, &before.paths);
        undo_if_reordered(&mut self.paths, &before.paths);
    }

    fn undo_more_inputs(&mut self, before: &Self) {
        let (now, earlier) = (&mut self.inputs, &before.inputs);
        for_each_kind!(K => {
            for &role in K::ROLES {
                let direction = K::more_patterns(K::keys(&before.for_kinds()), role);
                now.set(role.name, direction.undone(now.list(role.name), earlier.list(role.name)));
            }
        });
        now.set_packs(Direction::Stricter.undone(now.packs(), earlier.packs()));
    }

    fn undo_more_evidence(&mut self, before: &Self) {
        undo_if(self.keeps_triggers(before), &mut self.evidence.triggers, &before.evidence.triggers);
        let (now, earlier) = (&mut self.evidence, &before.evidence);
        undo_if_longer(&mut now.required, &earlier.required);
        undo_if_longer(&mut now.kinds, &earlier.kinds);
        undo_if_lower(&mut now.max_age_hours, &earlier.max_age_hours);
    }

    /// A first trigger also excuses its kind whenever no path sets it off.
    fn keeps_triggers(&self, before: &Self) -> bool {
        let (now, earlier) = (&self.evidence.triggers, &before.evidence.triggers);
        let was_read = |name: &str| {
            let mut kinds = named_evidence().filter(|reads| reads.name() == name).map(|reads| reads.kind);
            kinds.any(|kind: EvidenceRole| !before.patterns(kind).is_empty())
        };
        now.keys().chain(earlier.keys()).all(|name| match (now.get(name), earlier.get(name)) {
            _ if self.evidence.kinds.contains(name) => true,
            (Some(paths), Some(paths_before)) => holds_all(paths, paths_before),
            (Some(_), None) => !was_read(name),
            (None, _) => false,
        })
    }
}
