//! The gates on the evidence itself: is it there, whole and recent?

use jiff::SignedDuration;

use super::plan::{files_of_kind, input_of};
use super::{Gate, Item, Need, Scope};
use crate::criteria::Input;
use crate::evidence::facts::EvidenceFile;
use crate::patterns;
use crate::words::{count, moment};

/// Some tools write local time and call it UTC, so this much of the future is forgiven.
const CLOCK_SKEW: SignedDuration = SignedDuration::from_hours(14);

/// `others` are the gates that read evidence; they say which patterns are needed.
pub fn gates(scope: &Scope, others: &[Gate]) -> Vec<Gate> {
    let evidence = &scope.criteria.evidence;
    let mut gates: Vec<_> = scope.plan.evidence.iter().map(|need| required_kind(scope, need)).collect();
    gates.extend((!evidence.required.is_empty()).then(|| required_files(scope)));
    gates.extend(evidence.max_age_hours.map(|hours| age(scope, hours)));
    // Findings bring rules of their own, so their patterns are needed even when nothing was read.
    let is_needed = |input| {
        matches!(input, Input::Findings | Input::History)
            || others.iter().chain(&gates).any(|gate| gate.input == Some(input))
    };
    let needed: Vec<_> = Input::REPORTS.into_iter().chain([Input::History]).filter(|&input| is_needed(input)).collect();
    gates.extend([complete(scope, &needed), current(scope)]);
    gates
}

fn required_kind(scope: &Scope, need: &Need) -> Gate {
    let kind = need.name.as_str();
    let gate = Gate::new(
        format!("evidence-required:{kind}"),
        format!("{kind} evidence is there{}", if need.always { "" } else { " when its paths change" }),
    );
    let files: Vec<_> = files_of_kind(scope.facts, kind).collect();
    let input = input_of(kind);
    match need.needed {
        Some(false) if files.is_empty() => gate.with(super::Status::Met, "not tested", "No changed path calls for it."),
        None if files.is_empty() => {
            gate.not_checked("absent, and the changes are not known", "Run inside git, or pass --changed.")
        }
        _ if files.is_empty() => Gate { input: Some(input), ..gate }.judge(
            false,
            "absent",
            &format!("Write a {kind} report, and name it in `inputs.{}`.", input.name()),
        ),
        _ => scope.measure(gate, kind, |gate| gate.judge(true, count(files.len(), "file"), "")),
    }
    .items(need.why())
}

fn required_files(scope: &Scope) -> Gate {
    let required = &scope.criteria.evidence.required;
    let fault = |path: &String| {
        let absent = scope.absent.iter().find(|absent| absent.input == Input::Required && absent.pattern == *path);
        let file = scope
            .facts
            .files_of(Input::Required)
            .find(|file| std::path::Path::new(&file.path) == std::path::Path::new(&patterns::tidy(path)));
        let cause = match (absent, file) {
            (Some(absent), _) => absent.cause.as_str(),
            (None, Some(file)) if file.bytes > 0 => return None,
            (None, _) => "is empty or cannot be read; write it again",
        };
        Some(Item::at(format!("{path} {cause}"), path, None))
    };
    let faults: Vec<_> = required.iter().filter_map(fault).collect();
    let gate = Gate::new("evidence-files", format!("{} there and not empty", count(required.len(), "required file")));
    gate.judge(
        faults.is_empty(),
        format!("{} of {}", required.len() - faults.len(), required.len()),
        "Supply each file below.",
    )
    .items(faults)
}

fn file_item(file: &EvidenceFile, text: impl std::fmt::Display) -> Item {
    Item::at(format!("{}: {text}", file.shown_path()), file.shown_path(), None)
}

fn age(scope: &Scope, hours: f64) -> Gate {
    let gate = Gate::new("evidence-age", format!("no evidence is older than {}", count(hours, "hour")));
    let files = || scope.facts.files.iter().filter(|file| file.inputs != [Input::History] && file.bytes > 0);
    let Some(oldest) = files().map(EvidenceFile::oldest_time).min() else {
        return match scope.plan.evidence.iter().all(|need| need.needed == Some(false))
            && !scope.plan.evidence.is_empty()
        {
            true => gate.nothing_to_measure("No changed path calls for evidence."),
            false => gate.not_checked("no evidence", "Write the reports first."),
        };
    };
    let now = scope.inputs.now;
    let fault = |file: &EvidenceFile| {
        let newest = file.written.map_or(file.modified, |written| written.max(file.modified));
        if now.duration_since(file.oldest_time()).as_secs_f64() > hours * 3600.0 {
            return Some(file_item(file, format_args!("from {}", moment(file.oldest_time()))));
        }
        (newest.duration_since(now) > CLOCK_SKEW)
            .then(|| file_item(file, format_args!("dated {}, which is in the future", moment(newest))))
    };
    let faults: Vec<_> = files().filter_map(fault).collect();
    gate.judge(
        faults.is_empty(),
        format!("the oldest is from {}", moment(oldest)),
        "Write these files again, on a machine whose clock is right.",
    )
    .items(faults)
}

fn complete(scope: &Scope, needed: &[Input]) -> Gate {
    let unmatched =
        needed.iter().flat_map(|&input| scope.unmatched(input)).map(|absent| Item::from(absent.to_string()));
    let broken = scope.facts.files.iter().filter(|file| file.inputs != [Input::Required]);
    let broken = broken
        .filter_map(|file| Some(Item::at(file.problem_in_words()?, file.shown_path(), file.problem.as_ref()?.line)));
    let gate = Gate::new("evidence-complete", "every needed report is there, readable and whole");
    gate.forbid(
        unmatched.chain(broken).collect(),
        "problem",
        "Part of the evidence is missing, so the figures may look better than they are.",
    )
}

fn current(scope: &Scope) -> Gate {
    let reports = scope
        .facts
        .files
        .iter()
        .filter(|file| matches!(file.read_as, Some(Input::Junit | Input::Coverage | Input::Findings)));
    let stale = reports.filter(|file| Some(file.modified) < scope.inputs.code_time);
    let items = stale.map(|file| file_item(file, format_args!("written {}", moment(file.modified)))).collect();
    Gate::new("evidence-current", "no report is older than the code").forbid(
        items,
        "stale report",
        "These were written before the code last changed. Run the tests again, or delete the leftovers.",
    )
}
