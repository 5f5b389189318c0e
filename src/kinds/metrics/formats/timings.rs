//! pytest-benchmark and hyperfine, which both give seconds.

use serde::Deserialize;

use crate::evidence::facts::Problem;
use crate::kinds::metrics::facts::{FAILED_RUN, RunStatistics, Series};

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
    median: Option<f64>,
    iqr: Option<f64>,
    rounds: Option<f64>,
}

pub(super) fn of_pytest(report: Pytest) -> Vec<Series> {
    let series = |Benchmark { fullname, name, stats }| {
        let Stats { mean, median, iqr, rounds } = stats;
        let error = iqr.zip(rounds).map(|(range, rounds)| RunStatistics::error_from_quartiles(range, rounds));
        Series::of_runs(fullname.unwrap_or(name), RunStatistics { mean, median, error }, "s")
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
    median: Option<f64>,
    #[serde(default)]
    times: Vec<f64>,
    /// `None` for a run that a signal ended.
    #[serde(default)]
    exit_codes: Vec<Option<i32>>,
}

pub(super) fn of_hyperfine(report: Hyperfine) -> Result<Vec<Series>, Problem> {
    if report.results.iter().flat_map(|result| &result.exit_codes).any(|code| *code != Some(0)) {
        return Err(Problem::new(FAILED_RUN));
    }
    let series = |Command { command, mean, median, times, .. }| {
        Series::of_runs(command, RunStatistics { mean, median, error: RunStatistics::of(&times).error }, "s")
    };
    Ok(report.results.into_iter().map(series).collect())
}
