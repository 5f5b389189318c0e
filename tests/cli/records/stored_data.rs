//! What earlier versions stored. These bundles are never regenerated: every version must verify them.

use serde_json::{Value, json};

use crate::support::*;

/// A repository with every ref of `tests/data/NAME.bundle`. Its keys are those of `Scratch::key`.
pub fn stored(name: &str, init_options: &str) -> Scratch {
    let scratch = Scratch::repository_with(&format!("--object-format=sha1 {init_options}"));
    let bundle = project_file(&format!("tests/data/{name}.bundle"));
    Output::of(scratch.command("git").args(["fetch", "--update-head-ok"]).arg(bundle).arg("refs/*:refs/*")).ok();
    scratch.git("reset --hard main");
    scratch
}

/// `tests/data/NAME.json` is what the version that wrote it said of each tag. What verified then verifies now,
/// on the same records, and nothing else does.
#[track_caller]
fn assert_audit_is_unchanged(scratch: &Scratch, name: &str, options: &str) {
    let expected = std::fs::read_to_string(project_file(&format!("tests/data/{name}.json"))).unwrap();
    let expected: Vec<Value> = serde_json::from_str(&expected).unwrap();
    let audit = scratch.run(&format!("verify --all --format json {options}")).json();
    let releases = audit["releases"].as_array().unwrap();
    let mut new = releases.iter().filter(|now| expected.iter().all(|then| then["tag"] != now["tag"]));
    assert!(new.all(|now| now["releasable"] == false));
    for then in expected {
        let now = releases.iter().find(|release| release["tag"] == then["tag"]).unwrap();
        if then["state"] == "not-verified" {
            assert_eq!(now["releasable"], false, "{now:#}");
            continue;
        }
        // Today's readers find more in some kept files, which the audit must then say.
        let is_read_otherwise = now["notes"].to_string().contains("an older version read them");
        assert_eq!(now["replayedFrom"] != then["replayedFrom"], is_read_otherwise, "{now:#}");
        for field in ["state", "outcome", "record"] {
            assert_eq!(now[field], then[field], "{now:#}");
        }
        let sign_offs: Vec<_> = now["signOffs"].as_array().unwrap().iter().map(|each| &each["record"]).collect();
        assert_eq!(json!(sign_offs), then["signOffs"]);
    }
}

/// Every criteria key and gate, K11 reports, `--history`, `--strict`, a wider `--since`, an
/// artifact, broken evidence, and kept reports.
#[test]
fn format_1_with_every_gate() {
    assert_audit_is_unchanged(&stored("format-1-gates", ""), "format-1-gates", "");
}

/// Tags from before adoption, made by hand, made late and deleted; hotfixes; a quorum; a rotation;
/// lost records; twin decisions; and an edited tag pattern.
#[test]
fn format_1_with_several_lines_of_releases() {
    assert_audit_is_unchanged(&stored("format-1-lines", ""), "format-1-lines", "");
}

/// SHA-256 ids, a project that is added later, and first releases whose triggers did not fire.
#[test]
fn format_1_with_several_projects() {
    assert_audit_is_unchanged(&stored("format-1-projects", "--object-format=sha256"), "format-1-projects", "");
}

/// Tags that version 0.1.0 took for pre-releases and this one would not, and the other way round.
#[test]
fn format_1_with_tags_of_another_class() {
    let scratch = stored("format-1-tag-names", "");
    assert_audit_is_unchanged(&scratch, "format-1-tag-names", "");
    scratch.use_key("ci");
    scratch.advance();
    scratch.release("v1.3.0");
    scratch.run("verify --all").ok().says("4 releases verified").lacks("hotfix");
    scratch.advance();
    scratch.sh("git tag v1.4.0a1; git tag v1.3.0-hotfix").ok();
    scratch.run("verify --all --explain").exits(1).says("NOT VERIFIED: v1.3.0-hotfix").lacks("v1.4.0a1");
}

#[test]
fn format_1_with_a_fresh_root() {
    let scratch = stored("format-1-lost-keys", "");
    let root = scratch.git("rev-parse fresh-root^{commit}");
    assert_audit_is_unchanged(&scratch, "format-1-lost-keys", &format!("--trust {root}"));
}

#[test]
fn format_1_verifies_and_can_be_built_on() {
    let scratch = stored("format-1", "");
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

/// With `approvals.required` at 2: v2 was approved by one person with two keys, and v3 and the
/// untagged commit after it were overridden by one.
#[test]
fn format_1_with_quorums_that_would_not_do_today() {
    let scratch = stored("format-1-quorums", "");
    scratch.run("verify v1").ok().lacks("one override was enough");
    for tag in ["v2", "v3"] {
        scratch.run(&format!("verify {tag}")).ok().says("one override was enough");
    }
    scratch.run("tag v4").refuses("no-go").says("lacks 1 override");
    scratch.sign("override", "lead").ok();
    scratch.use_key("ci");
    scratch.run("tag v4").ok();
    scratch.run("verify v4").ok().lacks("one override was enough");
    scratch.run("verify --all").ok().says("4 releases verified");
}

/// Packs, every kind of evidence, accepted findings and VEX, a quorum of two with a delegate, an override, a
/// bump, a hotfix that copies signers, a rotation, a withdrawal, a lift, a later check, and kept reports.
#[test]
fn format_2_verifies_and_can_be_built_on() {
    let scratch = stored("format-2", "");
    assert_audit_is_unchanged(&scratch, "format-2", "");
    scratch.run("verify v1.1.0").ok().says("REQ-1").says("Set aside by VEX").says("pat (through forge)");
    scratch.commit();
    scratch.write("reports/osv.sarif", sample("osv-scanner.sarif"));
    scratch.write("reports/bench.json", sample("hyperfine.json"));
    scratch.run("pack ../linux").ok();
    let decision = scratch.decision("--dry-run --pack ../linux");
    ["new-findings:warning", "metric:bench"].iter().for_each(|id| assert_gate(&decision, id, "met"));
}

/// Before the ledger is started, once it is, and in a fresh clone of that.
#[test]
fn histories_of_format_2_that_ancestry_alone_could_not_settle() {
    for name in ["merged-hotfix", "two-first-releases", "late-keyless-tag", "lift-by-one"] {
        let name = format!("format-2-{name}");
        let scratch = stored(&name, "");
        assert_audit_is_unchanged(&scratch, &name, "");
        scratch.run("verify --all --explain").says("by the rules of version 0.2.0");
        let signers = scratch.run("signers list --format json").ok().json();
        scratch.advance();
        scratch.check_as(signers["signers"][0]["name"].as_str().unwrap()).says("Started the ledger");
        assert_audit_is_unchanged(&scratch, &name, "");
        scratch.server();
        scratch.publish();
        assert_audit_is_unchanged(&crate::support::fixtures::synced_clone(&scratch, "clone"), &name, "");
    }
}

/// The entries of a library: the start, terms with and without a key, releases, a hotfix, a withdrawal and its lift. The
/// reports of every kind are kept.
#[test]
fn format_3() {
    let scratch = stored("format-3", "");
    assert_audit_is_unchanged(&scratch, "format-3", "");
    scratch.run("log").ok().lacks("skipped");
    scratch.run("verify v1.1.0").ok().says("Set aside by VEX");
}

/// Each of the twelve kinds of entry, and the facts of reviews, manual tests, packages and known defects.
#[test]
fn format_3_of_a_service() {
    let scratch = stored("format-3-service", "");
    assert_audit_is_unchanged(&scratch, "format-3-service", "");
    scratch.run("log").ok().lacks("skipped");
    scratch.run("verify --all --env production").ok().says("2 deployments; overridden: v1.2.0");
    scratch.run("deployed staging").ok().says("v1.1.0, since").says("failed");
    scratch.run("verify --all --changes").ok().says("SHOP-7").says("not reviewed");
    scratch.run("contains pkg:npm/lodash").ok().says("is in 4 of 4").says("production");
    scratch.run(&format!("verify v1.2.0 --artifact shop@sha256:{}", "ab".repeat(32))).ok();
}

#[test]
fn a_go_under_older_rules_makes_no_new_tag_that_today_s_would_stop() {
    let scratch = stored("format-1-untagged", "");
    scratch.run("tag v1").refuses("older-rules");
    scratch.git("tag v1");
    scratch.run("verify v1").ok().says("older rules").says("evidence-required:junit");
}
