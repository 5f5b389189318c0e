//! Reads the selected files in parallel, and joins their reports into `Facts`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::facts::Facts;
use super::read::{AnyContent, read};
use super::{coverage, defects, tests};
use crate::evidence::facts::{Absent, EvidenceFile, Problem};
use crate::evidence::file::{self, ReadFile};
use crate::evidence::report::Report;
use crate::evidence::{EvidenceKind, Picked, Selection, Tree, stored_name};
use crate::progress;

/// The keys of the criteria that say how files are read.
#[derive(Clone, Copy)]
pub struct ReadingKeys<'a> {
    pub defects: &'a defects::keys::Defects,
    pub coverage_paths: &'a BTreeMap<String, String>,
}

pub struct Collected {
    files: Vec<(PathBuf, Picked, ReadFile<AnyContent>)>,
    absent: Vec<Absent>,
}

impl Collected {
    pub fn read(selection: Selection, keys: ReadingKeys) -> Self {
        let mut sized: Vec<_> = selection
            .files
            .into_iter()
            .map(|(path, picked)| (path.symlink_metadata().map_or(0, |metadata| metadata.len()), path, picked))
            .collect();
        progress::start(sized.iter().map(|file| file.0).sum());
        // The largest goes first, so that the small ones fill the other cores around it.
        sized.sort_by_key(|file| std::cmp::Reverse(file.0));
        let read_one = |(_, path, picked): (u64, PathBuf, Picked)| {
            let may_be_csv = picked.inputs.is_empty() || picked.inputs.contains(&EvidenceKind::Defects);
            let only_hashed = picked.inputs.iter().eq([&EvidenceKind::Required]);
            let file = file::read(&path, |source| {
                if only_hashed { Report::default() } else { read(source, may_be_csv.then_some(keys.defects)) }
            });
            (path, picked, file)
        };
        Self { files: sized.into_iter().par_bridge().map(read_one).collect(), absent: selection.absent }
    }

    /// Also returns where each of `Facts::files` lies. `root` is what their paths are relative to.
    pub fn into_facts(self, root: &Path, tree: &Tree, keys: ReadingKeys) -> (Facts, Vec<PathBuf>) {
        let mut files: Vec<_> = self
            .files
            .into_par_iter()
            .map(|(path, picked, read)| describe(path, picked, read, root, tree.checkout))
            .collect();
        files.sort_by(|a, b| (&a.entry.path, a.entry.sha256).cmp(&(&b.entry.path, b.entry.sha256)));
        let mut facts = Facts { absent: self.absent, ..Default::default() };
        let (mut test_reports, mut covered, mut locations) = (Vec::new(), Vec::new(), Vec::new());
        for (file, Described { entry, report, location, history_run }) in files.into_iter().enumerate() {
            facts.notes.extend(report.notes.iter().map(|note| format!("{}: {note}", entry.shown_path())));
            match if entry.read_as.is_some() { report.content } else { AnyContent::Nothing } {
                AnyContent::Nothing => {}
                AnyContent::Tests(content) => test_reports.push(tests::join::Read { file, history_run, content }),
                AnyContent::Coverage(content) => covered.push((file, content)),
                AnyContent::Defects(rows) => facts.defects.extend(rows.into_iter().map(|row| row.in_file(file))),
                AnyContent::Findings(found) => facts.findings.extend(found.into_iter().map(|each| each.in_file(file))),
            }
            facts.files.0.push(entry);
            locations.push(location);
        }
        (facts.tests, facts.history) = tests::join::join(test_reports, &mut facts.files, tree);
        facts.coverage = coverage::merge::merge(covered, &mut facts.files, tree, keys.coverage_paths, &mut facts.notes);
        (facts, locations)
    }
}

struct Described {
    entry: EvidenceFile,
    report: Report<AnyContent>,
    location: PathBuf,
    history_run: Option<usize>,
}

fn describe(
    location: PathBuf,
    picked: Picked,
    read: ReadFile<AnyContent>,
    root: &Path,
    checkout: Option<&Path>,
) -> Described {
    let ReadFile { sha256, bytes, modified, mut report } = read;
    let path = stored_name(&location, &[root, checkout.unwrap_or(root)]);
    let serves = report.content.kind();
    let inputs: Vec<_> =
        if picked.inputs.is_empty() { serves.into_iter().collect() } else { picked.inputs.into_iter().collect() };
    let read_as = inputs
        .iter()
        .copied()
        .find(|&input| serves == Some(if input == EvidenceKind::History { EvidenceKind::Junit } else { input }));
    let misplaced = report.format.zip(serves).filter(|_| read_as.is_none()).map(|(kind, input)| {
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
            .map_or_else(|| inputs.first().map_or("unknown", |input| input.name()), |format| format)
            .to_owned(),
        inputs,
        read_as,
        sha256,
        bytes,
        modified,
        written: report.written,
        unlisted_skips: 0,
        problem: misplaced.or(report.problem.take()),
    };
    Described { entry, report, location, history_run: picked.history_run }
}
