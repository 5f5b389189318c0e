//! The gates on SARIF's levels.

use super::facts::Finding;
use super::keys::Findings;
use crate::evidence::EvidenceKind;
use crate::evidence::facts::Files;
use crate::kinds::shared::check::Check;
use crate::kinds::shared::declaration::{Declaration, Effect, Reads, Runs};
use crate::kinds::shared::gate::{Gate, Item};
use crate::words::count;

pub const SARIF: Reads = Reads { kind: EvidenceKind::Findings, format: Some("sarif") };

pub const DECLARATIONS: &[&Declaration] = &[&FINDINGS];

/// All that the gates on findings may look at.
pub struct View<'a> {
    pub keys: &'a Findings,
    pub files: &'a Files,
    pub findings: &'a [Finding],
}

impl View<'_> {
    pub fn total(&self, counts: impl Fn(&Finding) -> bool) -> u64 {
        self.findings.iter().filter(|finding| counts(finding)).fold(0, |sum, finding| sum.saturating_add(finding.count))
    }

    pub fn in_words(&self) -> Vec<String> {
        let in_words = |finding: &Finding| {
            format!("{}: {} ({})", self.files.path_of(finding.file), count(finding.count, "finding"), finding.rule)
        };
        self.findings.iter().filter(|finding| finding.count > 0).map(in_words).collect()
    }

    pub fn judge(&self, gate: Gate, most: u64, counts: impl Fn(&Finding) -> bool, cure: &str) -> Gate {
        let total = self.total(&counts);
        let items = self.findings.iter().filter(|finding| counts(finding)).flat_map(|finding| {
            finding.details.iter().map(|text| Item::at(text, self.files.path_of(finding.file), None))
        });
        gate.judge(total <= most, count(total, "finding"), cure).items(items)
    }
}

const FINDINGS: Declaration = Declaration {
    id: "findings",
    runs: Runs::IfStated("findings.max"),
    effect: Effect::Block,
    reads: Some(SARIF),
    version: 1,
    rule: "SARIF results that are not suppressed, by level: `findings:<level>`.",
};

pub fn checks<'k, 'v>(keys: &Findings) -> Vec<Check<'k, View<'v>>> {
    const CURE: &str = "Fix them, or suppress them in the scanner with a reason.";
    let mut checks = Vec::new();
    for (level, most) in keys.max.by_level() {
        let Some(most) = most else { continue };
        let measure = move |view: &View, gate| view.judge(gate, most, |finding| finding.rule == level, CURE);
        let check = FINDINGS.check(format!("at most {} of level {level}", count(most, "finding")), measure);
        checks.push(check.of_member(level, format!("findings.max.{level}")));
    }
    checks
}
