//! Mistakes in the criteria that their schema cannot express.

use std::collections::HashSet;

use super::keys::Criteria;
use crate::evidence::EvidenceKind;
use crate::kinds::named_evidence;
use crate::kinds::shared::waiver::Waiver;
use crate::words::fold;
use crate::words::{list, parse_day};
use crate::{bump, patterns};

/// Each with its dotted key.
#[derive(Default)]
pub struct Mistakes(Vec<(String, String)>);

impl Mistakes {
    /// `cause` continues a sentence that starts with the key, as "is empty" does.
    pub fn add_if(&mut self, is_wrong: bool, key: impl ToString, cause: impl std::fmt::Display) {
        if is_wrong {
            self.0.push((key.to_string(), format!("`{}` {cause}", key.to_string())));
        }
    }

    fn check_patterns(&mut self, key: &str, list: &[String]) {
        for (index, pattern) in list.iter().enumerate() {
            self.check_pattern(&format!("{key}.{index}"), pattern);
        }
    }

    fn check_pattern(&mut self, key: &str, pattern: &str) {
        self.add_if(pattern.trim().is_empty(), key, "is empty");
        self.add_if(pattern.starts_with('!'), key, "starts with `!`, but patterns cannot be negated");
        if pattern.len() > 1000 {
            self.add_if(true, key, "is longer than the limit of 1,000 characters");
        } else if let Err(error) = patterns::glob(&patterns::tidy(pattern)) {
            self.add_if(true, key, format_args!("is not a valid pattern: {}", error.kind()));
        }
    }

    fn check_waiver(&mut self, key: &str, Waiver { ticket, reason, until }: Waiver) {
        self.add_if(ticket.trim().is_empty(), format!("{key}.ticket"), "is empty");
        self.add_if(reason.trim().is_empty(), format!("{key}.reason"), "is empty");
        let is_unreadable = until.is_some_and(|until| parse_day(until).is_none());
        self.add_if(is_unreadable, format!("{key}.until"), "must be a date with the year first, such as 2027-03-01");
    }

    fn check_csv(&mut self, section: &str, delimiter: &Option<String>, encoding: &Option<String>) {
        let is_bad = delimiter.as_ref().is_some_and(|text| text.len() != 1 || text.contains(['"', '\n', '\r']));
        self.add_if(is_bad, format!("{section}.delimiter"), r#"must be one character, such as ";" or "\t""#);
        let is_known = |label: &String| encoding_rs::Encoding::for_label_no_replacement(label.as_bytes()).is_some();
        let cause = "must name an encoding, such as utf-8, utf-16 or windows-1252";
        self.add_if(!encoding.as_ref().is_none_or(is_known), format!("{section}.encoding"), cause);
    }
}

/// Each as its dotted key and its whole message.
pub fn mistakes(criteria: &Criteria, check_gates: fn(&Criteria, &mut Mistakes)) -> Vec<(String, String)> {
    let mut found = Mistakes::default();
    check_paths(criteria, &mut found);
    check_release(criteria, &mut found);
    check_defects(criteria, &mut found);
    found.check_csv("requirements", &criteria.requirements.delimiter, &criteria.requirements.encoding);
    check_names(criteria, &mut found);
    check_gates(criteria, &mut found);
    for (index, accepted) in criteria.tests.accepted.iter().enumerate() {
        let key = format!("tests.accepted.{index}");
        found.add_if(accepted.test.trim().is_empty(), format!("{key}.test"), "is empty");
        found.add_if(accepted.job.as_ref().is_some_and(|job| job.trim().is_empty()), format!("{key}.job"), "is empty");
        found.check_waiver(&key, accepted.waiver());
    }
    for (index, accepted) in criteria.findings.accepted.iter().enumerate() {
        let key = format!("findings.accepted.{index}");
        found.add_if(accepted.rule.trim().is_empty(), format!("{key}.rule"), "is empty");
        accepted.path.iter().for_each(|path| found.check_pattern(&format!("{key}.path"), path));
        found.check_waiver(&key, accepted.waiver());
    }
    check_metrics(criteria, &mut found);
    for (index, job) in criteria.inputs.packs.iter().enumerate() {
        found.add_if(job.trim().is_empty(), format!("inputs.packs.{index}"), "is empty");
    }
    let mut ids = HashSet::new();
    for (index, risk) in criteria.risks.iter().enumerate() {
        let key = format!("risks.{index}");
        found.add_if(
            risk.id.trim().is_empty() || !ids.insert(fold(&risk.id)),
            format!("{key}.id"),
            "must be a name that no other risk has",
        );
        found.add_if(
            risk.paths.is_empty() && !risk.always,
            &key,
            r#"can never apply; give it `paths` or "always": true"#,
        );
        found.check_patterns(&format!("{key}.paths"), &risk.paths);
    }
    found.0
}

fn check_paths(criteria: &Criteria, found: &mut Mistakes) {
    let (files, lines) = (&criteria.coverage.changed_files, &criteria.coverage.changed_lines);
    for input in EvidenceKind::REPORTS.into_iter().filter(|&input| input != EvidenceKind::Metrics) {
        found.check_patterns(&input.key(), &criteria.patterns(input));
    }
    for (key, list) in [
        ("paths", &criteria.paths),
        ("coverage.exclude", &criteria.coverage.exclude),
        ("coverage.changedFiles.include", &files.include),
        ("coverage.changedFiles.ignore", &files.ignore),
        ("coverage.changedLines.include", &lines.include),
        ("coverage.changedLines.ignore", &lines.ignore),
    ] {
        found.check_patterns(key, list);
    }
    for (kind, list) in &criteria.evidence.triggers {
        found.check_patterns(&format!("evidence.triggers.{kind}"), list);
    }
    for (index, path) in criteria.evidence.required.iter().enumerate() {
        let path = patterns::tidy(path);
        let escapes =
            path.is_empty() || path.starts_with('/') || path.contains(":/") || path.split('/').any(|part| part == "..");
        found.add_if(
            escapes,
            format!("evidence.required.{index}"),
            "must be a path inside the evidence root, without `..`",
        );
    }
}

fn check_metrics(criteria: &Criteria, found: &mut Mistakes) {
    let mut ids = HashSet::new();
    for (index, metric) in criteria.metrics.iter().enumerate() {
        let key = format!("metrics.{index}");
        let is_taken = metric.id.trim().is_empty() || !ids.insert(fold(&metric.id));
        found.add_if(is_taken, format!("{key}.id"), "must be a name that no other metric has");
        found.check_pattern(&format!("{key}.file"), &metric.file);
        for (field, cause) in metric.mistakes() {
            found.add_if(true, format!("{key}{field}"), cause);
        }
    }
}

fn check_release(criteria: &Criteria, found: &mut Mistakes) {
    found.check_patterns("release.bump", &criteria.release.bump);
    for (index, pattern) in criteria.release.bump.iter().enumerate() {
        found.add_if(
            bump::kind_of(&patterns::tidy(pattern)).is_none(),
            format!("release.bump.{index}"),
            "must end in the name of a manifest, a lock file or a changelog, such as package.json or CHANGELOG.md",
        );
    }
    for (index, entry) in criteria.release.pre_releases.iter().flatten().enumerate() {
        let is_word = !entry.is_empty() && entry.bytes().all(|byte| byte.is_ascii_alphabetic());
        let key = format!("release.preReleases.{index}");
        found.add_if(!is_word && !entry.contains('*'), key, "must be a word such as rc, or a pattern such as *-0");
    }
    let tags = criteria.tags();
    found.add_if(
        tags.is_empty() || tags.len() > 200 || globset::Glob::new(tags).is_err(),
        "release.tags",
        "must be a pattern such as v[0-9]*",
    );
}

fn check_defects(criteria: &Criteria, found: &mut Mistakes) {
    let defects = &criteria.defects;
    found.check_csv("defects", &defects.delimiter, &defects.encoding);
    for (column, values) in &defects.only {
        found.add_if(values.is_empty(), format!("defects.only.{column}"), "is empty; list the project's values");
    }
    let mut severities = HashSet::new();
    for severity in defects.max_open.keys() {
        let key = format!("defects.maxOpen.{severity}");
        found.add_if(fold(severity) == "total", &key, "is not a severity; use `defects.maxOpenTotal`");
        found.add_if(!severities.insert(fold(severity)), &key, "is given twice, as letter case does not matter");
    }
}

fn check_names(criteria: &Criteria, found: &mut Mistakes) {
    let kinds = || named_evidence().map(|reads| reads.name());
    let always =
        criteria.evidence.kinds.iter().enumerate().map(|(index, kind)| (format!("evidence.kinds.{index}"), kind));
    let triggered = criteria.evidence.triggers.keys().map(|kind| (format!("evidence.triggers.{kind}"), kind));
    for (key, kind) in always.chain(triggered) {
        found.add_if(
            !kinds().any(|known| known == kind),
            key,
            format_args!("is not a kind of evidence; the kinds are {}", list(kinds())),
        );
    }
}
