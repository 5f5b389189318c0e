//! Audits and logs by date, and as CSV.

use std::collections::BTreeMap;

use serde_json::json;

use crate::support::*;

fn rows(output: &Output) -> Vec<BTreeMap<String, String>> {
    csv::Reader::from_reader(output.stdout.as_bytes()).deserialize().map(Result::unwrap).collect()
}

/// v1 was decided in the last second of March 2020, and v2 today.
fn two_releases() -> Scratch {
    let scratch = Scratch::adopted();
    scratch.run("check").ok();
    let dated = |record: &mut serde_json::Value| record["predicate"]["time"] = json!("2020-03-31T23:59:59Z");
    scratch.set_note("HEAD", &[scratch.forge(&scratch.note("HEAD")[0], "ci", dated)]);
    scratch.run("tag v1").ok();
    let entry = scratch.git(&format!("rev-parse {LEDGER}"));
    scratch.git(&format!("update-ref {LEDGER} {LEDGER}~"));
    scratch.forge_entry(&entry, "ci", &[], |entry| entry["time"] = json!("2020-03-31T23:59:59Z"));
    scratch.sh("git commit --allow-empty -m x --author '=cmd|x <ann@example.com>'").ok();
    scratch.tests("!a");
    scratch.run("check").exits(1);
    let reason = "@SUM(A1), or \"so\";=1+1\n+2";
    Output::of(scratch.gate(&format!("override --key {}", scratch.key("qa"))).args(["--reason", reason])).ok();
    scratch.run("tag v2").ok();
    scratch
}

#[test]
fn an_audit_has_a_row_for_each_release_and_no_formula() {
    let scratch = two_releases();
    let audit = rows(&scratch.run("verify --all --format csv").ok());
    let cells = |row: usize, names: [&str; 3]| names.map(|name| audit[row][name].clone());
    assert_eq!(audit.len(), 2);
    assert_eq!(cells(0, ["date", "commit", "verdict"]), ["2020-03-31", &scratch.git("rev-parse v1^{}"), "go"]);
    assert_eq!(cells(1, ["verdict", "signer", "sign-offs"]), ["no-go, released by override", "ci", "overridden by qa"]);
    assert_eq!(audit[1]["authors"], "'=cmd|x <ann@example.com> | Dev <dev@example.com>");
    assert_eq!(audit[1]["reasons"], "'@SUM(A1), or \"so\";'=1+1\\n+2");
    let log = rows(&scratch.run("log --format csv").ok());
    assert_eq!(log.iter().map(|row| &row["type"]).collect::<Vec<_>>(), ["override", "decision", "decision"]);
    assert!(log[0]["what"].ends_with(";'=1+1\\n+2"));
}

#[test]
fn a_period_is_whole_days_and_hides_no_failure() {
    let scratch = two_releases();
    let tags = |options: &str, code| -> Vec<String> {
        let output = scratch.run(&format!("verify --all --format csv {options}")).exits(code);
        rows(&output).into_iter().map(|row| row["tag"].clone()).collect()
    };
    assert_eq!(tags("--from 2020-03-31 --to 2020/3/31", 0), ["v1"]);
    assert_eq!(tags("--from 2020-04-01", 0), ["v2"]);
    assert!(tags("--to 2020-03-30", 0).is_empty());
    assert_eq!(rows(&scratch.run("log --to 2020-12-31 --format csv").ok()).len(), 1);
    scratch.run("log --to 2019-12-31").ok().says("no trusted records up to 2019-12-31");
    scratch.run("log --format html --from 2021-01-01").ok().says("<strong>v2").lacks("<strong>v1");

    scratch.advance();
    scratch.git("tag v3");
    assert_eq!(tags("--to 2020-12-31", 1), ["v1", "v3"]);
    scratch.run("verify --all --from 03/04/2020").exits(2).says("with the year first");
    scratch.run("verify --all --from 2021-01-01 --to 2020-01-01").exits(2).says("is after --to");
    scratch.run("verify v1 --from 2020-01-01").exits(2).says("Add --all");
}

#[test]
fn a_period_with_no_release_is_a_good_answer_unless_the_clone_has_none_at_all() {
    let scratch = Scratch::released();
    scratch.run("verify --all --to 2020-01-01").ok().says("There was no release");
    scratch.server();
    scratch.publish();
    scratch.fresh_clone("unsynced").run("verify --all --to 2020-01-01").exits(1).says("sync --fetch");
    Scratch::adopted().run("verify --all --to 2020-01-01").exits(1).says("no release tag");
}
