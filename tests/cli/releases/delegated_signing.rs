//! Delegates: keys that sign for the person who pressed a button.

use serde_json::{Value, json};

use crate::releases::sign_offs::needing_people;
use crate::support::*;

/// With the delegates `forge` and `vault`, and `Pat`, who has no key.
fn waiting(approvals: Value) -> Scratch {
    let scratch = Scratch::repository();
    scratch.add_signer("forge", "delegate");
    scratch.add_signer("vault", "delegate");
    scratch.run("signers add Pat --role approve").ok().says("Only a delegate");
    needing_people(scratch, approvals)
}

#[test]
fn a_delegate_signs_for_someone_with_no_key_and_every_report_shows_both() {
    let scratch = waiting(json!({}));
    scratch.run("status").exits(3).says("or Pat to have a delegate run").says("--for NAME");
    scratch.sign("approve --for pat", "forge").ok().says("as forge for Pat");
    scratch.run("tag v1").ok();
    for command in ["verify v1", "verify --all --format csv", "log", "log --format html"] {
        scratch.run(command).ok().says("Pat (through forge)").lacks("Ignored");
    }
    scratch.try_git("cat-file tag v1").says("Approved by Pat (through forge)");
    let sign_off = &scratch.audit("v1")["signOffs"][0];
    assert_eq!([&sign_off["signer"], &sign_off["delegate"]], ["Pat", "forge"]);
}

#[test]
fn the_key_must_be_a_delegate_s_and_the_name_must_have_the_role() {
    let scratch = waiting(json!({}));
    scratch.sign("approve --for Pat", "qa").refuses("lacks-role").says("the role `delegate`");
    scratch.sign("approve", "forge").refuses("lacks-role");
    scratch.sign("approve --for Eve", "forge").refuses("lacks-role").says("no signer called Eve");
    scratch.sign("override --for Pat", "forge").refuses("lacks-role").says("the role `override`");
    scratch.sign("approve --for Pat", "forge").ok();
    let [decision, approval] = scratch.note("HEAD").try_into().unwrap();
    for (key, name) in [("qa", json!("Pat")), ("forge", json!("ci")), ("forge", json!("Eve")), ("forge", Value::Null)] {
        let forged = scratch.forge(&approval, key, |record| record["predicate"]["for"] = name);
        scratch.set_note("HEAD", &[decision.clone(), forged]);
        scratch.run("status").exits(3).says("lacks the role");
        scratch.cannot_release("v1", "lacks-approval");
    }
    scratch.sign("override --for qa", "forge").ok();
    scratch.run("tag v1").ok().says("released by override");
    scratch.sign("withdraw v1", "forge").refuses("lacks-role");
    scratch.sign("withdraw v1", "qa").ok();
    scratch.sign("override v1 --for qa", "forge").exits(1).says("a delegate cannot lift");
}

#[test]
fn each_name_and_each_key_counts_once() {
    for signatures in [[("forge", "Pat"), ("forge", "qa")], [("forge", "Pat"), ("vault", "PAT")]] {
        let scratch = waiting(json!({ "required": 2 }));
        for (key, name) in signatures {
            scratch.sign(&format!("approve --for {name}"), key).ok();
        }
        scratch.cannot_release("v1", "lacks-approval");
        scratch.sign("approve --for lead", "vault").ok();
        scratch.run("tag v1").ok();
    }
}

#[test]
fn not_authors_tests_the_name() {
    let scratch = Scratch::repository();
    let mut criteria = basic_criteria();
    criteria["approvals"] = json!({ "always": true, "notAuthors": true });
    scratch.criteria(&criteria);
    scratch.add_signer("ci", "decide,delegate");
    scratch.run("signers add dev --role approve --email dev@example.com").ok();
    scratch.run("signers add pat --role approve --email pat@example.com").ok();
    scratch.advance();
    scratch.check_as("ci").exits(3);
    scratch.sign("approve --for dev", "ci").refuses("signer-is-author");
    scratch.sign("approve --for pat", "ci").ok();
    scratch.run("status").ok();
}

#[test]
fn a_name_that_a_later_release_removed_signs_no_hotfix() {
    let scratch = waiting(json!({}));
    scratch.release_approved("v1.0");
    scratch.git("switch --create hotfix");
    scratch.advance();
    scratch.tests("!a");
    scratch.run("check").exits(3);
    scratch.sign("approve --for Pat", "forge").ok();
    scratch.run("status").ok();

    scratch.git("switch main");
    scratch.run("signers remove pat").ok();
    scratch.advance();
    scratch.release_approved("v2.0");
    scratch.run("tag v1.1 hotfix").refuses("lacks-approval").lacks("Pat");
    scratch.sign("approve hotfix --for Pat", "forge").refuses("lacks-role");
    scratch.sign("approve hotfix --for qa", "forge").ok();
    scratch.run("tag v1.1 hotfix").ok();
}

#[test]
fn only_a_person_can_be_listed_without_a_key() {
    let scratch = Scratch::adopted();
    scratch.run("signers add bot --role decide").exits(2).says("the role `decide` needs a key");
    scratch.run("signers add pat --role approve").ok();
    scratch.run("signers add PAT --role override").exits(2).says("already listed, as pat");
}
