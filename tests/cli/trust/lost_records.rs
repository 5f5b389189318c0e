//! Records that are lost or not fetched: what still holds, and the way out that a refusal names.

use serde_json::json;

use crate::support::fixtures::synced_clone;
use crate::support::*;

#[test]
fn a_deleted_note_changes_nothing_because_the_entry_holds_the_decision() {
    let scratch = Scratch::released();
    scratch.release("v2");
    scratch.git(&format!("notes --ref {NOTES} remove v2^{{commit}}"));
    scratch.run("verify v2").ok();
    scratch.advance();
    scratch.release("v3");
}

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

#[test]
fn only_a_clone_that_lacks_records_is_told_to_fetch_them() {
    let mut criteria = basic_criteria();
    criteria["baseline"] = json!({ "maxNewFailures": 0 });
    let scratch = Scratch::released_under(&criteria);
    scratch.server();
    scratch.publish();
    let clone = scratch.fresh_clone("clone");
    clone.tests("a b");
    clone.run("check").exits(3).says("Run `release-gate sync --fetch`, and check again");
}
