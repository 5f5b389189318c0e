//! Requirements, and the matrix of them and their tests.

use serde_json::json;

use crate::support::fixtures::{assert_now, judged, synced_clone};
use crate::support::*;

const LIST: &str = "Id,Title\nREQ-1,Log in\nREQ-2,Pay\n";

fn with_list(least: u64) -> Scratch {
    let scratch = Scratch::repository();
    scratch.write("requirements.csv", LIST);
    scratch.adopt(&json!({
        "inputs": { "junit": ["reports/*.xml"], "requirements": ["requirements.csv"] },
        "requirements": { "minVerified": least },
        "risks": [{ "id": "paying", "always": true, "tests": ["C > pays*"] }],
    }))
}

#[test]
fn a_requirement_needs_a_passing_test_and_no_failing_one() {
    let scratch = with_list(100);
    for (tests, code, words) in [
        ("pays test_req_1 b[REQ-2]", 0, "100% (2 of 2)"),
        ("pays REQ-1:a REQ-2 -REQ-2_again", 0, "100% (2 of 2)"),
        ("pays REQ-1 REQ-2 !REQ-2_again", 1, "REQ-2: a test fails"),
        ("pays REQ-1 -REQ-2", 1, "REQ-2: its tests were skipped"),
        ("pays REQ-1 REQ-21", 1, "REQ-2: no test names it"),
    ] {
        scratch.tests(tests);
        scratch.run("check --dry-run --explain").exits(code).says(words);
    }
    let property = r#"name="pays"><properties><property name="requirement" value="REQ-1, req-2"/></properties>"#;
    scratch.write("reports/junit.xml", junit("pays").replace(r#"name="pays">"#, property));
    scratch.run("check --dry-run").ok().says("2 of 2 verified");
}

#[test]
fn the_list_is_read_as_people_save_it_and_a_broken_one_is_not_checked() {
    let scratch = with_list(100);
    for (list, status) in [
        ("\u{feff}Our requirements\r\n\r\nTitle;REQUIREMENT ID\r\n\"a;\nb\"; req-1 \r\n;\r\nc;REQ-2\r\n", "met"),
        ("id\nREQ-1\nREQ-2\nREQ-1\n", "met"),
        ("Id,Title\n", "not-checked"),
        ("Name,Title\nREQ-1,a\n", "not-checked"),
        ("Id,Title\nREQ-1,a\n,b\n", "not-checked"),
    ] {
        scratch.write("requirements.csv", list);
        scratch.commit();
        scratch.tests("pays REQ-1 REQ-2");
        assert_gate(&scratch.decision("--dry-run"), "requirements", status);
    }
}

#[test]
fn a_dropped_requirement_is_shown_and_dropping_one_that_fails_needs_a_person() {
    let scratch = with_list(100);
    scratch.tests("pays REQ-1 REQ-2");
    scratch.release("v1");
    scratch.write("requirements.csv", LIST.replace("REQ-2,Pay\n", ""));
    scratch.commit();
    scratch.tests("pays REQ-1");
    scratch.run("check --dry-run").ok().says("Requirements dropped since v1: REQ-2");
    scratch.tests("pays REQ-1 !REQ-2");
    scratch.run("check --dry-run").exits(3).says("REQ-2: dropped");
}

#[test]
fn a_clone_gives_the_matrix_of_an_old_release() {
    let scratch = with_list(50);
    scratch.tests("pays REQ-1_logs_in !REQ-2_rounds");
    scratch.release("v1");
    scratch.advance();
    scratch.tests("pays REQ-1_renamed REQ-2_rounds");
    scratch.release("v2");
    scratch.server();
    scratch.publish();
    let clone = synced_clone(&scratch, "clone");
    let release = clone.audit("v1");
    let row = json!({ "id": "REQ-2", "standing": "failing", "unlisted": 0,
        "tests": [{ "test": "C > REQ-2_rounds", "outcome": "failed" }] });
    assert_eq!(release["requirements"][1], row, "{release:#}");
    assert_eq!(release["risks"][0]["tests"][0]["test"], "C > pays");
    for command in ["verify v1 --explain", "log --format html"] {
        clone.run(command).ok().says("REQ-1_logs_in").says("a test fails").says("paying");
    }
}

#[test]
fn dotnet_names_requirements_in_traits_and_properties() {
    let criteria =
        json!({ "inputs": { "junit": ["t"], "requirements": ["r.csv"] }, "requirements": { "minVerified": 100 } });
    let xunit = r#"<assembly><test name="a" type="C" result="Pass"><traits><trait name="KEY" value="R-1"/></traits></test></assembly>"#;
    let property = r#"<properties><property name="KEY" value="R-1"/></properties>"#;
    let nunit = |of_suite: &str, of_case: &str| {
        format!(
            r#"<test-run><test-suite name="C">{of_suite}<test-case name="a" result="Passed">{of_case}</test-case></test-suite></test-run>"#
        )
    };
    for report in [xunit.to_owned(), nunit(property, ""), nunit("", property)] {
        for (key, status) in [("Requirement", "met"), ("Category", "not-met")] {
            let files = [("t", &*report.replace("KEY", key)), ("r.csv", "Id\nR-1\n")];
            assert_eq!(judged(criteria.clone(), &files, "requirements"), status, "{report}");
        }
    }
}

fn with_requirements() -> Scratch {
    let scratch = Scratch::repository();
    scratch.write("lists/a.csv", "Id,Other\nREQ-1,REQ-1\nREQ-2,REQ-1\n");
    scratch.adopt(&json!({
        "inputs": { "junit": ["reports/*.xml"], "requirements": ["lists/*.csv"] },
        "requirements": { "minVerified": 50 },
    }))
}

#[test]
fn part_of_the_requirements_says_nothing_of_the_whole() {
    let scratch = with_requirements();
    scratch.tests("REQ-1");
    assert_now(&scratch, "requirements", "met");
    scratch.write("lists/b.csv", "Id,Title\n,no id\n");
    assert_now(&scratch, "requirements", "not-checked");
}

#[test]
fn dodging_a_requirement_that_never_had_a_test_needs_a_person() {
    let scratch = with_requirements();
    scratch.tests("REQ-1");
    scratch.release("v1");
    scratch.set("requirements.columns.id", json!("Other"));
    scratch.commit();
    scratch.tests("REQ-1");
    assert_now(&scratch, "criteria-unchanged", "not-met");
    scratch.git("reset --hard v1");
    scratch.write("lists/a.csv", "Id\nREQ-1\nREQ-3\n");
    scratch.commit();
    scratch.tests("REQ-1");
    assert_now(&scratch, "requirements", "not-met");
    scratch.tests("REQ-1 REQ-3");
    assert_now(&scratch, "requirements", "met");
}
