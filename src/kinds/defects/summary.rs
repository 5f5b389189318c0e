//! The headline figures of the defects.

use std::collections::BTreeMap;

use super::view::View;
use crate::evidence::EvidenceRole;
use crate::kinds::shared::keys::{HeadlineFigures, figures};
use crate::words::some_of;

figures! {
    /// How many defects are open.
    pub struct Defects {
        pub open_total: u64,
        /// By severity, in lower case.
        pub open: BTreeMap<String, u64>,
    }
}

/// `None` if no export was read without a problem, and none gave a row.
pub fn of(view: &View) -> Option<Defects> {
    let was_read = view.files.read_as(EvidenceRole::DEFECTS).any(|file| file.problem.is_none());
    let mut summary = Defects::default();
    for defect in &view.open {
        summary.open_total += 1;
        *summary.open.entry(defect.severity.to_owned()).or_default() += 1;
    }
    (was_read || !view.rows.is_empty()).then_some(summary)
}

impl HeadlineFigures for Option<Defects> {
    fn is_left_out(&self) -> bool {
        false
    }

    fn in_words(&self) -> Option<String> {
        let Defects { open_total, open } = self.as_ref()?;
        let mut by_severity = Vec::new();
        for (severity, open) in open {
            by_severity.push(format!("{open} {}", if severity.is_empty() { "with no severity" } else { severity }));
        }
        let colon = if open.is_empty() { "" } else { ": " };
        Some(format!("{open_total} open{colon}{}", some_of(&by_severity)))
    }
}
