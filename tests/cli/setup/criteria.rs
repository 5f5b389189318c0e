//! How the criteria are read, and how their mistakes are named.

use serde_json::json;

use crate::support::*;

fn refused(text: &str) -> Output {
    let scratch = Scratch::folder();
    scratch.write(CRITERIA, text);
    scratch.run("check").exits(2)
}

#[test]
fn every_mistake_is_reported_at_once_with_its_line() {
    refused(
        r#"{
  "tests": { "minPasRate": 98,
             "maxFlaky": -1,
             "minCount": 1, "minCount": 2,
             "accepted": [{ "test": "a", "reason": "b" }] },
  "coverage": { "minLine": 101,
                "exclude": ["a/[b"] },
  "effects": { "flaky-cont": "note",
               "pass-rate": "warn" },
  "evidence": { "kinds": ["junt"], "required": ["../secret"] },
  "approvals": { "required": 0 }
}"#,
    )
    .says("criteria.json:2: unknown key `tests.minPasRate`; the nearest known key is `minPassRate`")
    .says(":3: `tests.maxFlaky` must be a whole number")
    .says(":4: `tests.minCount` is given twice")
    .says(":5: `tests.accepted.0.ticket` is missing")
    .says(":6: `coverage.minLine` must be a number from 0 to 100")
    .says(":7: `coverage.exclude.0` is not a valid pattern")
    .says(":8: `effects.flaky-cont` names no gate; the nearest is `flaky-count`")
    .says(":9: `effects.pass-rate` must be one of")
    .says(":10: `evidence.kinds.0` is not a kind")
    .says(":10: `evidence.required.0` must be a path inside")
    .says(":11: `approvals.required` must be a whole number of at least 1");
}

#[test]
fn criteria_that_decide_nothing_are_refused() {
    refused("{}").says("no gate is stated");
    refused(r#"{ "tests": { "minPassRate": 100 }, "effects": { "pass-rate": "off" } }"#).says("no gate is stated");
    refused("").says("the file is empty");
    refused("[]").says("must be an object");
    refused("{\n\"tests\": {").says("not valid JSON");
    refused(r#"{ "tests": [98] }"#).says("`tests` must be an object");
    refused(r#"{ "risks": [{ "id": "a", "tests": ["x"] }] }"#).says("can never apply");
    refused(r#"{ "tests": { "accepted": [{ "test": "a", "ticket": "b", "reason": "c", "until": "01/03/27" }] } }"#)
        .says("year first");
    refused(&"[".repeat(100_000)).says("not valid JSON");
    refused(&" ".repeat(2 << 20)).says("limit of 1 MiB");
    Scratch::folder().run("check").exits(2).says("release-gate init");
}

#[test]
fn a_file_as_editors_save_it_is_read() {
    let scratch = Scratch::folder();
    scratch.write(
        CRITERIA,
        "\u{feff}{\r\n  // Agreed in March.\r\n  \"inputs\": { \"junit\": [\".\\\\reports\\\\*.xml\"] },\r\n  \
         \"tests\": { \"minPassRate\": 100.0, \"maxFlaky\": 0.0, },\r\n}\r\n",
    );
    scratch.tests("a");
    scratch.run("check").ok();
}

#[test]
fn a_path_that_a_flag_names_must_exist() {
    let scratch = Scratch::folder();
    scratch.criteria(&basic_criteria());
    for flag in ["criteria", "junit", "history", "coverage", "defects", "findings", "changed", "evidence-root"] {
        scratch.run(&format!("check --{flag} nowhere")).exits(2).says("nowhere").says("next:");
    }
}

#[test]
fn gates_shows_effects_and_where_values_come_from() {
    let scratch = Scratch::folder();
    assert_gate_row(&scratch, "pass-rate", "no", "block");
    scratch.criteria(
        &json!({ "tests": { "minPassRate": 98 }, "effects": { "pass-rate": "condition", "llm.low": "block" } }),
    );
    assert_gate_row(&scratch, "pass-rate", "yes", "condition");
    assert_gate_row(&scratch, "llm.low", "with llm", "block");
    assert_gate_row(&scratch, "evidence-complete", "always", "needs-person");
    scratch.run("gates").says(".release-gate/criteria.json:3");
}

fn assert_gate_row(scratch: &Scratch, id: &str, runs: &str, effect: &str) {
    let listed = scratch.run("gates --format json").ok().json();
    assert_eq!([&gate(&listed, id)["runs"], &gate(&listed, id)["effect"]], [runs, effect]);
}

#[test]
fn a_slip_in_the_criteria_is_named() {
    let risk = |path: &str| json!([{ "id": "pay", "paths": [path], "tests": ["*"] }]);
    for (key, slip, meant, words) in [
        ("tests.minPassRate", json!(0.98), json!(98), "is in percent"),
        ("tests.maxFlaky", json!(null), json!(0), "is null"),
        ("environments.live.approvals", json!(null), json!(1), "is null"),
        ("risks", risk("scr/**"), risk("gone/**"), "scr/**, which matches no file"),
        ("evidence.triggers.junit", json!(["scr"]), json!(["src"]), "`evidence.triggers.junit.0`"),
    ] {
        let scratch = Scratch::adopted();
        scratch.sh("mkdir gone; echo a > gone/a; git add gone; git commit -m a; git rm -r gone; git commit -m b").ok();
        scratch.set(key, slip);
        scratch.run("check --dry-run").exits(2).says("criteria.json:").says(words);
        scratch.set(key, meant);
        scratch.run("check --dry-run --fail-on never").ok();
    }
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
