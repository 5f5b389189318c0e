//! Google Benchmark's JSON.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::evidence::facts::Problem;
use crate::kinds::metrics::facts::{FAILED_RUN, RunStatistics, Series};

/// The part of the file that is read: single runs and their aggregates, in one list.
#[derive(Deserialize)]
pub struct GoogleReport {
    benchmarks: Vec<BenchmarkRun>,
}

#[derive(Deserialize)]
struct BenchmarkRun {
    name: String,
    run_name: Option<String>,
    aggregate_name: Option<String>,
    /// An estimate of complexity has none.
    real_time: Option<f64>,
    repetitions: Option<f64>,
    time_unit: Option<String>,
    #[serde(default)]
    error_occurred: bool,
    #[serde(default)]
    skipped: bool,
}

#[derive(Default)]
struct Times {
    samples: Vec<f64>,
    mean: Option<f64>,
    median: Option<f64>,
    error: Option<f64>,
}

/// The real time of each benchmark, in nanoseconds whatever unit it chose.
pub fn series(report: GoogleReport) -> Result<Vec<Series>, Problem> {
    let mut benchmarks = BTreeMap::<String, Times>::new();
    for run in report.benchmarks.into_iter().filter(|run| !run.skipped) {
        if run.error_occurred {
            return Err(Problem::new(FAILED_RUN));
        }
        let Some(time) = run.real_time else { continue };
        let nanoseconds = match run.time_unit.as_deref() {
            None | Some("ns") => time,
            Some("us") => time * 1e3,
            Some("ms") => time * 1e6,
            Some("s") => time * 1e9,
            Some(_) => return Err(Problem::new("a benchmark in it has a unit of time that is not known")),
        };
        let times = benchmarks.entry(run.run_name.unwrap_or(run.name)).or_default();
        match run.aggregate_name.as_deref() {
            None => times.samples.push(nanoseconds),
            Some("mean") => times.mean = Some(nanoseconds),
            Some("median") => times.median = Some(nanoseconds),
            Some("stddev") => {
                times.error = run.repetitions.map(|count| RunStatistics::error_from_deviation(nanoseconds, count))
            }
            Some(_) => {}
        }
    }
    let series = |(name, Times { samples, mean, median, error })| match mean.filter(|_| samples.is_empty()) {
        Some(mean) => Series::of_runs(name, RunStatistics { mean, median, error }, "ns"),
        None => Series::of_runs(name, RunStatistics::of(&samples), "ns"),
    };
    Ok(benchmarks.into_iter().map(series).collect())
}

/// Makes the report valid JSON. Google Benchmark writes a counter that is no number as a bare word, such as `NaN`.
/// Once the word is in quotes, it is only a fault where a time is wanted.
pub fn with_words_quoted(text: &str) -> String {
    let quoted = |text: String, word: &str| text.replace(&format!("\": {word}"), "\": \"no number\"");
    ["NaN", "-NaN", "Infinity", "-Infinity"].into_iter().fold(text.to_owned(), quoted)
}
