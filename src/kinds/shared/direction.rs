//! The directions in which a key of the criteria gets stricter.
//!
//! Each function puts the earlier value back if the edit is provably no looser. Whatever still
//! differs afterwards is looser, so a key that declares no direction can never slip through.
//! Ledgers are folded by these rules, so none may change within a format.

use super::keys::folded_or;

/// Puts the earlier value back if the caller has found the edit to be no looser.
pub fn undo_if<T: Clone>(is_no_looser: bool, now: &mut T, before: &T) {
    if is_no_looser {
        now.clone_from(before);
    }
}

/// Whether a limit that must be reached is no lower. No limit is the lowest of all.
pub fn is_no_lower<T: PartialOrd>(now: &Option<T>, before: &Option<T>) -> bool {
    now >= before
}

/// Whether a limit that may not be passed is no higher. No limit is the highest of all.
pub fn is_no_higher<T: PartialOrd>(now: &Option<T>, before: &Option<T>) -> bool {
    match (now, before) {
        (_, None) => true,
        (None, Some(_)) => false,
        (Some(now), Some(before)) => now <= before,
    }
}

/// Whether `whole` holds every item of `part`, in any order.
pub fn holds_all<T: Ord>(whole: &[T], part: &[T]) -> bool {
    let whole: std::collections::BTreeSet<_> = whole.iter().collect();
    part.iter().all(|item| whole.contains(item))
}

/// Undoes the raising of a limit that must be reached.
pub fn undo_if_higher<T: PartialOrd + Clone>(now: &mut Option<T>, before: &Option<T>) {
    undo_if(is_no_lower(now, before), now, before);
}

/// Undoes the lowering of a limit that may not be passed.
pub fn undo_if_lower<T: PartialOrd + Clone>(now: &mut Option<T>, before: &Option<T>) {
    undo_if(is_no_higher(now, before), now, before);
}

/// Undoes the edit of a list of demands, if it lost no item.
pub fn undo_if_longer(now: &mut Vec<String>, before: &Vec<String>) {
    undo_if(holds_all(now, before), now, before);
}

/// Undoes the edit of a list of excuses, if it gained no item.
pub fn undo_if_shorter(now: &mut Vec<String>, before: &Vec<String>) {
    undo_if(holds_all(before, now), now, before);
}

/// Undoes only a change of order. It is for a list that can flatter a share whether it gains or loses an item.
pub fn undo_if_reordered(now: &mut Vec<String>, before: &Vec<String>) {
    undo_if(holds_all(now, before) && holds_all(before, now), now, before);
}

/// Undoes the edit of a list of words that excuse, if it gained no word. A list that is not stated counts as `default`.
pub fn undo_if_fewer_words(now: &mut Option<Vec<String>>, before: &Option<Vec<String>>, default: &[&str]) {
    undo_if(holds_all(&folded_or(before, default), &folded_or(now, default)), now, before);
}

/// What one more item in a list does to a release.
#[derive(Clone, Copy)]
pub enum Direction {
    Stricter,
    Looser,
    Neither,
}

impl Direction {
    /// One more report is one more demand, unless it can make up for the others in a share.
    pub fn of_more(can_dilute: bool) -> Self {
        if can_dilute { Self::Neither } else { Self::Stricter }
    }

    /// The list as it was before, if the edit is provably no looser, and otherwise as it is now.
    pub fn undone(self, now: &[String], before: &[String]) -> Vec<String> {
        let undo = match self {
            Self::Stricter => undo_if_longer,
            Self::Looser => undo_if_shorter,
            Self::Neither => undo_if_reordered,
        };
        let mut list = now.to_vec();
        undo(&mut list, &before.to_vec());
        list
    }
}
