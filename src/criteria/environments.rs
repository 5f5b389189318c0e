//! The keys that say what may be deployed where.

use std::collections::{BTreeMap, BTreeSet};

use jiff::SignedDuration;

use crate::kinds::shared::keys::sections;
use crate::kinds::shared::mistakes::Mistakes;
use crate::words::{fold, list};

const MOST_ENVIRONMENTS: usize = 1000;

sections! {
    /// A place that releases are deployed to.
    pub struct Environment {
        /// The environments in which it must have run first.
        pub after: Vec<String>,
        /// How long it must have run in each of those.
        #[schemars(range(min = 0, max = 100_000))]
        pub min_hours: Option<f64>,
        /// How many signers must approve it for this environment. Default: 0.
        pub approvals: Option<u64>,
        /// Also take a releasable commit of the default branch that has no tag.
        pub commits: bool,
    }
}

impl Environment {
    /// How many approvals a deployment takes; 0 unless stated.
    pub fn approvals_required(&self) -> usize {
        self.approvals.unwrap_or(0).try_into().unwrap_or(usize::MAX)
    }

    /// `minHours`, as a span.
    pub fn least_time(&self) -> SignedDuration {
        SignedDuration::from_millis((self.min_hours.unwrap_or(0.0) * 3_600_000.0) as i64)
    }
}

pub(super) fn check(environments: &BTreeMap<String, Environment>, found: &mut Mistakes) {
    if environments.len() > MOST_ENVIRONMENTS {
        return found.add_if(true, "environments", "has more than the limit of 1,000");
    }
    let (reachable, mut seen) = (reachable(environments), BTreeSet::new());
    for (name, environment) in environments {
        let key = format!("environments.{name}");
        let is_plain = name.starts_with(char::is_alphanumeric)
            && name.chars().all(|letter| letter.is_alphanumeric() || "-_/".contains(letter));
        found.add_if(!is_plain, &key, "must be named with letters, digits, `-`, `_` and `/`");
        found.add_if(!seen.insert(fold(name)), &key, "differs from another environment only in letter case");
        for (index, earlier) in environment.after.iter().enumerate() {
            if !environments.contains_key(earlier) {
                let cause = format!("names no environment; they are {}", list(environments.keys()));
                found.add_if(true, format!("{key}.after.{index}"), cause);
            }
        }
        let has_nothing_to_time = environment.min_hours.is_some() && environment.after.is_empty();
        found.add_if(has_nothing_to_time, format!("{key}.minHours"), "counts the time in `after`, which lists nothing");
        found.add_if(!reachable.contains(name), format!("{key}.after"), "leads in a circle, so nothing could go there");
    }
}

/// The environments that a release can get to, because their `after` leads into no circle.
fn reachable(environments: &BTreeMap<String, Environment>) -> BTreeSet<&String> {
    let mut reached = BTreeSet::new();
    loop {
        let before = reached.len();
        for (name, environment) in environments {
            // An unknown name has a message of its own.
            if environment.after.iter().all(|each| reached.contains(each) || !environments.contains_key(each)) {
                reached.insert(name);
            }
        }
        if reached.len() == before {
            return reached;
        }
    }
}
