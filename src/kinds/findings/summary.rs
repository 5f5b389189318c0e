//! The headline figures of the findings.

use super::facts::Level;
use super::keys::Class;
use super::view::{SARIF, View};
use crate::kinds::shared::keys::{HeadlineFigures, figures};
use crate::words::{count, list};

figures! {
    /// SARIF results by level, less those that are suppressed, accepted or set aside by VEX.
    pub struct Findings {
        pub error: u64,
        pub warning: u64,
        pub note: u64,
    }
}

/// `None` if no SARIF report was read.
pub fn of(view: &View) -> Option<Findings> {
    SARIF.among(view.files).next()?;
    let [error, warning, note] =
        [Level::Error, Level::Warning, Level::Note].map(|level| view.live(Class::Level(level)));
    Some(Findings { error, warning, note })
}

impl HeadlineFigures for Option<Findings> {
    fn is_left_out(&self) -> bool {
        false
    }

    fn in_words(&self) -> Option<String> {
        let Findings { error, warning, note } = self.as_ref()?;
        Some(list([count(error, "error"), count(warning, "warning"), count(note, "note")]))
    }
}
