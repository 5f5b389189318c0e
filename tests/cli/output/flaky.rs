//! `flaky`, and the mark on a failing test that has such a past.

use serde_json::json;

use crate::support::*;

fn check(scratch: &Scratch, tests: &str) -> Output {
    scratch.tests(tests);
    scratch.run("check")
}

#[test]
fn tests_are_ranked_by_retries_and_by_both_outcomes_on_one_tree() {
    let scratch = Scratch::adopted();
    scratch.run("flaky").ok().says("0 flaky tests in 0 recorded runs");
    check(&scratch, "~retried !flips !broken !deleted");
    // The same reports again are no second run.
    scratch.run("check");
    // Another commit with the same tree.
    scratch.commit();
    check(&scratch, "~retried flips !broken");
    scratch.advance();
    check(&scratch, "retried flips broken deleted");
    let ranking = scratch.run("flaky --format json").ok().json();
    let row = |test: &serde_json::Value| json!([test["test"], test["passedOnRetry"], test["failedAndPassed"]]);
    let rows: Vec<_> = ranking["tests"].as_array().unwrap().iter().map(row).collect();
    assert_eq!(rows, [json!(["C > retried", 2, 0]), json!(["C > flips", 0, 1])]);
    assert_eq!(ranking["tests"][0]["lastCommit"], scratch.git("rev-parse HEAD~"));

    scratch.advance();
    let report = check(&scratch, "retried !flips !broken").exits(1);
    report.says("C > flips fails, and has been flaky").lacks("C > broken fails, and");
}

#[test]
fn a_decision_by_an_unknown_key_is_no_part_of_a_test_s_past() {
    let scratch = Scratch::released();
    check(&scratch, "~a b").ok();
    scratch.run("flaky").ok().says("C > a");
    let forged: Vec<_> = scratch.note("HEAD").iter().map(|line| scratch.forge(line, "stranger", |_| {})).collect();
    scratch
        .sh("git update-ref -d refs/notes/release-gate; git for-each-ref --format='delete %(refname)' \
        refs/release-gate-backup | git update-ref --stdin")
        .ok();
    scratch.set_note("HEAD", &forged);
    scratch.run("flaky").ok().lacks("C > a");
}
