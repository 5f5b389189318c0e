//! One test run, as the test gates see it.

use foldhash::HashMap;
use jiff::Timestamp;

use super::facts::{Case, Failure, Outcome, TestGroup, Troubles};
use super::keys::Tests;
use crate::evidence::EvidenceKind;
use crate::evidence::facts::Files;
use crate::kinds::shared::gate::Item;
use crate::patterns::name_matches;

#[derive(Clone, Copy)]
pub struct Test<'a> {
    pub group: &'a TestGroup,
    pub name: &'a str,
    pub outcome: Outcome,
    /// `None` for a plain pass.
    pub case: Option<&'a Case>,
}

impl<'a> Test<'a> {
    pub fn key(&self) -> (&'a str, &'a str) {
        (&self.group.class, self.name)
    }

    pub fn id(&self) -> String {
        if self.group.class.is_empty() { self.name.to_owned() } else { format!("{} > {}", self.group.class, self.name) }
    }

    /// Whether the pattern names its class or a suite around it.
    pub fn is_in(&self, pattern: &str) -> bool {
        name_matches(pattern, &self.group.class) || self.group.suites.iter().any(|suite| name_matches(pattern, suite))
    }

    pub fn matches(&self, pattern: &str) -> bool {
        // Most tests fail on the start of the class, which spares building the id.
        let start = pattern.split('*').next().unwrap_or_default();
        let may_match = self.group.class.starts_with(start) || start.starts_with(&self.group.class);
        self.is_in(pattern) || (may_match && name_matches(pattern, &self.id()))
    }

    fn is_stand_in(&self) -> bool {
        self.case.is_some_and(|case| case.is_stand_in)
    }

    pub fn has_run(&self) -> bool {
        self.outcome != Outcome::Skipped
    }

    pub fn item(&self, files: &Files) -> Item {
        let source = self.case.and_then(|case| case.source.clone());
        let subject = source.map(|(path, line)| (path, line.map(|line| (line, line))));
        Item { subject, ..Item::at(self.id(), files.path_of(self.group.file), self.case.map(|case| case.line)) }
    }
}

pub struct Run<'a> {
    /// Without the accepted failures.
    pub tests: Vec<Test<'a>>,
    pub accepted: Vec<Test<'a>>,
    pub unlisted_skips: u64,
    counts: [u64; 4],
    /// How many real tests ran, accepted failures included.
    pub extent: u64,
}

impl<'a> Run<'a> {
    pub fn of(files: &Files, groups: &'a [TestGroup], keys: &Tests, now: Timestamp) -> Self {
        let unlisted_skips =
            files.read_as(EvidenceKind::Junit).fold(0u64, |sum, file| sum.saturating_add(file.unlisted_skips));
        Self { unlisted_skips, ..Self::new(groups, keys, now) }
    }

    pub fn new(groups: &'a [TestGroup], keys: &Tests, now: Timestamp) -> Self {
        let mut tests = list(groups, keys);
        let live: Vec<_> = keys.accepted.iter().filter(|accepted| !accepted.is_expired(now)).collect();
        let is_accepted = |test: &mut Test| {
            test.outcome == Outcome::Failed && live.iter().any(|accepted| test.matches(&accepted.test))
        };
        let extent = tests.iter().filter(|test| test.has_run() && !test.is_stand_in()).count() as u64;
        let accepted = tests.extract_if(.., is_accepted).collect();
        let mut counts = [0; 4];
        tests.iter().for_each(|test| counts[test.outcome as usize] += 1);
        Self { tests, accepted, unlisted_skips: 0, counts, extent }
    }

    pub fn count(&self, outcome: Outcome) -> u64 {
        self.counts[outcome as usize].saturating_add(if outcome == Outcome::Skipped { self.unlisted_skips } else { 0 })
    }

    pub fn passed(&self) -> u64 {
        self.count(Outcome::Passed) + self.count(Outcome::Flaky)
    }

    pub fn executed(&self) -> u64 {
        self.passed() + self.count(Outcome::Failed)
    }

    pub fn with(&self, outcome: Outcome) -> impl Iterator<Item = &Test<'a>> {
        self.tests.iter().filter(move |test| test.outcome == outcome)
    }

    pub fn all(&self) -> impl Iterator<Item = &Test<'a>> {
        self.tests.iter().chain(&self.accepted)
    }

    /// How many executed tests bear each of these ids.
    pub fn executed_among<'i>(&self, ids: impl Iterator<Item = &'i str>) -> HashMap<&'i str, u64> {
        let mut counts: HashMap<_, _> = ids.map(|id| (id, 0)).collect();
        let mut id = String::new();
        for test in self.all().filter(|test| test.has_run()).take(if counts.is_empty() { 0 } else { usize::MAX }) {
            id.clear();
            id.extend([test.group.class.as_str(), if test.group.class.is_empty() { "" } else { " > " }, test.name]);
            counts.get_mut(id.as_str()).into_iter().for_each(|count| *count += 1);
        }
        counts
    }
}

fn list<'a>(groups: &'a [TestGroup], keys: &Tests) -> Vec<Test<'a>> {
    let mut tests = Vec::with_capacity(groups.iter().map(|group| group.passed.len() + group.others.len()).sum());
    for group in groups {
        tests.extend(group.passed.iter().map(|name| Test { group, name, outcome: Outcome::Passed, case: None }));
        tests.extend(group.others.iter().map(|case| Test {
            group,
            name: &case.name,
            outcome: case.outcome,
            case: Some(case),
        }));
    }
    if !keys.repeats_are_retries {
        return tests;
    }
    // With the worst attempt first, a pass after it makes the test flaky.
    tests.sort_by_key(|test| (test.key(), std::cmp::Reverse(test.outcome)));
    tests.dedup_by(|attempt, worst| {
        let is_same = attempt.key() == worst.key();
        if is_same && worst.outcome == Outcome::Failed && matches!(attempt.outcome, Outcome::Passed | Outcome::Flaky) {
            worst.outcome = Outcome::Flaky;
        }
        is_same
    });
    tests
}

/// What later decisions need to know of this run. Accepted failures are failures here.
pub fn troubles(run: &Run, is_partial: bool) -> Troubles {
    let failed: Vec<_> =
        run.all().filter(|test| test.outcome == Outcome::Failed).map(|test| (test.id(), test)).collect();
    let executed = run.executed_among(failed.iter().filter(|(_, test)| !test.is_stand_in()).map(|(id, _)| id.as_str()));
    let failure = |(id, test): &(String, &Test)| {
        let within = test.group.suites.iter().chain([&test.group.class]).cloned().collect();
        (id.clone(), Failure { namesakes: executed.get(id.as_str()).copied().unwrap_or(0), within })
    };
    Troubles {
        failed: failed.iter().map(failure).collect(),
        flaky: run.with(Outcome::Flaky).map(Test::id).collect(),
        partial: is_partial || run.executed() == 0,
    }
}

impl Failure {
    /// As `Test::matches`.
    pub(super) fn matches(&self, id: &str, pattern: &str) -> bool {
        self.within.iter().map(String::as_str).chain([id]).any(|name| name_matches(pattern, name))
    }
}
