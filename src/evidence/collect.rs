//! Reads the selected files in parallel, and joins their reports into `Facts`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::facts::{Defect, EvidenceFile, Facts, Finding, HistoryRun, Problem, TestGroup};
use super::file::{self, ReadFile};
use super::report::Report;
use super::select::{Picked, Selection, outside_name, stored_name};
use super::{coverage, formats};
use crate::criteria::{Criteria, Input};
use crate::progress;
use crate::repo::LineRange;

/// The commit that coverage is mapped to.
#[derive(Default)]
pub struct Tree<'a> {
    /// Where it is checked out.
    pub checkout: Option<&'a Path>,
    /// Sorted. Outside git, only the changed ones.
    pub paths: Vec<&'a str>,
    /// Sorted ranges of the lines that were added or edited.
    pub added: foldhash::HashMap<&'a str, &'a [LineRange]>,
}

pub struct Collected {
    files: Vec<(PathBuf, Picked, ReadFile)>,
    absent: Vec<super::facts::Absent>,
}

impl Collected {
    pub fn read(selection: Selection, criteria: &Criteria) -> Self {
        let mut sized: Vec<_> = selection
            .files
            .into_iter()
            .map(|(path, picked)| (path.symlink_metadata().map_or(0, |metadata| metadata.len()), path, picked))
            .collect();
        progress::start(sized.iter().map(|file| file.0).sum());
        // The largest goes first, so that the small ones fill the other cores around it.
        sized.sort_by_key(|file| std::cmp::Reverse(file.0));
        let read = |(_, path, picked): (u64, PathBuf, Picked)| {
            let may_be_csv = picked.inputs.is_empty() || picked.inputs.contains(&Input::Defects);
            let only_hashed = picked.inputs.iter().eq([&Input::Required]);
            let file = file::read(&path, |source| {
                if only_hashed {
                    Report::default()
                } else {
                    formats::read(source, may_be_csv.then_some(&criteria.defects))
                }
            });
            (path, picked, file)
        };
        Self { files: sized.into_iter().par_bridge().map(read).collect(), absent: selection.absent }
    }

    /// Also returns where each of `Facts::files` lies. `root` is what their paths are relative to.
    pub fn into_facts(self, root: &Path, tree: &Tree, criteria: &Criteria) -> (Facts, Vec<PathBuf>) {
        let mut files: Vec<_> = self
            .files
            .into_par_iter()
            .map(|(path, picked, read)| describe(path, picked, read, root, tree.checkout))
            .collect();
        files.sort_by(|a, b| (&a.entry.path, a.entry.sha256).cmp(&(&b.entry.path, b.entry.sha256)));
        let has_any_test =
            files.iter().any(|file| file.entry.read_as == Some(Input::Junit) && !file.report.has_no_test());
        let mut facts = Facts { absent: self.absent, ..Default::default() };
        let mut runs = BTreeMap::<usize, HistoryRun>::new();
        let (mut covered, mut locations) = (Vec::new(), Vec::new());
        for (index, Described { mut entry, mut report, location, history_run }) in files.into_iter().enumerate() {
            entry.problem = entry.problem.take().or_else(|| emptiness(&entry, &report, has_any_test));
            facts.notes.extend(report.notes.drain(..).map(|note| format!("{}: {note}", entry.shown_path())));
            let tests = std::mem::take(&mut report.tests).into_iter().map(|group| TestGroup { file: index, ..group });
            match (entry.read_as, history_run) {
                (Some(Input::Junit), _) => facts.tests.extend(tests),
                (Some(Input::History), Some(run)) => runs
                    .entry(run)
                    .or_insert_with(|| HistoryRun { name: entry.path.clone(), tests: Vec::new() })
                    .tests
                    .extend(tests),
                (Some(Input::Coverage), _) => covered.push((index, entry.path.clone(), report)),
                (Some(Input::Defects), _) => {
                    facts.defects.extend(report.defects.into_iter().map(|defect| Defect { file: index, ..defect }))
                }
                (Some(Input::Findings), _) => {
                    facts.findings.extend(report.findings.into_iter().map(|finding| Finding { file: index, ..finding }))
                }
                _ => {}
            }
            facts.files.push(entry);
            locations.push(location);
        }
        facts.history = runs.into_values().filter(|run| !run.tests.is_empty()).collect();
        facts
            .history
            .sort_by_key(|run| std::cmp::Reverse((facts.files[run.tests[0].file].oldest_time(), run.name.clone())));
        facts.coverage = coverage::merge(covered, tree, &criteria.coverage.paths, &mut facts.notes);
        (facts, locations)
    }
}

struct Described {
    entry: EvidenceFile,
    report: Report,
    location: PathBuf,
    history_run: Option<usize>,
}

fn describe(location: PathBuf, picked: Picked, read: ReadFile, root: &Path, checkout: Option<&Path>) -> Described {
    let ReadFile { sha256, bytes, modified, mut report } = read;
    let path = stored_name(&location, &[root, checkout.unwrap_or(root)]);
    report.tests.iter_mut().for_each(|group| drop_machine_paths(group, checkout));
    let serves = report.format.map(|(_, input)| input);
    let inputs: Vec<_> =
        if picked.inputs.is_empty() { serves.into_iter().collect() } else { picked.inputs.into_iter().collect() };
    let read_as = inputs
        .iter()
        .copied()
        .find(|&input| serves == Some(if input == Input::History { Input::Junit } else { input }));
    let misplaced = report.format.filter(|_| read_as.is_none()).map(|(kind, input)| {
        Problem::new(format!(
            "this is a {kind} report, caught by the wrong pattern; list it under `inputs.{}`, or narrow the pattern",
            input.name()
        ))
    });
    let entry = EvidenceFile {
        path_as_given: path.starts_with(".../").then(|| location.display().to_string()),
        path,
        kind: report
            .format
            .map_or_else(|| inputs.first().map_or("unknown", |input| input.name()), |(kind, _)| kind)
            .to_owned(),
        inputs,
        read_as,
        sha256,
        bytes,
        modified,
        written: report.written,
        unlisted_skips: report.unlisted_skips,
        problem: misplaced.or(report.problem.take()),
    };
    Described { entry, report, location, history_run: picked.history_run }
}

/// A report that shows nothing is missing evidence, not a clean run.
fn emptiness(file: &EvidenceFile, report: &Report, has_any_test: bool) -> Option<Problem> {
    // Maven, Gradle and Ant write a file for each class, even one that has no test of its own.
    let is_one_of_many = has_any_test && file.path.rsplit('/').next().is_some_and(|name| name.starts_with("TEST-"));
    match file.read_as? {
        Input::Junit | Input::History if report.has_no_test() && !is_one_of_many => {
            Some(Problem::new("it holds no test; check that the runner found and loaded the tests"))
        }
        Input::Coverage if report.covered.iter().all(|file| file.data.line_tally().1 == 0) => {
            Some(Problem::new("it measures no line; check that coverage was on and found the sources"))
        }
        _ => None,
    }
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
