//! NUnit 2 and 3.

use super::trx::short_name;
use crate::evidence::facts::Problem;
use crate::evidence::format::{self, Format, header_count};
use crate::evidence::report::Report;
use crate::evidence::xml::{Element, Visitor};
use crate::kinds::tests::facts::{Case, Label, TestOutcome};
use crate::kinds::tests::report::{TestPlace, TestResults, requirements_in};

/// Takes NUnit 3's `<test-run>` and NUnit 2's `<test-results>`.
pub const FORMAT: Format<TestResults> = Format {
    name: "nunit",
    reader: format::Reader::Xml {
        takes: |root| matches!(root.name(), "test-run" | "test-results"),
        read: |document, report| document.visit(&mut Reader::new(report)),
    },
};

struct Reader<'a> {
    report: &'a mut Report<TestResults>,
    suites: Vec<String>,
    /// The requirements that the open suites name, each with how many suites were open.
    inherited: Vec<(usize, String)>,
    /// The class and the name of the open case.
    open_case: Option<(String, String)>,
    /// The line of the first suite or header that says that it failed.
    failed_header: Option<u64>,
    /// The depth and the line of an open suite that could not be run, while no case in it has failed.
    invalid_suite: Option<(usize, u64)>,
}

impl<'a> Reader<'a> {
    fn new(report: &'a mut Report<TestResults>) -> Self {
        Self {
            report,
            suites: Vec::new(),
            inherited: Vec::new(),
            open_case: None,
            failed_header: None,
            invalid_suite: None,
        }
    }

    fn open_case(&mut self, element: &Element) -> Result<(), Problem> {
        let [name, class, result, label, executed, success] =
            element.attributes(["name", "classname", "result", "label", "executed", "success"])?;
        let outcome = match &*result {
            _ if label == "Invalid" => TestOutcome::Failed,
            "Passed" | "Success" | "Warning" => TestOutcome::Passed,
            "Skipped" | "Ignored" | "Inconclusive" | "Explicit" => TestOutcome::Skipped,
            "" if executed.eq_ignore_ascii_case("false") => TestOutcome::Skipped,
            "" if success.eq_ignore_ascii_case("true") => TestOutcome::Passed,
            _ => TestOutcome::Failed,
        };
        if outcome == TestOutcome::Failed {
            self.invalid_suite = None;
        }
        // NUnit 2 has no class attribute: the name is `Namespace.Class.Method(arguments)`.
        let qualified = name.split('(').next().and_then(|path| path.rsplit_once('.')).map(|(class, _)| class);
        let class = if class.is_empty() {
            qualified.or(self.suites.last().map(String::as_str)).unwrap_or_default()
        } else {
            &class
        };
        let (class, name) = (class.to_owned(), short_name(&name, class).to_owned());
        for (_, requirements) in self.inherited.clone() {
            self.report.add_label(Label { class: class.clone(), name: name.clone(), requirements }, element.line)?;
        }
        self.report
            .add_test(TestPlace { suites: &self.suites, class: &class }, Case::new(&name, outcome, element.line))?;
        self.open_case = Some((class, name));
        Ok(())
    }

    fn read_property(&mut self, element: &Element) -> Result<(), Problem> {
        let Some(requirements) = requirements_in(element)? else { return Ok(()) };
        if let Some((class, name)) = self.open_case.clone() {
            return self.report.add_label(Label { class, name, requirements }, element.line);
        }
        self.report.keep_name(&requirements, element.line)?;
        self.inherited.push((self.suites.len(), requirements));
        Ok(())
    }
}

impl Visitor for Reader<'_> {
    fn open(&mut self, element: &Element) -> Result<(), Problem> {
        if element.name() == "test-case" {
            return self.open_case(element);
        }
        if element.name() == "property" {
            return self.read_property(element);
        }
        if element.depth > 0 && element.name() != "test-suite" {
            return Ok(());
        }
        let [name, result, label, failed, failures, errors, time] =
            element.attributes(["name", "result", "label", "failed", "failures", "errors", "start-time"])?;
        self.report.saw_time(&time);
        if label == "Cancelled" || result == "Cancelled" {
            self.report.broken(element.line, "the run was cancelled; run the tests again");
        }
        let has_failed_result = result.starts_with("Fail") || result == "Error";
        let counts_failures = header_count(&failed) + header_count(&failures) + header_count(&errors) > 0;
        if has_failed_result || counts_failures {
            self.failed_header.get_or_insert(element.line);
        }
        if label == "Invalid" || result == "NotRunnable" || element.attributes(["runstate"])?[0] == "NotRunnable" {
            self.invalid_suite.get_or_insert((self.suites.len(), element.line));
        }
        // An assembly's name is its path on the machine that built it.
        let name = name.rsplit(['/', '\\']).next().filter(|_| element.depth > 0).unwrap_or_default();
        self.report.keep_name(name, element.line)?;
        self.suites.push(name.to_owned());
        Ok(())
    }

    fn close(&mut self, name: &str) -> Result<(), Problem> {
        match (name, self.failed_header) {
            ("test-case", _) => self.open_case = None,
            ("test-suite", _) => {
                self.suites.pop();
                while self.inherited.pop_if(|(open, _)| *open > self.suites.len()).is_some() {}
                if let Some((_, line)) = self.invalid_suite.take_if(|(depth, _)| *depth == self.suites.len()) {
                    self.report.broken(line, "this suite could not be run; look at the runner's log, then mend it");
                }
            }
            ("test-run" | "test-results", Some(line)) if !self.report.content.has_failure() => {
                self.report.claims_failure(line)
            }
            _ => {}
        }
        Ok(())
    }
}
