//! Approvals and overrides: who may give them, how many it takes, and what they hold for.

use serde_json::{Value, json};

use crate::support::*;

fn needing_a_person(required: u64) -> Scratch {
    let scratch = needing_people(Scratch::repository(), json!({ "required": required }));
    scratch.run("status").exits(3).says("Ask lead or qa to run `release-gate approve");
    scratch
}

/// Adds the approver `lead` to the usual signers, and records a decision that needs a person.
pub fn needing_people(scratch: Scratch, approvals: Value) -> Scratch {
    let mut criteria = basic_criteria();
    criteria["effects"] = json!({ "pass-rate": "needs-person" });
    criteria["approvals"] = approvals;
    scratch.add_signer("lead", "approve");
    let scratch = scratch.adopt(&criteria);
    scratch.tests("!a");
    scratch.run("check").exits(3);
    scratch
}

#[test]
fn an_approval_shows_what_it_signs_and_is_pinned_by_the_tag() {
    let scratch = needing_a_person(1);
    scratch.run("tag v1").exits(1).says("lacks 1 approval").says("lead or qa");
    scratch.sign("approve", "qa").ok().says("pass-rate").says("C > a").says(REASON);
    scratch.run("check").exits(3).says("already signed off");
    scratch.run("tag v1").ok();
    scratch
        .try_git("cat-file tag v1")
        .says("Release-Gate-Decision: ")
        .says("Release-Gate-Approval: ")
        .says("Approved by qa");
    let sign_off = &scratch.run("verify v1 --format json").ok().json()["releases"][0]["signOffs"][0];
    assert_eq!([&sign_off["signer"], &sign_off["reason"], &sign_off["openGates"][0]], ["qa", REASON, "pass-rate"]);
}

#[test]
fn approvals_come_from_distinct_signers() {
    let scratch = Scratch::repository();
    scratch.run(&format!("signers add QA {} --role approve", scratch.key("qa-spare"))).ok();
    let scratch = needing_people(scratch, json!({ "required": 2 }));
    scratch.sign("approve", "qa-spare").ok().says("Ask lead to run");
    scratch.sign("approve", "qa").ok().says("Ask lead to run");
    scratch.sign("approve", "qa").ok();
    scratch.cannot_release("v1", "lacks-approval");
    scratch.sign("approve", "lead").ok();
    scratch.run("tag v1").ok();
}

#[test]
fn a_reason_is_a_sentence() {
    let scratch = needing_a_person(1);
    let approve = |reason: &str| {
        Output::of(scratch.gate(&format!("approve --key {}", scratch.key("qa"))).args(["--reason", reason]))
    };
    for reason in ["", "  ", "ok", "LGTM !", &"word ".repeat(1000)] {
        approve(reason).exits(2).says("a reason is a sentence");
    }
    scratch.run("status").exits(3);
    approve("手動で確認しました").ok();
    approve("Vendor outage").ok();
}

#[test]
fn a_key_signs_only_in_its_role() {
    let scratch = needing_a_person(1);
    scratch.sign("approve", "ci").exits(1).says("does not have the role `approve`");
    scratch.sign("override", "lead").exits(1).says("does not have the role `override`");
    scratch.sign("approve", "qa").ok();
    let [decision, approval] = scratch.note("HEAD").try_into().unwrap();
    let as_override = |record: &mut Value| record["predicateType"] = json!("urn:release-gate:override:v1");
    scratch.set_note(
        "HEAD",
        &[decision.clone(), scratch.forge(&approval, "ci", |_| ()), scratch.forge(&approval, "lead", as_override)],
    );
    scratch.run("status").exits(3).says("2 lines signed by a key that lacks the role");
    scratch.cannot_release("v1", "lacks-approval");
    scratch.set_note("HEAD", &[decision, scratch.forge(&approval, "qa", as_override)]);
    scratch.run("tag v1").ok().says("released by override");
}

#[test]
fn an_approval_is_for_one_decision() {
    let scratch = needing_a_person(1);
    let first = scratch.run("status --format json").json()["record"].as_str().unwrap().to_owned();
    scratch.sign(&format!("approve --decision {}", &first[..12]), "qa").ok();
    scratch.tests("!a !b");
    scratch.run("check").exits(3);
    scratch.cannot_release("v1", "lacks-approval");
    scratch.sign(&format!("approve --decision {first}"), "qa").exits(1).says("its decision is now");
}

#[test]
fn an_overridden_no_go_stays_a_no_go() {
    let scratch = Scratch::released();
    scratch.sign("override", "qa").exits(1).says("no decision");
    scratch.tests("!a");
    scratch.run("check").exits(1);
    scratch.sign("approve", "qa").exits(1).says("no approval changes");
    scratch.sign("override", "qa").ok();
    let [decision, overriding] = scratch.note("HEAD").try_into().unwrap();
    scratch.set_note(
        "HEAD",
        &[
            decision.clone(),
            scratch.forge(&overriding, "qa", |record| record["predicateType"] = json!("urn:release-gate:approval:v1")),
        ],
    );
    scratch.cannot_release("v2", "no-go");
    scratch.set_note("HEAD", &[decision, overriding]);
    scratch.run("check --fail-on never").ok().says("no-go, overridden");
    for command in
        ["tag v2", "check --fail-on never", "status", "verify v2", "verify --all", "log", "log --format html"]
    {
        scratch.run(command).ok().says("no-go, released by override");
    }
}

#[test]
fn a_go_needs_no_override_and_a_tag_is_never_moved() {
    let scratch = Scratch::released();
    scratch.run("check").ok();
    scratch.sign("override", "qa").refuses("nothing-to-sign");
    scratch.run("tag v1").exits(1).says("never moved");
    scratch.run("tag release-2").exits(1).says("does not match v[0-9]*");
    scratch.run("tag v2..x").exits(2).says("not a valid tag name");
    assert_eq!(scratch.git("tag --points-at HEAD"), "");
}

#[test]
#[ignore = "needs OpenSSH"]
fn tag_honours_gpg_sign() {
    let scratch = Scratch::released();
    scratch.run("check").ok();
    scratch.sh("git config tag.gpgSign true; git config gpg.format ssh; git config user.signingKey nowhere").ok();
    scratch.run("tag v2").exits(2).says("tag.gpgSign");
    scratch.git(&format!("config user.signingKey {}", scratch.key("qa")));
    scratch.run("hooks install").ok();
    scratch.run("tag v2").ok();
    scratch.try_git("cat-file tag v2").says("BEGIN SSH SIGNATURE");
    scratch.run("verify v2").ok().lacks("has no entry");
}

fn no_go_under(approvals: Value) -> Scratch {
    let scratch = Scratch::repository();
    scratch.add_signer("lead", "approve,override");
    let mut criteria = basic_criteria();
    criteria["approvals"] = approvals;
    let scratch = scratch.adopt(&criteria);
    scratch.tests("a !b");
    scratch.run("check").exits(1);
    scratch
}

#[test]
fn an_override_takes_as_many_signers_as_an_approval_unless_the_criteria_say_otherwise() {
    for approvals in [json!({ "required": 2 }), json!({ "overrides": 2 })] {
        let scratch = no_go_under(approvals);
        scratch.sign("override", "qa").ok().says("lacks 1 override").says("ask lead to run");
        scratch.sign("override", "qa").ok();
        scratch.run("status").lacks("released by override");
        scratch.cannot_release("v1", "no-go");
        scratch.sign("override", "lead").ok();
        scratch.run("tag v1").ok().says("released by override");
    }
    let scratch = no_go_under(json!({ "required": 2, "overrides": 1 }));
    scratch.sign("override", "qa").ok();
    scratch.run("tag v1").ok();
}

#[test]
fn one_override_does_not_stand_in_for_two_approvals() {
    let scratch = needing_a_person(2);
    scratch.sign("override", "qa").ok();
    scratch.sign("approve", "lead").ok();
    scratch.cannot_release("v1", "lacks-approval");
}

#[test]
fn a_commit_cannot_lower_its_own_quorum() {
    let mut criteria = basic_criteria();
    criteria["approvals"] = json!({ "overrides": 2 });
    let scratch = Scratch::released_under(&criteria);
    scratch.set("approvals.overrides", json!(1));
    scratch.commit();
    scratch.tests("!a");
    scratch.run("check").exits(1);
    scratch.sign("override", "qa").ok();
    scratch.cannot_release("v2", "no-go");
}

#[test]
fn a_go_may_be_approved_before_or_after_its_tag() {
    let scratch = Scratch::released();
    scratch.sign("approve v1", "qa").ok();
    scratch.run("check").ok();
    scratch.sign("approve", "qa").ok();
    scratch.run("tag v2").ok();
    for tag in ["v1", "v2"] {
        scratch.run(&format!("verify {tag}")).ok().says("Approved by qa").says(REASON);
    }
}

#[test]
fn with_always_a_green_release_waits_and_a_preview_does_not() {
    let mut criteria = basic_criteria();
    criteria["approvals"] = json!({ "always": true });
    let scratch = Scratch::repository().adopt(&criteria);
    scratch.run("check --dry-run --strict --explain").ok().says("does not hold a preview");
    assert_gate(&scratch.decision(""), "sign-off", "not-met");
    scratch.cannot_release("v1", "lacks-approval");
    scratch.release_approved("v1");

    // The commit that drops the key is held by its anchor's.
    scratch.set("approvals.always", json!(false));
    scratch.advance();
    assert_gate(&scratch.decision(""), "sign-off", "not-met");
    scratch.release_approved("v2");
    scratch.advance();
    scratch.release("v3");
    scratch.run("verify --all").ok().says("3 releases verified");

    scratch.set("effects", json!({ "sign-off": "off" }));
    scratch.run("check").exits(2).says("`effects.sign-off` cannot be set");
    scratch.criteria(&json!({ "approvals": { "always": true } }));
    scratch.run("check").exits(2).says("no gate is stated");
}

/// Approved with `a` and `b` failing, and then checked again on these tests.
fn approved_and_run_again(tests: &str, options: &str) -> Scratch {
    let mut criteria = basic_criteria();
    criteria["effects"] = json!({ "pass-rate": "needs-person" });
    let scratch = Scratch::repository().adopt(&criteria);
    scratch.advance();
    scratch.release("v1");
    scratch.advance();
    scratch.write("../build", "one");
    scratch.tests("!a !b c -d");
    scratch.run("check").exits(3);
    scratch.sign("approve", "qa").ok();
    scratch.write("reports/junit.xml", junit(tests) + "<!-- again -->");
    scratch.run(&format!("check {options}")).exits(3).says("Recorded as");
    scratch
}

#[test]
fn a_sign_off_carries_over_to_a_run_with_the_same_results() {
    let scratch = approved_and_run_again("c !b !a -d", "");
    scratch.run("tag v2").ok().says("needs-person, approved");
    scratch.run("verify v2").ok().says("carried over from the decision").lacks("dated before");
    assert_eq!(scratch.run("log").ok().stdout.matches("approval of").count(), 1);
}

#[test]
fn a_sign_off_does_not_carry_over_to_anything_that_its_signer_did_not_see() {
    for (tests, options) in
        [("!a b !c -d", ""), ("!a !b c d", ""), ("!a !b c -d", "--artifact ../build"), ("!a !b c -d", "--since v1~")]
    {
        approved_and_run_again(tests, options).cannot_release("v2", "lacks-approval");
    }
}

#[test]
fn a_sign_off_carries_over_to_more_evidence_and_not_to_less() {
    let mut criteria = basic_criteria();
    criteria["approvals"] = json!({ "always": true });
    let scratch = Scratch::repository().adopt(&criteria);
    scratch.run("check").exits(3);
    scratch.sign("approve", "qa").ok();
    for (tests, status) in [("a", 3), ("a b c", 0), ("a !b", 1), ("a b", 0)] {
        scratch.tests(tests);
        scratch.run("check").says("Recorded as");
        scratch.run("status").exits(status);
    }
}

#[test]
fn a_sign_off_with_an_impossible_date_counts_and_gets_a_note() {
    let scratch = needing_a_person(1);
    scratch.sign("approve", "qa").ok();
    scratch.run("verify").ok().lacks("is dated");
    let [decision, approval] = scratch.note("HEAD").try_into().unwrap();
    for (time, note) in
        [("2001-01-01T00:00:00Z", "dated before the decision"), ("2999-01-01T00:00:00Z", "in the future")]
    {
        let dated = scratch.forge(&approval, "qa", |record| record["predicate"]["time"] = json!(time));
        scratch.set_note("HEAD", &[decision.clone(), dated]);
        scratch.run("verify").ok().says(note);
    }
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
