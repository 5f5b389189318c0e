//! Tags made with plain git, and the trailers typed into them, prove nothing by themselves.

use crate::support::*;

#[test]
fn a_hand_made_tag_cannot_empty_the_diff() {
    let scratch = Scratch::released();
    scratch.advance();
    scratch.git("tag v1.5 HEAD~1");
    scratch.run("check").exits(3).says("releases-verified").says("v1.5: no decision");
    scratch.run("check").says("since v1\n");
    scratch.cannot_release("v2", "lacks-approval");
    scratch.git("tag --delete v1.5");
    scratch.release("v2");
}

#[test]
fn an_unverified_tag_is_signed_off_once() {
    let scratch = Scratch::released();
    scratch.git("tag v2");
    scratch.advance();
    scratch.release_approved("v3");
    scratch.advance();
    scratch.release("v4");
    scratch.run("verify --all").ok().says("3 releases verified, 0 not verified, 1 ungated").says("sign-off of v3");
    scratch.run("verify v2").exits(1).refuses("no-decision");
    scratch.advance();
    scratch.git("tag v5");
    scratch.run("verify --all").exits(1).says("1 not verified, 1 ungated");
}

#[test]
fn a_hand_made_root_is_questioned_only_if_it_can_hide_changes() {
    for (has_earlier_release, code) in [(false, 0), (true, 3)] {
        let scratch = Scratch::repository();
        scratch.commit();
        scratch.git(if has_earlier_release { "tag v1" } else { "tag start" });
        let scratch = scratch.adopt(&basic_criteria());
        scratch.git("tag v2");
        scratch.advance();
        scratch.run("check").exits(code).says("Recorded as");
    }
}

#[test]
fn a_trailer_that_names_a_superseded_go_does_not_verify() {
    let scratch = Scratch::released();
    let go = scratch.decision("")["record"].as_str().unwrap().to_owned();
    scratch.tests("!a b");
    scratch.run("check").exits(1);
    scratch.sh(&format!("git tag -m v2 -m 'Release-Gate-Decision: {go}' v2")).ok();
    scratch.run("verify v2").exits(1).says("no-go");
    scratch.git("tag --delete v2");
    // The order of the lines does not help.
    let [go, no_go] = scratch.note("HEAD").try_into().unwrap();
    scratch.set_note("HEAD", &[no_go, go]);
    scratch.cannot_release("v2", "no-go");
}

#[test]
fn ci_that_runs_on_the_tag_and_two_tags_on_one_commit() {
    let scratch = Scratch::released();
    scratch.git("tag v2");
    scratch.run("verify v2").exits(1);
    scratch.check_as("ci").ok().says("since v1").says("Recorded");
    scratch.run("verify v2").ok().lacks("has no entry");
    scratch.tests("!a");
    scratch.check_as("ci").exits(1).says("already a verified release");
    scratch.run("tag v2.0.0").ok();
    scratch.advance();
    scratch.release("v3");
    scratch.run("verify --all").ok().says("4 releases verified");
    scratch.run("verify v2").ok();
}

#[test]
fn a_hand_made_tag_on_a_root_that_was_a_no_go_is_questioned() {
    let scratch = Scratch::adopted();
    scratch.tests("!a");
    scratch.run("check").exits(1);
    scratch.git("tag v1");
    scratch.advance();
    scratch.run("check").exits(3).says("releases-verified");
}

#[test]
fn each_tag_on_a_commit_is_audited_by_its_own_name() {
    let scratch = Scratch::released();
    scratch.release("v2");
    scratch.sh(&format!("git tag -m m -m 'Release-Gate-Decision: {}' v2.1", sha256("absent"))).ok();
    for (name, code) in [("v2", 0), ("refs/tags/v2", 0), ("v2.1", 1), ("refs/tags/v2.1", 1), ("HEAD", 1)] {
        scratch.run(&format!("verify {name}")).exits(code);
    }
}

#[test]
fn a_typed_trailer_proves_nothing() {
    let scratch = Scratch::released();
    let record = scratch.without_tags("v1", || scratch.decision("")["record"].clone());
    scratch.sh(&format!("git tag -m v2 -m 'Release-Gate-Decision: {}' v2", record.as_str().unwrap())).ok();
    scratch.run("verify v2").exits(1).refuses("unmeasured");
}
