//! The gates on the evidence itself: is it there, whole and recent?

use std::collections::BTreeSet;

use super::engine::{GatesAndNotes, on_evidence, run, run_kinds};
use super::inputs::Inputs;
use super::plan::reads_of;
use super::scope::Scope;
use crate::criteria::Criteria;
use crate::evidence::EvidenceRole;
use crate::evidence::facts::EvidenceFile;
use crate::evidence::provenance::Stale;
use crate::kinds::shared::age::judge_age;
use crate::kinds::shared::check::Check;
use crate::kinds::shared::declaration::{Declaration, Effect, EvidenceNeeded, Runs};
use crate::kinds::shared::gate::{Gate, Item, NOT_TESTED, Status};
use crate::words::{count, moment};
use crate::{kinds, patterns};

/// This file's gates, in the order in which `gates` lists them.
pub const DECLARATIONS: &[&Declaration] =
    &[&EVIDENCE_FILES, &EVIDENCE_REQUIRED, &EVIDENCE_AGE, &EVIDENCE_COMPLETE, &EVIDENCE_CURRENT];

/// The gates on the evidence that the criteria state.
pub fn checks<'k, 'v>(Criteria { evidence, .. }: &'k Criteria) -> Vec<Check<'k, Scope<'v>>> {
    let mut checks = Vec::new();
    for kind in evidence.kinds.iter().chain(evidence.triggers.keys()).collect::<BTreeSet<_>>() {
        checks.push(required_kind(kind, evidence.kinds.contains(kind)));
    }
    checks.extend((!evidence.required.is_empty()).then(|| required_files(&evidence.required)));
    checks.extend(evidence.max_age_hours.map(age));
    checks
}

/// `others` are the gates of the kinds; they say which patterns are needed.
fn gates(scope: &Scope, others: &[Gate]) -> Vec<Gate> {
    let mut gates = run(scope, scope, checks(scope.criteria));
    let is_read = |role| others.iter().chain(&gates).any(|gate| gate.input == Some(role));
    let needed = kinds::roles().filter(|&role| role.is_always_needed || is_read(role)).collect();
    gates.extend(run(scope, scope, vec![complete(needed), current()]));
    gates
}

/// The kinds that the criteria call for, and of which no file was read.
pub fn missing_kinds(inputs: &Inputs) -> Vec<String> {
    let scope = Scope::of(inputs);
    let is_unread = |reads: EvidenceNeeded| reads.among(&inputs.facts.files).next().is_none();
    let unmatched = kinds::reports().filter(|&kind| !scope.unmatched(kind).is_empty()).map(EvidenceNeeded::any);
    let needed = scope.plan.evidence.iter().filter(|need| need.needed != Some(false)).map(|need| reads_of(&need.name));
    let missing: BTreeSet<_> =
        unmatched.chain(needed).filter(|&reads| is_unread(reads)).map(EvidenceNeeded::name).collect();
    missing.into_iter().map(str::to_owned).collect()
}

const EVIDENCE_REQUIRED: Declaration = Declaration {
    id: "evidence-required",
    title: "Required report",
    runs: Runs::IfStated("evidence.kinds"),
    effect: Effect::Block,
    reads: None,
    version: 1,
    rule: "A kind of evidence that is always needed, or that a changed path triggers, is there: `evidence-required:<kind>`.",
};

fn required_kind<'k, 'v>(name: &'k str, is_always_needed: bool) -> Check<'k, Scope<'v>> {
    let reads = reads_of(name);
    let measure = move |scope: &Scope, gate: Gate| {
        let need = scope.plan.evidence.iter().find(|need| need.name == name);
        let gate = Gate { reasons: need.map(|need| need.why()).unwrap_or_default(), ..gate };
        match (reads.among(&scope.facts.files).count(), need.and_then(|need| need.needed)) {
            (0, Some(false)) => gate.with(Status::Met, NOT_TESTED, "No changed path calls for it."),
            (0, None) => {
                gate.not_checked("absent, and the changes are not known", "Run inside git, or pass --changed.")
            }
            (0, Some(true)) => {
                let cure = format!("Write a {name} report, and name it in `{}`.", reads.kind.key());
                Gate { input: Some(reads.kind), ..gate }.judge(false, "absent", &cure)
            }
            (files, _) => on_evidence(scope, reads, gate.judge(true, count(files, "file"), "")),
        }
    };
    let (when, key) = match is_always_needed {
        true => ("", "evidence.kinds".to_owned()),
        false => (" when its paths change", format!("evidence.triggers.{name}")),
    };
    EVIDENCE_REQUIRED.check(format!("{name} evidence is there{when}"), measure).of_member(name, key)
}

const EVIDENCE_FILES: Declaration = Declaration {
    id: "evidence-files",
    title: "Required files",
    runs: Runs::IfStated("evidence.required"),
    effect: Effect::Block,
    reads: None,
    version: 1,
    rule: "Each required file is a regular, non-empty file with no link on the way, and is hashed into the record.",
};

fn required_files<'k, 'v>(required: &'k [String]) -> Check<'k, Scope<'v>> {
    EVIDENCE_FILES.check(
        format!("{} there and not empty", count(required.len(), "required file")),
        |scope: &Scope, gate| {
            let faults: Vec<_> = required.iter().filter_map(|path| fault_of_required(scope, path)).collect();
            let found = format!("{} of {}", required.len() - faults.len(), required.len());
            gate.judge(faults.is_empty(), found, "Supply each file below.").items(faults)
        },
    )
}

fn fault_of_required(scope: &Scope, path: &str) -> Option<Item> {
    let absent = scope.absent.iter().find(|absent| absent.input == EvidenceRole::REQUIRED && absent.pattern == path);
    let tidied = patterns::tidy(path);
    let is_it = |file: &&EvidenceFile| std::path::Path::new(&file.path) == std::path::Path::new(&tidied);
    let cause = match (absent, scope.facts.files.picked_as(EvidenceRole::REQUIRED).find(is_it)) {
        (Some(absent), _) => absent.cause.as_str(),
        (None, Some(file)) if file.bytes > 0 => return None,
        (None, _) => "is empty or cannot be read; write it again",
    };
    Some(Item::at(format!("{path} {cause}"), path, None))
}

const EVIDENCE_AGE: Declaration = Declaration {
    id: "evidence-age",
    title: "Age of the reports",
    runs: Runs::IfStated("evidence.maxAgeHours"),
    effect: Effect::NeedsPerson,
    reads: None,
    version: 1,
    rule: "The age of each file, by the older of its own time and a zoned time inside it; a time over 14 hours in the future fails too.",
};

fn age<'k, 'v>(hours: f64) -> Check<'k, Scope<'v>> {
    EVIDENCE_AGE.check(format!("no evidence is older than {}", count(hours, "hour")), move |scope: &Scope, gate| {
        measure_age(scope, gate, hours)
    })
}

fn measure_age(scope: &Scope, gate: Gate, hours: f64) -> Gate {
    let ages = |file: &&EvidenceFile| file.bytes > 0 && file.inputs.iter().any(|input| input.ages);
    let files: Vec<_> = scope.facts.files.iter().filter(ages).collect();
    let needs = &scope.plan.evidence;
    if files.is_empty() && !needs.is_empty() && needs.iter().all(|need| need.needed == Some(false)) {
        return gate.nothing_to_measure("No changed path calls for evidence.");
    }
    judge_age(gate, &files, hours, scope.inputs.now, "Write these files again, on a machine whose clock is right.")
}

/// The gate that asks a person when a report is missing, broken or left unread.
pub const EVIDENCE_COMPLETE: Declaration = Declaration {
    id: "evidence-complete",
    title: "Reports are complete",
    runs: Runs::Always,
    effect: Effect::NeedsPerson,
    reads: None,
    version: 1,
    rule: "Every needed pattern matches, every job has its pack, every file is readable and shows a whole run, and no failing report beside them is left unread.",
};

fn complete<'k, 'v>(needed: Vec<EvidenceRole>) -> Check<'k, Scope<'v>> {
    const CURE: &str = "Write these reports again. Without them, the figures may look better than they are.";
    EVIDENCE_COMPLETE.check("every needed report is there, readable and whole", move |scope: &Scope, gate| {
        let unmatched = needed.iter().flat_map(|&kind| scope.unmatched(kind));
        let mut items: Vec<_> = unmatched.map(|absent| Item::from(absent.to_string())).collect();
        for file in scope.facts.files.iter().filter(|file| file.inputs != [EvidenceRole::REQUIRED]) {
            let line = file.problem.as_ref().and_then(|problem| problem.line);
            items.extend(file.problem_in_words().map(|words| Item::at(words, file.shown_path(), line)));
        }
        for job in scope.missing_jobs() {
            items.push(
                format!("the job {job} has no pack; make one with `pack --name`, and pass it with --pack").into(),
            );
        }
        for path in &scope.inputs.provenance.unread_failures {
            let text = format!("{path} shows a failure, and no `inputs` match it; add it to them, or delete it");
            items.push(Item::at(text, path, None));
        }
        gate.forbid(items, "problem", CURE)
    })
}

/// The gate that asks a person when a report is stale.
pub const EVIDENCE_CURRENT: Declaration = Declaration {
    id: "evidence-current",
    title: "Reports are about this code",
    runs: Runs::Always,
    effect: Effect::NeedsPerson,
    reads: None,
    version: 1,
    rule: "Every report of tests, coverage, findings or metrics ran on the code of this commit, and every artifact was built from it.",
};

fn current<'k, 'v>() -> Check<'k, Scope<'v>> {
    const CURE: &str = "These are about other code. Run the tests again, or delete the leftovers. Reports from another \
                        job or machine travel safely with `release-gate pack`.";
    EVIDENCE_CURRENT.check("every report is about this code", |scope: &Scope, gate| {
        let item = |Stale { file, cause }: &Stale| {
            let file = scope.facts.files.get(*file)?;
            Some(Item::about(file, format_args!("written {}; {cause}", moment(file.oldest_time()))))
        };
        let provenance = &scope.inputs.provenance;
        let mut items: Vec<_> = provenance.stale.iter().filter_map(item).collect();
        if provenance.stale_artifacts.is_empty() {
            return gate.forbid(items, "stale report", CURE);
        }
        let built = provenance.stale_artifacts.iter();
        items.extend(built.map(|(name, cause)| Item::from(format!("{name}: it was built before this code; {cause}"))));
        gate.forbid(items, "stale file", "These are about other code. Build and test this commit again.")
    })
}

/// Every gate but those that look back to earlier releases.
pub(super) fn gates_under(scope: &Scope) -> GatesAndNotes {
    let mut all = run_kinds(scope);
    all.gates.extend(gates(scope, &all.gates));
    all
}
