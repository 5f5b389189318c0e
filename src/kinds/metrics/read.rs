//! Reads one file for each metric that names it.

use serde_json::Value;
use serde_json_path::JsonPath;

use super::facts::Series;
use super::formats;
use super::keys::{MetricFormat, Source};
use crate::evidence::facts::Problem;
use crate::evidence::format::invalid_json;
use crate::evidence::limits;
use crate::evidence::report::{Content, Report};
use crate::evidence::stream::Stream;
use crate::patterns::name_matches;

pub use super::formats::recognise;

/// What one file gave to one metric.
pub struct MetricReading {
    pub source: Source,
    /// The format that the file was read as. It is `None` for a metric with a `select`.
    pub format: Option<MetricFormat>,
    /// The error says why there is no number.
    pub series: Result<Vec<Series>, &'static str>,
}

impl Content for Vec<MetricReading> {
    fn distrust(&mut self, _: bool) {
        self.clear();
    }
}

/// Adds a `Reading` for each source. `start` is the text at the start of the stream.
pub fn read(
    stream: Stream,
    start: &str,
    sources: &[Source],
    report: &mut Report<Vec<MetricReading>>,
) -> Result<(), Problem> {
    let mut bytes = Vec::new();
    if sources.iter().any(|source| source.format != Some(MetricFormat::Size)) {
        bytes = stream.whole(limits::METRICS_BYTES, "leave the raw samples out")?;
    }
    let mut json = Value::Null;
    if sources.iter().any(|source| source.select.is_some()) {
        report.keep_json(&bytes)?;
        json = serde_json::from_slice(&bytes).map_err(|error| invalid_json("JSON", &error))?;
        if recognise(start) == Some(MetricFormat::K6) {
            formats::blank_unsampled(&mut json);
        }
    }
    for source in sources {
        let format = source.format.or(recognise(start)).filter(|_| source.select.is_none());
        let series = match (&source.select, format) {
            (Some(path), _) => select(path, &json),
            (None, Some(format)) => {
                if format == MetricFormat::K6 {
                    report.keep_json(&bytes)?;
                }
                Ok(formats::read(format, &bytes)?)
            }
            (None, None) => {
                return Err(Problem::new("its format is not recognised; give the metric a `select` or a `format`"));
            }
        };
        if series.as_ref().is_ok_and(|series| series.len() > limits::SERIES) {
            return Err(Problem::new("it gives more than the limit of 10,000 series; split it into several files"));
        }
        for each in series.iter().flatten() {
            report.keep_name(&each.name, 1)?;
        }
        report.format = Some(format.map_or("json", MetricFormat::name));
        report.content.push(MetricReading { source: source.clone(), format, series });
    }
    Ok(())
}

/// A path that can match several numbers names each by its place.
fn select(path: &str, json: &Value) -> Result<Vec<Series>, &'static str> {
    let nodes = JsonPath::parse(path).map_err(|_| "`select` is not a JSONPath")?.query_located(json);
    let mut series = Vec::new();
    for node in nodes.iter() {
        let value = node.node().as_f64().or_else(|| node.node().as_str()?.trim().parse().ok());
        let value = value.ok_or("`select` finds something that is not a number")?;
        let name =
            if nodes.len() == 1 && !path.contains('*') { String::new() } else { node.location().to_json_pointer() };
        series.push(Series::new(name, value, ""));
    }
    if series.is_empty() { Err("`select` finds nothing") } else { Ok(series) }
}

impl Source {
    /// Whether the metric's `series` matches its name. With no `series`, all are wanted.
    pub fn wants(&self, series: &Series) -> bool {
        self.series.as_ref().is_none_or(|pattern| name_matches(pattern, &series.name))
    }
}
