//! The gates that know the history and the change.

use serde_json::{Value, json};

use crate::support::fixtures::{assert_now, criteria_with, synced_clone};
use crate::support::*;

fn under(section: &str, value: Value) -> Scratch {
    let mut criteria =
        json!({ "inputs": { "junit": ["reports/*.xml"], "coverage": ["reports/*.info"] }, "tests": { "minCount": 1 } });
    criteria[section] = value;
    Scratch::repository().adopt(&criteria)
}

fn next(scratch: &Scratch, tests: &str) {
    scratch.advance();
    scratch.tests(tests);
}

#[test]
fn a_drop_of_exactly_the_margin_passes_and_the_next_step_does_not() {
    let scratch = under("baseline", json!({ "maxCoverageDrop": 1 }));
    scratch.write("reports/a.info", "covered=801 total=1000");
    scratch.release("v1");
    scratch.advance();
    for (report, code, words) in [
        ("1582 total=2000", 0, "down 1 point from 80.1% in v1"),
        ("1581 total=2000", 1, "down 1.05 points"),
        ("9 total=10", 0, "up 9.9 points"),
    ] {
        scratch.write("reports/a.info", format!("covered={report}"));
        scratch.run("check --dry-run --explain").exits(code).says(words).says("in v1, 80.1% of lines");
    }
}

#[test]
fn new_failures_and_missing_tests() {
    let scratch = under("baseline", json!({ "maxNewFailures": 0, "maxMissingShare": 25 }));
    scratch.tests("a b b !c -d");
    scratch.release("v1");
    for (tests, id, status) in [
        ("a b b !c", "new-failures", "met"),
        ("!a b b c", "new-failures", "not-met"),
        ("a b b !c !c", "new-failures", "not-met"),
        ("a b b c !new", "new-failures", "not-met"),
        ("a b c", "missing-tests", "met"),
        ("a b -c x y", "missing-tests", "not-met"),
    ] {
        next(&scratch, tests);
        assert_gate(&scratch.decision("--dry-run"), id, status);
    }
    scratch.run("check").exits(1).says("2 of the 4 tests in v1 did not run").says("C > c");
}

#[test]
fn deleting_or_skipping_the_failing_test_does_not_give_a_go() {
    let scratch = under("baseline", json!({ "noVanishedFailures": true }));
    scratch.tests("a !old");
    scratch.release("v1");
    next(&scratch, "a !b b");
    scratch.run("check").ok();
    for _ in 0..11 {
        next(&scratch, "a b b");
        scratch.run("check").ok();
    }
    for tests in ["a", "a -b -b", "a b"] {
        next(&scratch, tests);
        scratch.run("check").exits(1).says("C > b, which failed in");
    }
    scratch.set("tests.accepted", json!([{ "test": "C > b", "ticket": "T-1", "reason": "The feature is gone" }]));
    next(&scratch, "a");
    scratch.release_approved("v2");
    for command in ["status", "verify v2", "log --format html"] {
        scratch.run(command).ok().says("Accepted failure C");
    }
}

#[test]
fn a_branch_compares_with_the_latest_trusted_decision_on_main() {
    let scratch = under("baseline", json!({ "maxNewFailures": 0 }));
    scratch.release("v1");
    next(&scratch, "a !b");
    scratch.run("check").exits(1);
    scratch.advance();
    scratch.git("checkout -b topic");
    next(&scratch, "a !b");
    scratch.run("check --since main").ok().says("(before main)");
    scratch.run("check --dry-run").exits(1);
    scratch.set_note("main~1", &[scratch.forge(&scratch.note("main~1")[0], "eve", |_| ())]);
    scratch.run("check --since main").exits(1);
}

#[test]
fn an_earlier_since_cannot_dodge_the_baseline() {
    let scratch = Scratch::repository();
    let start = scratch.commit();
    let scratch = scratch.adopt(&json!({ "inputs": { "junit": ["reports"] }, "baseline": { "maxNewFailures": 0 } }));
    scratch.release("v2");
    next(&scratch, "!a b");
    scratch.run(&format!("check --since {start}")).exits(1).says("Recorded");
}

#[test]
fn a_decision_replays_after_the_branch_of_its_baseline_is_collected() {
    let scratch = under("baseline", json!({ "maxMissingShare": 0 }));
    scratch.run("check").ok();
    scratch.git("checkout -b side");
    let side = scratch.advance();
    scratch.release("v1");
    scratch.git("checkout main");
    scratch.advance();
    scratch.run("check --explain").ok().says("2 tests in v1");
    scratch.run("tag v2").ok();
    let server = scratch.server();
    scratch.publish();
    server.sh("export GIT_DIR=.; git tag -d v1; git branch -D side; git gc -q --prune=now").ok();
    let clone = synced_clone(&scratch, "clone");
    clone.try_git(&format!("cat-file -e {side}")).fails();
    clone.run("verify v2").ok().says("the same verdict");
}

#[test]
fn earlier_runs_come_from_recorded_decisions() {
    let scratch = under("tests", json!({ "noUnexplainedFailures": { "lastRuns": 3, "explained": ["Known"] } }));
    for (tests, code) in [("a", 3), ("a !b", 1), ("a b", 1), ("a ~b !Known:x", 1), ("a ~b", 0), ("a b", 0)] {
        next(&scratch, tests);
        scratch.run("check").exits(code);
        // Checking again is not another run.
        scratch.run("check").exits(code).says("Already recorded");
    }
    scratch.run("verify").ok();
    scratch.run("check").says("keep needing a retry: C > b (2 of the last 6 runs)");
    scratch.advance();
    scratch.write("reports/cut.xml", "<testsuite>");
    scratch.run("check").exits(3);
    scratch.remove("reports/cut.xml");
    scratch.advance();
    scratch.run("check").exits(3).says("only 2 of 3 whole runs");
}

#[test]
fn a_risk_needs_its_tests_when_its_paths_change() {
    let scratch = under(
        "risks",
        json!([{ "id": "pricing", "paths": ["src/*.py"], "tests": ["Price*", "C > a"] }, { "id": "login",
            "always": true, "tests": ["C"] }]),
    );
    scratch.tests("a PriceTest:x");
    scratch.release("v1");
    scratch.advance();
    scratch.run("check --dry-run").ok();
    scratch.tests("Other:x");
    assert_gate(&scratch.decision("--dry-run"), "risk:login", "not-met");
    scratch.git("mv src/a.py moved.py");
    scratch.commit();
    for (tests, code) in
        [("a PriceTest:x", 0), ("a", 1), ("a -PriceTest:x", 1), ("a PriceTest:x !PriceTest:y", 1), ("b PriceTest:x", 1)]
    {
        scratch.tests(tests);
        scratch.run("check --dry-run --explain").exits(code).says("src/a.py changed, which matches src/*.py");
    }
    scratch.remove("reports/junit.xml");
    assert_gate(&scratch.decision("--dry-run"), "risk:pricing", "not-checked");
}

#[test]
fn a_css_change_needs_no_contract_report_and_an_api_change_does() {
    let scratch = under("evidence", json!({ "triggers": { "contract": ["api/**"] } }));
    scratch.set("inputs.findings", json!(["reports/contract.json"]));
    scratch.sh("mkdir api; echo a > api/a; git add api; git commit -m a; git rm -r api").ok();
    scratch.advance();
    scratch.release("v1");
    scratch.write("web/site.css", "a {}");
    scratch.advance();
    scratch.run("plan").ok().says("contract: not needed").says("junit: always needed");
    scratch.run("check").ok().says("Not tested: contract");
    scratch.write("api/größe.yaml", "paths: {}");
    scratch.advance();
    let reason = json!([{ "path": "api/größe.yaml", "pattern": "api/**" }]);
    assert_eq!(scratch.run("plan --format json").ok().json()["evidence"][0]["reasons"], reason);
    scratch.run("check").exits(1).says("evidence-required:contract");
    assert_eq!(statement(&scratch.note("HEAD")[0])["predicate"]["plan"]["evidence"][0]["reasons"], reason);
    scratch.write("reports/contract.json", json!({ "changes": [], "impact": { "needs_human": false } }).to_string());
    scratch.release("v2");
}

#[test]
fn an_untriggered_kind_excuses_only_its_own_absence() {
    let scratch = Scratch::folder();
    scratch.criteria(&json!({
        "inputs": { "junit": ["reports/*.xml"], "findings": ["contract.json"] },
        "tests": { "minPassRate": 100 },
        "evidence": { "triggers": { "junit": ["src/**"], "contract": ["api/**"] }, "maxAgeHours": 1 },
    }));
    scratch.write("docs-only", "README.md\n");
    scratch.write("code", "src/a.py\n");
    scratch.run("check --changed docs-only").ok();
    scratch.run("check --changed code").exits(1);
    scratch.run("check").exits(3);
    for patterns in [json!(["contract.json", "scan.sarif"]), json!(["contract.json", "perf.json"])] {
        scratch.set("inputs.findings", patterns);
        scratch.run("check --changed docs-only").exits(3).says("matches no file");
    }
    scratch.set("inputs.findings", json!([]));
    for (report, code) in [(junit("!a"), 1), (String::new(), 3)] {
        scratch.write("reports/a.xml", report);
        scratch.run("check --changed docs-only").exits(code).says("(pass-rate)");
    }
}

#[test]
fn a_file_that_did_not_load_is_no_vanished_test() {
    let scratch = under("baseline", json!({ "noVanishedFailures": true }));
    for report in [
        "<testsuite name='pytest'><testcase name='tests.test_a'><error/></testcase></testsuite>".to_owned(),
        junit("!a.test.js !C:initializationError !shop.DbTest:shop.DbTest"),
    ] {
        scratch.advance();
        scratch.write("reports/junit.xml", report);
        scratch.run("check").exits(1);
    }
    scratch.advance();
    scratch.release("v1");
}

#[test]
fn earlier_runs_are_explained_by_suite_and_one_that_ran_nothing_is_not_clean() {
    let scratch = under("tests", json!({ "noUnexplainedFailures": { "lastRuns": 2, "explained": ["suite"] } }));
    for (tests, code) in [("a !b", 3), ("a", 0), ("-a", 3), ("a", 3)] {
        next(&scratch, tests);
        scratch.run("check").exits(code);
    }
}

#[test]
fn a_release_that_needed_no_tests_is_no_baseline() {
    let scratch = under("evidence", json!({ "triggers": { "junit": ["src/**"] } }));
    scratch.set("baseline.maxMissingShare", json!(0));
    scratch.advance();
    scratch.release("v1");
    scratch.advance();
    scratch.remove("reports/junit.xml");
    scratch.release("v2");
    for (tests, code) in [("a b", 0), ("a", 1)] {
        next(&scratch, tests);
        scratch.run("check").exits(code).says("; in v1, 2 passed");
    }
}

#[test]
fn a_change_of_mode_is_a_change() {
    let scratch = under("risks", json!([{ "id": "code", "paths": ["src/**"], "tests": ["Code"] }]));
    scratch.tests("Code:a");
    scratch.release("v1");
    scratch.advance();
    scratch.sh("chmod +x src/a.py").ok();
    scratch.check_as("ci").exits(2).says("modified: src/a.py");
    scratch.advance();
    scratch.run("check").exits(1).says("src/a.py changed");
}

#[test]
fn a_pattern_that_could_be_a_scanner_s_is_not_excused_by_another_kind() {
    let scratch = Scratch::folder();
    scratch.criteria(
        &json!({ "findings": { "max": { "error": 0 } }, "evidence": { "triggers": { "contract": ["api/**"] } } }),
    );
    scratch.write("a.sarif", r#"{ "runs": [{ "results": [] }] }"#);
    scratch.write("list", "site.css");
    for (pattern, code) in [("contract.json", 0), ("semgrep.json", 3)] {
        scratch.set("inputs.findings", json!(["a.sarif", pattern]));
        scratch.run("check --changed list").exits(code);
    }
    scratch.set("findings", json!({}));
    scratch.run("check --changed list").ok();
    scratch.set("inputs.findings", json!(["one.json", "other.json"]));
    scratch.run("check --changed list").exits(3);
}

#[test]
fn a_run_that_executed_nothing_has_no_fewer_failures_than_the_baseline() {
    let scratch = under("baseline", json!({ "maxNewFailures": 0 }));
    scratch.release("v1");
    next(&scratch, "-a -b");
    assert_gate(&scratch.decision(""), "new-failures", "not-checked");
}

#[test]
fn only_a_live_acceptance_of_that_test_excuses_an_earlier_failure() {
    for (test, until, code) in [("C > b", "2999-01-01", 0), ("C > b", "2020-01-01", 1), ("C > other", "2999-01-01", 1)]
    {
        let scratch = under("baseline", json!({ "noVanishedFailures": true }));
        scratch.set("tests.accepted", json!([{ "test": test, "ticket": "T-1", "reason": "Known", "until": until }]));
        next(&scratch, "a !b");
        scratch.run("check").ok();
        next(&scratch, "a");
        scratch.run("check").exits(code);
    }
}

#[test]
fn a_scanner_that_is_excused_accounts_for_one_unnamed_pattern() {
    let scratch = Scratch::folder();
    scratch.criteria(
        &json!({ "findings": { "max": { "error": 0 } }, "evidence": { "triggers": { "sarif": ["src/**"] } } }),
    );
    scratch.write("list", "site.css");
    for (patterns, code) in [(json!(["scan.json"]), 0), (json!(["scan.json", "other.json"]), 3)] {
        scratch.set("inputs.findings", patterns);
        scratch.run("check --changed list").exits(code);
    }
}

#[test]
fn facts_do_not_grow_with_each_red_build_and_still_show_what_vanished() {
    let scratch = under("baseline", json!({ "noVanishedFailures": true }));
    scratch.release("v1");
    let facts_size = |tests: &str| {
        next(&scratch, tests);
        scratch.run("check").says("ecorded as");
        let digest = statement(&scratch.note("HEAD")[0])["predicate"]["facts"].take();
        let (folder, rest) = digest.as_str().unwrap().split_at(2);
        scratch.git(&format!("cat-file -s {FACTS}:{folder}/{rest}/release-gate-data")).parse::<f64>().unwrap()
    };
    let red = many(500).replace('t', "!t");
    let first = facts_size(&format!("{red} !once"));
    let largest = (0..12).map(|_| facts_size(&format!("{red} once"))).fold(0.0, f64::max);
    assert!(largest < first * 1.2, "{first}, then {largest}");
    next(&scratch, &many(500));
    scratch.run("check").exits(1).says("1 vanished failure").says("C > once, which failed in");
}

#[test]
fn a_failure_in_another_job_than_before_is_new() {
    let criteria = json!({ "inputs": { "junit": ["reports/*.xml"] }, "baseline": { "maxNewFailures": 0 } });
    let scratch = Scratch::repository().adopt(&criteria);
    let check = |linux: &str, mac: &str| {
        scratch.sh("rm -rf ../packs").ok();
        for (job, tests) in [("linux", linux), ("mac", mac)] {
            scratch.tests(tests);
            scratch.run(&format!("pack ../packs/{job}")).ok();
        }
        scratch.remove("reports/junit.xml");
        scratch.run("check --pack ../packs")
    };
    check("!a b", "a b").ok();
    scratch.run("tag v1").ok();
    scratch.advance();
    check("!a b", "a b").ok();
    check("a b", "!a b").exits(1).says("1 new failure");
}

#[test]
fn a_failure_in_another_folder_s_file_of_the_same_name_is_new() {
    let criteria = json!({ "inputs": { "junit": ["reports/*.xml"] }, "baseline": { "maxNewFailures": 0 } });
    let scratch = Scratch::repository().adopt(&criteria);
    scratch.tests("!web/t.js:a api/t.js:a");
    scratch.release("v1");
    scratch.advance();
    scratch.tests("!web/t.js:a api/t.js:a");
    assert_now(&scratch, "new-failures", "met");
    scratch.tests("web/t.js:a !api/t.js:a");
    assert_now(&scratch, "new-failures", "not-met");
}

#[test]
fn every_failure_that_vanished_is_found_behind_a_nearer_one() {
    let criteria = json!({ "inputs": { "junit": ["reports/*.xml"] }, "baseline": { "noVanishedFailures": true } });
    let scratch = Scratch::released_under(&criteria);
    for tests in ["a !first !both", "a first !second !both"] {
        scratch.tests(tests);
        scratch.run("check").says("ecorded as");
        scratch.advance();
    }
    scratch.tests("a");
    scratch.run("check").exits(1).says("3 vanished failures");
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
