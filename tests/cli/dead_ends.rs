//! Every stuck state has a way out, and the refusal names it.

use serde_json::json;

use crate::hooks::guarded;
use crate::support::*;
use crate::sync::synced_clone;

#[test]
fn a_tag_whose_records_are_lost_is_withdrawn_and_releases_go_on() {
    let mut criteria = basic_criteria();
    criteria["baseline"] = json!({ "maxMissingShare": 0, "noVanishedFailures": true });
    let scratch = Scratch::released_under(&criteria);
    scratch.server();
    scratch.publish();
    let job = synced_clone(&scratch, "job");
    job.tests("a b");
    job.release("v2");
    job.git("push origin v2");

    scratch.run("sync").ok();
    scratch.advance();
    scratch.run("check").exits(2).refuses("earlier-records-missing").says("release-gate withdraw v2");
    scratch.sign("withdraw v2", "qa").ok();
    scratch.release("v3");
    scratch.run("verify --all").ok().says("2 releases verified, 0 not verified, 1 withdrawn");

    // The records turn up after all.
    job.run("sync").ok();
    scratch.run("sync").ok();
    scratch.run("verify --all").ok().says("2 releases verified");
}

#[test]
fn lost_facts_of_the_baseline_name_the_way_out() {
    let mut criteria = basic_criteria();
    criteria["baseline"] = json!({ "maxMissingShare": 0 });
    let scratch = Scratch::released_under(&criteria);
    let before = scratch.git(&format!("rev-parse {FACTS}"));
    scratch.tests("a b c");
    scratch.release("v2");
    for reference in [FACTS, "refs/release-gate-backup/evidence"] {
        scratch.git(&format!("update-ref {reference} {before}"));
    }
    scratch.advance();
    scratch.run("check").exits(2).says("release-gate withdraw v2");
    scratch.sign("withdraw v2", "qa").ok();
    scratch.release("v3");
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
fn every_key_can_be_lost_twice() {
    let (scratch, server) = guarded();
    let mut roots = String::new();
    for (old, new) in [("", "2"), ("2", "3")] {
        let root = scratch.replace_keys(old, new);
        scratch.use_key(&format!("ci{new}"));
        scratch.git(&format!("config --add releaseGate.trust {root}"));
        scratch.git("push origin main");
        scratch.run("check").ok().says("Trust starts afresh");
        scratch.run(&format!("tag v{new}")).ok();
        roots += &format!(" --trust {}", scratch.git("config releaseGate.trust"));
        scratch.run("sync").refuses("second-root");
        server.git(&format!("config --add releaseGate.trust {}", scratch.git("config releaseGate.trust")));
        scratch.publish();
    }
    server.run("verify --all").ok().says("3 releases verified");
    let auditor = synced_clone(&scratch, "auditor");
    auditor.run("verify --all").exits(1).refuses("second-root");
    auditor.run(&format!("verify --all{roots}")).ok().says("3 releases verified").says("Break in trust");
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
