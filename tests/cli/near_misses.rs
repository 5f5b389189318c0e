//! Cases in which a single condition stands between a stop and a go.

use serde_json::{Value, json};

use crate::support::*;

#[track_caller]
fn assert_now(scratch: &Scratch, id: &str, status: &str) {
    assert_gate(&scratch.decision("--dry-run"), id, status);
}

fn timing(name: &str, mean: f64) -> String {
    json!({ "results": [{ "command": name, "mean": mean }] }).to_string()
}

fn released_with_metrics(metrics: Value, reports: &[(&str, &str)]) -> Scratch {
    let scratch = Scratch::repository().adopt(&json!({ "metrics": metrics }));
    reports.iter().for_each(|(path, text)| scratch.write(path, text));
    scratch.release("v1");
    scratch.advance();
    scratch
}

#[test]
fn each_metric_is_judged_by_its_own_file_and_its_own_past() {
    let metric =
        |id: &str| json!({ "id": id, "file": format!("reports/{id}"), "select": "$.a", "max": 50, "maxRise": 10 });
    let reports = [("reports/fast", r#"{"a":1}"#), ("reports/slow", r#"{"a":40}"#)];
    let scratch = released_with_metrics(json!([metric("fast"), metric("slow")]), &reports);
    scratch.write("reports/fast", r#"{"a":2,"b":1}"#);
    scratch.write("reports/slow", r#"{"a":51}"#);
    assert_now(&scratch, "metric:fast", "not-met");
    assert_eq!(gate(&scratch.decision("--dry-run"), "metric:slow")["effect"], "block");

    let mut other_number = metric("fast");
    other_number["select"] = "$.b".into();
    scratch.set("metrics", json!([other_number]));
    assert_now(&scratch, "metric:fast", "not-checked");
}

#[test]
fn a_metric_with_nothing_like_it_in_the_baseline_is_not_checked() {
    let metrics = json!([{ "id": "m", "file": "reports/m", "maxRise": 10 }]);
    let scratch = released_with_metrics(metrics, &[("reports/m", &timing("mutation score", 90.0))]);
    for (report, status) in [
        (timing("mutation score", 90.0), "met"),
        (timing("renamed", 90.0), "not-checked"),
        (sample("go-benchmark.txt"), "not-checked"),
    ] {
        scratch.write("reports/m", report);
        assert_now(&scratch, "metric:m", status);
    }
}

#[test]
fn a_metric_in_several_units_or_in_another_unit_than_before_is_not_checked() {
    let metrics = json!([{ "id": "m", "file": "reports/m", "maxRise": 10 }]);
    let criterion =
        |unit: &str| format!(r#"{{"reason":"benchmark-complete","id":"a","mean":{{"estimate":5,"unit":"{unit}"}}}}"#);
    let scratch = released_with_metrics(metrics, &[("reports/m", &criterion("ns"))]);
    for (report, status) in [
        (criterion("ns"), "met"),
        (criterion("ms"), "not-checked"),
        (criterion("ns") + &criterion("ms").replace("\"a\"", "\"b\""), "not-checked"),
    ] {
        scratch.write("reports/m", report);
        assert_now(&scratch, "metric:m", status);
    }
}

#[test]
fn a_metric_s_rise_blocks_where_the_effects_say_so() {
    let metrics = json!([{ "id": "m", "file": "reports/m", "maxRise": 10 }]);
    let scratch = released_with_metrics(metrics, &[("reports/m", &timing("a", 1.0))]);
    scratch.write("reports/m", timing("a", 2.0));
    scratch.run("check --dry-run").exits(3);
    scratch.set("effects.metric", json!("block"));
    scratch.run("check --dry-run").exits(1);
}

fn scanning(findings: Value) -> Scratch {
    let inputs = json!({ "findings": ["reports/*.sarif"], "vex": ["reports/vex.json"] });
    let scratch = Scratch::repository();
    scratch.write("pyproject.toml", "[project]\nname = \"shop\"\nversion = \"1.0.0\"\n");
    let scratch = scratch.adopt(&json!({ "name": "Shop", "inputs": inputs, "findings": findings }));
    scan(&scratch, "CVE-2030-0009");
    scratch
}

/// The VEX statement is about `excused`.
fn scan(scratch: &Scratch, excused: &str) {
    scratch.write("reports/osv.sarif", sample("osv-scanner.sarif"));
    scratch.write("reports/vex.json", sample("openvex.json").replace("CVE-2030-0001", excused));
}

#[test]
fn a_finding_that_is_no_longer_excused_is_new() {
    let scratch = scanning(json!({ "maxNew": { "error": 0 } }));
    scan(&scratch, "CVE-2030-0001");
    scratch.release("v1");
    scratch.advance();
    scan(&scratch, "CVE-2030-0001");
    assert_now(&scratch, "new-findings:error", "met");
    scan(&scratch, "CVE-2030-0009");
    assert_now(&scratch, "new-findings:error", "not-met");
}

#[test]
fn where_trust_starts_a_statement_that_answers_a_no_go_needs_a_person() {
    let scratch = scanning(json!({ "max": { "error": 0 } }));
    scratch.run("check").exits(1);
    scan(&scratch, "CVE-2030-0001");
    assert_now(&scratch, "criteria-unchanged", "not-met");

    let scratch = scanning(json!({ "max": { "error": 0 } }));
    scan(&scratch, "CVE-2030-0001");
    scratch.run("check").ok();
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
fn a_command_answers_only_for_the_pattern_that_names_it() {
    let scratch = Scratch::folder();
    scratch.write("made", junit("a"));
    scratch.write("reports/.keep", "");
    for (suites, status) in [(json!(["unit"]), "met"), (json!(["unit", "Absent"]), "not-checked")] {
        let tests = json!({ "criticalSuites": { "suites": suites } });
        scratch.criteria(&json!({ "inputs": { "junit": ["reports/*.xml"] }, "tests": tests }));
        scratch.run("run --name unit --output reports/run.xml -- cp made reports/junit.xml").ok();
        assert_eq!(gate(&scratch.decision(""), "critical-suites")["status"] == "met", status == "met");
    }
}

#[test]
fn old_or_absent_evidence_is_excused_only_if_no_kind_is_needed() {
    let triggers = json!({ "junit": ["src/**"], "coverage": ["docs/**"] });
    let inputs = json!({ "junit": ["reports/*.xml"], "coverage": ["reports/*.info"] });
    let scratch = Scratch::folder();
    scratch.criteria(&json!({ "inputs": inputs, "evidence": { "maxAgeHours": 1, "triggers": triggers } }));
    let age_after = |changed: &str| {
        scratch.write("changed", changed);
        gate(&scratch.decision("--changed changed"), "evidence-age")["status"].clone()
    };
    assert_eq!([age_after("other"), age_after("src/a.py")], ["met", "not-checked"]);
    scratch.tests("a");
    scratch.set_age("reports/junit.xml", 2);
    assert_eq!(age_after("other"), "not-met");
}

#[test]
fn a_pattern_that_matches_nothing_leaves_its_kind_s_gates_unchecked() {
    let scratch = Scratch::adopted();
    assert_now(&scratch, "pass-rate", "met");
    scratch.set("inputs.junit", json!(["reports/*.xml", "shard/*.xml"]));
    assert_now(&scratch, "pass-rate", "not-checked");
    assert_eq!(scratch.decision("--dry-run")["missing"], json!([]));
    scratch.remove("reports/junit.xml");
    assert_eq!(scratch.decision("--dry-run")["missing"], json!(["junit"]));
}

#[test]
fn no_effect_softens_a_change_of_signers() {
    let mut criteria = basic_criteria();
    criteria["effects"] = json!({ "signers-unchanged": "note" });
    let scratch = Scratch::released_under(&criteria);
    scratch.run("check --dry-run").ok();
    scratch.add_signer("eve", "approve");
    scratch.advance();
    assert_eq!(scratch.run("check --format json").exits(3).json()["verdict"], "needs-person");
}

#[test]
fn a_tag_from_before_adoption_is_not_one_once_it_is_moved_or_renamed() {
    let scratch = Scratch::repository();
    scratch.commit();
    scratch.sh("git checkout -b old; git commit --allow-empty -m old; git tag v0.1; git checkout main").ok();
    let scratch = scratch.adopt(&basic_criteria());
    scratch.release("v1");
    scratch.run("verify --all").ok();
    scratch.git("tag v0.2 v0.1");
    scratch.run("verify --all --explain").exits(1).says("NOT VERIFIED: v0.2");
    scratch.sh("git tag -d v0.2; git tag -f v0.1 $(git commit-tree -p old -m later old^{tree})").ok();
    scratch.run("verify --all --explain").exits(1).says("NOT VERIFIED: v0.1");
}

#[test]
fn a_copy_of_a_folder_hides_no_note_and_no_loss_of_facts() {
    let scratch = Scratch::released();
    let server = scratch.server();
    scratch.publish();
    server.run("hooks install --server").ok();
    let add_copies = |name: &str| {
        let copies = r#"{ print; for (i = 0; i < 2; i++) print $1, $2, $3 "\t" (i ? "ff" : "00") }"#;
        let tree = format!("git ls-tree {name} | awk '{copies}' | sort -k4 -u | git mktree");
        format!("git commit-tree -p {name} -m 'release-gate: copy' $({tree})")
    };
    scratch.sh(&format!("git update-ref {NOTES} $({})", add_copies(NOTES))).ok();
    scratch.run("verify v1").ok();
    let copied = scratch.sh(&add_copies(FACTS)).ok().stdout;
    scratch.git(&format!("push origin {}:{FACTS}", copied.trim()));
    let emptied = scratch.sh(&format!("git commit-tree -p {} -m gone $(git mktree)", copied.trim())).ok().stdout;
    scratch.try_git(&format!("push origin {}:{FACTS}", emptied.trim())).refuses("drops-records");
}

#[test]
fn only_a_clone_that_lacks_records_is_told_to_fetch_them() {
    let mut criteria = basic_criteria();
    criteria["baseline"] = json!({ "maxNewFailures": 0 });
    let scratch = Scratch::released_under(&criteria);
    scratch.server();
    scratch.publish();
    let clone = scratch.fresh_clone("clone");
    clone.tests("a b");
    clone.run("check").exits(3).says("Run `release-gate sync --fetch`, and check again");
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
fn a_severity_that_holds_a_separator_is_not_split() {
    let scratch = Scratch::folder();
    let limits = json!({ "maxOpen": { "high, data loss": 0, "high": 1 } });
    scratch.criteria(&json!({ "inputs": { "defects": ["bugs.csv"] }, "defects": limits }));
    for (severity, exit_code) in [("high", 0), ("high, data loss", 1)] {
        scratch.write("bugs.csv", format!("id,severity,status\n1,\"{severity}\",open\n"));
        scratch.run("check").exits(exit_code);
    }
}

#[test]
fn a_run_of_no_tests_is_too_few_tests() {
    let scratch = Scratch::folder();
    scratch.criteria(&json!({ "inputs": { "junit": ["reports/*.xml"] }, "tests": { "minCount": 1 } }));
    for (tests, status) in [("a", "met"), ("-a", "not-met")] {
        scratch.tests(tests);
        assert_gate(&scratch.decision(""), "test-count", status);
    }
}

#[test]
fn a_decision_is_inherited_through_twenty_bumps_and_no_more() {
    let mut criteria = basic_criteria();
    criteria["release"] = json!({ "bump": ["VERSION"] });
    let scratch = Scratch::repository();
    scratch.write("VERSION", "1.0.0\n");
    let scratch = scratch.adopt(&criteria);
    scratch.run("check").ok();
    scratch.sh("for n in $(seq 21); do echo 1.0.$n > VERSION; git commit -qam bump; done").ok();
    scratch.run("status HEAD~").ok();
    scratch.run("status").refuses("no-decision");
}

#[test]
fn a_lower_quorum_of_overrides_does_not_lower_that_of_approvals() {
    let mut criteria = basic_criteria();
    criteria["approvals"] = json!({ "required": 2, "overrides": 1, "always": true });
    let scratch = Scratch::repository();
    scratch.add_signer("lead", "approve");
    let scratch = scratch.adopt(&criteria);
    scratch.run("check").exits(3);
    scratch.sign("approve", "qa").ok();
    scratch.run("status").refuses("lacks-approval");
    scratch.sign("approve", "lead").ok();
    scratch.run("status").ok();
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

#[test]
fn a_record_that_two_modules_claim_covers_no_changed_file() {
    let limit = json!({ "changedFiles": { "minLine": 100 } });
    let scratch = Scratch::repository().adopt(&json!({ "inputs": { "coverage": ["cov/*"] }, "coverage": limit }));
    let module = |name: &str| {
        let file = r#"<sourcefile name="B.java"><line nr="1" mi="0" ci="1" mb="0" cb="0"/></sourcefile>"#;
        format!(r#"<group name="{name}"><package name="shop">{file}</package></group>"#)
    };
    scratch.write("shop/B.java", "one\n");
    scratch.commit();
    for (modules, status) in [(module("one"), "met"), (module("one") + &module("two"), "not-met")] {
        scratch.write("cov/jacoco.xml", format!(r#"<report name="all">{modules}</report>"#));
        assert_gate(&scratch.decision("--dry-run --since HEAD~"), "changed-line-coverage", status);
    }
}
