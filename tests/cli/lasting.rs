//! A release that verified keeps verifying, whatever honest thing happens afterwards.

use serde_json::json;

use crate::hooks::guarded;
use crate::support::*;
use crate::sync::{published, synced_clone};
use crate::trust::edit;

/// The ids and verdicts of a release's later checks.
fn later_verdicts(scratch: &Scratch, tag: &str) -> serde_json::Value {
    scratch.audit(tag)["laterChecks"].as_array().unwrap().iter().map(|later| later["verdict"].clone()).collect()
}

#[test]
fn a_no_go_that_is_synced_weeks_later_changes_nothing() {
    for has_key in [true, false] {
        let (scratch, server) = guarded();
        scratch.set("tests.minCount", json!(1));
        scratch.advance();
        scratch.git("push origin main");
        let laptop = synced_clone(&scratch, "laptop");
        laptop.tests("!a b");
        laptop.run("check").exits(1);

        scratch.run("check").ok();
        if has_key { scratch.run("tag v2") } else { scratch.tag_without_key("v2") }.ok();
        scratch.advance();
        scratch.release("v3");
        scratch.publish();

        laptop.run("sync").ok().says("Pushed");
        server.run("verify --all --explain").ok().says("3 releases verified").says("Later checks");
        assert_eq!(later_verdicts(&server, "v2"), json!(["no-go"]));
    }
}

#[test]
fn a_check_between_the_tag_and_its_arrival_is_listed_as_later() {
    for (tests, verdict) in [("!a !b", "no-go"), ("a b", "go")] {
        let scratch = published();
        scratch.tests("!a b");
        scratch.run("check").exits(1);
        scratch.sign("override", "qa").ok();
        scratch.run("sync").ok();
        let other = synced_clone(&scratch, "other");
        scratch.run("tag v2").ok();
        scratch.publish();
        other.tests(tests);
        other.run("check").says("Recorded");
        other.run("sync").ok();

        other.run("verify v2").ok().says("released by override").says(REASON);
        assert_eq!(later_verdicts(&other, "v2"), json!([verdict]));
        other.run("log --format html").ok().says(REASON).says("Later checks");
        other.run("log").ok().says("a later check");
    }
}

#[test]
fn a_no_go_that_is_known_before_the_push_stops_it_until_it_is_superseded() {
    for has_key in [true, false] {
        let (scratch, _server) = guarded();
        let other = synced_clone(&scratch, "other");
        scratch.run("check").ok();
        if has_key { scratch.run("tag v2") } else { scratch.tag_without_key("v2") }.ok();
        other.tests("!a b");
        other.run("check").exits(1);
        other.run("sync").ok();
        scratch.run("sync").exits(i32::from(has_key));
        scratch.try_git("push origin v2").refuses("no-go");
        scratch.run("check").ok().says("Recorded").says("Entered in the ledger");
        scratch.publish();
        scratch.run("check").ok().says("already a verified release");
    }
}

#[test]
fn a_tag_with_no_entry_has_no_promise_until_a_signer_enters_it() {
    for (is_entered, code) in [(true, 0), (false, 1)] {
        let scratch = published();
        let other = synced_clone(&scratch, "other");
        scratch.run("check").ok();
        scratch.git("tag v2");
        scratch.git("push origin v2");
        if is_entered {
            scratch.run("sync").ok().says("Entered in the ledger: release v2");
        }
        other.tests("!a b");
        other.run("check").exits(1);
        other.run("sync").ok();
        scratch.run("sync --fetch").ok();
        scratch.run("verify v2").exits(code).says("no-go");
    }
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
fn a_forced_fetch_of_the_notes_loses_nothing() {
    let scratch = published();
    scratch.run("check").ok();
    scratch.git("fetch origin +refs/notes/*:refs/notes/*");
    scratch.try_git(&format!("notes --ref {NOTES} show HEAD")).fails();
    scratch.run("status").ok();
    scratch.run("sync").ok().says("Pushed");
    synced_clone(&scratch, "clone").run("status").ok();
}

#[test]
fn every_artifact_of_the_same_evidence_stays_bound() {
    let scratch = published();
    let other = synced_clone(&scratch, "other");
    other.tests("a b");
    for (job, name) in [(&scratch, "one"), (&scratch, "two"), (&other, "three")] {
        job.write(&format!("../{name}"), name);
        job.run(&format!("check --artifact ../{name}")).ok();
    }
    other.run("sync").ok();
    scratch.run("sync").ok();
    for name in ["one", "two", "three"] {
        scratch.run(&format!("verify --artifact ../{name}")).ok();
    }
    scratch.tests("a b c");
    scratch.run("check").ok();
    scratch.run("verify --artifact ../one").refuses("unknown-artifact");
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
