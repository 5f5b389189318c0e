//! What a check that arrives after the tag does to a release.

use serde_json::json;

use crate::support::fixtures::{guarded, published, synced_clone};
use crate::support::*;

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
