//! Which files of a repository are its source code.

use std::collections::BTreeSet;

const JAVASCRIPT_ENDINGS: &[&str] = &["js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts"];
/// A project that has one ending of a family may soon have the others.
const FAMILIES: [&[&str]; 10] = [
    JAVASCRIPT_ENDINGS,
    &["java", "kt", "scala"],
    &["c", "cc", "cpp", "cxx"],
    &["cs"],
    &["go"],
    &["php"],
    &["py"],
    &["rb"],
    &["rs"],
    &["swift"],
];
/// Folders at the top whose code does not ship.
const NOT_SOURCES: [&str; 13] = [
    "test",
    "tests",
    "spec",
    "__tests__",
    "e2e",
    "docs",
    "examples",
    "_examples",
    "benches",
    "scripts",
    "vendor",
    "node_modules",
    "dist",
];
/// Tests and settings, each with the ending of the language that has it, if only one does.
const NOT_CODE: [(&str, &str); 10] = [
    ("**/{test,tests,__tests__}/**", ""),
    ("*_test.*", ""),
    ("*.{test,spec}.*", "js"),
    ("*.config.*", "js"),
    ("*.d.ts", "js"),
    ("/.*", "js"),
    ("test_*.py", "py"),
    ("conftest.py", "py"),
    ("setup.py", "py"),
    ("build.rs", "rs"),
];

/// What follows the last `.`, or nothing.
pub fn ending(path: &str) -> &str {
    path.rsplit_once('.').map_or("", |(_, ending)| ending)
}

fn any_ending(endings: &[&str]) -> String {
    match endings {
        [only] => format!("*.{only}"),
        _ => format!("*.{{{}}}", endings.join(",")),
    }
}

pub(super) fn is_shipped(path: &str) -> bool {
    !path.starts_with('.') && path.split_once('/').is_none_or(|(top, _)| !NOT_SOURCES.contains(&top))
}

/// The patterns of the source files. They go by ending and not by folder, so that code in a new folder needs coverage
/// too.
pub fn included(paths: &[&str]) -> Vec<String> {
    families(paths).into_iter().map(any_ending).collect()
}

/// The families of endings that the project has, or all if it has none yet.
fn families(paths: &[&str]) -> Vec<&'static [&'static str]> {
    let seen: BTreeSet<_> = paths.iter().filter(|path| is_shipped(path)).map(|path| ending(path)).collect();
    let mut families = FAMILIES.to_vec();
    families.retain(|family| family.iter().any(|ending| seen.contains(ending)));
    if families.is_empty() { FAMILIES.to_vec() } else { families }
}

/// The patterns of the files that need no coverage: tests, settings, and code that does not ship.
pub fn excluded(paths: &[&str]) -> Vec<String> {
    let endings = families(paths).concat();
    let own = NOT_CODE.into_iter().filter(|(_, ending)| ending.is_empty() || endings.contains(ending));
    own.map(|(pattern, _)| pattern.to_owned()).chain([format!("/{{{}}}", NOT_SOURCES.join(","))]).collect()
}

/// The folders on the way to each shipped file with this ending.
fn folders<'a>(wanted: &str, paths: &[&'a str]) -> BTreeSet<&'a str> {
    let sources = paths.iter().filter(|path| ending(path) == wanted && is_shipped(path));
    let folders = sources.flat_map(|path| path.match_indices('/').map(|(end, _)| &path[..end]));
    let needs_no_quotes =
        |folder: &&str| folder.chars().all(|letter| letter.is_alphanumeric() || "_-/".contains(letter));
    folders.filter(needs_no_quotes).collect()
}

/// Fills in the sources that a command leaves open. `paths` are sorted.
pub(super) fn fill_in(command: &str, paths: &[&str]) -> String {
    let is_top = |folder: &&str| !folder.contains('/');
    // coverage.py looks for modules that are never imported only through folders with an `__init__.py`.
    let is_no_package = |folder: &&str| paths.binary_search(&format!("{folder}/__init__.py").as_str()).is_err();
    let python = folders("py", paths).into_iter().filter(|folder| is_top(folder) || is_no_package(folder));
    let python: Vec<_> = ["."].into_iter().chain(python).map(|folder| format!("--cov={folder}")).collect();
    let php = folders("php", paths).into_iter().filter(is_top);
    let mut php: Vec<_> = php.map(|folder| format!("--coverage-filter={folder}")).collect();
    if php.is_empty() {
        php.push("--coverage-filter=src".to_owned());
    }
    let scripts = format!("**/{}", any_ending(JAVASCRIPT_ENDINGS));
    command.replace("{cov}", &python.join(" ")).replace("{php}", &php.join(" ")).replace("{scripts}", &scripts)
}
