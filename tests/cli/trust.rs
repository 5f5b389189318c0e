//! Ways round the gate, each beside the honest thing that looks like it.

use serde_json::json;

use crate::support::*;

pub fn edit(scratch: &Scratch, key: &str, value: serde_json::Value, tests: &str) {
    scratch.set(key, value);
    scratch.commit();
    scratch.tests(tests);
}

#[test]
fn lowering_a_limit_to_pass_or_deleting_the_gate_takes_a_person() {
    for (key, value) in [
        ("tests.minPassRate", json!(50)),
        ("tests", json!({ "minCount": 1 })),
        ("effects", json!({ "pass-rate": "condition" })),
        ("tests.accepted", json!([{ "test": "*", "ticket": "T-1", "reason": "Later" }])),
    ] {
        let scratch = Scratch::released();
        edit(&scratch, key, value, "a !b");
        scratch.run("check").exits(3).says("criteria-unchanged").says("criteria.json:");
        scratch.cannot_release("v2", "lacks-approval");
        scratch.release_approved("v2");
        scratch.advance();
        scratch.tests("a !b");
        scratch.release("v3");
        scratch.run("verify --all").ok();
    }
}

#[test]
fn a_looser_edit_takes_a_person_whatever_the_evidence_and_a_stricter_one_takes_nobody() {
    let scratch = Scratch::released();
    edit(&scratch, "tests", json!({ "minPassRate": 100, "minCount": 2 }), "a b");
    scratch.run("check").ok().lacks("easier");
    scratch.run("tag v2").ok();
    edit(&scratch, "tests.minCount", json!(1), "a b");
    scratch.run("check").exits(3).says("`tests.minCount` was 2, and is now 1");
    scratch.cannot_release("v3", "lacks-approval");
}

#[test]
fn lowering_a_limit_before_the_first_release_takes_a_person() {
    let scratch = Scratch::adopted();
    scratch.tests("a !b");
    scratch.run("check").exits(1).says("Trust starts here");
    edit(&scratch, "tests.minPassRate", json!(50), "a !b");
    scratch.release_approved("v1");
    scratch.run("verify --all").ok();
}

#[test]
fn edits_to_who_decides_take_a_person_and_cannot_excuse_themselves() {
    for (key, value) in [
        ("approvals.always", json!(true)),
        ("release.tags", json!("v*")),
        ("effects.evidence-complete", json!("note")),
        ("effects.criteria-unchanged", json!("off")),
        ("tests.repeatsAreRetries", json!(true)),
    ] {
        let scratch = Scratch::released();
        edit(&scratch, key, value, "a b");
        scratch.run("check").exits(3).says(&format!("`{key}"));
    }
}

#[test]
fn no_effect_softens_a_change_of_the_terms() {
    let mut criteria = basic_criteria();
    criteria["effects"] = json!({ "criteria-unchanged": "note", "signers-unchanged": "off" });
    let scratch = Scratch::released_under(&criteria);
    edit(&scratch, "tests.minPassRate", json!(0), "!a");
    scratch.run("check").exits(3).says("criteria-unchanged");
    scratch.cannot_release("v2", "lacks-approval");
}

#[test]
fn reading_defects_by_another_column_takes_a_person() {
    let criteria = json!({ "inputs": { "defects": ["reports/a.csv"] }, "defects": { "maxOpenTotal": 0 } });
    let scratch = Scratch::repository().adopt(&criteria);
    scratch.write("reports/a.csv", "id,severity,status,other\n");
    scratch.release("v1");
    edit(&scratch, "defects.columns.status", json!("other"), "");
    scratch.write("reports/a.csv", "id,severity,status,other\n1,blocker,open,closed\n");
    scratch.run("check").exits(3).says("defects.columns.status");
}

#[test]
fn reports_that_the_inputs_match_may_not_be_left_out() {
    let scratch = Scratch::released();
    scratch.write("reports/bad.xml", junit("!c"));
    scratch.run("check --junit reports/junit.xml").exits(1).says("C > c");
    scratch.write("reports/bad.xml", junit("c"));
    scratch.run("check --junit reports").ok();
}

#[test]
fn adding_one_s_own_key_needs_today_s_approvers() {
    let scratch = Scratch::released();
    scratch.add_signer("eve", "decide,approve,override");
    scratch.advance();
    scratch.check_as("eve").exits(3).says("added: eve");
    scratch.sign("approve", "eve").exits(1);
    scratch.cannot_release("v2", "signers-not-approved");
    scratch.sign("override", "qa").ok();
    scratch.cannot_release("v2", "signers-not-approved");
    scratch.sign("approve", "qa").ok();
    scratch.run("tag v2").ok();
    scratch.advance();
    scratch.check_as("eve").ok().says("Recorded");
}

#[test]
fn a_new_key_cannot_supersede_a_trusted_no_go() {
    let scratch = Scratch::released();
    scratch.add_signer("eve", "decide");
    scratch.advance();
    scratch.tests("!a b");
    scratch.run("check").exits(1);
    scratch.tests("a b");
    scratch.check_as("eve").exits(3);
    scratch.run("status").exits(1).says("is a no-go");
    scratch.sign("approve", "qa").ok();
    scratch.run("status").ok();
}

#[test]
fn a_no_go_that_changes_the_signers_needs_both_signatures() {
    let scratch = Scratch::released();
    scratch.add_signer("new", "decide");
    scratch.advance();
    scratch.tests("!a");
    scratch.run("check").exits(1);
    scratch.sign("approve", "qa").ok();
    scratch.cannot_release("v2", "no-go");
    scratch.sign("override", "qa").ok();
    scratch.run("tag v2").ok();
}

#[test]
fn deleting_the_signers_does_not_release_even_when_approved() {
    let scratch = Scratch::released();
    scratch.remove(".release-gate/signers.json");
    scratch.advance();
    scratch.run("check").exits(3);
    scratch.sign("approve", "qa").refuses("no-signers");
    scratch.cannot_release("v2", "no-signers");
}

/// v2 replaces `ci` and `qa` with `ci2` and `qa2`.
pub fn rotated() -> Scratch {
    let scratch = Scratch::released();
    scratch.rotate("", "2");
    scratch.release("v2");
    scratch
}

#[test]
fn old_releases_verify_after_every_key_is_rotated() {
    let scratch = rotated();
    scratch.run("tag v2.0").ok();
    scratch.advance();
    scratch.check_as("ci").exits(2).refuses("key-removed");
    scratch.release("v3");
    scratch.run("verify --all").ok().says("4 releases verified");
    scratch.advance();
    scratch.run("check").ok();
    scratch.set_note("HEAD", &[scratch.forge(&scratch.note("HEAD")[0], "ci", |_| ())]);
    scratch.cannot_release("v4", "key-removed");
}

#[test]
fn a_removed_key_is_refused_on_a_hotfix_branch() {
    let scratch = rotated();
    scratch.git("checkout -b hotfix v1");
    scratch.advance();
    scratch.check_as("ci").exits(2).refuses("key-removed");
    scratch.run("check").ok();
    scratch.set_note("HEAD", &[scratch.forge(&scratch.note("HEAD")[0], "ci", |_| ())]);
    scratch.cannot_release("v1.1", "key-removed");
    scratch.run("hooks install").ok();
    scratch.try_git("tag v1.1").refuses("key-removed");
}

#[test]
fn a_removed_approver_does_not_count_until_the_key_is_given_back() {
    let scratch = Scratch::released();
    scratch.git("checkout -b hotfix v1");
    scratch.advance();
    scratch.remove("reports/junit.xml");
    scratch.run("check").exits(3);
    scratch.sign("approve", "qa").ok();
    scratch.git("checkout main");
    scratch.add_signer("qa2", "approve");
    scratch.run("signers remove qa").ok();
    scratch.advance();
    scratch.release_approved("v2");
    scratch.run("tag v1.1 hotfix").exits(1).says("lacks 1 approval");
    scratch.sign("approve hotfix", "qa").exits(1).refuses("key-removed");
    scratch.add_signer("other", "decide");
    scratch.advance();
    scratch.run("check").exits(3);
    scratch.sign("approve", "qa2").ok();
    scratch.run("tag v3").ok();
    scratch.run("tag v1.1 hotfix").exits(1);
    scratch.add_signer("qa", "approve");
    scratch.advance();
    scratch.run("check").exits(3);
    scratch.sign("approve", "qa2").ok();
    scratch.run("tag v4").ok();
    scratch.run("tag v1.1 hotfix").ok();
}

#[test]
fn a_hotfix_from_an_old_release_needs_no_sign_off_and_merges_back() {
    let scratch = Scratch::released();
    edit(&scratch, "tests.minCount", json!(2), "a b");
    scratch.release("v2");
    scratch.git("checkout -b hotfix v1");
    scratch.write("src/fix.py", "fix\n");
    scratch.commit();
    scratch.tests("a");
    scratch.run("check").ok();
    scratch.run("tag v1.1").refuses("lacks-approval");
    scratch.run("tag v1.0.1").ok();
    scratch.run("verify v1.0.1").ok().says("kept that line's criteria");
    scratch.sh("git checkout main; git merge -m merge hotfix").ok();
    scratch.tests("a b");
    scratch.run("check").ok().says("since v2");
    scratch.run("tag v3").ok();
    scratch.run("verify --all").ok().says("4 releases verified");
}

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
fn since_head_records_nothing() {
    for scratch in [Scratch::released(), Scratch::adopted()] {
        scratch.run("check --since HEAD").ok().says("Preview");
        scratch.cannot_release("v2", "no-decision");
    }
}

#[test]
fn an_edited_tag_pattern_does_not_start_a_new_history() {
    let scratch = Scratch::released();
    edit(&scratch, "release.tags", json!("rel-*"), "a");
    scratch.run("check").exits(3).says("since v1");
    scratch.run("tag rel-1").refuses("name-mismatch");
    scratch.cannot_release("v2", "lacks-approval");
    scratch.sign("approve", "qa").ok();
    scratch.run("tag v2").refuses("name-mismatch");
    scratch.run("tag rel-2").ok();
    scratch.advance();
    scratch.run("check").ok().says("since rel-2");
    scratch.git("tag v3");
    scratch.run("verify v3").refuses("name-mismatch");
    scratch.run("verify --all").ok().says("2 releases verified").says("Not audited: v3");
}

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
fn leaving_the_failing_report_out_is_still_a_no_go() {
    for left in ["reports/bad.xml", "reports/*.xml"] {
        let scratch = Scratch::released();
        scratch.write("reports/bad.xml", junit("!c"));
        scratch.run("check").exits(1);
        scratch.sh(&format!("rm {left}")).ok();
        scratch.run("check").exits(1).says("blocked an earlier check");
        scratch.run("check --strict").exits(1);
        scratch.sign("approve", "qa").exits(1);
        scratch.cannot_release("v2", "no-go");
        scratch.tests("a b c");
        scratch.release("v2");
    }
}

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
fn a_sha256_repository_and_a_linked_worktree() {
    let scratch = Scratch::repository_with("--object-format=sha256").adopt(&basic_criteria());
    scratch.release("v1");
    scratch.server().run("hooks install --server").ok();
    scratch.run("hooks install").ok();
    scratch.git("worktree add ../linked");
    let linked = scratch.beside("linked");
    linked.advance();
    linked.try_git("tag v2").fails();
    linked.release("v2");
    linked.publish();
    let clone = scratch.fresh_clone("clone");
    clone.run("sync --fetch").ok();
    clone.run("verify --all").ok().says("2 releases verified");
}

#[test]
fn in_a_preview_a_merged_edit_is_only_a_note() {
    let scratch = Scratch::released();
    scratch.add_signer("new", "approve");
    edit(&scratch, "approvals.required", json!(2), "a");
    scratch.git("tag v1.5");
    scratch.advance();
    scratch.git("checkout -b topic");
    scratch.advance();
    scratch.run("check --since main --explain").ok().says("already so at the since commit");
    scratch.run("check").exits(3).says("Recorded");
    edit(&scratch, "approvals.required", json!(3), "a");
    scratch.add_signer("newer", "approve");
    scratch.git("tag v1.6");
    scratch.advance();
    let decision = scratch.decision("--since main");
    for id in ["criteria-unchanged", "signers-unchanged", "releases-verified"] {
        assert_eq!([&gate(&decision, id)["status"], &gate(&decision, id)["effect"]], ["not-met", "needs-person"]);
    }
}

#[test]
fn a_project_with_no_signers_previews_and_compares_with_its_last_release() {
    let scratch = Scratch::repository();
    scratch.criteria(&basic_criteria());
    scratch.commit();
    scratch.git("tag v1");
    edit(&scratch, "tests.minPassRate", json!(0), "!a");
    scratch.check_as("ci").exits(3).says("criteria-unchanged").says("no .release-gate/signers.json is committed");
    scratch.run("tag v2").exits(1).says("release-gate init");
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
fn a_strict_no_go_keeps_blocking_and_a_mended_set_up_does_not() {
    let scratch = Scratch::released();
    scratch.remove("reports/junit.xml");
    scratch.run("check --strict").exits(1);
    scratch.run("check --strict").exits(1).says("Already recorded");
    scratch.run("check").exits(1);
    scratch.tests("a b !executionError");
    scratch.run("check").exits(1);
    scratch.tests("a b");
    scratch.release("v2");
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
