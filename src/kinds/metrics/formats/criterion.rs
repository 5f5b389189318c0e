//! criterion's `estimates.json`, and the lines of `cargo criterion --message-format json`.

use serde::Deserialize;

use crate::evidence::facts::Problem;
use crate::evidence::format::invalid_json;
use crate::kinds::metrics::facts::{RunStatistics, Series};

#[derive(Deserialize)]
struct Message {
    /// `estimates.json` has none, and is named by its folder.
    #[serde(default)]
    id: String,
    mean: Option<Estimate>,
    median: Option<Estimate>,
}

#[derive(Deserialize)]
struct Estimate {
    #[serde(alias = "point_estimate")]
    estimate: f64,
    unit: Option<String>,
    standard_error: Option<f64>,
    /// cargo-criterion gives only the bounds of 95%, which lie four standard errors apart.
    lower_bound: Option<f64>,
    upper_bound: Option<f64>,
}

/// The median of each benchmark, in nanoseconds unless it names a unit.
pub fn series(bytes: &[u8]) -> Result<Vec<Series>, Problem> {
    let mut series = Vec::new();
    for message in serde_json::Deserializer::from_slice(bytes).into_iter::<Message>() {
        let Message { id, mean, median } = message.map_err(|error| invalid_json("criterion", &error))?;
        let Some(Estimate { estimate: mean, unit, .. }) = mean else { continue };
        let error = |own: &Estimate| own.standard_error.or_else(|| Some((own.upper_bound? - own.lower_bound?) / 4.0));
        let runs =
            RunStatistics { mean, error: median.as_ref().and_then(error), median: median.map(|own| own.estimate) };
        series.push(Series::of_runs(id, runs, unit.as_deref().unwrap_or("ns")));
    }
    Ok(series)
}
