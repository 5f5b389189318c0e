//! The coverage gates: changed lines, exclusions, branches, and drops from the baseline.

use serde_json::{Value, json};

use crate::support::fixtures::{assert_now, judged};
use crate::support::*;

#[test]
fn an_edit_inside_a_statement_that_never_ran_is_uncovered() {
    let criteria =
        json!({ "inputs": { "coverage": ["reports/c.info"] }, "coverage": { "changedLines": { "minLine": 80 } } });
    for (hits, code) in [("10", 1), ("11", 0)] {
        let scratch = Scratch::repository();
        scratch.write("pay.py", "def refund(n):\n    return max(\n        n - 1,\n    )\n");
        let scratch = scratch.adopt(&criteria);
        scratch.write("reports/c.info", lcov("pay.py", hits));
        scratch.release("v1");
        scratch.write("pay.py", scratch.read("pay.py").replace("- 1", "* 100"));
        scratch.commit();
        scratch.write("reports/c.info", lcov("pay.py", hits));
        assert_eq!(scratch.run("check").exits(code).text().contains("pay.py:3 not covered"), code == 1);
        scratch.run("verify --evidence reports").lacks("replay-differs");
    }
}

#[test]
fn two_test_projects_add_up_their_branches() {
    let criteria = json!({ "inputs": { "coverage": ["*.xml"] }, "coverage": { "minBranch": 100 } });
    let report = |taken: u8| {
        let point = |path| {
            format!(r#"<BranchPoint vc="{}" offset="4" path="{path}" sl="5" fileid="1"/>"#, u8::from(path == taken))
        };
        let points = format!(r#"<SequencePoint vc="1" sl="5" fileid="1"/>{}{}"#, point(0), point(1));
        format!(r#"<CoverageSession><Module><File uid="1" fullPath="/ci/A.cs"/>{points}</Module></CoverageSession>"#)
    };
    for (taken, status) in [(1, "met"), (0, "not-met")] {
        assert_eq!(
            judged(criteria.clone(), &[("a.xml", &report(0)), ("b.xml", &report(taken))], "branch-coverage"),
            status
        );
    }
}

fn covering(coverage: Value) -> Scratch {
    let criteria = json!({ "inputs": { "coverage": ["reports/*.info"] }, "coverage": coverage });
    let scratch = Scratch::repository().adopt(&criteria);
    scratch.write("reports/lcov.info", lcov("src/a.py", "11"));
    scratch.release("v1");
    scratch
}

#[test]
fn an_exclusion_from_the_top_leaves_a_folder_of_that_name_further_down_in() {
    let scratch = covering(json!({ "minLine": 100, "exclude": ["lib/**"] }));
    ["lib/b.py", "src/lib/c.py"].iter().for_each(|path| scratch.write(path, "one\n"));
    scratch.commit();
    for (uncovered, status) in [("lib/b.py", "met"), ("src/lib/c.py", "not-met")] {
        scratch.write("reports/lcov.info", lcov("src/a.py", "11") + &lcov(uncovered, "0"));
        assert_now(&scratch, "line-coverage", status);
    }
}

#[test]
fn a_record_with_no_lines_does_not_soften_changed_lines_that_did_not_run() {
    let scratch = covering(json!({ "changedLines": { "minLine": 100 } }));
    ["src/b.py", "src/c.go"].iter().for_each(|path| scratch.write(path, "one\n"));
    scratch.commit();
    for (lines, status) in [("1", "not-checked"), ("0", "not-met")] {
        scratch.write("reports/lcov.info", lcov("src/b.py", lines) + &lcov("src/c.go", ""));
        assert_now(&scratch, "diff-coverage", status);
    }
}

#[test]
fn leaving_out_the_report_that_blocked_clears_no_coverage_gate() {
    let scratch = covering(json!({ "minLine": 100 }));
    scratch.advance();
    scratch.write("reports/lcov.info", lcov("src/a.py", "1"));
    scratch.write("reports/more.info", lcov("src/a.py", ".0"));
    scratch.run("check").exits(1);
    scratch.remove("reports/more.info");
    assert_now(&scratch, "line-coverage", "not-met");
    scratch.write("reports/more.info", lcov("src/a.py", ".1"));
    assert_now(&scratch, "line-coverage", "met");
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
