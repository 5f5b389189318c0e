//! The ledger's five rules, each beside the honest thing that looks like it.

use serde_json::{Value, json};

use crate::support::fixtures::{edit, published, synced_clone};
use crate::support::*;

fn under(key: &str, value: Value) -> Scratch {
    let scratch = Scratch::repository();
    scratch.add_signer("lead", "approve,override");
    let mut criteria = basic_criteria();
    criteria[key] = value;
    scratch.adopt(&criteria)
}

fn tip(scratch: &Scratch) -> String {
    scratch.git(&format!("rev-parse {LEDGER}"))
}

#[test]
fn a_stolen_key_is_removed_with_no_tests_and_no_release() {
    let scratch = Scratch::released();
    scratch.run("check").ok();
    let decided = scratch.git("rev-parse HEAD");
    scratch.replace_keys("", "2");
    scratch.remove("reports/junit.xml");
    scratch.run("signers list").ok().says("The file proposes").says("removed: ci ");
    scratch.sign("approve", "qa2").refuses("lacks-role").says("Ask qa to");
    scratch.sign("override", "qa").refuses("no-decision");
    scratch.sign("approve", "qa").ok().says("no spare approver").says("now in force");
    scratch.run("signers list").ok().says("ci2").lacks("proposes");
    scratch.run(&format!("tag v2 {decided}")).refuses("key-removed");
    scratch.run("verify v1").ok();
    scratch.run("log").ok().says("approval of the terms");
}

#[test]
fn two_approvers_who_never_meet_change_the_terms() {
    let scratch = under("approvals", json!({ "required": 2 }));
    scratch.release("v1");
    scratch.add_signer("new", "approve");
    scratch.commit();
    scratch.server();
    scratch.publish();
    let other = synced_clone(&scratch, "other");
    scratch.sign("approve", "qa").ok().says("lacks 1 approval").lacks("no spare");
    scratch.run("sync").ok();
    assert_eq!(scratch.run("signers list --format json").json()["signers"].as_array().unwrap().len(), 3);
    other.sign("approve", "lead").ok();
    other.run("sync").ok().says("now in force");
    scratch.run("sync --fetch").ok();
    assert_eq!(scratch.run("signers list --format json").json()["signers"].as_array().unwrap().len(), 4);
}

#[test]
fn an_old_approval_cannot_bring_back_what_was_changed_since() {
    let scratch = Scratch::released();
    scratch.add_signer("eve", "decide");
    scratch.commit();
    scratch.sign("approve", "qa").ok();
    let added = tip(&scratch);
    scratch.run("signers remove eve").ok();
    scratch.commit();
    scratch.sign("approve", "qa").ok();
    scratch.forge_entry(&added, "ci", &[], |entry| entry["commit"] = json!(scratch.git("rev-parse HEAD")));
    scratch.run("signers list").ok().lacks("eve");
    scratch.run("log").ok().says("skipped: the terms have changed since");
}

#[test]
fn files_that_cannot_make_their_own_quorum_are_refused_before_anyone_signs() {
    let scratch = Scratch::released();
    edit(&scratch, "approvals.required", json!(2), "a b");
    scratch.run("check").exits(2).refuses("unworkable-terms");
    scratch.sign("approve", "qa").refuses("unworkable-terms").says("can give only 1");
    scratch.add_signer("lead", "approve");
    scratch.commit();
    scratch.sign("approve", "qa").ok();
}

#[test]
fn names_that_differ_only_in_normal_form_are_one_person() {
    for (other, code) in [("Zoe\u{308}", 2), ("Zoey", 0)] {
        let scratch = Scratch::repository();
        for (name, key) in [("Zo\u{eb}", "one"), (other, "two")] {
            scratch.run(&format!("signers add {name} {}.pub --role approve", scratch.key(key))).ok();
        }
        let mut criteria = basic_criteria();
        criteria["approvals"] = json!({ "required": 3 });
        scratch.adopt(&criteria).check_as("ci").exits(code);
    }
}

#[test]
fn someone_with_no_key_is_told_how_to_get_one() {
    let scratch = Scratch::released();
    scratch.git("config --unset releaseGate.key");
    let approve = Output::of(scratch.gate("approve --reason").arg(REASON));
    approve.exits(2).refuses("no-key").says("ssh-keygen").says("send the .pub file to qa");
}

#[test]
fn a_new_project_cannot_take_another_s_tags() {
    let scratch = Scratch::released();
    for (tags, code) in [("v2*", 2), ("lax-v*", 3)] {
        let project = json!({ "release": { "tags": tags }, "tests": { "minPassRate": 0 } });
        scratch.write(".release-gate/projects/lax.json", project.to_string());
        scratch.advance();
        scratch.run("check --project lax").exits(code);
    }
}

#[test]
fn a_tag_is_answered_for_by_its_own_project_alone() {
    let scratch = Scratch::repository();
    scratch.write(".release-gate/projects/web.json", json!({ "release": { "tags": "web-v*" } }).to_string());
    let scratch = scratch.adopt(&basic_criteria());
    scratch.write("../build", "build");
    scratch.run("check --project web --artifact ../build").ok();
    scratch.run("tag web-v1").ok();
    scratch.sh("git tag v1; git tag other-1").ok();
    for command in ["verify", "verify --artifact ../build", "attest --resource x"] {
        scratch.run(&format!("{command} web-v1")).ok();
        scratch.run(&format!("{command} v1")).exits(1);
        scratch.run(&format!("{command} v1 --project web")).refuses("name-mismatch");
        scratch.run(&format!("{command} other-1")).refuses("name-mismatch");
    }
}

#[test]
fn deleting_the_age_limit_of_defects_takes_a_person_while_the_export_is_fresh() {
    let criteria =
        json!({ "inputs": { "defects": ["reports/a.csv"] }, "defects": { "maxOpenTotal": 0, "maxAgeHours": 24 } });
    let scratch = Scratch::repository().adopt(&criteria);
    scratch.write("reports/a.csv", "id,severity,status\n");
    scratch.release("v1");
    edit(&scratch, "defects.maxAgeHours", json!(12), "");
    scratch.release("v2");
    edit(&scratch, "defects", json!({ "maxOpenTotal": 0 }), "");
    scratch.run("check").exits(3).says("`defects.maxAgeHours`");
}

#[test]
fn a_branch_from_an_old_release_does_not_escape_today_s_approvals() {
    let scratch = Scratch::released();
    edit(&scratch, "approvals.always", json!(true), "a b");
    scratch.release_approved("v2");
    scratch.git("checkout -b old v1");
    scratch.advance();
    scratch.release_approved("v1.0.1");
}

#[test]
fn a_sign_off_counts_for_one_release() {
    let scratch = under("approvals", json!({ "always": true }));
    scratch.release_approved("v1");
    scratch.run("tag v2").refuses("lacks-approval");
    scratch.forge_entry(LEDGER, "ci", &[], |entry| entry["name"] = json!("v2"));
    scratch.git("tag v2");
    scratch.run("verify v2").refuses("lacks-approval");
    scratch.run("log").ok().says("skipped: it lacks the sign-offs");
    scratch.sign("approve v2", "lead").ok();
    scratch.run("verify v2").ok();
}

#[test]
fn a_name_is_one_commit_for_good() {
    let scratch = published();
    scratch.git("tag --delete v1");
    scratch.run("check").ok();
    scratch.run("tag v1").refuses("tag-moved");
    scratch.git("tag v1");
    scratch.run("verify v1").refuses("tag-moved");
    scratch.git("tag --force v1 HEAD~");
    scratch.run("verify v1").ok();
}

#[test]
fn withdrawn_code_ships_under_no_other_name_unless_only_the_name_was_withdrawn() {
    for (option, is_stopped) in [("", true), ("--name-only", false)] {
        let scratch = under("release", json!({ "bump": ["VERSION"] }));
        let bump_to = |version: &str| {
            scratch.write("VERSION", version);
            scratch.commit()
        };
        let decided = bump_to("0.9.0");
        scratch.tests("a b");
        scratch.run("check").ok();
        bump_to("1.0.0");
        scratch.run("tag v1.0.0").ok();
        scratch.sign(&format!("withdraw v1.0.0 {option}"), "qa").ok();
        scratch.run("verify v1.0.0").refuses("withdrawn");
        scratch.git(&format!("checkout --detach {decided}"));
        bump_to("1.0.1");
        let sibling = scratch.run("tag v1.0.1");
        drop(if is_stopped { sibling.refuses("withdrawn") } else { sibling.ok() });
    }
}

#[test]
fn a_lift_takes_the_quorum_of_overrides() {
    let scratch = under("approvals", json!({ "overrides": 2 }));
    scratch.release("v1");
    scratch.sign("withdraw v1", "qa").ok();
    scratch.sign("override v1", "qa").ok();
    scratch.sign("override v1", "qa").ok();
    scratch.run("verify v1").refuses("withdrawn");
    scratch.sign("override v1", "lead").ok();
    scratch.run("verify v1").ok();
}

#[test]
fn a_no_go_is_not_shed_by_an_amend() {
    let scratch = Scratch::released();
    scratch.write("reports/bad.xml", junit("!c"));
    scratch.run("check").exits(1);
    scratch.git("commit --amend --message other");
    scratch.remove("reports/bad.xml");
    scratch.tests("a b");
    scratch.run("check").exits(1).says("blocked an earlier check");
    scratch.tests("a b c");
    scratch.release("v2");
}

#[test]
fn terms_of_an_unknown_format_mean_upgrade_and_a_stranger_s_mean_nothing() {
    let scratch = Scratch::released();
    scratch.add_signer("new", "decide");
    scratch.commit();
    scratch.sign("approve", "qa").ok();
    let (terms, approval) = (tip(&scratch), scratch.entry_file(LEDGER, "records"));
    for (signer, code) in [("eve", 0), ("qa", 2)] {
        scratch.git(&format!("update-ref {LEDGER} {terms}~"));
        let approval = scratch.forge(&approval, signer, |record| record["predicate"]["terms"]["format"] = json!(99));
        scratch.forge_entry(&terms, "ci", &[approval], |entry| entry["proposal"]["format"] = json!(99));
        scratch.run("verify v1").exits(code);
    }
}

#[test]
fn a_start_whose_terms_are_not_its_root_s_files_is_not_believed() {
    let scratch = published();
    let root = scratch.git("rev-parse v1^{commit}");
    let thief = scratch.fresh_clone("thief");
    thief.add_signer("eve", "decide,approve");
    thief.advance();
    thief.git("tag --delete v1");
    thief.check_as("eve").ok();
    thief.run(&format!("tag v2 --key {}", thief.key("eve"))).ok();
    thief.run(&format!("verify v2 --trust {root}")).refuses("second-root");
    let start = thief.git(&format!("rev-parse {LEDGER}~"));
    thief.forge_entry(&start, "eve", &[], |entry| entry["root"] = json!(root));
    thief.git(&format!("update-ref {LEDGER} {}", thief.git(&format!("commit-tree -m start {LEDGER}^{{tree}}"))));
    thief.run(&format!("verify v2 --trust {root}")).refuses("false-start");
}

#[test]
fn a_sync_with_no_key_enters_the_removal_that_it_completes() {
    let scratch = under("approvals", json!({ "required": 2 }));
    scratch.add_signer("ci2", "decide");
    scratch.commit();
    scratch.release("v1");
    scratch.run("signers remove ci2").ok();
    scratch.commit();
    scratch.server();
    scratch.publish();
    let other = synced_clone(&scratch, "other");
    scratch.sign("approve", "qa").ok();
    other.sign("approve", "lead").ok();
    scratch.run("sync").ok();
    other.try_git("config --unset releaseGate.key");
    Output::of(other.gate("sync").env_remove("RELEASE_GATE_KEY")).ok().says("now in force");
    assert!(other.entry_file(LEDGER, "entry").contains(r#""signatures":[]"#));
    let fresh = synced_clone(&scratch, "fresh");
    fresh.run("log").ok().lacks("skipped");
    fresh.tests("a b");
    fresh.run(&format!("check --key {}", scratch.key("ci2"))).refuses("key-removed");
}

#[test]
fn checking_a_bump_of_withdrawn_code_does_not_free_it() {
    let scratch = under("release", json!({ "tags": "v[0-9]*", "bump": ["VERSION"] }));
    scratch.write("VERSION", "1.0.0\n");
    scratch.commit();
    scratch.tests("a b");
    scratch.release("v1.0.0");
    scratch.sign("withdraw v1.0.0", "qa").ok();
    scratch.write("VERSION", "1.0.1\n");
    scratch.commit();
    scratch.tests("a b");
    scratch.run("check");
    scratch.run("tag v1.0.1").refuses("withdrawn");
    scratch.advance();
    scratch.tests("a b");
    scratch.release("v1.0.1");
}

#[test]
fn a_branch_does_not_answer_for_a_release_of_its_name() {
    let scratch = Scratch::released();
    scratch.git("branch v9.0.0 v1");
    scratch.run("verify v9.0.0").exits(1).says("no such tag");
    scratch.run("verify refs/heads/v9.0.0").ok();
}

#[test]
fn a_rewritten_history_is_measured_from_the_files_of_the_last_release() {
    let scratch = Scratch::released();
    scratch.git("checkout --quiet --orphan rewritten");
    scratch.advance();
    scratch.tests("a b");
    scratch.run("check --as v2").ok().says("since v1");
    scratch.run("tag v2").ok();
}

#[test]
fn an_approval_says_when_it_brings_a_removed_key_back() {
    let scratch = Scratch::released();
    scratch.add_signer("eve", "decide");
    let with_eve = scratch.commit();
    scratch.sign("approve", "qa").ok().lacks("removed earlier");
    scratch.run("signers remove eve").ok();
    scratch.commit();
    scratch.sign("approve", "qa").ok();
    scratch.git(&format!("checkout --quiet -b stale {with_eve}"));
    scratch.add_signer("pat", "decide");
    scratch.commit();
    scratch.run("approve --dry-run").ok().says("was removed earlier");
}
