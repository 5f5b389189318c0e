//! Bad input gets its cause and its cure, and never a go.

use std::process::Stdio;

use serde_json::json;

use crate::evidence::readers::assert_problem;
use crate::support::*;

#[test]
fn broken_reports_never_give_a_go_or_harm_the_note() {
    let scratch = Scratch::adopted();
    let whole = junit("a b");
    for (report, words) in [
        ("", "the file is empty"),
        (&whole[..whole.len() - 14], "junit.xml:4: cut short"),
        ("<testsuites/>", "holds no test"),
        ("PASS", "not a report"),
    ] {
        scratch.write("reports/junit.xml", report);
        scratch.run("check").exits(3).says(words);
        scratch.run("status").exits(3);
    }
    scratch.tests("a b");
    scratch.release("v1");
    scratch.run("verify v1").ok();
    assert_eq!(scratch.note("HEAD").len(), 5);
}

#[test]
fn an_unclosed_quote_does_not_swallow_a_blocker() {
    let scratch = Scratch::folder();
    scratch.criteria(&json!({ "defects": { "maxOpen": { "blocker": 0 } } }));
    scratch.write(
        "a.csv",
        "id,severity,status,title\r\n1,low,open,fine\r\n2,low,open,\"oops\r\n3,blocker,open,hidden\r\n",
    );
    scratch.run("check --defects a.csv").exits(3).says("a.csv:3: a quote in this row is never closed");
}

#[test]
fn a_report_under_the_wrong_pattern_is_named_unless_another_pattern_takes_it() {
    let scratch = Scratch::folder();
    scratch.criteria(&basic_criteria());
    scratch.tests("a");
    scratch
        .write("reports/coverage.xml", "<coverage><class filename='a'><line number='1' hits='1'/></class></coverage>");
    scratch.run("check").exits(3).says("coverage.xml: this is a cobertura report").says("inputs.coverage");
    scratch.set("inputs.coverage", json!(["reports/coverage.xml"]));
    scratch.run("check").ok();
}

#[test]
fn links_pipes_and_devices_are_named_and_not_read() {
    let scratch = Scratch::folder();
    scratch.criteria(&json!({ "inputs": { "junit": ["reports/**/*.xml"] }, "tests": { "minPassRate": 100 } }));
    scratch.tests("a");
    scratch.write("elsewhere/notes.txt", "no report");
    scratch.sh("ln -s . reports/loop; ln -s ../elsewhere reports/out").ok();
    scratch.run("check").ok();
    scratch.write("elsewhere/b.xml", junit("!b"));
    scratch.run("check").exits(3).says("reports/out: is a link").lacks("reports/loop");
    scratch.run("check --junit reports").exits(3).says("reports/out: is a link");
    scratch.sh("ln -s ../elsewhere/b.xml reports/link.xml; mkfifo reports/pipe.xml").ok();
    scratch
        .run("check")
        .exits(3)
        .says("link.xml: is a link")
        .says("pipe.xml: is a link, a pipe or a device")
        .lacks("C > b");
    scratch.run("check --junit /dev/zero").exits(3).says("a device");
}

#[test]
fn input_past_a_limit_is_refused() {
    assert_problem(format!("<testsuites>{}", "<testsuite>".repeat(300)), "deeper than the limit of 256");
    assert_problem(junit(&"x".repeat(70_000)), "limit of 64 KiB");
    assert_problem(
        format!("{{\"runs\":[{{\"results\":[{{\"rule\":{}", "{\"toolComponent\":".repeat(1000)),
        "not a valid JSON report",
    );
    assert_problem(format!("id,severity,status\n{}\n", ",".repeat(200_000)), "limit of 100,000 cells");
    assert_problem(format!("{{\"runs\":[{}{{}}]}}", "{},".repeat(200_000)), "limit of 200000 entries");
    assert_problem(format!("{{\"tool\":\"heal-ci\",\"items\":[{}0]}}", "{},".repeat(600_000)), "limit of 256 MiB");
    let scratch = Scratch::folder();
    std::fs::File::create(scratch.dir.join("huge.xml")).unwrap().set_len(5 << 30).unwrap();
    scratch.run("evidence huge.xml").exits(1).says("limit of 4 GiB");
}

#[test]
fn an_unknown_since_and_a_folder_outside_git_name_their_cures() {
    let scratch = Scratch::adopted();
    scratch.run("check --since v9").exits(2).says("`v9` names no commit").says("git fetch --tags");
    Scratch::folder().run("verify").exits(2).says("not in a git repository");
}

#[test]
#[ignore = "slow"]
fn reports_that_are_too_large_together_get_no_verdict() {
    let scratch = Scratch::adopted();
    let report = junit(&"!a ".repeat(120_000));
    (0..3).for_each(|shard| scratch.write(&format!("reports/{shard}.xml"), &report));
    scratch.run("check --dry-run").exits(2).says("the reports hold more than the limit of 256 MiB");
    scratch.remove("reports/2.xml");
    scratch.run("check --dry-run").exits(1).says("(2 of 240002)");
}

#[test]
#[ignore = "slow"]
fn the_runs_of_one_sarif_file_share_their_limits() {
    let file = |runs: usize, run: &str| format!("{{\"runs\":[{}]}}", vec![run; runs].join(","));
    let rules = format!(r#"{{"results":[],"tool":{{"driver":{{"rules":[{}{{}}]}}}}}}"#, "{},".repeat(170_000));
    let results = format!(r#"{{"results":[{}{{}}]}}"#, "{},".repeat(90_000));
    let scratch = Scratch::folder();
    let findings = serde_json::json!({ "maxNew": { "error": 0 } });
    scratch.criteria(&serde_json::json!({ "inputs": { "findings": ["scan.sarif"] }, "findings": findings }));
    for (run, cause) in [(rules, "limit of 500000 rules"), (results, "the limit is 250,000")] {
        scratch.write("scan.sarif", file(2, &run));
        assert_gate(&scratch.decision(""), "evidence-complete", "met");
        scratch.write("scan.sarif", file(3, &run));
        scratch.run("check").exits(3).says(cause);
    }
}

#[test]
fn a_report_that_grows_while_it_is_read_is_a_problem() {
    use std::io::Write;
    let scratch = Scratch::adopted();
    scratch.tests(&many(50_000));
    let mut report = std::fs::File::options().append(true).open(scratch.dir.join("reports/junit.xml")).unwrap();
    // It is a whole, passing report at every moment, so a go is right unless it changed under the reader.
    let noticed = (0..50).any(|_| {
        let mut child = scratch.gate("check --dry-run").stdout(Stdio::piped()).spawn().unwrap();
        while child.try_wait().unwrap().is_none() {
            report.write_all(b" ").unwrap();
        }
        let output = Output::from(child.wait_with_output().unwrap());
        output.code != 0 && output.exits(3).stdout.contains("changed while it was read")
    });
    assert!(noticed);
}
