//! The habits of single producers, each beside a report that only looks alike.

use serde_json::{Value, json};

use crate::evidence::readers::{assert_problem, assert_tests, coverage, read_all, sound, suite};
use crate::support::fixtures::judged;
use crate::support::{junit, *};

fn all(attributes: &str, suites: &[String]) -> String {
    format!("<testsuites {attributes}>{}</testsuites>", suites.concat())
}

#[test]
fn what_is_not_known_is_no_pass() {
    assert_tests(suite("", "<t status='Passed'><system-out><b/></system-out></t><t status='run'/>"), [2, 0, 0, 0]);
    assert_tests(suite("", "<t status='crashed'/><t result='interrupted'/><t><aborted/></t>"), [0, 3, 0, 0]);
    assert_tests(suite("", "<t><ignored/></t><t><warning/></t><t status='odd'><skipped/></t>"), [0, 0, 3, 0]);
    assert_tests(suite("failures='1'", "<t><failure/><skipped type='todo'/></t>"), [0, 0, 1, 0]);
}

#[test]
fn only_some_headers_count_other_things_than_cases() {
    for mark in ["hostname='tbd'", "doctest_version='2.4'"] {
        assert_tests(suite(&format!("tests='9' {mark}"), "<t/>"), [1, 0, 0, 0]);
        assert_problem(suite(&format!("tests='9' failures='1' {mark}"), "<t/>"), "no test case shows");
    }
    assert_problem(suite("tests='9' hostname='ci'", "<t/>"), "8 of them have no test case");
    let request = "tests='1' id='12345678-1234-4234-8234-123456789012'";
    assert_tests(all("tests='3'", &[suite(request, "<t/>")]), [1, 0, 0, 0]);
    assert_problem(all("tests='3'", &[suite("tests='1' id='1'", "<t/>")]), "2 of them have no test case");
    assert_tests(suite("tests='2' failures='1' errors='1'", "<t/><t><failure/></t>"), [1, 1, 0, 0]);
    assert_problem(suite("tests='3' failures='1' errors='1'", "<t/><t><failure/></t>"), "no test case shows");
}

#[test]
fn bazel_s_suites_of_suites_must_add_up() {
    let bazel = |tests: u8, body| suite(&format!("tests='{tests}' package='' id='0'"), body);
    assert_tests(all("", &[bazel(3, ""), bazel(2, ""), bazel(2, "<t/><t/>"), bazel(1, "<t/>")]), [3, 0, 0, 0]);
    assert_problem(all("", &[bazel(3, ""), bazel(2, "<t/><t/>")]), "1 of them have no test case");
    assert_problem(all("", &[suite("tests='1'", ""), suite("tests='1'", "<t/>")]), "1 of them have no test case");
}

#[test]
fn a_pass_under_go_test_count_is_no_retry() {
    let go = |version: &str, cases: &str| suite("", &format!("<property name='go.version' value='{version}'/>{cases}"));
    assert_tests(go("go1.21", "<t><failure/></t><t/>"), [0, 1, 0, 0]);
    let other = "<testcase classname='C' name='b'/>";
    let gotestsum = |rest: &str| go("go1.21 linux/amd64", "<t><failure/></t><t/>REST").replace("REST", rest);
    assert_tests(gotestsum(other), [2, 0, 0, 1]);
    assert_tests(gotestsum(&other.repeat(2)), [1, 1, 0, 0]);
}

#[test]
fn a_test_that_playwright_never_reached_is_a_broken_run() {
    let run = |cases| all("id=''", &[suite("name='a.spec.ts'", cases)]);
    assert_problem(run("<t/><t><skipped/></t>"), "ended before this test did");
    assert_tests(run("<t/><t><properties><property name='fixme'/></properties><skipped/></t>"), [1, 0, 1, 0]);
    assert_tests(all("", &[suite("name='a.spec.ts'", "<t/><t><skipped/></t>")]), [1, 0, 1, 0]);
}

#[test]
fn a_case_may_have_an_empty_name_but_not_none() {
    let set_up = "<testsuite name='Cart'><testcase name='' classname=''><failure/></testcase></testsuite>";
    assert_tests(set_up, [0, 1, 0, 0]);
    assert_problem("<testsuite><testcase time='1'/></testsuite>", "interrupted run");
}

#[track_caller]
fn problem_beside(tests: &str, report: &str) -> String {
    read_all(&[report.as_bytes(), junit(tests).as_bytes()])["evidence"][0]["problem"].to_string()
}

#[test]
fn some_files_need_no_test_beside_others() {
    let trx = |text: &str| {
        format!(
            "<TestRun><ResultSummary outcome='Completed'><RunInfo outcome='Warning'><Text>{text}</Text></RunInfo>\
             </ResultSummary></TestRun>"
        )
    };
    for empty in
        [&trx("No test matches the given testcase filter"), "<failsafe-summary/>", "<testng-results failed='0'/>"]
    {
        assert_eq!(problem_beside("a", empty), "null");
        assert_problem(empty, "holds no test");
    }
    assert!(problem_beside("a", &trx("No test is available in a.dll")).contains("holds no test"));
    for red in ["<failsafe-summary result='255'/>", "<testng-results failed='1'/>"] {
        assert_eq!(problem_beside("!a", red), "null");
        assert!(problem_beside("a", red).contains("no other report shows"));
    }
    assert!(problem_beside("a", "<failsafe-summary timeout='true'/>").contains("timed out"));
}

#[test]
fn dotnet_s_parents_and_errors() {
    let trx = |row: &str, error: &str| {
        format!(
            "<TestRun><UnitTestResult testName='a' outcome='Failed'><InnerResults><UnitTestResult testName='a (1)' \
             outcome='{row}'/></InnerResults></UnitTestResult><RunInfo outcome='Error'><Text>{error}</Text></RunInfo>\
             </TestRun>"
        )
    };
    assert_tests(trx("Failed", "[xUnit.net] a [FAIL]"), [0, 1, 0, 0]);
    assert_tests(trx("Passed", "[xUnit.net] a [FAIL]"), [1, 1, 0, 0]);
    assert_problem(trx("Failed", "Der Testlauf wurde abgebrochen."), "an error of its own");
    let nunit = |cases| format!("<test-run><test-suite label='Invalid'>{cases}</test-suite></test-run>");
    assert_tests(nunit("<test-case name='a' result='Failed'/>"), [0, 1, 0, 0]);
    assert_problem(nunit("<test-case name='a' result='Skipped'/>"), "could not be run");
}

#[test]
fn coverage_as_its_producers_bend_it() {
    let cobertura = |total: u8, method_lines: &str| {
        format!(
            "<coverage lines-valid='{total}'><class filename='a'><methods><method><lines>{method_lines}</lines></method>\
             </methods><lines><line number='1' hits='1'/><line number='NaN' hits='0'/></lines></class></coverage>"
        )
    };
    let (heading, body) = ("<line number='4' hits='0'/>", "<line number='4' hits='0'/><line number='5' hits='0'/>");
    let clover =
        |lines| format!("<coverage clover='4'><file path='a'><metrics conditionals='4'/>{lines}</file></coverage>");
    let condition = "<line num='1' type='cond' truecount='3' falsecount='3'/>";
    let lcov = |branches: [&str; 2]| branches.map(|own| format!("SF:a\nDA:1,1\n{own}end_of_record\n")).concat();
    for (report, expected) in [
        (cobertura(1, heading), json!([1, 1, null, null])),
        (cobertura(2, heading), json!([1, 2, null, null])),
        (cobertura(0, body), json!([1, 3, null, null])),
        (clover(condition.to_owned()), json!([1, 1, 3, 4])),
        (clover(format!("<line num='1' type='stmt' count='6'/>{condition}")), json!([1, 1, 2, 2])),
        (lcov(["BRDA:1,0,0,1\nBRDA:1,0,1,0\n", "BRDA:1,0,0,0\nBRDA:1,0,1,1\n"]), json!([1, 1, 2, 2])),
        (lcov(["BRDA:1,0,0,1\nBRDA:1,0,1,0\n", "BRDA:1,7,0,1\nBRDA:1,7,1,0\n"]), json!([1, 1, 1, 2])),
        (lcov(["BRDA:1,0,0,1\nBRDA:1,eU0,1,0\n", "BRDA:undefined,0,0,0\nDA:undefined,0\n"]), json!([1, 1, 1, 1])),
    ] {
        assert_eq!(coverage(&sound(&report)), expected, "{report}");
    }
    assert_problem("SF:a\nBRDA:x,0,0,1\nend_of_record\n", "line 2");
}

#[test]
fn a_finding_s_level_is_the_worst_that_its_scan_gives_it() {
    let scored = |score: Value| json!({ "id": "R", "guid": "g", "properties": { "security-severity": score } });
    let leveled = |level: &str| json!({ "id": "R", "defaultConfiguration": { "level": level } });
    let plain = json!({ "ruleId": "R" });
    for (tool, rules, result, level) in [
        ("scan", json!([scored(json!("7.0"))]), json!({ "ruleId": "R", "level": "note" }), "error"),
        ("scan", json!([scored(json!(6.9))]), json!({ "ruleId": "R", "level": "note" }), "warning"),
        ("scan", json!([scored(json!("undefined"))]), json!({ "ruleId": "R", "level": "note" }), "note"),
        ("scan", json!([scored(json!(9.8))]), json!({ "ruleId": "R", "kind": "pass" }), "none"),
        ("scan", json!([scored(json!(9.8))]), json!({ "ruleId": "R", "kind": "review" }), "error"),
        ("scan", json!([scored(json!(9.8))]), json!({ "ruleId": "R/part", "ruleIndex": -1 }), "error"),
        ("scan", json!([scored(json!(9.8))]), json!({ "rule": { "guid": "g" } }), "error"),
        ("scan", json!([{ "id": "other" }, scored(json!(9.8))]), json!({ "ruleId": "R", "ruleIndex": 0 }), "error"),
        ("scan", json!([]), json!({ "properties": { "security-severity": "8" } }), "error"),
        ("scan", json!([leveled("error"), leveled("note")]), plain.clone(), "error"),
        ("scan", json!([leveled("error"), leveled("note")]), json!({ "ruleId": "R", "ruleIndex": 1 }), "note"),
        ("scan", json!([{ "id": "R", "properties": { "problem.severity": "error" } }]), plain.clone(), "error"),
        ("scan", json!([]), json!({ "level": "fatal" }), "error"),
        ("scan", json!([]), json!({ "level": "Notice" }), "note"),
        ("scan", json!([]), json!({ "kind": "failed" }), "warning"),
        ("scan", json!([]), plain.clone(), "warning"),
        ("Gitleaks", json!([]), plain.clone(), "error"),
        ("Gitleaks", json!([leveled("note")]), plain.clone(), "note"),
        ("scan", json!([{ "id": "R", "properties": { "tags": ["secret"] } }]), plain, "error"),
    ] {
        let scan = json!({ "runs": [{ "tool": { "driver": { "name": tool, "rules": rules } }, "results": [result] }] });
        let found = &sound(scan.to_string())["findings"];
        let counted = ["error", "warning", "note"].into_iter().find(|name| found[name] == 1);
        assert_eq!(counted.unwrap_or("none"), level, "{scan}");
    }
}

#[test]
fn a_scan_is_whole_or_says_why_not() {
    let ended = |reason: &str| json!({ "results": [], "invocations": [{ "executionSuccessful": false, "exitSignalName": reason }] });
    sound(json!({ "runs": [ended("BUGS FOUND")] }).to_string());
    assert_problem(json!({ "runs": [ended("MISSING CLASS")] }).to_string(), "an error of its own");
    let elsewhere = json!({ "results": [], "externalPropertyFileReferences": { "results": [{}] } });
    assert_problem(json!({ "runs": [elsewhere] }).to_string(), "in other files");
}

#[test]
fn a_result_that_is_written_twice_is_one_finding() {
    let result = |print: &str, column: u64, text: &str| {
        let place =
            json!({ "artifactLocation": { "uri": "go.mod" }, "region": { "startLine": 1, "startColumn": column } });
        json!({
            "ruleId": "R",
            "message": { "text": text },
            "locations": [{ "physicalLocation": place }],
            "partialFingerprints": { "hash": print },
        })
    };
    for (first, second, count) in [
        (result("a1", 1, "pad"), result("a1", 1, "pad"), 1),
        (result("a1", 1, "pad"), result("b2", 1, "pad"), 2),
        (result("a1", 1, "pad"), result("a1", 9, "pad"), 2),
        (result("a1", 1, "pad"), result("a1", 1, "trim"), 2),
        (result("requires login", 1, "pad"), result("requires login", 1, "pad"), 2),
    ] {
        let scan = json!({ "runs": [{ "results": [first, second] }] });
        assert_eq!(sound(scan.to_string())["findings"]["warning"], count, "{scan}");
    }
}

#[test]
fn each_runner_s_skips_and_headers_mean_what_it_means() {
    let criteria = json!({ "inputs": { "junit": ["t"] }, "tests": { "minPassRate": 100, "maxSkippedShare": 0 } });
    let (instances, newman) = (sample("testng-instances.xml"), sample("newman-same-names.xml"));
    let trx = |code: u8| {
        let info = format!(r#"<RunInfo outcome="Error"><Text>Exit code indicates failure: '{code}'.</Text></RunInfo>"#);
        format!(r#"<TestRun><UnitTestResult testName="a" outcome="Failed"/>{info}</TestRun>"#)
    };
    for (report, gate_id, status) in [
        (sample("ctrf-playwright-cut-off.json"), "evidence-complete", "not-met"),
        (sample("ctrf-playwright.json"), "evidence-complete", "met"),
        (sample("ctrf-jest-todo.json"), "pass-rate", "met"),
        (sample("ctrf-jest-todo.json").replace(r#""todo""#, r#""focused""#), "pass-rate", "not-met"),
        (instances.replace("1efbd816", "66d2e7d9"), "skipped-share", "met"),
        (instances, "skipped-share", "not-met"),
        (trx(2), "evidence-complete", "met"),
        (trx(7), "evidence-complete", "not-met"),
        (newman.replace("388a0cb1-f827-41fa-9ee2-6b634a51bdd3", ""), "evidence-complete", "not-met"),
        (newman, "evidence-complete", "met"),
    ] {
        assert_eq!(judged(criteria.clone(), &[("t", &report)], gate_id), status, "{report}");
    }
}

#[test]
fn a_scan_is_read_through_its_bases_its_indices_and_its_defaults() {
    let accepted = json!([{ "rule": "*", "path": "tools/**", "ticket": "S-1", "reason": "Not shipped" }]);
    let criteria = json!({ "inputs": { "findings": ["s"] }, "findings": { "max": { "error": 0, "high": 0 }, "accepted": accepted } });
    let at = |place: Value| json!([{ "ruleId": "R", "level": "error", "locations": [{ "physicalLocation": { "artifactLocation": place } }] }]);
    let trivy = |severity: &str| {
        let text = format!("Package: x\nInstalled Version: 1\nSeverity: {severity}");
        json!([{ "ruleId": "CVE-1", "level": "note", "message": { "text": text }, "properties": { "security-severity": "2.0" } }])
    };
    let noting = |id: &str| json!([{ "toolExecutionNotifications": [{ "descriptor": { "id": id } }] }]);
    for (key, value, gate_id, status) in [
        ("results", at(json!({ "uri": "tools/x.py", "uriBaseId": "SRC" })), "findings:error", "not-met"),
        ("results", at(json!({ "uri": "tools/x.py", "uriBaseId": "TOP" })), "findings:error", "met"),
        ("results", at(json!({ "index": 0 })), "findings:error", "met"),
        ("results", trivy("UNKNOWN"), "findings:high", "not-checked"),
        ("results", trivy("HIGH"), "findings:high", "not-met"),
        ("results", trivy("LOW"), "findings:high", "met"),
        ("invocations", noting("crash"), "evidence-complete", "not-met"),
        ("invocations", noting("other"), "evidence-complete", "met"),
        ("externalPropertyFileReferences", json!({ "driver": {} }), "evidence-complete", "not-met"),
    ] {
        let mut run = json!({
            "tool": { "driver": { "notifications": [{ "id": "crash", "defaultConfiguration": { "level": "error" } }] } },
            "originalUriBaseIds": { "TOP": { "uri": "file:///ci/" }, "SRC": { "uri": "src/", "uriBaseId": "TOP" } },
            "artifacts": [{ "location": { "uri": "tools/x.py" } }], "results": [],
        });
        run[key] = value;
        let scan = json!({ "version": "2.1.0", "runs": [run] }).to_string();
        assert_eq!(judged(criteria.clone(), &[("s", &scan)], gate_id), status, "{scan}");
    }
}
