//! Runs gates. Missing and partial evidence is dealt with here, once, so that no gate can forget to.

use super::scope::Scope;
use crate::evidence::EvidenceRole;
use crate::kinds::ListedKind;
use crate::kinds::kind::Kind;
use crate::kinds::list::for_each_kind;
use crate::kinds::shared::check::Check;
use crate::kinds::shared::declaration::{Effect, EvidenceNeeded};
use crate::kinds::shared::gate::{Cause, Gate, Status};
use crate::kinds::shared::note::AuditNote;
use crate::kinds::tests::gates::no_test;

/// The gates under one set of criteria, and the kinds' notes on what was accepted, set aside or dropped.
pub(super) struct GatesAndNotes {
    pub gates: Vec<Gate>,
    pub notes: Vec<AuditNote>,
}

/// Runs the gates of every kind. A kind's notes come from the same view, so what it works out is worked out once.
pub(super) fn run_kinds(scope: &Scope) -> GatesAndNotes {
    let keys = scope.criteria.for_kinds();
    let (mut gates, mut notes) = (Vec::new(), Vec::new());
    for_each_kind!(K => {
        let view = scope.view::<K>();
        gates.extend(run(scope, &view, K::checks(K::keys(&keys), &scope.facts.files)));
        notes.extend(K::notes(&view));
    });
    GatesAndNotes { gates, notes }
}

/// Runs the checks that `effects` does not switch off.
pub fn run<V>(scope: &Scope, view: &V, checks: Vec<Check<V>>) -> Vec<Gate> {
    let mut gates = Vec::new();
    for Check { stated, requirement, measure } in checks {
        let effect = scope.criteria.effect(&stated.id, stated.declaration);
        if effect == Effect::Off {
            continue;
        }
        let mut gate = measure(view, Gate::new(stated.id, requirement));
        if let Some(mut reads) = stated.declaration.reads.filter(|_| !gate.stands_without_evidence) {
            let is_stated = |role| !scope.criteria.patterns(role).is_empty();
            if gate.takes_manual_tests && is_stated(EvidenceRole::MANUAL) && !is_stated(EvidenceRole::JUNIT) {
                reads = EvidenceNeeded::any(EvidenceRole::MANUAL);
            }
            if reads.kind == EvidenceRole::JUNIT && gate.is_met() && scope.run().executed() == 0 {
                gate = no_test(gate);
            }
            gate = on_evidence(scope, reads, gate);
        }
        let only_asks = gate.is_doubt && !gate.is_met() && scope.criteria.stated_effect(&gate.figures.id).is_none();
        gate.figures.effect = if only_asks { Effect::NeedsPerson } else { effect };
        let reasons = std::mem::take(&mut gate.reasons);
        gates.push(gate.items(reasons));
    }
    gates
}

/// What a measured gate comes to, given how much of its evidence there was.
pub(super) fn on_evidence(scope: &Scope, reads: EvidenceNeeded, gate: Gate) -> Gate {
    let files = reads.among(&scope.facts.files).count() as u64;
    let is_on_tests = reads.kind == EvidenceRole::JUNIT;
    let gate = Gate { input: Some(reads.kind), extent: if is_on_tests { scope.run().extent } else { files }, ..gate };
    let is_partial = scope.is_partial(reads);
    let (name, key) = (reads.name(), reads.kind.0.name);
    if files == 0 {
        let gate = Gate { items: Vec::new(), ..gate };
        if !is_partial && !gate.always_needs_evidence && scope.plan.excuses(reads) {
            return gate.nothing_to_measure(format!("Not tested: no changed path calls for {name} evidence."));
        }
        let flag = if reads.kind.flag.is_none() { String::new() } else { format!(" or --{key}") };
        let why =
            format!("Run the step that writes the report. It is looked for where `{}`{flag} says.", reads.kind.key());
        return gate.not_checked(format!("no readable {name} evidence"), why).because_of(Cause::Evidence);
    }
    if !gate.is_met() {
        let shows_nothing = gate.figures.status == Status::NotChecked || (is_on_tests && scope.run().executed() == 0);
        return if is_partial && shows_nothing { gate.because_of(Cause::Evidence) } else { gate };
    }
    if is_partial {
        let found = format!("{}, in the part that could be read", gate.figures.found);
        return gate
            .not_checked(found, format!("Some {key} evidence is missing or broken; see evidence-complete."))
            .because_of(Cause::Evidence);
    }
    gate
}
