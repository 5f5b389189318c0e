//! What the gates make of stored inputs today. It is small, so that a thousand can be kept.

use std::sync::Arc;

use crate::criteria::Criteria;
use crate::digest::Digest;
use crate::gates::{self, Anchor, Changes, DecisionDetails, Effect, GateId, Inputs, Status, Summary, Verdict};

/// The stored inputs of one decision, decided again.
pub struct Rerun {
    pub criteria: Arc<Criteria>,
    /// The earlier release that judged the commit. Only formats 1 and 2 have one.
    pub anchor: Option<Anchor>,
    /// The path and hash of each file that the facts came from.
    pub evidence: Vec<(String, Digest)>,
    /// A first release in format 1, for which no file counted as changed.
    pub lacks_files: bool,
    pub results: Results,
    pub particulars: DecisionDetails,
}

/// The part of a decision that a replay must reproduce.
pub struct Results {
    pub verdict: Verdict,
    pub strict: bool,
    pub gates: Vec<GateResult>,
    pub summary: Summary,
}

/// One gate of a rerun, without its words and items.
pub struct GateResult {
    pub id: GateId,
    pub status: Status,
    pub effect: Effect,
    pub verdict: Verdict,
    /// How much evidence it saw.
    pub extent: u64,
}

impl Rerun {
    /// Runs every gate again, and keeps what an audit needs.
    pub fn of(inputs: &Inputs) -> Self {
        let decision = gates::decide(inputs);
        Self {
            criteria: inputs.criteria.clone(),
            anchor: inputs.anchor.clone(),
            evidence: inputs.facts.files.iter().map(|file| (file.path.clone(), file.sha256)).collect(),
            lacks_files: matches!(&inputs.changes, Changes::FirstRelease(files) if files.is_empty()),
            particulars: DecisionDetails::of(inputs, &decision),
            results: Results::from_decision(decision, inputs.strict),
        }
    }
}

impl Results {
    /// Runs every gate again, and keeps only what is compared with the record.
    pub fn of(inputs: &Inputs) -> Self {
        Self::from_decision(gates::decide(inputs), inputs.strict)
    }

    fn from_decision(decision: gates::GateResults, strict: bool) -> Self {
        let result = |gate: gates::Gate| GateResult {
            verdict: gate.figures.verdict(strict),
            id: gate.figures.id,
            status: gate.figures.status,
            effect: gate.figures.effect,
            extent: gate.extent,
        };
        let gates = decision.gates.into_iter().map(result).collect();
        Self { verdict: decision.verdict, strict, gates, summary: decision.summary }
    }

    /// `None` if that gate did not run.
    pub fn gate(&self, id: &GateId) -> Option<&GateResult> {
        self.gates.iter().find(|gate| gate.id == *id)
    }
}
