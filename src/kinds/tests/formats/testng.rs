//! TestNG's own `testng-results.xml`.

use std::collections::BTreeSet;

use crate::evidence::facts::Problem;
use crate::evidence::format::{self, Format, header_count};
use crate::evidence::report::Report;
use crate::evidence::xml::{Element, Visitor};
use crate::kinds::tests::facts::{Case, TestOutcome};
use crate::kinds::tests::report::{TestPlace, TestResults};

/// A class that the same job also wrote as JUnit counts only there.
pub const FORMAT: Format<TestResults> = Format {
    name: "testng",
    reader: format::Reader::Xml {
        takes: |root| root.name() == "testng-results",
        read: |document, report| {
            document.visit(&mut Reader { report, suites: Vec::new(), class: String::new(), methods: Vec::new() })
        },
    },
};

struct Reader<'a> {
    report: &'a mut Report<TestResults>,
    suites: Vec<String>,
    class: String,
    /// The methods of the open class. They wait for its end, because an attempt may stand before or after its retry.
    methods: Vec<Method>,
}

struct Method {
    case: Case,
    /// Its name, and the object that it ran on. A factory makes several.
    identity: (String, String),
    is_retried: bool,
    has_data_provider: bool,
}

impl Reader<'_> {
    fn open_method(&mut self, element: &Element) -> Result<(), Problem> {
        let [name, status, is_config, retried, provider, signature] =
            element.attributes(["name", "status", "is-config", "retried", "data-provider", "signature"])?;
        let outcome = match &*status {
            "PASS" => TestOutcome::Passed,
            "SKIP" => TestOutcome::Skipped,
            _ => TestOutcome::Failed,
        };
        let is_stand_in = is_config == "true";
        if !is_stand_in || outcome == TestOutcome::Failed {
            self.report.keep_name(&name, element.line)?;
            let case = Case { is_stand_in, ..Case::new(&name, outcome, element.line) };
            self.report.keep_name(&signature, element.line)?;
            let instance = signature.split_once("instance:").map_or("", |(_, instance)| instance);
            let identity = (case.name.clone(), instance.to_owned());
            self.methods.push(Method {
                case,
                identity,
                is_retried: retried == "true",
                has_data_provider: !provider.is_empty(),
            });
        }
        Ok(())
    }

    fn close_class(&mut self) -> Result<(), Problem> {
        let mut methods = std::mem::take(&mut self.methods);
        let ran = methods.iter().filter(|method| method.case.outcome != TestOutcome::Skipped);
        let ran: BTreeSet<_> = ran.map(|method| method.identity.clone()).collect();
        // Before version 7, an attempt that is retried is only written as skipped.
        let is_attempt = |method: &mut Method| {
            let may_be_one =
                method.is_retried || (method.case.outcome == TestOutcome::Skipped && !method.has_data_provider);
            may_be_one && ran.contains(&method.identity)
        };
        let mut attempted: BTreeSet<_> = methods.extract_if(.., is_attempt).map(|attempt| attempt.identity).collect();
        for Method { mut case, identity, is_retried, .. } in methods {
            if is_retried {
                case.outcome = TestOutcome::Failed;
            } else if case.outcome == TestOutcome::Passed && attempted.remove(&identity) {
                case.outcome = TestOutcome::Flaky;
            }
            self.report.add_test(TestPlace { suites: &self.suites, class: &self.class }, case)?;
        }
        Ok(())
    }
}

impl Visitor for Reader<'_> {
    fn open(&mut self, element: &Element) -> Result<(), Problem> {
        match element.name() {
            "testng-results" => {
                let content = &mut self.report.content;
                (content.may_be_empty, content.may_be_copy) = (true, true);
                content.tells_of_failure = header_count(&element.attributes(["failed"])?[0]) > 0;
            }
            "suite" | "test" => {
                let [name] = element.attributes(["name"])?;
                self.report.keep_name(&name, element.line)?;
                self.suites.push(name.into());
            }
            "class" => self.class = element.attributes(["name"])?[0].to_string(),
            "test-method" => self.open_method(element)?,
            _ => {}
        }
        Ok(())
    }

    fn close(&mut self, name: &str) -> Result<(), Problem> {
        match name {
            "suite" | "test" => drop(self.suites.pop()),
            "class" | "testng-results" => self.close_class()?,
            _ => {}
        }
        Ok(())
    }
}
