//! The formats that need no `select`. Each gives named series with units.

mod criterion;
mod go;
mod google;
mod k6;
mod stryker;
mod timings;

use serde::de::DeserializeOwned;

use super::facts::Series;
use super::keys::MetricFormat;
use crate::evidence::facts::Problem;
use crate::evidence::format::{compact_json, invalid_json};

pub use k6::blank_unsampled;

/// Tells the format from the start of the file.
pub fn recognise(start: &str) -> Option<MetricFormat> {
    let json = compact_json(start);
    let has = |text: &str| json.contains(text);
    MetricFormat::REPORTS.into_iter().find(|format| match format {
        MetricFormat::K6 => {
            has(r#""root_group":{"#)
                || has(r#""k6_version":"#)
                || has(r#""k6Version":"#)
                || (has(r#""metrics":{"#) && has(r#""p(95)":"#))
        }
        MetricFormat::PytestBenchmark => has(r#""machine_info":{"#),
        MetricFormat::GoogleBenchmark => has(r#""context":{"#) && has(r#""num_cpus":"#),
        MetricFormat::GoBenchmark => start.lines().any(|line| line.starts_with("goos: ") || go::is_result(line)),
        MetricFormat::Criterion => has(r#"{"mean":{"confidence_interval""#) || has(r#"{"reason":"benchmark-complete""#),
        MetricFormat::Hyperfine => has(r#""results":[{"command":"#),
        MetricFormat::Stryker => has(r#""mutants":["#) || (has(r#""schemaVersion":"#) && has(r#""thresholds":{"#)),
        MetricFormat::Size => false,
    })
}

/// Every series in the file, before the metric's `series` chooses among them.
pub fn read(format: MetricFormat, bytes: &[u8]) -> Result<Vec<Series>, Problem> {
    match format {
        MetricFormat::K6 => k6::series(parse(format, bytes)?),
        MetricFormat::PytestBenchmark => Ok(timings::of_pytest(parse(format, bytes)?)),
        MetricFormat::GoogleBenchmark => {
            google::series(parse(format, google::with_words_quoted(&String::from_utf8_lossy(bytes)).as_bytes())?)
        }
        MetricFormat::GoBenchmark => go::series(&String::from_utf8_lossy(bytes)),
        MetricFormat::Criterion => criterion::series(bytes),
        MetricFormat::Hyperfine => timings::of_hyperfine(parse(format, bytes)?),
        MetricFormat::Stryker => stryker::series(parse(format, bytes)?),
        // The file's own length is known without reading it.
        MetricFormat::Size => Ok(Vec::new()),
    }
}

fn parse<T: DeserializeOwned>(format: MetricFormat, bytes: &[u8]) -> Result<T, Problem> {
    serde_json::from_slice(bytes).map_err(|error| invalid_json(format.name(), &error))
}
