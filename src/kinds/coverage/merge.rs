//! Merges coverage reports by file and line.

use std::collections::BTreeMap;

use foldhash::HashMap;
use rayon::prelude::*;

use super::facts::FileCoverage;
use super::lines::LineData;
use super::paths::{Mapper, Target};
use super::report::Covered;
use crate::evidence::Tree;
use crate::evidence::facts::{Files, Problem};
use crate::words::{count, some_of};

struct Merged {
    target: Target,
    origin: (usize, u64),
    data: LineData,
    is_settled: bool,
    lines_only: bool,
}

/// Each report comes with its index among the `entries`.
pub fn merge(
    reports: Vec<(usize, Covered)>,
    entries: &mut Files,
    tree: &Tree,
    rewrites: &BTreeMap<String, String>,
    notes: &mut Vec<String>,
) -> Vec<FileCoverage> {
    let mapper = Mapper::new(tree, rewrites);
    let mut files = Vec::<Merged>::new();
    let mut positions = HashMap::<Target, usize>::default();
    for (index, report) in reports {
        let entry = &mut entries.0[index];
        if report.files.iter().all(|file| file.data.line_tally().1 == 0) {
            entry
                .problem
                .get_or_insert(Problem::new("it measures no line; check that coverage was on and found the sources"));
        }
        let path = &entry.path;
        let targets = mapper.map(path, &entry.kind, &report);
        let ambiguous: Vec<_> = targets.iter().filter_map(|target| mapper.ambiguity(target)).collect();
        if !ambiguous.is_empty() {
            let paths = count(ambiguous.len(), "ambiguous path");
            notes.push(format!(
                "{path}: {paths} gave coverage to no file; rewrite the prefix in `coverage.paths`: {}",
                some_of(&ambiguous)
            ));
        }
        let lines_only = report.files.iter().all(|file| file.data.branch_tally().1 == 0);
        for (target, file) in targets.into_iter().zip(report.files) {
            let position = *positions.entry(target.clone()).or_insert(files.len());
            match files.get_mut(position) {
                Some(merged) => {
                    merged.data.absorb(file.data);
                    merged.is_settled = false;
                    merged.lines_only &= lines_only;
                }
                None => files.push(Merged {
                    target,
                    origin: (index, file.line),
                    data: file.data,
                    is_settled: true,
                    lines_only,
                }),
            }
        }
    }
    let summarise = |Merged { target, origin, mut data, is_settled, lines_only }| {
        if !is_settled {
            data.settle();
        }
        let (path, unmapped) = (mapper.stored_path(&target), !matches!(target, Target::File(_)));
        let added = tree.added.get(path.as_str()).filter(|_| !unmapped).copied().unwrap_or_default();
        FileCoverage { path, unmapped, lines_only, origin: Some(origin), ..data.summarise(added) }
    };
    let mut summaries: Vec<_> = files.into_par_iter().map(summarise).collect();
    summaries.sort_by(|a, b| a.path.cmp(&b.path));
    summaries
}
