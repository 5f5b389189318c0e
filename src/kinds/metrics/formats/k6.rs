//! k6's summary: from `--summary-export`, or the data that `handleSummary` is given.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use crate::kinds::metrics::facts::Series;

/// The part of the file that is read: its metrics, by name.
#[derive(Deserialize)]
pub struct Summary {
    metrics: BTreeMap<String, Metric>,
}

#[derive(Deserialize)]
struct Metric {
    contains: Option<String>,
    values: Option<BTreeMap<String, f64>>,
    /// The export has its figures here, beside its thresholds.
    #[serde(flatten)]
    others: BTreeMap<String, Value>,
}

/// Such as `http_req_duration p(95)` and `http_req_failed rate`.
pub fn series(summary: Summary) -> Vec<Series> {
    let mut series = Vec::new();
    for (name, Metric { contains, values, others }) in summary.metrics {
        let figures = values.unwrap_or_else(|| exported_figures(others));
        let is_built_in_time = name.starts_with("http_req_") || name.contains("_duration");
        let is_time = contains.as_ref().map_or(is_built_in_time && figures.contains_key("avg"), |own| own == "time");
        let unit = if is_time {
            "ms"
        } else if name.starts_with("data_") {
            "bytes"
        } else {
            ""
        };
        let is_share = figures.contains_key("passes");
        for (figure, value) in figures {
            let (figure, unit) = match figure.as_str() {
                "value" | "rate" if is_share => ("rate", String::new()),
                "rate" => ("rate", format!("{unit}/s")),
                "count" if is_time => ("count", String::new()),
                figure => (figure, unit.to_owned()),
            };
            series.push(Series::new(format!("{name} {figure}"), value, &unit));
        }
    }
    series
}

/// A figure that is no number stays, so that it is missed.
fn exported_figures(entries: BTreeMap<String, Value>) -> BTreeMap<String, f64> {
    let figures = entries.into_iter().filter(|(_, value)| !value.is_object());
    figures.map(|(figure, value)| (figure, value.as_f64().unwrap_or(f64::NAN))).collect()
}
