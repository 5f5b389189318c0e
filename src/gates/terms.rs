//! The gates that show what the terms ask of a commit, whatever its evidence.
//!
//! They are no part of the signed verdict. The ledger asks the same itself, so a decision could
//! not answer for them; and once a change is approved, the decision that showed it is still good.

use super::decide::GateResults;
use crate::kinds::shared::declaration::{Declaration, Effect, GateId, Runs};
use crate::kinds::shared::gate::{Gate, Item};
use crate::words::count;

/// This file's gates, in the order in which they are shown.
pub const DECLARATIONS: &[&Declaration] = &[&CRITERIA_UNCHANGED, &SIGNERS_UNCHANGED, &SIGN_OFF];

/// The gate that asks a person about an edit of the criteria.
pub const CRITERIA_UNCHANGED: Declaration = Declaration {
    id: "criteria-unchanged",
    title: "Criteria as agreed",
    runs: Runs::Always,
    effect: Effect::NeedsPerson,
    reads: None,
    version: 1,
    rule: "Every edit of the criteria is provably stricter or cosmetic, none touches `approvals` or `release`, and no new VEX statement helps.",
};

pub(super) const SIGNERS_UNCHANGED: Declaration = Declaration {
    id: "signers-unchanged",
    title: "Same signers",
    runs: Runs::Always,
    effect: Effect::NeedsPerson,
    reads: None,
    version: 1,
    rule: "The files propose no other signers than those in force.",
};

/// The gate of `approvals.always`.
pub const SIGN_OFF: Declaration = Declaration {
    id: "sign-off",
    title: "Sign-off",
    runs: Runs::IfStated("approvals.always"),
    effect: Effect::NeedsPerson,
    reads: None,
    version: 1,
    rule: "Every release waits for its approvals. It never holds a preview.",
};

const NO_HOLD: &str = "This does not hold a preview. ";

/// What the terms ask a person to answer for. Each list has a line for each difference.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct TermsQuestions {
    /// The edits that are not provably stricter, and those of `approvals` and `release`.
    pub criteria: Vec<String>,
    pub signers: Vec<String>,
    /// `approvals.always` is in the terms.
    pub always: bool,
    /// The edits that need nobody.
    pub tightenings: Vec<String>,
}

/// For each gate of the terms: whether a preview lets it pass.
#[derive(Debug, Clone, Copy, Default)]
pub struct PreviewExcuses {
    pub criteria: bool,
    pub signers: bool,
    pub sign_off: bool,
}

impl TermsQuestions {
    /// Whether even a go waits for its sign-offs.
    pub fn needs_person(&self) -> bool {
        self.always || !self.criteria.is_empty() || !self.signers.is_empty()
    }

    /// The gates of the terms that are not met.
    pub fn open_gates(&self) -> Vec<Gate> {
        self.gates(PreviewExcuses::default()).into_iter().filter(|gate| !gate.is_met()).collect()
    }

    /// The ids of `open_gates`.
    pub fn open_gate_ids(&self) -> Vec<GateId> {
        self.open_gates().into_iter().map(|gate| gate.figures.id).collect()
    }

    fn gates(&self, excused: PreviewExcuses) -> Vec<Gate> {
        const ALREADY_SO: &str =
            "This was already so at the since commit, so it does not stop a preview. For a release: ";
        let mut gates = vec![
            asking(self.criteria_gate(), excused.criteria.then_some(ALREADY_SO)),
            asking(self.signers_gate(), excused.signers.then_some(ALREADY_SO)),
        ];
        if self.always {
            gates.push(asking(sign_off(), excused.sign_off.then_some(NO_HOLD)));
        }
        gates
    }

    fn criteria_gate(&self) -> Gate {
        const CURE: &str = "An edit that is not provably stricter takes an approval, whatever today's evidence shows. \
                            So does any edit of `approvals` or `release`. Undo it, or have it approved.";
        let gate = Gate::new(CRITERIA_UNCHANGED.gate_id(), "the criteria are those that were agreed, or stricter");
        let found = match (self.criteria.len(), self.tightenings.len()) {
            (0, 0) => "no edit".to_owned(),
            (0, stricter) => format!("{}, stricter or cosmetic", count(stricter, "edit")),
            (asked, _) => format!("{} that a person must see", count(asked, "edit")),
        };
        gate.judge(self.criteria.is_empty(), found, CURE).items(self.criteria.clone())
    }

    fn signers_gate(&self) -> Gate {
        let items = self.signers.iter().cloned().map(Item::from).collect();
        let gate = Gate::new(SIGNERS_UNCHANGED.gate_id(), "the signers are those that were agreed");
        gate.forbid(items, "change", "A change of signers always needs an approval.")
    }
}

pub(super) fn sign_off() -> Gate {
    let gate = Gate::new(SIGN_OFF.gate_id(), "people approve every release");
    gate.judge(
        false,
        "approvals come after the check",
        "`approvals.always` makes every release wait for its approvals.",
    )
}

/// Makes the gate need a person. If it is not met and has an `excuse`, it is only a note, which starts with that.
fn asking(mut gate: Gate, excuse: Option<&str>) -> Gate {
    gate.figures.effect = Effect::NeedsPerson;
    if let Some(excuse) = excuse.filter(|_| !gate.is_met()) {
        gate.figures.effect = Effect::Note;
        gate.why.insert_str(0, excuse);
    }
    gate
}

impl GateResults {
    /// For a preview outside git, where there are no terms to compare with.
    pub fn add_sign_off_note(&mut self, is_always_needed: bool, strict: bool) {
        let gate = asking(sign_off(), Some(NO_HOLD));
        if is_always_needed {
            self.verdict = self.verdict.max(gate.figures.verdict(strict));
            self.gates.push(gate);
        }
    }

    /// Adds what the terms ask, for the report of a check. The record is made without it.
    pub fn add_asked(&mut self, asked: &TermsQuestions, excused: PreviewExcuses, strict: bool) {
        for gate in asked.gates(excused) {
            self.verdict = self.verdict.max(gate.figures.verdict(strict));
            match self.gates.iter_mut().find(|signed| signed.figures.id == gate.figures.id) {
                // A VEX statement has opened it already.
                Some(signed) => signed.items.extend(gate.items),
                None => self.gates.push(gate),
            }
        }
        self.notes.extend(asked.tightenings.iter().map(|edit| format!("Criteria edit that needs nobody: {edit}")));
    }
}
