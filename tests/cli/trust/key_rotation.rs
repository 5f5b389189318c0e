//! A removed key signs nothing new on any branch, and what it signed before still verifies.

use crate::support::fixtures::{guarded, rotated, synced_clone};
use crate::support::*;

#[test]
fn old_releases_verify_after_every_key_is_rotated() {
    let scratch = rotated();
    scratch.run("tag v2.0").ok();
    scratch.advance();
    scratch.check_as("ci").exits(2).refuses("key-removed");
    scratch.release("v3");
    scratch.run("verify --all").ok().says("4 releases verified");
    scratch.advance();
    scratch.run("check").ok();
    scratch.set_note("HEAD", &[scratch.forge(&scratch.note("HEAD")[0], "ci", |_| ())]);
    scratch.cannot_release("v4", "key-removed");
}

#[test]
fn a_removed_key_is_refused_on_a_hotfix_branch() {
    let scratch = rotated();
    scratch.git("checkout -b hotfix v1");
    scratch.advance();
    scratch.check_as("ci").exits(2).refuses("key-removed");
    scratch.run("check").ok();
    scratch.set_note("HEAD", &[scratch.forge(&scratch.note("HEAD")[0], "ci", |_| ())]);
    scratch.cannot_release("v1.1", "key-removed");
    scratch.run("hooks install").ok();
    scratch.try_git("tag v1.1").refuses("key-removed");
}

#[test]
fn a_removed_approver_does_not_count_until_the_key_is_given_back() {
    let scratch = Scratch::released();
    scratch.git("checkout -b hotfix v1");
    scratch.advance();
    scratch.remove("reports/junit.xml");
    scratch.run("check").exits(3);
    scratch.sign("approve", "qa").ok();
    scratch.git("checkout main");
    scratch.add_signer("qa2", "approve");
    scratch.run("signers remove qa").ok();
    scratch.advance();
    scratch.release_approved("v2");
    scratch.run("tag v1.1 hotfix").exits(1).says("lacks 1 approval");
    scratch.sign("approve hotfix", "qa").exits(1).refuses("key-removed");
    scratch.add_signer("other", "decide");
    scratch.advance();
    scratch.run("check").exits(3);
    scratch.sign("approve", "qa2").ok();
    scratch.run("tag v3").ok();
    scratch.run("tag v1.1 hotfix").exits(1);
    scratch.add_signer("qa", "approve");
    scratch.advance();
    scratch.run("check").exits(3);
    scratch.sign("approve", "qa2").ok();
    scratch.run("tag v4").ok();
    scratch.run("tag v1.1 hotfix").ok();
}

/// v2 replaced every key of v1, and is published. The branch `hotfix` starts at v1.
fn hotfix_after_rotation() -> (Scratch, Scratch) {
    let (scratch, server) = guarded();
    scratch.rotate("", "2");
    scratch.release("v2");
    scratch.publish();
    scratch.git("checkout -b hotfix v1");
    scratch.advance();
    (scratch, server)
}

#[test]
fn a_hotfix_on_a_release_whose_keys_are_gone_takes_today_s_and_copies_nothing() {
    let (scratch, server) = hotfix_after_rotation();
    scratch.check_as("ci").refuses("key-removed");
    scratch.run("signers list").ok().says("ci2").says("older file");
    scratch.release("v1.1");
    scratch.publish();
    server.run("verify --all").ok().says("3 releases verified").lacks("reak in trust");
}

#[test]
fn a_hotfix_that_edits_the_signers_takes_today_s_approvers() {
    let (scratch, _server) = hotfix_after_rotation();
    scratch.add_signer("eve", "decide");
    scratch.advance();
    scratch.run("check").exits(3).says("removed: qa2").says("added: qa ");
    scratch.sign("approve", "qa").refuses("key-removed");
    scratch.cannot_release("v1.1", "lacks-approval");
}

#[test]
fn an_unpushed_tag_whose_key_was_removed_meanwhile_gets_advice_that_works() {
    let (scratch, server) = guarded();
    let laptop = synced_clone(&scratch, "laptop");
    laptop.git("checkout -b hotfix v1");
    laptop.advance();
    laptop.release("v1.1");
    scratch.rotate("", "2");
    scratch.publish();
    laptop.run("sync").exits(1).says("Dropped the pending entry").refuses("not-admitted").says("release-gate check");
    laptop.try_git("push origin v1.1").refuses("key-removed");
    laptop.check_as("ci2").ok();
    laptop.run("sync").ok();
    laptop.git("push origin v1.1");
    laptop.run("sync").ok();
    assert!(server.audit("v1.1")["releaseRecord"].is_string());
}

#[test]
fn hiding_a_rotation_does_not_bring_a_key_back() {
    let scratch = rotated();
    scratch.server();
    scratch.publish();
    scratch.git("checkout v1 -- .release-gate");
    scratch.advance();
    scratch.git("tag --delete v2");
    scratch.check_as("ci").exits(3).says("signers-unchanged");
    scratch.sign("approve", "qa").refuses("key-removed");
    scratch.cannot_release("v3", "key-removed");
}
