//! Holds what the suites' headers claim against the cases that are listed.

use super::dialect::Dialect;
use crate::evidence::facts::Problem;
use crate::evidence::format::header_count;
use crate::evidence::report::Report;
use crate::evidence::xml::Element;
use crate::kinds::tests::facts::TestOutcome;
use crate::kinds::tests::report::TestResults;

/// Running totals over the cases.
#[derive(Clone, Copy, Default)]
struct CaseTotals {
    tests: u64,
    /// Failed attempts and phases, each on its own.
    failures: u64,
    failed_cases: u64,
    skipped: u64,
}

/// What one suite claims of its cases.
struct Header {
    line: u64,
    tests: u64,
    failures: u64,
    errors: u64,
    skipped: u64,
    /// The running totals at the moment when the suite opened.
    shown_before: CaseTotals,
    /// Tests that the headers inside it count and no case shows.
    missing: u64,
    /// A header inside it shows that `tests` counts something else.
    counts_other_things: bool,
    /// The flattened suites of suites inside it whose members have not all come yet, outermost first.
    parents: Vec<Header>,
}

/// The headers of the suites that are open, outermost first.
#[derive(Default)]
pub struct Headers {
    open: Vec<Header>,
    shown: CaseTotals,
}

impl Headers {
    /// Notes what a suite claims, for `close` to check.
    pub fn open(&mut self, element: &Element) -> Result<(), Problem> {
        let counts = element.attributes(["tests", "failures", "errors", "skipped", "disabled"])?;
        let [tests, failures, errors, skipped, disabled] = counts.map(|count| header_count(&count));
        self.open.push(Header {
            line: element.line,
            tests,
            failures,
            errors,
            skipped: skipped + disabled,
            shown_before: self.shown,
            missing: 0,
            counts_other_things: false,
            parents: Vec::new(),
        });
        Ok(())
    }

    pub(super) fn count_case(&mut self, outcome: TestOutcome, faults: u64) {
        let has_failed = u64::from(outcome == TestOutcome::Failed);
        self.shown.tests += 1;
        self.shown.skipped += u64::from(outcome == TestOutcome::Skipped);
        self.shown.failed_cases += has_failed;
        self.shown.failures += faults.max(has_failed);
    }

    /// Marks the run broken if the suite claims failures or tests that its cases do not show.
    pub fn close(&mut self, dialect: Dialect, report: &mut Report<TestResults>) -> Result<(), Problem> {
        let Some(header) = self.open.pop() else { return Ok(()) };
        let is_parent = dialect == Dialect::Bazel && header.tests > 0 && self.shown.tests == header.shown_before.tests;
        if let Some(outer) = self.open.last_mut().filter(|_| is_parent) {
            report.keep(size_of::<Header>(), header.line)?;
            outer.parents.push(header);
            return Ok(());
        }
        let missing = self.compare(&header, dialect, report);
        let shown = self.shown;
        let Some(outer) = self.open.last_mut() else {
            if missing > 0 {
                let cause = format!("its headers count more tests than it lists: {missing} of them have no test case");
                report.broken(header.line, format!("{cause}; run the tests again"));
            }
            return Ok(());
        };
        outer.missing += missing;
        outer.counts_other_things |= matches!(dialect, Dialect::Newman | Dialect::Assertions);
        let is_whole = |parent: &mut Header| parent.shown_before.tests + parent.tests == shown.tests;
        while let Some(parent) = outer.parents.pop_if(is_whole) {
            if parent.failures + parent.errors > shown.failures - parent.shown_before.failures {
                report.claims_failure(parent.line);
            }
        }
        Ok(())
    }

    /// Holds one header against its cases, and gives the number of tests that are missing from the suite.
    /// It also notes the skips that only the header counts, and a failure that only the header claims.
    fn compare(&mut self, header: &Header, dialect: Dialect, report: &mut Report<TestResults>) -> u64 {
        let before = header.shown_before;
        let counts_cases = !matches!(dialect, Dialect::Assertions | Dialect::Newman) && !header.counts_other_things;
        let listed = self.shown.tests - before.tests;
        let unlisted = if counts_cases { header.tests.saturating_sub(listed) } else { 0 };

        // Mocha counts pending tests only in its headers.
        let unlisted_skips = header.skipped.saturating_sub(self.shown.skipped - before.skipped).min(unlisted);
        report.content.unlisted_skips += unlisted_skips;
        self.shown.skipped += unlisted_skips;
        self.shown.tests += unlisted_skips;

        let failures = self.shown.failures - before.failures;
        let mut claimed_failures = header.failures + header.errors;
        if !counts_cases {
            claimed_failures = claimed_failures.min(1);
        } else if header.failures == header.errors && header.tests == listed {
            // Web Test Runner counts each failed test under both names.
            claimed_failures = header.failures;
        }
        if claimed_failures > failures {
            report.claims_failure(header.line);
        }

        let unfinished = |parent: &Header| (parent.shown_before.tests + parent.tests).abs_diff(self.shown.tests).max(1);
        let mut missing = header.missing + header.parents.iter().map(unfinished).max().unwrap_or(0);
        if dialect == Dialect::Pytest {
            self.shown.tests += unlisted - unlisted_skips;
        } else if self.shown.failed_cases == before.failed_cases {
            // Headers count retries too, and beside a failed hook also the tests that it blocked.
            missing = missing.max(unlisted.saturating_sub(failures));
        }
        missing.saturating_sub(unlisted_skips)
    }
}
