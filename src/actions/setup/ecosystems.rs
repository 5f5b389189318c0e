//! How each ecosystem writes its reports.

use std::path::Path;

/// A report's path, and the command that writes it there. `{cov}` stands for pytest's sources.
pub type Recipe = (&'static str, &'static str);

pub struct Ecosystem {
    /// File names or endings that show it.
    markers: &'static [&'static str],
    /// What the marker file must mention.
    mention: &'static str,
    pub tests: Recipe,
    pub coverage: Recipe,
}

const PYTEST: &str =
    "pytest --junitxml=reports/junit.xml {cov} --cov-branch --cov-report=lcov:reports/lcov.info (needs pytest-cov)";
const VITEST: &str = "npx vitest run --reporter=default --reporter=junit --outputFile=reports/junit.xml --coverage \
                      --coverage.reporter=lcovonly --coverage.reportOnFailure (needs @vitest/coverage-v8, in vitest's \
                      own version)";
const JEST: &str = "JEST_JUNIT_OUTPUT_DIR=reports JEST_JUNIT_REPORT_TEST_SUITE_ERRORS=true npx jest \
                    --reporters=default --reporters=jest-junit --coverage (needs jest-junit)";
const NODE: &str = "mkdir -p reports && node --test --experimental-test-coverage --test-reporter=junit \
                    --test-reporter-destination=reports/junit.xml --test-reporter=lcov \
                    --test-reporter-destination=reports/lcov.info";
const NEXTEST: &str =
    r#"cargo nextest run --no-fail-fast --tool-config-file "release-gate:$PWD/.release-gate/nextest.toml""#;
/// nextest has no flag that writes JUnit, so its command needs this file.
pub const NEXTEST_CONFIG: (&str, &str) =
    (".release-gate/nextest.toml", "[profile.default.junit]\npath = \"junit.xml\"\n");
const GO: &str = "mkdir -p reports && gotestsum --junitfile reports/junit.xml -- -coverprofile=reports/cover.out ./...";
const DOTNET: &str =
    r#"dotnet test --logger trx --collect:"XPlat Code Coverage" --results-directory reports (empty that folder first)"#;
const PHPUNIT: &str = "vendor/bin/phpunit --log-junit reports/junit.xml --coverage-clover reports/clover.xml";

const fn ecosystem(
    markers: &'static [&'static str],
    mention: &'static str,
    tests: Recipe,
    coverage: Recipe,
) -> Ecosystem {
    Ecosystem { markers, mention, tests, coverage }
}

#[rustfmt::skip]
const ALL: &[Ecosystem] = &[
    ecosystem(&["package.json"], "vitest", ("reports/junit.xml", VITEST), ("coverage/lcov.info", VITEST)),
    ecosystem(&["package.json"], "jest", ("reports/junit.xml", JEST), ("coverage/lcov.info", JEST)),
    ecosystem(&["package.json"], "mocha",
        ("reports/junit.xml", "npx mocha --reporter mocha-junit-reporter --reporter-options mochaFile=reports/junit.xml"),
        ("coverage/lcov.info", "npx c8 --reporter=lcovonly mocha")),
    ecosystem(&["package.json"], "", ("reports/junit.xml", NODE), ("reports/lcov.info", NODE)),
    ecosystem(&["Cargo.toml"], "",
        ("target/nextest/default/junit.xml", NEXTEST),
        ("target/lcov.info", "cargo llvm-cov --lcov --output-path target/lcov.info (needs cargo-llvm-cov)")),
    ecosystem(&["pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "pytest.ini", "conftest.py"], "", ("reports/junit.xml", PYTEST), ("reports/lcov.info", PYTEST)),
    ecosystem(&["go.mod"], "", ("reports/junit.xml", GO), ("reports/cover.out", GO)),
    ecosystem(&["pom.xml"], "",
        ("**/target/surefire-reports/TEST-*.xml", "mvn test"),
        ("**/target/site/jacoco/jacoco.xml", "mvn org.jacoco:jacoco-maven-plugin:prepare-agent test org.jacoco:jacoco-maven-plugin:report")),
    ecosystem(&["build.gradle", "build.gradle.kts"], "",
        ("**/build/test-results/test/TEST-*.xml", "./gradlew test"),
        ("**/build/reports/jacoco/test/jacocoTestReport.xml", "./gradlew jacocoTestReport (with the jacoco plugin and `reports.xml.required = true`)")),
    ecosystem(&[".sln", ".csproj"], "", ("reports/*.trx", DOTNET), ("reports/*/coverage.cobertura.xml", DOTNET)),
    ecosystem(&["composer.json"], "", ("reports/junit.xml", PHPUNIT), ("reports/clover.xml", PHPUNIT)),
    ecosystem(&["Gemfile"], "",
        ("reports/junit.xml", "rspec --format RspecJunitFormatter --out reports/junit.xml (needs rspec_junit_formatter)"),
        ("coverage/coverage.xml", "rspec (with SimpleCov and the simplecov-cobertura formatter)")),
    ecosystem(&["CMakeLists.txt"], "",
        ("build/junit.xml", "ctest --test-dir build --output-junit junit.xml"),
        ("build/lcov.info", "gcovr --lcov build/lcov.info (after a build with --coverage)")),
];

/// The ecosystems of the files at the top of the repository, one for each kind of marker.
pub fn detect(top: &Path, paths: &[&str]) -> Vec<&'static Ecosystem> {
    let shows = |ecosystem: &&Ecosystem| {
        let mut markers = paths
            .iter()
            .filter(|path| !path.contains('/') && ecosystem.markers.iter().any(|marker| path.ends_with(marker)));
        markers.any(|path| {
            !top.join(path).is_symlink()
                && std::fs::read_to_string(top.join(path)).unwrap_or_default().contains(ecosystem.mention)
        })
    };
    let mut found: Vec<_> = ALL.iter().filter(shows).collect();
    found.dedup_by_key(|ecosystem| ecosystem.markers);
    if found.is_empty() && paths.iter().any(|path| path.ends_with(".py")) {
        found.extend(ALL.iter().find(|ecosystem| ecosystem.tests.1 == PYTEST));
    }
    found
}
