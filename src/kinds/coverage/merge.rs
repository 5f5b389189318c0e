//! Merges coverage reports by file and line.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashMapExt};
use rayon::prelude::*;

use super::facts::{Facts, FileCoverage};
use super::lines::LineData;
use super::paths::{MappedPath, Mapper, is_absolute, normalise};
use super::report::CoverageRecords;
use crate::evidence::Tree;
use crate::evidence::facts::{Files, Problem};
use crate::kinds::shared::stored::ReadReport;
use crate::words::{count, some_of};

/// All the records of one source file, put together.
struct Merged {
    target: MappedPath,
    /// The report, and the line in it, where the file first appears.
    origin: (usize, u64),
    data: LineData,
    is_settled: bool,
    lines_only: bool,
}

/// Records merge only when they have the same identity.
#[derive(PartialEq, Eq, Hash)]
enum RecordIdentity {
    /// A file of the commit, or an absolute path.
    Known(MappedPath),
    /// A relative path that is not in the commit, with all that could tell two such files apart.
    Likely { path: String, module: String, report_folder: String, shape: u64 },
    /// A path that fits several files may mean another one each time, so it merges with nothing. The numbers are
    /// those of the report and of the record in it.
    Alone(usize, usize),
}

/// Merges the reports into one record for each source file, and marks in `entries` those that measure nothing.
pub fn merge(
    reports: Vec<ReadReport<CoverageRecords>>,
    entries: &mut Files,
    tree: &Tree,
    rewrites: &BTreeMap<String, String>,
    notes: &mut Vec<String>,
) -> Facts {
    let mapper = Mapper::new(tree, rewrites);
    let most_records = reports.iter().map(|read| read.content.files.len()).max().unwrap_or(0);
    let mut files = Vec::<Merged>::with_capacity(most_records);
    let mut strays = Vec::new();
    let mut positions = HashMap::<RecordIdentity, usize>::with_capacity(most_records);
    for ReadReport { file: index, content: report, .. } in reports {
        let entry = &mut entries.0[index];
        if report.files.iter().all(|file| file.data.line_tally().total() == 0) {
            let cause = "it measures no line; check that coverage was on and found the sources";
            entry.problem.get_or_insert(Problem::new(cause));
        }
        let targets = mapper.map(&entry.path, &entry.kind, &report);
        notes.extend(ambiguity_note(&mapper, &targets, &entry.path));
        let identities = identities(&report, &targets, &entry.path, tree, index);
        let lines_only = report.files.iter().all(|file| file.data.branch_tally().total() == 0);
        for ((identity, target), file) in identities.into_iter().zip(targets).zip(report.files) {
            strays.extend(mapper.stray(index, &file.path, &target).filter(|_| file.data.line_tally().covered() > 0));
            let position = *positions.entry(identity).or_insert(files.len());
            let Some(merged) = files.get_mut(position) else {
                files.push(Merged {
                    target,
                    origin: (index, file.line),
                    data: file.data,
                    is_settled: true,
                    lines_only,
                });
                continue;
            };
            merged.data.absorb(file.data);
            merged.is_settled = false;
            merged.lines_only &= lines_only;
        }
    }
    let summarise = |Merged { target, origin, mut data, is_settled, lines_only }| {
        if !is_settled {
            data.settle();
        }
        let (path, unmapped) = (mapper.stored_path(&target), !matches!(target, MappedPath::File(_)));
        let added = tree.added.get(path.as_str()).filter(|_| !unmapped).copied().unwrap_or_default();
        let figures = data.summarise(added, || tree.text(&path));
        FileCoverage { path, unmapped, lines_only, origin: Some(origin), ..figures }
    };
    let mut summaries: Vec<_> = files.into_par_iter().map(summarise).collect();
    summaries.par_sort_by(|a, b| a.path.cmp(&b.path));
    Facts { covered: summaries, strays }
}

fn ambiguity_note(mapper: &Mapper, targets: &[MappedPath], report_path: &str) -> Option<String> {
    let ambiguous: Vec<_> = targets.iter().filter_map(|target| mapper.ambiguity(target)).collect();
    if ambiguous.is_empty() {
        return None;
    }
    let paths = count(ambiguous.len(), "ambiguous path");
    Some(format!(
        "{report_path}: {paths} gave coverage to no file; leave each report in its package's folder, or rewrite the \
         prefix in `coverage.paths`: {}",
        some_of(&ambiguous)
    ))
}

/// Gives an identity for each record of the report, which is at `index` among the files.
fn identities(
    report: &CoverageRecords,
    targets: &[MappedPath],
    report_path: &str,
    tree: &Tree,
    index: usize,
) -> Vec<RecordIdentity> {
    let mut folders = report_path.rmatch_indices('/').map(|(end, _)| &report_path[..=end]);
    let report_folder = folders.find(|folder| tree.holds_folder(folder)).unwrap_or_default();
    let source_root = match report.source_roots.as_slice() {
        [only] => only.rsplit(['/', '\\']).find(|name| !["", ".", "src"].contains(name)).unwrap_or_default(),
        _ => "",
    };
    let modules = report.by_module();
    let records = modules.iter().flat_map(|module| module.files.iter().map(|file| (module.name, file)));
    let mut identities = Vec::with_capacity(targets.len());
    for ((module, file), target) in records.zip(targets) {
        identities.push(match target {
            MappedPath::File(_) => RecordIdentity::Known(target.clone()),
            MappedPath::Unknown(_) if is_absolute(&normalise(&file.path)) => RecordIdentity::Known(target.clone()),
            MappedPath::Ambiguous(..) => RecordIdentity::Alone(index, identities.len()),
            MappedPath::Unknown(path) => RecordIdentity::Likely {
                path: path.clone(),
                module: if module.is_empty() { source_root } else { module }.to_owned(),
                report_folder: report_folder.to_owned(),
                // Outside git every path is unknown, and two tools never agree on the lines.
                shape: if tree.is_whole { file.data.shape() } else { 0 },
            },
        });
    }
    identities
}
