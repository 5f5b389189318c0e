//! Keeps of earlier runs only what a gate can use, so that facts do not grow with each red build.

use std::cell::OnceCell;

use foldhash::HashMap;

use super::facts::{EarlierRun, FailedTest, test_id};
use super::keys::Tests;
use super::names::{stored_class, stored_name};
use super::run::{ReportedTests, Run};

/// Tells which earlier failures could count as vanished.
pub struct VanishedFailureFilter<'a> {
    now: ReportedTests<'a>,
    /// The criteria on tests. Only `repeatsAreRetries` is set, since no other key bears on how many tests ran.
    keys: Tests,
    /// How many tests of each name ran now, by class and name.
    executed: OnceCell<HashMap<(&'a str, &'a str), u64>>,
}

impl<'a> VanishedFailureFilter<'a> {
    /// `now` is this check's tests, which are only counted once a failure is sifted.
    pub fn new(now: ReportedTests<'a>, repeats_are_retries: bool) -> Self {
        Self { now, keys: Tests { repeats_are_retries, ..Tests::default() }, executed: OnceCell::new() }
    }

    /// Takes out the failures whose tests ran again now, and those that a nearer run has too.
    pub fn sift(&self, run: &mut EarlierRun, nearer: &[EarlierRun]) {
        let nearer: Vec<_> = nearer.iter().filter(|other| other.since_last_release).collect();
        run.troubles.failed.retain(|id, failure| {
            let is_repeat = || nearer.iter().any(|other| other.troubles.failed.get(id) == Some(failure));
            self.executed(id, failure) < failure.namesakes && !is_repeat()
        });
    }

    fn executed(&self, id: &str, failure: &FailedTest) -> u64 {
        let counts = self.executed.get_or_init(|| {
            let mut counts = HashMap::default();
            for test in Run::of(self.now, &self.keys, Default::default()).ran() {
                *counts.entry((test.group.class.as_str(), test.name)).or_default() += 1;
            }
            counts
        });
        counts.get(&class_and_name(id, failure)).copied().unwrap_or(0)
    }
}

fn class_and_name<'f>(id: &'f str, failure: &'f FailedTest) -> (&'f str, &'f str) {
    let class = failure.within.last().map_or("", String::as_str);
    (class, id.strip_prefix(class).and_then(|rest| rest.strip_prefix(" > ")).unwrap_or(id))
}

/// The id that a failure would be stored under today. Format 1 holds whole names.
pub(super) fn stored_id(id: &str, failure: &FailedTest) -> String {
    let (class, name) = class_and_name(id, failure);
    test_id(&stored_class(class, &[]), &stored_name(name, &[]))
}
