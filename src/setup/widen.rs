//! Turns the reports that were seen into patterns that will also match those that come later.

use std::collections::{BTreeMap, BTreeSet};

use super::ecosystems::{USUAL_PLACES, is_marker};
use super::sources::ending;
use crate::evidence::EvidenceRole;
use crate::evidence::facts::{EvidenceFile, Files};
use crate::kinds::findings::view::SARIF;
use crate::kinds::tests::formats::COMPANION;
use crate::patterns::glob;

/// The folder, with its final `/`, and the file's name.
fn split_name(path: &str) -> (&str, &str) {
    path.split_at(path.rfind('/').map_or(0, |slash| slash + 1))
}

/// Finds the widest pattern for a report that catches no file of another sort.
pub struct Widener<'a> {
    /// The folders below the top that hold a manifest, each with its final `/`.
    modules: BTreeSet<&'a str>,
    /// The files that are there and that no pattern may catch.
    others: BTreeSet<&'a str>,
}

impl<'a> Widener<'a> {
    /// `seen` are the files that might have been reports, and `wanted` those that are to be read.
    pub fn new(tracked: &[&'a str], seen: &'a Files, wanted: &[&str]) -> Self {
        let manifests = tracked.iter().map(|path| split_name(path)).filter(|(_, name)| is_marker(name));
        let modules = manifests.map(|(folder, _)| folder).filter(|folder| !folder.is_empty()).collect();
        let mut others: BTreeSet<_> =
            seen.iter().map(|file| file.path.as_str()).chain(tracked.iter().copied()).collect();
        wanted.iter().for_each(|path| _ = others.remove(*path));
        Self { modules, others }
    }

    /// The patterns for some reports of one kind. Only a report that `is_one_of_several` is widened, because more like
    /// it may come.
    pub fn patterns(&self, reports: &[&str], is_one_of_several: impl Fn(&str) -> bool) -> Vec<String> {
        let mut patterns = Vec::new();
        let mut left = reports.to_vec();
        while let Some(&path) = left.first() {
            let candidates = if is_one_of_several(path) { self.candidates(path) } else { Vec::new() };
            let fits = |pattern: &String| {
                let matcher = glob(pattern).ok()?.compile_matcher();
                let is_safe = !self.others.iter().any(|other| matcher.is_match(other));
                (is_safe && matcher.is_match(path)).then(|| (pattern.clone(), matcher))
            };
            match candidates.iter().find_map(fits) {
                Some((pattern, matcher)) => {
                    left.retain(|report| !matcher.is_match(report));
                    patterns.push(pattern);
                }
                None => patterns.push(left.remove(0).to_owned()),
            }
        }
        patterns
    }

    /// The patterns that could stand for this report, widest first.
    fn candidates(&self, path: &str) -> Vec<String> {
        let (folder, name) = split_name(path);
        let (stem, ending) = (name.split(['.', '-', '_']).next().unwrap_or(name), ending(name));
        let mut names = vec![format!("{}*.{ending}", globset::escape(stem)), globset::escape(name)];
        // All sorts of files come to lie at the top of a project, and in a build folder.
        let is_for_reports = !["", "build/", "target/"].contains(&folder) && !self.modules.contains(folder);
        if is_for_reports || ["sarif", "trx"].contains(&ending) {
            names.insert(0, format!("*.{ending}"));
        }
        let mut folders = vec![globset::escape(folder)];
        let mut outer = folder.rmatch_indices('/').map(|(end, _)| &folder[..=end]);
        if let Some(module) = outer.find(|outer| self.modules.contains(outer)) {
            let (parent, _) = split_name(module.trim_end_matches('/'));
            folders.insert(0, format!("{}*/{}", globset::escape(parent), globset::escape(&folder[module.len()..])));
        }
        let own = folders.iter().flat_map(|folder| names.iter().map(move |name| format!("{folder}{name}")));
        USUAL_PLACES.into_iter().map(str::to_owned).chain(own).collect()
    }
}

/// The part of a pattern that lies in one folder, if a report was seen there.
pub(super) fn narrowed(pattern: &str, folder: &str, seen: &Files) -> Option<String> {
    let escaped = globset::escape(folder);
    let rest = match pattern.starts_with("**/") {
        true => pattern,
        false => pattern.splitn(folder.split('/').count() + 1, '/').last()?,
    };
    let own = format!("{escaped}/{rest}");
    let (wide, narrow) = (glob(pattern).ok()?.compile_matcher(), glob(&own).ok()?.compile_matcher());
    seen.iter().any(|file| wide.is_match(&file.path) && narrow.is_match(&file.path)).then_some(own)
}

/// The reports of this kind that are worth reading.
pub(super) fn worth_reading(seen: &Files, kind: EvidenceRole) -> Vec<&EvidenceFile> {
    let mut reports: Vec<_> = seen.read_as(kind).filter(|file| file.kind != COMPANION).collect();
    // Maven writes the same results as JUnit.
    if reports.iter().any(|file| file.kind == "junit" && file.path.contains("TEST-")) {
        reports.retain(|file| file.kind != "testng");
    }
    if kind == EvidenceRole::COVERAGE {
        // One tool often writes the same coverage in several formats, and lcov says the most.
        let mut best = BTreeMap::new();
        for file in &reports {
            let format = best.entry(split_name(&file.path).0).or_insert(file.kind.as_str());
            if file.kind == "lcov" {
                *format = "lcov";
            }
        }
        reports.retain(|file| best.get(split_name(&file.path).0) == Some(&file.kind.as_str()));
    }
    reports
}

/// A tracker's export and a K11 report stand alone, among files of the same ending that are no reports.
pub fn stands_alone(file: &EvidenceFile) -> bool {
    match file.read_as {
        Some(role) if role == EvidenceRole::JUNIT => ending(&file.path) == "json",
        Some(role) if role == EvidenceRole::FINDINGS => file.kind != SARIF.name() || ending(&file.path) == "json",
        Some(role) if role == EvidenceRole::SBOM => true,
        role => role.is_some_and(|role| !role.can_be_stale),
    }
}
