//! What the evidence said, in format 1.

use jiff::Timestamp;
use serde::Deserialize;

use crate::digest::Digest;
use crate::evidence;
use crate::kinds::{self, coverage, defects, findings, tests};

pub(super) fn convert<Old, New: From<Old>>(old: Vec<Old>) -> Vec<New> {
    old.into_iter().map(New::from).collect()
}

/// Converts to `kinds::Facts`, with no metrics or requirements.
#[derive(Deserialize)]
pub(super) struct Facts {
    files: Vec<EvidenceFile>,
    tests: Vec<TestGroup>,
    coverage: Vec<FileCoverage>,
    defects: Vec<Defect>,
    findings: Vec<Finding>,
    history: Vec<HistoryRun>,
    absent: Vec<Absent>,
}

impl From<Facts> for kinds::Facts {
    fn from(old: Facts) -> Self {
        Self {
            files: evidence::facts::Files(convert(old.files)),
            tests: tests::facts::Facts {
                groups: convert(old.tests),
                history: convert(old.history),
                ..Default::default()
            },
            coverage: coverage::facts::Facts { covered: convert(old.coverage), ..Default::default() },
            defects: defects::facts::Facts { rows: convert(old.defects), ..Default::default() },
            findings: findings::facts::Facts { counts: convert(old.findings), ..Default::default() },
            absent: convert(old.absent),
            ..Self::default()
        }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Input {
    Junit,
    Coverage,
    Defects,
    Findings,
    History,
    Required,
}

impl From<Input> for evidence::EvidenceRole {
    fn from(old: Input) -> Self {
        match old {
            Input::Junit => Self::JUNIT,
            Input::Coverage => Self::COVERAGE,
            Input::Defects => Self::DEFECTS,
            Input::Findings => Self::FINDINGS,
            Input::History => Self::HISTORY,
            Input::Required => Self::REQUIRED,
        }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct EvidenceFile {
    path: String,
    inputs: Vec<Input>,
    read_as: Option<Input>,
    kind: String,
    sha256: Digest,
    bytes: u64,
    modified: Timestamp,
    written: Option<Timestamp>,
    #[serde(default)]
    unlisted_skips: u64,
    problem: Option<Problem>,
}

#[derive(Deserialize)]
struct Problem {
    line: Option<u64>,
    text: String,
}

impl From<EvidenceFile> for evidence::facts::EvidenceFile {
    fn from(old: EvidenceFile) -> Self {
        Self {
            path: old.path,
            path_as_given: None,
            patterns: Vec::new(),
            job: None,
            packed_sha256: None,
            inputs: convert(old.inputs),
            read_as: old.read_as.map(Into::into),
            kind: old.kind,
            sha256: old.sha256,
            bytes: old.bytes,
            modified: old.modified,
            written: old.written,
            unlisted_skips: old.unlisted_skips,
            problem: old.problem.map(|Problem { line, text }| evidence::facts::Problem { line, text, quote: None }),
        }
    }
}

/// A pattern that gave no file.
#[derive(Deserialize)]
pub(super) struct Absent {
    input: Input,
    pattern: String,
    cause: String,
}

impl From<Absent> for evidence::facts::Absent {
    fn from(Absent { input, pattern, cause }: Absent) -> Self {
        Self { input: input.into(), pattern, cause, format: None }
    }
}

#[derive(Deserialize)]
struct TestGroup {
    file: usize,
    class: String,
    #[serde(default)]
    suites: Vec<String>,
    passed: Vec<String>,
    #[serde(default)]
    others: Vec<Case>,
}

impl From<TestGroup> for tests::facts::TestGroup {
    fn from(TestGroup { file, class, suites, passed, others }: TestGroup) -> Self {
        Self { file, class, suites, passed, others: convert(others), is_wrapper: false }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Case {
    name: String,
    outcome: Outcome,
    line: u64,
    #[serde(default)]
    is_stand_in: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Outcome {
    Skipped,
    Passed,
    Flaky,
    Failed,
}

impl From<Case> for tests::facts::Case {
    fn from(old: Case) -> Self {
        let outcome = match old.outcome {
            Outcome::Skipped => tests::facts::TestOutcome::Skipped,
            Outcome::Passed => tests::facts::TestOutcome::Passed,
            Outcome::Flaky => tests::facts::TestOutcome::Flaky,
            Outcome::Failed => tests::facts::TestOutcome::Failed,
        };
        Self { name: old.name, outcome, line: old.line, is_stand_in: old.is_stand_in, source: None, whole_id: None }
    }
}

#[derive(Deserialize)]
struct HistoryRun {
    name: String,
    tests: Vec<TestGroup>,
}

impl From<HistoryRun> for tests::facts::HistoryRun {
    fn from(HistoryRun { name, tests }: HistoryRun) -> Self {
        Self { name, tests: convert(tests) }
    }
}

#[derive(Deserialize, Default)]
struct Tally(u64, u64);

impl From<Tally> for coverage::facts::Tally {
    fn from(Tally(covered, total): Tally) -> Self {
        Self(covered, total)
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct FileCoverage {
    path: String,
    #[serde(default)]
    unmapped: bool,
    lines: Tally,
    #[serde(default)]
    branches: Tally,
    #[serde(default)]
    lines_only: bool,
    #[serde(default)]
    changed: Tally,
    #[serde(default)]
    uncovered_changes: Vec<(u32, u32)>,
}

impl From<FileCoverage> for coverage::facts::FileCoverage {
    fn from(old: FileCoverage) -> Self {
        Self {
            path: old.path,
            unmapped: old.unmapped,
            lines: old.lines.into(),
            branches: old.branches.into(),
            lines_only: old.lines_only,
            changed: old.changed.into(),
            uncovered_changes: old.uncovered_changes,
            detail: coverage::facts::Detail::EachLine,
            origin: None,
        }
    }
}

#[derive(Deserialize)]
struct Defect {
    file: usize,
    id: String,
    severity: String,
    status: String,
}

impl From<Defect> for defects::facts::Defect {
    fn from(Defect { file, id, severity, status }: Defect) -> Self {
        Self { file, line: 0, id, severity, status }
    }
}

#[derive(Deserialize)]
struct Finding {
    file: usize,
    rule: String,
    count: u64,
}

impl From<Finding> for findings::facts::RuleCount {
    fn from(Finding { file, rule, count }: Finding) -> Self {
        Self { file, rule, count, details: Vec::new() }
    }
}
