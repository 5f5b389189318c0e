//! Several projects in one repository.

use serde_json::json;

use crate::support::*;

fn write_project(scratch: &Scratch, name: &str, tests: serde_json::Value) {
    let project =
        json!({ "paths": [format!("{name}/**")], "release": { "tags": format!("{name}-v*") }, "tests": tests });
    scratch.write(&format!(".release-gate/projects/{name}.json"), format!("{project:#}"));
}

fn two_projects() -> Scratch {
    let scratch = Scratch::repository();
    write_project(&scratch, "web", json!({ "minPassRate": 50 }));
    write_project(&scratch, "api", json!({}));
    let mut criteria = basic_criteria();
    criteria["baseline"] = json!({ "maxMissingShare": 0 });
    scratch.adopt(&criteria)
}

#[test]
fn decisions_changes_and_baselines_never_mix() {
    let scratch = two_projects();
    scratch.tests("w !x");
    scratch.run("check --project web").ok();
    scratch.run("tag api-v1").exits(1).says("no decision");
    scratch.run("tag v1").exits(1);
    scratch.run("tag web-v1").ok();
    scratch.tests("a");
    scratch.run("check --project api").ok().says("Recorded");
    scratch.run("tag api-v1").ok();
    scratch.advance();
    scratch.git("tag v1");
    scratch.write("web/page", "new");
    scratch.advance();
    scratch.tests("a");
    let (api, web) = (scratch.decision("--project api"), scratch.decision("--project web"));
    assert_eq!(
        [&api["verdict"], &api["since"]["name"], &web["verdict"], &web["since"]["name"]],
        ["go", "api-v1", "no-go", "web-v1"]
    );
    assert_eq!([&api["summary"]["changed"]["files"], &web["summary"]["changed"]["files"]], [0, 1]);
    scratch.run("hooks install").ok();
    scratch.try_git("tag web-v2").fails().says("--project web");
    scratch.git("tag api-v2");
    scratch.run("verify --all").exits(1).says("3 releases verified, 1 not verified");
    scratch.run("verify --all --project api").ok();
    scratch.run("status api-v2").ok();
}

#[test]
fn the_merged_criteria_are_pinned_and_each_value_has_its_origin() {
    let scratch = two_projects();
    let values = scratch.run("gates --project web --format json").ok().json()["values"].clone();
    let origin =
        |key: &str| values.as_array().unwrap().iter().find(|value| value["key"] == key).unwrap()["from"].clone();
    assert_eq!(
        [origin("tests.minPassRate"), origin("inputs.junit")],
        [".release-gate/projects/web.json:9", ".release-gate/criteria.json:3"]
    );
    let before = scratch.decision("--project web")["criteria"]["sha256"].clone();
    scratch.set("tests.minCount", json!(1));
    assert_ne!(scratch.decision("--project web")["criteria"]["sha256"], before);
    scratch.run("check --project wbe").exits(2).says("api, web");
    scratch.write(".release-gate/projects/web.json", "{\n\"test\": {} }");
    scratch.run("check --project web").exits(2).says("web.json:2: unknown key").says("tag pattern of its own");
}

#[test]
fn another_project_s_release_cannot_carry_in_a_lower_limit() {
    let scratch = two_projects();
    scratch.run("check --project web").ok();
    scratch.run("tag web-v1").ok();
    write_project(&scratch, "api", json!({ "minPassRate": 0 }));
    scratch.advance();
    scratch.run("check --project web").exits(3).says("api.json");
    scratch.sign("override --project web", "qa").ok();
    scratch.run("tag web-v2").ok();
    scratch.advance();
    scratch.tests("!a");
    scratch.run("check --project api").exits(3).says("criteria-unchanged");
}

#[test]
fn a_new_project_takes_a_person_and_shares_the_signers() {
    let scratch = Scratch::released();
    write_project(&scratch, "new", json!({ "minPassRate": null, "minCount": 1 }));
    scratch.add_signer("eve", "decide,approve");
    scratch.advance();
    scratch
        .run(&format!("check --project new --key {}", scratch.key("eve")))
        .exits(3)
        .says("new.json: this is a new project");
    scratch.sign("approve --project new", "eve").exits(1);
    scratch.run("status --project new").exits(3).refuses("signers-not-approved");
    scratch.run("tag new-v1").refuses("name-mismatch");
    scratch.sh("git tag new-v1; release-gate verify new-v1 || git tag -d new-v1").says("[name-mismatch]");
    scratch.sign("approve --project new", "qa").ok();
    scratch.run("tag new-v1").ok();
    scratch.advance();
    scratch.check_as("eve").ok().says("Recorded");
}
