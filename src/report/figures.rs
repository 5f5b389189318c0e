//! The headline figures in words, and the evidence as JSON.

use schemars::JsonSchema;
use serde::Serialize;

use super::page::Fields;
use crate::digest::Digest;
use crate::gates::{Inputs, Summary};
use crate::percent::Share;
use crate::words::{count, list, some_of};

fn portion(covered: u64, total: u64, unit: &str) -> String {
    match Share::of(covered, total) {
        Some(share) => format!("{share}% of {unit} ({covered} of {total})"),
        None => format!("no {unit}"),
    }
}

/// Only what was measured.
pub fn in_words(summary: &Summary) -> Fields {
    let tests = summary.tests.as_ref().map(|tests| {
        format!("{} passed, {} failed, {} skipped, {} flaky", tests.passed, tests.failed, tests.skipped, tests.flaky)
    });
    let coverage = summary.coverage.as_ref().map(|coverage| {
        let branches = coverage
            .branches_covered
            .zip(coverage.branches_total)
            .map(|(covered, total)| portion(covered, total, "branches"));
        list([portion(coverage.lines_covered, coverage.lines_total, "lines")].into_iter().chain(branches))
    });
    let changed = summary.changed.as_ref().map(|changed| {
        let lines = changed
            .lines_covered
            .zip(changed.lines_total)
            .map(|(covered, total)| format!("{covered} of {} covered", count(total, "changed executable line")));
        list([count(changed.files, "file")].into_iter().chain(lines))
    });
    let defects = summary.defects.as_ref().map(|defects| {
        let by_severity = defects.open.iter().map(|(severity, open)| {
            format!("{open} {}", if severity.is_empty() { "with no severity" } else { severity })
        });
        format!(
            "{} open{}{}",
            defects.open_total,
            if defects.open.is_empty() { "" } else { ": " },
            some_of(&by_severity.collect::<Vec<_>>())
        )
    });
    let findings = summary.findings.as_ref().map(|findings| {
        list([count(findings.error, "error"), count(findings.warning, "warning"), count(findings.note, "note")])
    });
    let metrics: Vec<_> =
        summary.metrics.iter().map(|figure| format!("{} {}", figure.name(), figure.amount())).collect();
    let requirements =
        summary.requirements.as_ref().map(|each| format!("{} of {} verified", each.verified, each.total));
    let all = [
        ("Tests", tests),
        ("Coverage", coverage),
        ("Changed", changed),
        ("Defects", defects),
        ("Findings", findings),
        ("Metrics", (!metrics.is_empty()).then(|| some_of(&metrics))),
        ("Requirements", requirements),
    ];
    all.into_iter().filter_map(|(label, text)| Some((label, text?))).collect()
}

/// Each figure, with the baseline's after it.
pub fn beside(summary: &Summary, baseline: Option<&(String, Summary)>) -> Fields {
    let mut fields = in_words(summary);
    let Some((name, earlier)) = baseline else { return fields };
    for (label, then) in in_words(earlier) {
        fields.iter_mut().filter(|field| field.0 == label).for_each(|field| field.1 += &format!("; in {name}, {then}"));
    }
    fields
}

/// One evidence file.
#[derive(Serialize, JsonSchema)]
pub struct EvidenceJson {
    path: String,
    /// The job whose pack held it.
    #[serde(skip_serializing_if = "Option::is_none")]
    job: Option<String>,
    /// The format, recognised by content.
    kind: String,
    sha256: Digest,
    bytes: u64,
    /// By the older of the file's time and a zoned time inside it, to a tenth of an hour.
    #[serde(rename = "ageHours")]
    age_hours: f64,
    /// Why the file cannot be relied on.
    problem: Option<String>,
}

pub(super) fn evidence_json(inputs: &Inputs) -> Vec<EvidenceJson> {
    let entries = inputs.facts.files.iter().map(|file| EvidenceJson {
        path: file.shown_path().to_owned(),
        job: file.job.clone(),
        kind: file.kind.clone(),
        sha256: file.sha256,
        bytes: file.bytes,
        age_hours: (inputs.now.duration_since(file.oldest_time()).as_secs() / 360) as f64 / 10.0,
        problem: file.problem.as_ref().map(|problem| {
            format!("{}{problem}", problem.line.map(|line| format!("line {line}: ")).unwrap_or_default())
        }),
    });
    entries.collect()
}
