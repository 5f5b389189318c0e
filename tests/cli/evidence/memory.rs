//! Input that is under every stated limit of size is judged, or refused clearly, in 1 GB.

use crate::support::*;

fn check_in_one_gigabyte(scratch: &Scratch) -> Output {
    scratch.sh("ulimit -v 1000000; release-gate check")
}

#[test]
#[ignore = "slow"]
fn long_names_around_many_tests_count_towards_the_limit() {
    let scratch = Scratch::released();
    for (name_length, tests) in [(60_000, 30_000), (300, 290_000)] {
        let cases: String =
            (0..tests).map(|number| format!("<testcase name=\"t{number}\"><failure/></testcase>")).collect();
        scratch
            .write("reports/junit.xml", format!("<testsuite name=\"{}\">{cases}</testsuite>", "s".repeat(name_length)));
        check_in_one_gigabyte(&scratch).exits(3).says("more than the limit of 256 MiB");
    }
}

#[test]
#[ignore = "slow"]
fn one_huge_message_of_a_scanner_is_refused() {
    let scratch = Scratch::released();
    scratch.set("inputs.findings", serde_json::json!(["reports/scan.sarif"]));
    scratch.set("findings.maxNew.error", 0.into());
    scratch.advance();
    let start = r#"{"version":"2.1.0","runs":[{"tool":{"driver":{"name":"s"}},"results":[{"message":{"text":""#;
    scratch.write("reports/scan.sarif", [start, &"m".repeat(300_000_000), "\"}}]}]}"].concat());
    check_in_one_gigabyte(&scratch).exits(3).says("one text is longer than the limit of 64 MiB");
}

#[test]
#[ignore = "slow"]
fn junk_that_many_commits_of_the_ledger_share_is_kept_once() {
    let scratch = Scratch::released();
    scratch.write("../entry", scratch.entry_file(LEDGER, "entry") + &" ".repeat(20_000_000));
    let script = format!(
        "tree=$(printf '100644 blob %s\\tentry\\n' $(git hash-object -w ../entry) | git mktree); tip=$(git rev-parse {LEDGER})
         for number in $(seq 100); do tip=$(git commit-tree -m junk -p $tip $tree); done; git update-ref {LEDGER} $tip"
    );
    scratch.sh(&script).ok();
    scratch.sh("ulimit -v 1000000; release-gate verify v1").ok();
}
