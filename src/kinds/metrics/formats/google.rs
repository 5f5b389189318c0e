//! Google Benchmark's JSON.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::evidence::facts::Problem;
use crate::kinds::metrics::facts::{FAILED_RUN, Series};

/// The part of the file that is read: single runs and their aggregates, in one list.
#[derive(Deserialize)]
pub struct Report {
    benchmarks: Vec<Run>,
}

#[derive(Deserialize)]
struct Run {
    name: String,
    run_name: Option<String>,
    aggregate_name: Option<String>,
    /// An estimate of complexity has none.
    real_time: Option<f64>,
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
    deviation: Option<f64>,
}

/// The real time of each benchmark, in nanoseconds whatever unit it chose.
pub fn series(report: Report) -> Result<Vec<Series>, Problem> {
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
            Some("stddev") => times.deviation = Some(nanoseconds),
            Some(_) => {}
        }
    }
    let series = |(name, times): (String, Times)| match times.mean {
        Some(mean) => Series::new(name, mean, "ns").with_spread(times.deviation),
        None => Series::of_samples(&name, &times.samples, "ns"),
    };
    Ok(benchmarks.into_iter().map(series).collect())
}
