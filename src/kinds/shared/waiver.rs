//! What accepted failures and accepted findings have in common.

use jiff::Timestamp;
use jiff::tz::Offset;

use super::direction::is_no_higher;
use crate::words::parse_day;

/// Why something is accepted, and for how long.
#[derive(Clone, Copy)]
pub struct Waiver<'a> {
    pub ticket: &'a str,
    pub reason: &'a str,
    pub until: Option<&'a str>,
}

impl Waiver<'_> {
    /// Whether its last day, in UTC, is over. One with no date never expires.
    pub fn is_expired(self, now: Timestamp) -> bool {
        self.until.and_then(parse_day).is_some_and(|last_day| Offset::UTC.to_datetime(now).date() > last_day)
    }

    /// One with no date ends last.
    pub fn ends_no_later_than(self, other: Waiver) -> bool {
        is_no_higher(&self.until.and_then(parse_day), &other.until.and_then(parse_day))
    }

    /// `entry` opens the sentence. `matched` is `None` if the entry matches no `thing`.
    pub fn note(self, entry: &str, matched: Option<String>, thing: &str, now: Timestamp) -> String {
        let until = self.until.and_then(parse_day).map(|day| format!(", until {day}")).unwrap_or_default();
        let entry = format!("{entry} ({}: {}{until})", self.ticket, self.reason);
        match matched {
            None => format!("{entry} matches no {thing}. Remove it from the criteria."),
            Some(matched) if self.is_expired(now) => format!("{entry} has expired, so it counts again: {matched}"),
            Some(matched) => format!("{entry}: {matched}"),
        }
    }
}
