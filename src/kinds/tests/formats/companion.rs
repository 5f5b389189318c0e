//! The files that Maven and TestNG leave beside their JUnit reports. They only sum those up.

use crate::evidence::facts::Problem;
use crate::evidence::format::{self, Format, header_count};
use crate::evidence::report::Report;
use crate::evidence::xml::{Element, Visitor};
use crate::kinds::tests::report::TestResults;

/// The format that the facts give such a file.
pub const NAME: &str = "test-summary";

/// Gives no test, only whether the run failed or timed out.
pub const FORMAT: Format<TestResults> = Format {
    name: NAME,
    reader: format::Reader::Xml { takes, read: |document, report| document.visit(&mut Reader(report)) },
};

fn takes(root: &Element) -> bool {
    match root.name() {
        "failsafe-summary" => true,
        "suite" => root.attributes(["name"]).is_ok_and(|[name]| name.starts_with("Failed suite")),
        _ => false,
    }
}

struct Reader<'a>(&'a mut Report<TestResults>);

impl Visitor for Reader<'_> {
    fn open(&mut self, element: &Element) -> Result<(), Problem> {
        /// Failsafe's `result` for a module that has no integration test.
        const NO_TESTS: u64 = 254;
        if element.depth > 0 {
            return Ok(());
        }
        let [result, timeout, failed] = element.attributes(["result", "timeout", "failed"])?;
        if timeout == "true" {
            self.0.broken(element.line, "the run timed out; run the tests again");
        }
        self.0.content.may_be_empty = true;
        self.0.content.tells_of_failure = ![0, NO_TESTS].contains(&header_count(&result)) || header_count(&failed) > 0;
        Ok(())
    }
}
