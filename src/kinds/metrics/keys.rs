//! The criteria on metrics.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json_path::JsonPath;

use crate::kinds::shared::keys::entries;

entries! {
    /// Where to read a number, or several, and the limits on each.
    pub struct Metric {
        /// It names the gate `metric:<id>`.
        pub id: String,
        /// A path or a pattern, as in `inputs`.
        pub file: String,
        /// A JSONPath to the number, or to several.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub select: Option<String>,
        /// For a file that needs no `select`. Default: by its content.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub format: Option<MetricFormat>,
        /// Only the series with this name; `*` matches anything.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub series: Option<String>,
        /// Least value of each series.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub min: Option<f64>,
        /// Greatest value of each series.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub max: Option<f64>,
        /// Greatest rise from the baseline, in percent.
        #[serde(skip_serializing_if = "Option::is_none")]
        #[schemars(range(min = 0))]
        pub max_rise: Option<f64>,
        /// Greatest fall from the baseline, in percent.
        #[serde(skip_serializing_if = "Option::is_none")]
        #[schemars(range(min = 0))]
        pub max_fall: Option<f64>,
    }
}

/// The tool that wrote the file, or `size` to measure the file itself in bytes.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum MetricFormat {
    K6,
    PytestBenchmark,
    GoogleBenchmark,
    GoBenchmark,
    Criterion,
    Hyperfine,
    Stryker,
    Size,
}

impl MetricFormat {
    /// The formats that can be recognised by content, in the order that they are tried.
    pub const REPORTS: [Self; 7] = [
        Self::K6,
        Self::PytestBenchmark,
        Self::GoogleBenchmark,
        Self::GoBenchmark,
        Self::Criterion,
        Self::Hyperfine,
        Self::Stryker,
    ];

    /// As the criteria spell it.
    pub fn name(self) -> &'static str {
        match self {
            Self::K6 => "k6",
            Self::PytestBenchmark => "pytest-benchmark",
            Self::GoogleBenchmark => "google-benchmark",
            Self::GoBenchmark => "go-benchmark",
            Self::Criterion => "criterion",
            Self::Hyperfine => "hyperfine",
            Self::Stryker => "stryker",
            Self::Size => "size",
        }
    }
}

/// All that decides which numbers a metric reads.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Source {
    pub id: String,
    pub file: String,
    pub select: Option<String>,
    pub format: Option<MetricFormat>,
    pub series: Option<String>,
}

impl Metric {
    /// The entry without its limits, which is how the facts name it.
    pub fn source(&self) -> Source {
        let Self { id, file, select, format, series, .. } = self.clone();
        Source { id, file, select, format, series }
    }

    /// Whether it limits a rise or a fall.
    pub fn compares_with_baseline(&self) -> bool {
        self.max_rise.is_some() || self.max_fall.is_some()
    }

    /// What is wrong with the entry. Each mistake comes with its key, such as `.min`, or with an empty one.
    pub fn mistakes(&self) -> Vec<(&'static str, String)> {
        const LONGEST_PATH: usize = 1000;
        let mut found = Vec::new();
        if self.min.is_none() && self.max.is_none() && !self.compares_with_baseline() {
            found.push(("", "has no limit; give it `min`, `max`, `maxRise` or `maxFall`".into()));
        }
        if self.min.zip(self.max).is_some_and(|(min, max)| min > max) {
            found.push((".min", "is above `max`".into()));
        }
        match &self.select {
            Some(_) if self.format.is_some() => {
                found.push((".select", "cannot stand beside `format`; keep one".into()))
            }
            // The parser takes time that doubles with each level.
            Some(path) if path.len() > LONGEST_PATH || path.matches(['(', '?']).count() > 8 => {
                found.push((".select", "is over the limit of 1,000 characters, or of 8 brackets and filters".into()));
            }
            Some(path) => found
                .extend(JsonPath::parse(path).err().map(|error| (".select", format!("is not a JSONPath: {error}")))),
            None => {}
        }
        found
    }
}
