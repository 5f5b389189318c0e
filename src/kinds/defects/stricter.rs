//! Which edits of the criteria on defects are provably no looser.

use std::collections::BTreeMap;

use super::keys::{CLOSED_STATUSES, Defects, OTHER_SEVERITIES};
use crate::kinds::shared::direction::{holds_all, undo_if, undo_if_fewer_words, undo_if_lower};
use crate::kinds::shared::keys::folded_or;
use crate::kinds::shared::waiver::accept_no_more;
use crate::words::fold;

impl Defects {
    /// Puts back each key that is no looser than before.
    pub fn undo_tightenings(&mut self, before: &Self) {
        undo_if(self.keeps_severities(before), &mut self.max_open, &before.max_open);
        undo_if(self.reads_no_fewer_rows(before), &mut self.only, &before.only);
        let accepts_no_more = accept_no_more(&self.accepted, &before.accepted, |each| (&each.id, each.waiver()));
        undo_if(accepts_no_more, &mut self.accepted, &before.accepted);
        undo_if_lower(&mut self.max_open_total, &before.max_open_total);
        undo_if_lower(&mut self.max_age_hours, &before.max_age_hours);
        undo_if_fewer_words(&mut self.closed_statuses, &before.closed_statuses, CLOSED_STATUSES);
        undo_if_fewer_words(&mut self.other_severities, &before.other_severities, OTHER_SEVERITIES);
        undo_if(before.max_open.is_empty(), &mut self.other_severities, &before.other_severities);
        undo_if(!before.has_limits(), self, before);
    }

    fn has_limits(&self) -> bool {
        !self.max_open.is_empty() || self.max_open_total.is_some() || self.max_age_hours.is_some()
    }

    /// A defect of an unknown severity needs a person. So a first limit above 0 on one lets defects through.
    fn keeps_severities(&self, before: &Self) -> bool {
        let limits = |keys: &Self| -> BTreeMap<_, _> {
            keys.max_open.iter().map(|(severity, &most)| (fold(severity), most)).collect()
        };
        let (now, earlier) = (limits(self), limits(before));
        let unlimited = folded_or(&before.other_severities, OTHER_SEVERITIES);
        let is_no_looser = |(severity, &most): (&String, &u64)| match earlier.get(severity) {
            Some(&most_before) => most <= most_before,
            None => most == 0 || earlier.is_empty() || unlimited.contains(severity),
        };
        earlier.keys().all(|severity| now.contains_key(severity)) && now.iter().all(is_no_looser)
    }

    fn reads_no_fewer_rows(&self, before: &Self) -> bool {
        self.only.iter().all(|(column, now)| before.only.get(column).is_some_and(|before| holds_all(now, before)))
    }
}
