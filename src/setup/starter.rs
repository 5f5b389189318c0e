//! Proposes criteria from what the repository holds.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use serde_json::{Map, Value, json};

use super::ecosystems::{self, EcosystemRecipes, Recipe};
use super::measures;
use super::packages::{self, TaggedPackage};
use super::release_keys::{self, RECENT_TAGS, VersionTag, pattern_for};
use super::sources::{self, ending};
use super::version_files;
use super::widen::{Widener, narrowed, stands_alone, worth_reading};
use crate::bump::ManifestSet;
use crate::criteria::Criteria;
use crate::evidence::EvidenceRole;
use crate::evidence::facts::Files;
use crate::evidence::{Picked, Selection, Tree, limits};
use crate::gates::{self, Inputs, Summary};
use crate::kinds::Collected;
use crate::kinds::Facts;
use crate::kinds::k11::triggers::TRIGGERS;
use crate::percent::Share;
use crate::versions::TagPattern;
use crate::words::some_of;

const OPENING_COMMENT: &str = "These limits are a starting point, and yours to review. `release-gate gates` explains each gate. For completion in an editor, see `release-gate schema --help`.";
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
/// So many changed lines may stay uncovered, which allows for a few error paths that are hard to reach.
const UNCOVERED_LINES: u32 = 10;
/// An export of defects may be a week old.
const DEFECTS_MAX_AGE_HOURS: u32 = 168;

/// The JSON that `init` writes, and what it tells the user.
pub struct Starter {
    pub criteria: Value,
    /// What differs for each project, by its name.
    pub projects: BTreeMap<String, Value>,
    /// What was found, and how to write what was not.
    pub advice: Vec<String>,
    /// One of the commands reads nextest's config file.
    pub needs_nextest_config: bool,
}

/// A kind of report that the repository lacks, and how to get one.
#[derive(Clone)]
struct MissingReport {
    kind: EvidenceRole,
    recipe: Recipe,
}

/// Reads every file that might be a report, and recognises each by its content.
fn survey(top: &Path, paths: &[&str]) -> Facts {
    let entries = walkdir::WalkDir::new(top)
        .max_depth(8)
        .into_iter()
        .filter_entry(|entry| entry.depth() == 0 || !NOT_REPORTS.iter().any(|name| entry.file_name() == *name));
    // Go writes its benchmarks as plain text.
    let endings = [crate::kinds::endings(), vec!["txt"]].concat();
    let files = entries
        .flatten()
        .filter(|entry| entry.file_type().is_file() && endings.contains(&ending(&entry.file_name().to_string_lossy())));
    let selection = Selection {
        files: files.take(limits::FILES).map(|entry| (entry.into_path(), Picked::default())).collect(),
        ..Default::default()
    };
    let (criteria, tree) =
        (Criteria::default(), Tree { checkout: Some(top), paths: paths.to_vec(), ..Default::default() });
    let keys = criteria.for_kinds();
    Collected::read(selection, &keys).into_facts(top, &tree, &keys).0
}

/// The recipes for the kinds of report that the repository does not have yet.
fn recipes(ecosystems: &[&EcosystemRecipes], facts: &Facts) -> Vec<MissingReport> {
    let mut recipes = Vec::new();
    for ecosystem in ecosystems {
        recipes.push(MissingReport { kind: EvidenceRole::JUNIT, recipe: ecosystem.tests });
        recipes.push(MissingReport { kind: EvidenceRole::COVERAGE, recipe: ecosystem.coverage });
    }
    if recipes.is_empty() {
        recipes.push(MissingReport { kind: EvidenceRole::JUNIT, recipe: ecosystems::ANY_TESTS });
    }
    recipes.retain(|report| facts.files.read_as(report.kind).next().is_none());
    recipes
}

/// A line for each command, which ends with what to paste. Those that are `listed` in the criteria need only `run`.
fn how_to_write(recipes: &[MissingReport], listed: &[String], paths: &[&str]) -> Vec<String> {
    let lines = recipes.chunk_by(|a, b| a.recipe.command == b.recipe.command).map(|same| {
        let command = same[0].recipe.command;
        let written: Vec<_> = same.iter().map(|report| report.recipe.writes).collect();
        let needs = if command.needs.is_empty() { String::new() } else { format!(" (needs {})", command.needs) };
        let line = sources::fill_in(command.line, paths);
        let paste = if listed.contains(&line) {
            "release-gate run".to_owned()
        } else if command == ecosystems::ANY_TESTS.command {
            line
        } else {
            format!("release-gate run -- {line}")
        };
        format!("To write {}{needs}: {paste}", written.join(" and "))
    });
    lines.collect()
}

/// What `release-gate run` is to run. Those that write reports come last, so that nothing overwrites them.
fn command_lines(top: &Path, planned: &[MissingReport], paths: &[&str]) -> Vec<String> {
    let known = planned.iter().map(|report| report.recipe.command).filter(|&own| own != ecosystems::ANY_TESTS.command);
    let mut lines: Vec<_> = known.map(|command| sources::fill_in(command.line, paths)).collect();
    lines.dedup();
    let further = ecosystems::further_commands(top, paths).into_iter().filter(|_| !lines.is_empty()).map(str::to_owned);
    [further.collect(), lines].concat()
}

/// `seen` are the files that are there, and `planned` those that the recipes will write.
fn input_patterns(seen: &Files, planned: &[MissingReport], paths: &[&str]) -> BTreeMap<EvidenceRole, Vec<String>> {
    let mut reports = BTreeMap::<EvidenceRole, Vec<&str>>::new();
    // Each metric names its own file.
    for kind in crate::kinds::reports().filter(|&kind| kind != EvidenceRole::METRICS) {
        reports.insert(kind, worth_reading(seen, kind).iter().map(|file| file.path.as_str()).collect());
    }
    for MissingReport { kind, recipe } in planned {
        reports.entry(*kind).or_default().push(recipe.writes);
    }
    reports.retain(|_, found| !found.is_empty());
    let widener = Widener::new(paths, seen, &reports.values().flatten().copied().collect::<Vec<_>>());
    let alone: BTreeSet<_> = seen.iter().filter(|file| stands_alone(file)).map(|file| file.path.as_str()).collect();
    let is_one_of_several = |path: &str| !alone.contains(path) && !path.contains('*');
    reports.into_iter().map(|(kind, found)| (kind, widener.patterns(&found, is_one_of_several))).collect()
}

/// `tags` are newest first. `moved_in` are the text files in which their commits moved the version.
pub(super) fn propose(top: &Path, paths: &[&str], tags: &[VersionTag], moved_in: BTreeSet<String>) -> Starter {
    let (facts, ecosystems) = (Arc::new(survey(top, paths)), ecosystems::detect(top, paths));
    let mut planned = recipes(&ecosystems, &facts);
    let all_recipes = planned.clone();
    // Nobody is stopped for lacking coverage, unless the command that they are about to run writes it.
    let comes_with_tests = facts.files.read_as(EvidenceRole::JUNIT).next().is_none()
        && ecosystems.iter().all(|ecosystem| ecosystem.tests.command == ecosystem.coverage.command);
    planned.retain(|report| report.kind == EvidenceRole::JUNIT || comes_with_tests);
    let (mut inputs, lines) = (input_patterns(&facts.files, &planned, paths), command_lines(top, &planned, paths));
    let outputs: Vec<_> = (1..=lines.len()).map(|number| format!("reports/run/command-{number}.xml")).collect();
    inputs.entry(EvidenceRole::JUNIT).or_default().extend(outputs.clone());

    let found = inputs.iter().filter(|(kind, _)| facts.files.read_as(**kind).next().is_some());
    let mut advice: Vec<_> =
        found.map(|(kind, patterns)| format!("Found {} reports: {}", kind.0.name, some_of(patterns))).collect();
    let metrics: Vec<_> = facts.files.read_as(EvidenceRole::METRICS).map(|file| &file.path).collect();
    advice.extend((!metrics.is_empty()).then(|| format!("Found metrics: {}", some_of(&metrics))));
    advice.extend(lines.iter().map(|line| format!("Listed under `commands`: {line}")));
    advice.extend(how_to_write(&all_recipes, &lines, paths));
    if !inputs.contains_key(&EvidenceRole::COVERAGE) {
        advice.push("No coverage gate is stated. Once you have a report, add `inputs.coverage` and `coverage`.".into());
    }
    let mut totals = Criteria::default();
    totals.coverage.exclude = sources::excluded(paths);
    let summary = gates::summarise(&Inputs { facts: facts.clone(), criteria: totals.into(), ..Default::default() });
    let workspace = release_keys::read_workspace(top, paths);
    let packages = packages::find(&workspace, paths, tags);
    let texts = version_texts(top, paths, &workspace, tags, moved_in, &mut advice);
    let release = release_section(&workspace, paths, tags, &packages, texts, &mut advice);
    let projects =
        packages.iter().map(|package| (package.project.clone(), project(package, &inputs, &facts.files))).collect();
    let mut criteria = criteria(top, release, &inputs, &facts, &summary, paths);
    if !lines.is_empty() {
        criteria["commands"] =
            lines.iter().zip(&outputs).map(|(run, output)| json!({ "run": run, "output": output })).collect();
    }
    let needs_nextest_config = all_recipes.iter().any(|report| report.recipe.command == ecosystems::NEXTEST);
    Starter { criteria, projects, advice, needs_nextest_config }
}

/// The versions that the manifests at the top of the repository state.
fn top_versions(workspace: &ManifestSet) -> Vec<String> {
    let at_top = workspace.0.keys().filter(|path| !path.contains('/'));
    at_top.filter_map(|path| workspace.version_in(path)).map(|stated| stated.version).collect()
}

/// The text files that hold the version. It says in `advice` how each was found.
fn version_texts(
    top: &Path,
    paths: &[&str],
    workspace: &ManifestSet,
    tags: &[VersionTag],
    mut moved_in: BTreeSet<String>,
    advice: &mut Vec<String>,
) -> BTreeSet<String> {
    moved_in.retain(|path| paths.binary_search(&path.as_str()).is_ok());
    let of_tag = tags.first().map(|tag| tag.name[tag.prefix.len()..].to_owned());
    let version = top_versions(workspace).into_iter().next().or(of_tag);
    let holding = version.map(|version| version_files::from_settings(top, paths, &version)).unwrap_or_default();
    for (files, how) in [
        (moved_in.iter().collect::<Vec<_>>(), "Your last release commits moved the version in"),
        (holding.difference(&moved_in).collect(), "The version also stands in"),
    ] {
        advice.extend((!files.is_empty()).then(|| format!("{how} {}.", some_of(&files))));
    }
    &moved_in | &holding
}

/// The section `release`. It says in `advice` where each key came from.
fn release_section(
    workspace: &ManifestSet,
    paths: &[&str],
    tags: &[VersionTag],
    packages: &[TaggedPackage],
    texts: BTreeSet<String>,
    advice: &mut Vec<String>,
) -> Map<String, Value> {
    let mut section = Map::new();
    let mut own: Vec<_> = tags.iter().collect();
    own.retain(|tag| packages.iter().all(|package| package.prefix != tag.prefix));
    if !packages.is_empty() {
        // Beside the packages' tags, one with a name in it is a package's that is gone.
        own.retain(|tag| ["", "v"].contains(&tag.prefix.as_str()));
    }
    // The packages may have had many releases since the last one of the project itself.
    let versions = top_versions(workspace);
    let names_top_version =
        own.iter().any(|tag| versions.iter().any(|version| tag.name[tag.prefix.len()..] == *version));
    let has_recent_tag = tags.iter().take(RECENT_TAGS).any(|tag| own.iter().any(|other| other.name == tag.name));
    let is_still_used = packages.is_empty() || names_top_version || has_recent_tag;
    if let Some(pattern) = release_keys::tag_pattern(&own).filter(|_| is_still_used) {
        let matcher = TagPattern::new(&pattern, None);
        let (taken, missed): (Vec<_>, Vec<_>) = own.iter().map(|tag| &tag.name).partition(|name| matcher.matches(name));
        let missed = if missed.is_empty() { String::new() } else { format!(" It leaves out {}.", some_of(&missed)) };
        advice
            .push(format!("Set `release.tags` to {pattern}, after the tags that exist: {}.{missed}", some_of(&taken)));
        section.insert("tags".into(), pattern.into());
    }
    let mut bump = release_keys::bump_patterns(workspace, paths);
    bump.extend(texts.iter().map(|path| globset::escape(path)));
    if !bump.is_empty() {
        advice.push(format!(
            "Set `release.bump`, the files in which a version may move after the check: {}.",
            some_of(&bump)
        ));
        section.insert("bump".into(), bump.into());
    }
    section
}

/// The criteria of one package's project. Of each kind of report, it reads only its own and those of what it uses, if
/// there are such.
fn project(package: &TaggedPackage, inputs: &BTreeMap<EvidenceRole, Vec<String>>, seen: &Files) -> Value {
    let paths: Vec<_> = package.folders.iter().map(|folder| format!("{}/**", globset::escape(folder))).collect();
    let mut project =
        json!({ "name": package.name, "paths": paths, "release": { "tags": pattern_for(&package.prefix) } });
    for (kind, patterns) in inputs {
        let within = |folder| patterns.iter().filter_map(move |pattern| narrowed(pattern, folder, seen));
        let own: Vec<_> = package.folders.iter().flat_map(|folder| within(folder.as_str())).collect();
        if !own.is_empty() {
            project["inputs"][kind.0.name] = json!(own);
        }
    }
    project
}

fn criteria(
    top: &Path,
    release: Map<String, Value>,
    inputs: &BTreeMap<EvidenceRole, Vec<String>>,
    facts: &Facts,
    summary: &Summary,
    paths: &[&str],
) -> Value {
    let floored_to_five = |share: Option<Share>| share.map(|share| share.as_percent() as u64 / 5 * 5);
    let skipped =
        floored_to_five(summary.tests.as_ref().and_then(|tests| Share::of(tests.skipped, tests.total))).unwrap_or(0);
    let mut criteria = json!({
        "$comment": OPENING_COMMENT,
        "name": top.file_name().unwrap_or_default().to_string_lossy(),
        "release": release,
        "inputs": inputs.iter().map(|(input, patterns)| (input.0.name.to_owned(), json!(patterns))).collect::<Map<_, _>>(),
        "tests": { "minPassRate": 100, "maxSkippedShare": (skipped + 10).min(100), "maxFlaky": 0 },
    });
    let mut baseline = json!({ "maxNewSkips": 0, "maxMissingShare": 5, "noVanishedFailures": true });
    if inputs.contains_key(&EvidenceRole::COVERAGE) {
        let now = floored_to_five(
            summary.coverage.as_ref().and_then(|coverage| Share::of(coverage.lines_covered, coverage.lines_total)),
        );
        criteria["coverage"] = json!({ "minLine": now.unwrap_or(50).min(80), "exclude": sources::excluded(paths),
            "changedLines": { "minLine": 80, "allowUncovered": UNCOVERED_LINES, "maxUnmeasuredFiles": 0, "include": sources::included(paths) } });
        baseline["maxCoverageDrop"] = 1.into();
    }
    if summary.defects.is_some() {
        let others = ["high", "major", "medium", "normal", "minor", "trivial", "low", "lowest"];
        criteria["defects"] = json!({ "closedStatuses": ["closed", "done"], "maxOpen": { "blocker": 0, "critical": 0,
            "highest": 0 }, "otherSeverities": others, "maxAgeHours": DEFECTS_MAX_AGE_HOURS });
    }
    let has = |kind: &str| facts.files.read_as(EvidenceRole::FINDINGS).any(|file| file.kind == kind);
    if has("sarif") {
        criteria["findings"] = measures::findings(facts, summary);
    }
    let metrics = measures::metrics(facts);
    if !metrics.is_empty() {
        criteria["metrics"] = metrics.into();
    }
    if let Some(requirements) = &summary.requirements {
        // With no test reports yet, nothing shows what the project can reach.
        let now = floored_to_five(Share::of(requirements.verified, requirements.total)).filter(|&now| now > 0);
        criteria["requirements"] = json!({ "minVerified": now.unwrap_or(100) });
    }
    if facts.files.read_as(EvidenceRole::MANUAL).next().is_some() {
        criteria["manual"] = json!({ "minPassRate": 100 });
    }
    if facts.files.read_as(EvidenceRole::REVIEWS).next().is_some() {
        criteria["changes"] = json!({ "minReviewers": 1 });
    }
    if summary.packages.is_some() {
        criteria["packages"] = measures::packages(facts);
    }
    criteria["baseline"] = baseline;
    for (kind, patterns) in TRIGGERS.iter().filter(|(kind, _)| has(kind)) {
        criteria["evidence"]["triggers"][kind] = json!(patterns);
    }
    criteria["effects"] = json!({ "flaky-count": "condition", "missing-tests": "needs-person",
        "vanished-failures": "needs-person", "new-skips": "condition" });
    if inputs.contains_key(&EvidenceRole::COVERAGE) {
        criteria["effects"]["coverage-drop"] = "condition".into();
    }
    criteria
}
