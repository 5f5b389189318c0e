//! One test run, as the test gates see it.

use std::cell::OnceCell;

use foldhash::HashMap;
use jiff::Timestamp;

use super::facts::{Case, FailedTest, TestGroup, TestOutcome, Troubles, test_id};
use super::keys::{Accepted, Risk, Tests};
use super::pattern::{HiddenMatches, Pattern, clues_of};
use crate::clues::Clues;
use crate::evidence::EvidenceRole;
use crate::evidence::facts::Files;
use crate::kinds::shared::gate::Item;

/// One test of a run, borrowed from the facts.
#[derive(Clone, Copy)]
pub struct Test<'a> {
    pub group: &'a TestGroup,
    pub name: &'a str,
    pub outcome: TestOutcome,
    /// The details of its result, or `None` for a plain pass.
    pub case: Option<&'a Case>,
}

impl<'a> Test<'a> {
    /// The test's id, as it is stored.
    pub fn id(&self) -> String {
        test_id(&self.group.class, self.name)
    }

    /// The CI job that ran it, or `None` if its report was in no pack.
    pub fn job<'f>(&self, files: &'f Files) -> Option<&'f str> {
        files.get(self.group.file)?.job.as_deref()
    }

    /// The test's id for people to read: with its job, and with its parameters while they are known.
    pub fn shown(&self, files: &Files) -> String {
        let id = self.case.and_then(|case| case.whole_id.as_deref()).map_or_else(|| self.id(), str::to_owned);
        match self.job(files) {
            Some(job) => format!("{id} (job {job})"),
            None => id,
        }
    }

    /// Whether the pattern names its class or a suite around it.
    pub fn is_in(&self, pattern: &Pattern) -> bool {
        pattern.matches(&self.group.class) || self.group.suites.iter().any(|suite| pattern.matches(suite))
    }

    /// Whether the pattern names the test itself, its class or a suite around it.
    pub fn matches(&self, pattern: &Pattern) -> bool {
        self.is_in(pattern) || (pattern.may_match_in(&self.group.class) && pattern.matches(&self.id()))
    }

    /// The numbers of the patterns that could match it.
    fn candidates(&self, clues: &Clues) -> Vec<usize> {
        clues.candidates(self.group.suites.iter().map(String::as_str).chain([self.id().as_str()]))
    }

    fn is_stand_in(&self) -> bool {
        self.case.is_some_and(|case| case.is_stand_in)
    }

    pub(super) fn has_run(&self) -> bool {
        self.outcome != TestOutcome::Skipped
    }

    /// Makes an item for a gate's list. It points to the report, and to the test's source where that is known.
    pub fn item(&self, files: &Files) -> Item {
        let source = self.case.and_then(|case| case.source.clone());
        let subject = source.map(|(path, line)| (path, line.map(|line| (line, line))));
        let line = self.case.map(|case| case.line);
        Item { subject, ..Item::at(self.shown(files), files.path_of(self.group.file), line) }
    }
}

/// Some entries of `tests.accepted`, ready to be matched.
pub struct Acceptances<'a> {
    entries: Vec<&'a Accepted>,
    patterns: Vec<Pattern<'a>>,
    clues: Clues,
}

impl<'a> Acceptances<'a> {
    /// Makes these entries ready. Each entry's number is its place among them.
    pub fn of(entries: impl Iterator<Item = &'a Accepted>, hidden: &'a HiddenMatches) -> Self {
        let entries: Vec<_> = entries.collect();
        let patterns: Vec<_> = entries.iter().map(|entry| hidden.pattern(&entry.test)).collect();
        Self { entries, clues: clues_of(patterns.iter()), patterns }
    }

    /// Makes ready the entries that have not expired.
    pub fn live(keys: &'a Tests, hidden: &'a HiddenMatches, now: Timestamp) -> Self {
        Self::of(keys.accepted.iter().filter(|entry| !entry.waiver().is_expired(now)), hidden)
    }

    /// The numbers of the entries that name the test, if it failed.
    pub fn covering(&self, test: &Test, files: &Files) -> Vec<usize> {
        if test.outcome != TestOutcome::Failed || self.entries.is_empty() {
            return Vec::new();
        }
        let mut numbers = test.candidates(&self.clues);
        numbers
            .retain(|&number| self.entries[number].holds_in(test.job(files)) && test.matches(&self.patterns[number]));
        numbers
    }

    /// Whether some entry accepts this failure of an earlier run, in every job in which it failed.
    pub(super) fn cover_earlier(&self, id: &str, failure: &FailedTest) -> bool {
        let holds_in_all = |entry: &Accepted| match failure.jobs.is_empty() {
            true => entry.holds_in(None),
            false => failure.jobs.iter().all(|job| entry.holds_in(job.as_deref())),
        };
        let numbers = self.clues.candidates(failure.within.iter().map(String::as_str).chain([id]));
        numbers
            .into_iter()
            .any(|number| holds_in_all(self.entries[number]) && failure.matches(id, &self.patterns[number]))
    }
}

/// A test that could show a risk.
pub struct RiskCandidate<'r, 'a> {
    pub test: &'r Test<'a>,
    pub is_accepted: bool,
}

/// The test facts of one decision.
#[derive(Clone, Copy)]
pub struct ReportedTests<'a> {
    pub files: &'a Files,
    pub groups: &'a [TestGroup],
    pub hidden_matches: &'a HiddenMatches,
    pub manual: &'a [TestGroup],
}

/// How many listed tests ended in each way.
#[derive(Default)]
struct OutcomeCounts {
    skipped: u64,
    passed: u64,
    flaky: u64,
    failed: u64,
}

impl OutcomeCounts {
    fn of(tests: &[Test]) -> Self {
        let mut counts = Self::default();
        for test in tests {
            match test.outcome {
                TestOutcome::Skipped => counts.skipped += 1,
                TestOutcome::Passed => counts.passed += 1,
                TestOutcome::Flaky => counts.flaky += 1,
                TestOutcome::Failed => counts.failed += 1,
            }
        }
        counts
    }
}

/// A run's tests under the criteria, with accepted failures and wrapped commands set apart.
pub struct Run<'a> {
    pub reported: ReportedTests<'a>,
    /// The tests that count in the figures, which leaves out the accepted failures.
    pub tests: Vec<Test<'a>>,
    pub accepted: Vec<Test<'a>>,
    /// The commands whose own reports hold their tests.
    pub wrappers: Vec<Test<'a>>,
    /// The tests that people carried out. They count in no figure of the tests.
    pub manual: Vec<Test<'a>>,
    /// The skipped tests that only a header counts.
    unlisted_skips: u64,
    counts: OutcomeCounts,
    /// How many real tests ran, accepted failures included.
    pub extent: u64,
    risks: &'a [Risk],
    /// For each pattern of those risks: the places in `with_manual` of the tests that it could match.
    by_pattern: OnceCell<HashMap<String, Vec<usize>>>,
}

impl<'a> Run<'a> {
    /// Applies the criteria to the reported tests. `now` says which accepted failures have expired, and so count again.
    pub fn of(reported: ReportedTests<'a>, keys: &Tests, now: Timestamp) -> Self {
        let ReportedTests { files, groups, hidden_matches, manual } = reported;
        let mut tests = tests_in(groups);
        let mut wrappers = Vec::new();
        if groups.iter().any(|group| group.is_wrapper) {
            wrappers.extend(tests.extract_if(.., |test| test.group.is_wrapper));
        }
        if keys.repeats_are_retries {
            fold_retries(&mut tests, files);
        }
        let extent = tests.iter().filter(|test| test.has_run() && !test.is_stand_in()).count() as u64;
        let live = Acceptances::live(keys, hidden_matches, now);
        let is_accepted =
            |test: &mut Test| test.outcome == TestOutcome::Failed && !live.covering(test, files).is_empty();
        let accepted = tests.extract_if(.., is_accepted).collect();
        let counts = OutcomeCounts::of(&tests);
        let reports = files.read_as(EvidenceRole::JUNIT);
        let unlisted_skips = reports.fold(0u64, |sum, file| sum.saturating_add(file.unlisted_skips));
        let (manual, by_pattern) = (tests_in(manual), OnceCell::new());
        Self { reported, tests, accepted, wrappers, manual, unlisted_skips, counts, extent, risks: &[], by_pattern }
    }

    /// Lets `candidates` answer for these risks without looking at every test.
    pub fn with_risks(self, risks: &'a [Risk]) -> Self {
        Self { risks, ..self }
    }

    fn index_of_risks(&self) -> HashMap<String, Vec<usize>> {
        let texts = self.risks.iter().flat_map(|risk| &risk.tests).collect::<std::collections::BTreeSet<_>>();
        let patterns: Vec<_> = texts.into_iter().map(|text| self.reported.hidden_matches.pattern(text)).collect();
        if patterns.is_empty() {
            return HashMap::default();
        }
        let clues = clues_of(patterns.iter());
        let mut places = vec![Vec::new(); patterns.len()];
        for (place, test) in self.with_manual().enumerate() {
            for number in test.candidates(&clues) {
                places[number].push(place);
            }
        }
        patterns.iter().map(|pattern| pattern.text.to_owned()).zip(places).collect()
    }

    /// Narrows `with_manual` down to the tests that one of these patterns could match, in the same order.
    /// It may give more than really match, but never fewer.
    pub fn candidates(&self, patterns: &[Pattern]) -> Vec<RiskCandidate<'_, 'a>> {
        let index = self.by_pattern.get_or_init(|| self.index_of_risks());
        let known: Option<Vec<_>> = patterns.iter().map(|pattern| index.get(pattern.text).map(Vec::as_slice)).collect();
        let accepted_start = self.tests.len();
        let manual_start = accepted_start + self.accepted.len();
        let mut places: Vec<usize> = match known {
            Some(lists) => lists.concat(),
            // A pattern that belongs to no risk is not in the index, so any test could match it.
            None => (0..manual_start + self.manual.len()).collect(),
        };
        places.sort_unstable();
        places.dedup();
        let at = |place: usize| {
            if place < accepted_start {
                RiskCandidate { test: &self.tests[place], is_accepted: false }
            } else if place < manual_start {
                RiskCandidate { test: &self.accepted[place - accepted_start], is_accepted: true }
            } else {
                RiskCandidate { test: &self.manual[place - manual_start], is_accepted: false }
            }
        };
        places.into_iter().map(at).collect()
    }

    /// How many tests had this outcome. Accepted failures are left out, and skips that only a header counts are added.
    pub fn count(&self, outcome: TestOutcome) -> u64 {
        match outcome {
            TestOutcome::Skipped => self.counts.skipped.saturating_add(self.unlisted_skips),
            TestOutcome::Passed => self.counts.passed,
            TestOutcome::Flaky => self.counts.flaky,
            TestOutcome::Failed => self.counts.failed,
        }
    }

    /// How many tests passed, the flaky ones included.
    pub fn passed(&self) -> u64 {
        self.count(TestOutcome::Passed) + self.count(TestOutcome::Flaky)
    }

    /// How many tests passed or failed, less the accepted failures.
    pub fn executed(&self) -> u64 {
        self.passed() + self.count(TestOutcome::Failed)
    }

    /// The listed tests with this outcome, less the accepted failures.
    pub fn with(&self, outcome: TestOutcome) -> impl Iterator<Item = &Test<'a>> {
        self.tests.iter().filter(move |test| test.outcome == outcome)
    }

    /// Every listed test, with the accepted failures but without the wrapped commands.
    pub fn all(&self) -> impl Iterator<Item = &Test<'a>> {
        self.tests.iter().chain(&self.accepted)
    }

    /// The tests of `all`, then the manual ones. Any of them can show a requirement or a risk.
    pub fn with_manual(&self) -> impl Iterator<Item = &Test<'a>> {
        self.all().chain(&self.manual)
    }

    /// Every test and wrapped command that ran.
    /// A command that counted as a test in an earlier run has not gone missing.
    pub fn ran(&self) -> impl Iterator<Item = &Test<'a>> {
        self.all().chain(&self.wrappers).filter(|test| test.has_run())
    }

    /// How many executed tests bear each of these ids.
    pub(super) fn executed_among<'i>(&self, ids: impl Iterator<Item = &'i str>) -> HashMap<&'i str, u64> {
        let mut counts: HashMap<_, _> = ids.map(|id| (id, 0)).collect();
        if counts.is_empty() {
            return counts;
        }
        let mut id = String::new();
        for test in self.ran() {
            id.clear();
            id.extend([test.group.class.as_str(), if test.group.class.is_empty() { "" } else { " > " }, test.name]);
            if let Some(count) = counts.get_mut(id.as_str()) {
                *count += 1;
            }
        }
        counts
    }
}

fn tests_in(groups: &[TestGroup]) -> Vec<Test<'_>> {
    let mut tests = Vec::with_capacity(groups.iter().map(|group| group.passed.len() + group.others.len()).sum());
    for group in groups {
        tests.extend(group.passed.iter().map(|name| Test { group, name, outcome: TestOutcome::Passed, case: None }));
        for case in &group.others {
            tests.push(Test { group, name: &case.name, outcome: case.outcome, case: Some(case) });
        }
    }
    tests
}

/// Turns the tests that share a class, a name and a job into one.
/// A pass in one job is no retry of a failure in another.
fn fold_retries<'a>(tests: &mut Vec<Test<'a>>, files: &'a Files) {
    let key = |test: &Test<'a>| (test.group.class.as_str(), test.name, test.job(files));
    // With the worst attempt first, a pass after it makes the test flaky.
    tests.sort_by_key(|test| (key(test), std::cmp::Reverse(test.outcome)));
    tests.dedup_by(|attempt, worst| {
        let is_same = key(attempt) == key(worst);
        if is_same
            && worst.outcome == TestOutcome::Failed
            && matches!(attempt.outcome, TestOutcome::Passed | TestOutcome::Flaky)
        {
            worst.outcome = TestOutcome::Flaky;
        }
        is_same
    });
}

/// What later decisions need to know of this run. Accepted failures are failures here.
pub fn troubles(run: &Run, is_partial: bool) -> Troubles {
    let files = run.reported.files;
    let failed: Vec<_> =
        run.all().filter(|test| test.outcome == TestOutcome::Failed).map(|test| (test.id(), test)).collect();
    let executed = run.executed_among(failed.iter().filter(|(_, test)| !test.is_stand_in()).map(|(id, _)| id.as_str()));
    let has_jobs = files.iter().any(|file| file.job.is_some());
    let mut troubles = Troubles {
        flaky: run.with(TestOutcome::Flaky).map(Test::id).collect(),
        partial: is_partial || run.executed() == 0,
        ..Default::default()
    };
    for (id, test) in &failed {
        let failure = troubles.failed.entry(id.clone()).or_default();
        failure.namesakes = executed.get(id.as_str()).copied().unwrap_or(0);
        failure.within = test.group.suites.iter().chain([&test.group.class]).cloned().collect();
        if has_jobs {
            failure.jobs.insert(test.job(files).map(str::to_owned));
        }
    }
    troubles
}

impl FailedTest {
    /// Whether the pattern names the failed test itself, its class or a suite around it.
    pub(super) fn matches(&self, id: &str, pattern: &Pattern) -> bool {
        self.within.iter().map(String::as_str).chain([id]).any(|name| pattern.matches(name))
    }
}
