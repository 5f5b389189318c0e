//! Adding or deleting a tag changes nothing for the releases that are entered.

use serde_json::json;

use crate::support::fixtures::{edit, guarded, published, synced_clone};
use crate::support::*;

#[test]
fn a_tag_that_is_added_or_deleted_later_changes_no_audit() {
    let scratch = Scratch::released();
    scratch.run("check").ok();
    scratch.advance();
    scratch.release("v2");
    scratch.advance();
    scratch.release("v3");
    scratch.run("tag v1.5 v2~1").ok();
    scratch.git("tag --delete v2 v1");
    scratch.run("verify --all").ok().says("2 releases verified");
}

/// v1.2 is out. The commit before it edited the criteria, and is checked out.
fn with_untagged_edit_before_v1_2() -> (Scratch, Scratch) {
    let (scratch, server) = guarded();
    edit(&scratch, "tests.minCount", json!(2), "a b");
    scratch.advance();
    scratch.release("v1.2");
    scratch.publish();
    scratch.git("checkout HEAD~1");
    scratch.tests("a b");
    (scratch, server)
}

#[test]
fn an_earlier_commit_is_tagged_later() {
    let (scratch, server) = with_untagged_edit_before_v1_2();
    scratch.release("v1.1");
    scratch.publish();
    server.run("verify --all").ok().says("3 releases verified");
}

#[test]
fn a_hand_made_earlier_tag_is_mended_by_a_check() {
    let (scratch, server) = with_untagged_edit_before_v1_2();
    scratch.git("tag v1.1");
    scratch.run("verify v1.2").ok();
    scratch.run("check").ok().says("Recorded");
    scratch.publish();
    server.run("verify --all").ok().says("3 releases verified");
}

#[test]
fn no_later_tag_has_a_say_in_a_release_that_is_entered() {
    let (scratch, _server) = guarded();
    edit(&scratch, "tests.minCount", json!(2), "a b");
    scratch.run("check").ok();
    scratch.advance();
    scratch.release("v1.2");
    for (tag, commit) in [("v1.1", "HEAD~"), ("v9", "HEAD~"), ("v0.1", "HEAD")] {
        scratch.git(&format!("tag {tag} {commit}"));
        scratch.run("verify v1.2").ok();
    }
    scratch.run("verify v9").refuses("version-not-below");
}

#[test]
fn deleting_the_tag_that_changed_the_criteria_and_the_keys_breaks_nothing() {
    let scratch = published();
    scratch.set("tests.minCount", json!(2));
    scratch.rotate("", "2");
    scratch.release("v1.1");
    scratch.advance();
    scratch.release("v1.2");
    scratch.publish();
    scratch.git("tag --delete v1.1");
    scratch.run("verify --all").ok().says("2 releases verified").says("Not audited: v1.1");
    scratch.advance();
    scratch.release("v1.3");
}

#[test]
fn deleting_an_unsent_tag_undoes_it() {
    let scratch = published();
    edit(&scratch, "tests.minCount", json!(2), "a b");
    scratch.release("v20");
    scratch.git("tag --delete v20");
    scratch.advance();
    scratch.release("v2");
    scratch.publish();
    synced_clone(&scratch, "clone").run("verify --all").ok().says("2 releases verified");
}

#[test]
fn a_clone_without_tags_still_measures_from_the_last_release() {
    let mut criteria = basic_criteria();
    criteria["baseline"] = json!({ "maxMissingShare": 0 });
    let scratch = Scratch::released_under(&criteria);
    scratch.server();
    scratch.publish();
    let clone = synced_clone(&scratch, "clone");
    clone.git("tag --delete v1");
    clone.tests("a");
    clone.run("check").exits(1).says("1 of the 2 tests in v1 did not run");
    clone.tests("a b");
    clone.release("v2");
}
