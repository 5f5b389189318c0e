//! The headline figures of the requirements.

use super::view::View;
use crate::kinds::shared::keys::{HeadlineFigures, figures};

figures! {
    /// How many of the requirements have a passing test and no failing one.
    pub struct Requirements {
        pub verified: u64,
        pub total: u64,
    }
}

/// `None` if no requirement was read.
pub fn of(view: &View) -> Option<Requirements> {
    let rows = view.matrix();
    let verified = rows.iter().filter(|row| row.is_verified()).count() as u64;
    (!rows.is_empty()).then_some(Requirements { verified, total: rows.len() as u64 })
}

impl HeadlineFigures for Option<Requirements> {
    fn is_left_out(&self) -> bool {
        self.is_none()
    }

    fn in_words(&self) -> Option<String> {
        self.as_ref().map(|each| format!("{} of {} verified", each.verified, each.total))
    }
}
