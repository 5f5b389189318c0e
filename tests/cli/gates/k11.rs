//! Every K11 rule, on reports written from the description of the formats.

use serde_json::{Value, json};

use crate::evidence::readers::assert_problem;
use crate::support::*;

fn decide(report: &Value, mut criteria: Value) -> Value {
    let scratch = Scratch::folder();
    criteria["evidence"]["kinds"] = json!(["findings"]);
    scratch.criteria(&criteria);
    scratch.write("report.json", report.to_string());
    scratch.decision("--findings report.json")
}

/// Each gate that is not met, with its effect.
fn fired(report: &Value, criteria: Value) -> String {
    let decision = decide(report, criteria);
    let open = decision["gates"].as_array().unwrap().iter().filter(|gate| gate["status"] != "met");
    open.map(|gate| format!("{}={}", gate["id"], gate["effect"]).replace('"', "")).collect::<Vec<_>>().join(" ")
}

fn each(key: &str, words: &[&str]) -> Value {
    words.iter().map(|word| json!({ key: word, "name": word })).collect()
}

#[test]
fn a_clean_report_of_each_kind_is_recognised_and_fires_nothing() {
    for (kind, report) in [
        (
            "security",
            json!({ "api": { "findings": [] }, "scanners": { "findings": [{ "status": "accepted",
                "severity": "high" }] }, "summary": {} }),
        ),
        (
            "integration",
            json!({ "flows": each("status", &["passed"]), "summary": { "messages_published": 1, "server_errors": 0 } }),
        ),
        ("perf", json!({ "status": "completed", "endpoints": [{}], "slos": [], "findings": [], "comparison": {} })),
        ("ui_heal", json!({ "testsRun": 3, "items": [], "counts": { "applied": 0 } })),
        ("contract", json!({ "changes": [], "impact": { "needs_human": false } })),
        (
            "api_tests",
            json!({ "flows": [{ "status": "passed", "steps": [{ "cleanup": true, "response": { "status": 500 } }] }],
                "summary": { "server_errors": 0 } }),
        ),
        ("llm", json!({ "failures_by_severity": {}, "results": each("status", &["pass"]) })),
    ] {
        let decision = decide(&report, json!({}));
        assert_eq!([&decision["evidence"][0]["kind"], &decision["verdict"]], [kind, "go"], "{decision:#}");
    }
}

#[test]
fn every_rule_fires_with_its_default_effect_whatever_the_counters_say() {
    let failed = |severity: &str| json!({ "status": "fail", "severity": severity });
    let (perf, security, integration) =
        ("k11-performance-qa-mcp 1", "k11-api-security-qa-mcp 1", "k11-integration-qa-mcp 1");
    for (report, expected) in [
        (
            json!({ "counts": { "applied": 0 }, "otherFailures": [{}],
                "items": each("outcome", &["not_found", "applied", "suggested"]) }),
            "ui.real_failures=block ui.unresolved_locators=block ui.healed=condition ui.suggested=condition",
        ),
        (
            json!({ "changes": [], "impact": { "consumers_broken": [{ "criticality": "High" }, {}],
                "needs_human": true, "breaking_without_known_consumers": [1] } }),
            "contract.breaks_critical_consumer=block contract.breaks_consumer=needs-person \
             contract.escalation=needs-person contract.breaking_unused=condition",
        ),
        (
            json!({ "summary": { "server_errors": 0 }, "flows": [{ "status": "failed",
                "steps": [{ "response": { "status": 503 } }] }, { "status": "blocked" }] }),
            "api.server_error=block api.flow_failed=block api.flow_not_run=needs-person",
        ),
        (
            json!({ "summary": { "server_errors": 0, "failed": 1 }, "flows": each("status", &["passed"]) }),
            "api.flow_failed=block",
        ),
        (
            json!({ "failures_by_severity": {},
                "results": [failed("critical"), failed("high"), failed("medium"), failed("low"), { "status": "error" }] }),
            "llm.critical=block llm.high=block llm.medium=condition llm.low=note llm.inconclusive=needs-person",
        ),
        (
            json!({ "tool": perf, "status": "completed",
                "findings": each("type", &["server_errors", "slo_breach", "error_rate_regression", "insufficient_samples"]) }),
            "perf.server_errors=block perf.slo_breached=block perf.regression=needs-person perf.no_baseline=note \
             perf.insufficient_samples=note",
        ),
        (json!({ "tool": perf, "status": "blocked" }), "perf.not_run=needs-person"),
        (json!({ "tool": perf, "status": "aborted" }), "perf.aborted=block"),
        (
            json!({ "tool": security, "api": { "findings": each("severity", &["critical", "medium", "low"]) },
                "summary": { "api_tests": { "not_run": 1 } },
                "scanners": { "findings": [{ "status": "acceptance_expired", "severity": "high" }] } }),
            "security.critical=block security.high=block security.medium=condition \
             security.acceptance_expired=needs-person security.inconclusive=note",
        ),
        (json!({ "tool": security, "status": "error" }), "security.not_run=needs-person"),
        (
            json!({ "tool": integration, "flows": each("status", &["failed", "error"]) }),
            "integration.failed=block integration.flows_not_run=needs-person",
        ),
        (json!({ "tool": integration, "status": "not_run" }), "integration.not_run=needs-person"),
    ] {
        assert_eq!(fired(&report, json!({})), expected);
    }
}

#[test]
fn the_criteria_choose_effects_and_critical_consumers() {
    let report = json!({ "changes": [], "impact": { "consumers_broken": [{ "criticality": "medium" }] } });
    assert_eq!(
        fired(&report, json!({ "findings": { "criticalConsumers": ["Medium"] } })),
        "contract.breaks_critical_consumer=block"
    );
    assert_eq!(fired(&report, json!({ "effects": { "contract.breaks_consumer": "off" } })), "");
}

#[test]
fn a_hollow_report_is_a_problem() {
    for tool in [
        "k11-api-security-qa-mcp",
        "k11-integration-qa-mcp",
        "k11-performance-qa-mcp",
        "heal-ci",
        "k11-api-contract-qa-mcp",
        "k11-api-functional-qa-mcp",
    ] {
        assert_problem(json!({ "tool": tool }).to_string(), "run the tool again");
    }
    assert_problem(json!({ "failures_by_severity": {}, "results": [] }).to_string(), "holds no test");
    assert_problem(
        json!({ "failures_by_severity": { "high": "3" }, "results": [] }).to_string(),
        "failures_by_severity.high",
    );
    assert_problem(
        json!({ "summary": { "server_errors": 0 }, "flows": each("status", &["exploded"]) }).to_string(),
        "unknown",
    );
}

#[test]
fn a_time_with_no_zone_is_utc() {
    let report = json!({ "generatedAt": "2020-01-01T00:00:00", "changes": [], "impact": { "needs_human": false } });
    assert_eq!(fired(&report, json!({ "evidence": { "maxAgeHours": 24 } })), "evidence-age=needs-person");
}

#[test]
fn a_rule_that_blocked_keeps_blocking_when_its_report_is_left_out() {
    let scratch = Scratch::released();
    scratch.write(
        "../api.json",
        json!({ "summary": { "server_errors": 1 }, "flows": each("status", &["passed"]) }).to_string(),
    );
    scratch.run("check --findings ../api.json").exits(1);
    scratch.run("check").exits(1).says("api.server_error");
    scratch.run("verify").says("the same verdict");
}
