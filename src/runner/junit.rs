//! The report that `run` writes.

use quick_xml::escape::escape;

use super::attempt::Finished;
use crate::kinds::tests::command::Command;
use crate::kinds::tests::facts::TestOutcome;
use crate::words::inert;

/// How many tests passed, failed and were skipped, in that order. A flaky test counts as passed.
pub fn counts(tests: &[Finished]) -> [usize; 3] {
    let with = |outcome| tests.iter().filter(|test| test.outcome == outcome).count();
    [with(TestOutcome::Passed) + with(TestOutcome::Flaky), with(TestOutcome::Failed), with(TestOutcome::Skipped)]
}

/// Writes the results in Surefire's dialect, which has words for retries. Output is left out, as it may hold secrets.
pub fn junit(suite: &str, tests: &[Finished]) -> String {
    let text = |text: &str| escape(inert(text)).into_owned();
    let [_, failed, skipped] = counts(tests);
    let suite = text(suite);
    let time = jiff::Timestamp::now().strftime("%Y-%m-%dT%H:%M:%SZ");
    let mut xml = format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n  <testsuite name=\"{suite}\" tests=\"{}\" \
         failures=\"{failed}\" skipped=\"{skipped}\" timestamp=\"{time}\">\n",
        tests.len()
    );
    for command in tests.iter().filter_map(|test| test.command.as_ref()) {
        let value = text(&serde_json::to_string(command).unwrap_or_default());
        xml += &format!("    <properties><property name=\"{}\" value=\"{value}\"/></properties>\n", Command::PROPERTY);
    }
    for test in tests {
        xml +=
            &format!("    <testcase classname=\"{suite}\" name=\"{}\" time=\"{:.3}\">", text(&test.name), test.seconds);
        for (attempt, failure) in test.failures.iter().enumerate() {
            let element = if test.outcome == TestOutcome::Flaky {
                "flakyFailure"
            } else if attempt == 0 {
                "failure"
            } else {
                "rerunFailure"
            };
            xml += &format!("<{element} message=\"{}\"/>", text(failure));
        }
        xml += if test.outcome == TestOutcome::Skipped {
            "<skipped message=\"quarantined\"/></testcase>\n"
        } else {
            "</testcase>\n"
        };
    }
    xml + "  </testsuite>\n</testsuites>\n"
}
