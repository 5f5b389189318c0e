//! Risks and triggers: which tests and which evidence a change calls for.

use serde_json::json;

use crate::support::fixtures::criteria_with;
use crate::support::*;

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
fn old_or_absent_evidence_is_excused_only_if_no_kind_is_needed() {
    let triggers = json!({ "junit": ["src/**"], "coverage": ["docs/**"] });
    let inputs = json!({ "junit": ["reports/*.xml"], "coverage": ["reports/*.info"] });
    let scratch = Scratch::folder();
    scratch.criteria(&json!({ "inputs": inputs, "evidence": { "maxAgeHours": 1, "triggers": triggers } }));
    let age_after = |changed: &str| {
        scratch.write("changed", changed);
        gate(&scratch.decision("--changed changed"), "evidence-age")["status"].clone()
    };
    assert_eq!([age_after("other"), age_after("src/a.py")], ["met", "not-checked"]);
    scratch.tests("a");
    scratch.set_age("reports/junit.xml", 2);
    assert_eq!(age_after("other"), "not-met");
}

#[test]
fn a_risk_whose_tests_were_mostly_skipped_is_not_met() {
    let scratch = Scratch::folder();
    scratch.criteria(&criteria_with(|all| all["risks"] = json!([{ "id": "pay", "always": true, "tests": ["P"] }])));
    scratch.tests("P:a -P:b -c -d");
    scratch.run("check").ok();
    scratch.tests("P:a -P:b -P:c");
    scratch.run("check").exits(1).says("2 of its 3 tests were skipped");
    scratch.set("risks", json!([{ "id": "pay", "always": true, "tests": ["P"], "maxSkippedShare": 70 }]));
    scratch.run("check").ok();
}
