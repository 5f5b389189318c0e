//! What the evidence says, in normal form.
//!
//! These types are stored in git, often in public, so they list all that may be stored. A field
//! marked `serde(skip)` is shown in reports and may never decide anything.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::criteria::Input;
use crate::digest::Digest;
use crate::repo::LineRange;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Facts {
    /// Sorted by path. Everything below names its file by index.
    pub files: Vec<EvidenceFile>,
    pub tests: Vec<TestGroup>,
    /// Sorted by path.
    pub coverage: Vec<FileCoverage>,
    pub defects: Vec<Defect>,
    pub findings: Vec<Finding>,
    /// The runs given with `--history`, newest first.
    pub history: Vec<HistoryRun>,
    pub absent: Vec<Absent>,
    #[serde(skip)]
    pub notes: Vec<String>,
}

impl Facts {
    pub fn files_of(&self, input: Input) -> impl Iterator<Item = &EvidenceFile> {
        self.files.iter().filter(move |file| file.inputs.contains(&input))
    }

    /// The files that were read as this input, and not merely caught by its pattern.
    pub fn reports_of(&self, input: Input) -> impl Iterator<Item = &EvidenceFile> {
        self.files_of(input).filter(move |file| file.read_as == Some(input))
    }

    pub fn path_of(&self, file: usize) -> &str {
        self.files.get(file).map_or("", EvidenceFile::shown_path)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct EvidenceFile {
    /// From the evidence root; for a file outside it, `.../` and its name.
    pub path: String,
    #[serde(skip)]
    pub path_as_given: Option<String>,
    /// Why it was picked up.
    pub inputs: Vec<Input>,
    /// The input whose facts it gave, if it gave any.
    pub read_as: Option<Input>,
    /// The format, by content.
    pub kind: String,
    pub sha256: Digest,
    pub bytes: u64,
    pub modified: Timestamp,
    /// A zoned time inside the file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub written: Option<Timestamp>,
    /// Skipped tests that only a header counts.
    #[serde(default, skip_serializing_if = "is_default")]
    pub unlisted_skips: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub problem: Option<Problem>,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl EvidenceFile {
    pub fn shown_path(&self) -> &str {
        self.path_as_given.as_deref().unwrap_or(&self.path)
    }

    /// As `path:line: cause; cure`.
    pub fn problem_in_words(&self) -> Option<String> {
        let problem = self.problem.as_ref()?;
        Some(format!(
            "{}{}: {problem}",
            self.shown_path(),
            problem.line.map(|line| format!(":{line}")).unwrap_or_default()
        ))
    }

    pub fn oldest_time(&self) -> Timestamp {
        self.written.map_or(self.modified, |written| written.min(self.modified))
    }
}

/// Why a file cannot be relied on.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Problem {
    pub line: Option<u64>,
    /// The cause and the cure, in our own words.
    pub text: String,
    /// Words from the file or from a parser, which may quote it.
    #[serde(skip)]
    pub quote: Option<String>,
}

impl Problem {
    pub fn new(text: impl Into<String>) -> Self {
        Self { line: None, text: text.into(), quote: None }
    }

    pub fn at(line: u64, text: impl Into<String>) -> Self {
        Self { line: Some(line), ..Self::new(text) }
    }

    pub fn quoting(self, quote: impl ToString) -> Self {
        Self { quote: Some(quote.to_string().chars().take(300).collect()), ..self }
    }
}

impl std::fmt::Display for Problem {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.text)?;
        self.quote.iter().try_for_each(|quote| write!(f, " ({quote})"))
    }
}

/// A pattern or a required path that gave no file.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Absent {
    pub input: Input,
    pub pattern: String,
    pub cause: String,
}

impl std::fmt::Display for Absent {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} ({}) {}", self.pattern, self.input.name(), self.cause)
    }
}

/// Worst last.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    Skipped,
    Passed,
    Flaky,
    Failed,
}

/// Tests of one class in one file.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct TestGroup {
    pub file: usize,
    pub class: String,
    /// The suites around it, other than the class itself.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub suites: Vec<String>,
    /// Bare names: a line number for each would change with every run and defeat git's packing.
    pub passed: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub others: Vec<Case>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Case {
    pub name: String,
    pub outcome: Outcome,
    /// In the report.
    pub line: u64,
    /// It stands for a file or a set-up that failed, and goes away once that is mended.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_stand_in: bool,
    /// The test's own file and line, where the report gives them.
    #[serde(skip)]
    pub source: Option<(String, Option<u64>)>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct HistoryRun {
    pub name: String,
    pub tests: Vec<TestGroup>,
}

/// Covered, then total.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tally(pub u64, pub u64);

impl Tally {
    pub fn one(is_covered: bool) -> Self {
        Self(is_covered.into(), 1)
    }

    pub fn share(self) -> Option<crate::percent::Share> {
        crate::percent::Share::of(self.0, self.1)
    }

    pub fn missed(self) -> u64 {
        self.1.saturating_sub(self.0)
    }
}

impl std::ops::AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        *self = Self(self.0.saturating_add(other.0), self.1.saturating_add(other.1));
    }
}

impl std::iter::Sum for Tally {
    fn sum<I: Iterator<Item = Self>>(tallies: I) -> Self {
        let mut sum = Self::default();
        tallies.for_each(|tally| sum += tally);
        sum
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct FileCoverage {
    /// Empty for a report that gives only totals.
    pub path: String,
    /// The path matched no single file of the commit.
    #[serde(default, skip_serializing_if = "is_default")]
    pub unmapped: bool,
    pub lines: Tally,
    #[serde(default, skip_serializing_if = "is_default")]
    pub branches: Tally,
    /// No report that covers it measures branches.
    #[serde(default, skip_serializing_if = "is_default")]
    pub lines_only: bool,
    /// Over the lines that were added or edited.
    #[serde(default, skip_serializing_if = "is_default")]
    pub changed: Tally,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub uncovered_changes: Vec<LineRange>,
    /// The report, and the line in it, where this file first appears.
    #[serde(skip)]
    pub origin: Option<(usize, u64)>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Defect {
    pub file: usize,
    #[serde(skip)]
    pub line: u64,
    pub id: String,
    /// Folded, like the status. It may hold several labels.
    pub severity: String,
    pub status: String,
}

/// How often one rule fired in one file. SARIF's rules are its levels.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    pub file: usize,
    pub rule: String,
    pub count: u64,
    /// What lies behind the count, or the first of it.
    #[serde(skip)]
    pub details: Vec<String>,
}
