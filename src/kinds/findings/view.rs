//! All that the gates on findings may look at, and which findings are set aside.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;

use super::facts::{Band, Grade, Group, RuleCount, Scanned, Spot, VexStatement};
use super::keys::{AcceptedFinding, Class, Findings};
use super::new::{FindingsComparison, compare};
use crate::digest::Digest;
use crate::evidence::EvidenceRole;
use crate::evidence::facts::Files;
use crate::kinds::shared::baseline::InBaseline;
use crate::kinds::shared::declaration::EvidenceNeeded;
use crate::kinds::shared::gate::{Gate, Item};
use crate::kinds::shared::note::AuditNote;
use crate::repo::Change;
use crate::words::count;

/// The findings reports that are not K11's.
pub const SARIF: EvidenceNeeded = EvidenceNeeded { kind: EvidenceRole::FINDINGS, format: Some("sarif") };

/// This check's findings, with what could set one aside and what they are compared with.
pub struct View<'a> {
    pub keys: &'a Findings,
    pub files: &'a Files,
    pub findings: &'a [RuleCount],
    pub scanned: &'a Scanned,
    pub baseline: InBaseline<'a, &'a Scanned>,
    pub changes: &'a [Change],
    /// The statements that are to count for nothing.
    pub ignored_statements: &'a BTreeSet<Digest>,
    pub now: Timestamp,
    /// The comparison with the baseline, which several gates share.
    pub comparison: OnceCell<FindingsComparison<'a>>,
    /// The selectors of the entries of `findings.accepted` that have not expired.
    pub live_selectors: OnceCell<BTreeSet<String>>,
}

impl Grade {
    /// Whether a limit on that level or band is about it.
    pub fn is_in(&self, class: Class) -> bool {
        class == Class::Level(self.level) || class == Class::Band(self.band)
    }
}

impl<'a> View<'a> {
    /// The sum of the findings that `counts` takes, those that are set aside included.
    pub fn total(&self, counts: impl Fn(&RuleCount) -> bool) -> u64 {
        self.findings.iter().filter(|finding| counts(finding)).fold(0, |sum, finding| sum.saturating_add(finding.count))
    }

    /// Met when that `total` is at most `most`.
    pub fn judge(&self, gate: Gate, most: u64, counts: impl Fn(&RuleCount) -> bool, cure: &str) -> Gate {
        let total = self.total(&counts);
        gate.judge(total <= most, count(total, "finding"), cure).items(self.details(counts))
    }

    fn details(&self, counts: impl Fn(&RuleCount) -> bool) -> Vec<Item> {
        let mut items = Vec::new();
        for finding in self.findings.iter().filter(|finding| counts(finding)) {
            items.extend(finding.details.iter().map(|text| Item::at(text, self.files.path_of(finding.file), None)));
        }
        items
    }

    pub(super) fn is_set_aside(&self, grade: &Grade) -> bool {
        let live = || {
            let entries = self.keys.accepted.iter().filter(|entry| !entry.waiver().is_expired(self.now));
            entries.map(AcceptedFinding::selector).collect()
        };
        grade.statement.is_some_and(|digest| !self.ignored_statements.contains(&digest))
            || grade.accepted_by.iter().any(|selector| self.live_selectors.get_or_init(live).contains(selector))
    }

    fn groups_in(&self, class: Class) -> impl Iterator<Item = &'a Group> {
        self.scanned.groups.iter().filter(move |group| group.grade.is_in(class))
    }

    /// How many findings of the class there are, less those that are set aside.
    pub fn live(&self, class: Class) -> u64 {
        let all = match class {
            Class::Level(level) => self.total(|finding| finding.rule == level.name()),
            Class::Band(_) => sum(self.groups_in(class)),
        };
        all.saturating_sub(sum(self.groups_in(class).filter(|group| self.is_set_aside(&group.grade))))
    }

    pub(super) fn live_items(&self, class: Class) -> Vec<Item> {
        if self.scanned.groups.is_empty() {
            return self.details(|finding| finding.rule == class.name());
        }
        let live = self.groups_in(class).filter(|group| !self.is_set_aside(&group.grade));
        self.items(live.flat_map(|group| group.spots.iter().map(|spot| (spot, &group.grade))))
    }

    /// An item for each finding, sorted by path and line.
    pub fn items(&self, spots: impl Iterator<Item = (&'a Spot, &'a Grade)>) -> Vec<Item> {
        let mut spots: Vec<_> = spots.collect();
        spots.sort();
        let item = |(Spot { path, line, rule }, grade): (&Spot, &Grade)| {
            let place = line.map_or(path.clone(), |line| format!("{path}:{line}"));
            let text = if path.is_empty() { rule.clone() } else { format!("{rule} at {place}") };
            let subject = (!path.is_empty()).then(|| (path.clone(), line.map(|line| (line, line))));
            Item { subject, ..Item::at(text, self.files.path_of(grade.file), None) }
        };
        spots.into_iter().map(item).collect()
    }

    pub(super) fn compared_with(&self, baseline: &'a Scanned) -> &FindingsComparison<'a> {
        self.comparison.get_or_init(|| compare(&self.scanned.groups, &baseline.groups, self.changes))
    }

    /// Every entry and every statement is listed, whether it is in force, expired or idle.
    pub fn notes(&self) -> Vec<AuditNote> {
        let (mut by_selector, mut by_statement) =
            (BTreeMap::<&String, Vec<_>>::new(), BTreeMap::<&Digest, Vec<_>>::new());
        for group in &self.scanned.groups {
            group.grade.accepted_by.iter().for_each(|selector| by_selector.entry(selector).or_default().push(group));
            group.grade.statement.iter().for_each(|digest| by_statement.entry(digest).or_default().push(group));
        }
        let matched = |groups: Option<&Vec<&Group>>| {
            let total = sum(groups.into_iter().flatten().copied());
            (total > 0).then(|| count(total, "finding"))
        };
        let mut notes = Vec::new();
        for entry in &self.keys.accepted {
            let selector = entry.selector();
            let matched = matched(by_selector.get(&selector));
            notes.push(entry.waiver().note(&format!("Accepted finding {selector}"), matched, "finding", self.now));
        }
        let mut idle = Vec::new();
        for VexStatement { vulnerability, status, digest } in &self.scanned.statements {
            match matched(by_statement.get(digest)) {
                Some(matched) => notes.push(AuditNote {
                    text: format!("Set aside by VEX: {vulnerability} ({status}): {matched}"),
                    is_of_waiver: true,
                }),
                None => idle.push(vulnerability),
            }
        }
        if !idle.is_empty() {
            notes.push(format!(
                "These VEX statements match no finding of this product: {}. If they name a version, a manifest must \
                 state it. Remove them, or name the product in `findings.products`.",
                crate::words::some_of(&idle)
            ).into());
        }
        notes
    }

    /// How many came and how many went, by level. Where only counts are stored, that is their difference.
    pub fn turnover(&self, then: &View<'a>) -> (Vec<String>, Vec<String>) {
        let (mut came, mut went) = (BTreeMap::<&str, u64>::new(), BTreeMap::<&str, u64>::new());
        if self.scanned.has_identities && then.scanned.has_identities {
            let FindingsComparison { new, fixed } = compare(&self.scanned.groups, &then.scanned.groups, self.changes);
            let name = |grade: &Grade| if grade.band >= Band::Low { grade.band.name() } else { grade.level.name() };
            new.iter().for_each(|each| *came.entry(name(each.grade)).or_default() += 1);
            fixed.iter().for_each(|grade| *went.entry(name(grade)).or_default() += 1);
        } else {
            let rules: BTreeSet<_> = self.findings.iter().chain(then.findings).map(|finding| &finding.rule).collect();
            for rule in rules {
                let [now, then] = [self, then].map(|view| view.total(|finding| finding.rule == *rule));
                came.insert(rule, now.saturating_sub(then));
                went.insert(rule, then.saturating_sub(now));
            }
        }
        let lines = |totals: BTreeMap<&str, u64>| {
            let some = totals.into_iter().filter(|&(_, total)| total > 0);
            some.map(|(name, total)| format!("{} ({name})", count(total, "finding"))).collect()
        };
        (lines(came), lines(went))
    }

    /// The counts of each report, those that are set aside included.
    pub fn in_words(&self) -> Vec<String> {
        let in_words = |finding: &RuleCount| {
            format!("{}: {} ({})", self.files.path_of(finding.file), count(finding.count, "finding"), finding.rule)
        };
        self.findings.iter().filter(|finding| finding.count > 0).map(in_words).collect()
    }
}

fn sum<'g>(groups: impl Iterator<Item = &'g Group>) -> u64 {
    groups.fold(0, |sum, group| sum.saturating_add(group.count))
}
