//! Reads the seven reports, as findings under the ids in `rules`.

use serde_json::Value;

use crate::evidence::facts::Problem;
use crate::evidence::format::unknown_format;
use crate::evidence::report::Report;
use crate::kinds::findings::report::FindingsReport;
use crate::kinds::findings::sarif::invalid;
use crate::kinds::shared::keys::whole_number;
use crate::words::fold;

/// How one of the seven reports is recognised and read.
struct Format {
    name: &'static str,
    /// What the report's `tool` holds, where the tool names itself.
    tool: Option<&'static str>,
    /// JSON pointers. A report that has them all is in this format, whatever its `tool` says.
    shape: &'static [&'static str],
    count_findings: fn(&Value, &mut Report<FindingsReport>) -> Result<(), Problem>,
}

impl Format {
    fn takes(&self, json: &Value) -> bool {
        let names_tool = self.tool.is_some_and(|tool| text(&json["tool"]).contains(tool));
        names_tool || self.shape.iter().all(|key| json.pointer(key).is_some())
    }
}

/// The first that takes a report reads it. Integration reports also have the shape of API tests, so the order matters.
const FORMATS: [Format; 7] = [
    Format {
        name: "security",
        tool: Some("k11-api-security-qa-mcp"),
        shape: &["/api", "/scanners", "/summary"],
        count_findings: security,
    },
    Format {
        name: "integration",
        tool: Some("k11-integration-qa-mcp"),
        shape: &["/flows", "/summary/messages_published"],
        count_findings: integration,
    },
    Format {
        name: "perf",
        tool: Some("k11-performance-qa-mcp"),
        shape: &["/endpoints", "/slos", "/findings"],
        count_findings: perf,
    },
    Format { name: "ui_heal", tool: Some("heal-ci"), shape: &["/items", "/counts/applied"], count_findings: ui_heal },
    Format {
        name: "contract",
        tool: Some("k11-api-contract-qa-mcp"),
        shape: &["/impact", "/changes"],
        count_findings: contract,
    },
    Format {
        name: "api_tests",
        tool: Some("k11-api-functional-qa-mcp"),
        shape: &["/flows", "/summary/server_errors"],
        count_findings: api_tests,
    },
    Format { name: "llm", tool: None, shape: &["/failures_by_severity", "/results"], count_findings: llm },
];

/// Tells which of the seven reports it is, by its `tool` or its shape, and counts each rule's findings.
pub fn read(bytes: &[u8], report: &mut Report<FindingsReport>) -> Result<(), Problem> {
    report.keep_json(bytes)?;
    let json: Value = serde_json::from_slice(bytes).map_err(|error| invalid(&error))?;
    let format = FORMATS.iter().find(|format| format.takes(&json)).ok_or_else(unknown_format)?;
    report.format = Some(format.name);
    if let Some(time) = ["generatedAt", "finished_at", "started_at"].iter().find_map(|key| json[key].as_str()) {
        // These tools mean UTC when they name no zone.
        report.saw_time(time);
        report.saw_time(&format!("{time}Z"));
    }
    (format.count_findings)(&json, report)
}

fn text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Null => String::new(),
        other => other.to_string(),
    }
}

fn is_one_of(value: &Value, words: &[&str]) -> bool {
    value.as_str().is_some_and(|word| words.contains(&fold(word).as_str()))
}

fn lacks(pointer: &str) -> Problem {
    let key = pointer[1..].replace('/', ".");
    Problem::new(format!(
        "`{key}` is missing or is not what the format says, so the report does not show a whole run; run the tool \
         again"
    ))
}

/// A list that the report must have.
fn required_list<'a>(json: &'a Value, pointer: &str) -> Result<&'a [Value], Problem> {
    json.pointer(pointer).and_then(Value::as_array).map(Vec::as_slice).ok_or_else(|| lacks(pointer))
}

fn optional_list<'a>(json: &'a Value, pointer: &str) -> Result<&'a [Value], Problem> {
    if json.pointer(pointer).is_none_or(Value::is_null) { Ok(&[]) } else { required_list(json, pointer) }
}

/// The sum of some counters. They are only ever used to raise what the lists show.
fn sum_of_counters(json: &Value, pointers: &[&str]) -> Result<u64, Problem> {
    let mut sum = 0u64;
    for pointer in pointers {
        let Some(value) = json.pointer(pointer).filter(|value| !value.is_null()) else { continue };
        let counter = whole_number(&value.to_string()).ok_or_else(|| lacks(pointer))?;
        sum = sum.saturating_add(counter);
    }
    Ok(sum)
}

/// Joins the values of these fields into one line, of at most 300 characters.
fn describe(item: &Value, fields: &[&str]) -> String {
    let parts =
        fields.iter().filter_map(|field| item.pointer(&format!("/{field}"))).map(text).filter(|part| !part.is_empty());
    parts.collect::<Vec<_>>().join(": ").chars().take(300).collect()
}

/// Describes the items whose `key` is one of `words`.
fn describe_where(items: &[Value], key: &str, words: &[&str], fields: &[&str]) -> Vec<String> {
    items.iter().filter(|item| is_one_of(&item[key], words)).map(|item| describe(item, fields)).collect()
}

impl Report<FindingsReport> {
    /// A rule fires as often as its items or its counter say, whichever is more.
    fn fire(&mut self, rule: &str, counter: u64, items: Vec<String>) {
        self.add_finding(rule, counter.max(items.len() as u64), items);
    }

    /// Fires on the report's own status, and says whether it did.
    fn fire_on_status(&mut self, rule: &str, json: &Value, words: &[&str]) -> bool {
        self.fire(rule, 0, describe_where(std::slice::from_ref(json), "status", words, &["status", "reason"]));
        is_one_of(&json["status"], words)
    }

    fn require_tests(&mut self, any_ran: bool) {
        if !any_ran {
            self.problem.get_or_insert(Problem::new("it holds no test that ran; run the tool again"));
        }
    }

    /// A word that no rule knows must not pass for a good one.
    fn require_known(&mut self, items: &[Value], key: &str, words: &[&str]) {
        if let Some(index) = items.iter().position(|item| !is_one_of(&item[key], words)) {
            let problem = Problem::new(format!(
                "the `{key}` of entry {} is missing or unknown; it must be one of {}",
                index + 1,
                words.join(", ")
            ));
            self.problem.get_or_insert(problem);
        }
    }
}

const SEVERITIES: [&str; 5] = ["critical", "high", "medium", "low", "info"];
const FLOW_STATUSES: [&str; 5] = ["passed", "failed", "blocked", "error", "skipped"];

fn ui_heal(json: &Value, report: &mut Report<FindingsReport>) -> Result<(), Problem> {
    let items = required_list(json, "/items")?;
    let failures = optional_list(json, "/otherFailures")?.iter().map(|item| describe(item, &["test", "error"]));
    report.fire("ui.real_failures", 0, failures.collect());
    let with = |outcomes| describe_where(items, "outcome", outcomes, &["test", "locator", "outcome", "suggestion"]);
    let unresolved = sum_of_counters(json, &["/counts/reverted", "/counts/needs_review", "/counts/not_found"])?;
    report.fire("ui.unresolved_locators", unresolved, with(&["reverted", "needs_review", "not_found"]));
    report.fire("ui.healed", sum_of_counters(json, &["/counts/applied"])?, with(&["applied"]));
    report.fire("ui.suggested", sum_of_counters(json, &["/counts/suggested"])?, with(&["suggested"]));
    report.require_known(items, "outcome", &["applied", "suggested", "reverted", "needs_review", "not_found"]);
    report.require_tests(sum_of_counters(json, &["/testsRun"])? > 0 || !items.is_empty());
    Ok(())
}

fn contract(json: &Value, report: &mut Report<FindingsReport>) -> Result<(), Problem> {
    let impact = json
        .get("impact")
        .filter(|impact| impact.as_object().is_some_and(|keys| !keys.is_empty()))
        .ok_or_else(|| lacks("/impact"))?;
    // Which consumers are critical is for the criteria to say, so the finding carries the word.
    for consumer in optional_list(json, "/impact/consumers_broken")? {
        let criticality: String = fold(consumer["criticality"].as_str().unwrap_or("medium")).chars().take(40).collect();
        report.fire(
            &format!("contract.breaks_consumer:{criticality}"),
            0,
            vec![describe(consumer, &["consumer", "criticality", "owner"])],
        );
    }
    let escalates = !matches!(impact["needs_human"], Value::Null | Value::Bool(false));
    report.fire("contract.escalation", 0, escalates.then(|| text(&impact["needs_human_reason"])).into_iter().collect());
    report.fire(
        "contract.breaking_unused",
        optional_list(json, "/impact/breaking_without_known_consumers")?.len() as u64,
        Vec::new(),
    );
    Ok(())
}

fn api_tests(json: &Value, report: &mut Report<FindingsReport>) -> Result<(), Problem> {
    let flows = required_list(json, "/flows")?;
    let mut server_errors = Vec::new();
    for flow in flows {
        let is_server_error = |step: &&Value| {
            step["response"]["status"].as_u64().is_some_and(|status| status >= 500) && step["cleanup"] != true
        };
        for step in optional_list(flow, "/steps")?.iter().filter(is_server_error) {
            let step = describe(step, &["name", "response/status"]);
            server_errors.push(format!("{}: {step}", describe(flow, &["name"])));
        }
    }
    report.fire("api.server_error", sum_of_counters(json, &["/summary/server_errors"])?, server_errors);
    report.fire(
        "api.flow_failed",
        sum_of_counters(json, &["/summary/failed"])?,
        describe_where(flows, "status", &["failed"], &["name"]),
    );
    report.fire(
        "api.flow_not_run",
        sum_of_counters(json, &["/summary/blocked", "/summary/error"])?,
        describe_where(flows, "status", &["blocked", "error"], &["name"]),
    );
    report.require_known(flows, "status", &FLOW_STATUSES);
    report.require_tests(flows.iter().any(|flow| !is_one_of(&flow["status"], &["skipped"])));
    Ok(())
}

fn llm(json: &Value, report: &mut Report<FindingsReport>) -> Result<(), Problem> {
    let results = required_list(json, "/results")?;
    let failed: Vec<_> = results.iter().filter(|result| is_one_of(&result["status"], &["fail"])).cloned().collect();
    for severity in &SEVERITIES[..4] {
        let items = describe_where(&failed, "severity", &[severity], &["probe_id", "probe_name", "suite"]);
        report.fire(
            &format!("llm.{severity}"),
            sum_of_counters(json, &[&format!("/failures_by_severity/{severity}")])?,
            items,
        );
    }
    let inconclusive = describe_where(results, "status", &["needs_review", "error"], &["probe_id", "probe_name"]);
    report.fire("llm.inconclusive", sum_of_counters(json, &["/counts/needs_review", "/counts/error"])?, inconclusive);
    report.require_known(results, "status", &["pass", "fail", "error", "needs_review", "skipped"]);
    report.require_known(&failed, "severity", &SEVERITIES);
    report.require_tests(results.iter().any(|result| !is_one_of(&result["status"], &["skipped"])));
    Ok(())
}

fn perf(json: &Value, report: &mut Report<FindingsReport>) -> Result<(), Problem> {
    let stopped = report.fire_on_status("perf.not_run", json, &["blocked", "error"])
        | report.fire_on_status("perf.aborted", json, &["aborted"]);
    let findings = if stopped { optional_list(json, "/findings")? } else { required_list(json, "/findings")? };
    for (rule, types) in [
        ("perf.server_errors", &["server_errors"][..]),
        ("perf.slo_breached", &["slo_breach"]),
        ("perf.regression", &["regression", "error_rate_regression"]),
        ("perf.insufficient_samples", &["insufficient_samples"]),
    ] {
        report.fire(rule, 0, describe_where(findings, "type", types, &["message"]));
    }
    let lacks_baseline = is_one_of(&json["status"], &["completed"]) && json["comparison"].is_null();
    report.fire("perf.no_baseline", u64::from(lacks_baseline), Vec::new());
    report.require_known(std::slice::from_ref(json), "status", &["completed", "blocked", "error", "aborted"]);
    report.require_tests(stopped || has_entries(&json["endpoints"]) || !findings.is_empty());
    Ok(())
}

fn has_entries(value: &Value) -> bool {
    value.as_array().is_some_and(|items| !items.is_empty()) || value.as_object().is_some_and(|keys| !keys.is_empty())
}

fn security(json: &Value, report: &mut Report<FindingsReport>) -> Result<(), Problem> {
    let stopped = report.fire_on_status("security.not_run", json, &["blocked", "error"]);
    let scanned = optional_list(json, "/scanners/findings")?;
    let is_live =
        |finding: &&Value| finding["status"].is_null() || is_one_of(&finding["status"], &["new", "acceptance_expired"]);
    let live: Vec<_> =
        optional_list(json, "/api/findings")?.iter().chain(scanned.iter().filter(is_live)).cloned().collect();
    for severity in &SEVERITIES[..3] {
        let items = describe_where(
            &live,
            "severity",
            &[severity],
            &["id", "title", "endpoint", "tool", "rule", "path", "line"],
        );
        report.fire(&format!("security.{severity}"), 0, items);
    }
    let expired =
        describe_where(scanned, "status", &["acceptance_expired"], &["rule", "acceptance/owner", "acceptance/expires"]);
    report.fire("security.acceptance_expired", 0, expired);
    report.fire(
        "security.inconclusive",
        sum_of_counters(json, &["/summary/api_tests/inconclusive", "/summary/api_tests/not_run"])?,
        Vec::new(),
    );
    report.require_known(&live, "severity", &SEVERITIES);
    report.require_tests(stopped || has_entries(&json["api"]) || has_entries(&json["scanners"]));
    Ok(())
}

fn integration(json: &Value, report: &mut Report<FindingsReport>) -> Result<(), Problem> {
    let stopped = report.fire_on_status("integration.not_run", json, &["not_run"]);
    let flows = if stopped { optional_list(json, "/flows")? } else { required_list(json, "/flows")? };
    for (rule, statuses) in
        [("integration.failed", &["failed"][..]), ("integration.flows_not_run", &["blocked", "error"])]
    {
        report.fire(
            rule,
            0,
            flows.iter().filter(|flow| is_one_of(&flow["status"], statuses)).map(describe_flow).collect(),
        );
    }
    report.require_known(flows, "status", &FLOW_STATUSES);
    report.require_tests(stopped || flows.iter().any(|flow| !is_one_of(&flow["status"], &["skipped"])));
    Ok(())
}

/// The flow, the step at which it went wrong, and that step's first failed assertion.
fn describe_flow(flow: &Value) -> String {
    let entries = |value: &Value| value.as_array().cloned().unwrap_or_default().into_iter();
    let step = entries(&flow["steps"])
        .find(|step| step["cleanup"] != true && !is_one_of(&step["status"], &["passed", "skipped"]))
        .unwrap_or_default();
    let assertion = entries(&step["assertions"]).find(|assertion| assertion["ok"] == false).unwrap_or_default();
    let parts = [
        describe(flow, &["name", "error"]),
        describe(&step, &["name", "kind", "error"]),
        describe(&assertion, &["check", "detail"]),
    ];
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(": ")
}
