use serde_json::{Value, json};

use super::*;

fn criteria(value: &Value) -> Criteria {
    serde_json::from_value(value.clone()).unwrap()
}

fn at(key: &str, value: Value, mut base: Value) -> Criteria {
    if !value.is_null() {
        *key.split('.').fold(&mut base, |parent, name| &mut parent[name]) = value;
    }
    criteria(&base)
}

fn accepted(test: &str, until: Value) -> Value {
    json!({ "test": test, "ticket": "T-1", "reason": "Known", "until": until })
}

/// It gates every kind, so that no section is free to edit.
fn base() -> Value {
    json!({
        "inputs": { "junit": ["a.xml"], "coverage": ["lcov.info"], "findings": ["a.sarif"] },
        "tests": { "minPassRate": 100 },
        "coverage": { "minLine": 50, "changedLines": { "minLine": 50 } },
        "defects": { "maxOpen": { "blocker": 0 } },
        "requirements": { "minVerified": 100 },
    })
}

#[test]
fn each_key_is_stricter_in_one_direction_and_looser_in_the_other() {
    let risk = |paths: Value| json!([{ "id": "pay", "paths": paths, "tests": ["*"] }]);
    let metric = |max: u8| json!([{ "id": "size", "file": "app", "max": max }]);
    let finding = json!([{ "rule": "R1", "ticket": "T-1", "reason": "Known" }]);
    for (key, lax, strict) in [
        ("tests.minPassRate", json!(99.9), json!(100)),
        ("tests.minCount", json!(null), json!(1)),
        ("tests.maxFlaky", json!(null), json!(9)),
        ("tests.maxSkippedShare", json!(5), json!(4)),
        ("tests.criticalSuites", json!({ "suites": ["a"], "maxFailing": 1 }), json!({ "suites": ["a"] })),
        ("tests.noUnexplainedFailures", json!({ "lastRuns": 2, "explained": ["a"] }), json!({ "lastRuns": 2 })),
        ("tests.accepted", json!([accepted("a", json!(null))]), json!([])),
        ("tests.accepted", json!([accepted("a", json!(null))]), json!([accepted("a", json!("2030-01-01"))])),
        ("tests.accepted", json!([accepted("a", json!("2030/1/2"))]), json!([accepted("a", json!("2030-01-01"))])),
        ("risks", risk(json!(["a"])), risk(json!(["b", "a"]))),
        ("risks", json!([]), risk(json!(["a"]))),
        ("coverage.minBranch", json!(null), json!(0)),
        ("coverage.changedLines.minLinePerFile", json!(10), json!(20)),
        ("coverage.changedFiles", json!({}), json!({ "minLine": 80, "ignore": ["docs"] })),
        ("defects.maxAgeHours", json!(null), json!(24)),
        ("defects.maxOpen.Low", json!(null), json!(3)),
        ("defects.maxOpen.major", json!(null), json!(0)),
        ("defects.closedStatuses", json!(null), json!([])),
        ("defects.closedStatuses", json!(["Closed", "done", "later"]), json!(null)),
        ("manual.passWords", json!(null), json!([])),
        ("defects.only", json!({ "Team": ["a"] }), json!({})),
        ("findings.maxNew.high", json!(1), json!(0)),
        ("findings.accepted", finding, json!([])),
        ("findings.criticalConsumers", json!([]), json!(null)),
        ("metrics", metric(9), metric(8)),
        ("requirements.minVerified", json!(90), json!(100)),
        ("baseline.maxMissingShare", json!(null), json!(5)),
        ("baseline.noVanishedFailures", json!(false), json!(true)),
        ("inputs.junit", json!(["a.xml"]), json!(["e2e.xml", "a.xml"])),
        ("inputs.vex", json!(["vex.json"]), json!([])),
        ("inputs.packs", json!([]), json!(["linux"])),
        ("evidence.required", json!([]), json!(["sbom.json"])),
        ("evidence.maxAgeHours", json!(48), json!(24)),
        ("evidence.triggers.junit", json!(["src"]), json!(["src", "lib"])),
        ("evidence.triggers.defects", json!(null), json!(["src"])),
        ("effects.pass-rate", json!("needs-person"), json!(null)),
        ("effects.evidence-complete", json!(null), json!("block")),
    ] {
        let (lax, strict) = (at(key, lax, base()), at(key, strict, base()));
        assert!(!is_looser(&lax, &strict), "{key}: {:?}", looser_edits(&lax, &strict));
        assert!(is_looser(&strict, &lax), "{key}");
        assert!(!looser_edits(&strict, &lax).is_empty(), "{key} is not named");
    }
}

#[test]
fn more_tests_are_looser_where_they_could_dilute_a_share_of_skipped_ones() {
    let risk =
        |tests: Value, share: u8| json!([{ "id": "pay", "always": true, "tests": tests, "maxSkippedShare": share }]);
    for (share, is_diluted) in [(0, false), (20, true)] {
        let [few, more] = [json!(["a"]), json!(["a", "b"])].map(|tests| at("risks", risk(tests, share), base()));
        assert_eq!(is_looser(&few, &more), is_diluted);
        let limited = at("tests.maxSkippedShare", json!(share), base());
        for before in [few, limited] {
            let mut after = before.clone();
            after.inputs.set("junit", vec!["a.xml".into(), "e2e.xml".into()]);
            assert_eq!(is_looser(&before, &after), is_diluted);
        }
    }
}

#[test]
fn an_edit_that_could_flatter_is_looser_both_ways() {
    for (key, value) in [
        ("coverage.exclude", json!(["tests"])),
        ("coverage.paths", json!({ "/app/": "src/" })),
        ("coverage.paths", json!({ "$(Build.SourcesDirectory)/": "src/" })),
        ("tests.repeatsAreRetries", json!(true)),
        ("inputs.coverage", json!(["lcov.info", "more.info"])),
        ("defects.columns.severity", json!("Priority")),
        ("defects.maxOpen.major", json!(500)),
        ("requirements.delimiter", json!(";")),
        ("evidence.triggers.junit", json!(["docs"])),
        ("paths", json!(["web"])),
    ] {
        let (before, after) = (criteria(&base()), at(key, value, base()));
        assert!(is_looser(&before, &after) && is_looser(&after, &before), "{key}");
        assert!(!looser_edits(&before, &after).is_empty(), "{key} is not named");
    }
    let ninety = json!({ "inputs": { "junit": ["a"] }, "tests": { "minPassRate": 90 } });
    assert!(is_looser(&criteria(&ninety), &at("inputs.junit", json!(["a", "padding"]), ninety)));
}

#[test]
fn words_for_readers_and_defaults_written_down_are_no_edit() {
    for (key, value) in [
        ("name", json!("Shop")),
        ("$comment", json!("Agreed in March")),
        ("effects.Pass-Rate", json!("block")),
        ("defects.closedStatuses", json!(["Done", "Closed"])),
        ("approvals", json!({ "required": 1, "overrides": 1 })),
        ("release.tags", json!("v[0-9]*")),
    ] {
        let (before, after) = (criteria(&base()), at(key, value, base()));
        assert!(!is_looser(&before, &after) && !is_looser(&after, &before), "{key}");
        assert!(governing_edits(&before, &after).is_empty(), "{key}");
    }
    let with_vex = at("inputs.vex", json!(["vex.json"]), base());
    assert!(is_looser(&with_vex, &Criteria { name: Some("other".into()), ..with_vex.clone() }));
}

#[test]
fn a_new_gate_may_come_with_its_inputs_and_any_effect() {
    let before = json!({ "inputs": { "junit": ["a"] }, "tests": { "minPassRate": 100 } });
    let mut after = before.clone();
    after["inputs"]["coverage"] = json!(["lcov.info"]);
    after["coverage"] = json!({ "minLine": 80, "exclude": ["tests"] });
    after["defects"] = json!({ "maxOpenTotal": 3, "columns": { "id": "Key" } });
    after["effects"] = json!({ "open-defects": "condition" });
    assert!(!is_looser(&criteria(&before), &criteria(&after)));
    assert!(is_looser(&criteria(&after), &criteria(&before)));
}

#[test]
fn approvals_and_release_are_told_apart_from_the_limits() {
    let (before, after) = (criteria(&base()), at("approvals.required", json!(2), base()));
    assert!(!is_looser(&before, &after) && !is_looser(&after, &before));
    assert_eq!(governing_edits(&before, &after).into_keys().collect::<Vec<_>>(), ["approvals.required"]);
}
