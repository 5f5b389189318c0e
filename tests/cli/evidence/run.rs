//! `run`, and the reports that it writes for commands and scripts.

use serde_json::json;

use crate::support::*;

fn tests_in(scratch: &Scratch) -> serde_json::Value {
    scratch.run("evidence --format json out/run.xml").json()["summary"]["tests"].clone()
}

#[test]
fn a_folder_of_scripts() {
    let scratch = Scratch::folder();
    for (name, script) in [
        ("a fails", "printf partial; exit 3"),
        ("b", "[[ -n $BASH_VERSION ]]"),
        ("c", "true"),
        ("d", "touch ran"),
        ("e", "touch ran"),
    ] {
        scratch.write(&format!("smoke/{name}.sh"), script);
    }
    scratch.write("smoke/quarantine.txt", "\u{feff}# Known\r\nd.sh\r\n\r\n e # T-1\r\ngone.sh\r\n");
    let output = scratch.run("run smoke --output out/run.xml").exits(1).says("gone.sh, which is not there");
    assert_eq!(output.stdout, "passed=2 failed=1 skipped=2\n");
    assert_eq!(tests_in(&scratch), json!({ "total": 5, "passed": 2, "failed": 1, "skipped": 2, "flaky": 0 }));
    assert_eq!(scratch.sh("ls smoke | wc -l; ls").stdout.split_whitespace().collect::<Vec<_>>(), ["6", "out", "smoke"]);
}

#[test]
fn an_empty_folder_exits_0_and_cannot_give_a_go() {
    let scratch = Scratch::folder();
    scratch.criteria(&basic_criteria());
    scratch.sh("mkdir empty").ok();
    assert_eq!(scratch.run("run empty --output reports/run.xml").ok().stdout, "passed=0 failed=0 skipped=0\n");
    scratch.run("check").exits(3).says("holds no test");
    scratch.run("run missing").exits(2).says("missing");
}

#[test]
fn a_command_s_exit_status_catches_a_clean_report_of_a_failed_run() {
    let scratch = Scratch::folder();
    scratch.criteria(&basic_criteria());
    scratch.tests("a");
    for (command, code) in [("true", 0), ("false", 1), ("no-such-program", 1)] {
        scratch.run(&format!("run --name audit --output reports/run.xml -- {command}")).exits(code);
        scratch.run("check").exits(code);
    }
    assert_eq!(scratch.run("run -- echo own output").ok().stdout, "own output\n");
}

#[test]
fn attempts_are_a_hard_bound_and_a_late_pass_is_flaky() {
    let scratch = Scratch::folder();
    scratch.write("smoke/third.sh", "echo >> tries; [ $(wc -l < tries) -ge 3 ]");
    scratch.run("run smoke --attempts 2 --output out/run.xml").exits(1);
    assert_eq!((scratch.read("tries").len(), &tests_in(&scratch)["failed"]), (2, &json!(1)));
    scratch.remove("tries");
    scratch.run("run smoke --attempts 9 --output out/run.xml").ok().says("passed=1 failed=0");
    assert_eq!((scratch.read("tries").len(), &tests_in(&scratch)["flaky"]), (3, &json!(1)));
    scratch.run("run smoke --attempts 0").exits(2);
}

#[test]
fn a_timeout_ends_a_test_with_its_children() {
    let scratch = Scratch::folder();
    // A child that lived on would hold our pipe open, and this test would not end.
    scratch.write("smoke/hang.sh", "trap '' TERM; sleep 100000 & sleep 100000");
    scratch.run("run smoke --timeout 0.3").exits(1).says("FAILED: hang.sh (timed out)");
    scratch.run("run --timeout 5m -- true").ok();
}

#[test]
fn the_signing_key_is_not_passed_on() {
    let scratch = Scratch::folder();
    Output::of(scratch.gate("run -- env").env("RELEASE_GATE_KEY", "hunter2").env("OTHER", "kept"))
        .ok()
        .says("kept")
        .lacks("hunter2");
}

/// Runs a shell command under `run`, with a pass rate that one more failure would still meet.
fn wrapped(options: &str, script: &str) -> Scratch {
    let scratch = Scratch::folder();
    scratch.criteria(&serde_json::json!({
        "inputs": { "junit": ["reports/*.xml"] },
        "tests": { "minPassRate": 98, "accepted": [{ "test": "C > known", "ticket": "T-1", "reason": "Known" }] },
    }));
    scratch.write("green", junit(&many(100)));
    scratch.write("red", junit(&format!("!known {}", many(100))));
    scratch.write("reports/earlier.xml", junit("!known a"));
    Output::of(scratch.gate(&format!("run --name unit --output reports/run.xml {options} -- sh -c")).arg(script));
    scratch
}

#[test]
fn a_failure_that_the_command_s_reports_explain_adds_nothing() {
    for (script, code, words) in [
        ("cp green reports/a.xml", 0, "101 passed, 1 failed"),
        ("cp red reports/a.xml; exit 1", 0, "101 passed, 2 failed"),
        ("cp green reports/a.xml; exit 1", 3, "reports/run.xml: the command failed, yet the reports"),
        ("true", 0, "2 passed, 1 failed"),
        ("exit 1", 1, "- unit > unit"),
    ] {
        let scratch = wrapped("", script);
        scratch.run("check").exits(code).says(words);
        // As after a trip through an artifact store.
        scratch.sh("touch reports/*").ok();
        scratch.run("check").exits(code).says(words);
    }
}

#[test]
fn reports_that_the_criteria_do_not_name_are_told_by_their_times() {
    wrapped("", "cp red a.xml; exit 1").run("check --junit reports --junit a.xml").ok();
    wrapped("", "cp green a.xml; exit 1").run("check --junit reports --junit a.xml").exits(3).says("yet the reports");
}

#[test]
fn a_signal_or_a_timeout_is_always_a_broken_run() {
    for (options, script, words) in [
        ("", "cp red reports/a.xml; kill -9 $$", "ended by a signal"),
        ("", "cp red reports/a.xml; exit 137", "ended by a signal"),
        ("--timeout 0.5", "cp red reports/a.xml; sleep 60", "timed out"),
    ] {
        wrapped(options, script).run("check").exits(3).says(words);
    }
    let scratch = wrapped("", "kill -9 $$");
    scratch.tests(&many(100));
    scratch.run("check").exits(3).says("ended by a signal");
}

#[test]
fn a_risk_can_still_name_the_command() {
    for (script, code) in [("cp green reports/a.xml", 0), ("cp red reports/a.xml; exit 1", 1)] {
        let scratch = wrapped("", script);
        scratch.set("risks", serde_json::json!([{ "id": "all", "always": true, "tests": ["unit"] }]));
        scratch.run("check --explain").exits(code).says("risk:all");
    }
}

#[test]
fn findings_explain_a_scanner_s_exit_code_only_if_they_are_judged() {
    let scratch = wrapped("", "true");
    scratch.set("inputs.findings", serde_json::json!(["reports/*.sarif"]));
    scratch.write("scan", r#"{ "runs": [{ "results": [{ "level": "warning" }] }] }"#);
    Output::of(scratch.gate("run --output reports/run.xml -- sh -c").arg("cp scan reports/a.sarif; exit 1")).exits(1);
    scratch.run("check").exits(3).says("yet the reports");
    scratch.set("findings.max.error", serde_json::json!(0));
    scratch.run("check").ok();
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
