//! pytest-benchmark and hyperfine, which both give a mean and its deviation in seconds.

use serde::Deserialize;

use crate::evidence::facts::Problem;
use crate::kinds::metrics::facts::{FAILED_RUN, Series};

/// What is read of the file that `--benchmark-json` writes.
#[derive(Deserialize)]
pub struct Pytest {
    benchmarks: Vec<Benchmark>,
}

#[derive(Deserialize)]
struct Benchmark {
    fullname: Option<String>,
    name: String,
    stats: Stats,
}

#[derive(Deserialize)]
struct Stats {
    mean: f64,
    stddev: Option<f64>,
}

pub(super) fn of_pytest(report: Pytest) -> Vec<Series> {
    let series = |Benchmark { fullname, name, stats }| {
        Series::new(fullname.unwrap_or(name), stats.mean, "s").with_spread(stats.stddev)
    };
    report.benchmarks.into_iter().map(series).collect()
}

/// What is read of the file that `--export-json` writes.
#[derive(Deserialize)]
pub struct Hyperfine {
    results: Vec<Command>,
}

#[derive(Deserialize)]
struct Command {
    command: String,
    mean: f64,
    stddev: Option<f64>,
    /// `None` for a run that a signal ended.
    #[serde(default)]
    exit_codes: Vec<Option<i32>>,
}

pub(super) fn of_hyperfine(report: Hyperfine) -> Result<Vec<Series>, Problem> {
    if report.results.iter().flat_map(|result| &result.exit_codes).any(|code| *code != Some(0)) {
        return Err(Problem::new(FAILED_RUN));
    }
    let series = |result: Command| Series::new(result.command, result.mean, "s").with_spread(result.stddev);
    Ok(report.results.into_iter().map(series).collect())
}
