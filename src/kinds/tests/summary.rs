//! The headline figures of the tests.

use super::facts::TestOutcome;
use super::view::View;
use crate::evidence::EvidenceRole;
use crate::kinds::shared::keys::{HeadlineFigures, figures};

figures! {
    /// How many tests ended in each way.
    pub struct Tests {
        pub total: u64,
        /// Includes the flaky ones.
        pub passed: u64,
        /// Includes errors and accepted failures.
        pub failed: u64,
        pub skipped: u64,
        pub flaky: u64,
    }
}

/// Counts the tests, or gives `None` if no report could be read. A file that could not be read measured nothing,
/// which is not the same as finding nothing.
pub fn of(View { run, files, .. }: &View) -> Option<Tests> {
    let mut reports = files.read_as(EvidenceRole::JUNIT);
    let was_read = reports.any(|file| file.problem.as_ref().is_none_or(|problem| problem.line.is_none()));
    if !was_read && run.all().next().is_none() {
        return None;
    }
    let (passed, skipped) = (run.passed(), run.count(TestOutcome::Skipped));
    let failed = run.count(TestOutcome::Failed) + run.accepted.len() as u64;
    Some(Tests {
        total: skipped.saturating_add(passed + failed),
        passed,
        failed,
        skipped,
        flaky: run.count(TestOutcome::Flaky),
    })
}

impl HeadlineFigures for Option<Tests> {
    fn is_left_out(&self) -> bool {
        false
    }

    fn in_words(&self) -> Option<String> {
        let Tests { passed, failed, skipped, flaky, .. } = self.as_ref()?;
        Some(format!("{passed} passed, {failed} failed, {skipped} skipped, {flaky} flaky"))
    }
}
