//! The habits of each producer of JUnit XML, and how each producer is recognised.

use crate::evidence::facts::Problem;
use crate::evidence::xml::Element;
use crate::kinds::tests::facts::TestOutcome;

/// One producer's habits. `Plain` is any producer that needs no special care.
#[derive(Clone, Copy, PartialEq)]
pub enum Dialect {
    Plain,
    /// It leaves a retried attempt blank, gives a teardown error its own case, and counts subtests
    /// in its header.
    Pytest,
    /// It writes every attempt of a test, failures first.
    Gotestsum,
    /// It writes every run of `go test -count`, and never retries.
    GoJunitReport,
    /// Catch2 and doctest, whose headers count assertions.
    Assertions,
    /// Its top header counts requests, some of which assert nothing. Assertions that share a name are one case.
    Newman,
    /// It writes a suite of suites as an empty suite before them, with their sums in its header.
    Bazel,
    /// It writes a test that it never reached as skipped, without the property of a deliberate skip.
    Playwright,
}

const JEST_LOAD_ERROR: &str = "Test suite failed to run";
/// How CTest words a test that it could not start. It fails those, yet writes them as skipped.
const CTEST_NOT_STARTED: [&str; 3] =
    ["Unable to find executable", "Required Files Missing", "Fixture dependency failed"];

impl Dialect {
    /// Recognises the producer by a suite's header. `outer` is the dialect of the suite around it.
    pub(super) fn of_suite(element: &Element, outer: Self) -> Result<Self, Problem> {
        let [name, id, host, package] = element.attributes(["name", "id", "hostname", "package"])?;
        let is_root = element.depth == 0 && element.name() == "testsuites";
        let has_uuid = id.len() == 36 && id.matches('-').count() == 4;
        let has_empty_package = package.is_empty() && element.has("package");
        let dialect = if name == "pytest" || (is_root && name == "pytest tests") || outer == Self::Pytest {
            Self::Pytest
        } else if host == "tbd" || element.has("doctest_version") {
            Self::Assertions
        } else if has_uuid {
            Self::Newman
        } else if has_empty_package && !id.is_empty() {
            Self::Bazel
        } else if (is_root && element.has("id")) || (outer == Self::Playwright && is_script(&name)) {
            Self::Playwright
        } else {
            Self::Plain
        };
        Ok(dialect)
    }

    /// Recognises the producer by a property of the suite. Only gotestsum adds the platform to Go's version.
    pub(super) fn with_property(self, name: &str, value: &str) -> Self {
        match name {
            "go.version" if value.contains(' ') => Self::Gotestsum,
            "go.version" => Self::GoJunitReport,
            _ => self,
        }
    }

    /// Whether cases of this class that share a name are one test. jest-junit writes a file that
    /// did not load twice.
    pub fn repeats(self, class: &str) -> bool {
        matches!(self, Self::Pytest | Self::Gotestsum | Self::GoJunitReport) || class == JEST_LOAD_ERROR
    }

    /// What two cases of one test come to.
    pub fn fold(self, earlier: TestOutcome, later: TestOutcome) -> TestOutcome {
        use TestOutcome::{Failed, Flaky, Passed};
        match (self, earlier, later) {
            (Self::Pytest, Passed | Flaky, Passed) | (Self::Gotestsum, Failed, Passed) => Flaky,
            _ => earlier.max(later),
        }
    }

    /// Whether this repeated test shows `go test -count`, under which a pass makes up for no failure.
    pub(super) fn shows_counted_runs(self, name: &str, outcome: TestOutcome) -> bool {
        self == Self::Gotestsum && outcome == TestOutcome::Passed && !name.contains('/')
    }
}

/// What a `<skipped>` element means.
pub enum Skip {
    Ordinary,
    NotStarted,
    /// node:test lets a todo fail without failing the run.
    Todo,
}

impl Skip {
    /// Tells them apart by its `message` and its `type`.
    pub fn of(element: &Element) -> Result<Self, Problem> {
        let [message, kind] = element.attributes(["message", "type"])?;
        if CTEST_NOT_STARTED.contains(&&*message) {
            return Ok(Self::NotStarted);
        }
        Ok(if kind == "todo" { Self::Todo } else { Self::Ordinary })
    }
}

/// Whether a property of a case says that it was skipped on purpose.
pub fn is_reason_to_skip(property: &str) -> bool {
    matches!(property, "skip" | "fixme")
}

fn is_script(name: &str) -> bool {
    let endings = ["js", "mjs", "cjs", "jsx", "ts", "mts", "cts", "tsx"];
    name.rsplit_once('.').is_some_and(|(_, ending)| endings.contains(&ending))
}

/// Whether a failed case is a runner's way to report a file that did not load, or a set-up that failed.
pub fn is_stand_in(class: &str, name: &str) -> bool {
    const SET_UP_NAMES: [&str; 6] =
        ["", "TestMain", "initializationError", "executionError", "classMethod", "setUpClass"];
    let is_load_error = ["pytest", JEST_LOAD_ERROR].contains(&class);
    let is_set_up = SET_UP_NAMES.contains(&name) || name.contains("\" hook");
    let is_named_for_its_class = name == class && name.contains('.');
    let is_named_for_a_script = is_script(name) && !name.contains(' ');
    is_load_error || is_set_up || is_named_for_its_class || is_named_for_a_script
}
