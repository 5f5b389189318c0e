//! Computes a recorded verdict again from its stored facts.

use super::standing::{Decided, Obstacle, Standing};
use crate::error::Result;
use crate::gates::{self, Baseline, Figures, Inputs, RULES_VERSION};
use crate::record::statement::DecisionRecord;
use crate::record::store::read_facts;
use crate::repo::Repo;
use crate::words::some_of;

const DISTRUST: &str = "Do not rely on this record; ask the holder of its key how it was made.";

pub struct Replay {
    pub inputs: Inputs,
    /// How today's rules differ from those that the decision was made under, if they do.
    pub drift: Option<String>,
}

pub fn replay(repo: &Repo, standing: &Standing, decided: &Decided) -> Result<Replay, Obstacle> {
    let record = &decided.record.body;
    let mut inputs: Inputs = read_facts(repo, record.facts)?;
    if let Baseline::Found { inputs: digest, facts, .. } = &mut inputs.history.baseline {
        *facts = read_facts::<Inputs>(repo, *digest)?.facts;
    }
    let listed = record.evidence.iter().map(|file| (&file.path, file.sha256));
    let agreements = [
        ("criteria", standing.own.valid_criteria(&standing.project).is_some_and(|own| own.criteria == inputs.criteria)),
        (
            "anchor",
            inputs.anchor.as_ref().is_some_and(|anchor| {
                anchor.criteria.as_ref() == standing.terms.yardstick.as_ref().map(|loaded| &loaded.criteria)
                    && anchor.already_so == Default::default()
            }),
        ),
        ("evidence", listed.eq(inputs.facts.files.iter().map(|file| (&file.path, file.sha256)))),
    ];
    if let Some((what, _)) = agreements.iter().find(|(_, agrees)| !agrees) {
        return Err(Obstacle::new(format!("its stored facts are not about its own {what}"), DISTRUST));
    }
    let drift = compare(record, &inputs, "facts")?;
    Ok(Replay { inputs, drift })
}

/// Decides again. No old gate code is kept, so under other rules a difference is only reported.
pub fn compare(record: &DecisionRecord, inputs: &Inputs, source: &str) -> Result<Option<String>, Obstacle> {
    let again = gates::decide(inputs);
    let outcome = |gate: &Figures| (gate.id.clone(), gate.status, gate.effect);
    let (then, now): (Vec<_>, Vec<_>) =
        (record.gates.iter().map(outcome).collect(), again.gates.iter().map(|gate| outcome(&gate.figures)).collect());
    let mut differing: Vec<_> = then
        .iter()
        .filter(|gate| !now.contains(gate))
        .chain(now.iter().filter(|gate| !then.contains(gate)))
        .map(|gate| gate.0.as_str())
        .collect();
    differing.extend((again.summary != record.summary).then_some("the figures"));
    differing.extend((again.verdict != record.verdict || inputs.strict != record.strict).then_some("the verdict"));
    differing.sort_unstable();
    differing.dedup();
    if differing.is_empty() {
        return Ok(None);
    }
    let difference =
        format!("a replay from its {source} gives {}, and differs in {}", again.verdict.name(), some_of(&differing));
    match record.rules_version {
        RULES_VERSION => Err(Obstacle::new(difference, DISTRUST)),
        other => Ok(Some(format!(
            "It was decided under version {other} of the rules. Under version {RULES_VERSION}, {difference}."
        ))),
    }
}
