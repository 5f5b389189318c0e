//! JUnit XML, in its many dialects.

use foldhash::HashMap;

use crate::evidence::facts::Problem;
use crate::evidence::format::{self, Format, claimed};
use crate::evidence::report::Report;
use crate::evidence::xml::{Element, Visitor};
use crate::kinds::tests::facts::{Case, Outcome};
use crate::kinds::tests::report::{TestName, Tests};

pub const FORMAT: Format<Tests> = Format {
    name: "junit",
    reader: format::Reader::Xml {
        takes: |root| matches!(root.name(), "testsuites" | "testsuite"),
        read: |document, report| document.visit(&mut Reader::new(report)),
    },
};

/// What cases that share a name mean. Elsewhere they are separate tests.
#[derive(Clone, Copy, PartialEq)]
enum Repeats {
    /// pytest leaves a retried attempt blank, and gives a teardown error its own case.
    Pytest,
    /// gotestsum writes every attempt, failures first.
    Gotestsum,
    /// jest-junit writes a file that did not load twice.
    JestLoadError,
}

impl Repeats {
    fn fold(self, earlier: Outcome, later: Outcome) -> Outcome {
        use Outcome::{Failed, Flaky, Passed};
        match (self, earlier, later) {
            (Self::Pytest, Passed | Flaky, Passed)
            | (Self::Gotestsum, Failed, Passed)
            | (Self::Gotestsum, Passed | Flaky, Failed) => Flaky,
            _ => earlier.max(later),
        }
    }
}

const JEST_LOAD_ERROR: &str = "Test suite failed to run";

/// Whether a failed case is a runner's way to report a file that did not load, or a set-up that failed.
fn is_stand_in(class: &str, name: &str) -> bool {
    let is_script =
        name.rsplit_once('.').is_some_and(|(_, ending)| ["js", "mjs", "cjs", "jsx", "ts", "tsx"].contains(&ending));
    ["pytest", JEST_LOAD_ERROR].contains(&class)
        || ["", "TestMain", "initializationError", "executionError", "classMethod", "setUpClass"].contains(&name)
        || (name == class && name.contains('.'))
        || (is_script && !name.contains(' '))
        || name.contains("\" hook")
}

/// What a suite's header claims, or what its cases show.
#[derive(Clone, Copy, Default)]
struct Counts {
    tests: u64,
    /// Failed attempts and phases, each on its own.
    failures: u64,
    failed_cases: u64,
    skipped: u64,
}

struct Suite {
    line: u64,
    claimed: Counts,
    shown_before: Counts,
    /// Tests that the headers inside it count and no case shows.
    missing: u64,
    repeats: Option<Repeats>,
    /// Cases that may yet be repeated, in order, with their classes.
    held: Vec<(String, Case)>,
    held_at: HashMap<(String, String), usize>,
}

struct Reader<'a> {
    report: &'a mut Report<Tests>,
    suites: Vec<Suite>,
    suite_names: Vec<String>,
    shown: Counts,
    class: String,
    case: Option<Case>,
    /// The failure elements in the open case.
    faults: u64,
    source_file: String,
    source_line: Option<u64>,
}

impl<'a> Reader<'a> {
    fn new(report: &'a mut Report<Tests>) -> Self {
        Self {
            report,
            suites: Vec::new(),
            suite_names: Vec::new(),
            shown: Counts::default(),
            class: String::new(),
            case: None,
            faults: 0,
            source_file: String::new(),
            source_line: None,
        }
    }

    fn open_suite(&mut self, element: &Element) -> Result<(), Problem> {
        let [name, tests, failures, errors, skipped, disabled, time] =
            element.attributes(["name", "tests", "failures", "errors", "skipped", "disabled", "timestamp"])?;
        self.report.saw_time(&time);
        self.report.keep_name(&name, element.line)?;
        self.suites.push(Suite {
            line: element.line,
            claimed: Counts {
                tests: claimed(&tests),
                failures: claimed(&failures) + claimed(&errors),
                skipped: claimed(&skipped) + claimed(&disabled),
                ..Default::default()
            },
            shown_before: self.shown,
            missing: 0,
            repeats: (name == "pytest").then_some(Repeats::Pytest),
            held: Vec::new(),
            held_at: HashMap::default(),
        });
        self.suite_names.push(if element.name() == "testsuite" { name.into() } else { String::new() });
        Ok(())
    }

    fn close_suite(&mut self) -> Result<(), Problem> {
        let Some(Suite { line, claimed, shown_before, mut missing, repeats, held, .. }) = self.suites.pop() else {
            return Ok(());
        };
        for (class, case) in held {
            self.report.add_test(TestName { suites: &self.suite_names, class: &class }, case)?;
        }
        self.suite_names.pop();
        let unlisted = claimed.tests.saturating_sub(self.shown.tests - shown_before.tests);
        // Mocha counts pending tests only in its headers.
        let unlisted_skips = claimed.skipped.saturating_sub(self.shown.skipped - shown_before.skipped).min(unlisted);
        self.report.content.unlisted_skips += unlisted_skips;
        self.shown.skipped += unlisted_skips;
        self.shown.tests += unlisted_skips;
        let failures = self.shown.failures - shown_before.failures;
        if repeats == Some(Repeats::Pytest) {
            // Its header also counts subtests, which get no case.
            self.shown.tests += unlisted - unlisted_skips;
        } else if self.shown.failed_cases == shown_before.failed_cases {
            // Headers count retries too, and beside a failed hook also the tests that it blocked.
            missing = missing.max(unlisted.saturating_sub(failures));
        }
        if claimed.failures > failures {
            self.report.claims_failure(line);
        }
        match (self.suites.last_mut(), missing.saturating_sub(unlisted_skips)) {
            (Some(outer), missing) => outer.missing += missing,
            (None, 0) => {}
            (None, missing) => self.report.broken(
                line,
                format!(
                    "its headers count more tests than it lists: {missing} of them have no test case; run the tests \
                     again"
                ),
            ),
        }
        Ok(())
    }

    fn open_case(&mut self, element: &Element) -> Result<(), Problem> {
        self.close_case()?;
        let [name, class, status, result, file, line] =
            element.attributes(["name", "classname", "status", "result", "file", "line"])?;
        if name.is_empty() && class.is_empty() {
            self.report.broken(
                element.line,
                "a test case has no name, which is what an interrupted run leaves; run the tests again",
            );
            return Ok(());
        }
        let suite = self.suite_names.last().map_or("", String::as_str);
        self.class.clear();
        self.class.push_str(if class.is_empty() { suite } else { &class });
        self.source_file.clear();
        self.source_file.push_str(&file);
        self.source_line = line.parse().ok();
        let says = |words: &[&str]| {
            [&status, &result]
                .iter()
                .any(|value| !value.is_empty() && words.iter().any(|word| value.eq_ignore_ascii_case(word)))
        };
        let outcome = if says(&["fail", "failed", "failure", "error", "timeout"]) {
            Outcome::Failed
        } else if says(&["disabled", "notrun", "skipped", "ignored", "pending", "untested", "suppressed"]) {
            Outcome::Skipped
        } else {
            Outcome::Passed
        };
        self.case = Some(Case::new(&name, outcome, element.line));
        Ok(())
    }

    fn close_case(&mut self) -> Result<(), Problem> {
        let (Some(mut case), Some(suite)) = (self.case.take(), self.suites.last_mut()) else {
            return Ok(());
        };
        self.shown.tests += 1;
        self.shown.skipped += u64::from(case.outcome == Outcome::Skipped);
        self.shown.failed_cases += u64::from(case.outcome == Outcome::Failed);
        self.shown.failures += std::mem::take(&mut self.faults).max((case.outcome == Outcome::Failed).into());
        case.is_stand_in = case.outcome == Outcome::Failed && is_stand_in(&self.class, &case.name);
        if case.outcome == Outcome::Failed && !self.source_file.is_empty() {
            self.report.keep_name(&self.source_file, case.line)?;
            case.source = Some((self.source_file.clone(), self.source_line));
        }
        let is_load_error = self.class == JEST_LOAD_ERROR;
        let Some(repeats) = suite.repeats.or(is_load_error.then_some(Repeats::JestLoadError)) else {
            return self.report.add_test(TestName { suites: &self.suite_names, class: &self.class }, case);
        };
        self.report.keep(self.class.len() * 2 + case.name.len() + 192, case.line)?;
        let index = *suite.held_at.entry((self.class.clone(), case.name.clone())).or_insert(suite.held.len());
        match suite.held.get_mut(index) {
            Some((_, earlier)) => *earlier = Case { outcome: repeats.fold(earlier.outcome, case.outcome), ..case },
            None => suite.held.push((self.class.clone(), case)),
        }
        Ok(())
    }
}

impl Visitor for Reader<'_> {
    fn open(&mut self, element: &Element) -> Result<(), Problem> {
        match (element.name(), &mut self.case) {
            ("testsuites" | "testsuite", _) => return self.open_suite(element),
            ("testcase", _) => return self.open_case(element),
            ("failure" | "error" | "rerunFailure" | "rerunError", Some(case)) => {
                (case.outcome, self.faults) = (Outcome::Failed, self.faults + 1)
            }
            ("flakyFailure" | "flakyError", Some(case)) => {
                (case.outcome, self.faults) = (case.outcome.max(Outcome::Flaky), self.faults + 1)
            }
            ("skipped", Some(case)) if case.outcome != Outcome::Failed => {
                // CTest fails a test that it could not start, yet writes it as skipped.
                let [message] = element.attributes(["message"])?;
                let could_not_start =
                    ["Unable to find executable", "Required Files Missing", "Fixture dependency failed"]
                        .contains(&&*message);
                case.outcome = if could_not_start { Outcome::Failed } else { Outcome::Skipped };
            }
            ("failure" | "error", None) => self.report.broken(
                element.line,
                "it reports an error outside any test case; look at the runner's log, then run the tests again",
            ),
            ("property", None) if element.attributes(["name"])?[0] == "go.version" => {
                self.suites.last_mut().into_iter().for_each(|suite| suite.repeats = Some(Repeats::Gotestsum));
            }
            _ => {}
        }
        Ok(())
    }

    fn close(&mut self, name: &str) -> Result<(), Problem> {
        match name {
            "testcase" => self.close_case(),
            "testsuites" | "testsuite" => self.close_case().and_then(|()| self.close_suite()),
            _ => Ok(()),
        }
    }
}
