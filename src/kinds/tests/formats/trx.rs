//! Visual Studio's TRX.

use foldhash::HashMap;

use crate::evidence::facts::Problem;
use crate::evidence::format::{self, Format, claimed};
use crate::evidence::report::Report;
use crate::evidence::xml::{Element, Visitor};
use crate::kinds::tests::facts::{Case, Outcome};
use crate::kinds::tests::report::{TestName, Tests};

pub const FORMAT: Format<Tests> = Format {
    name: "trx",
    reader: format::Reader::Xml {
        takes: |root| root.name() == "TestRun",
        read: |document, report| document.visit(&mut Reader::new(report)),
    },
};

struct Reader<'a> {
    report: &'a mut Report<Tests>,
    /// Each with its test id. Definitions may come before or after the results.
    results: Vec<(String, Case)>,
    classes: HashMap<String, String>,
    defining: String,
    /// The line of a summary that says that the run failed.
    failed_summary: Option<u64>,
    /// The line and the count of the tests that the summary says were executed.
    executed: Option<(u64, u64)>,
    listed: u64,
}

impl<'a> Reader<'a> {
    fn new(report: &'a mut Report<Tests>) -> Self {
        Self {
            report,
            results: Vec::new(),
            classes: HashMap::default(),
            defining: String::new(),
            failed_summary: None,
            executed: None,
            listed: 0,
        }
    }
}

impl Visitor for Reader<'_> {
    fn open(&mut self, element: &Element) -> Result<(), Problem> {
        let line = element.line;
        match element.name() {
            "Times" => self.report.saw_time(&element.attributes(["start"])?[0]),
            "UnitTest" => self.defining = element.attributes(["id"])?[0].to_string(),
            "TestMethod" => {
                let [class] = element.attributes(["className"])?;
                let class = class.split(", ").next().unwrap_or_default();
                self.report.keep(self.defining.len() + class.len() + 96, line)?;
                self.classes.insert(std::mem::take(&mut self.defining), class.to_owned());
            }
            "UnitTestResult" => {
                let [id, name, outcome] = element.attributes(["testId", "testName", "outcome"])?;
                let outcome = match &*outcome {
                    "Passed" | "PassedButRunAborted" | "Warning" | "Completed" => Outcome::Passed,
                    "NotExecuted" | "Inconclusive" | "Pending" => Outcome::Skipped,
                    _ => Outcome::Failed,
                };
                self.listed += 1;
                self.report.keep(id.len() + name.len() + 128, line)?;
                self.results.push((id.into(), Case::new(&name, outcome, line)));
            }
            // The rows of a data-driven test take the place of the result that sums them up.
            "InnerResults" => drop(self.results.pop_if(|(_, parent)| parent.outcome != Outcome::Failed)),
            "ResultSummary" => match &*element.attributes(["outcome"])?[0] {
                "Completed" | "Passed" | "Warning" | "Inconclusive" => {}
                "Failed" => self.failed_summary = Some(line),
                _ => self.report.broken(line, "the run was aborted or did not finish; run the tests again"),
            },
            "Counters" => {
                let [executed, failed, error, aborted, cut] = element
                    .attributes(["executed", "failed", "error", "aborted", "passedButRunAborted"])?
                    .map(|count| claimed(&count));
                self.executed = Some((line, executed));
                self.failed_summary = self.failed_summary.or((failed + error > 0).then_some(line));
                if aborted + cut > 0 {
                    self.report.broken(line, "the run was aborted; run the tests again");
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn close(&mut self, name: &str) -> Result<(), Problem> {
        if name != "TestRun" {
            return Ok(());
        }
        for (id, mut case) in std::mem::take(&mut self.results) {
            let class = self.classes.get(&id).map_or("", String::as_str);
            case.name = short_name(&case.name, class).to_owned();
            self.report.add_test(TestName { class, ..Default::default() }, case)?;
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

/// .NET runners often repeat the class in the test's name.
pub fn short_name<'a>(name: &'a str, class: &str) -> &'a str {
    name.strip_prefix(class).and_then(|rest| rest.strip_prefix('.')).unwrap_or(name)
}
