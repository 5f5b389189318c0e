//! CTRF, the Common Test Report Format.

use serde::Deserialize;
use serde_json::Value;

use super::junit::is_reason_to_skip;
use crate::evidence::facts::Problem;
use crate::evidence::format::{self, Format, compact_json, invalid_json};
use crate::evidence::limits;
use crate::evidence::report::Report;
use crate::evidence::stream::Stream;
use crate::kinds::tests::facts::{Case, TestOutcome};
use crate::kinds::tests::report::{TestPlace, TestResults};

/// The one JSON format of test results. It is read whole, not streamed.
pub const FORMAT: Format<TestResults> = Format { name: "ctrf", reader: format::Reader::Text { takes, read } };

/// Recognises CTRF by its name, or by how it starts, because early reporters do not name the format.
fn takes(start: &str) -> bool {
    let json = compact_json(start);
    [r#""reportFormat":"CTRF""#, r#"{"results":{"tool":{"#, r#"{"results":{"summary":{"#]
        .iter()
        .any(|mark| json.contains(mark))
}

#[derive(Deserialize)]
struct Document {
    results: Results,
}

#[derive(Deserialize)]
struct Results {
    #[serde(default)]
    summary: Summary,
    #[serde(default)]
    tool: Value,
    tests: Vec<Test>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Summary {
    tests: u64,
    failed: u64,
    start: f64,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Test {
    name: String,
    status: String,
    raw_status: Option<String>,
    extra: Option<Extra>,
    /// A name, or a list of names from the outermost in.
    #[serde(default)]
    suite: Value,
    file_path: Option<String>,
    line: Option<u64>,
    flaky: Option<bool>,
    #[serde(alias = "retry")]
    retries: Option<u64>,
}

#[derive(Deserialize)]
struct Extra {
    annotations: Option<Vec<Annotation>>,
}

#[derive(Deserialize)]
struct Annotation {
    #[serde(default, rename = "type")]
    kind: String,
}

impl Test {
    /// Playwright writes a test that it never reached as skipped, without the annotation of a deliberate skip.
    fn is_unreached(&self) -> bool {
        let annotations = self.extra.as_ref().and_then(|extra| extra.annotations.as_ref());
        let is_bare = annotations.is_some_and(|all| !all.iter().any(|each| is_reason_to_skip(&each.kind)));
        self.raw_status.as_deref() == Some("interrupted") || (self.status == "skipped" && is_bare)
    }
}

fn read(stream: Stream, report: &mut Report<TestResults>) -> Result<(), Problem> {
    let bytes = stream.whole(limits::CTRF_BYTES, "leave the screenshots out, or split it into several files")?;
    // Each test is held in memory before it is counted.
    report.keep(memchr::memchr_iter(b'{', &bytes).count() * 160, 1)?;
    let document: Document = serde_json::from_slice(&bytes).map_err(|error| invalid_json("CTRF", &error))?;
    let Results { summary, tool, tests } = document.results;
    let is_cut_off = tool["name"] == "playwright" && tests.iter().any(Test::is_unreached);
    report.saw_epoch(&format!("{:.0}", summary.start));
    if summary.tests > tests.len() as u64 {
        report.broken(1, "its summary counts more tests than it lists; have the reporter list them all");
    }
    for test in tests {
        let outcome = match test.status.to_ascii_lowercase().as_str() {
            "passed" if test.flaky == Some(true) || test.retries > Some(0) => TestOutcome::Flaky,
            "passed" => TestOutcome::Passed,
            "other" if test.raw_status.as_deref() == Some("todo") => TestOutcome::Skipped,
            "skipped" | "pending" => TestOutcome::Skipped,
            _ => TestOutcome::Failed,
        };
        let names = test.suite.as_array().map_or(std::slice::from_ref(&test.suite), Vec::as_slice);
        let suites: Vec<_> = names.iter().filter_map(Value::as_str).map(str::to_owned).collect();
        let source = test.file_path.filter(|_| outcome == TestOutcome::Failed).map(|path| (path, test.line));
        let case = Case { source, ..Case::new(&test.name, outcome, 1) };
        report.add_test(TestPlace { suites: &suites, class: &suites.join(" ") }, case)?;
    }
    // After a failure, the runner leaves out the tests that depend on it.
    if is_cut_off && !report.content.has_failure() {
        report.broken(1, "the run ended before some tests did, as after a timeout; run the tests again");
    }
    if summary.failed > 0 && !report.content.has_failure() {
        report.claims_failure(1);
    }
    Ok(())
}
