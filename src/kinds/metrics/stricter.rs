//! Which edits of the criteria on metrics are provably no looser.

use std::collections::BTreeMap;

use super::keys::Metric;
use crate::kinds::shared::direction::{is_no_higher, is_no_lower};

/// Whether every earlier metric still reads the same numbers, within limits that are no wider.
pub fn keeps_metrics(now: &[Metric], before: &[Metric]) -> bool {
    let by_id: BTreeMap<_, _> = now.iter().map(|metric| (&metric.id, metric)).collect();
    before.iter().all(|before| {
        by_id.get(&before.id).is_some_and(|now| {
            now.source() == before.source()
                && is_no_lower(&now.min, &before.min)
                && is_no_higher(&now.max, &before.max)
                && is_no_higher(&now.max_rise, &before.max_rise)
                && is_no_higher(&now.max_fall, &before.max_fall)
        })
    })
}
