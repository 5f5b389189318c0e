//! Proposes the gates on scans, packages and metrics, from the files that are there.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::evidence::EvidenceRole;
use crate::gates::Summary;
use crate::kinds::Facts;
use crate::kinds::metrics::keys::MetricFormat;
use crate::kinds::packages::licence;

/// The section `findings`. A project with old errors starts from where it is.
pub fn findings(facts: &Facts, summary: &Summary) -> Value {
    let has_errors = summary.findings.as_ref().is_some_and(|findings| findings.error > 0);
    let has_vex = facts.files.read_as(EvidenceRole::VEX).next().is_some();
    let most = match (has_errors, has_vex) {
        (false, false) => json!({ "error": 0 }),
        _ => json!({ "critical": 0 }),
    };
    json!({ "max": most, "maxNew": { "error": 0, "warning": 0 } })
}

/// The section `packages`. It allows the usual permissive licences, and those that ship today.
pub fn packages(facts: &Facts) -> Value {
    const PERMISSIVE: [&str; 5] = ["Apache-2.0", "BSD-2-Clause", "BSD-3-Clause", "ISC", "MIT"];
    let mut allowed: BTreeSet<_> = PERMISSIVE.map(String::from).into();
    let stated: BTreeSet<_> = facts.packages.listed.iter().filter_map(|package| package.licence.as_deref()).collect();
    for expression in stated {
        let so_far: Vec<_> = allowed.iter().filter_map(|id| licence::licensee(id)).collect();
        if licence::judge(Some(expression), &so_far) == licence::LicenceStanding::Forbidden {
            allowed.extend(licence::ids_in(expression));
        }
    }
    json!({ "allowedLicenses": allowed })
}

/// The entries of `metrics`: one for each report, each with a limit on getting worse.
pub fn metrics(facts: &Facts) -> Vec<Value> {
    let (mut metrics, mut files, mut ids) = (Vec::new(), BTreeSet::new(), BTreeSet::new());
    for file in facts.files.read_as(EvidenceRole::METRICS) {
        let Some(format) = MetricFormat::REPORTS.into_iter().find(|format| format.name() == file.kind) else {
            continue;
        };
        let pattern = match file.path.split_once("criterion/").filter(|_| format == MetricFormat::Criterion) {
            Some((folder, _)) => format!("{}criterion/**/new/estimates.json", globset::escape(folder)),
            None => globset::escape(&file.path),
        };
        if !files.insert(pattern.clone()) {
            continue;
        }
        let id = if ids.insert(&file.kind) { file.kind.clone() } else { format!("{}-{}", file.kind, files.len()) };
        let mut metric = json!({ "id": id, "file": pattern, "format": format });
        match format {
            MetricFormat::K6 => metric["series"] = "*_duration p(95)".into(),
            MetricFormat::GoBenchmark => metric["series"] = "* ns/op".into(),
            _ => {}
        }
        match format {
            MetricFormat::Stryker => metric["maxFall"] = 2.into(),
            _ => metric["maxRise"] = 10.into(),
        }
        metrics.push(metric);
    }
    metrics
}
