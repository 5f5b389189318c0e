//! Every gate and rule: its id, its default effect and what it asks.

use super::Effect::{self, Block, Condition, NeedsPerson, Note};
use super::{Criteria, fold};

pub struct Entry {
    /// The id, or the part before `:` for a family of gates.
    pub id: &'static str,
    pub effect: Effect,
    /// For a rule, the kind of report that it reads.
    pub report: Option<&'static str>,
    pub rule: &'static str,
    /// Raise it whenever the same inputs could give this gate another status than before.
    pub version: u32,
}

const fn gate(id: &'static str, effect: Effect, rule: &'static str) -> Entry {
    Entry { id, effect, report: None, rule, version: 1 }
}

const fn rule(report: &'static str, id: &'static str, effect: Effect, rule: &'static str) -> Entry {
    Entry { id, effect, report: Some(report), rule, version: 1 }
}

pub const ALWAYS_ON: [&str; 5] =
    ["evidence-complete", "evidence-current", "criteria-unchanged", "signers-unchanged", "releases-verified"];

/// The kinds of report whose findings are judged by rules.
pub const RULE_REPORTS: [&str; 7] = ["api_tests", "contract", "integration", "llm", "perf", "security", "ui_heal"];

/// The other names that `evidence.kinds` and `evidence.triggers` take.
pub const KINDS: [&str; 5] = ["junit", "coverage", "defects", "findings", "sarif"];

#[rustfmt::skip]
pub const ENTRIES: &[Entry] = &[
    gate("pass-rate", Block, "passed tests divided by executed tests; a flaky test counts as passed"),
    gate("critical-suites", Block, "failing tests in the named suites or classes; something must have run in each"),
    gate("skipped-share", Block, "skipped tests divided by all tests"),
    gate("flaky-count", Block, "tests that passed only on a retry"),
    gate("test-count", Block, "executed tests; a skipped test does not count"),
    gate("unexplained-failures", Block, "no failure outside `explained` in this run or the runs before it"),
    gate("line-coverage", Block, "covered lines divided by executable lines, with reports merged by file and line"),
    gate("branch-coverage", Block, "taken branches divided by all branches"),
    gate("changed-line-coverage", Block, "line coverage over whole changed files; each needs a coverage record"),
    gate("changed-branch-coverage", Block, "branch coverage over whole changed files; each needs a coverage record"),
    gate("diff-coverage", Block, "coverage of the executable lines added or edited; each such file needs a coverage record"),
    gate("open-defects", Block, "defects whose status is not listed as closed, by severity or in total"),
    gate("defect-severity", Block, "every open defect has a severity that the criteria name"),
    gate("findings", Block, "SARIF results of one level that are not suppressed"),
    gate("coverage-drop", Block, "the fall in line coverage from the baseline, in points"),
    gate("new-failures", Block, "tests that fail now and did not fail in the baseline"),
    gate("missing-tests", Block, "tests that ran in the baseline and are now absent or skipped"),
    gate("vanished-failures", Block, "no test that failed since the last release is now absent or skipped"),
    gate("risk", Block, "when its paths changed, its tests ran and passed"),
    gate("evidence-files", Block, "each required file is a regular, non-empty file with no link on the way"),
    gate("evidence-required", Block, "a kind of evidence that is always needed, or that a changed path triggers, is there"),
    gate("evidence-age", NeedsPerson, "the age of each file, by the older of its own time and a zoned time inside it"),
    gate("evidence-complete", NeedsPerson, "every needed pattern matches, and every file is readable and shows a whole run"),
    gate("evidence-current", NeedsPerson, "no report is older than both the commit and the newest tracked file"),
    gate("criteria-unchanged", NeedsPerson, "no edit since the anchor makes this evidence look better or changes who decides"),
    gate("signers-unchanged", NeedsPerson, "the signers are the anchor's"),
    gate("releases-verified", NeedsPerson, "every release tag since the anchor verifies"),
    rule("api_tests", "api.server_error", Block, "no step got a server error"),
    rule("api_tests", "api.flow_failed", Block, "no flow failed"),
    rule("api_tests", "api.flow_not_run", NeedsPerson, "no flow was blocked or ended in an error"),
    rule("contract", "contract.breaks_critical_consumer", Block, "no critical consumer breaks"),
    rule("contract", "contract.breaks_consumer", NeedsPerson, "no other consumer breaks"),
    rule("contract", "contract.escalation", NeedsPerson, "the report does not ask for a person"),
    rule("contract", "contract.breaking_unused", Condition, "no breaking change without a known consumer"),
    rule("integration", "integration.not_run", NeedsPerson, "the integration tests ran"),
    rule("integration", "integration.failed", Block, "no flow failed"),
    rule("integration", "integration.flows_not_run", NeedsPerson, "no flow was blocked or ended in an error"),
    rule("llm", "llm.critical", Block, "no critical probe failed"),
    rule("llm", "llm.high", Block, "no probe of high severity failed"),
    rule("llm", "llm.medium", Condition, "no probe of medium severity failed"),
    rule("llm", "llm.low", Note, "no probe of low severity failed"),
    rule("llm", "llm.inconclusive", NeedsPerson, "no probe needs review or ended in an error"),
    rule("perf", "perf.not_run", NeedsPerson, "the load test ran"),
    rule("perf", "perf.aborted", Block, "the load test was not aborted"),
    rule("perf", "perf.server_errors", Block, "no server errors under load"),
    rule("perf", "perf.slo_breached", Block, "no service level objective is breached"),
    rule("perf", "perf.regression", NeedsPerson, "no regression in latency or error rate"),
    rule("perf", "perf.no_baseline", Note, "the load test had a baseline to compare with"),
    rule("perf", "perf.insufficient_samples", Note, "every endpoint has enough samples"),
    rule("security", "security.not_run", NeedsPerson, "the security tests ran"),
    rule("security", "security.critical", Block, "no critical finding"),
    rule("security", "security.high", Block, "no finding of high severity"),
    rule("security", "security.medium", Condition, "no finding of medium severity"),
    rule("security", "security.acceptance_expired", NeedsPerson, "no accepted finding is past its expiry"),
    rule("security", "security.inconclusive", Note, "no security test was inconclusive or left out"),
    rule("ui_heal", "ui.real_failures", Block, "no UI test failed for a reason other than a locator"),
    rule("ui_heal", "ui.unresolved_locators", Block, "no locator is left broken"),
    rule("ui_heal", "ui.healed", Condition, "no locator was healed automatically"),
    rule("ui_heal", "ui.suggested", Condition, "no suggested locator is waiting"),
];

/// The kind of findings that a pattern is for, if its words say.
pub fn kind_named_in(pattern: &str) -> Option<&'static str> {
    let pattern = fold(pattern).replace('-', "_");
    let nicknames = [("sarif", "sarif"), ("heal", "ui_heal"), ("api_test", "api_tests")];
    nicknames
        .into_iter()
        .chain(RULE_REPORTS.map(|kind| (kind, kind)))
        .find(|(word, _)| pattern.contains(word))
        .map(|(_, kind)| kind)
}

pub fn family(id: &str) -> &str {
    id.split(':').next().unwrap_or(id)
}

pub fn find(id: &str) -> Option<&'static Entry> {
    ENTRIES.iter().find(|entry| entry.id == family(id))
}

/// The version of each gate's rule, where that is not 1.
pub fn rule_versions() -> std::collections::BTreeMap<String, u32> {
    ENTRIES.iter().filter(|entry| entry.version > 1).map(|entry| (entry.id.to_owned(), entry.version)).collect()
}

/// The gates that these criteria state, each with the key that states it.
pub fn stated(criteria: &Criteria) -> Vec<(String, String)> {
    let Criteria { tests, coverage, defects, baseline, evidence, .. } = criteria;
    let (files, lines) = (&coverage.changed_files, &coverage.changed_lines);
    let fixed = [
        ("pass-rate", "tests.minPassRate", tests.min_pass_rate.is_some()),
        ("critical-suites", "tests.criticalSuites", tests.critical_suites.is_some()),
        ("skipped-share", "tests.maxSkippedShare", tests.max_skipped_share.is_some()),
        ("flaky-count", "tests.maxFlaky", tests.max_flaky.is_some()),
        ("test-count", "tests.minCount", tests.min_count.is_some()),
        ("unexplained-failures", "tests.noUnexplainedFailures", tests.no_unexplained_failures.is_some()),
        ("line-coverage", "coverage.minLine", coverage.min_line.is_some()),
        ("branch-coverage", "coverage.minBranch", coverage.min_branch.is_some()),
        ("changed-line-coverage", "coverage.changedFiles.minLine", files.min_line.is_some()),
        ("changed-branch-coverage", "coverage.changedFiles.minBranch", files.min_branch.is_some()),
        ("diff-coverage", "coverage.changedLines.minLine", lines.min_line.is_some()),
        ("open-defects:total", "defects.maxOpenTotal", defects.max_open_total.is_some()),
        ("defect-severity", "defects.maxOpen", !defects.max_open.is_empty() || defects.max_open_total.is_some()),
        ("coverage-drop", "baseline.maxCoverageDrop", baseline.max_coverage_drop.is_some()),
        ("new-failures", "baseline.maxNewFailures", baseline.max_new_failures.is_some()),
        ("missing-tests", "baseline.maxMissingShare", baseline.max_missing_share.is_some()),
        ("vanished-failures", "baseline.noVanishedFailures", baseline.no_vanished_failures),
        ("evidence-files", "evidence.required", !evidence.required.is_empty()),
        ("evidence-age", "evidence.maxAgeHours", evidence.max_age_hours.is_some()),
    ];
    let mut gates: Vec<_> =
        fixed.iter().filter(|row| row.2).map(|(id, key, _)| (id.to_string(), key.to_string())).collect();
    for severity in defects.max_open.keys() {
        gates.push((format!("open-defects:{}", fold(severity)), format!("defects.maxOpen.{severity}")));
    }
    for (level, _) in criteria.findings.max.by_level().iter().filter(|(_, limit)| limit.is_some()) {
        gates.push((format!("findings:{level}"), format!("findings.max.{level}")));
    }
    gates.extend(criteria.risks.iter().map(|risk| (format!("risk:{}", risk.id), "risks".into())));
    for kind in &evidence.kinds {
        gates.push((format!("evidence-required:{kind}"), "evidence.kinds".into()));
    }
    for kind in evidence.triggers.keys().filter(|kind| !evidence.kinds.contains(kind)) {
        gates.push((format!("evidence-required:{kind}"), format!("evidence.triggers.{kind}")));
    }
    gates
}
