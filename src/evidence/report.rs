//! What a reader fills in from one file.

use jiff::Timestamp;

use super::facts::{Case, Defect, Finding, Outcome, Problem, Tally, TestGroup};
use super::limits;
use super::lines::LineData;
use crate::criteria::Input;

#[derive(Default)]
pub struct Report {
    /// The format and the input that it serves, once it is recognised.
    pub format: Option<(&'static str, Input)>,
    pub written: Option<Timestamp>,
    /// The first sign of a broken run. The figures still stand.
    pub problem: Option<Problem>,
    pub notes: Vec<String>,
    pub tests: Vec<TestGroup>,
    pub unlisted_skips: u64,
    pub covered: Vec<CoveredFile>,
    /// Folders that the covered paths may be relative to.
    pub source_roots: Vec<String>,
    pub defects: Vec<Defect>,
    pub findings: Vec<Finding>,
    kept_bytes: usize,
}

pub struct CoveredFile {
    /// As the report spells it.
    pub path: String,
    pub line: u64,
    pub data: LineData,
}

/// A test as its report names it.
#[derive(Default)]
pub struct TestName<'a> {
    pub suites: &'a [String],
    pub class: &'a str,
}

impl Report {
    pub fn broken(&mut self, line: u64, text: impl Into<String>) {
        self.problem.get_or_insert_with(|| Problem::at(line, text));
    }

    /// Counts memory against the limit before it is taken.
    #[inline(always)]
    pub fn keep(&mut self, bytes: usize, line: u64) -> Result<(), Problem> {
        self.kept_bytes += bytes;
        if self.kept_bytes <= limits::KEPT_BYTES { Ok(()) } else { Err(too_much(line)) }
    }

    pub fn keep_name(&mut self, name: &str, line: u64) -> Result<(), Problem> {
        if name.len() > limits::NAME_BYTES {
            return Err(Problem::at(
                line,
                format!("a name is longer than the limit of {} KiB; give it a shorter one", limits::NAME_BYTES >> 10),
            ));
        }
        self.keep(name.len() + 96, line)
    }

    /// Notes a time that carries its zone; the oldest stands.
    pub fn saw_time(&mut self, text: &str) {
        self.saw(text.trim().parse().ok());
    }

    /// As `saw_time`, for seconds or milliseconds since 1970.
    pub fn saw_epoch(&mut self, text: &str) {
        let number = text.trim().parse::<i64>().unwrap_or(0);
        self.saw(
            if number < 100_000_000_000 { Timestamp::from_second(number) } else { Timestamp::from_millisecond(number) }
                .ok(),
        );
    }

    fn saw(&mut self, time: Option<Timestamp>) {
        // Tools that have no time write 0 or the year 1.
        const YEAR_2000: i64 = 946_684_800;
        let time = time.filter(|time| time.as_second() > YEAR_2000);
        self.written = self.written.into_iter().chain(time).min();
    }

    pub fn add_test(&mut self, TestName { suites, class }: TestName, case: Case) -> Result<(), Problem> {
        self.keep_name(&case.name, case.line)?;
        let suites = suites.iter().filter(|suite| *suite != class && !suite.is_empty());
        let continues =
            self.tests.last().is_some_and(|group| group.class == class && group.suites.iter().eq(suites.clone()));
        if !continues {
            self.keep(192, case.line)?;
            suites.clone().map(String::as_str).chain([class]).try_for_each(|name| self.keep_name(name, case.line))?;
            self.tests.push(TestGroup {
                class: class.to_owned(),
                suites: suites.cloned().collect(),
                ..Default::default()
            });
        }
        if let Some(group) = self.tests.last_mut() {
            match case.outcome {
                Outcome::Passed => group.passed.push(case.name),
                _ => group.others.push(case),
            }
        }
        Ok(())
    }

    pub fn has_failure(&self) -> bool {
        self.tests.iter().flat_map(|group| &group.others).any(|case| case.outcome == Outcome::Failed)
    }

    /// For a header that says that the run failed, where no case does.
    pub fn claims_failure(&mut self, line: u64) {
        self.broken(
            line,
            "its header reports a failure that no test case shows; look at the runner's log, then run the tests again",
        );
    }

    pub fn add_covered(&mut self, path: &str, line: u64, mut data: LineData) -> Result<(), Problem> {
        self.keep(256, line)?;
        self.keep_name(path, line)?;
        data.settle();
        self.covered.push(CoveredFile { path: path.to_owned(), line, data });
        Ok(())
    }

    /// Merges the records that spell their path alike.
    pub fn unite_covered(&mut self) {
        self.covered.sort_by(|a, b| a.path.cmp(&b.path));
        self.covered.dedup_by(|next, kept| {
            let is_same = next.path == kept.path;
            if is_same {
                kept.data.absorb(std::mem::take(&mut next.data));
            }
            is_same
        });
        self.covered.iter_mut().for_each(|file| file.data.settle());
    }

    /// Records win over a report's own totals, which often count a line once for each method.
    pub fn compare_totals(&mut self, what: &str, stated: Tally, counted: Tally) {
        if stated != counted && stated.1 > 0 {
            let (Tally(stated_covered, stated_total), Tally(covered, total)) = (stated, counted);
            self.notes.push(format!(
                "its totals say {stated_covered} of {stated_total} {what}, but its records give {covered} of {total}; \
                 the records count"
            ));
        }
    }

    pub fn add_finding(&mut self, rule: &str, count: u64, details: Vec<String>) {
        self.findings.push(Finding { file: 0, rule: rule.to_owned(), count, details });
    }

    /// After a fault, keeps only what can still speak against a release.
    pub fn abandon(&mut self, problem: Problem) {
        if !self.has_failure() || self.kept_bytes > limits::KEPT_BYTES {
            self.tests = Vec::new();
        }
        self.covered = Vec::new();
        self.problem = Some(problem);
    }

    pub fn has_no_test(&self) -> bool {
        self.tests.is_empty() && self.unlisted_skips == 0
    }
}

#[cold]
fn too_much(line: u64) -> Problem {
    let limit = limits::KEPT_BYTES >> 20;
    Problem::at(
        line,
        format!("holds more than the limit of {limit} MiB of names and figures; split it into several files"),
    )
}

impl Case {
    pub fn new(name: &str, outcome: Outcome, line: u64) -> Self {
        Self { name: name.to_owned(), outcome, line, is_stand_in: false, source: None }
    }
}
