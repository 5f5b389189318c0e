//! The gate on each metric.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use super::facts::{Measured, Series, amount};
use super::keys::Metric;
use crate::evidence::EvidenceRole;
use crate::kinds::shared::baseline::{InBaseline, no_figure};
use crate::kinds::shared::check::Check;
use crate::kinds::shared::declaration::{Declaration, Effect, EvidenceNeeded, Runs};
use crate::kinds::shared::gate::{Gate, Item};
use crate::kinds::shared::private::concealed;
use crate::words::{count, list, some_of};

/// One family, with a member for each metric.
pub const DECLARATIONS: &[&Declaration] = &[&METRIC];

const METRIC: Declaration = Declaration {
    id: "metric",
    title: "Metric",
    runs: Runs::IfStated("metrics"),
    effect: Effect::Block,
    reads: Some(EvidenceNeeded::any(EvidenceRole::METRICS)),
    version: 2,
    rule: "Each series is within `min` and `max`; one that is gone, or moved past `maxRise` or `maxFall` by more than chance explains, only needs a person: `metric:<id>`.",
};

/// All that the gates on metrics may look at.
pub struct View<'a> {
    pub keys: &'a [Metric],
    pub measured: &'a [Measured],
    pub baseline: InBaseline<'a, &'a [Measured]>,
}

impl<'a> View<'a> {
    pub(super) fn measured_for(&self, metric: &Metric) -> Option<&'a Measured> {
        let source = metric.source();
        self.measured.iter().find(|measured| measured.source == source)
    }

    /// The baseline's series. Its file may have moved since, and other series may be wanted now.
    fn baseline_series(&self, metric: &Metric) -> BTreeMap<Cow<'a, str>, &'a Series> {
        let InBaseline::Found { facts, .. } = self.baseline else { return BTreeMap::new() };
        let alike = facts.iter().filter(|then| then.source.id == metric.id && then.source.select == metric.select);
        alike.flat_map(|then| &then.series).map(|series| (concealed(series.name.as_str().into()), series)).collect()
    }

    /// The names of the series that the baseline had and this run lacks.
    /// It is empty if the metric's `series` was edited since, because that edit took a person already.
    fn gone(&self, metric: &Metric) -> Vec<Cow<'a, str>> {
        let InBaseline::Found { facts, .. } = self.baseline else { return Vec::new() };
        if facts.iter().any(|then| then.source.id == metric.id && then.source.series != metric.series) {
            return Vec::new();
        }
        let mut baseline_series = self.baseline_series(metric);
        for series in self.measured_for(metric).iter().flat_map(|now| &now.series) {
            baseline_series.remove(series.name.as_str());
        }
        baseline_series.into_keys().filter(|name| !name.is_empty()).collect()
    }

    /// Names the series that the baseline had and this run lacks.
    pub fn notes(&self) -> Vec<String> {
        let InBaseline::Found { name, .. } = self.baseline else { return Vec::new() };
        let measured = self.keys.iter().filter(|metric| self.measured_for(metric).is_some());
        let note = |metric: &Metric| {
            let gone = self.gone(metric);
            (!gone.is_empty()).then(|| format!("Gone from the metric {} since {name}: {}", metric.id, some_of(&gone)))
        };
        measured.filter_map(note).collect()
    }
}

/// One `metric:<id>` for each, in the order of the criteria.
pub fn checks<'k, 'v>(metrics: &'k [Metric]) -> Vec<Check<'k, View<'v>>> {
    let check = |metric: &'k Metric| {
        let limits = [
            metric.min.map(|min| format!("at least {min}")),
            metric.max.map(|max| format!("at most {max}")),
            metric.max_rise.map(|rise| format!("a rise of at most {rise}%")),
            metric.max_fall.map(|fall| format!("a fall of at most {fall}%")),
        ];
        let measure = move |view: &View, gate| ask_if_series_gone(view, measure(view, gate, metric), metric);
        METRIC.check(list(limits.into_iter().flatten()), measure).of_member(&metric.id, "metrics")
    };
    metrics.iter().map(check).collect()
}

/// Asks a person if a series is gone, because pytest-benchmark and hyperfine leave out a benchmark that failed.
fn ask_if_series_gone(view: &View, gate: Gate, metric: &Metric) -> Gate {
    const CURE: &str =
        "A benchmark that fails is often left out. Bring it back, or have an approver accept that it is gone.";
    let (gone, InBaseline::Found { name, .. }) = (view.gone(metric), &view.baseline) else { return gate };
    let gate = gate.items(gone.iter().map(|gone| format!("{gone}: gone since {name}")));
    if gone.is_empty() || !gate.is_met() {
        return gate;
    }
    let found = format!("{}, and {} gone", gate.figures.found, gone.len());
    Gate { is_doubt: true, ..gate.judge(false, found, CURE) }
}

fn measure(view: &View, gate: Gate, metric: &Metric) -> Gate {
    const FIND_IT: &str = "Run the step that writes its file, or correct the metric's `file`, `select` or `series`.";
    let (series, gaps) = view.measured_for(metric).map_or((&[][..], &[][..]), |now| (&now.series, &now.gaps));
    let units: BTreeSet<_> = series.iter().map(|each| each.unit.as_str()).collect();
    if units.len() > 1 {
        let why = "One limit cannot suit them all. Choose some with the metric's `series`.";
        return gate.not_checked("series in several units", why).items(series.iter().map(in_words));
    }
    let is_outside = |each: &&Series| {
        metric.min.is_some_and(|min| each.value < min) || metric.max.is_some_and(|max| each.value > max)
    };
    let outside: Vec<_> = series.iter().filter(is_outside).collect();
    if !outside.is_empty() {
        let found = match series {
            // In full, so that a near miss does not look like a pass.
            [only] => format!("{} {}", only.value, only.unit).trim_end().to_owned(),
            _ => format!("{} of {} series outside the limits", outside.len(), series.len()),
        };
        let items = outside.into_iter().filter(|each| !each.name.is_empty()).map(in_words);
        return gate.judge(false, found, "Bring it within its limits.").items(items);
    }
    if series.is_empty() || !gaps.is_empty() {
        return gate.not_checked("no number", FIND_IT).items(gaps.iter().cloned());
    }
    let found = match series {
        [only] => amount(only.value, &only.unit),
        _ => format!("{} series", series.len()),
    };
    if !metric.compares_with_baseline() || matches!(view.baseline, InBaseline::NoneExpected) {
        return gate.judge(true, found, "");
    }
    view.baseline.compare(gate, |gate, name, _| against_baseline(view, gate, metric, series, name, found))
}

fn against_baseline(view: &View, gate: Gate, metric: &Metric, series: &[Series], name: &str, found: String) -> Gate {
    const CURE: &str = "Timings are noisy. Run it again, mend it, or have an approver accept the change.";
    let baseline_series = view.baseline_series(metric);
    let then_of = |now: &Series| baseline_series.get(now.name.as_str()).copied().filter(|then| then.unit == now.unit);
    let pairs: Vec<_> = series.iter().filter_map(|now| Some((now, then_of(now)?))).collect();
    if pairs.is_empty() {
        return no_figure(gate, "figure", name);
    }
    let moved = pairs.iter().filter(|(now, then)| has_moved(metric, now, then));
    let moved: Vec<Item> =
        moved.map(|(now, then)| format!("{}{}", in_words(now), change_in_words(now, then, name)).into()).collect();
    let found = match pairs[..] {
        [(now, then)] if series.len() == 1 => found + &change_in_words(now, then, name),
        _ => format!("{found}, {} since {name}", count(moved.len(), "large change")),
    };
    let gate = Gate { is_doubt: true, ..gate.judge(moved.is_empty(), found, CURE) };
    gate.items(moved.into_iter().filter(|_| series.len() > 1))
}

fn has_moved(metric: &Metric, now: &Series, then: &Series) -> bool {
    /// So that 1.1 is no more than 10% above 1.
    const ROUNDING: f64 = 1e-9;
    /// Chance explains this many standard errors in nineteen cases of twenty.
    const ERRORS_BY_CHANCE: f64 = 2.0;
    let value = comparable(now, then);
    let distance = (value - then.value).abs();
    let limit = if value > then.value { metric.max_rise } else { metric.max_fall };
    let error = now.error.unwrap_or(0.0).hypot(then.error.unwrap_or(0.0));
    let is_past_limit = limit.is_some_and(|percent| distance > then.value.abs() * (percent / 100.0 + ROUNDING));
    let is_beyond_chance = distance > ERRORS_BY_CHANCE * error;
    is_past_limit && is_beyond_chance
}

/// Today's figure to compare with `then`. Where the baseline has only a mean, as in format 2, it is today's mean.
fn comparable(now: &Series, then: &Series) -> f64 {
    now.mean.filter(|_| then.mean.is_none()).unwrap_or(now.value)
}

fn in_words(series: &Series) -> String {
    let colon = if series.name.is_empty() { "" } else { ": " };
    format!("{}{colon}{}", series.shown_name(), amount(series.value, &series.unit))
}

fn change_in_words(now: &Series, then: &Series, name: &str) -> String {
    let percent = 100.0 * (comparable(now, then) - then.value) / then.value.abs();
    let share = if percent.is_finite() { format!("{percent:+.1}% ") } else { String::new() };
    format!(" ({share}from {} in {name})", amount(then.value, &then.unit))
}
