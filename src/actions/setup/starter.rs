//! Proposes criteria from what the repository holds.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use serde_json::{Value, json};

use super::ecosystems::{self, Ecosystem, Recipe};
use super::triggers::TRIGGERS;
use crate::criteria::Criteria;
use crate::evidence::EvidenceKind;
use crate::evidence::facts::EvidenceFile;
use crate::evidence::{Picked, Selection, Tree, limits};
use crate::gates::{self, Inputs, Summary};
use crate::kinds::Collected;
use crate::kinds::Facts;
use crate::percent::Share;

const REVIEW: &str = "These limits are a starting point, and yours to review. `release-gate gates` explains each gate.";
const REPORT_ENDINGS: [&str; 8] = ["xml", "trx", "info", "lcov", "out", "csv", "sarif", "json"];
const SOURCE_ENDINGS: [&str; 19] = [
    "c", "cc", "cpp", "cs", "cjs", "go", "java", "js", "jsx", "kt", "mjs", "php", "py", "rb", "rs", "scala", "swift",
    "ts", "tsx",
];
/// Folders of dependencies, build products and sample data.
const NOT_REPORTS: [&str; 14] = [
    ".git",
    ".release-gate",
    "node_modules",
    "vendor",
    ".venv",
    "venv",
    ".tox",
    "debug",
    "release",
    "fixtures",
    "testdata",
    "resources",
    "examples",
    "samples",
];
const NOT_SOURCES: [&str; 12] = [
    "test",
    "tests",
    "spec",
    "__tests__",
    "e2e",
    "docs",
    "examples",
    "benches",
    "scripts",
    "vendor",
    "node_modules",
    "dist",
];
const TEST_FILES: [&str; 5] =
    ["**/{test,tests,__tests__}/**", "*_test.*", "test_*.py", "conftest.py", "*.{test,spec}.*"];
const NOT_CODE: [&str; 6] = ["*.config.*", "*.d.ts", "setup.py", "build.rs", "*.md", "docs/**"];

pub struct Starter {
    pub criteria: Value,
    /// What was found, and how to write what was not.
    pub advice: Vec<String>,
}

fn ending(path: &str) -> &str {
    path.rsplit_once('.').map_or("", |(_, ending)| ending)
}

fn folder(path: &str) -> &str {
    &path[..path.rfind('/').map_or(0, |slash| slash + 1)]
}

/// Everything that might be a report, read by content.
fn survey(top: &Path, paths: &[&str]) -> Facts {
    let entries = walkdir::WalkDir::new(top)
        .max_depth(8)
        .into_iter()
        .filter_entry(|entry| entry.depth() == 0 || !NOT_REPORTS.iter().any(|name| entry.file_name() == *name));
    let files = entries.flatten().filter(|entry| {
        entry.file_type().is_file() && REPORT_ENDINGS.contains(&ending(&entry.file_name().to_string_lossy()))
    });
    let selection = Selection {
        files: files.take(limits::FILES).map(|entry| (entry.into_path(), Picked::default())).collect(),
        ..Default::default()
    };
    let (criteria, tree) =
        (Criteria::default(), Tree { checkout: Some(top), paths: paths.to_vec(), ..Default::default() });
    Collected::read(selection, criteria.for_reading()).into_facts(top, &tree, criteria.for_reading()).0
}

/// A pattern for each folder of reports, as wide as it can be without catching other files.
fn patterns(facts: &Facts, input: EvidenceKind) -> Vec<String> {
    let mut by_folder = BTreeMap::<_, Vec<&EvidenceFile>>::new();
    facts.files.read_as(input).for_each(|file| by_folder.entry(folder(&file.path)).or_default().push(file));
    let mut patterns = Vec::new();
    for (place, files) in by_folder {
        let kind = ending(&files[0].path);
        let neighbours = facts.files.iter().filter(|file| folder(&file.path) == place && ending(&file.path) == kind);
        if input == EvidenceKind::Coverage {
            // One tool often writes the same coverage in several formats, and lcov says the most.
            let best = if files.iter().any(|file| file.kind == "lcov") { "lcov" } else { &files[0].kind };
            patterns.extend(files.iter().filter(|file| file.kind == best).map(|file| file.path.clone()));
        } else if files.iter().all(|file| file.path[place.len()..].starts_with("TEST-") && ending(&file.path) == kind) {
            patterns.push(format!("{place}TEST-*.{kind}"));
        } else if input == EvidenceKind::Junit
            && (files.len() > 1 || kind == "trx")
            && !place.is_empty()
            && neighbours.eq(files.iter().copied())
        {
            patterns.push(format!("{place}*.{kind}"));
        } else {
            patterns.extend(files.iter().map(|file| file.path.clone()));
        }
    }
    patterns
}

/// The top folders that hold code, each with the endings of that code.
fn source_patterns(paths: &[&str]) -> Vec<String> {
    let mut endings = BTreeMap::<&str, BTreeSet<&str>>::new();
    for path in paths.iter().filter(|path| SOURCE_ENDINGS.contains(&ending(path)) && !path.starts_with('.')) {
        let top = path.split_once('/').map_or("", |(top, _)| top);
        if !NOT_SOURCES.contains(&top) {
            endings.entry(top).or_default().insert(ending(path));
        }
    }
    let pattern = |(top, endings): (&str, BTreeSet<&str>)| {
        let joined = endings.iter().copied().collect::<Vec<_>>().join(",");
        let files = if endings.len() > 1 { format!("*.{{{joined}}}") } else { format!("*.{joined}") };
        if top.is_empty() { format!("/{files}") } else { format!("{}/**/{files}", globset::escape(top)) }
    };
    endings.into_iter().map(pattern).collect()
}

/// Without these, coverage.py counts the tests and misses the modules that are never imported.
fn python_sources(paths: &[&str]) -> String {
    let sources = paths.iter().filter(|path| ending(path) == "py" && !path.starts_with('.'));
    let folders = sources.filter_map(|path| Some(path.split_once('/')?.0)).filter(|top| !NOT_SOURCES.contains(top));
    let flags: BTreeSet<_> = folders
        .filter(|top| top.chars().all(|letter| letter.is_alphanumeric() || "_-".contains(letter)))
        .map(|top| format!("--cov={top}"))
        .collect();
    if flags.is_empty() { "--cov=.".into() } else { flags.into_iter().collect::<Vec<_>>().join(" ") }
}

/// The paths that the ecosystems' own commands write to.
fn recipes(ecosystems: &[&Ecosystem], recipe: fn(&Ecosystem) -> Recipe, otherwise: Recipe) -> Vec<Recipe> {
    if ecosystems.is_empty() { vec![otherwise] } else { ecosystems.iter().map(|ecosystem| recipe(ecosystem)).collect() }
}

pub fn propose(top: &Path, paths: &[&str]) -> Starter {
    let (facts, ecosystems) = (Arc::new(survey(top, paths)), ecosystems::detect(top, paths));
    let mut inputs: BTreeMap<_, _> = EvidenceKind::REPORTS
        .into_iter()
        .map(|input| (input, patterns(&facts, input)))
        .filter(|(_, found)| !found.is_empty())
        .collect();
    let mut advice: Vec<_> = inputs
        .iter()
        .map(|(input, found)| format!("Found {} reports: {}", input.name(), crate::words::some_of(found)))
        .collect();
    let has_run_tests = inputs.contains_key(&EvidenceKind::Junit);
    let tests = recipes(
        &ecosystems,
        |ecosystem| ecosystem.tests,
        ("reports/junit.xml", "release-gate run --output reports/junit.xml -- YOUR-TEST-COMMAND"),
    );
    let coverage = recipes(
        &ecosystems,
        |ecosystem| ecosystem.coverage,
        ("reports/lcov.info", "your coverage tool, set to write lcov there"),
    );
    let mut commands = Vec::<(&str, Vec<&str>)>::new();
    for (input, missing) in [(EvidenceKind::Junit, tests), (EvidenceKind::Coverage, coverage)]
        .into_iter()
        .filter(|(input, _)| facts.files.read_as(*input).next().is_none())
    {
        for &(path, command) in &missing {
            match commands.iter_mut().find(|known| known.0 == command) {
                Some((_, written)) => written.push(path),
                None => commands.push((command, vec![path])),
            }
        }
        // Nobody is stopped for lacking coverage, unless the command that they are about to run writes it.
        let comes_with_tests = !has_run_tests
            && ecosystems.iter().all(|ecosystem| ecosystem.tests.1 == ecosystem.coverage.1)
            && !ecosystems.is_empty();
        if input == EvidenceKind::Junit || comes_with_tests {
            inputs.insert(
                input,
                missing.iter().map(|recipe| recipe.0.to_owned()).collect::<BTreeSet<_>>().into_iter().collect(),
            );
        }
    }
    advice.extend(commands.iter().map(|(command, written)| {
        format!("To write {}: {}", written.join(" and "), command.replace("{cov}", &python_sources(paths)))
    }));
    advice.extend((!inputs.contains_key(&EvidenceKind::Coverage)).then(|| {
        "No coverage gate is stated. Once you have a report, add `inputs.coverage` and `coverage`.".to_owned()
    }));
    let summary = gates::summarise(&Inputs { facts: facts.clone(), ..Default::default() });
    Starter { criteria: criteria(top, &inputs, &facts, &summary, source_patterns(paths)), advice }
}

fn criteria(
    top: &Path,
    inputs: &BTreeMap<EvidenceKind, Vec<String>>,
    facts: &Facts,
    summary: &Summary,
    include: Vec<String>,
) -> Value {
    let fifths = |share: Option<Share>| share.map(|share| share.as_percent() as u64 / 5 * 5);
    let skipped = fifths(summary.tests.as_ref().and_then(|tests| Share::of(tests.skipped, tests.total))).unwrap_or(0);
    let mut criteria = json!({
        "$schema": "./criteria.schema.json",
        "$comment": REVIEW,
        "name": top.file_name().unwrap_or_default().to_string_lossy(),
        "inputs": inputs.iter().map(|(input, patterns)| (input.name().to_owned(), json!(patterns))).collect::<serde_json::Map<_, _>>(),
        "tests": { "minPassRate": 100, "maxSkippedShare": (skipped + 10).min(100), "maxFlaky": 0 },
    });
    let mut baseline = json!({ "maxNewFailures": 0, "maxMissingShare": 5, "noVanishedFailures": true });
    if inputs.contains_key(&EvidenceKind::Coverage) {
        let now = fifths(
            summary.coverage.as_ref().and_then(|coverage| Share::of(coverage.lines_covered, coverage.lines_total)),
        );
        criteria["coverage"] = json!({ "minLine": now.unwrap_or(50).min(80), "exclude": TEST_FILES,
            "changedLines": { "minLine": 80, "include": include, "ignore": NOT_CODE } });
        baseline["maxCoverageDrop"] = 1.into();
    }
    if summary.defects.is_some() {
        let others = ["high", "major", "medium", "normal", "minor", "trivial", "low", "lowest"];
        criteria["defects"] = json!({ "closedStatuses": ["closed", "done"], "maxOpen": { "blocker": 0, "critical": 0,
            "highest": 0 }, "otherSeverities": others });
    }
    let has = |kind: &str| facts.files.read_as(EvidenceKind::Findings).any(|file| file.kind == kind);
    if has("sarif") {
        criteria["findings"] = json!({ "max": { "error": 0 } });
    }
    criteria["baseline"] = baseline;
    for (kind, patterns) in TRIGGERS.iter().filter(|(kind, _)| has(kind)) {
        criteria["evidence"]["triggers"][kind] = json!(patterns);
    }
    criteria["effects"] = json!({ "flaky-count": "condition", "missing-tests": "needs-person" });
    criteria
}
