//! Visual Studio's TRX.

use foldhash::HashMap;

use crate::evidence::facts::Problem;
use crate::evidence::format::{self, Format, header_count};
use crate::evidence::report::Report;
use crate::evidence::xml::{Element, Visitor};
use crate::kinds::tests::facts::{Case, TestOutcome};
use crate::kinds::tests::report::{TestPlace, TestResults};

/// Takes XML whose root is `<TestRun>`.
pub const FORMAT: Format<TestResults> = Format {
    name: "trx",
    reader: format::Reader::Xml {
        takes: |root| root.name() == "TestRun",
        read: |document, report| document.visit(&mut Reader::new(report)),
    },
};

struct Reader<'a> {
    report: &'a mut Report<TestResults>,
    /// The results wait for the end of the run, because a test's definition may come before or after its result.
    results: Vec<TestResult>,
    /// The class of each test, by the test's id.
    classes: HashMap<String, String>,
    /// The id of the test whose definition is open.
    open_definition: String,
    /// The line of a summary that says that the run failed.
    failed_summary: Option<u64>,
    /// The line and the count of the tests that the summary says were executed.
    executed: Option<(u64, u64)>,
    listed: u64,
    /// The open data-driven tests, outermost first.
    parents: Vec<DataDrivenTest>,
    /// The open message from the runner.
    run_info: Option<RunInfo>,
    in_text: bool,
}

struct TestResult {
    test_id: String,
    case: Case,
}

struct DataDrivenTest {
    /// The place of its first row among the results.
    first_row: usize,
    /// The result that sums up its rows.
    overall: Option<TestResult>,
}

struct RunInfo {
    line: u64,
    is_error: bool,
    text: String,
}

impl<'a> Reader<'a> {
    fn new(report: &'a mut Report<TestResults>) -> Self {
        Self {
            report,
            results: Vec::new(),
            classes: HashMap::default(),
            open_definition: String::new(),
            failed_summary: None,
            executed: None,
            listed: 0,
            parents: Vec::new(),
            run_info: None,
            in_text: false,
        }
    }

    /// The rows of a data-driven test take the place of the result that sums them up, unless it says more.
    fn close_rows(&mut self) {
        let Some(DataDrivenTest { first_row, overall: Some(overall) }) = self.parents.pop() else { return };
        let rows = self.results.get(first_row..).unwrap_or_default();
        let has_failed_row = rows.iter().any(|row| row.case.outcome == TestOutcome::Failed);
        if rows.is_empty() || (overall.case.outcome == TestOutcome::Failed && !has_failed_row) {
            self.results.push(overall);
        }
    }

    fn close_run_info(&mut self) {
        let Some(RunInfo { line, is_error, text }) = self.run_info.take() else { return };
        if text.contains("No test is available") {
            self.report.content.may_be_empty = false;
        }
        // xUnit.net repeats each failed test as an error of the run. The testing platform's code 2 means that one failed.
        if is_error && (text.contains("[FAIL]") || text.starts_with("Exit code indicates failure: '2'")) {
            self.failed_summary.get_or_insert(line);
        } else if is_error {
            let cause = "the runner reports an error of its own, as when the test host dies";
            self.report.broken(line, format!("{cause}; look at its log, then run the tests again"));
        }
    }
}

impl Visitor for Reader<'_> {
    fn open(&mut self, element: &Element) -> Result<(), Problem> {
        let line = element.line;
        self.in_text = element.name() == "Text";
        match element.name() {
            // A filter that matches nothing in one project leaves a report with no test.
            "TestRun" => self.report.content.may_be_empty = true,
            "RunInfo" => {
                let is_error = ["Error", "Aborted", "Timeout"].contains(&&*element.attributes(["outcome"])?[0]);
                self.run_info = Some(RunInfo { line, is_error, text: String::new() });
            }
            "Times" => self.report.saw_time(&element.attributes(["start"])?[0]),
            "UnitTest" => self.open_definition = element.attributes(["id"])?[0].to_string(),
            "TestMethod" => {
                let [class] = element.attributes(["className"])?;
                let class = class.split(", ").next().unwrap_or_default();
                self.report.keep(self.open_definition.len() + class.len() + 96, line)?;
                self.classes.insert(std::mem::take(&mut self.open_definition), class.to_owned());
            }
            "UnitTestResult" => {
                let [id, name, outcome] = element.attributes(["testId", "testName", "outcome"])?;
                let outcome = match &*outcome {
                    "Passed" | "PassedButRunAborted" | "Warning" | "Completed" => TestOutcome::Passed,
                    "NotExecuted" | "Inconclusive" | "Pending" => TestOutcome::Skipped,
                    _ => TestOutcome::Failed,
                };
                self.listed += 1;
                self.report.keep(id.len() + name.len() + 128, line)?;
                self.results.push(TestResult { test_id: id.into(), case: Case::new(&name, outcome, line) });
            }
            "InnerResults" => {
                let overall = self.results.pop();
                self.parents.push(DataDrivenTest { first_row: self.results.len(), overall });
            }
            "ResultSummary" => match &*element.attributes(["outcome"])?[0] {
                "Completed" | "Passed" | "Warning" | "Inconclusive" => {}
                "Failed" => self.failed_summary = Some(line),
                _ => self.report.broken(line, "the run was aborted or did not finish; run the tests again"),
            },
            "Counters" => {
                let [executed, failed, error, aborted, cut] = element
                    .attributes(["executed", "failed", "error", "aborted", "passedButRunAborted"])?
                    .map(|count| header_count(&count));
                self.executed = Some((line, executed));
                if failed + error > 0 {
                    self.failed_summary.get_or_insert(line);
                }
                if aborted + cut > 0 {
                    self.report.broken(line, "the run was aborted; run the tests again");
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn close(&mut self, name: &str) -> Result<(), Problem> {
        match name {
            "InnerResults" => self.close_rows(),
            "RunInfo" => self.close_run_info(),
            "TestRun" => return self.close_run(),
            _ => {}
        }
        Ok(())
    }

    fn wants_text(&self) -> bool {
        self.in_text && self.run_info.is_some()
    }

    fn text(&mut self, text: &str) {
        if let Some(info) = &mut self.run_info {
            info.text = text.to_owned();
        }
    }
}

impl Reader<'_> {
    fn close_run(&mut self) -> Result<(), Problem> {
        for TestResult { test_id, mut case } in std::mem::take(&mut self.results) {
            let class = self.classes.get(&test_id).map_or("", String::as_str);
            case.name = short_name(&case.name, class).to_owned();
            self.report.add_test(TestPlace { class, ..Default::default() }, case)?;
        }
        if let Some(line) = self.failed_summary.filter(|_| !self.report.content.has_failure()) {
            self.report.claims_failure(line);
        }
        if let Some((line, executed)) = self.executed.filter(|&(_, executed)| executed > self.listed) {
            self.report.broken(
                line,
                format!(
                    "its summary counts {executed} executed tests, but it lists {}; run the tests again",
                    self.listed
                ),
            );
        }
        Ok(())
    }
}

/// The test's name without its class, which .NET runners often repeat there.
pub fn short_name<'a>(name: &'a str, class: &str) -> &'a str {
    name.strip_prefix(class).and_then(|rest| rest.strip_prefix('.')).unwrap_or(name)
}
