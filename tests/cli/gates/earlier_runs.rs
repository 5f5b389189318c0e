//! Which earlier checks count as runs, and as baselines.

use serde_json::{Value, json};

use crate::support::fixtures::criteria_with;
use crate::support::*;

fn with(key: &str, value: Value) -> Value {
    let mut criteria = basic_criteria();
    criteria[key] = value;
    criteria
}

fn minding_vanished_failures() -> Value {
    with("baseline", json!({ "noVanishedFailures": true }))
}

#[test]
fn a_second_run_on_one_commit_counts_too() {
    let scratch = Scratch::released_under(&minding_vanished_failures());
    for tests in ["a !first", "a first !second", "a first !third"] {
        scratch.tests(tests);
        scratch.run("check").exits(1);
    }
    scratch.advance();
    scratch.tests("a first third");
    scratch.run("check --dry-run").exits(1).says("second, which failed in");
    scratch.tests("a first second third");
    scratch.run("check --dry-run").ok();
}

#[test]
fn checking_the_same_reports_again_is_no_further_clean_run() {
    let mut criteria = with("tests", json!({ "noUnexplainedFailures": { "lastRuns": 3 } }));
    criteria["inputs"]["coverage"] = json!(["reports/*.info"]);
    let scratch = Scratch::repository().adopt(&criteria);
    scratch.tests("a !b");
    scratch.run("check").says("ecorded as");
    scratch.advance();
    for lines in ["10", "11"] {
        scratch.write("reports/lcov.info", lcov("src/a.py", lines));
        scratch.run("check").says("Recorded as");
    }
    scratch.advance();
    assert_gate(&scratch.decision(""), "unexplained-failures", "not-met");
    scratch.advance();
    assert_gate(&scratch.decision(""), "unexplained-failures", "met");
}

#[test]
fn a_run_whose_facts_are_lost_stops_a_check_until_it_is_withdrawn() {
    let scratch = Scratch::released_under(&minding_vanished_failures());
    let before = scratch.git(&format!("rev-parse {FACTS}"));
    scratch.tests("a b !c");
    scratch.run("check").exits(1);
    scratch.git(&format!("update-ref {FACTS} {before}"));
    scratch.git("update-ref -d refs/release-gate-backup/evidence");
    scratch.advance();
    scratch.run("check").exits(2).says("If they are lost for good");
    scratch.sign("withdraw HEAD~", "qa").ok();
    scratch.run("check").ok();
}

#[test]
fn a_retry_does_not_stand_in_for_a_failing_test_of_the_same_name() {
    let scratch = Scratch::released_under(&minding_vanished_failures());
    scratch.tests("a !a");
    scratch.run("check").exits(1);
    scratch.advance();
    scratch.tests("a a");
    assert_gate(&scratch.decision("--dry-run"), "vanished-failures", "met");
    scratch.set("tests.repeatsAreRetries", json!(true));
    assert_gate(&scratch.decision("--dry-run"), "vanished-failures", "not-met");
}

#[test]
fn before_any_release_a_commit_that_needed_no_tests_is_no_baseline() {
    let mut criteria = with("baseline", json!({ "maxMissingShare": 0 }));
    criteria["evidence"] = json!({ "triggers": { "junit": ["src/**"] } });
    let scratch = Scratch::repository().adopt(&criteria);
    scratch.run("check").ok();
    scratch.sh("git rm -r src; rm reports/junit.xml").ok();
    scratch.commit();
    scratch.run("check").ok().says("Recorded as");
    scratch.write("src/a.py", "back\n");
    scratch.advance();
    assert_gate(&scratch.decision("--dry-run"), "missing-tests", "met");
    scratch.tests("a");
    assert_gate(&scratch.decision("--dry-run"), "missing-tests", "not-met");
}

#[test]
fn a_first_release_with_triggers_is_not_recorded_from_a_later_start() {
    let scratch = Scratch::repository().adopt(&with("evidence", json!({ "triggers": { "junit": ["src/**"] } })));
    scratch.advance();
    scratch.run("check --since HEAD~").ok().says("--since leaves out changes");
    scratch.run("check").ok().says("Recorded as");
}

#[test]
fn given_history_does_not_hide_a_recorded_failure() {
    let scratch = Scratch::adopted();
    scratch.set("tests.noUnexplainedFailures", json!({ "lastRuns": 2 }));
    scratch.write("reports/earlier/a.xml", junit("a b"));
    for (earlier, status) in [("a b", "met"), ("a !b", "not-met")] {
        scratch.advance();
        scratch.tests(earlier);
        scratch.run("check --history reports/earlier");
        scratch.advance();
        scratch.tests("a b");
        assert_gate(&scratch.decision("--dry-run --history reports/earlier"), "unexplained-failures", status);
    }
}

#[test]
fn an_earlier_run_in_which_nothing_ran_is_no_clean_run() {
    let scratch = Scratch::folder();
    let tests = json!({ "noUnexplainedFailures": { "lastRuns": 2 } });
    scratch.criteria(&json!({ "inputs": { "junit": ["reports/*.xml"] }, "tests": tests }));
    scratch.tests("a");
    for (earlier, status) in [("a", "met"), ("-a", "not-checked")] {
        scratch.write("earlier.xml", junit(earlier));
        assert_gate(&scratch.decision("--history earlier.xml"), "unexplained-failures", status);
    }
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
