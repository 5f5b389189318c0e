//! xUnit.net's own XML.

use super::trx::short_name;
use crate::evidence::facts::Problem;
use crate::evidence::format::{self, Format, header_count};
use crate::evidence::report::Report;
use crate::evidence::xml::{Element, Visitor};
use crate::kinds::tests::facts::{Case, Label, TestOutcome};
use crate::kinds::tests::report::{TestPlace, TestResults, requirements_in};

/// Takes `<assemblies>` or `<assembly>`, unless it has a namespace, as Maven's descriptors do.
pub const FORMAT: Format<TestResults> = Format {
    name: "xunit",
    reader: format::Reader::Xml {
        takes: |root| matches!(root.name(), "assemblies" | "assembly") && !root.has("xmlns"),
        read: |document, report| document.visit(&mut Reader::new(report)),
    },
};

struct Reader<'a> {
    report: &'a mut Report<TestResults>,
    /// The line of this assembly's header, while it claims a failure that no test has shown.
    unshown_failure: Option<u64>,
    /// The class and the name of the open test.
    open_test: Option<(String, String)>,
}

impl<'a> Reader<'a> {
    fn new(report: &'a mut Report<TestResults>) -> Self {
        Self { report, unshown_failure: None, open_test: None }
    }
}

impl Visitor for Reader<'_> {
    fn open(&mut self, element: &Element) -> Result<(), Problem> {
        match element.name() {
            "assembly" => {
                let [failed, errors, time] = element.attributes(["failed", "errors", "start-rtf"])?;
                self.report.saw_time(&time);
                self.unshown_failure = (header_count(&failed) + header_count(&errors) > 0).then_some(element.line);
            }
            "error" => self.report.broken(
                element.line,
                "it reports an error outside any test; look at the runner's log, then run the tests again",
            ),
            "trait" => {
                if let Some(((class, name), requirements)) = self.open_test.clone().zip(requirements_in(element)?) {
                    self.report.add_label(Label { class, name, requirements }, element.line)?;
                }
            }
            "test" => {
                let [name, class, result] = element.attributes(["name", "type", "result"])?;
                let outcome = match &*result {
                    "Pass" => TestOutcome::Passed,
                    "Skip" | "NotRun" => TestOutcome::Skipped,
                    _ => TestOutcome::Failed,
                };
                if outcome == TestOutcome::Failed {
                    self.unshown_failure = None;
                }
                self.open_test = Some((class.to_string(), short_name(&name, &class).to_owned()));
                self.report.add_test(
                    TestPlace { class: &class, ..Default::default() },
                    Case::new(short_name(&name, &class), outcome, element.line),
                )?;
            }
            _ => {}
        }
        Ok(())
    }

    fn close(&mut self, name: &str) -> Result<(), Problem> {
        if name == "test" {
            self.open_test = None;
        }
        if let Some(line) = self.unshown_failure.take_if(|_| name == "assembly") {
            self.report.claims_failure(line);
        }
        Ok(())
    }
}
