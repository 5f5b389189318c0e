//! Secrets and private work stay out of what is stored, printed and sent.

use serde_json::json;

use crate::support::fixtures::{published, records, synced_clone};
use crate::support::*;

/// Whether any object on the server, reachable or not, holds these words.
fn server_holds(scratch: &Scratch, words: &str) -> bool {
    scratch.sh("git -C ../server.git cat-file --batch-all-objects --batch").ok().stdout.contains(words)
}

fn with_embargoed_fix() -> Scratch {
    let scratch = published();
    scratch.git("checkout -b embargo");
    scratch.write("src/secret_hole.py", "fixed\n");
    scratch.commit();
    scratch.tests("a secret_test");
    scratch.run("check --keep-evidence").ok();
    scratch
}

#[test]
fn the_records_of_a_branch_that_was_never_pushed_stay_at_home() {
    let scratch = with_embargoed_fix();
    scratch.run("sync --raw").ok().says("Held back 1 record");
    scratch.git("checkout main");
    scratch.advance();
    scratch.run("check --keep-evidence").ok();
    scratch.run("sync --raw").ok().says("Pushed").says("Held back 1 record");
    assert!(!server_holds(&scratch, "secret_"));
    assert!(!server_holds(&scratch, &scratch.git("rev-parse embargo")[2..]));

    scratch.git("push origin embargo main");
    scratch.run("sync --raw").ok().says("Pushed").lacks("Held back");
    assert!(server_holds(&scratch, "secret_test"));
    assert_eq!(records(&synced_clone(&scratch, "clone")), records(&scratch));
}

#[test]
fn a_release_tag_or_a_detached_head_lets_them_go() {
    for command in ["release-gate tag v2", "git checkout --detach"] {
        let scratch = with_embargoed_fix();
        scratch.sh(command).ok();
        scratch.run("sync").ok().says("Pushed").lacks("Held back");
    }
}

#[test]
fn a_branch_on_one_remote_is_still_a_secret_to_another() {
    let scratch = with_embargoed_fix();
    scratch.sh("git init --bare ../private.git; git remote add private ../private.git; git push private embargo").ok();
    scratch.run("sync private").ok().lacks("Held back");
    scratch.run("sync").ok().says("Held back 1 record");
    assert!(!server_holds(&scratch, "secret_"));
}

#[test]
fn what_the_remote_has_is_kept_when_its_branch_is_gone() {
    let scratch = with_embargoed_fix();
    scratch.git("push origin embargo");
    scratch.run("sync").ok();
    let commit = scratch.git("rev-parse HEAD");
    scratch.sh("git checkout main; git push origin :embargo").ok();
    scratch.advance();
    scratch.run("check").ok();
    scratch.run("sync").ok().says("Pushed").lacks("Held back");
    assert_eq!(scratch.beside("server.git").note(&commit).len(), 1);
}

#[test]
fn a_refused_push_does_not_print_the_token() {
    let scratch = published();
    let address = "https://ci:s3cret@example.invalid/shop.git";
    // Git rewrites the address to the scratch server, so nothing leaves this machine.
    scratch.git(&format!("config url.{}.insteadOf {address}", scratch.home.join("server.git").display()));
    scratch.write("../server.git/hooks/pre-receive", format!("#!/bin/sh\necho no access to {address}\nexit 1\n"));
    scratch.sh("chmod +x ../server.git/hooks/pre-receive").ok();
    scratch.run("check").ok();
    scratch
        .run(&format!("sync {address}"))
        .exits(2)
        .says("https://example.invalid/shop.git did not take")
        .lacks("s3cret");
}

/// Every object of the repository, records and facts among them.
fn all_objects(scratch: &Scratch) -> Output {
    scratch.sh("git cat-file --batch-all-objects --batch").ok()
}

fn case(class: &str, name: &str, child: &str) -> String {
    format!("<testcase classname='{class}' name='{name}'>{child}</testcase>")
}

#[test]
fn no_path_of_the_machine_is_stored_and_the_names_replay() {
    let mut criteria = basic_criteria();
    criteria["tests"]["criticalSuites"] = serde_json::json!({ "suites": ["src/a.py"] });
    let scratch = Scratch::repository().adopt(&criteria);
    let (top, home) = (scratch.dir.display(), scratch.home.display().to_string());
    let cases = case(&format!("{top}/src/a.py"), &format!("reads {top}/out/in.csv"), "");
    scratch.write("reports/junit.xml", format!("<testsuite name='{top}/src'>{cases}</testsuite>"));
    scratch.run("check").ok();
    all_objects(&scratch).says("reads .../in.csv").lacks(&home);
    scratch.commit();
    scratch.run("check --keep-evidence").ok();
    scratch.run("verify HEAD").ok().says("original");
}

#[test]
fn parameters_are_shown_and_matched_but_not_stored() {
    let mut criteria = basic_criteria();
    criteria["tests"]["accepted"] = serde_json::json!([
        { "test": "C > login[guest-*]", "ticket": "T-1", "reason": "Known" },
        { "test": "C > pay[0]", "ticket": "T-2", "reason": "Known" },
    ]);
    criteria["baseline"] = serde_json::json!({ "noVanishedFailures": true });
    let scratch = Scratch::repository().adopt(&criteria);
    scratch.tests("login[root-hunter1] !login[guest-hunter2] !pay[0] !login[admin-hunter3]");
    scratch.run("check").exits(1).says("- C > login[admin-hunter3]").lacks("- C > login[guest");
    scratch.advance();
    scratch.tests("login[root-hunter1] !login[guest-hunter2]");
    scratch.run("check").exits(1).says("1 vanished failure");
    scratch.advance();
    scratch.tests("login[root-hunter1] !login[guest-hunter2] login[admin-hunter3]");
    scratch.release("v1");
    scratch.run("verify v1").ok();
    all_objects(&scratch).says("login[#").lacks("hunter");
}

#[test]
fn a_baseline_with_whole_names_still_matches() {
    let scratch = crate::records::stored_data::stored("format-1-parameters", "");
    scratch.write(".git/info/exclude", "reports/\n");
    scratch.commit();
    let report = |login: &str, pay: &str| {
        let cases = [
            case("C", "login[admin-hunter2]", login),
            case("C", "pay(1)", pay),
            case("C", "reads /home/other/shop/in.csv", ""),
            case("/home/other/shop/src/a.py", "loads", ""),
        ];
        scratch.write("reports/junit.xml", format!("<testsuite>{}</testsuite>", cases.concat()));
        scratch.decision("--dry-run")
    };
    assert_eq!(report("<failure/>", "")["verdict"], "go");
    assert_gate(&report("", "<failure/>"), "new-failures", "not-met");
    assert_gate(&report("", "<skipped/>"), "vanished-failures", "not-met");
}

#[test]
fn a_parse_error_quotes_no_value() {
    let scratch = Scratch::folder();
    for report in [
        r#"{ "runs": [{ "results": [{ "ruleIndex": "hunter2" }] }] }"#,
        r#"{ "runs": [{ "results": "hunter2" }] }"#,
        "<testsuite><testcase name='a'></hunter2></testsuite>",
        "<coverage><class filename='a'><line number='hunter2' hits='1'/></class></coverage>",
        "id,hunter2,status\n",
        "SF:a\nDA:hunter2\n",
    ] {
        scratch.write("report", report);
        scratch.run("evidence report").exits(1).lacks("hunter2");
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
