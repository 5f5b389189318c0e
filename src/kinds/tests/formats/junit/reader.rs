//! Walks the suites and the cases.

use foldhash::HashMap;

use super::case::Signs;
use super::dialect::{Dialect, is_stand_in};
use super::headers::Headers;
use crate::evidence::facts::Problem;
use crate::evidence::report::Report;
use crate::evidence::xml::{Element, Visitor};
use crate::kinds::tests::command::Command;
use crate::kinds::tests::facts::{Case, Label, TestOutcome};
use crate::kinds::tests::report::{TestPlace, TestResults, requirements_in};

struct Suite {
    /// The values of its own properties called `requirement`.
    requirements: Vec<String>,
    dialect: Dialect,
    /// Cases that may yet be repeated, in order.
    held: Vec<HeldCase>,
    /// The place of each case in `held`, by its class and name.
    held_at: HashMap<(String, String), usize>,
}

struct HeldCase {
    class: String,
    case: Case,
    is_repeated: bool,
}

struct OpenCase {
    case: Case,
    depth: usize,
    signs: Signs,
}

/// Adds each case to the report, holding back those that their dialect may repeat.
pub struct JunitReader<'a> {
    report: &'a mut Report<TestResults>,
    suites: Vec<Suite>,
    suite_names: Vec<String>,
    headers: Headers,
    open_case: Option<OpenCase>,
    /// The class and the source of the open case. They are kept here so that their memory is used again.
    class: String,
    source_file: String,
    source_line: Option<u64>,
    /// The line of the first test that the runner never reached.
    unreached: Option<u64>,
}

impl<'a> JunitReader<'a> {
    /// Starts outside any suite.
    pub fn new(report: &'a mut Report<TestResults>) -> Self {
        Self {
            report,
            suites: Vec::new(),
            suite_names: Vec::new(),
            headers: Headers::default(),
            open_case: None,
            class: String::new(),
            source_file: String::new(),
            source_line: None,
            unreached: None,
        }
    }

    fn open_suite(&mut self, element: &Element) -> Result<(), Problem> {
        let [name, time] = element.attributes(["name", "timestamp"])?;
        self.report.saw_time(&time);
        self.report.keep_name(&name, element.line)?;
        self.headers.open(element)?;
        let outer = self.suites.last().map_or(Dialect::Plain, |suite| suite.dialect);
        let dialect = Dialect::of_suite(element, outer)?;
        self.suites.push(Suite { dialect, requirements: Vec::new(), held: Vec::new(), held_at: HashMap::default() });
        self.suite_names.push(if element.name() == "testsuite" { name.into() } else { String::new() });
        Ok(())
    }

    fn close_suite(&mut self) -> Result<(), Problem> {
        let Some(Suite { dialect, held, .. }) = self.suites.pop() else { return Ok(()) };
        let mut repeated = held.iter().filter(|held| held.is_repeated);
        let has_no_retries = repeated.any(|held| dialect.shows_counted_runs(&held.case.name, held.case.outcome));
        for HeldCase { class, mut case, .. } in held {
            if has_no_retries && case.outcome == TestOutcome::Flaky {
                case.outcome = TestOutcome::Failed;
            }
            self.report.add_test(TestPlace { suites: &self.suite_names, class: &class }, case)?;
        }
        self.suite_names.pop();
        self.headers.close(dialect, self.report)?;
        // After a failure, the runner leaves out the tests that depend on it.
        if let Some(line) = self.unreached
            && self.suites.is_empty()
            && !self.report.content.has_failure()
        {
            self.report.broken(line, "the run ended before this test did, as after a timeout; run the tests again");
        }
        Ok(())
    }

    fn open_case(&mut self, element: &Element) -> Result<(), Problem> {
        self.close_case()?;
        let [name, class, status, result, file, line, requirement] =
            element.attributes(["name", "classname", "status", "result", "file", "line", "requirement"])?;
        if name.is_empty() && class.is_empty() && !element.has("name") {
            let cause = "a test case has no name, which is what an interrupted run leaves; run the tests again";
            self.report.broken(element.line, cause);
            return Ok(());
        }
        let suite = self.suite_names.last().map_or("", String::as_str);
        self.class.clear();
        self.class.push_str(if class.is_empty() { suite } else { &class });
        self.source_file.clear();
        self.source_file.push_str(&file);
        self.source_line = line.parse().ok();
        let mut signs = Signs::default();
        signs.add_word(&status);
        signs.add_word(&result);
        let case = Case::new(&name, TestOutcome::Passed, element.line);
        self.open_case = Some(OpenCase { case, depth: element.depth, signs });
        let inherited: Vec<_> = self.suites.iter().flat_map(|suite| suite.requirements.clone()).collect();
        // GoogleTest's older versions write a property as an attribute.
        let own = (!requirement.is_empty()).then(|| requirement.into_owned());
        inherited.into_iter().chain(own).try_for_each(|requirements| self.label(requirements, element.line))
    }

    /// Says that the open case, or else every case of the open suite, is about these requirements.
    fn label(&mut self, requirements: String, line: u64) -> Result<(), Problem> {
        self.report.keep_name(&requirements, line)?;
        match (&self.open_case, self.suites.last_mut()) {
            (Some(open), _) => {
                let (class, name) = (self.class.clone(), open.case.name.clone());
                self.report.add_label(Label { class, name, requirements }, line)?;
            }
            (None, Some(suite)) => suite.requirements.push(requirements),
            (None, None) => {}
        }
        Ok(())
    }

    fn close_case(&mut self) -> Result<(), Problem> {
        let (Some(OpenCase { mut case, signs, .. }), Some(suite)) = (self.open_case.take(), self.suites.last_mut())
        else {
            return Ok(());
        };
        case.outcome = signs.outcome();
        self.headers.count_case(case.outcome, signs.faults);
        if signs.fails_as_unknown() && self.report.notes.is_empty() {
            let line = case.line;
            let note = format!("the test at line {line} has a status or an element that is not known, so it failed");
            self.report.notes.push(note);
        }
        if suite.dialect == Dialect::Playwright && signs.is_bare_skip() {
            self.unreached.get_or_insert(case.line);
        }
        case.is_stand_in = case.outcome == TestOutcome::Failed && is_stand_in(&self.class, &case.name);
        if case.outcome == TestOutcome::Failed && !self.source_file.is_empty() {
            self.report.keep_name(&self.source_file, case.line)?;
            case.source = Some((self.source_file.clone(), self.source_line));
        }
        if !suite.dialect.repeats(&self.class) {
            return self.report.add_test(TestPlace { suites: &self.suite_names, class: &self.class }, case);
        }
        self.report.keep(self.class.len() * 2 + case.name.len() + 192, case.line)?;
        let index = *suite.held_at.entry((self.class.clone(), case.name.clone())).or_insert(suite.held.len());
        match suite.held.get_mut(index) {
            Some(earlier) => {
                earlier.case = Case { outcome: suite.dialect.fold(earlier.case.outcome, case.outcome), ..case };
                earlier.is_repeated = true;
            }
            None => suite.held.push(HeldCase { class: self.class.clone(), case, is_repeated: false }),
        }
        Ok(())
    }

    fn read_property(&mut self, element: &Element) -> Result<(), Problem> {
        let [name, value] = element.attributes(["name", "value"])?;
        if let Some(suite) = self.suites.last_mut() {
            suite.dialect = suite.dialect.with_property(&name, &value);
        }
        if name == Command::PROPERTY {
            let unreadable = |_| Problem::at(element.line, "its account of the command cannot be read; run it again");
            self.report.content.command = Some(serde_json::from_str(&value).map_err(unreadable)?);
        }
        Ok(())
    }
}

impl Visitor for JunitReader<'_> {
    fn open(&mut self, element: &Element) -> Result<(), Problem> {
        if element.name() == "property"
            && let Some(requirements) = requirements_in(element)?
        {
            self.label(requirements, element.line)?;
        }
        match (element.name(), &mut self.open_case) {
            ("testsuites" | "testsuite", _) => self.open_suite(element),
            ("testcase", _) => self.open_case(element),
            (_, Some(open)) => open.signs.add_element(element, element.depth == open.depth + 1),
            ("property", None) => self.read_property(element),
            ("failure" | "error", None) => {
                let cause = "it reports an error outside any test case";
                self.report
                    .broken(element.line, format!("{cause}; look at the runner's log, then run the tests again"));
                Ok(())
            }
            _ => Ok(()),
        }
    }

    fn close(&mut self, name: &str) -> Result<(), Problem> {
        match name {
            "testcase" => self.close_case(),
            "testsuites" | "testsuite" => self.close_case().and_then(|()| self.close_suite()),
            _ => Ok(()),
        }
    }
}
