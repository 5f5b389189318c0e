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
    scratch.replace_keys("", "2");
    scratch.release_approved("v2");
    scratch.publish();
    scratch.use_key("ci2");
    scratch.git("checkout -b hotfix v1");
    scratch.advance();
    (scratch, server)
}

fn commit_signers_of(scratch: &Scratch, tag: &str) {
    scratch.git(&format!("checkout {tag} -- .release-gate/signers.json"));
    scratch.advance();
}

#[test]
fn a_hotfix_on_a_release_whose_keys_are_gone_copies_today_s_signers() {
    let (scratch, server) = hotfix_after_rotation();
    scratch.check_as("ci2").exits(2).says("git checkout v2 -- .release-gate/signers.json");
    commit_signers_of(&scratch, "v2");
    scratch.run("check").exits(3).says("Ask qa2");
    scratch.sign("approve", "qa").refuses("lacks-role");
    scratch.cannot_release("v1.1", "lacks-approval");
    scratch.sign("approve", "qa2").ok();
    scratch.run("tag v1.1").ok();
    scratch.advance();
    scratch.release("v1.2");
    scratch.publish();
    server.run("verify --all").ok().says("4 releases verified").says("copies the signers of v2").lacks("reak in trust");
}

#[test]
fn a_copy_with_one_key_more_is_no_copy() {
    let (scratch, _server) = hotfix_after_rotation();
    scratch.git("checkout v2 -- .release-gate/signers.json");
    scratch.add_signer("eve", "decide");
    scratch.advance();
    scratch.run("check").exits(3);
    scratch.sign("approve", "qa2").refuses("lacks-role");
    scratch.sign("approve", "qa").refuses("key-removed");
}

#[test]
fn only_the_newest_signers_may_be_copied_and_their_quorum_applies() {
    let (scratch, _server) = hotfix_after_rotation();
    commit_signers_of(&scratch, "v2");
    scratch.run("check").exits(3);
    scratch.sign("approve", "qa2").ok();

    scratch.git("checkout main");
    scratch.add_signer("lead", "approve");
    scratch.set("approvals.required", json!(2));
    scratch.advance();
    scratch.run("check").exits(3);
    scratch.sign("approve", "qa2").ok();
    scratch.run("tag v3").ok();
    scratch.publish();

    scratch.git("checkout hotfix");
    scratch.run("tag v1.1").refuses("stale-signers").says("git checkout v3 --");
    scratch.git("push origin hotfix");
    scratch.run("sync").ok();
    scratch.try_git("push origin hotfix:refs/tags/v1.1").refuses("stale-signers");
    commit_signers_of(&scratch, "v3");
    scratch.run("check").exits(3);
    scratch.sign("approve", "qa2").ok().says("lacks 1 approval");
    scratch.sign("approve", "lead").ok();
    scratch.run("tag v1.1").ok();
    scratch.publish();
}

#[test]
fn every_key_can_be_lost_twice() {
    let (scratch, server) = guarded();
    let mut roots = String::new();
    for (old, new) in [("", "2"), ("2", "3")] {
        let root = scratch.replace_keys(old, new);
        scratch.use_key(&format!("ci{new}"));
        scratch.git(&format!("config --add releaseGate.trust {root}"));
        scratch.release(&format!("v{new}"));
        roots += &format!(" --trust {root}");
        scratch.git("push origin main");
        scratch.run("sync").ok();
        scratch.try_git("push origin --tags").refuses("second-root");
        server.run(&format!("hooks install --server{roots}")).ok();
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
    scratch.replace_keys("", "2");
    scratch.release_approved("v2");
    scratch.publish();

    laptop.run("sync").ok();
    laptop.try_git("push origin v1.1").refuses("key-removed").says("git tag -d v1.1").says("git checkout v2 --");
    laptop.git("tag -d v1.1");
    commit_signers_of(&laptop, "v2");
    laptop.use_key("ci2");
    laptop.run("check").exits(3);
    laptop.sign("approve", "qa2").ok();
    laptop.run("tag v1.1").ok();
    laptop.run("sync").ok();
    laptop.git("push origin v1.1");
    server.run("verify --all").ok().says("3 releases verified");
}
