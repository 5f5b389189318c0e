//! Which edits of the criteria on findings are provably no looser.

use std::collections::BTreeMap;

use super::keys::{AcceptedFinding, CRITICAL_CONSUMERS, FindingLimits, Findings};
use crate::kinds::shared::direction::{holds_all, undo_if, undo_if_lower};
use crate::kinds::shared::keys::folded_or;

impl Findings {
    /// Puts back each key that is no looser than before.
    pub fn undo_tightenings(&mut self, before: &Self) {
        self.max.undo_tightenings(&before.max);
        self.max_new.undo_tightenings(&before.max_new);
        undo_if(accepts_no_more(&self.accepted, &before.accepted), &mut self.accepted, &before.accepted);
        // With no product, the project's name stands in.
        let names_fewer = !self.products.is_empty() && holds_all(&before.products, &self.products);
        undo_if(names_fewer, &mut self.products, &before.products);
        let critical = |keys: &Self| folded_or(&keys.critical_consumers, CRITICAL_CONSUMERS);
        let has_more_critical = holds_all(&critical(self), &critical(before));
        undo_if(has_more_critical, &mut self.critical_consumers, &before.critical_consumers);
    }
}

impl FindingLimits {
    fn undo_tightenings(&mut self, before: &Self) {
        undo_if_lower(&mut self.error, &before.error);
        undo_if_lower(&mut self.warning, &before.warning);
        undo_if_lower(&mut self.note, &before.note);
        undo_if_lower(&mut self.critical, &before.critical);
        undo_if_lower(&mut self.high, &before.high);
        undo_if_lower(&mut self.medium, &before.medium);
        undo_if_lower(&mut self.low, &before.low);
    }
}

fn accepts_no_more(now: &[AcceptedFinding], before: &[AcceptedFinding]) -> bool {
    let mut by_rule = BTreeMap::<_, Vec<_>>::new();
    for accepted in before {
        by_rule.entry((&accepted.rule, &accepted.path)).or_default().push(accepted.waiver());
    }
    now.iter().all(|now| {
        let here_or_anywhere = [&now.path, &None].into_iter().filter_map(|path| by_rule.get(&(&now.rule, path)));
        here_or_anywhere.flatten().any(|&before| now.waiver().ends_no_later_than(before))
    })
}
