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
    /// With a digest in place of any parameters. It is empty where a metric can have only one.
    pub name: String,
    #[serde(skip)]
    pub whole_name: Option<String>,
    pub value: f64,
    pub unit: String,
    /// The standard deviation, where the format gives one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub spread: Option<f64>,
}

impl Series {
    /// With no spread.
    pub fn new(name: impl Into<String>, value: f64, unit: &str) -> Self {
        Self { name: name.into(), value, unit: unit.to_owned(), ..Self::default() }
    }

    pub(super) fn with_spread(self, spread: Option<f64>) -> Self {
        Self { spread: spread.filter(|spread| spread.is_finite()), ..self }
    }

    /// The mean of several runs, and their spread.
    pub(super) fn of_samples(name: &str, samples: &[f64], unit: &str) -> Self {
        let count = samples.len() as f64;
        let mean = samples.iter().sum::<f64>() / count;
        let variance = samples.iter().map(|sample| (sample - mean).powi(2)).sum::<f64>() / (count - 1.0);
        Self::new(name, mean, unit).with_spread(Some(variance.sqrt()))
    }

    pub(super) fn shown_name(&self) -> &str {
        self.whole_name.as_deref().unwrap_or(&self.name)
    }
}

/// With its unit, and without the noise in the last digits.
pub fn amount(value: f64, unit: &str) -> String {
    let rounded = if value.abs() >= 1000.0 { format!("{value:.0}") } else { format!("{value:.3e}") };
    let space = if ["", "%"].contains(&unit) { "" } else { " " };
    format!("{}{space}{unit}", rounded.parse().unwrap_or(value))
}

/// A benchmark that fails often ends early, and so looks fast.
pub(super) const FAILED_RUN: &str =
    "a benchmark in it failed, so its figures mean nothing; mend that, and run it again";
