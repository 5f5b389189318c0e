//! The headline figures of the findings.

use super::gates::{SARIF, View};
use crate::kinds::shared::keys::figures;

figures! {
    pub struct Findings {
        pub error: u64,
        pub warning: u64,
        pub note: u64,
    }
}

pub fn of(view: &View) -> Option<Findings> {
    SARIF.among(view.files).next()?;
    let [error, warning, note] = ["error", "warning", "note"].map(|level| view.total(|finding| finding.rule == level));
    Some(Findings { error, warning, note })
}
