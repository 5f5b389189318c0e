//! Evidence that is left out, or that has less in it than before, does not pass in silence.

use serde_json::{Value, json};

use crate::support::*;

fn criteria_with(edit: impl FnOnce(&mut Value)) -> Value {
    let mut criteria = basic_criteria();
    edit(&mut criteria);
    criteria
}

#[test]
fn a_failing_report_beside_those_that_are_read_needs_a_person() {
    let scratch = Scratch::repository().adopt(&criteria_with(|all| all["inputs"]["junit"] = json!(["web/out/a.xml"])));
    scratch.remove("reports/junit.xml");
    scratch.write("web/out/a.xml", junit("a"));
    for beside in ["web/out/b.xml", "web/out/e2e/b.xml", "jobs/out/a.xml", "web/other/a.xml"] {
        scratch.write(beside, junit("b"));
        scratch.run("check --dry-run").ok();
        scratch.write(beside, junit("!b"));
        scratch.run("check --dry-run").exits(3).says(&format!("{beside} shows a failure, and no `inputs` match it"));
        scratch.set_age(beside, 1);
        scratch.run("check --dry-run").ok();
    }
}

#[test]
fn sample_data_and_another_project_s_reports_are_not_left_out() {
    let scratch = Scratch::adopted();
    scratch.write("samples/red.xml", junit("!sample"));
    scratch.advance();
    scratch.write("reports/web/junit.xml", junit("!b"));
    scratch.run("check --dry-run").exits(3).says("reports/web/junit.xml shows a failure").lacks("red.xml");
    let web = json!({ "release": { "tags": "web-*" }, "inputs": { "junit": ["reports/web"] } });
    scratch.write(".release-gate/projects/web.json", web.to_string());
    scratch.run("check --dry-run").ok();
}

fn with_coverage(coverage: Value, baseline: Value) -> Scratch {
    let criteria = json!({ "inputs": { "coverage": ["reports/*.info"] }, "coverage": coverage, "baseline": baseline });
    let scratch = Scratch::repository();
    scratch.write("src/b.js", "code\n");
    let scratch = scratch.adopt(&criteria);
    scratch.write("reports/a.info", lcov("src/a.py", "11"));
    scratch
}

#[test]
fn before_the_first_tag_the_baseline_is_the_nearest_releasable_decision() {
    let scratch = with_coverage(json!({}), json!({ "maxCoverageDrop": 1 }));
    scratch.run("check --explain").ok().says("no baseline yet");
    for (lines, code) in [("10", 1), ("10", 1), ("11", 0)] {
        scratch.commit();
        scratch.write("reports/a.info", lcov("src/a.py", lines));
        scratch.run("check --explain").exits(code).says("from 100% in").says("(not tagged)");
    }
    scratch.run("tag v1").ok();
    scratch.run("verify v1").ok();
}

#[test]
fn coverage_that_the_baseline_had_is_missed() {
    let scratch = with_coverage(json!({ "minLine": 50 }), json!({}));
    scratch.write("reports/b.info", lcov("src/b.js", "0"));
    scratch.release("v1");
    scratch.commit();
    scratch.run("check --dry-run").ok().lacks("Fewer").lacks("No coverage record now");
    scratch.remove("reports/b.info");
    scratch.run("check --dry-run").ok().says("1 coverage report, where v1 had 2").says("that v1 measured: src/b.js");
    scratch.git("rm src/b.js");
    scratch.write("reports/a.info", lcov("src/a.py", "11"));
    scratch.run("check --dry-run").ok().lacks("src/b.js");
}

#[test]
fn a_record_with_no_lines_is_coverage_only_for_a_file_with_no_code() {
    let scratch = with_coverage(json!({ "changedLines": { "minLine": 80 } }), json!({}));
    scratch.release("v1");
    scratch.write("src/b.js", "changed\n");
    scratch.commit();
    for (record, code) in [
        ("FNF:0\nFNH:0\nLH:0\nLF:0\n", 3),
        ("", 3),
        ("FN:1,add\nFNF:1\nFNH:0\nLF:0\nLH:0\nBRF:0\nBRH:0\n", 3),
        ("FNF:0\nFNH:0\nLF:0\nLH:0\nBRF:0\nBRH:0\n", 0),
    ] {
        scratch.write("reports/a.info", lcov("src/a.py", "11") + &format!("SF:src/b.js\n{record}end_of_record\n"));
        let words =
            if code == 0 { "hold no executable lines" } else { "src/b.js: its record does not say which lines ran" };
        scratch.run("check --dry-run --explain").exits(code).says(words);
    }
}

#[test]
fn a_well_tested_file_does_not_carry_an_untested_one() {
    let scratch = with_coverage(json!({ "changedLines": { "minLine": 70, "minLinePerFile": 50 } }), json!({}));
    scratch.release("v1");
    scratch.write("src/a.py", "new\n".repeat(8));
    scratch.write("src/b.js", "new\nnew\n");
    scratch.commit();
    scratch.write("reports/a.info", lcov("src/a.py", "11111111") + &lcov("src/b.js", "00"));
    scratch
        .run("check --dry-run --explain")
        .exits(1)
        .says("(diff-coverage): 80%")
        .says("src/b.js: 0 of 2 changed lines covered");
    scratch.write("reports/a.info", lcov("src/a.py", "11111111") + &lcov("src/b.js", "01"));
    scratch.run("check").ok();
}

#[test]
fn history_runs_in_the_order_of_its_flags() {
    let scratch = Scratch::repository()
        .adopt(&criteria_with(|all| all["tests"]["noUnexplainedFailures"] = json!({ "lastRuns": 2 })));
    scratch.write("../red.xml", junit("!a"));
    scratch.write("../green.xml", junit("a"));
    scratch.set_age("../green.xml", 5);
    scratch.run("check --dry-run --history ../green.xml --history ../red.xml").exits(1).says("C > a, in");
    scratch.run("check --keep-evidence --history ../red.xml --history ../green.xml").ok();
    scratch.run("verify HEAD").ok().says("original");
}

#[test]
fn a_comment_in_the_list_of_changes_is_no_file() {
    let scratch = Scratch::folder();
    scratch.criteria(&json!({ "evidence": { "triggers": { "junit": ["*.py"] } } }));
    scratch.write("changed", "# not src/a.py\nREADME.md\n");
    scratch.run("check --changed changed").ok();
    scratch.write("changed", "# but\nsrc/a.py\n");
    scratch.run("check --changed changed").exits(1).says("src/a.py changed");
}

#[test]
fn a_risk_whose_tests_were_mostly_skipped_is_not_met() {
    let scratch = Scratch::folder();
    scratch.criteria(&criteria_with(|all| all["risks"] = json!([{ "id": "pay", "always": true, "tests": ["P"] }])));
    scratch.tests("P:a -P:b -c -d");
    scratch.run("check").ok();
    scratch.tests("P:a -P:b -P:c");
    scratch.run("check").exits(1).says("2 of its 3 tests were skipped");
    scratch.set("risks", json!([{ "id": "pay", "always": true, "tests": ["P"], "maxSkippedShare": 70 }]));
    scratch.run("check").ok();
}

#[test]
fn an_absent_report_leaves_the_other_kinds_checked() {
    let scratch = Scratch::folder();
    scratch.write("contract.json", json!({ "changes": [], "impact": { "needs_human": false } }).to_string());
    for (absent, status) in [("llm.json", "met"), ("other.json", "met"), ("contract-2.json", "not-checked")] {
        scratch.criteria(
            &json!({ "inputs": { "findings": ["contract.json", absent] }, "evidence": { "kinds": ["contract"] } }),
        );
        let decision = scratch.decision("");
        assert_gate(&decision, "contract.breaks_consumer", status);
        assert_gate(&decision, "evidence-complete", "not-met");
    }
}

#[test]
fn tests_are_compared_by_function_and_their_cases_are_counted() {
    let scratch = Scratch::repository().adopt(&criteria_with(|all| all["baseline"] = json!({ "maxMissingShare": 0 })));
    scratch.tests("a[1] a[2] b(1) TestGo/x");
    scratch.release("v1");
    scratch.commit();
    scratch.tests("a[x] a[y] a[z] b(2) TestGo/y");
    scratch.run("check --dry-run").ok();
    scratch.tests("a[x] b(2) b(3) b(4) TestGo/y");
    scratch.run("check --dry-run").exits(1).says("1 of the 4 tests in v1 did not run");
}
