//! The gates on findings: SARIF levels, and the rules of whatever other reports were read.

use super::plan::files_of_kind;
use super::{Gate, Item, Scope};
use crate::criteria::{catalog, folded_or};
use crate::evidence::facts::Finding;
use crate::words::count;

pub fn gates(scope: &Scope) -> Vec<Gate> {
    let critical = folded_or(&scope.criteria.findings.critical_consumers, &["critical", "high"]);
    let judge = |gate: Gate, rule: &str, most: u64, cure: &str| {
        let findings: Vec<_> =
            scope.facts.findings.iter().filter(|finding| rule_of(finding, &critical) == rule).collect();
        let total = findings.iter().fold(0u64, |sum, finding| sum.saturating_add(finding.count));
        let items = findings.iter().flat_map(|finding| {
            finding.details.iter().map(|text| Item::at(text, scope.facts.path_of(finding.file), None))
        });
        gate.judge(total <= most, count(total, "finding"), cure).items(items)
    };
    let levels = scope.criteria.findings.max.by_level().into_iter().filter_map(|(level, most)| {
        let most = most?;
        let gate =
            Gate::new(format!("findings:{level}"), format!("at most {} of level {level}", count(most, "finding")));
        Some(scope.measure(gate, "sarif", |gate| {
            judge(gate, level, most, "Fix them, or suppress them in the scanner with a reason.")
        }))
    });
    let rules = catalog::ENTRIES.iter().filter_map(|entry| {
        let kind = entry.report.filter(|kind| files_of_kind(scope.facts, kind).next().is_some())?;
        let cure = format!("Resolve what the {kind} report found, then run its tool again.");
        Some(scope.measure(Gate::new(entry.id, entry.rule), kind, |gate| judge(gate, entry.id, 0, &cure)))
    });
    levels.chain(rules).collect()
}

/// A finding may carry a criticality after `:`, which the criteria turn into one of two rules.
fn rule_of<'a>(finding: &'a Finding, critical: &[String]) -> &'a str {
    match finding.rule.split_once(':') {
        Some((_, criticality)) if critical.iter().any(|word| word == criticality) => {
            "contract.breaks_critical_consumer"
        }
        _ => catalog::family(&finding.rule),
    }
}
