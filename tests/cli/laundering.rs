//! Hiding tags, typing trailers and forging versions gain nothing.

use serde_json::{Value, json};

use crate::stored_data::stored;
use crate::support::*;
use crate::sync::{published, synced_clone};
use crate::trust::rotated;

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

#[test]
fn a_typed_trailer_proves_nothing() {
    let scratch = Scratch::released();
    let record = scratch.without_tags("v1", || scratch.decision("")["record"].clone());
    scratch.sh(&format!("git tag -m v2 -m 'Release-Gate-Decision: {}' v2", record.as_str().unwrap())).ok();
    scratch.run("verify v2").exits(1).refuses("unmeasured");
}

#[test]
fn hiding_a_rotation_does_not_bring_a_key_back() {
    let scratch = rotated();
    scratch.server();
    scratch.publish();
    scratch.git("checkout v1 -- .release-gate");
    scratch.advance();
    scratch.git("tag --delete v2");
    scratch.check_as("ci").exits(3).says("signers-unchanged");
    scratch.sign("approve", "qa").refuses("key-removed");
    scratch.cannot_release("v3", "key-removed");
}

#[test]
fn a_made_up_version_skips_no_replay() {
    let edits: [(&str, Value); 4] = [
        ("rulesVersion", json!(99)),
        ("rulesVersion", json!(0)),
        ("rules", json!({ "pass-rate": 99 })),
        ("rules", json!({ "pass-rate": 0 })),
    ];
    for (field, value) in edits {
        let (scratch, _server) = crate::hooks::guarded();
        scratch.tests("!a b");
        scratch.run("check").exits(1);
        let forged = scratch.forge(&scratch.note("HEAD")[0], "ci", |record| {
            claim_go(record);
            record["predicate"][field] = value;
        });
        scratch.set_note("HEAD", &[forged]);
        scratch.cannot_release("v2", "needs-upgrade");
        scratch.run("verify").exits(2).says("Upgrade release-gate");
        scratch.git("tag v2");
        scratch.try_git(&format!("push origin v2 {NOTES} {FACTS}")).refuses("needs-upgrade");
    }
}

#[test]
fn a_record_of_an_unknown_kind_stops_a_release_only_if_a_trusted_key_signed_it() {
    let scratch = Scratch::released();
    scratch.run("check").ok();
    let go = scratch.note("HEAD").remove(0);
    let unknown =
        |signer| scratch.forge(&go, signer, |record| record["predicateType"] = json!("urn:release-gate:veto:v1"));
    scratch.set_note("HEAD", &[go.clone(), unknown("eve")]);
    scratch.run("status").ok();
    scratch.set_note("HEAD", &[go.clone(), unknown("qa")]);
    scratch.cannot_release("v2", "needs-upgrade");
}

#[test]
fn a_second_signature_hides_no_record() {
    let scratch = Scratch::released();
    scratch.run("check").ok();
    scratch.tests("!a b");
    scratch.run("check").exits(1);
    let [go, no_go] = scratch.note("HEAD").try_into().unwrap();
    let by_eve: Value = serde_json::from_str(&scratch.forge(&no_go, "eve", |_| ())).unwrap();
    let own_key = serde_json::from_str::<Value>(&no_go).unwrap()["signatures"][0]["keyid"].clone();
    for extra in [by_eve["signatures"][0].clone(), json!({ "keyid": own_key, "sig": "AAAA" }), json!({})] {
        let mut envelope: Value = serde_json::from_str(&no_go).unwrap();
        envelope["signatures"].as_array_mut().unwrap().insert(0, extra);
        scratch.set_note("HEAD", &[go.clone(), envelope.to_string()]);
        scratch.cannot_release("v2", "no-go");
    }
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
fn in_a_first_release_every_file_sets_off_triggers_and_risks() {
    for (key, value, gate) in [
        ("evidence", json!({ "triggers": { "junit": ["src/**"] } }), "evidence-required:junit"),
        ("risks", json!([{ "id": "code", "paths": ["src/**"], "tests": ["C"] }]), "risk:code"),
    ] {
        let mut criteria = basic_criteria();
        criteria[key] = value;
        let scratch = Scratch::repository().adopt(&criteria);
        scratch.remove("reports/junit.xml");
        scratch.run("check --format json").fails().says(gate).says("src/a.py");
        scratch.run("check --since HEAD").says("Preview");
        scratch.tests("a b");
        scratch.release("v1");
    }
}

#[test]
fn a_go_under_older_rules_makes_no_new_tag_that_today_s_would_stop() {
    let scratch = stored("format-1-untagged", "");
    scratch.run("tag v1").refuses("older-rules");
    scratch.git("tag v1");
    scratch.run("verify v1").ok().says("older rules").says("evidence-required:junit");
}

#[test]
#[cfg(target_os = "linux")]
fn an_edited_file_whose_name_is_not_utf_8_is_modified() {
    let scratch = published();
    scratch.sh(r"echo one > $'caf\xe9.txt'").ok();
    scratch.advance();
    scratch.check_as("ci").ok();
    scratch.sh(r"echo other > $'caf\xe9.txt'").ok();
    scratch.check_as("ci").exits(2).says(r"modified: caf\xe9.txt");
}

#[test]
fn an_effect_must_name_a_gate_of_these_criteria() {
    let mut criteria = basic_criteria();
    criteria["risks"] = json!([{ "id": "money", "always": true, "tests": ["C"] }]);
    criteria["effects"] = json!({ "risk:Money": "note" });
    let scratch = Scratch::repository().adopt(&criteria);
    scratch.run("check").ok();
    scratch.set("effects", json!({ "risk:monye": "note" }));
    scratch.run("check").exits(2).says("criteria.json:20: `effects.risk:monye` names no gate").says("`risk:money`");
}
