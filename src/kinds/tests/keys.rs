//! The criteria on tests.

use crate::kinds::shared::keys::{entries, sections};
use crate::kinds::shared::waiver::Waiver;
use crate::patterns::name_matches;
use crate::percent::Percent;

sections! {
    /// Limits on the test results, and the failures that may ship.
    pub struct Tests {
        /// Least share of executed tests that pass, in percent.
        pub min_pass_rate: Option<Percent>,
        /// Greatest share of tests that are skipped, in percent.
        pub max_skipped_share: Option<Percent>,
        /// Most tests that passed only on a retry.
        pub max_flaky: Option<u64>,
        /// Fewest executed tests.
        pub min_count: Option<u64>,
        /// Suites that must have run, and must pass.
        pub critical_suites: Option<CriticalSuites>,
        /// Asks for several clean runs in a row.
        pub no_unexplained_failures: Option<NoUnexplainedFailures>,
        /// Failures that are left out of every test gate.
        pub accepted: Vec<Accepted>,
        /// Cases that share a name are attempts of one test.
        pub repeats_are_retries: bool,
    }
}

entries! {
    /// Suites that must have run, and how many of their tests may fail.
    pub struct CriticalSuites {
        /// Names of suites or classes; `*` matches anything.
        #[schemars(length(min = 1))]
        pub suites: Vec<String>,
        /// Most failing tests in them. Default: 0.
        #[serde(default)]
        pub max_failing: u64,
    }

    /// How many runs in a row must be clean, and which failures do not count.
    pub struct NoUnexplainedFailures {
        /// How many runs must be clean, this one included.
        #[schemars(range(min = 1))]
        pub last_runs: u64,
        /// Tests whose failures are explained, as `class > name`.
        #[serde(default)]
        pub explained: Vec<String>,
    }

    /// A known failure that may ship.
    pub struct Accepted {
        /// `class > name`; `*` matches anything.
        pub test: String,
        /// It is accepted only in the pack of this job; `*` matches anything.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub job: Option<String>,
        /// Where the failure is tracked.
        pub ticket: String,
        /// Why it may ship.
        pub reason: String,
        /// The last day on which it holds, in UTC, as YYYY-MM-DD.
        pub until: Option<String>,
    }

    /// A part of the code, with the tests that must pass when it changes.
    pub struct Risk {
        /// It names the gate `risk:<id>`.
        pub id: String,
        /// The risk applies when one of these changes.
        #[serde(default)]
        pub paths: Vec<String>,
        /// The risk applies to every release.
        #[serde(default)]
        pub always: bool,
        /// Each must match a test that passed, and none that failed.
        #[schemars(length(min = 1))]
        pub tests: Vec<String>,
        /// Greatest share of those tests that are skipped, in percent. Default: 50.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub max_skipped_share: Option<Percent>,
    }
}

/// Every pattern that a gate holds against tests' names.
pub fn patterns<'k>(keys: &'k Tests, risks: &'k [Risk]) -> impl Iterator<Item = &'k str> {
    let accepted = keys.accepted.iter().map(|accepted| &accepted.test);
    let critical = keys.critical_suites.iter().flat_map(|critical| &critical.suites);
    let explained = keys.no_unexplained_failures.iter().flat_map(|rule| &rule.explained);
    accepted.chain(critical).chain(explained).chain(risks.iter().flat_map(|risk| &risk.tests)).map(String::as_str)
}

impl Accepted {
    /// Whether the failure is accepted in this job. `job` is `None` for a report that was in no pack.
    pub(super) fn holds_in(&self, job: Option<&str>) -> bool {
        self.job.as_ref().is_none_or(|named| job.is_some_and(|job| name_matches(named, job)))
    }

    /// Its ticket, reason and last day, in the form that accepted findings share.
    pub fn waiver(&self) -> Waiver<'_> {
        Waiver { ticket: Some(&self.ticket), reason: &self.reason, until: self.until.as_deref() }
    }
}
