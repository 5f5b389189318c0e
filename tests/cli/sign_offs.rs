use serde_json::json;

use crate::support::*;

fn needing_a_person(required: u64) -> Scratch {
    let mut criteria = basic_criteria();
    criteria["effects"] = json!({ "pass-rate": "needs-person" });
    criteria["approvals"] = json!({ "required": required });
    let scratch = Scratch::repository();
    scratch.add_signer("lead", "approve");
    let scratch = scratch.adopt(&criteria);
    scratch.tests("!a");
    scratch.run("check").exits(3).says("Ask lead or qa to run `release-gate approve");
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
fn approvals_come_from_distinct_keys() {
    let scratch = needing_a_person(2);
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
    let as_override = |record: &mut serde_json::Value| record["predicateType"] = json!("urn:release-gate:override:v1");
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
    for command in [
        "check --fail-on never",
        "tag v2",
        "check --fail-on never",
        "status",
        "verify v2",
        "verify --all",
        "log",
        "log --format html",
    ] {
        scratch.run(command).ok().says("no-go, released by override");
    }
}

#[test]
fn a_go_needs_no_sign_off_and_a_tag_is_never_moved() {
    let scratch = Scratch::released();
    scratch.run("check").ok();
    scratch.sign("approve", "qa").exits(1).says("needs no sign-off");
    scratch.sign("override", "qa").exits(1).says("needs no sign-off");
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
    scratch.run("verify v2").ok().lacks("unpinned");
}
