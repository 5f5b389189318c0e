//! Where trust starts, and how it starts afresh when every key is lost.

use serde_json::json;

use crate::support::fixtures::{edit, guarded, rotated, synced_clone};
use crate::support::*;

/// Adopted after one commit, released as v1, and then on an old branch with Eve's own signers.
fn with_second_root() -> Scratch {
    let scratch = Scratch::repository();
    let old = scratch.commit();
    scratch.commit();
    let scratch = scratch.adopt(&basic_criteria());
    scratch.release("v1");
    scratch.git(&format!("checkout -b old {old}"));
    scratch.criteria(&basic_criteria());
    scratch.add_signer("eve", "decide,approve");
    scratch.advance();
    scratch
}

#[test]
fn a_second_root_on_an_old_branch_does_not_verify() {
    let scratch = with_second_root();
    scratch.run(&format!("check --as v0.9 --key {}", scratch.key("eve"))).exits(3).says("signers-unchanged");
    scratch.cannot_release("v0.9", "signers-not-approved");
    scratch.sign("approve", "eve").refuses("lacks-role");
    let rival = scratch.git("rev-parse HEAD");
    scratch.run(&format!("check --trust {rival} --key {}", scratch.key("eve"))).refuses("second-root");
    scratch.run("verify v1 --trust old").exits(2).says("take an id");
    scratch.run("verify v1").ok();
}

#[test]
fn releases_on_branches_that_are_never_merged_share_one_root() {
    let scratch = Scratch::adopted();
    for (tag, count) in [("v1", 1), ("v2", 2)] {
        edit(&scratch, "tests.minCount", json!(count), "a b");
        scratch.git(&format!("checkout -b release-{tag}"));
        scratch.advance();
        scratch.release(tag);
        scratch.git("checkout main");
    }
    scratch.run("verify --all").ok().says("2 releases verified");
    scratch.git("merge release-v2");
    scratch.run("verify --all").ok().says("2 releases verified");
}

#[test]
fn trust_is_the_way_back_from_losing_every_key() {
    let scratch = Scratch::released();
    scratch.remove(".release-gate/signers.json");
    scratch.add_signer("new", "decide,approve");
    let root = scratch.advance();
    scratch.git(&format!("config releaseGate.key {}", scratch.key("new")));
    scratch.run("check").exits(3);
    scratch.git(&format!("config releaseGate.trust {root}"));
    scratch.release("v2");
    scratch.advance();
    scratch.release("v3");
    scratch.run("verify --all").ok().says("3 releases verified").says("Break in trust");
    scratch.git("config --unset-all releaseGate.trust");
    scratch.run("verify v3").exits(1).says("second root").says("--trust");
    scratch.run("verify v1").ok();
}

#[test]
fn pinning_any_release_of_an_intact_chain_shows_no_break() {
    let scratch = rotated();
    scratch.advance();
    scratch.release("v3");
    for tag in ["v1", "v2", "v3"] {
        scratch
            .run(&format!("verify --all --trust {}", scratch.git(&format!("rev-parse {tag}^{{commit}}"))))
            .ok()
            .lacks("reak in trust");
    }
}

#[test]
fn a_fresh_root_gives_back_the_keys_that_a_thief_removed() {
    let scratch = rotated();
    scratch.git("checkout v1 -- .release-gate");
    let root = scratch.advance();
    scratch.sign("approve", "qa").refuses("key-removed");
    scratch.sh(&format!("git config releaseGate.trust {root}; git config releaseGate.key {}", scratch.key("ci"))).ok();
    scratch.release("v3");
    scratch.git("checkout -b hotfix v3");
    scratch.advance();
    scratch.run("check").ok();
    scratch.git("checkout main");
    scratch.rotate("", "3");
    scratch.run("tag v3.1 hotfix").refuses("key-removed");
}

#[test]
fn a_record_that_arrives_later_cannot_move_a_pinned_root() {
    let scratch = Scratch::repository();
    scratch.add_signer("eve", "decide");
    let scratch = scratch.adopt(&basic_criteria());
    let early = scratch.git("rev-parse HEAD");
    scratch.run("signers remove eve").ok();
    scratch.advance();
    scratch.release("v1");
    let (honest, root) = (scratch.note("HEAD").remove(0), scratch.git("rev-parse HEAD"));
    let twin = scratch.forge(&honest, "ci", |record| record["predicate"]["root"] = json!(early));
    scratch.set_note("HEAD", &[twin, honest]);
    assert_eq!(scratch.run("verify v1 --format json").ok().json()["releases"][0]["root"], root);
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
