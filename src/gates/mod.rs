//! `Inputs` to a `Decision`. Pure: no I/O, no clock, no git.

mod baseline;
mod coverage;
mod defects;
mod evidence;
mod findings;
mod inputs;
mod outcome;
mod plan;
mod run;
pub mod summary;
mod tests;
mod trust;

pub use baseline::RECENT_RUNS;
pub use inputs::*;
pub use outcome::*;
pub use plan::{Need, Plan, Reason};
pub use run::troubles;
pub use summary::Summary;
pub use trust::differences;

use crate::criteria::{Criteria, Effect, Input, catalog};
use crate::evidence::facts::{Absent, Facts};
use run::Run;

#[derive(Debug, Clone, PartialEq)]
pub struct Decision {
    pub verdict: Verdict,
    pub gates: Vec<Gate>,
    pub summary: Summary,
    pub plan: Plan,
    pub notes: Vec<String>,
}

pub fn decide(inputs: &Inputs) -> Decision {
    let scope = Scope::new(inputs, &inputs.criteria, &inputs.facts.absent);
    let mut notes = inputs.facts.notes.clone();
    let mut gates = scope.gates();
    let trust_gates = trust::gates(inputs, &gates, &mut notes);
    gates.extend(trust_gates);
    keep_blocking(&mut gates, inputs);
    notes.extend(scope.plan.notes());
    notes.extend(tests::notes(&scope));
    notes.extend(baseline::notes(&scope));
    let verdict = gates.iter().map(|gate| gate.figures.verdict(inputs.strict)).max().unwrap_or(Verdict::NeedsPerson);
    Decision { verdict, gates, summary: Summary::of(&scope), plan: scope.plan, notes }
}

/// The accepted failures, as `decide` lists them among its notes.
pub fn accepted_failures(inputs: &Inputs) -> Vec<String> {
    if inputs.criteria.tests.accepted.is_empty() {
        Vec::new()
    } else {
        tests::notes(&Scope::new(inputs, &inputs.criteria, &[]))
    }
}

/// The figures alone, for evidence that is not being judged.
pub fn summarise(inputs: &Inputs) -> Summary {
    Summary::of(&Scope::new(inputs, &inputs.criteria, &[]))
}

/// Leaving evidence out must not turn a no-go into something milder.
fn keep_blocking(gates: &mut Vec<Gate>, inputs: &Inputs) {
    for (id, &extent) in &inputs.earlier.blocked {
        let position = gates.iter().position(|gate| gate.figures.id == *id).unwrap_or(gates.len());
        if position == gates.len() {
            gates.push(Gate::new(id, "met, as it blocked this commit before").not_checked("no evidence for it", ""));
        }
        let gate = &mut gates[position];
        if (gate.figures.status == Status::NotChecked && !inputs.strict) || gate.extent < extent {
            gate.why = "This gate blocked an earlier check of this commit, and keeps blocking until it is met on the \
                        whole evidence. Supply that, commit a fix, or override."
                .into();
            gate.figures.status = Status::NotMet;
        }
        gate.figures.effect = Effect::Block;
        gate.extent = gate.extent.max(extent);
    }
}

/// The inputs, seen under one set of criteria: the commit's own or its anchor's.
struct Scope<'a> {
    inputs: &'a Inputs,
    criteria: &'a Criteria,
    facts: &'a Facts,
    absent: &'a [Absent],
    run: Run<'a>,
    plan: Plan,
}

impl<'a> Scope<'a> {
    fn new(inputs: &'a Inputs, criteria: &'a Criteria, absent: &'a [Absent]) -> Self {
        let facts = &*inputs.facts;
        let plan = Plan::new(criteria, &inputs.changes, Some(facts));
        Self { inputs, criteria, facts, absent, run: Run::of(facts, criteria, inputs.now), plan }
    }

    fn gates(&self) -> Vec<Gate> {
        let mut gates = [tests::gates, coverage::gates, defects::gates, findings::gates, baseline::gates]
            .iter()
            .flat_map(|family| family(self))
            .collect::<Vec<_>>();
        gates.retain(|gate| self.criteria.effect(&gate.figures.id) != Effect::Off);
        gates.extend(evidence::gates(self, &gates));
        for gate in &mut gates {
            gate.figures.effect = self.criteria.effect(&gate.figures.id);
        }
        gates.retain(|gate| gate.figures.effect != Effect::Off);
        gates
    }

    /// Runs `measure` if there is evidence of this kind, and never lets part of it pass for all.
    fn measure(&self, gate: Gate, kind: &str, measure: impl FnOnce(Gate) -> Gate) -> Gate {
        let input = plan::input_of(kind);
        let files = plan::files_of_kind(self.facts, kind).count() as u64;
        let gate =
            Gate { input: Some(input), extent: if input == Input::Junit { self.run.extent } else { files }, ..gate };
        let is_partial = self.is_partial(input);
        if files == 0 && !is_partial && self.plan.excuses(kind) {
            return gate.nothing_to_measure(format!("Not tested: no changed path calls for {kind} evidence."));
        }
        if files == 0 {
            let name = input.name();
            return gate.not_checked(
                format!("no readable {kind} evidence"),
                format!(
                    "Run the step that writes the report. It is looked for where `inputs.{name}` or --{name} says."
                ),
            );
        }
        match measure(gate) {
            gate if gate.is_met() && is_partial => {
                let found = format!("{}, in the part that could be read", gate.figures.found);
                gate.not_checked(
                    found,
                    format!("Some {} evidence is missing or broken; see evidence-complete.", input.name()),
                )
            }
            gate => gate,
        }
    }

    fn is_partial(&self, input: Input) -> bool {
        !self.unmatched(input).is_empty()
            || self
                .facts
                .files_of(input)
                .any(|file| file.problem.is_some() && file.read_as.is_none_or(|read_as| read_as == input))
    }

    /// The patterns that match nothing, less those for kinds that this change does not call for.
    fn unmatched(&self, input: Input) -> Vec<&'a Absent> {
        let mut unmatched: Vec<_> = self.absent.iter().filter(|absent| absent.input == input).collect();
        if self.plan.excuses(input.name()) {
            return Vec::new();
        }
        if input == Input::Findings {
            // No file says what such a pattern was for. Its words may; if they do not, each excused
            // kind accounts for one pattern, unless that pattern could be a scanner's.
            let excused = catalog::RULE_REPORTS.iter().filter(|kind| self.plan.excuses(kind)).count();
            let may_be_scan = self.criteria.findings.max != Default::default() && !self.plan.excuses("sarif");
            let others =
                unmatched.iter().filter(|absent| catalog::kind_named_in(&absent.pattern) != Some("sarif")).count();
            let are_unnamed_excused = !may_be_scan && others <= excused + usize::from(self.plan.excuses("sarif"));
            unmatched.retain(|absent| {
                !catalog::kind_named_in(&absent.pattern).map_or(are_unnamed_excused, |kind| self.plan.excuses(kind))
            });
        }
        unmatched
    }
}
