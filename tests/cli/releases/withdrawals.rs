//! `withdraw`, and what it does to a release and to those after it.

use serde_json::json;

use crate::support::fixtures::{guarded, published, rotated, synced_clone};
use crate::support::*;

#[test]
fn a_withdrawn_release_and_its_artifact_fail_and_later_releases_stand() {
    let scratch = Scratch::released();
    scratch.write("../build", "build");
    scratch.run("check --artifact ../build").ok();
    scratch.run("tag v2").ok();
    scratch.advance();
    scratch.release("v3");
    scratch.sign("withdraw v2", "ci").exits(1).refuses("lacks-role").says("Ask qa");
    scratch.run("verify --artifact ../build").ok();
    scratch.sign("withdraw v2", "qa").ok().says("Withdrew v2");
    for command in ["verify v2", "verify --artifact ../build", "status v2"] {
        scratch.run(command).exits(1).refuses("withdrawn").says("withdrawn by qa").says("Reviewed with the team");
    }
    assert_eq!(scratch.audit("v2")["withdrawals"][0]["signer"], "qa");
    scratch.run("verify --all").ok().says("2 releases verified, 0 not verified, 1 withdrawn");
    scratch.run("log").ok().says(&format!("withdrawal: {REASON}"));
    scratch.run("log --format html").ok().says("withdrawn by qa");
}

#[test]
fn a_withdrawn_commit_is_not_releasable_until_an_override_lifts_it() {
    let (scratch, _server) = guarded();
    scratch.run("check").ok();
    scratch.sign("withdraw HEAD", "qa").ok().says("can no longer be released");
    scratch.cannot_release("v2", "withdrawn");
    scratch.tests("a b c");
    scratch.run("check").says("Not releasable: it was withdrawn");
    scratch.run("sync").ok();
    scratch.try_git("push origin HEAD:refs/tags/v2").refuses("withdrawn");
    scratch.sign("approve", "qa").ok().says("Not yet releasable: it was withdrawn");
    scratch.sign("override", "ci").refuses("lacks-role");
    scratch.sign("override --decision 0123456789", "qa").refuses("decision-changed");
    let withdrawal = scratch.audit("HEAD")["withdrawals"][0]["record"].as_str().unwrap().to_owned();
    scratch.sign(&format!("override --decision {}", &withdrawal[..12]), "qa").ok().says("To lift the withdrawal");
    scratch.run("tag v2").ok();
    scratch.run("verify v2").ok().says("qa lifted that");
    scratch.sign("withdraw v2", "qa").ok();
    scratch.run("verify v2").refuses("withdrawn");
}

#[test]
fn the_changes_of_a_withdrawn_release_are_measured_again() {
    let scratch = Scratch::released();
    scratch.release("v2");
    scratch.sign("withdraw v2", "qa").ok();
    scratch.advance();
    scratch.run("check").ok().says("since v1");
    scratch.run("tag v3").ok();
    scratch.sign("override v2", "qa").ok();
    scratch.run("verify --all").ok().says("3 releases verified");
}

#[test]
fn a_withdrawal_never_undoes_a_change_of_signers() {
    let scratch = rotated();
    scratch.sign("withdraw v2", "qa2").ok();
    scratch.advance();
    scratch.check_as("ci").refuses("key-removed");
    scratch.release("v3");
}

#[test]
fn a_removed_key_can_neither_withdraw_nor_lift() {
    let scratch = rotated();
    scratch.sign("withdraw v1", "qa").refuses("key-removed");
    let ledger = scratch.git(&format!("rev-parse {LEDGER}"));
    scratch.sign("withdraw v1", "qa2").ok();
    let (entry, mut note) = (scratch.git(&format!("rev-parse {LEDGER}")), scratch.note("v1^{commit}"));
    let withdrawal = note.pop().unwrap();
    note.push(scratch.forge(&withdrawal, "qa", |record| record["predicate"]["signer"] = json!("qa")));
    scratch.set_note("v1^{commit}", &note);
    scratch.git(&format!("update-ref {LEDGER} {ledger}"));
    scratch.forge_entry(&entry, "qa", &[], |_| ());
    scratch.run("verify v1").ok().says("A withdrawal in the name of qa is ignored");
    scratch.run("log").ok().says("skipped: its entry is not signed by a key that had the role");
    scratch.sign("withdraw v1", "qa2").ok();
    scratch.sign("override v1", "qa").refuses("key-removed");
    let withdrawal = scratch.note("v1^{commit}").pop().unwrap();
    let lift = scratch.forge(&withdrawal, "qa", |record| {
        record["predicateType"] = json!("urn:release-gate:lift:v1");
        record["predicate"]["withdrawal"] = json!(sha256(&statement(&withdrawal).to_string()));
        record["predicate"]["signersOf"] = json!(scratch.git("rev-parse v1^{commit}"));
    });
    scratch.set_note("v1^{commit}", &[scratch.note("v1^{commit}"), vec![lift]].concat());
    scratch.run("verify v1").refuses("withdrawn").says("A lift in the name of");
}

#[test]
fn a_withdrawal_outlives_the_key_that_signed_it() {
    let scratch = Scratch::released();
    scratch.sign("withdraw v1", "qa").ok();
    scratch.rotate("", "2");
    scratch.run("verify v1").refuses("withdrawn");
}

#[test]
fn a_withdrawal_is_sent_even_for_a_commit_that_was_never_pushed() {
    let scratch = published();
    let clone = synced_clone(&scratch, "clone");
    scratch.git("checkout -b private");
    let commit = scratch.advance();
    scratch.run("check").ok();
    scratch.sign("withdraw HEAD", "qa").ok();
    scratch.run("sync").ok().says("Held back 1 record");
    clone.run("sync --fetch").ok();
    clone.git("fetch ../work private");
    clone.run(&format!("status {commit}")).refuses("withdrawn");
}
