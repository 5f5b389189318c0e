//! The ticket, reason and last day that come with anything the criteria accept, such as a failing test.

use jiff::Timestamp;
use jiff::tz::Offset;

use super::direction::is_no_higher;
use super::note::AuditNote;
use crate::words::parse_day;

/// Why something is accepted, and for how long.
#[derive(Clone, Copy)]
pub struct Waiver<'a> {
    /// A defect is its own ticket, and a package has none.
    pub ticket: Option<&'a str>,
    pub reason: &'a str,
    pub until: Option<&'a str>,
}

impl Waiver<'_> {
    /// Whether its last day, in UTC, is over. One with no date never expires.
    pub fn is_expired(self, now: Timestamp) -> bool {
        self.until.and_then(parse_day).is_some_and(|last_day| Offset::UTC.to_datetime(now).date() > last_day)
    }

    /// Whether it expires no later than `other`. A waiver with no date ends last.
    pub fn ends_no_later_than(self, other: Waiver) -> bool {
        is_no_higher(&self.until.and_then(parse_day), &other.until.and_then(parse_day))
    }

    /// Says whether the waiver is in force, has expired or matches nothing.
    ///
    /// `entry` opens the sentence. `matched` lists what the entry matches, and is `None` if that is no `thing`.
    pub fn note(self, entry: &str, matched: Option<String>, thing: &str, now: Timestamp) -> AuditNote {
        let until = self.until.and_then(parse_day).map(|day| format!(", until {day}")).unwrap_or_default();
        let ticket = self.ticket.map(|ticket| format!("{ticket}: ")).unwrap_or_default();
        let entry = format!("{entry} ({ticket}{}{until})", self.reason);
        match matched {
            None => format!("{entry} matches no {thing}. Remove it from the criteria.").into(),
            Some(matched) if self.is_expired(now) => {
                format!("{entry} has expired, so it counts again: {matched}").into()
            }
            Some(matched) => AuditNote { text: format!("{entry}: {matched}"), is_of_waiver: true },
        }
    }
}

/// Whether each of `now` was accepted before, and for no less time. `parts` gives what an entry is about.
pub fn accept_no_more<T>(now: &[T], before: &[T], parts: impl Fn(&T) -> (&String, Waiver)) -> bool {
    let mut earlier = foldhash::HashMap::<_, Vec<_>>::default();
    for (subject, waiver) in before.iter().map(&parts) {
        earlier.entry(subject).or_default().push(waiver);
    }
    now.iter().map(&parts).all(|(subject, waiver)| {
        earlier.get(subject).into_iter().flatten().any(|&then| waiver.ends_no_later_than(then))
    })
}
