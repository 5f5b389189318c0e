//! `approvals.notAuthors`, and the authors in an audit.

use serde_json::json;

use crate::support::*;

/// Has the release v1, after which every release needs the approval of `ann` or `bob`.
fn released() -> Scratch {
    let scratch = Scratch::repository();
    let mut criteria = basic_criteria();
    criteria["approvals"] = json!({ "always": true, "notAuthors": true });
    scratch.criteria(&criteria);
    scratch.add_signer("ci", "decide");
    scratch.add_signer("ann", "approve,override --email Ann@Example.com");
    scratch.add_signer("bob", "approve --email bob@example.com");
    scratch.write(".mailmap", "Ann <ann@example.com> <ann@home.example>\n");
    scratch.use_key("ci");
    scratch.advance();
    scratch.run("check").exits(3);
    scratch.sign("approve", "ann").ok();
    scratch.run("tag v1").ok();
    scratch
}

fn commit_and_check(scratch: &Scratch, command: &str) {
    scratch.sh(&format!("{command} --quiet --all --allow-empty")).ok();
    scratch.advance();
    scratch.run("check").exits(3);
}

#[test]
fn whoever_wrote_or_committed_a_change_cannot_sign_it_off() {
    for command in [
        "git commit -m x --author 'A <ANN@example.COM>'",
        "git -c user.email=ann@example.com commit -m x --author 'Eve <eve@example.com>'",
        "git commit -m x -m 'co-authored-by: Ann <ann@example.com>'",
        "git commit -m x --author 'A <ann@home.example>'",
        ": > .mailmap; git commit -m x --author 'A <ann@home.example>'",
    ] {
        let scratch = released();
        commit_and_check(&scratch, command);
        scratch.run("status").exits(3).says("Ask bob to run");
        scratch.sign("approve", "ann").refuses("signer-is-author").says("ann@example.com");
        scratch.sign("override", "ann").refuses("signer-is-author");
        scratch.sign("approve", "bob").ok();
        scratch.run("tag v2").ok();
    }
}

#[test]
fn an_author_s_signature_counts_for_nothing_however_it_was_made() {
    let scratch = released();
    commit_and_check(&scratch, "git commit -m x --author 'A <ann@example.com>'");
    scratch.sign("approve", "bob").ok();
    let [decision, approval] = scratch.note("HEAD").try_into().unwrap();
    scratch.set_note("HEAD", &[decision, scratch.forge(&approval, "ann", |_| ())]);
    scratch.run("status").exits(3).says("A sign-off does not count: ann wrote or committed");
    scratch.cannot_release("v2", "lacks-approval");
}

#[test]
fn only_a_gated_release_clears_an_author() {
    let scratch = released();
    scratch.sh("git commit --allow-empty -m x --author 'A <ann@example.com>'; git tag v1.1").ok();
    commit_and_check(&scratch, "git commit -m y");
    scratch.sign("approve", "ann").refuses("signer-is-author");
    scratch.sign("approve", "bob").ok();
    scratch.run("tag v2").ok();
    commit_and_check(&scratch, "git commit -m z");
    scratch.sign("approve", "ann").ok();
    scratch.run("tag v3").ok();
}

#[test]
fn where_every_approver_is_an_author_the_way_out_works() {
    let scratch = released();
    commit_and_check(&scratch, "git -c user.email=bob@example.com commit -m x --author 'A <ann@example.com>'");
    scratch.run("status").exits(3).says("rules out ann, bob").says("release-gate signers add");
    scratch.add_signer("cy", "approve --email cy@example.com");
    scratch.git("switch --create signers v1");
    scratch.commit();
    scratch.sign("approve", "ann").ok().says("now in force");
    scratch.git("switch main");
    scratch.sign("approve", "cy").ok();
    scratch.run("tag v2").ok();
}

#[test]
fn every_approver_needs_an_address() {
    let scratch = released();
    scratch.add_signer("cy", "approve");
    scratch.advance();
    scratch.run("check").exits(2).says("criteria.json:").says("needs an address for cy");
    scratch.run("signers add cy --role approve --email cy").exits(2).says("`cy` is not one address");
    scratch.run("signers add cy --role approve --email cy@example.com").ok();
    scratch.advance();
    scratch.run("check").exits(3);
}

#[test]
fn changing_an_address_is_a_change_of_signers() {
    let scratch = released();
    let path = ".release-gate/signers.json";
    scratch.write(path, scratch.read(path).replace("Ann@Example.com", "other@example.com"));
    commit_and_check(&scratch, "git commit -m x --author 'A <ann@example.com>'");
    assert_gate(&scratch.decision(""), "signers-unchanged", "not-met");
    scratch.sign("approve", "ann").refuses("signer-is-author");
}

#[test]
fn an_audit_lists_the_authors_under_any_criteria() {
    let scratch = Scratch::released();
    scratch.sh("git commit --allow-empty -m x --author 'Ann <ann@example.com>'").ok();
    scratch.tests("a b");
    scratch.release("v2");
    scratch.run("verify v2").ok().says("Ann <ann@example.com>, Dev <dev@example.com>");
    assert_eq!(scratch.audit("v1")["authors"], json!([{ "name": "Dev", "email": "dev@example.com" }]));
}
