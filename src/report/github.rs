//! What GitHub Actions reads: workflow commands and step outputs.

use super::projects::ProjectsReport;
use crate::actions::check::Checked;
use crate::gates::{Gate, Item, Summary, Verdict, summarise_baseline};
use crate::kinds::coverage::gates::DIFF_COVERAGE;
use crate::kinds::findings::gates::NEW_FINDINGS;
use crate::kinds::tests::gates::PASS_RATE;
use crate::percent::Share;
use crate::words::{count, inert, list};

/// GitHub shows ten annotations of each level for a step, and drops the rest.
const SHOWN: usize = 10;

fn escape_message(text: &str) -> String {
    inert(text).replace('%', "%25")
}

fn escape_property(text: &str) -> String {
    escape_message(text).replace(':', "%3A").replace(',', "%2C")
}

fn annotation(level: &str, gate: &Gate, item: Option<&Item>) -> String {
    let mut properties = vec![format!("title={}", escape_property(&format!("release-gate: {}", gate.figures.id)))];
    if let Some((path, lines)) = item.and_then(|item| item.subject.as_ref()) {
        properties.push(format!("file={}", escape_property(path)));
        properties.extend(lines.map(|(first, last)| format!("line={},endLine={}", first.max(1), last.max(1))));
    }
    let message = item.map_or_else(
        || format!("Required: {}. Found: {}.", gate.figures.requirement, gate.figures.found),
        |item| item.text.clone(),
    );
    format!("::{level} {}::{}\n", properties.join(","), escape_message(&message))
}

fn is_annotated(gate: &Gate) -> bool {
    let shown_when_met = [&PASS_RATE, &DIFF_COVERAGE, &NEW_FINDINGS];
    !gate.is_met() || shown_when_met.iter().any(|shown| gate.figures.id.is(shown))
}

/// Failing tests, new findings and uncovered changed lines are shown even when their gate is met.
pub fn annotations(checked: &Checked) -> String {
    let mut seen = std::collections::BTreeSet::new();
    let mut text = String::new();
    for (level, verdicts) in [
        ("error", &[Verdict::NoGo][..]),
        ("warning", &[Verdict::NeedsPerson, Verdict::GoWithConditions]),
        ("notice", &[Verdict::Go]),
    ] {
        let is_of_level = |gate: &Gate| verdicts.contains(&gate.figures.verdict(checked.inputs.strict));
        let gates: Vec<_> =
            checked.decision.gates.iter().filter(|gate| is_of_level(gate) && is_annotated(gate)).collect();
        // Gates take turns, so that a long list does not crowd out a short one.
        let turns = (0..SHOWN).flat_map(|turn| gates.iter().map(move |gate| (turn, *gate, gate.items.get(turn))));
        let shown = turns.filter(|(turn, gate, item)| match *item {
            Some(item) => seen.insert(&item.text),
            // A gate that is not met and lists nothing gets one annotation, with its figures.
            None => *turn == 0 && !gate.is_met(),
        });
        text.extend(shown.take(SHOWN).map(|(_, gate, item)| annotation(level, gate, item)));
    }
    text
}

/// One line for a commit status, with no text from the reports.
fn description(checked: &Checked, blockers: usize) -> String {
    let share = |summary: &Summary| {
        summary.coverage.as_ref().and_then(|coverage| Share::of(coverage.lines_covered, coverage.lines_total))
    };
    let then = summarise_baseline(&checked.inputs).and_then(|(_, summary)| share(&summary));
    let coverage = share(&checked.decision.summary).map(|now| {
        let change = then.map(|then| format!(" ({:+.2} points)", now.as_percent() - then.as_percent()));
        format!("coverage {now}%{}", change.unwrap_or_default())
    });
    list(
        [checked.decision.verdict.name().to_owned()]
            .into_iter()
            .chain((blockers > 0).then(|| count(blockers, "blocker")))
            .chain(coverage),
    )
}

/// The outputs of one decision. `report` is the path of the Markdown report.
pub fn outputs(checked: &Checked, report: &str) -> String {
    let description = description(checked, gates_with(&[checked], Verdict::NoGo));
    let record = checked.recorded.id().map(|id| id.to_string()).unwrap_or_default();
    output_lines(&[checked], checked.decision.verdict.name(), &record, report, &description)
}

/// As `outputs`, summed over the projects. There is no one record.
pub fn outputs_of_all(projects: &ProjectsReport, report: &str) -> String {
    let checked: Vec<_> = projects.checked().collect();
    let verdict = projects.verdict().map_or("", Verdict::name);
    let description = format!(
        "{}, {} decided",
        projects.verdict().map_or("no verdict", Verdict::name),
        count(checked.len(), "project")
    );
    output_lines(&checked, verdict, "", report, &description)
}

fn gates_with(checked: &[&Checked], verdict: Verdict) -> usize {
    let verdicts =
        checked.iter().flat_map(|each| each.decision.gates.iter().map(|gate| gate.figures.verdict(each.inputs.strict)));
    verdicts.filter(|own| *own == verdict).count()
}

fn output_lines(checked: &[&Checked], verdict: &str, record: &str, report: &str, description: &str) -> String {
    let with = |verdict| gates_with(checked, verdict).to_string();
    let outputs = [
        ("verdict", verdict),
        ("blockers", &with(Verdict::NoGo)),
        ("needs-person", &with(Verdict::NeedsPerson)),
        ("conditions", &with(Verdict::GoWithConditions)),
        ("record", record),
        ("report", report),
        ("description", description),
    ];
    outputs.iter().map(|(name, value)| format!("{name}={}\n", inert(value))).collect()
}
