//! CTRF, TestNG, SonarQube's and OpenCover's coverage, and formats that are known and not read.

use serde_json::{Value, json};

use crate::support::*;

const OPENCOVER: &str = r#"<CoverageSession><Modules><Module>
<Files><File uid="1" fullPath="C:\ci\src\Cart.cs"/></Files>
<Classes><Class><Methods><Method><FileRef uid="1"/>
<SequencePoints>
<SequencePoint vc="2" sl="3" el="3" fileid="1"/><SequencePoint vc="0" sl="4" el="4" fileid="1"/>
<SequencePoint vc="1" sl="5" el="5"/><SequencePoint vc="0" sl="16707566" el="16707566" fileid="1"/>
</SequencePoints>
<BranchPoints><BranchPoint vc="2" sl="3" path="0" fileid="1"/><BranchPoint vc="0" sl="3" path="1" fileid="1"/>
</BranchPoints></Method></Methods></Class></Classes></Module></Modules></CoverageSession>"#;

fn survey(report: &str) -> Output {
    let scratch = Scratch::folder();
    scratch.write("report", report);
    scratch.run("evidence report --format json")
}

fn tests(total: u64, passed: u64, failed: u64, skipped: u64, flaky: u64) -> Value {
    json!({ "total": total, "passed": passed, "failed": failed, "skipped": skipped, "flaky": flaky })
}

#[test]
fn tests_are_counted_with_their_retries() {
    for (file, expected) in [
        ("ctrf-mocha.json", tests(4, 2, 1, 1, 1)),
        ("ctrf-pytest.json", tests(3, 1, 1, 1, 0)),
        ("testng-results.xml", tests(5, 3, 1, 1, 1)),
    ] {
        assert_eq!(survey(&sample(file)).ok().json()["summary"]["tests"], expected, "{file}");
    }
}

#[test]
fn a_summary_that_tells_of_more_than_the_report_lists_is_a_problem() {
    let report = sample("ctrf-pytest.json");
    survey(&report.replace("\"tests\":3", "\"tests\":4")).exits(1).says("counts more tests than it lists");
    survey(&report.replace("\"status\":\"failed\"", "\"status\":\"passed\"")).exits(1).says("fail");
}

#[test]
fn lines_and_branches_are_counted() {
    for (report, covered, total) in [(sample("sonar.xml"), 4, 5), (OPENCOVER.to_owned(), 2, 3)] {
        let coverage = survey(&report).ok().json()["summary"]["coverage"].take();
        let expected =
            json!({ "linesCovered": covered, "linesTotal": total, "branchesCovered": 1, "branchesTotal": 2 });
        assert_eq!(coverage, expected);
    }
    survey(&OPENCOVER.replace("<File uid=\"1\"", "<File uid=\"2\"")).exits(1).says("its module does not list");
}

#[test]
fn a_report_that_is_cut_short_is_never_whole() {
    for file in ["ctrf-mocha.json", "testng-results.xml", "sonar.xml", "openvex.json", "k6-summary.json"] {
        let report = sample(file);
        survey(&report).ok();
        survey(&report[..report.len() - 12]).exits(1);
    }
}

#[test]
fn a_format_that_is_not_read_is_told_by_name_with_the_way_out() {
    let scratch = Scratch::adopted();
    for (report, words) in [
        (sample("gcovr.json"), "this is gcovr's JSON, which is not read; run `gcovr --lcov FILE`"),
        ("<robot><suite/></robot>".into(), "rebot --xunit"),
        ("<coverage profilerVersion=\"1\"/>".into(), "NCover's XML"),
        ("TAP version 13\nok 1\n".into(), "this is TAP"),
    ] {
        survey(&report).exits(1).says(words);
        scratch.write("reports/other.xml", report);
        scratch.run("check --dry-run").exits(3).says(words);
    }
}

#[test]
fn init_proposes_a_gate_for_each_kind_that_it_finds() {
    let scratch = Scratch::repository();
    scratch.write("requirements.txt", "jinja2==2.4.1\n");
    scratch.write("docs/requirements.csv", "Id,Title\nREQ-1,Log in\n");
    scratch.write("shop.openvex.json", sample("openvex.json"));
    scratch.commit();
    scratch.tests("REQ-1");
    for file in ["k6-summary.json", "stryker.json", "go-benchmark.txt", "osv-scanner.sarif"] {
        scratch.write(&format!("reports/{file}"), sample(file));
    }
    scratch.write("reports/criterion/sum/new/estimates.json", sample("criterion.json"));
    scratch.run("init").ok();
    scratch.commit();
    let decision = scratch.decision("--dry-run");
    for id in ["metric:k6", "metric:stryker", "metric:go-benchmark", "metric:criterion", "requirements"] {
        assert_gate(&decision, id, "met");
    }
    assert_gate(&decision, "new-findings:error", "met");
    assert!(scratch.read(CRITERIA).contains("shop.openvex.json"));
}

#[test]
fn a_failing_ctrf_report_beside_those_that_are_read_needs_a_person() {
    let scratch = Scratch::adopted();
    for (status, code) in [("passed", 0), ("failed", 3)] {
        let results = json!({ "tool": { "name": "any" }, "tests": [{ "name": "other", "status": status }] });
        scratch.write("reports/ctrf.json", json!({ "results": results }).to_string());
        scratch.run("check --dry-run").exits(code);
    }
}
