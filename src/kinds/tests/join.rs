//! Joins the test reports of one check into its facts.

use std::collections::{BTreeMap, BTreeSet};

use super::command::ReportOfRun;
use super::facts::{Facts, HistoryRun, TestGroup, TestOutcome};
use super::report::TestResults;
use crate::evidence::EvidenceRole;
use crate::evidence::facts::{Files, Problem};
use crate::kinds::shared::stored::ReadReport;

/// A findings report, by its index among the files.
pub struct ScanSummary {
    pub file: usize,
    pub has_judged_finding: bool,
}

/// Sorts the reports into this run and those of `--history`, and marks in `files` those that show a broken run.
pub fn join(reports: Vec<ReadReport<TestResults>>, scans: &[ScanSummary], files: &mut Files) -> Facts {
    // `None` is this run.
    let mut runs = BTreeMap::<Option<usize>, Vec<ReadReport<TestResults>>>::new();
    for read in reports {
        let is_earlier = files[read.file].read_as == Some(EvidenceRole::HISTORY);
        runs.entry(is_earlier.then(|| read.history_run.unwrap_or(0))).or_default().push(read);
    }
    let (mut tests, mut labels, mut history) = (Vec::new(), Vec::new(), Vec::new());
    for (history_run, mut reports) in runs.into_iter().rev() {
        drop_copies(&mut reports, files);
        mark_incomplete(&reports, files);
        weigh_commands(&mut reports, scans, files);
        let mut groups = Vec::new();
        for read in reports {
            files.0[read.file].unlisted_skips = read.content.unlisted_skips;
            if history_run.is_none() {
                labels.extend(read.content.labels);
            }
            groups.extend(read.content.groups.into_iter().map(|group| TestGroup { file: read.file, ..group }));
        }
        match (history_run, groups.first()) {
            (None, _) => tests = groups,
            (Some(_), Some(first)) => history.push(HistoryRun { name: files[first.file].path.clone(), tests: groups }),
            (Some(_), None) => {}
        }
    }
    Facts { groups: tests, labels, history, ..Facts::default() }
}

/// Counts a class once, where the same job also wrote it as JUnit.
fn drop_copies(reports: &mut [ReadReport<TestResults>], files: &Files) {
    let (mut copies, originals): (Vec<_>, Vec<_>) = reports.iter_mut().partition(|read| read.content.may_be_copy);
    if copies.is_empty() {
        return;
    }
    let mut classes = BTreeSet::new();
    for read in &originals {
        classes.extend(read.content.groups.iter().map(|group| (&files[read.file].job, &group.class)));
    }
    for ReadReport { file, content, .. } in &mut copies {
        content.tells_of_failure |= content.has_failure();
        content.groups.retain(|group| !classes.contains(&(&files[*file].job, &group.class)));
    }
}

/// Marks the reports of one run that show that some of its tests are missing.
fn mark_incomplete(reports: &[ReadReport<TestResults>], files: &mut Files) {
    let has_any_test = reports.iter().any(|read| !read.content.is_empty() && read.content.command.is_none());
    let has_any_failure = reports.iter().any(|read| read.content.has_failure());
    for ReadReport { file, content, .. } in reports {
        let entry = &mut files.0[*file];
        // Maven, Gradle and Ant write a file for each class, even one that has no test of its own.
        let is_for_a_class = entry.path.rsplit('/').next().is_some_and(|name| name.starts_with("TEST-"));
        let may_be_empty = has_any_test && (content.may_be_empty || is_for_a_class);
        let cause = if content.is_empty() && !may_be_empty {
            "it holds no test; check that the runner found and loaded the tests"
        } else if content.tells_of_failure && !has_any_failure {
            "it tells of a failure that no other report shows; look at the runner's log, then run the tests again"
        } else {
            continue;
        };
        entry.problem.get_or_insert(Problem::new(cause));
    }
}

/// Holds each wrapped command against the other reports of its run.
fn weigh_commands(reports: &mut [ReadReport<TestResults>], scans: &[ScanSummary], files: &mut Files) {
    let mut reports_of_run = Vec::new();
    for ReadReport { file, content, .. } in reports.iter() {
        reports_of_run.push(ReportOfRun { file: &files[*file], holds_tests: true, shows_fault: content.has_failure() });
    }
    for scan in scans {
        reports_of_run.push(ReportOfRun {
            file: &files[scan.file],
            holds_tests: false,
            shows_fault: scan.has_judged_finding,
        });
    }
    let contribution_of =
        |read: &ReadReport<TestResults>| Some(read.content.command.as_ref()?.contribution(&reports_of_run));
    let contributions: Vec<_> = reports.iter().map(contribution_of).collect();
    for (read, contribution) in reports.iter_mut().zip(contributions) {
        let Some(contribution) = contribution else { continue };
        if let Some(cause) = contribution.breakage {
            files.0[read.file].problem.get_or_insert(Problem::new(cause));
        }
        for group in &mut read.content.groups {
            // A retry overwrites the reports, so only the command can show that it needed one.
            let is_flaky = group.others.iter().any(|case| case.outcome == TestOutcome::Flaky);
            group.is_wrapper = !contribution.counts_as_test && !is_flaky;
        }
    }
}
