//! Evidence that looks better than the code is, each beside the honest thing that looks like it.

use std::time::Duration;

use serde_json::{Value, json};

use crate::support::*;

/// The reflog counts in seconds, and a commit's file is allowed one more.
fn two_seconds() {
    std::thread::sleep(Duration::from_millis(2100));
}

fn assert_current(scratch: &Scratch, arguments: &str, status: &str) {
    assert_gate(&scratch.decision(&format!("--dry-run {arguments}")), "evidence-current", status);
}

/// What one gate makes of these files, outside git.
fn judged(criteria: Value, files: &[(&str, &str)], gate_id: &str) -> Value {
    let scratch = Scratch::folder();
    scratch.criteria(&criteria);
    files.iter().for_each(|(path, text)| scratch.write(path, text));
    gate(&scratch.decision(""), gate_id)["status"].clone()
}

#[test]
fn no_trick_with_times_hides_an_edit_after_the_tests() {
    for edit in [
        "cp -p reports/older.py src/a.py; git commit -am later",
        "echo broken >> src/a.py; GIT_COMMITTER_DATE='2020-01-01T00:00:00Z' git commit -am later",
    ] {
        let scratch = Scratch::adopted();
        scratch.write("reports/older.py", "broken\n");
        scratch.set_age("reports/older.py", 5);
        scratch.tests("a b");
        assert_current(&scratch, "", "met");
        two_seconds();
        scratch.sh(edit).ok();
        assert_current(&scratch, "", "not-met");
    }
    let scratch = Scratch::adopted();
    scratch.set_age("reports/junit.xml", -1);
    scratch.run("check --dry-run").exits(3).says("in the future");
}

#[test]
fn a_fix_in_a_submodule_that_was_tested_and_discarded_is_stale() {
    let scratch = Scratch::adopted();
    scratch
        .sh("git init lib; cd lib; echo bug > a; git add a; git commit -m a; cd ..; git add lib; git commit -m lib")
        .ok();
    scratch.tests("a b");
    assert_current(&scratch, "", "met");
    scratch.write("lib/a", "fix\n");
    scratch.tests("a b");
    std::thread::sleep(Duration::from_millis(50));
    scratch.git("-C lib checkout a");
    assert_current(&scratch, "", "not-met");
}

#[test]
fn what_run_saw_counts_before_any_time() {
    let scratch = Scratch::adopted();
    scratch.write("reports/fresh.txt", junit("a b c"));
    let run = "run -- cp reports/fresh.txt reports/junit.xml";
    scratch.sh("cp src/a.py reports/a.py; echo fix >> src/a.py; echo new > src/new.py").ok();
    scratch.run(run).ok();
    scratch.commit();
    scratch.set_age("reports/junit.xml", -1);
    assert_current(&scratch, "", "met");

    scratch.sh("cp src/a.py reports/a.py; echo more >> src/a.py").ok();
    scratch.run(run).ok();
    scratch.sh("cp -p reports/a.py src/a.py; touch reports/junit.xml").ok();
    scratch.run("check --dry-run").exits(3).says("saw it written with another src/a.py");
    scratch.run(run).ok();
    assert_current(&scratch, "", "met");
}

#[test]
fn a_build_from_other_code_is_stale() {
    let scratch = Scratch::adopted();
    scratch.write("reports/app.bin", "old");
    two_seconds();
    scratch.sh("echo more >> src/a.py; git commit -am more").ok();
    scratch.tests("a b");
    scratch.run("check --artifact reports/app.bin").exits(3).says("app.bin: it was built before this code");
    scratch.write("reports/app.bin", "new");
    scratch.run("check --artifact reports/app.bin").ok();
}

#[test]
fn a_flag_may_move_a_suite_and_may_not_drop_one() {
    let mut criteria = basic_criteria();
    criteria["inputs"] = json!({ "junit": ["reports/unit/*.xml", "reports/e2e/*.xml"], "defects": ["bugs.csv"] });
    criteria["defects"] = json!({ "maxOpenTotal": 0 });
    let scratch = Scratch::repository();
    scratch.write("bugs.csv", "Key,Severity,Status\nA-1,low,done\n");
    let scratch = scratch.adopt(&criteria);
    scratch.write("reports/dl/unit/a.xml", junit("a"));
    scratch.run("check --junit reports/dl").exits(3).says("reports/e2e/*.xml (junit) matches no file");
    scratch.write("reports/dl/e2e/a.xml", junit("b"));
    scratch.run("check --junit reports/dl").ok();

    scratch.write("reports/root/bugs.csv", scratch.read("bugs.csv"));
    scratch.write("bugs.csv", "Key,Severity,Status\nA-1,blocker,open\n");
    scratch.commit();
    let arguments = "--junit reports/dl --evidence-root reports/root";
    assert_gate(&scratch.decision(&format!("--dry-run {arguments}")), "open-defects:total", "met");
    assert_gate(&scratch.decision(arguments), "open-defects:total", "not-met");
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
fn a_slip_in_the_criteria_is_named() {
    let risk = |path: &str| json!([{ "id": "pay", "paths": [path], "tests": ["*"] }]);
    for (key, slip, meant, words) in [
        ("tests.minPassRate", json!(0.98), json!(98), "is in percent"),
        ("tests.maxFlaky", json!(null), json!(0), "is null"),
        ("risks", risk("scr/**"), risk("gone/**"), "scr/**, which matches no file"),
        ("evidence.triggers.junit", json!(["scr"]), json!(["src"]), "`evidence.triggers.junit.0`"),
    ] {
        let scratch = Scratch::adopted();
        scratch.sh("mkdir gone; echo a > gone/a; git add gone; git commit -m a; git rm -r gone; git commit -m b").ok();
        scratch.set(key, slip);
        scratch.run("check --dry-run").exits(2).says("criteria.json:").says(words);
        scratch.set(key, meant);
        scratch.run("check --dry-run --fail-on never").ok();
    }
}

#[test]
fn a_list_of_changes_must_be_paths() {
    let scratch = Scratch::adopted();
    scratch.write("reports/a b.txt", "");
    for (list, code) in
        [(" M src/a.py\n", 2), ("[\"src/a.py\"]", 2), ("fatal: bad revision\n", 2), ("reports/a b.txt\n", 0)]
    {
        scratch.write("reports/list", list);
        let output = scratch.run("check --changed reports/list").exits(code);
        assert_eq!(output.text().contains("reports/list:1: not a list of paths"), code == 2);
    }
}

#[test]
fn an_export_is_read_as_it_was_meant() {
    let criteria = json!({ "inputs": { "defects": ["reports/d.csv"] }, "defects": { "maxOpen": { "blocker": 0 } } });
    let export = |rows: &str| format!("Issue key,Priority,Status,Custom field (Severity)\n{rows}");
    for (rows, status) in [("A-1,Low,Open,Blocker\n", "not-met"), ("A-1,Low,Open,Low\nTotal: 1\n", "met")] {
        assert_eq!(judged(criteria.clone(), &[("reports/d.csv", &export(rows))], "open-defects:blocker"), status);
    }
    for (then, code) in [("A-1,Low,Open,Low\n", 3), ("A-1,Low,Done,Low\n", 0)] {
        let scratch = Scratch::repository().adopt(&criteria);
        scratch.write("reports/d.csv", export(then));
        scratch.release("v1");
        scratch.advance();
        scratch.write("reports/d.csv", export(""));
        assert_eq!(scratch.run("check").exits(code).text().contains("only its header"), code == 3);
    }
}

#[test]
fn a_benchmark_that_measured_nothing_or_logged_is_not_fast() {
    let metric = |more: Value| {
        let mut metric = json!({ "id": "m", "file": "m", "max": 500 });
        metric.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        json!({ "metrics": [metric] })
    };
    let (k6, p95) = (sample("k6-no-samples.json"), json!({ "series": "http_req_duration p(95)" }));
    let listed = r#"{"metadata":{"k6_version":"1.7.1"},"results":{"metrics":[
        {"contains":"time","name":"http_req_duration","type":"trend","values":{"avg":80,"p(95)":140}}]}}"#;
    let (go, google) = (sample("go-benchmark-logging.txt"), sample("google-benchmark-nan.json"));
    let logged = "      10\t   1073905 ns/op\n";
    for (keys, text, status) in [
        (p95.clone(), &*k6, "not-checked"),
        (json!({ "select": "$.metrics.http_req_duration['p(95)']" }), &k6, "not-checked"),
        (json!({ "series": "http_req_failed rate" }), &k6, "not-checked"),
        (json!({ "series": "iteration_duration p(95)" }), &k6, "met"),
        (p95, listed, "met"),
        (json!({}), &go, "not-met"),
        (json!({ "max": 2_000_000 }), &go, "met"),
        (json!({}), &go.replace(logged, ""), "not-checked"),
        (json!({}), &google, "met"),
    ] {
        assert_eq!(judged(metric(keys), &[("m", text)], "metric:m"), status, "{text}");
    }
}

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

#[test]
fn trivy_s_unknown_is_unscored_and_its_fixed_version_is_not_the_installed_one() {
    let inputs = json!({ "findings": ["s"], "vex": ["v"] });
    let criteria = json!({ "inputs": inputs, "findings": { "max": { "critical": 0, "high": 0 } } });
    let vex = |cartlib: &str, paylib: &str| {
        let statement = |id: &str, package: String| {
            json!({ "vulnerability": { "name": id }, "products": [{ "@id": package }],
                    "status": "not_affected", "justification": "vulnerable_code_not_present" })
        };
        let statements = [
            statement("CVE-2099-0001", format!("pkg:pypi/cartlib@{cartlib}")),
            statement("CVE-2099-0002", format!("pkg:pypi/paylib@{paylib}")),
        ];
        json!({ "@context": "https://openvex.dev/ns/v0.2.0", "timestamp": "2026-01-01T00:00:00Z", "statements": statements })
    };
    for (cartlib, paylib, status) in
        [("1.0.0", "3.1.0", "met"), ("2.0.0", "3.1.0", "not-met"), ("1.0.0", "9", "not-checked")]
    {
        let files = [("s", &*sample("trivy.sarif")), ("v", &vex(cartlib, paylib).to_string())];
        assert_eq!(judged(criteria.clone(), &files, "findings:high"), status, "{cartlib} {paylib}");
    }
}

#[test]
fn no_secret_in_a_name_or_a_path_is_stored() {
    let scratch = Scratch::adopted();
    scratch.set("inputs.coverage", json!(["reports/c.info"]));
    scratch.set("metrics", json!([{ "id": "m", "file": "reports/m.json", "select": "$.*", "max": 5 }]));
    scratch.commit();
    scratch
        .write("reports/junit.xml", junit("URL ghp_hunter2A1b2C3d4E5f6G7h8").replace("URL", "pg://app:hunter2@db/x"));
    scratch.write("reports/c.info", lcov("webpack:///home/hunter2/a.js", "1") + &lcov("../../home/hunter2/b.js", "1"));
    scratch.write("reports/m.json", r#"{ "https://app:hunter2@example.com/a": 1 }"#);
    scratch.run("check").ok();
    let stored = scratch.stored();
    assert!(stored.contains("@db/x") && !stored.contains("hunter2"), "{stored}");
}
