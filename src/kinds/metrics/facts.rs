//! What is kept of each metric. It is stored; see `evidence::facts`.

use serde::{Deserialize, Serialize};

use super::keys::Source;

use crate::kinds::shared::stored::stored;

stored! {
    /// What the metrics of one check read.
    pub struct Facts {
        pub measured: Vec<Measured> as "metrics",
    }
}

/// What one entry of the criteria read from all its files.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Measured {
    pub source: Source,
    pub series: Vec<Series>,
    /// Why some file gave no number, in our own words.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub gaps: Vec<String>,
}

/// One named number.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Series {
    /// The stored name, with a digest in place of any parameters. It is empty where a metric can have only one.
    pub name: String,
    /// The name as it was read, where that differs. It is shown, and never stored.
    #[serde(skip)]
    pub whole_name: Option<String>,
    pub value: f64,
    pub unit: String,
    /// The standard error of `value`, where that is the median of several runs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<f64>,
    /// The mean of the runs, where `value` is their median. A baseline of format 2 has only the mean, as its `value`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mean: Option<f64>,
}

/// What a tool says of the runs of one benchmark.
#[derive(Default)]
pub struct RunStatistics {
    pub mean: f64,
    pub median: Option<f64>,
    /// The standard error of the median.
    pub error: Option<f64>,
}

impl RunStatistics {
    /// A median is this much less sure than a mean, where runs are normally distributed.
    const MEDIAN_PENALTY: f64 = 1.253;
    /// The middle half of such runs spans this many standard deviations.
    const QUARTILES: f64 = 1.349;

    /// Works the statistics out from the figure of each run.
    pub(super) fn of(samples: &[f64]) -> Self {
        let mut sorted = samples.to_vec();
        sorted.sort_by(f64::total_cmp);
        let quantile = |share: f64| {
            let place = share * sorted.len().checked_sub(1)? as f64;
            let (below, above) = (sorted[place.floor() as usize], sorted[place.ceil() as usize]);
            Some(below + (above - below) * place.fract())
        };
        let count = sorted.len() as f64;
        let middle_half = quantile(0.75).zip(quantile(0.25)).map(|(high, low)| high - low);
        let error = middle_half.map(|range| Self::error_from_quartiles(range, count));
        Self { mean: sorted.iter().sum::<f64>() / count, median: quantile(0.5), error }
    }

    /// A few slow runs make the deviation as large as they like, and leave the quartiles where they are.
    pub(super) fn error_from_quartiles(range: f64, count: f64) -> f64 {
        Self::error_from_deviation(range / Self::QUARTILES, count)
    }

    pub(super) fn error_from_deviation(deviation: f64, count: f64) -> f64 {
        Self::MEDIAN_PENALTY * deviation / count.sqrt()
    }
}

impl Series {
    /// One figure, which is taken to be exact.
    pub fn new(name: impl Into<String>, value: f64, unit: &str) -> Self {
        Self { name: name.into(), value, unit: unit.to_owned(), ..Self::default() }
    }

    /// The median of several runs.
    pub(super) fn of_runs(
        name: impl Into<String>,
        RunStatistics { mean, median, error }: RunStatistics,
        unit: &str,
    ) -> Self {
        let finite = |figure: Option<f64>| figure.filter(|figure| figure.is_finite());
        Self { error: finite(error), mean: finite(Some(mean)), ..Self::new(name, median.unwrap_or(mean), unit) }
    }

    pub(super) fn shown_name(&self) -> &str {
        self.whole_name.as_deref().unwrap_or(&self.name)
    }
}

/// A value in words: with its unit, and without the noise in the last digits.
pub fn amount(value: f64, unit: &str) -> String {
    let rounded = if value.abs() >= 1000.0 { format!("{value:.0}") } else { format!("{value:.3e}") };
    let space = if ["", "%"].contains(&unit) { "" } else { " " };
    format!("{}{space}{unit}", rounded.parse().unwrap_or(value))
}

/// A benchmark that fails often ends early, and so looks fast.
pub(super) const FAILED_RUN: &str =
    "a benchmark in it failed, so its figures mean nothing; mend that, and run it again";
