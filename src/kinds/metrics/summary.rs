//! The headline figures of the metrics.

use super::facts::amount;
use super::gates::View;
use crate::kinds::shared::keys::{HeadlineFigures, figures};
use crate::words::some_of;

/// How many series of each metric the signed summary lists. The facts hold the rest.
const MOST_SERIES: usize = 20;

figures! {
    /// One number that a metric read.
    pub struct Figure {
        /// The metric's id.
        pub metric: String,
        /// Empty where the metric can have only one.
        pub series: String,
        pub value: f64,
        pub unit: String,
    }
}

impl Figure {
    /// The metric's id, then the series if it has a name.
    pub fn name(&self) -> String {
        format!("{} {}", self.metric, self.series).trim().to_owned()
    }

    /// The value, rounded, with its unit.
    pub fn amount(&self) -> String {
        amount(self.value, &self.unit)
    }
}

/// The first few series of each metric, in the order of the criteria.
pub fn of(view: &View) -> Vec<Figure> {
    // A survey has no criteria, and shows all that it found.
    let measured: Vec<_> = match view.keys {
        [] => view.measured.iter().filter(|measured| measured.source.id.is_empty()).collect(),
        keys => keys.iter().filter_map(|metric| view.measured_for(metric)).collect(),
    };
    let mut figures = Vec::new();
    for measured in measured {
        for series in measured.series.iter().take(MOST_SERIES) {
            let (metric, unit) = (measured.source.id.clone(), series.unit.clone());
            figures.push(Figure { metric, series: series.name.clone(), value: series.value, unit });
        }
    }
    figures
}

impl HeadlineFigures for Vec<Figure> {
    fn is_left_out(&self) -> bool {
        self.is_empty()
    }

    fn in_words(&self) -> Option<String> {
        let figures: Vec<_> = self.iter().map(|figure| format!("{} {}", figure.name(), figure.amount())).collect();
        (!figures.is_empty()).then(|| some_of(&figures))
    }
}
