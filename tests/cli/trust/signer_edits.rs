//! An edit of the signers takes the approvers from before it.

use serde_json::json;

use crate::support::*;

#[test]
fn adding_one_s_own_key_needs_today_s_approvers() {
    let scratch = Scratch::released();
    scratch.add_signer("eve", "decide,approve,override");
    scratch.advance();
    scratch.check_as("eve").exits(3).says("added: eve");
    scratch.sign("approve", "eve").exits(1);
    scratch.cannot_release("v2", "signers-not-approved");
    scratch.sign("override", "qa").ok();
    scratch.cannot_release("v2", "signers-not-approved");
    scratch.sign("approve", "qa").ok();
    scratch.run("tag v2").ok();
    scratch.advance();
    scratch.check_as("eve").ok().says("Recorded");
}

#[test]
fn a_new_key_cannot_supersede_a_trusted_no_go() {
    let scratch = Scratch::released();
    scratch.add_signer("eve", "decide");
    scratch.advance();
    scratch.tests("!a b");
    scratch.run("check").exits(1);
    scratch.tests("a b");
    scratch.check_as("eve").exits(3);
    scratch.run("status").exits(1).says("is a no-go");
    scratch.sign("approve", "qa").ok();
    scratch.run("status").ok();
}

#[test]
fn a_no_go_that_changes_the_signers_needs_both_signatures() {
    let scratch = Scratch::released();
    scratch.add_signer("new", "decide");
    scratch.advance();
    scratch.tests("!a");
    scratch.run("check").exits(1);
    scratch.sign("approve", "qa").ok();
    scratch.cannot_release("v2", "no-go");
    scratch.sign("override", "qa").ok();
    scratch.run("tag v2").ok();
}

#[test]
fn deleting_the_signers_does_not_release_even_when_approved() {
    let scratch = Scratch::released();
    scratch.remove(".release-gate/signers.json");
    scratch.advance();
    scratch.run("check").exits(3);
    scratch.sign("approve", "qa").refuses("no-signers");
    scratch.cannot_release("v2", "no-signers");
}

#[test]
fn no_effect_softens_a_change_of_signers() {
    let mut criteria = basic_criteria();
    criteria["effects"] = json!({ "signers-unchanged": "note" });
    let scratch = Scratch::released_under(&criteria);
    scratch.run("check --dry-run").ok();
    scratch.add_signer("eve", "approve");
    scratch.advance();
    assert_eq!(scratch.run("check --format json").exits(3).json()["verdict"], "needs-person");
}
