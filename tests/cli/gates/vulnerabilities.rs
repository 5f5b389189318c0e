//! Limits by severity, `findings.accepted` and VEX. The OSV scan has a critical, a medium and an unscored finding.

use serde_json::{Value, json};

use crate::support::fixtures::{assert_now, judged};
use crate::support::*;

fn under(findings: Value) -> Scratch {
    let inputs = json!({ "findings": ["reports/*.sarif"], "vex": ["vex.json"] });
    let scratch = Scratch::repository();
    scratch.write("requirements.txt", "jinja2==2.4.1\n");
    scratch.write("pyproject.toml", "[project]\nname = \"shop\"\nversion = \"1.0.0\"\n");
    scratch.write("vex.json", sample("openvex.json").replace("CVE-2030-0001", "CVE-2030-0009"));
    let scratch = scratch.adopt(&json!({ "name": "Shop", "inputs": inputs, "findings": findings }));
    scratch.write("reports/osv.sarif", sample("osv-scanner.sarif"));
    scratch
}

fn commit_and_scan(scratch: &Scratch) {
    scratch.advance();
    scratch.write("reports/osv.sarif", sample("osv-scanner.sarif"));
}

fn accepted(rule: &str) -> Value {
    json!({ "rule": rule, "ticket": "SEC-1", "reason": "Never reached" })
}

/// Version 1 is out, from before the critical one was known.
fn released() -> Scratch {
    let scratch = under(json!({ "max": { "critical": 0 }, "accepted": [accepted("CVE-2030-0003")] }));
    scratch.write("reports/osv.sarif", sample("osv-scanner.sarif").replace("9.8", "2.0"));
    scratch.release("v1");
    commit_and_scan(&scratch);
    scratch
}

#[test]
fn a_severity_comes_from_the_score_and_a_finding_with_none_could_have_any() {
    let scratch = under(json!({ "max": { "critical": 0, "high": 0, "medium": 2, "low": 1 } }));
    let decision = scratch.decision("--dry-run");
    for (band, status) in [("critical", "not-met"), ("high", "not-checked"), ("medium", "met"), ("low", "met")] {
        assert_gate(&decision, &format!("findings:{band}"), status);
    }
}

#[test]
fn an_accepted_finding_counts_nowhere_and_is_always_listed() {
    let scratch = under(json!({ "max": { "critical": 0 } }));
    let with = |key: &str, value: &str| {
        let mut entry = accepted("CVE-2030-0001");
        entry[key] = value.into();
        entry
    };
    for (entry, code, words) in [
        (accepted("CVE-2030-0001"), 0, "Accepted finding CVE-2030-0001"),
        (accepted("ghsa-aaaa-bbbb-ccc2"), 0, "SEC-1"),
        (with("path", "requirements.txt"), 0, "1 finding"),
        (with("path", "docs/**"), 1, "matches no finding"),
        (accepted("CVE-2030-000"), 1, "matches no finding"),
        (with("until", "2020-01-01"), 1, "expired"),
    ] {
        scratch.set("findings.accepted", json!([entry, accepted("CVE-2030-0003")]));
        commit_and_scan(&scratch);
        for format in ["text", "markdown", "html", "json"] {
            scratch.run(&format!("check --dry-run --format {format}")).exits(code).says(words);
        }
    }
}

#[test]
fn accepting_a_finding_takes_a_signature() {
    let scratch = released();
    scratch.set("findings.accepted", json!([accepted("CVE-2030-000*")]));
    commit_and_scan(&scratch);
    assert_gate(&scratch.decision("--dry-run"), "criteria-unchanged", "not-met");
    scratch.release_approved("v2");
    scratch.run("verify --all").ok();
}

#[test]
fn a_new_statement_that_changes_the_outcome_needs_a_person_once() {
    let scratch = released();
    scratch.run("check --dry-run").exits(1).says("CVE-2030-0001 at requirements.txt");
    scratch.write("vex.json", sample("openvex.json"));
    commit_and_scan(&scratch);
    scratch.run("check --dry-run").exits(3).says("a new VEX statement says that CVE-2030-0001 is not_affected");
    scratch.release_approved("v2");
    scratch.write("vex.json", sample("openvex.json").replace("shop@1.0.0", "shop@3.0.0"));
    scratch.write("pyproject.toml", scratch.read("pyproject.toml").replace("1.0.0", "3.0.0"));
    commit_and_scan(&scratch);
    scratch.run("check").ok().says("Set aside by VEX: CVE-2030-0001 (not_affected): 1 finding");
    scratch.run("tag v3").ok();
    scratch.run("verify --all").ok();
}

#[test]
fn a_statement_counts_only_for_its_product_its_package_and_its_status() {
    let scratch = released();
    for (from, to, status) in [
        ("\"not_affected", "\"fixed", "met"),
        ("CVE-2030-0001", "GHSA-aaaa-bbbb-ccc2", "met"),
        ("\"not_affected", "\"under_investigation", "not-met"),
        ("\"not_affected", "\"affected", "not-met"),
        ("pypi/shop", "pypi/other", "not-met"),
        ("pypi/shop", "npm/shop", "not-met"),
        ("pypi/shop", "oci/shop", "met"),
        ("shop@1.0.0", "shop@2.0.0", "not-met"),
        ("shop@1.0.0", "shop", "met"),
        ("jinja2@2.4.1", "jinja2@3.0.0", "not-met"),
        ("\"justification", "\"status_notes", "not-met"),
    ] {
        scratch.write("vex.json", sample("openvex.json").replace(from, to));
        commit_and_scan(&scratch);
        assert_gate(&scratch.decision("--dry-run"), "findings:critical", status);
    }
}

#[test]
fn a_statement_that_changes_nothing_needs_nobody() {
    let scratch = released();
    scratch.write("vex.json", sample("openvex.json"));
    scratch.commit();
    scratch.write("reports/osv.sarif", sample("osv-scanner.sarif").replace("9.8", "2.0"));
    scratch.run("check").ok().says("Set aside by VEX");
}

#[test]
fn trivy_s_unknown_is_unscored_and_its_fixed_version_is_not_the_installed_one() {
    let inputs = json!({ "findings": ["s"], "vex": ["v"] });
    let criteria = json!({ "inputs": inputs, "findings": { "max": { "critical": 0, "high": 0 } } });
    let vex = |cartlib: &str, paylib: &str| {
        let statement = |id: &str, package: String| {
            json!({ "vulnerability": { "name": id }, "products": [{ "@id": package }],
                    "status": "not_affected", "justification": "vulnerable_code_not_present" })
        };
        let statements = [
            statement("CVE-2099-0001", format!("pkg:pypi/cartlib@{cartlib}")),
            statement("CVE-2099-0002", format!("pkg:pypi/paylib@{paylib}")),
        ];
        json!({ "@context": "https://openvex.dev/ns/v0.2.0", "timestamp": "2026-01-01T00:00:00Z", "statements": statements })
    };
    for (cartlib, paylib, status) in
        [("1.0.0", "3.1.0", "met"), ("2.0.0", "3.1.0", "not-met"), ("1.0.0", "9", "not-checked")]
    {
        let files = [("s", &*sample("trivy.sarif")), ("v", &vex(cartlib, paylib).to_string())];
        assert_eq!(judged(criteria.clone(), &files, "findings:high"), status, "{cartlib} {paylib}");
    }
}

fn scanning(findings: Value) -> Scratch {
    let inputs = json!({ "findings": ["reports/*.sarif"], "vex": ["reports/vex.json"] });
    let scratch = Scratch::repository();
    scratch.write("pyproject.toml", "[project]\nname = \"shop\"\nversion = \"1.0.0\"\n");
    let scratch = scratch.adopt(&json!({ "name": "Shop", "inputs": inputs, "findings": findings }));
    scan(&scratch, "CVE-2030-0009");
    scratch
}

/// The VEX statement is about `excused`.
fn scan(scratch: &Scratch, excused: &str) {
    scratch.write("reports/osv.sarif", sample("osv-scanner.sarif"));
    scratch.write("reports/vex.json", sample("openvex.json").replace("CVE-2030-0001", excused));
}

#[test]
fn a_finding_that_is_no_longer_excused_is_new() {
    let scratch = scanning(json!({ "maxNew": { "error": 0 } }));
    scan(&scratch, "CVE-2030-0001");
    scratch.release("v1");
    scratch.advance();
    scan(&scratch, "CVE-2030-0001");
    assert_now(&scratch, "new-findings:error", "met");
    scan(&scratch, "CVE-2030-0009");
    assert_now(&scratch, "new-findings:error", "not-met");
}

#[test]
fn where_trust_starts_a_statement_that_answers_a_no_go_needs_a_person() {
    let scratch = scanning(json!({ "max": { "error": 0 } }));
    scratch.run("check").exits(1);
    scan(&scratch, "CVE-2030-0001");
    assert_now(&scratch, "criteria-unchanged", "not-met");

    let scratch = scanning(json!({ "max": { "error": 0 } }));
    scan(&scratch, "CVE-2030-0001");
    scratch.run("check").ok();
}
