//! The outcome of one `<testcase>`, from its words and its children. What is not known is no pass.

use super::dialect::{Skip, is_reason_to_skip};
use crate::evidence::facts::Problem;
use crate::evidence::xml::Element;
use crate::kinds::tests::facts::TestOutcome;

const PASSED: [&str; 10] =
    ["", "run", "completed", "executed", "ok", "pass", "passed", "success", "successful", "succeeded"];
const FAILED: [&str; 5] = ["fail", "failed", "failure", "error", "timeout"];
/// The words that mean a skip, as a status or as a child element. PHPUnit gives a `warning` to a test that it could
/// not run.
const SKIPPED: [&str; 12] = [
    "skipped",
    "skip",
    "disabled",
    "notrun",
    "ignored",
    "pending",
    "untested",
    "suppressed",
    "filtered",
    "todo",
    "incomplete",
    "warning",
];
/// Children that say nothing of the outcome.
const NEUTRAL: [&str; 14] = [
    "system-out",
    "system-err",
    "properties",
    "property",
    "attachments",
    "attachment",
    "stdout",
    "stderr",
    "output",
    "description",
    "tags",
    "links",
    "metadata",
    "steps",
];

/// What has been seen of the open case.
#[derive(Default)]
pub struct Signs {
    /// The failure elements, one for each failed attempt or phase.
    pub faults: u64,
    has_failed: bool,
    is_flaky: bool,
    is_skipped: bool,
    is_todo: bool,
    has_reason_to_skip: bool,
    has_unknown: bool,
}

fn is_one_of(words: &[&str], text: &str) -> bool {
    words.iter().any(|word| text.eq_ignore_ascii_case(word))
}

impl Signs {
    /// Takes in the value of the case's `status` or `result`.
    pub(super) fn add_word(&mut self, word: &str) {
        match word.trim() {
            word if is_one_of(&PASSED, word) => {}
            word if is_one_of(&FAILED, word) => self.has_failed = true,
            word if is_one_of(&SKIPPED, word) => self.is_skipped = true,
            word if word.eq_ignore_ascii_case("flaky") => self.is_flaky = true,
            _ => self.has_unknown = true,
        }
    }

    /// Takes in an element inside the case. `is_child` is false for one that lies deeper.
    pub(super) fn add_element(&mut self, element: &Element, is_child: bool) -> Result<(), Problem> {
        match element.name() {
            "failure" | "error" | "rerunFailure" | "rerunError" => {
                self.has_failed = true;
                self.faults += 1;
            }
            "flakyFailure" | "flakyError" => {
                self.is_flaky = true;
                self.faults += 1;
            }
            "property" => self.has_reason_to_skip |= is_reason_to_skip(&element.attributes(["name"])?[0]),
            "skipped" => match Skip::of(element)? {
                Skip::Ordinary => self.is_skipped = true,
                Skip::NotStarted => self.has_failed = true,
                Skip::Todo => self.is_todo = true,
            },
            name if !is_child || NEUTRAL.contains(&name) => {}
            name if SKIPPED.contains(&name) => self.is_skipped = true,
            _ => self.has_unknown = true,
        }
        Ok(())
    }

    /// A failure outweighs a skip, but not a todo. An unknown sign fails a case that was not skipped.
    pub fn outcome(&self) -> TestOutcome {
        if self.is_todo || (self.is_skipped && !self.has_failed) {
            TestOutcome::Skipped
        } else if self.has_failed || self.has_unknown {
            TestOutcome::Failed
        } else if self.is_flaky {
            TestOutcome::Flaky
        } else {
            TestOutcome::Passed
        }
    }

    /// Whether the case fails only because it has a status or an element that is not known.
    pub(super) fn fails_as_unknown(&self) -> bool {
        self.outcome() == TestOutcome::Failed && !self.has_failed
    }

    /// Whether the case was skipped with no property that says that this was on purpose.
    pub(super) fn is_bare_skip(&self) -> bool {
        self.outcome() == TestOutcome::Skipped && !self.has_reason_to_skip
    }
}
