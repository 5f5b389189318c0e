//! How each ecosystem writes its reports.

use std::path::Path;

use serde_json::Value;

use super::release_keys::is_own_code;
use crate::evidence::Tree;

/// A command that can be pasted, once `{cov}`, `{php}` and `{scripts}` are filled in with the sources.
#[derive(Clone, Copy, PartialEq)]
pub struct ToolCommand {
    pub line: &'static str,
    /// What must be installed or set up first, in words. It is empty if nothing must.
    pub needs: &'static str,
}

/// How to get one kind of report.
#[derive(Clone, Copy)]
pub struct Recipe {
    /// The file that the command writes, or a pattern for its files.
    pub writes: &'static str,
    pub command: ToolCommand,
}

/// A language's tooling: how to recognise it, and how it writes test results and coverage.
pub struct EcosystemRecipes {
    /// The names, or endings, of the files that show that a project uses it.
    markers: &'static [&'static str],
    /// What the marker file must mention.
    mention: &'static str,
    pub tests: Recipe,
    pub coverage: Recipe,
}

const fn command(line: &'static str, needs: &'static str) -> ToolCommand {
    ToolCommand { line, needs }
}

// Each coverage command names the sources, or a file that no test loads would be left out.
const PYTEST: ToolCommand = command(
    "python -m pytest --junitxml=reports/junit.xml {cov} --cov-branch --cov-report=lcov:reports/lcov.info",
    "pytest-cov",
);
const VITEST: ToolCommand = command(
    "npx vitest run --reporter=default --reporter=junit --outputFile=reports/junit.xml --coverage \
     --coverage.reporter=lcovonly --coverage.reportOnFailure --coverage.include='{scripts}' \
     --coverage.exclude='**/{node_modules,coverage,dist,build}/**'",
    "@vitest/coverage-v8, in vitest's own version",
);
const JEST: ToolCommand = command(
    "JEST_JUNIT_OUTPUT_DIR=reports JEST_JUNIT_REPORT_TEST_SUITE_ERRORS=true npx jest --reporters=default \
     --reporters=jest-junit --coverage --collectCoverageFrom='{scripts}' \
     --collectCoverageFrom='!**/{node_modules,coverage,dist,build}/**'",
    "jest-junit",
);
const MOCHA: ToolCommand = command(
    "npx c8 --all --include='{scripts}' --exclude='**/{coverage,dist,build}/**' --reporter=lcovonly \
     mocha --reporter=xunit --reporter-option=output=reports/junit.xml",
    "c8",
);
const NODE: ToolCommand = command(
    "npx c8 --all --include='{scripts}' --exclude='**/{coverage,dist,build}/**' \
     --reporter=lcovonly --reports-dir=reports node --test --test-reporter=spec --test-reporter-destination=stdout \
     --test-reporter=junit --test-reporter-destination=reports/junit.xml",
    "c8",
);
pub(super) const NEXTEST: ToolCommand = command(
    r#"cargo nextest run --no-fail-fast --tool-config-file "release-gate:$PWD/.release-gate/nextest.toml""#,
    "cargo-nextest",
);
/// nextest has no flag that writes JUnit, so its command needs this file.
pub(super) const NEXTEST_CONFIG: (&str, &str) =
    (".release-gate/nextest.toml", "[profile.default.junit]\npath = \"junit.xml\"\n");
const LLVM_COV: ToolCommand =
    command("cargo llvm-cov --workspace --lcov --output-path target/lcov.info", "cargo-llvm-cov");
const GO: ToolCommand =
    command("gotestsum --junitfile reports/junit.xml -- -coverprofile=reports/cover.out ./...", "gotestsum");
// Maven keeps the reports of deleted tests, and Gradle leaves the old reports of tasks that are up to date.
const MAVEN: ToolCommand = command("mvn clean test", "");
const MAVEN_JACOCO: ToolCommand =
    command("mvn clean org.jacoco:jacoco-maven-plugin:prepare-agent test org.jacoco:jacoco-maven-plugin:report", "");
const GRADLE: ToolCommand = command("./gradlew test --rerun-tasks", "");
const GRADLE_JACOCO: ToolCommand =
    command("./gradlew test jacocoTestReport --rerun-tasks", "the jacoco plugin, with `reports.xml.required = true`");
// Each run writes files with new names, beside the old ones.
const DOTNET: ToolCommand = command(
    r#"rm -rf reports/dotnet && dotnet test --logger trx --collect:"XPlat Code Coverage" --results-directory reports/dotnet"#,
    "",
);
const PHPUNIT: ToolCommand = command(
    "XDEBUG_MODE=coverage vendor/bin/phpunit --log-junit reports/junit.xml --coverage-clover reports/clover.xml {php}",
    "PCOV or Xdebug",
);
const RSPEC: ToolCommand =
    command("rspec --format progress --format RspecJunitFormatter --out reports/junit.xml", "rspec_junit_formatter");
const SIMPLECOV: ToolCommand = command("rspec", "SimpleCov, with `track_files` and the simplecov-cobertura formatter");
const CTEST: ToolCommand = command("ctest --test-dir build --output-junit junit.xml", "");
const GCOVR: ToolCommand = command("gcovr --lcov build/lcov.info", "gcovr 7 or later, and a build with --coverage");

pub(super) const ANY_TESTS: Recipe =
    recipe("reports/junit.xml", command("release-gate run --output reports/junit.xml -- YOUR-TEST-COMMAND", ""));

const fn recipe(writes: &'static str, command: ToolCommand) -> Recipe {
    Recipe { writes, command }
}

/// Where build tools put each module's reports.
const MAVEN_TESTS: &str = "**/target/{surefire,failsafe}-reports/TEST-*.xml";
const MAVEN_COVERAGE: &str = "**/target/site/jacoco*/jacoco.xml";
const GRADLE_TESTS: &str = "**/build/test-results/**/TEST-*.xml";
const GRADLE_COVERAGE: &str = "**/build/reports/jacoco/**/*.xml";
pub(super) const USUAL_PLACES: [&str; 6] = [
    MAVEN_TESTS,
    MAVEN_COVERAGE,
    GRADLE_TESTS,
    GRADLE_COVERAGE,
    "**/TestResults/*.trx",
    "**/TestResults/*/coverage.cobertura.xml",
];

const fn ecosystem(
    markers: &'static [&'static str],
    mention: &'static str,
    tests: Recipe,
    coverage: Recipe,
) -> EcosystemRecipes {
    EcosystemRecipes { markers, mention, tests, coverage }
}

const JUNIT: &str = "reports/junit.xml";
const PYTHON: &[&str] = &["pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "pytest.ini", "conftest.py"];

#[rustfmt::skip]
const ECOSYSTEMS: &[EcosystemRecipes] = &[
    ecosystem(&["package.json"], "vitest", recipe(JUNIT, VITEST), recipe("coverage/lcov.info", VITEST)),
    ecosystem(&["package.json"], "jest", recipe(JUNIT, JEST), recipe("coverage/lcov.info", JEST)),
    ecosystem(&["package.json"], "mocha", recipe(JUNIT, MOCHA), recipe("coverage/lcov.info", MOCHA)),
    ecosystem(&["package.json"], "", recipe(JUNIT, NODE), recipe("reports/lcov.info", NODE)),
    ecosystem(&["Cargo.toml"], "", recipe("target/nextest/default/junit.xml", NEXTEST), recipe("target/lcov.info", LLVM_COV)),
    ecosystem(PYTHON, "", recipe(JUNIT, PYTEST), recipe("reports/lcov.info", PYTEST)),
    ecosystem(&["go.mod"], "", recipe(JUNIT, GO), recipe("reports/cover.out", GO)),
    ecosystem(&["pom.xml"], "", recipe(MAVEN_TESTS, MAVEN), recipe(MAVEN_COVERAGE, MAVEN_JACOCO)),
    ecosystem(&["build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"], "", recipe(GRADLE_TESTS, GRADLE), recipe(GRADLE_COVERAGE, GRADLE_JACOCO)),
    ecosystem(&[".sln", ".slnx", ".csproj"], "", recipe("reports/dotnet/*.trx", DOTNET), recipe("reports/dotnet/*/coverage.cobertura.xml", DOTNET)),
    ecosystem(&["composer.json"], "", recipe(JUNIT, PHPUNIT), recipe("reports/clover.xml", PHPUNIT)),
    ecosystem(&["Gemfile"], "", recipe(JUNIT, RSPEC), recipe("coverage/coverage.xml", SIMPLECOV)),
    ecosystem(&["CMakeLists.txt"], "", recipe("build/junit.xml", CTEST), recipe("build/lcov.info", GCOVR)),
];

/// What a CI job needs before it can run an ecosystem's commands.
pub struct Tooling {
    pub image: Option<&'static str>,
    pub install: Option<&'static str>,
}

impl EcosystemRecipes {
    /// GitHub's runners have each language already. On GitLab, the image brings it.
    pub(super) fn tooling(&self) -> Tooling {
        let (image, install) = match self.markers.first().copied().unwrap_or_default() {
            "package.json" => (Some("node:lts"), Some("npm ci || npm install --no-package-lock")),
            "Cargo.toml" => (Some("rust:1"), Some("cargo install --locked cargo-nextest cargo-llvm-cov")),
            "pyproject.toml" => (Some("python:3"), Some(PYTHON_INSTALL)),
            "go.mod" => (
                Some("golang:1"),
                Some(r#"go install gotest.tools/gotestsum@latest && PATH="$(go env GOPATH)/bin:$PATH""#),
            ),
            "pom.xml" => (Some("maven:3"), None),
            "build.gradle" => (Some("gradle:jdk21"), None),
            "composer.json" => (Some("composer:2"), Some("composer install")),
            "Gemfile" => (Some("ruby:3"), Some("bundle install")),
            "CMakeLists.txt" => (None, Some("cmake -B build && cmake --build build")),
            _ => (None, None),
        };
        Tooling { image, install }
    }
}

/// Projects list what their tests need under one of a few usual names, as an extra or as a group.
const PYTHON_INSTALL: &str = "\
python3 -m venv ~/venv && PATH=~/venv/bin:$PATH && pip install --upgrade pip pytest pytest-cov
if [ -e requirements.txt ]; then pip install -r requirements.txt; else pip install -e '.[test,tests]'; fi
pip install --group tests || pip install --group test || true";

/// What the project's usual test command runs, and the commands above do not.
pub(super) fn further_commands(top: &Path, paths: &[&str]) -> Vec<&'static str> {
    const BARE: [&str; 6] = ["vitest", "vitest run", "jest", "mocha", "node --test", ""];
    let tree = Tree { checkout: Some(top), paths: paths.to_vec(), ..Tree::default() };
    let manifest: Option<Value> = tree.text("package.json").and_then(|text| serde_json::from_str(&text).ok());
    let scripts = manifest.map(|manifest| manifest["scripts"].clone()).unwrap_or_default();
    let script = scripts["test"].as_str().unwrap_or_default().trim();
    let does_more = !BARE.contains(&script) || !scripts["pretest"].is_null() || !scripts["posttest"].is_null();
    let is_placeholder = script.contains("no test specified");
    let has_library =
        tree.holds("Cargo.toml") && paths.iter().any(|path| path.ends_with("src/lib.rs") && is_own_code(path));
    let mut commands = Vec::new();
    if does_more && !is_placeholder {
        // With `CI`, no runner waits for files to change.
        commands.push("CI=true npm test");
    }
    if has_library {
        // nextest runs no doctests.
        commands.push("cargo test --doc --workspace");
    }
    commands
}

/// Whether a file of this name marks the top of a project, or of one module of it.
pub(super) fn is_marker(name: &str) -> bool {
    ECOSYSTEMS.iter().flat_map(|ecosystem| ecosystem.markers).any(|marker| name.ends_with(marker))
}

/// The ecosystems of the files at the top of the repository, one for each kind of marker.
pub(super) fn detect(top: &Path, paths: &[&str]) -> Vec<&'static EcosystemRecipes> {
    let shows = |ecosystem: &&EcosystemRecipes| {
        let mut markers = paths
            .iter()
            .filter(|path| !path.contains('/') && ecosystem.markers.iter().any(|marker| path.ends_with(marker)));
        markers.any(|path| {
            !top.join(path).is_symlink()
                && std::fs::read_to_string(top.join(path)).unwrap_or_default().contains(ecosystem.mention)
        })
    };
    let mut found: Vec<_> = ECOSYSTEMS.iter().filter(shows).collect();
    found.dedup_by_key(|ecosystem| ecosystem.markers);
    if found.is_empty() && paths.iter().any(|path| path.ends_with(".py")) {
        found.extend(ECOSYSTEMS.iter().find(|ecosystem| ecosystem.markers == PYTHON));
    }
    found
}
