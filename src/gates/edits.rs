//! How two sets of criteria differ.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::criteria::{Criteria, leaves};

/// Each edited key, with both of its values.
pub fn differences(before: &Criteria, after: &Criteria) -> BTreeMap<String, String> {
    let values = |criteria: &Criteria| {
        let mut values = leaves(&serde_json::to_value(criteria).unwrap_or_default());
        // Writing a default down is no edit.
        values.extend([
            ("release.tags".into(), criteria.tags().into()),
            ("approvals.required".into(), criteria.approvals_required().into()),
        ]);
        // An empty list of these is not the default.
        values.extend(criteria.release.pre_releases.clone().map(|words| ("release.preReleases".into(), words.into())));
        values
    };
    let (before, after) = (values(before), values(after));
    let show = |value: Option<&Value>| value.map_or("not set".into(), Value::to_string);
    let keys: BTreeSet<_> =
        before.keys().chain(after.keys()).filter(|key| before.get(*key) != after.get(*key)).collect();
    keys.into_iter()
        .map(|key| (key.clone(), format!("`{key}` was {}, and is now {}", show(before.get(key)), show(after.get(key)))))
        .collect()
}
