//! How the ledger travels, and what happens to one that is cut, split or raced for.

use serde_json::json;

use crate::support::fixtures::{guarded, published, synced_clone};
use crate::support::*;

fn server_of(scratch: &Scratch) -> Scratch {
    scratch.beside("server.git")
}

fn deploy_job(scratch: &Scratch, tag: &str) -> Scratch {
    let job = scratch.beside(&format!("deploy-{tag}"));
    job.git(&format!("clone --depth 1 --branch {tag} file://{}/server.git .", job.home.display()));
    job.run(&format!("verify {tag}")).fails();
    job.run(&format!("sync --fetch --for {tag}")).ok();
    job
}

#[test]
fn a_deploy_job_verifies_one_tag_with_no_history() {
    let scratch = published();
    scratch.advance();
    scratch.release("v2");
    scratch.publish();
    let job = deploy_job(&scratch, "v2");
    job.run("verify v2").ok();
    assert_eq!(job.git("rev-list --count HEAD"), "1");
    scratch.sign("withdraw v2", "qa").ok();
    scratch.run("sync").ok();
    job.run("sync --fetch --for v2").ok();
    job.run("verify v2").refuses("withdrawn");
}

#[test]
fn a_tag_on_an_orphan_commit_does_not_verify_in_a_deploy_job() {
    let scratch = published();
    let thief = scratch.beside("thief");
    thief.git("init");
    thief.criteria(&basic_criteria());
    thief.add_signer("eve", "decide,approve");
    thief.advance();
    thief.use_key("eve");
    thief.release("v9");
    thief.git("push ../server.git v9");
    deploy_job(&scratch, "v9").run("verify v9").exits(1);
}

#[test]
fn a_clone_that_has_records_and_no_ledger_starts_none() {
    let scratch = published();
    let clone = scratch.fresh_clone("clone");
    clone.git(&format!("fetch origin {NOTES}:{NOTES} {FACTS}:{FACTS}"));
    clone.tests("a b");
    clone.check_as("ci").exits(2).refuses("ledger-missing");
    clone.run("sync --fetch").ok();
    clone.check_as("ci").ok();
}

#[test]
fn of_two_clones_that_take_one_name_the_second_is_told() {
    let scratch = published();
    let other = synced_clone(&scratch, "other");
    other.advance();
    other.release("v2");
    scratch.release("v2");
    scratch.publish();
    other.run("sync").exits(1).says("Dropped the pending entry").says("on another commit at origin");
    other.run("verify v2").refuses("tag-moved");
    other.git("tag --delete v2");
    other.run("sync").ok();
    other.run("verify --all").ok().says("2 releases verified");
}

#[test]
fn a_release_waits_until_its_commit_can_reach_the_remote() {
    let scratch = published();
    let other = synced_clone(&scratch, "other");
    other.advance();
    other.git("push origin main");
    scratch.advance();
    scratch.release("v2");
    scratch.run("sync").ok().says("Not yet published: release v2");
    scratch.git("push origin HEAD:refs/heads/side");
    scratch.run("sync").ok().lacks("Not yet published");
    other.run("sync --fetch").ok();
    other.run("log").ok().says("release v2");
}

#[test]
fn what_the_remote_lost_is_put_back_and_a_pin_shows_the_cut() {
    let scratch = published();
    scratch.sign("withdraw v1", "qa").ok();
    scratch.run("sync").ok();
    let (server, pin) = (server_of(&scratch), scratch.git(&format!("rev-parse {LEDGER}")));
    server.git(&format!("update-ref {LEDGER} {LEDGER}~"));
    let auditor = synced_clone(&scratch, "auditor");
    auditor.run(&format!("verify v1 --trust {pin}")).exits(2).says("the ledger was cut");
    scratch.run("sync").ok().says("had lost").says("put back");
    auditor.run("sync --fetch").ok();
    auditor.run(&format!("verify v1 --trust {pin}")).refuses("withdrawn");
}

#[test]
fn a_split_or_merged_ledger_gives_no_answer_until_it_is_mended_as_the_message_says() {
    for is_merge in [false, true] {
        let scratch = published();
        let (server, thief) = (server_of(&scratch), synced_clone(&scratch, "thief"));
        scratch.sign("withdraw v1", "qa").ok();
        scratch.run("sync").ok();
        thief.tests("a b");
        thief.release("v2");
        if is_merge {
            thief.git(&format!("fetch origin {LEDGER}"));
            let merge = thief.git(&format!("commit-tree -m merge -p FETCH_HEAD -p {LEDGER} {LEDGER}^{{tree}}"));
            thief.git(&format!("update-ref {LEDGER} {merge}"));
        }
        thief.git(&format!("push --force origin {LEDGER}"));
        scratch.run("sync").exits(2).refuses("ledger-split").says("administrator");
        server.git(&format!("update-ref {LEDGER} {LEDGER}^"));
        scratch.run("sync").ok();
        server.run("log").ok().says("withdraw v1");
    }
}

#[test]
fn the_server_takes_only_a_fast_forward_whose_entries_are_admitted() {
    let (scratch, _server) = guarded();
    for push in [format!("+{LEDGER}~:{LEDGER}"), format!(":{LEDGER}")] {
        scratch.try_git(&format!("push origin {push}")).refuses("drops-records");
    }
    let honest = scratch.git(&format!("rev-parse {LEDGER}"));
    scratch.forge_entry(LEDGER, "eve", &[], |entry| entry["name"] = json!("v2"));
    scratch.try_git(&format!("push origin {LEDGER}")).refuses("not-admitted");
    scratch.git(&format!("update-ref {LEDGER} {honest}"));
    scratch.release("v2");
    scratch.publish();
}

#[test]
fn a_repository_moves_whole_to_a_guarded_server() {
    let scratch = Scratch::released();
    scratch.git("tag v1.5");
    scratch.advance();
    scratch.release_approved("v2");
    scratch.sign("withdraw v1", "qa").ok();
    scratch.server();
    scratch.publish();
    let new = scratch.beside("new.git");
    new.git("init --bare");
    new.run("hooks install --server").ok();
    server_of(&scratch).git("push --mirror ../new.git");
    new.run("verify --all").ok().says("1 release verified, 0 not verified, 1 withdrawn, 1 ungated");
}

#[test]
fn a_protected_ledger_is_a_branch_that_a_plain_fetch_brings() {
    let scratch = published();
    scratch.run("sync --protect").ok().says("forbid force pushes");
    let clone = synced_clone(&scratch, "clone");
    scratch.sign("withdraw v1 --name-only", "qa").ok();
    scratch.run("sync").ok();
    server_of(&scratch).try_git(&format!("rev-parse --verify {LEDGER}")).fails();
    clone.run("verify v1").ok();
    clone.git("fetch");
    clone.run("verify v1").refuses("withdrawn");
}

#[test]
fn only_one_remote_takes_new_entries() {
    let scratch = published();
    let mirror = scratch.beside("mirror.git");
    mirror.git("init --bare");
    scratch.release("v2");
    scratch.git("push ../mirror.git main --tags");
    scratch.run("sync ../mirror.git").ok().says("Only origin takes new entries");
    mirror.run("log").ok().says("release v1").lacks("release v2");
    scratch.run("sync").ok();
    scratch.run("sync ../mirror.git").ok();
    mirror.run("log").ok().says("release v2");
}

#[test]
fn twenty_clones_that_tag_and_sync_at_once_lose_nothing() {
    let scratch = published();
    scratch.run("check").ok();
    scratch.run("sync").ok();
    let clones: Vec<_> = (0..20).map(|index| synced_clone(&scratch, &format!("clone-{index}"))).collect();
    std::thread::scope(|scope| {
        for (index, clone) in clones.iter().enumerate() {
            scope.spawn(move || clone.run(&format!("tag v2.{index} --push")).ok());
        }
    });
    let auditor = synced_clone(&scratch, "auditor");
    auditor.run("verify --all").ok().says("21 releases verified").lacks("has no entry");
    assert_eq!(auditor.git(&format!("rev-list --count {LEDGER}")), "22");
}

#[test]
fn an_approval_that_other_terms_overtook_is_named_once() {
    let scratch = published();
    scratch.add_signer("lee", "approve");
    scratch.set("approvals.required", json!(2));
    scratch.advance();
    scratch.sign("approve", "qa").ok();
    scratch.publish();
    let other = synced_clone(&scratch, "other");
    other.add_signer("kim", "approve");
    other.commit();
    other.sign("approve", "lee").ok().says("lacks 1 approval");
    other.run("sync").ok().lacks("lapsed");

    scratch.add_signer("max", "approve");
    scratch.commit();
    scratch.sign("approve", "qa").ok();
    scratch.sign("approve", "lee").ok().says("now in force");
    scratch.publish();
    other.run("sync").ok().says("lee's approval of the terms of").says("has lapsed");
    other.run("sync").ok().lacks("lapsed");
}

#[test]
fn a_deploy_job_fetches_again_what_a_killed_fetch_left_half_done() {
    let scratch = published();
    let job = scratch.beside("job");
    job.git("init");
    job.git(&format!("remote add origin file://{}/server.git", job.home.display()));
    job.sh("git -C ../work cat-file tag v1 | git hash-object -t tag -w --stdin").ok();
    job.run("sync --fetch --for v1").ok();
    job.run("verify v1").ok();
    assert_eq!(job.git("rev-parse --is-shallow-repository"), "true");
}
