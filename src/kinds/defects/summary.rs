//! The headline figures of the defects.

use std::collections::BTreeMap;

use super::view::View;
use crate::evidence::EvidenceKind;
use crate::kinds::shared::keys::figures;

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
    let was_read = view.files.read_as(EvidenceKind::Defects).any(|file| file.problem.is_none());
    let mut summary = Defects::default();
    for defect in &view.open {
        summary.open_total += 1;
        *summary.open.entry(defect.severity.to_owned()).or_default() += 1;
    }
    (was_read || !view.rows.is_empty()).then_some(summary)
}
