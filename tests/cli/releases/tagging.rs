//! What `tag` checks in a version and a key, its release notes, and `--push`.

use serde_json::json;

use crate::support::*;

fn checked() -> Scratch {
    let scratch = Scratch::adopted();
    scratch.release("v1.9.0");
    scratch.advance();
    scratch.run("check").ok();
    scratch
}

#[test]
fn a_version_must_be_above_the_last_on_its_line() {
    let scratch = checked();
    for name in ["v1.8.9", "v1.9", "v1.9.0-rc1"] {
        scratch.run(&format!("tag {name}")).exits(1).refuses("version-not-above").says("v1.9.0");
    }
    scratch.run("tag v1.10.0").ok();
    scratch.git("checkout -b hotfix v1.9.0");
    scratch.advance();
    scratch.release("v1.9.1");
}

#[test]
fn a_withdrawn_slip_does_not_hold_the_numbers_up() {
    let scratch = checked();
    scratch.run("tag v110.0").ok();
    scratch.sign("withdraw v110.0", "qa").ok();
    scratch.advance();
    scratch.release("v1.10.0");
}

#[test]
fn release_notes_go_into_the_tag_and_stay_text() {
    let scratch = checked();
    let false_pin = format!("Release-Gate-Decision: {}", "1".repeat(64));
    scratch.write("../notes", format!("# News\r\n\r\n{false_pin}\n-----BEGIN PGP SIGNATURE-----\n\x1b[2J\n"));
    scratch.run("tag v2.0.0 -F ../notes").ok();
    let message = scratch.git("tag --list --format=%(contents) v2.0.0");
    assert!(message.starts_with("# News\n\n> Release-Gate-Decision") && !message.contains('\x1b'), "{message}");
    scratch.run("verify v2.0.0").ok().lacks("has no entry");
    scratch.run("tag v2.0.1 -m One -m -Two").ok();
    assert!(scratch.git("tag --list --format=%(contents) v2.0.1").starts_with("One\n\n-Two\n\nVerdict: go"));
    scratch.run("tag v2.0.2 -F absent").exits(2).says("absent");
}

/// A guarded server that has v1.9.0, and lacks the checked commit.
fn with_server() -> (Scratch, Scratch) {
    let scratch = checked();
    let server = scratch.server();
    scratch.publish();
    server.run("hooks install --server").ok();
    scratch.run("hooks install").ok();
    scratch.advance();
    scratch.run("check").ok();
    (scratch, server)
}

#[test]
fn push_sends_the_records_the_commit_and_the_tag() {
    let (scratch, server) = with_server();
    let released = scratch.git("rev-parse HEAD");
    scratch.advance();
    scratch.run("tag v2.0.0 HEAD~ --push").ok().says("Pushed the records, the branch main and the tag v2.0.0");
    assert_eq!(server.git("rev-parse main"), released);
    assert!(server.audit("v2.0.0")["releaseRecord"].is_string());
}

#[test]
fn if_the_branch_is_refused_no_tag_and_no_release_record_go() {
    let (scratch, server) = with_server();
    server.git("config receive.hideRefs refs/heads/main");
    scratch.run("tag v2.0.0 --push").exits(2).says("is made, and not pushed");
    assert_eq!(server.git("tag --list v2.0.0"), "");
    let commit = scratch.git("rev-parse HEAD");
    assert_eq!(server.git(&format!("show {NOTES}:{}/{}", &commit[..2], &commit[2..])).lines().count(), 1);
    server.git("config --unset receive.hideRefs");
    scratch.run("tag v2.0.0 --push").ok();
    server.run("verify v2.0.0").ok();
}

#[test]
fn if_the_records_are_refused_nothing_goes() {
    let (scratch, server) = with_server();
    let before = server.git("rev-parse main");
    server.git("config receive.hideRefs refs/notes");
    scratch.run("tag v2.0.0 --push").exits(2).says("did not take the records");
    assert_eq!((server.git("rev-parse main"), scratch.git("tag --list v2.0.0")), (before, String::new()));
}

#[test]
fn a_no_go_on_the_remote_stops_the_push() {
    let (scratch, _) = with_server();
    scratch.git("push origin main");
    let other = scratch.fresh_clone("other");
    other.run("sync").ok();
    other.tests("!a");
    other.check_as("ci").exits(1);
    other.run("sync").ok();
    scratch.run("tag v2.0.0 --push").refuses("no-go");
}

#[test]
fn a_key_that_cannot_sign_stops_tag_only_if_it_was_named() {
    let scratch = Scratch::released();
    scratch.run("check").ok();
    scratch.run(&format!("tag v2 --key {}", scratch.key("eve"))).exits(2).says("not one of the current signers");
    scratch.use_key("eve");
    scratch.run("tag v2").ok().says("no entry in the ledger");
    assert_eq!(scratch.audit("v2")["releaseRecord"], json!(null));
    scratch.run(&format!("tag v2.0 --key {}", scratch.key("qa"))).ok().says("Entered it in the ledger");
    assert!(scratch.audit("v2.0")["releaseRecord"].is_string());
}
