//! Mistakes in the criteria that their schema cannot express.

use std::path::{Component, Path};

use super::keys::Criteria;
use crate::evidence::{EvidenceRole, matcher};
use crate::kinds::kind::Kind;
use crate::kinds::list::for_each_kind;
use crate::kinds::shared::mistakes::Mistakes;
use crate::kinds::{self, ListedKind, named_evidence};
use crate::patterns;
use crate::words::list;

/// Finds the mistakes, and gives each as its dotted key and its whole message.
pub fn mistakes(criteria: &Criteria, check_gates: fn(&Criteria, &mut Mistakes)) -> Vec<(String, String)> {
    let mut found = Mistakes::default();
    check_paths(criteria, &mut found);
    check_release(criteria, &mut found);
    check_kind_names(criteria, &mut found);
    check_risks(criteria, &mut found);
    super::environments::check(&criteria.environments, &mut found);
    check_gates(criteria, &mut found);
    for_each_kind!(K => { K::validate(K::keys(&criteria.for_kinds()).own, &mut found); });
    for (index, job) in criteria.inputs.packs().iter().enumerate() {
        found.add_if(job.trim().is_empty(), format!("inputs.packs.{index}"), "is empty");
    }
    check_commands(criteria, &mut found);
    found.0
}

fn check_commands(criteria: &Criteria, found: &mut Mistakes) {
    let tests = criteria.patterns(EvidenceRole::JUNIT);
    for (index, command) in criteria.commands.iter().enumerate() {
        let is_read = |pattern: &String| {
            matcher(&patterns::tidy(pattern), EvidenceRole::JUNIT).is_ok_and(|matches| matches(&command.output))
        };
        let is_inside = Path::new(&command.output).components().all(|part| matches!(part, Component::Normal(_)));
        let cause =
            "must be a path from the top that `inputs.junit` matches, or a failure of the command would go unseen";
        found.add_if(!is_inside || !tests.iter().any(is_read), format!("commands.{index}.output"), cause);
    }
}

fn check_risks(criteria: &Criteria, found: &mut Mistakes) {
    found.check_ids("risks", "risk", criteria.risks.iter().map(|risk| &risk.id));
    for (index, risk) in criteria.risks.iter().enumerate() {
        let key = format!("risks.{index}");
        found.add_if(
            risk.paths.is_empty() && !risk.always,
            &key,
            r#"can never apply; give it `paths` or "always": true"#,
        );
        found.check_patterns(&format!("{key}.paths"), &risk.paths);
    }
}

fn check_paths(criteria: &Criteria, found: &mut Mistakes) {
    for role in kinds::reports().filter(|role| !role.has_own_patterns()) {
        found.check_patterns(&role.key(), &criteria.patterns(role));
    }
    found.check_patterns("paths", &criteria.paths);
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

fn check_release(criteria: &Criteria, found: &mut Mistakes) {
    found.check_patterns("release.bump", &criteria.release.bump);
    for (index, pattern) in criteria.release.bump.iter().enumerate() {
        let pattern = patterns::tidy(pattern);
        let lacks_name = pattern.rsplit('/').next().is_some_and(|name| !name.contains(char::is_alphanumeric));
        found.add_if(
            lacks_name,
            format!("release.bump.{index}"),
            "must end in the name of a file, or in an ending, such as package.json or *.csproj",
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

fn check_kind_names(criteria: &Criteria, found: &mut Mistakes) {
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
