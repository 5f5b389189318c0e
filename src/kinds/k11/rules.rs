//! The rules that each kind of K11 report brings with it.

use crate::evidence::EvidenceKind;
use crate::evidence::facts::{Absent, Files};
use crate::kinds::findings::facts::Finding;
use crate::kinds::findings::view::{SARIF, View};
use crate::kinds::shared::check::Check;
use crate::kinds::shared::declaration::Effect::{self, Block, Condition, NeedsPerson, Note};
use crate::kinds::shared::declaration::{Declaration, Reads, Runs};
use crate::kinds::shared::keys::folded_or;
use crate::words::fold;

const fn reads(report: &'static str) -> Reads {
    Reads { kind: EvidenceKind::Findings, format: Some(report) }
}

const fn rule(report: &'static str, id: &'static str, effect: Effect, rule: &'static str) -> Declaration {
    Declaration { id, runs: Runs::WithReport, effect, reads: Some(reads(report)), version: 1, rule }
}

#[rustfmt::skip]
pub const DECLARATIONS: &[Declaration] = &[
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

/// Each kind of report, once.
pub fn reports() -> impl Iterator<Item = Reads> {
    DECLARATIONS.chunk_by(|a, b| a.reads == b.reads).filter_map(|rules| rules[0].reads)
}

/// The kind of findings that a pattern is for, if its words say.
pub fn named_in(pattern: &str) -> Option<Reads> {
    let pattern = fold(pattern).replace('-', "_");
    let nicknames = [("sarif", reads("sarif")), ("heal", reads("ui_heal")), ("api_test", reads("api_tests"))];
    let mut names = nicknames.into_iter().chain(reports().map(|report| (report.name(), report)));
    names.find(|(word, _)| pattern.contains(word)).map(|(_, report)| report)
}

/// Each kind of K11 report is one file, so a kind that was read does not miss a pattern that does
/// not name it. Scans may be many.
pub fn name_formats(absent: &mut [Absent]) {
    for absent in absent.iter_mut().filter(|absent| absent.input == EvidenceKind::Findings) {
        absent.format = Some(named_in(&absent.pattern).unwrap_or(SARIF).name().to_owned());
    }
}

/// The rules of the reports that were read.
pub fn checks<'k, 'v>(files: &Files) -> Vec<Check<'k, View<'v>>> {
    let mut checks = Vec::new();
    for rule in DECLARATIONS {
        let Some(report) = rule.reads.filter(|report| report.among(files).next().is_some()) else { continue };
        checks.push(rule.check(rule.rule, move |view: &View, gate| {
            let critical = folded_or(&view.keys.critical_consumers, &["critical", "high"]);
            let cure = format!("Resolve what the {} report found, then run its tool again.", report.name());
            view.judge(gate, 0, |finding| rule_of(finding, &critical) == rule.id, &cure)
        }));
    }
    checks
}

/// A finding may carry a criticality after `:`, which the criteria turn into one of two rules.
fn rule_of<'a>(finding: &'a Finding, critical: &[String]) -> &'a str {
    match finding.rule.split_once(':') {
        Some((_, criticality)) if critical.iter().any(|word| word == criticality) => {
            "contract.breaks_critical_consumer"
        }
        Some((rule, _)) => rule,
        None => &finding.rule,
    }
}
