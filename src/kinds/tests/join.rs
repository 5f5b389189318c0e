//! Joins the test reports of one check into its facts.

use std::collections::BTreeMap;
use std::path::Path;

use super::facts::{HistoryRun, TestGroup};
use super::report::Tests;
use crate::evidence::facts::{Files, Problem};
use crate::evidence::{EvidenceKind, Tree, outside_name};

/// One test report, by its index among the files.
pub struct Read {
    pub file: usize,
    pub history_run: Option<usize>,
    pub content: Tests,
}

/// Gives this run's tests, and the runs of `--history`, newest first.
pub fn join(reports: Vec<Read>, files: &mut Files, tree: &Tree) -> (Vec<TestGroup>, Vec<HistoryRun>) {
    let is_of_this_run = |read: &Read, files: &Files| files[read.file].read_as == Some(EvidenceKind::Junit);
    let has_any_test = reports.iter().any(|read| is_of_this_run(read, files) && !read.content.is_empty());
    let mut tests = Vec::new();
    let mut runs = BTreeMap::<usize, HistoryRun>::new();
    for mut read in reports {
        let is_of_this_run = is_of_this_run(&read, files);
        let entry = &mut files.0[read.file];
        entry.unlisted_skips = read.content.unlisted_skips;
        // Maven, Gradle and Ant write a file for each class, even one that has no test of its own.
        let is_one_of_many =
            has_any_test && entry.path.rsplit('/').next().is_some_and(|name| name.starts_with("TEST-"));
        if read.content.is_empty() && !is_one_of_many {
            entry
                .problem
                .get_or_insert(Problem::new("it holds no test; check that the runner found and loaded the tests"));
        }
        for group in &mut read.content.groups {
            group.file = read.file;
            drop_machine_paths(group, tree.checkout);
        }
        if is_of_this_run {
            tests.extend(read.content.groups);
        } else if let Some(run) = read.history_run {
            let run = runs.entry(run).or_insert_with(|| HistoryRun { name: entry.path.clone(), tests: Vec::new() });
            run.tests.extend(read.content.groups);
        }
    }
    let mut history: Vec<_> = runs.into_values().filter(|run| !run.tests.is_empty()).collect();
    history.sort_by_key(|run| std::cmp::Reverse((files[run.tests[0].file].oldest_time(), run.name.clone())));
    (tests, history)
}

/// Runners name a file that did not load by its absolute path, which may not be stored.
fn drop_machine_paths(group: &mut TestGroup, checkout: Option<&Path>) {
    let shorten = |name: &mut String| {
        if !(name.starts_with('/') || name.get(1..3) == Some(":\\")) {
            return;
        }
        let is_source_file = || {
            ["js", "mjs", "cjs", "jsx", "ts", "tsx", "py", "rb", "php", "dll", "xml", "bats", "sh"]
                .iter()
                .any(|ending| name.rsplit('.').next() == Some(ending))
        };
        if let Some(relative) = checkout.and_then(|checkout| Path::new(name).strip_prefix(checkout).ok()) {
            *name = relative.to_string_lossy().into();
        } else if is_source_file() && name.matches(['/', '\\']).count() > 2 {
            *name = outside_name(Path::new(&name.replace('\\', "/")));
        }
    };
    group.passed.iter_mut().chain(&mut group.suites).chain([&mut group.class]).for_each(shorten);
    for case in &mut group.others {
        shorten(&mut case.name);
        case.source.iter_mut().for_each(|(path, _)| shorten(path));
    }
}
