//! What a reader takes from one test report.

use super::command::Command;
use super::facts::{Case, Label, TestGroup, TestOutcome};
use crate::evidence::facts::Problem;
use crate::evidence::limits;
use crate::evidence::report::{Content, Report};
use crate::evidence::xml::Element;

/// One report's tests, and what it says of the run as a whole.
#[derive(Default)]
pub struct TestResults {
    pub groups: Vec<TestGroup>,
    /// Skipped tests that only a header counts.
    pub unlisted_skips: u64,
    /// Its producer writes such a file even where there is no test, so beside others it needs none.
    pub may_be_empty: bool,
    /// It says that a test failed, which another report should show.
    pub tells_of_failure: bool,
    /// How the command ended, if this is the report that `run` wrote for it.
    pub command: Option<Command>,
    /// Its producer writes the same results as JUnit too, and then those count.
    pub may_be_copy: bool,
    pub labels: Vec<Label>,
}

impl TestResults {
    pub(super) fn has_failure(&self) -> bool {
        self.groups.iter().flat_map(|group| &group.others).any(|case| case.outcome == TestOutcome::Failed)
    }

    /// Whether it holds no test at all. A skip that only a header counts is a test too.
    pub fn is_empty(&self) -> bool {
        self.groups.is_empty() && self.unlisted_skips == 0
    }
}

impl Content for TestResults {
    fn distrust(&mut self, is_too_large: bool) {
        if !self.has_failure() || is_too_large {
            self.groups = Vec::new();
        }
    }
}

/// The suites and the class in which a report puts a test.
#[derive(Default)]
pub struct TestPlace<'a> {
    pub suites: &'a [String],
    pub class: &'a str,
}

impl Report<TestResults> {
    pub(super) fn add_test(&mut self, TestPlace { suites, class }: TestPlace, case: Case) -> Result<(), Problem> {
        self.keep_name(&case.name, case.line)?;
        // A test's id holds its class, and a failure is kept with the names around it. The usual ones are allowed for.
        const USUAL_BYTES: usize = 80;
        let beyond_usual = |bytes: usize| bytes.saturating_sub(USUAL_BYTES);
        self.keep(beyond_usual(class.len()), case.line)?;
        if case.outcome != TestOutcome::Passed {
            let around = suites.iter().map(String::len).sum::<usize>() + class.len() + case.name.len();
            self.keep(limits::LISTED_BYTES + 3 * beyond_usual(around), case.line)?;
        }
        let suites = suites.iter().filter(|suite| *suite != class && !suite.is_empty());
        let continues = self
            .content
            .groups
            .last()
            .is_some_and(|group| group.class == class && group.suites.iter().eq(suites.clone()));
        if !continues {
            self.keep(192, case.line)?;
            suites.clone().map(String::as_str).chain([class]).try_for_each(|name| self.keep_name(name, case.line))?;
            self.content.groups.push(TestGroup {
                class: class.to_owned(),
                suites: suites.cloned().collect(),
                ..Default::default()
            });
        }
        if let Some(group) = self.content.groups.last_mut() {
            match case.outcome {
                TestOutcome::Passed => group.passed.push(case.name),
                _ => group.others.push(case),
            }
        }
        Ok(())
    }

    /// Says that a test is about these requirements.
    pub(super) fn add_label(&mut self, label: Label, line: u64) -> Result<(), Problem> {
        self.keep_name(&label.requirements, line)?;
        self.keep(label.class.len() + label.name.len(), line)?;
        self.content.labels.push(label);
        Ok(())
    }

    /// Marks the run broken, because a header says that it failed and no case does.
    pub(super) fn claims_failure(&mut self, line: u64) {
        self.broken(
            line,
            "its header reports a failure that no test case shows; look at the runner's log, then run the tests again",
        );
    }
}

/// The value of a property or a trait that is called `requirement`.
pub(super) fn requirements_in(element: &Element) -> Result<Option<String>, Problem> {
    let [name, value] = element.attributes(["name", "value"])?;
    let is_one = ["requirement", "requirements"].iter().any(|known| name.trim().eq_ignore_ascii_case(known));
    Ok(is_one.then(|| value.into()))
}
