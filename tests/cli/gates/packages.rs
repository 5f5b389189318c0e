//! Lists of packages: their gates, `contains`, and `verify --write-sbom`.

use serde_json::{Value, json};

use crate::support::*;

fn with_packages(packages: Value) -> Scratch {
    let mut criteria = basic_criteria();
    criteria["inputs"]["sbom"] = json!(["reports/sbom.json"]);
    criteria["packages"] = packages;
    criteria["environments"] = json!({ "production": {} });
    let scratch = Scratch::repository();
    scratch.add_signer("ops", "deploy");
    scratch.adopt(&criteria)
}

/// Each is an npm package, and perhaps its licence after a space.
pub fn list(scratch: &Scratch, packages: &[&str]) {
    let component = |package: &&str| {
        let (name, licence) = package.split_once(' ').unwrap_or((package, ""));
        let licenses = Vec::from_iter((!licence.is_empty()).then(|| json!({ "expression": licence })));
        json!({ "type": "library", "name": name, "purl": format!("pkg:npm/{name}"), "licenses": licenses })
    };
    let components: Value = packages.iter().map(component).collect();
    scratch.write("reports/sbom.json", json!({ "bomFormat": "CycloneDX", "components": components }).to_string());
}

#[test]
fn syft_trivy_and_npm_give_the_same_packages_and_no_path() {
    for file in ["npm.cdx", "npm.spdx", "syft.cdx", "syft.spdx", "trivy.cdx", "trivy.spdx"] {
        let scratch = with_packages(json!({ "allowedLicenses": ["MIT"], "denied": ["pkg:npm/left-pad"] }));
        scratch.write("reports/sbom.json", sample(&format!("{file}.json")));
        scratch.release("v1");
        scratch.run("verify v1 --write-sbom ../out.json").ok();
        let written = scratch.read("../out.json");
        let components = serde_json::from_str::<Value>(&written).unwrap()["components"].take();
        let mut urls: Vec<_> =
            components.as_array().unwrap().iter().map(|each| each["purl"].as_str().unwrap()).collect();
        // syft lists the product among its own packages.
        urls.retain(|url| !file.starts_with("syft") || *url != "pkg:npm/shop@1.0.0");
        assert_eq!(
            urls,
            ["pkg:npm/%40sindresorhus/is@4.6.0", "pkg:npm/lodash@4.17.20", "pkg:npm/type-fest@4.0.0"],
            "{file}"
        );
        assert!(!written.contains("/home"));
        scratch.run("contains pkg:npm/@sindresorhus/is").ok().says("is in 1 of 1 release");
    }
}

#[test]
fn a_forbidden_licence_blocks_and_an_unknown_one_asks_once() {
    let scratch = with_packages(json!({ "allowedLicenses": ["MIT"] }));
    list(&scratch, &["a@1 MIT OR GPL-3.0-only", "b@1 MIT AND GPL-3.0-only"]);
    scratch.run("check --dry-run").exits(1).says("pkg:npm/b@1").lacks("pkg:npm/a@1");
    list(&scratch, &["a@1 MIT", "b@1"]);
    scratch.release_approved("v1");
    scratch.advance();
    list(&scratch, &["a@1 MIT", "b@2"]);
    scratch.run("check --dry-run").ok();
    list(&scratch, &["a@2", "b@2"]);
    scratch.run("check --dry-run").exits(3).says("pkg:npm/a@2").lacks("pkg:npm/b@2");
    list(&scratch, &[]);
    scratch.run("check --dry-run").exits(3).says("no package, where the baseline had some");
    scratch.write("reports/sbom.json", "{\"bomFormat\": \"CycloneDX\", \"components\": [");
    scratch.run("check --dry-run").exits(3).says("reports/sbom.json");
}

#[test]
fn a_denied_package_ships_only_if_it_is_accepted_and_that_takes_a_signature() {
    let scratch = with_packages(json!({ "denied": ["pkg:npm/a", "pkg:npm/b@1"] }));
    list(&scratch, &["ab@1", "b@2"]);
    scratch.release("v1");
    scratch.advance();
    for package in ["a@3", "b@1"] {
        list(&scratch, &[package]);
        scratch.run("check --dry-run").exits(1).says(&format!("pkg:npm/{package}"));
    }
    scratch.set("packages.accepted", json!([{ "package": "pkg:npm/b@1", "reason": "It is never loaded." }]));
    scratch.advance();
    list(&scratch, &["b@1"]);
    scratch.release_approved("v2");
    scratch.run("report v2").ok().says("It is never loaded.");
}

#[test]
fn any_clone_says_which_releases_hold_a_package_and_where_they_run() {
    let scratch = with_packages(json!({}));
    scratch.release_approved("v1");
    for (tag, package) in [("v2", "lodash@4.17.20"), ("v3", "lodash@4.17.21"), ("v4", "other@1")] {
        scratch.advance();
        list(&scratch, &[package]);
        scratch.release(tag);
    }
    scratch.server();
    scratch.publish();
    scratch.deploy("v2 --to production").ok();
    let clone = crate::support::fixtures::synced_clone(&scratch, "auditor");
    let holds = |package: &str| {
        let releases = clone.run(&format!("contains {package} --format json")).ok().json()["releases"].take();
        releases.as_array().unwrap().iter().map(|each| each["holds"].as_str().unwrap()).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(holds("pkg:npm/lodash"), "unknown yes yes no");
    assert_eq!(holds("pkg:npm/lodash@4.17.20"), "unknown yes no no");
    clone.run("contains pkg:npm/lodash").ok().says("pkg:npm/lodash@4.17.20").says("production");
    clone.run("contains lodash").exits(2).says("is no package URL");
    clone.run("verify v1 --write-sbom ../out.json").exits(1).says("no whole list of packages");
}

#[test]
#[ignore = "needs osv-scanner and Python"]
fn osv_scanner_finds_a_later_vulnerability_in_an_old_release() {
    let scratch = with_packages(json!({}));
    for (tag, package) in [("v1", "lodash@4.17.20 MIT"), ("v2", "lodash@4.17.21 MIT")] {
        scratch.advance();
        list(&scratch, &[package]);
        scratch.release(tag);
    }
    let range = json!({ "type": "SEMVER", "events": [{ "introduced": "0" }, { "fixed": "4.17.21" }] });
    let affected = json!([{ "package": { "ecosystem": "npm", "name": "lodash" }, "ranges": [range] }]);
    let record = json!({ "id": "TEST-2027-1", "modified": "2027-01-01T00:00:00Z", "affected": affected });
    let database = scratch.beside("database/osv-scanner/npm");
    database.write("TEST-2027-1.json", record.to_string());
    database.sh("python3 -m zipfile -c all.zip TEST-2027-1.json").ok();
    let scan = |tag: &str| {
        scratch.run(&format!("verify {tag} --write-sbom ../old.cdx.json")).ok();
        scratch
            .sh("OSV_SCANNER_LOCAL_DB_CACHE_DIRECTORY=../database osv-scanner scan source --offline -L ../old.cdx.json")
    };
    scan("v1").exits(1).says("TEST-2027-1");
    scan("v2").ok().lacks("TEST-2027-1");
}

#[test]
fn init_proposes_the_gates_of_the_files_that_it_finds() {
    let scratch = Scratch::repository();
    scratch.tests("a");
    scratch.write("reports/sbom.json", sample("syft.cdx.json"));
    scratch.write("reports/manual-tests.csv", "ID,Result\nMT-1,pass\n");
    let pull =
        json!({ "number": 1, "author": { "login": "a" }, "mergeCommit": { "oid": "a".repeat(40) }, "reviews": [] });
    scratch.write("reports/reviews.json", json!([pull]).to_string());
    scratch.run("init").ok();
    let criteria: Value = serde_json::from_str(&scratch.read(CRITERIA)).unwrap();
    assert_eq!((&criteria["manual"]["minPassRate"], &criteria["changes"]["minReviewers"]), (&json!(100), &json!(1)));
    assert!(criteria["packages"]["allowedLicenses"].as_array().unwrap().contains(&json!("MIT")));
}

#[test]
fn a_deployed_commit_that_was_withdrawn_is_listed_as_withdrawn() {
    let scratch = crate::deployments::environments::service();
    scratch.advance();
    scratch.run("check").ok();
    scratch.publish();
    scratch.deploy("HEAD --to dev").ok();
    scratch.run("contains pkg:npm/lodash --format json").lacks("\"withdrawn\": true");
    scratch.sign("withdraw HEAD", "qa").ok();
    scratch.run("contains pkg:npm/lodash --format json").says("\"withdrawn\": true");
}
