//! The rules that each kind of K11 report brings with it.

use crate::evidence::EvidenceRole;
use crate::evidence::facts::{Absent, Files};
use crate::kinds::findings::facts::RuleCount;
use crate::kinds::findings::keys::CRITICAL_CONSUMERS;
use crate::kinds::findings::view::{SARIF, View};
use crate::kinds::shared::check::Check;
use crate::kinds::shared::declaration::Effect::{self, Block, Condition, NeedsPerson, Note};
use crate::kinds::shared::declaration::{Declaration, EvidenceNeeded, Runs};
use crate::kinds::shared::keys::folded_or;
use crate::words::fold;

const fn reads(report: &'static str) -> EvidenceNeeded {
    EvidenceNeeded { kind: EvidenceRole::FINDINGS, format: Some(report) }
}

/// One kind of K11 report.
struct ReportKind {
    name: &'static str,
    title: &'static str,
}

const API_TESTS: ReportKind = ReportKind { name: "api_tests", title: "API tests" };
const CONTRACT: ReportKind = ReportKind { name: "contract", title: "API contract" };
const INTEGRATION: ReportKind = ReportKind { name: "integration", title: "Integration tests" };
const LLM: ReportKind = ReportKind { name: "llm", title: "Language model probes" };
const PERF: ReportKind = ReportKind { name: "perf", title: "Load test" };
const SECURITY: ReportKind = ReportKind { name: "security", title: "Security tests" };
const UI_HEAL: ReportKind = ReportKind { name: "ui_heal", title: "UI tests" };

const fn rule(
    ReportKind { name, title }: ReportKind,
    id: &'static str,
    effect: Effect,
    rule: &'static str,
) -> Declaration {
    Declaration { id, title, runs: Runs::WithReport, effect, reads: Some(reads(name)), version: 1, rule }
}

/// A gate for each rule. The rules of one report must stand together, because `reports` groups neighbours.
#[rustfmt::skip]
pub const DECLARATIONS: &[Declaration] = &[
    rule(API_TESTS, "api.server_error", Block, "no step got a server error"),
    rule(API_TESTS, "api.flow_failed", Block, "no flow failed"),
    rule(API_TESTS, "api.flow_not_run", NeedsPerson, "no flow was blocked or ended in an error"),
    rule(CONTRACT, "contract.breaks_critical_consumer", Block, "no critical consumer breaks"),
    rule(CONTRACT, "contract.breaks_consumer", NeedsPerson, "no other consumer breaks"),
    rule(CONTRACT, "contract.escalation", NeedsPerson, "the report does not ask for a person"),
    rule(CONTRACT, "contract.breaking_unused", Condition, "no breaking change without a known consumer"),
    rule(INTEGRATION, "integration.not_run", NeedsPerson, "the integration tests ran"),
    rule(INTEGRATION, "integration.failed", Block, "no flow failed"),
    rule(INTEGRATION, "integration.flows_not_run", NeedsPerson, "no flow was blocked or ended in an error"),
    rule(LLM, "llm.critical", Block, "no critical probe failed"),
    rule(LLM, "llm.high", Block, "no probe of high severity failed"),
    rule(LLM, "llm.medium", Condition, "no probe of medium severity failed"),
    rule(LLM, "llm.low", Note, "no probe of low severity failed"),
    rule(LLM, "llm.inconclusive", NeedsPerson, "no probe needs review or ended in an error"),
    rule(PERF, "perf.not_run", NeedsPerson, "the load test ran"),
    rule(PERF, "perf.aborted", Block, "the load test was not aborted"),
    rule(PERF, "perf.server_errors", Block, "no server errors under load"),
    rule(PERF, "perf.slo_breached", Block, "no service level objective is breached"),
    rule(PERF, "perf.regression", NeedsPerson, "no regression in latency or error rate"),
    rule(PERF, "perf.no_baseline", Note, "the load test had a baseline to compare with"),
    rule(PERF, "perf.insufficient_samples", Note, "every endpoint has enough samples"),
    rule(SECURITY, "security.not_run", NeedsPerson, "the security tests ran"),
    rule(SECURITY, "security.critical", Block, "no critical finding"),
    rule(SECURITY, "security.high", Block, "no finding of high severity"),
    rule(SECURITY, "security.medium", Condition, "no finding of medium severity"),
    rule(SECURITY, "security.acceptance_expired", NeedsPerson, "no accepted finding is past its expiry"),
    rule(SECURITY, "security.inconclusive", Note, "no security test was inconclusive or left out"),
    rule(UI_HEAL, "ui.real_failures", Block, "no UI test failed for a reason other than a locator"),
    rule(UI_HEAL, "ui.unresolved_locators", Block, "no locator is left broken"),
    rule(UI_HEAL, "ui.healed", Condition, "no locator was healed automatically"),
    rule(UI_HEAL, "ui.suggested", Condition, "no suggested locator is waiting"),
];

/// Each kind of report, once.
pub fn reports() -> impl Iterator<Item = EvidenceNeeded> {
    DECLARATIONS.chunk_by(|a, b| a.reads == b.reads).filter_map(|rules| rules[0].reads)
}

/// The kind of findings that a pattern is for, if its words say.
pub fn named_in(pattern: &str) -> Option<EvidenceNeeded> {
    let pattern = fold(pattern).replace('-', "_");
    let nicknames = [("sarif", reads("sarif")), ("heal", reads("ui_heal")), ("api_test", reads("api_tests"))];
    let mut names = nicknames.into_iter().chain(reports().map(|report| (report.name(), report)));
    names.find(|(word, _)| pattern.contains(word)).map(|(_, report)| report)
}

/// Notes which format each pattern for findings that matched no file was meant for: the one that its words name,
/// or else SARIF.
///
/// Each kind of K11 report is one file, so a kind that was read does not miss a pattern that does
/// not name it. Scans may be many.
pub fn name_formats(absent: &mut [Absent]) {
    for absent in absent.iter_mut().filter(|absent| absent.input == EvidenceRole::FINDINGS) {
        absent.format = Some(named_in(&absent.pattern).unwrap_or(SARIF).name().to_owned());
    }
}

/// Gives a gate for each rule of the reports that were read.
pub fn checks<'k, 'v>(files: &Files) -> Vec<Check<'k, View<'v>>> {
    let mut checks = Vec::new();
    for rule in DECLARATIONS {
        let Some(report) = rule.reads.filter(|report| report.among(files).next().is_some()) else { continue };
        checks.push(rule.check(rule.rule, move |view: &View, gate| {
            let critical = folded_or(&view.keys.critical_consumers, CRITICAL_CONSUMERS);
            let cure = format!("Resolve what the {} report found, then run its tool again.", report.name());
            view.judge(gate, 0, |finding| rule_of(finding, &critical) == rule.id, &cure)
        }));
    }
    checks
}

/// A finding may carry a criticality after `:`, which the criteria turn into one of two rules.
fn rule_of<'a>(finding: &'a RuleCount, critical: &[String]) -> &'a str {
    match finding.rule.split_once(':') {
        Some((_, criticality)) if critical.iter().any(|word| word == criticality) => {
            "contract.breaks_critical_consumer"
        }
        Some((rule, _)) => rule,
        None => &finding.rule,
    }
}
