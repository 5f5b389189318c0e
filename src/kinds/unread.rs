//! Formats that are known and not read, each with the way to get one that is.

use crate::evidence::facts::Problem;
use crate::evidence::format::compact_json;
use crate::evidence::xml::Element;

const WRITE_SARIF: &str = "have the scanner write SARIF";
const USE_REPORT_GENERATOR: &str = "convert it with `reportgenerator -reporttypes:Cobertura`";

/// The root element, an attribute that it must have, the format, and the way out.
#[rustfmt::skip]
const XML: &[(&str, &str, &str, &str)] = &[
    ("coverage", "profilerVersion", "NCover's XML", USE_REPORT_GENERATOR),
    ("results", "", "Visual Studio's coverage XML", "run `dotnet-coverage merge -f cobertura`"),
    ("CoverageDSPriv", "", "Visual Studio's coverage XML", USE_REPORT_GENERATOR),
    ("Root", "DotCoverVersion", "dotCover's XML", USE_REPORT_GENERATOR),
    ("CoverageReport", "", "a summary from ReportGenerator", USE_REPORT_GENERATOR),
    ("scoverage", "", "scoverage's own XML", "use the cobertura.xml that it writes too"),
    ("phpunit", "", "PHPUnit's own XML", "run PHPUnit with --log-junit and --coverage-clover"),
    ("robot", "", "Robot Framework's output", "run `rebot --xunit FILE` on it"),
    ("Site", "", "CTest's dashboard XML", "run `ctest --output-junit FILE`"),
    ("Catch2TestRun", "", "Catch2's own XML", "run the tests with `--reporter junit`"),
    ("Catch", "", "Catch2's own XML", "run the tests with `--reporter junit`"),
    ("doctest", "", "doctest's own XML", "run the tests with `--reporters=junit`"),
    ("TestLog", "", "Boost.Test's log", "run the tests with `--log_format=JUNIT`"),
    ("TestResult", "", "Boost.Test's report", "run the tests with `--log_format=JUNIT`"),
    ("TestCase", "", "Qt Test's own XML", "run the tests with `-o FILE,junitxml`"),
    ("test-suite", "start", "Allure's XML", "have the test runner write JUnit"),
    ("testExecutions", "", "SonarQube's generic test data", "have the test runner write JUnit"),
    ("checkstyle", "", "Checkstyle's XML", WRITE_SARIF),
    ("pmd", "", "PMD's XML", "run PMD with `--format sarif`"),
    ("BugCollection", "", "SpotBugs's XML", "run SpotBugs with `-sarif`"),
    ("mutations", "", "PIT's XML", "have it write Stryker's JSON, with a plug-in"),
    ("html", "", "a web page", "name the tool's XML, JSON or lcov report in its place"),
];

/// The marks that the start of the file must all have, the format, and the way out.
#[rustfmt::skip]
const JSON: &[(&[&str], &str, &str)] = &[
    (&[r#""statementMap":"#], "Istanbul's JSON", "add the reporter `lcovonly`"),
    (&[r#"{"total":{"lines":"#], "Istanbul's summary", "add the reporter `lcovonly`"),
    (&[r#""executed_lines":"#], "coverage.py's JSON", "run `coverage lcov`"),
    (&[r#""gcovr/format_version""#], "gcovr's JSON", "run `gcovr --lcov FILE`"),
    (&[r#"{"data":[{"files":"#], "llvm-cov's JSON", "run `llvm-cov export -format=lcov`"),
    (&[r#""coverage":{"#, r#".rb":"#], "SimpleCov's JSON", "add the formatter simplecov-lcov"),
    (&[r#".dll":{"#, r#""Lines":{"#], "Coverlet's JSON", "have it write the format `cobertura`"),
    (&[r#""Action":"#, r#""Package":"#], "the JSON of `go test`", "run `gotestsum --junitfile FILE`"),
    (&[r#""numFailedTests":"#], "Jest's or Vitest's JSON", "add the reporter `jest-junit` or `junit`"),
    (&[r#""stats":{"suites":"#], "Mocha's JSON", "run it with `--reporter xunit`"),
    (&[r#"{"config":{"#, r#""rootDir":"#], "Playwright's JSON", "run it with `--reporter=junit`"),
    (&[r#""elements":["#, r#""keyword":"#], "Cucumber's JSON", "add the formatter `junit`"),
    (&[r#""exitcode":"#, r#""summary":"#], "pytest's JSON report", "run pytest with `--junitxml=FILE`"),
    (&[r#""examples":["#, r#""full_description":"#], "RSpec's JSON", "add the formatter RspecJunitFormatter"),
    (&[r#"[{"filePath":"#], "ESLint's JSON", "run it with `--format @microsoft/eslint-formatter-sarif`"),
    (&[r#""noqa_row":"#], "Ruff's JSON", "run it with `--output-format sarif`"),
    (&[r#""ArtifactName":"#], "Trivy's JSON", "run `trivy convert --format sarif`"),
    (&[r#"{"matches":["#], "Grype's JSON", "run it with `-o sarif`"),
    (&[r#"{"results":[{"source":"#], "osv-scanner's JSON", "run it with `--format sarif`"),
    (&[r#""auditReportVersion":"#], "the JSON of `npm audit`", "scan the lock file with a tool that writes SARIF"),
    (&[r#""check_id":"#], "Semgrep's JSON", "run it with `--sarif`"),
    (&[r#""generated_at":"#, r#""CONFIDENCE.HIGH""#], "Bandit's JSON", "run it with `-f sarif`"),
    (&[r#""check_name":"#], "Code Climate's JSON", WRITE_SARIF),
    (&[r#""bomFormat":"CycloneDX""#], "a CycloneDX document", "name it in `inputs.sbom`, or write its statements as OpenVEX"),
    (&[r#""spdxVersion":"#], "an SPDX document", "name it in `inputs.sbom`, or scan it for SARIF"),
    (&[r#""csaf_version":"#], "a CSAF document", "convert it to OpenVEX with `vexctl merge`"),
    (&[r#"{"type":"Metric""#], "k6's stream of samples", "run k6 with `--summary-export FILE`"),
];

/// How the file starts, the format, and the way out.
#[rustfmt::skip]
const STARTS: &[(&[u8], &str, &str)] = &[
    (b"SQLite format 3", "a database, such as coverage.py's .coverage", "run `coverage lcov`"),
    (b"\x01\xc0\xc0", "JaCoCo's execution data", "have JaCoCo write its XML report"),
    (b"GROUP,PACKAGE,CLASS", "JaCoCo's CSV", "have JaCoCo write its XML report"),
    (b"\x81rforpl", "LLVM's raw profile", "run `llvm-cov export -format=lcov`"),
    (b"TAP version", "TAP", "have the test runner write JUnit"),
    (b"1..", "TAP", "have the test runner write JUnit"),
    (b"PK\x03\x04", "a zip archive, or a workbook that is broken or out of place", "unpack it, or save it again"),
    (b"\xd0\xcf\x11\xe0", "an old or an encrypted workbook", "save it as .xlsx with no password"),
    (b"\x1f\x8b", "compressed with gzip", "unpack it"),
];

fn not_read(format: &str, way_out: &str) -> Problem {
    Problem::new(format!("this is {format}, which is not read; {way_out}"))
}

/// Recognises an XML format that is not read, by its root element.
pub(super) fn by_root(root: &Element) -> Option<Problem> {
    for &(name, attribute, format, way_out) in XML {
        if root.name() == name && (attribute.is_empty() || root.has(attribute)) {
            return Some(not_read(format, way_out));
        }
    }
    None
}

/// Recognises any other format that is not read. `head` is the first bytes of the file, and `start` their text.
pub(super) fn by_start(head: &[u8], start: &str) -> Option<Problem> {
    let json = compact_json(start);
    for &(marks, format, way_out) in JSON {
        if marks.iter().all(|mark| json.contains(mark)) {
            return Some(not_read(format, way_out));
        }
    }
    for &(first_bytes, format, way_out) in STARTS {
        if head.starts_with(first_bytes) {
            return Some(not_read(format, way_out));
        }
    }
    None
}
