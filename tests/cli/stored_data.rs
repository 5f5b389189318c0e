//! What earlier versions stored. These bundles are never regenerated: every version must verify them.

use serde_json::json;

use crate::support::*;

#[test]
fn format_1_verifies_and_can_be_built_on() {
    let scratch = Scratch::repository();
    Output::of(
        scratch
            .command("git")
            .args(["fetch", "--update-head-ok"])
            .arg(project_file("tests/data/format-1.bundle"))
            .arg("refs/*:refs/*"),
    )
    .ok();
    scratch.git("reset --hard main");
    let audit = scratch.run("verify --all --format json").ok().json();
    let releases: Vec<_> = audit["releases"]
        .as_array()
        .unwrap()
        .iter()
        .map(|release| json!([release["tag"], release["outcome"], release["signer"]["name"]]))
        .collect();
    let expected = json!([
        ["v1", "go", "ci"],
        ["v2", "needs-person, approved", "ci"],
        ["v3", "no-go, released by override", "ci"],
        ["v4", "needs-person, approved", "ci-2"],
        ["v5", "go-with-conditions", "ci-2"],
        ["docs-v1", "go", "ci-2"],
    ]);
    assert_eq!(json!(releases), expected);
    scratch.run("verify v5 --write-evidence .").ok().says("and the original files");
    scratch.commit();
    assert_gate(&scratch.decision(""), "missing-tests", "met");
}
