//! Which files of a repository are its source code.

use std::collections::BTreeSet;

const SCRIPTS: &[&str] = &["js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts"];
/// A project that has one ending of a family may soon have the others.
const FAMILIES: [&[&str]; 10] = [
    SCRIPTS,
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
const NOT_CODE: [&str; 5] = ["*.config.*", "*.d.ts", "setup.py", "build.rs", "/.*"];

pub fn ending(path: &str) -> &str {
    path.rsplit_once('.').map_or("", |(_, ending)| ending)
}

fn any_ending(endings: &[&str]) -> String {
    match endings {
        [only] => format!("*.{only}"),
        _ => format!("*.{{{}}}", endings.join(",")),
    }
}

fn is_shipped(path: &str) -> bool {
    !path.starts_with('.') && path.split_once('/').is_none_or(|(top, _)| !NOT_SOURCES.contains(&top))
}

/// By ending and not by folder, so that code in a new folder needs coverage too.
pub fn included(paths: &[&str]) -> Vec<String> {
    let seen: BTreeSet<_> = paths.iter().filter(|path| is_shipped(path)).map(|path| ending(path)).collect();
    let mut families = FAMILIES.to_vec();
    families.retain(|family| family.iter().any(|ending| seen.contains(ending)));
    if families.is_empty() {
        families = FAMILIES.to_vec();
    }
    families.into_iter().map(any_ending).collect()
}

/// Tests, settings, and code that does not ship.
pub fn excluded() -> Vec<String> {
    let folders = format!("/{{{}}}", NOT_SOURCES.join(","));
    TEST_FILES.into_iter().chain(NOT_CODE).map(str::to_owned).chain([folders]).collect()
}

/// A flag for each top folder that holds code with this ending.
fn flags(flag: &str, wanted: &str, paths: &[&str]) -> Vec<String> {
    let sources = paths.iter().filter(|path| ending(path) == wanted && is_shipped(path));
    let folders: BTreeSet<_> = sources.filter_map(|path| path.split_once('/')).map(|(top, _)| top).collect();
    let needs_no_quotes = |top: &&str| top.chars().all(|letter| letter.is_alphanumeric() || "_-".contains(letter));
    folders.into_iter().filter(needs_no_quotes).map(|top| format!("{flag}={top}")).collect()
}

/// Fills in the sources that a command leaves open.
pub fn fill_in(command: &str, paths: &[&str]) -> String {
    // Under `.`, coverage.py finds a module that is never imported only in a package with `__init__.py`.
    let python = [vec!["--cov=.".to_owned()], flags("--cov", "py", paths)].concat();
    let mut php = flags("--coverage-filter", "php", paths);
    if php.is_empty() {
        php.push("--coverage-filter=src".to_owned());
    }
    let scripts = format!("**/{}", any_ending(SCRIPTS));
    command.replace("{cov}", &python.join(" ")).replace("{php}", &php.join(" ")).replace("{scripts}", &scripts)
}
