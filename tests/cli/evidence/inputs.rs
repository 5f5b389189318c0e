//! Which reports a check reads: one that is absent or left out does not pass in silence.

use serde_json::json;

use crate::support::fixtures::{assert_now, criteria_with};
use crate::support::*;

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
fn a_failing_report_beside_those_that_are_read_needs_a_person() {
    let scratch = Scratch::repository().adopt(&criteria_with(|all| all["inputs"]["junit"] = json!(["web/out/a.xml"])));
    scratch.remove("reports/junit.xml");
    scratch.write("web/out/a.xml", junit("a"));
    for beside in ["web/out/b.xml", "web/out/e2e/b.xml", "jobs/out/a.xml", "web/other/a.xml"] {
        scratch.write(beside, junit("b"));
        scratch.run("check --dry-run").ok();
        scratch.write(beside, junit("!b"));
        scratch.run("check --dry-run").exits(3).says(&format!("{beside} shows a failure, and no `inputs` match it"));
        scratch.set_age(beside, 1);
        scratch.run("check --dry-run").ok();
    }
}

#[test]
fn sample_data_and_another_project_s_reports_are_not_left_out() {
    let scratch = Scratch::adopted();
    scratch.write("samples/red.xml", junit("!sample"));
    scratch.advance();
    scratch.write("reports/web/junit.xml", junit("!b"));
    scratch.run("check --dry-run").exits(3).says("reports/web/junit.xml shows a failure").lacks("red.xml");
    let web = json!({ "release": { "tags": "web-*" }, "inputs": { "junit": ["reports/web"] } });
    scratch.write(".release-gate/projects/web.json", web.to_string());
    scratch.run("check --dry-run").ok();
}

#[test]
fn an_absent_report_leaves_the_other_kinds_checked() {
    let scratch = Scratch::folder();
    scratch.write("contract.json", json!({ "changes": [], "impact": { "needs_human": false } }).to_string());
    for (absent, status) in [("llm.json", "met"), ("other.json", "met"), ("contract-2.json", "not-checked")] {
        scratch.criteria(
            &json!({ "inputs": { "findings": ["contract.json", absent] }, "evidence": { "kinds": ["contract"] } }),
        );
        let decision = scratch.decision("");
        assert_gate(&decision, "contract.breaks_consumer", status);
        assert_gate(&decision, "evidence-complete", "not-met");
    }
}
