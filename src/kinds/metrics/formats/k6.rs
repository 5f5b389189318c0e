//! k6's summary: from `--summary-export`, the data that `handleSummary` is given, or the newer list of metrics.

use serde_json::{Map, Value};

use crate::evidence::facts::Problem;
use crate::kinds::metrics::facts::Series;

/// The phases of a request that can truly take no time, as on a connection that is open already, or not encrypted.
const PHASES: [&str; 5] = ["blocked", "connecting", "tls_handshaking", "sending", "receiving"];
/// Where the newer summary lists its metrics.
const LISTS: [&str; 2] = ["/results/metrics", "/results/checks/metrics"];

/// Each metric with its name.
fn metrics(summary: &mut Value) -> Vec<(String, &mut Value)> {
    let mut found = Vec::new();
    for (key, part) in summary.as_object_mut().into_iter().flatten() {
        match (key.as_str(), part) {
            ("metrics", Value::Object(named)) => found.extend(named.iter_mut().map(|(name, own)| (name.clone(), own))),
            ("metrics", Value::Array(listed)) => {
                found.extend(listed.iter_mut().map(|own| (own["name"].as_str().unwrap_or_default().to_owned(), own)));
            }
            ("results" | "checks", inner) => found.extend(metrics(inner)),
            _ => {}
        }
    }
    found
}

/// The export has its figures beside its thresholds, and the other forms have them under `values`.
fn figures(metric: &mut Value) -> Option<&mut Map<String, Value>> {
    if metric.get("values").is_some() { metric["values"].as_object_mut() } else { metric.as_object_mut() }
}

/// k6 writes zeros for a metric that has a threshold and no sample. This makes them no number.
pub fn blank_unsampled(summary: &mut Value) {
    let mut metrics = metrics(summary);
    let count_of = |metric: &mut Value| figures(metric)?.get("count")?.as_f64();
    let has_requests = metrics.iter_mut().any(|(name, metric)| name == "http_reqs" && count_of(metric) > Some(0.0));
    for (name, metric) in metrics {
        let Some(figures) = figures(metric) else { continue };
        let is_trend_or_share =
            figures.keys().any(|key| ["avg", "med", "passes", "total"].contains(&&**key) || key.starts_with("p("));
        let is_all_zero = figures.values().filter_map(Value::as_f64).all(|value| value == 0.0);
        let is_phase = name.strip_prefix("http_req_").is_some_and(|phase| PHASES.contains(&phase));
        if is_trend_or_share && is_all_zero && !(is_phase && has_requests) {
            figures.values_mut().filter(|value| value.is_number()).for_each(|value| *value = Value::Null);
        }
    }
}

/// A series for each figure, such as `http_req_duration p(95)` or `http_req_failed rate`.
/// A figure that is no number is kept as NaN, so that the gate can report it as missing.
pub fn series(mut summary: Value) -> Result<Vec<Series>, Problem> {
    if !summary["metrics"].is_object() && LISTS.iter().all(|list| summary.pointer(list).is_none()) {
        return Err(Problem::at(1, "not a valid k6 report, as it has no metrics; write the report again"));
    }
    blank_unsampled(&mut summary);
    let mut series = Vec::new();
    for (name, metric) in metrics(&mut summary) {
        let holds_time = metric["contains"].as_str().map(|own| own == "time");
        let Some(figures) = figures(metric) else { continue };
        let is_built_in_time = name.starts_with("http_req_") || name.contains("_duration");
        let is_time = holds_time.unwrap_or(is_built_in_time && figures.contains_key("avg"));
        let unit = if is_time {
            "ms"
        } else if name.starts_with("data_") {
            "bytes"
        } else {
            ""
        };
        let is_share = figures.contains_key("passes") || figures.contains_key("matches");
        for (figure, value) in figures.iter().filter(|(_, value)| !value.is_object()) {
            let (figure, unit) = match figure.as_str() {
                "value" | "rate" if is_share => ("rate", String::new()),
                "rate" => ("rate", format!("{unit}/s")),
                "count" if is_time => ("count", String::new()),
                figure => (figure, unit.to_owned()),
            };
            series.push(Series::new(format!("{name} {figure}"), value.as_f64().unwrap_or(f64::NAN), &unit));
        }
    }
    series.sort_by(|one, other| one.name.cmp(&other.name));
    Ok(series)
}
