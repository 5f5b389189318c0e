//! criterion's `estimates.json`, and the lines of `cargo criterion --message-format json`.

use serde::Deserialize;

use crate::evidence::facts::Problem;
use crate::evidence::format::invalid_json;
use crate::kinds::metrics::facts::Series;

#[derive(Deserialize)]
struct Message {
    /// `estimates.json` has none, and is named by its folder.
    #[serde(default)]
    id: String,
    mean: Option<Estimate>,
    std_dev: Option<Estimate>,
    median_abs_dev: Option<Estimate>,
}

#[derive(Deserialize)]
struct Estimate {
    #[serde(alias = "point_estimate")]
    estimate: f64,
    unit: Option<String>,
}

/// The mean of each benchmark, in nanoseconds unless it names a unit.
pub fn series(bytes: &[u8]) -> Result<Vec<Series>, Problem> {
    let mut series = Vec::new();
    for message in serde_json::Deserializer::from_slice(bytes).into_iter::<Message>() {
        let Message { id, mean, std_dev, median_abs_dev } =
            message.map_err(|error| invalid_json("criterion", &error))?;
        let Some(Estimate { estimate, unit }) = mean else { continue };
        let spread = std_dev.or(median_abs_dev).map(|spread| spread.estimate);
        series.push(Series::new(id, estimate, unit.as_deref().unwrap_or("ns")).with_spread(spread));
    }
    Ok(series)
}
