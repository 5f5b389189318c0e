//! The days that an audit or a log is asked about.

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::Offset;

use crate::error::{Error, Result};

/// Whole days in UTC, with both ends included. An end that is not given is open.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Period {
    from: Option<Date>,
    to: Option<Date>,
}

impl Period {
    /// Fails if `from` is after `to`.
    pub fn new(from: Option<Date>, to: Option<Date>) -> Result<Self> {
        match from.zip(to) {
            Some((from, to)) if from > to => {
                Err(Error::new(format!("--from {from} is after --to {to}")).next("Swap the two."))
            }
            _ => Ok(Self { from, to }),
        }
    }

    /// Whether the moment falls on one of its days, in UTC.
    pub fn has(&self, time: Timestamp) -> bool {
        let day = Offset::UTC.to_datetime(time).date();
        self.from.is_none_or(|from| from <= day) && self.to.is_none_or(|to| day <= to)
    }

    /// The flags that ask for it, each with a space before it.
    pub fn as_flags(&self) -> String {
        let flag = |name: &str, day: Option<Date>| day.map(|day| format!(" --{name} {day}")).unwrap_or_default();
        flag("from", self.from) + &flag("to", self.to)
    }

    /// Such as "from 2027-01-01 to 2027-03-31". `None` if it is all of time.
    pub fn in_words(&self) -> Option<String> {
        match (self.from, self.to) {
            (Some(from), Some(to)) => Some(format!("from {from} to {to}")),
            (Some(from), None) => Some(format!("from {from} on")),
            (None, Some(to)) => Some(format!("up to {to}")),
            (None, None) => None,
        }
    }
}
