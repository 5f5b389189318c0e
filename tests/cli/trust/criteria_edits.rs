//! Which edits of the criteria take a person.

use serde_json::json;

use crate::support::fixtures::edit;
use crate::support::*;

#[test]
fn lowering_a_limit_to_pass_or_deleting_the_gate_takes_a_person() {
    for (key, value) in [
        ("tests.minPassRate", json!(50)),
        ("tests", json!({ "minCount": 1 })),
        ("effects", json!({ "pass-rate": "condition" })),
        ("tests.accepted", json!([{ "test": "*", "ticket": "T-1", "reason": "Later" }])),
    ] {
        let scratch = Scratch::released();
        edit(&scratch, key, value, "a !b");
        scratch.run("check").exits(3).says("criteria-unchanged").says("criteria.json:");
        scratch.cannot_release("v2", "lacks-approval");
        scratch.release_approved("v2");
        scratch.advance();
        scratch.tests("a !b");
        scratch.release("v3");
        scratch.run("verify --all").ok();
    }
}

#[test]
fn a_looser_edit_takes_a_person_whatever_the_evidence_and_a_stricter_one_takes_nobody() {
    let scratch = Scratch::released();
    edit(&scratch, "tests", json!({ "minPassRate": 100, "minCount": 2 }), "a b");
    scratch.run("check").ok().lacks("easier");
    scratch.run("tag v2").ok();
    edit(&scratch, "tests.minCount", json!(1), "a b");
    scratch.run("check").exits(3).says("`tests.minCount` was 2, and is now 1");
    scratch.cannot_release("v3", "lacks-approval");
}

#[test]
fn lowering_a_limit_before_the_first_release_takes_a_person() {
    let scratch = Scratch::adopted();
    scratch.tests("a !b");
    scratch.run("check").exits(1).says("Trust starts here");
    edit(&scratch, "tests.minPassRate", json!(50), "a !b");
    scratch.release_approved("v1");
    scratch.run("verify --all").ok();
}

#[test]
fn edits_to_who_decides_take_a_person_and_cannot_excuse_themselves() {
    for (key, value) in [
        ("approvals.always", json!(true)),
        ("release.tags", json!("v*")),
        ("effects.evidence-complete", json!("note")),
        ("effects.criteria-unchanged", json!("off")),
        ("tests.repeatsAreRetries", json!(true)),
    ] {
        let scratch = Scratch::released();
        edit(&scratch, key, value, "a b");
        scratch.run("check").exits(3).says(&format!("`{key}"));
    }
}

#[test]
fn no_effect_softens_a_change_of_the_terms() {
    let mut criteria = basic_criteria();
    criteria["effects"] = json!({ "criteria-unchanged": "note", "signers-unchanged": "off" });
    let scratch = Scratch::released_under(&criteria);
    edit(&scratch, "tests.minPassRate", json!(0), "!a");
    scratch.run("check").exits(3).says("criteria-unchanged");
    scratch.cannot_release("v2", "lacks-approval");
}

#[test]
fn reading_defects_by_another_column_takes_a_person() {
    let criteria = json!({ "inputs": { "defects": ["reports/a.csv"] }, "defects": { "maxOpenTotal": 0 } });
    let scratch = Scratch::repository().adopt(&criteria);
    scratch.write("reports/a.csv", "id,severity,status,other\n");
    scratch.release("v1");
    edit(&scratch, "defects.columns.status", json!("other"), "");
    scratch.write("reports/a.csv", "id,severity,status,other\n1,blocker,open,closed\n");
    scratch.run("check").exits(3).says("defects.columns.status");
}

#[test]
fn a_hotfix_from_an_old_release_needs_no_sign_off_and_merges_back() {
    let scratch = Scratch::released();
    edit(&scratch, "tests.minCount", json!(2), "a b");
    scratch.release("v2");
    scratch.git("checkout -b hotfix v1");
    scratch.write("src/fix.py", "fix\n");
    scratch.commit();
    scratch.tests("a");
    scratch.run("check").ok();
    scratch.run("tag v1.1").refuses("lacks-approval");
    scratch.run("tag v1.0.1").ok();
    scratch.run("verify v1.0.1").ok().says("kept that line's criteria");
    scratch.sh("git checkout main; git merge -m merge hotfix").ok();
    scratch.tests("a b");
    scratch.run("check").ok().says("since v2");
    scratch.run("tag v3").ok();
    scratch.run("verify --all").ok().says("4 releases verified");
}

#[test]
fn an_edited_tag_pattern_does_not_start_a_new_history() {
    let scratch = Scratch::released();
    edit(&scratch, "release.tags", json!("rel-*"), "a");
    scratch.run("check").exits(3).says("since v1");
    scratch.run("tag rel-1").refuses("name-mismatch");
    scratch.cannot_release("v2", "lacks-approval");
    scratch.sign("approve", "qa").ok();
    scratch.run("tag v2").refuses("name-mismatch");
    scratch.run("tag rel-2").ok();
    scratch.advance();
    scratch.run("check").ok().says("since rel-2");
    scratch.git("tag v3");
    scratch.run("verify v3").refuses("name-mismatch");
    scratch.run("verify --all").ok().says("2 releases verified").says("Not audited: v3");
}

#[test]
fn in_a_preview_a_merged_edit_is_only_a_note() {
    let scratch = Scratch::released();
    scratch.add_signer("new", "approve");
    edit(&scratch, "approvals.required", json!(2), "a");
    scratch.git("tag v1.5");
    scratch.advance();
    scratch.git("checkout -b topic");
    scratch.advance();
    scratch.run("check --since main --explain").ok().says("already so at the since commit");
    scratch.run("check").exits(3).says("Recorded");
    edit(&scratch, "approvals.required", json!(3), "a");
    scratch.add_signer("newer", "approve");
    scratch.git("tag v1.6");
    scratch.advance();
    let decision = scratch.decision("--since main");
    for id in ["criteria-unchanged", "signers-unchanged", "releases-verified"] {
        assert_eq!([&gate(&decision, id)["status"], &gate(&decision, id)["effect"]], ["not-met", "needs-person"]);
    }
}

#[test]
fn a_project_with_no_signers_previews_and_compares_with_its_last_release() {
    let scratch = Scratch::repository();
    scratch.criteria(&basic_criteria());
    scratch.commit();
    scratch.git("tag v1");
    edit(&scratch, "tests.minPassRate", json!(0), "!a");
    scratch.check_as("ci").exits(3).says("criteria-unchanged").says("no .release-gate/signers.json is committed");
    scratch.run("tag v2").exits(1).says("release-gate init");
}
