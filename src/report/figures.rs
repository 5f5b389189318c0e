//! The headline figures in words, and the evidence as JSON.

use schemars::JsonSchema;
use serde::Serialize;

use super::page::Fields;
use crate::digest::Digest;
use crate::gates::{Inputs, Summary};

/// Each figure, with the baseline's after it.
pub fn beside(summary: &Summary, baseline: Option<&(String, Summary)>) -> Fields {
    let mut fields = summary.in_words();
    let Some((name, earlier)) = baseline else { return fields };
    for (label, then) in earlier.in_words() {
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
