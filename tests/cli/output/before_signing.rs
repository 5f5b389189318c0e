//! What a person sees before signing.

use serde_json::json;

use crate::support::*;

/// A clone that has the records of a no-go, and none of its reports.
fn reviewer_s_clone() -> Scratch {
    let mut criteria = basic_criteria();
    criteria["inputs"]["defects"] = json!(["reports/*.csv"]);
    criteria["inputs"]["findings"] = json!(["reports/*.sarif"]);
    let scratch = Scratch::repository().adopt(&criteria);
    let write_reports = |tests| {
        scratch.tests(tests);
        scratch.write("reports/bugs.csv", "id,severity,status\nSHOP-1,minor,open\nSHOP-2,blocker,closed\n");
        let results = json!([{ "level": "warning", "message": { "text": "secret" } }]);
        let run = json!({ "tool": { "driver": { "name": "lint" } }, "results": results });
        scratch.write("reports/lint.sarif", json!({ "version": "2.1.0", "runs": [run] }).to_string());
    };
    write_reports("a");
    scratch.release("v1");
    scratch.write("src/cart.py", "new\n");
    scratch.sh("git add --all; git commit -m 'Add the cart' --author 'Ann <ann@example.com>'").ok();
    write_reports("a !broken ~shaky");
    scratch.run("check").exits(1);
    scratch.server();
    scratch.publish();
    let clone = scratch.fresh_clone("reviewer");
    clone.run("sync --fetch").ok();
    clone
}

#[track_caller]
fn assert_names_what_is_wrong(output: Output) -> Output {
    let output = output.says("Failing tests\n  - C > broken").says("Flaky tests\n  - C > shaky");
    output.says("SHOP-1 (minor, open)").lacks("SHOP-2").says("reports/lint.sarif: 1 finding (warning)")
}

#[test]
fn status_names_what_is_wrong_and_explains_what_changed() {
    let clone = reviewer_s_clone();
    assert_names_what_is_wrong(clone.run("status").exits(1)).lacks("src/cart.py");
    clone.run("status --explain").exits(1).says("Ann     Add the cart").says("Changed files\n  - src/cart.py");
    let status = clone.run("status --explain --format json").json();
    assert_eq!(status["concerns"]["failingTests"], json!(["C > broken"]));
    assert_eq!(status["changes"]["files"], json!(["src/cart.py"]));
}

#[test]
fn a_dry_run_needs_no_key_and_signs_nothing() {
    let clone = reviewer_s_clone();
    let note = clone.note("HEAD");
    assert_names_what_is_wrong(clone.run("override --dry-run").ok()).says("src/cart.py").says("nothing was signed");
    clone.sign("override --dry-run", "qa").ok();
    clone.run("approve --dry-run").refuses("not-approvable");
    assert_eq!(clone.note("HEAD"), note);
    assert_names_what_is_wrong(clone.sign("override", "qa").ok()).says("Signed, and recorded").lacks("[y/N]");
}

#[test]
#[ignore = "needs util-linux's script"]
fn on_a_terminal_it_asks_first() {
    let clone = reviewer_s_clone();
    let answer = |typed: &str, options: &str| {
        let command = format!("release-gate override --key {} --reason \"{REASON}\" {options}", clone.key("qa"));
        clone.sh(&format!("printf '{typed}' | script --quiet --return --command '{command}' /dev/null"))
    };
    for typed in ["n\\n", "\\n", "yep\\n"] {
        let refused = answer(typed, "").exits(1).says("nothing was signed").stdout;
        assert!(refused.find("C > broken").unwrap() < refused.find("[y/N]").unwrap());
    }
    clone.run("status").exits(1);
    answer("Y\\n", "").ok().says("[y/N]");
    clone.run("status").ok();
    answer("", "--yes").ok().lacks("[y/N]").says("Signed");
}
