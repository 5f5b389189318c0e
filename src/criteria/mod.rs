//! `criteria.json`: what a release must show, written beforehand.
//!
//! The doc comments on fields are the descriptions in the JSON Schema.

pub mod catalog;
mod load;
pub mod strict;
mod validate;

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use load::{Loaded, Source, leaves, load};

use crate::percent::Percent;

pub const FOLDER: &str = ".release-gate";
pub const PATH: &str = ".release-gate/criteria.json";
pub const DEFAULT_TAGS: &str = "v[0-9]*";

pub fn project_path(name: &str) -> String {
    format!("{FOLDER}/projects/{name}.json")
}

pub fn is_own_file(path: &str) -> bool {
    path.strip_prefix(FOLDER).is_some_and(|rest| rest.starts_with('/'))
}

/// Declares sections that share one set of derives. Each may be left out, key by key.
macro_rules! sections {
    ($($section:item)*) => {$(
        #[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
        #[serde(default, deny_unknown_fields, rename_all = "camelCase")]
        $section
    )*};
}

/// As `sections!`, for entries whose keys are required unless they say otherwise.
macro_rules! entries {
    ($($entry:item)*) => {$(
        #[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
        #[serde(deny_unknown_fields, rename_all = "camelCase")]
        $entry
    )*};
}

sections! {
    /// What a release must show. A gate that is not stated does not run.
    pub struct Criteria {
        /// Where editors find the schema.
        #[serde(rename = "$schema")]
        pub schema: Option<String>,
        /// Free text for readers of this file.
        #[serde(rename = "$comment")]
        pub comment: Option<String>,
        /// The name shown in reports.
        pub name: Option<String>,
        /// The paths whose changes belong to this project. Default: all.
        pub paths: Vec<String>,
        pub release: Release,
        pub inputs: InputPatterns,
        pub tests: Tests,
        pub coverage: Coverage,
        pub defects: Defects,
        pub findings: Findings,
        pub baseline: Baseline,
        /// Parts of the code whose tests must have passed when they change.
        pub risks: Vec<Risk>,
        pub evidence: Evidence,
        pub approvals: Approvals,
        /// What a gate that is not met does to the verdict, by gate id.
        pub effects: BTreeMap<String, Effect>,
    }

    pub struct Release {
        /// The pattern of release tags. Default: `v[0-9]*`.
        pub tags: Option<String>,
    }

    /// Where the reports are, from the top of the repository. Git-ignored files match too.
    pub struct InputPatterns {
        /// Test results: JUnit, TRX, NUnit or xUnit.net.
        pub junit: Vec<String>,
        /// lcov, Cobertura, JaCoCo, Clover or Go profiles.
        pub coverage: Vec<String>,
        /// A tracker's CSV exports.
        pub defects: Vec<String>,
        /// SARIF or K11 reports.
        pub findings: Vec<String>,
    }

    pub struct Tests {
        /// Least share of executed tests that pass, in percent.
        pub min_pass_rate: Option<Percent>,
        /// Greatest share of tests that are skipped, in percent.
        pub max_skipped_share: Option<Percent>,
        /// Most tests that passed only on a retry.
        pub max_flaky: Option<u64>,
        /// Fewest executed tests.
        pub min_count: Option<u64>,
        pub critical_suites: Option<CriticalSuites>,
        pub no_unexplained_failures: Option<NoUnexplainedFailures>,
        /// Failures that are left out of every test gate.
        pub accepted: Vec<Accepted>,
        /// Cases that share a name are attempts of one test.
        pub repeats_are_retries: bool,
    }

    pub struct Coverage {
        /// Least line coverage, in percent.
        pub min_line: Option<Percent>,
        /// Least branch coverage, in percent.
        pub min_branch: Option<Percent>,
        /// Files that count in no coverage gate.
        pub exclude: Vec<String>,
        /// Rewrites the start of the paths in reports: `{"/app/": "services/web/"}`.
        pub paths: BTreeMap<String, String>,
        pub changed_files: ChangedFiles,
        pub changed_lines: ChangedLines,
    }

    /// Coverage of the changed files, each taken whole.
    pub struct ChangedFiles {
        pub min_line: Option<Percent>,
        pub min_branch: Option<Percent>,
        /// The changed files that need coverage. Default: all.
        pub include: Vec<String>,
        /// Changed files that need none.
        pub ignore: Vec<String>,
    }

    /// Coverage of the executable lines that were added or edited.
    pub struct ChangedLines {
        pub min_line: Option<Percent>,
        /// The changed files that need coverage. Default: all.
        pub include: Vec<String>,
        /// Changed files that need none.
        pub ignore: Vec<String>,
    }

    pub struct Defects {
        pub columns: Columns,
        /// Every other status is open. Default: closed, done.
        pub closed_statuses: Option<Vec<String>>,
        /// Most open defects, by severity.
        pub max_open: BTreeMap<String, u64>,
        /// Most open defects in all.
        pub max_open_total: Option<u64>,
        /// Severities that have no limit of their own. Default: minor, trivial, low, lowest.
        pub other_severities: Option<Vec<String>>,
        /// One character. Default: whichever of comma, semicolon and tab the header uses.
        pub delimiter: Option<String>,
        /// Such as `windows-1252`. Default: UTF-8.
        pub encoding: Option<String>,
    }

    /// The headers of the three columns that are read.
    pub struct Columns {
        pub id: Option<String>,
        pub severity: Option<String>,
        pub status: Option<String>,
    }

    pub struct Findings {
        pub max: FindingLimits,
        /// The criticalities that make a broken API consumer critical. Default: critical, high.
        pub critical_consumers: Option<Vec<String>>,
    }

    /// Most live SARIF results, by level.
    pub struct FindingLimits {
        pub error: Option<u64>,
        pub warning: Option<u64>,
        pub note: Option<u64>,
    }

    /// Comparisons with the decision on the since commit.
    pub struct Baseline {
        /// Greatest fall in line coverage, in percentage points.
        pub max_coverage_drop: Option<Percent>,
        /// Most tests that fail now and did not fail then.
        pub max_new_failures: Option<u64>,
        /// Greatest share of the tests run then that did not run now, in percent.
        pub max_missing_share: Option<Percent>,
        /// A test that failed since the last release may not be absent or skipped.
        pub no_vanished_failures: bool,
    }

    pub struct Evidence {
        /// Files that must exist; each is hashed into the record.
        pub required: Vec<String>,
        /// Greatest age of any evidence file.
        #[schemars(range(min = 0))]
        pub max_age_hours: Option<f64>,
        /// Kinds of evidence that every release needs.
        pub kinds: Vec<String>,
        /// Kinds of evidence that are needed when a path changes.
        pub triggers: BTreeMap<String, Vec<String>>,
    }

    pub struct Approvals {
        /// How many distinct keys must approve a needs-person decision. Default: 1.
        #[schemars(range(min = 1))]
        pub required: Option<u64>,
    }
}

entries! {
    pub struct CriticalSuites {
        /// Names of suites or classes; `*` matches anything.
        #[schemars(length(min = 1))]
        pub suites: Vec<String>,
        #[serde(default)]
        pub max_failing: u64,
    }

    pub struct NoUnexplainedFailures {
        /// How many runs must be clean, this one included.
        #[schemars(range(min = 1))]
        pub last_runs: u64,
        /// Tests whose failures are explained, as `class > name`.
        #[serde(default)]
        pub explained: Vec<String>,
    }

    pub struct Accepted {
        /// `class > name`; `*` matches anything.
        pub test: String,
        pub ticket: String,
        pub reason: String,
        /// The last day on which it holds, in UTC, as YYYY-MM-DD.
        pub until: Option<String>,
    }

    pub struct Risk {
        pub id: String,
        /// The risk applies when one of these changes.
        #[serde(default)]
        pub paths: Vec<String>,
        /// The risk applies to every release.
        #[serde(default)]
        pub always: bool,
        /// Each must match a test that passed, and none that failed.
        #[schemars(length(min = 1))]
        pub tests: Vec<String>,
    }
}

/// What a gate that is not met does to the verdict, mildest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Effect {
    Off,
    Note,
    Condition,
    NeedsPerson,
    Block,
}

impl Effect {
    pub fn name(self) -> &'static str {
        match self {
            Self::Off => "off",
            Self::Note => "note",
            Self::Condition => "condition",
            Self::NeedsPerson => "needs-person",
            Self::Block => "block",
        }
    }
}

/// The role that a file plays in a decision.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Input {
    Junit,
    Coverage,
    Defects,
    Findings,
    History,
    Required,
}

impl Input {
    /// Those that `inputs` has a key for.
    pub const REPORTS: [Self; 4] = [Self::Junit, Self::Coverage, Self::Defects, Self::Findings];

    pub fn name(self) -> &'static str {
        match self {
            Self::Junit => "junit",
            Self::Coverage => "coverage",
            Self::Defects => "defects",
            Self::Findings => "findings",
            Self::History => "history",
            Self::Required => "required",
        }
    }
}

impl Criteria {
    pub fn tags(&self) -> &str {
        self.release.tags.as_deref().unwrap_or(DEFAULT_TAGS)
    }

    pub fn approvals_required(&self) -> u64 {
        self.approvals.required.unwrap_or(1)
    }

    /// Whether any stated gate compares with the baseline.
    pub fn needs_baseline(&self) -> bool {
        let Baseline { max_coverage_drop, max_new_failures, max_missing_share, .. } = &self.baseline;
        max_coverage_drop.is_some() || max_new_failures.is_some() || max_missing_share.is_some()
    }

    /// Whether what a release needs depends on which files changed.
    pub fn has_triggers(&self) -> bool {
        !self.evidence.triggers.is_empty() || self.risks.iter().any(|risk| !risk.always)
    }

    pub fn patterns(&self, input: Input) -> &[String] {
        match input {
            Input::Junit => &self.inputs.junit,
            Input::Coverage => &self.inputs.coverage,
            Input::Defects => &self.inputs.defects,
            Input::Findings => &self.inputs.findings,
            Input::Required => &self.evidence.required,
            Input::History => &[],
        }
    }

    /// The effect given to this id, else to its family (`risk` for `risk:pricing`), else its default.
    pub fn effect(&self, id: &str) -> Effect {
        let stated = |id: &str| self.effects.iter().find(|(key, _)| fold(key) == fold(id));
        match stated(id).or_else(|| stated(catalog::family(id))) {
            Some((_, &effect)) => effect,
            None => catalog::find(id).map_or(Effect::Block, |gate| gate.effect),
        }
    }
}

impl FindingLimits {
    pub fn by_level(&self) -> [(&'static str, Option<u64>); 3] {
        [("error", self.error), ("warning", self.warning), ("note", self.note)]
    }
}

impl Accepted {
    /// The year comes first, so the separator and leading zeros are free to vary.
    pub fn last_day(&self) -> Option<jiff::civil::Date> {
        let text = self.until.as_deref()?.trim().replace(['/', '.'], "-");
        text.find('-').filter(|&year_digits| year_digits == 4)?;
        jiff::civil::Date::strptime("%Y-%m-%d", &text).ok()
    }
}

/// The form in which severities, statuses and headers are compared.
pub fn fold(text: &str) -> String {
    text.trim().to_lowercase()
}

/// A stated list or its default, folded.
pub fn folded_or(stated: &Option<Vec<String>>, default: &[&str]) -> Vec<String> {
    match stated {
        Some(words) => words.iter().map(|word| fold(word)).collect(),
        None => default.iter().map(|word| fold(word)).collect(),
    }
}
