//! Tags from before adoption prove nothing and fail nothing, and no later tag passes for one.

use serde_json::json;

use crate::records::stored_data::stored;
use crate::support::*;

#[test]
fn forty_tags_from_before_adoption_fail_nothing() {
    let scratch = Scratch::repository();
    scratch.sh("for n in $(seq 40); do git commit -q --allow-empty -m $n; git tag v0.$n; done").ok();
    let mut criteria = basic_criteria();
    criteria["baseline"] = json!({ "maxNewFailures": 0, "maxMissingShare": 0 });
    let scratch = scratch.adopt(&criteria);
    scratch.run("check").ok().says("since v0.40");
    scratch.run("tag v1").ok();
    scratch.run("verify --all").ok().says("1 release verified, 0 not verified, and 40 from before adoption");
    scratch.run("verify v0.7").exits(1).says("BEFORE ADOPTION");
    Scratch::adopted().run("verify --all").exits(1).says("no release tag");
}

#[test]
fn a_tag_on_a_merged_branch_from_before_adoption_hides_nothing() {
    let scratch = Scratch::repository();
    let old = scratch.commit();
    let scratch = scratch.adopt(&basic_criteria());
    scratch.release("v1");
    scratch
        .sh(&format!("git checkout -b old {old}; for n in 1 2 3; do echo > $n; git add $n; git commit -m $n; done"))
        .ok();
    scratch.sh("git tag v1.1; git checkout main; git merge -m merge old").ok();
    scratch.tests("a");
    scratch.run("check").exits(3).says("v1.1: no signers").says("since v1\n").says("3 files");
}

/// v0.1 is before adoption on main, and v0.1.1 is on the branch `old`.
fn adopted_beside_old_branch() -> Scratch {
    let scratch = Scratch::repository();
    scratch.commit();
    scratch
        .sh("git tag v0.1; git checkout -b old; git commit --allow-empty -m fix; git tag v0.1.1; git checkout main")
        .ok();
    scratch.adopt(&basic_criteria())
}

#[test]
fn tags_from_before_adoption_prove_nothing() {
    let scratch = adopted_beside_old_branch();
    scratch.run("verify --all").exits(1).says("Nothing is proved yet");
    scratch.release("v1");
    scratch.run("verify --all").ok().says("and 2 from before adoption");
}

#[test]
fn a_tag_made_today_on_an_old_branch_is_not_from_before_adoption() {
    let scratch = adopted_beside_old_branch();
    scratch.release("v1");
    scratch
        .sh("git checkout old; echo new > new; git add new; git commit -m new; git tag v0.1.2; git checkout main")
        .ok();
    scratch.advance();
    scratch.release("v2");
    scratch.run("verify --all").exits(1).says("1 not verified, and 2 from before").refuses("no-signers");
    scratch.sign("withdraw v0.1.2", "qa").ok();
    scratch.run("verify --all").ok().says("1 withdrawn");
}

#[test]
fn a_history_in_format_1_takes_the_list_with_its_first_new_record() {
    let scratch = stored("format-1-gates", "");
    let tag_elsewhere = |name| {
        let empty = scratch.git("hash-object -t tree -w /dev/null");
        scratch.git(&format!("tag {name} {}", scratch.git(&format!("commit-tree -m {name} {empty}"))));
        scratch.audit(name)["state"].clone()
    };
    assert_eq!(tag_elsewhere("v0.0.1"), "before-adoption");
    scratch.set("effects", json!({}));
    scratch.advance();
    scratch.check_as("ci").says("Recorded");
    assert_eq!(tag_elsewhere("v0.0.2"), "not-verified");
    assert_eq!(scratch.audit("v0.0.1")["state"], "before-adoption");
}

#[test]
fn a_tag_from_before_adoption_is_not_one_once_it_is_moved_or_renamed() {
    let scratch = Scratch::repository();
    scratch.commit();
    scratch.sh("git checkout -b old; git commit --allow-empty -m old; git tag v0.1; git checkout main").ok();
    let scratch = scratch.adopt(&basic_criteria());
    scratch.release("v1");
    scratch.run("verify --all").ok();
    scratch.git("tag v0.2 v0.1");
    scratch.run("verify --all --explain").exits(1).says("NOT VERIFIED: v0.2");
    scratch.sh("git tag -d v0.2; git tag -f v0.1 $(git commit-tree -p old -m later old^{tree})").ok();
    scratch.run("verify --all --explain").exits(1).says("NOT VERIFIED: v0.1");
}
