//! Which edits of the criteria on tests are provably no looser.

use std::collections::BTreeMap;

use super::keys::{Accepted, Risk, Tests};
use crate::kinds::shared::direction::{holds_all, is_no_higher, undo_if, undo_if_higher, undo_if_lower};
use crate::percent::Percent;

impl Tests {
    /// Puts back each key that is no looser than before.
    pub fn undo_tightenings(&mut self, before: &Self) {
        undo_if_higher(&mut self.min_pass_rate, &before.min_pass_rate);
        undo_if_higher(&mut self.min_count, &before.min_count);
        undo_if_lower(&mut self.max_skipped_share, &before.max_skipped_share);
        undo_if_lower(&mut self.max_flaky, &before.max_flaky);
        undo_if(self.keeps_critical_suites(before), &mut self.critical_suites, &before.critical_suites);
        undo_if(self.keeps_clean_runs(before), &mut self.no_unexplained_failures, &before.no_unexplained_failures);
        undo_if(accepts_no_more(&self.accepted, &before.accepted), &mut self.accepted, &before.accepted);
    }

    /// Whether more passing tests could make up for a failing or a skipped one.
    pub fn can_be_diluted(&self) -> bool {
        self.min_pass_rate.is_some_and(|limit| limit < Percent::ALL) || allows_some(self.max_skipped_share)
    }

    fn keeps_critical_suites(&self, before: &Self) -> bool {
        let Some(before) = &before.critical_suites else { return true };
        let Some(now) = &self.critical_suites else { return false };
        holds_all(&now.suites, &before.suites) && now.max_failing <= before.max_failing
    }

    fn keeps_clean_runs(&self, before: &Self) -> bool {
        let Some(before) = &before.no_unexplained_failures else { return true };
        let Some(now) = &self.no_unexplained_failures else { return false };
        now.last_runs >= before.last_runs && holds_all(&before.explained, &now.explained)
    }
}

impl Risk {
    /// Whether more passing tests could make up for a skipped one.
    pub fn can_be_diluted(&self) -> bool {
        allows_some(self.max_skipped_share.or(Some(Percent::HALF)))
    }
}

fn allows_some(share: Option<Percent>) -> bool {
    share.is_some_and(|share| share > Percent::NONE)
}

fn accepts_no_more(now: &[Accepted], before: &[Accepted]) -> bool {
    let mut by_test = BTreeMap::<_, Vec<_>>::new();
    for accepted in before {
        by_test.entry(&accepted.test).or_default().push(accepted);
    }
    now.iter().all(|now| {
        let covers_it = |before: &&Accepted| {
            let covers_job = before.job.is_none() || before.job == now.job;
            covers_job && now.waiver().ends_no_later_than(before.waiver())
        };
        by_test.get(&now.test).is_some_and(|namesakes| namesakes.iter().any(covers_it))
    })
}

/// Whether every earlier risk still applies as often, and asks as much.
pub fn keeps_risks(now: &[Risk], before: &[Risk]) -> bool {
    let by_id: BTreeMap<_, _> = now.iter().map(|risk| (&risk.id, risk)).collect();
    before.iter().all(|before| {
        let Some(now) = by_id.get(&before.id) else { return false };
        let applies_as_often = now.always || (!before.always && holds_all(&now.paths, &before.paths));
        let skipped = |risk: &Risk| risk.max_skipped_share.or(Some(Percent::HALF));
        // The tests of one more pattern could make up for skipped ones.
        let dilutes = before.can_be_diluted() && !holds_all(&before.tests, &now.tests);
        let keeps_tests = holds_all(&now.tests, &before.tests);
        let allows_no_more_skips = is_no_higher(&skipped(now), &skipped(before));
        applies_as_often && keeps_tests && !dilutes && allows_no_more_skips
    })
}
