//! Holds a recorded verdict against what the gates make of its stored facts.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::decision::Decision;
use super::history::History;
use super::obstacle::{Difference, Obstacle, ReplayedFrom, Topic};
use super::rerun::{Rerun, Results};
use crate::criteria::Criteria;
use crate::error::Result;
use crate::gates::{CRITERIA_UNCHANGED, Changes, GateId, Inputs, Verdict, catalog};
use crate::kinds::shared::waiver::Waiver;
use crate::record::entry::Entry;
use crate::record::facts::FactsError;
use crate::record::statement::{DecisionRecord, FORMAT};
use crate::repo::Change;

/// A date by which every acceptance has run out.
const LONG_AGO: &str = "1000-01-01";

/// How a replay compares with its record.
pub enum Comparison {
    Same,
    /// Only these gates differ, and their rules have changed since.
    OlderRules(Vec<GateId>),
    Differs(Obstacle),
}

/// What came of replaying a decision.
pub enum Replay {
    Holds(Replayed),
    Fails(Obstacle),
}

/// A replay that agrees with its record, but for gates whose rules have changed.
pub struct Replayed {
    pub rerun: Arc<Rerun>,
    /// The gates that come out otherwise under today's rules.
    pub changed_gates: Vec<GateId>,
    /// Today's rules would ask for a signature that the decision was not asked for.
    pub is_worse_today: bool,
}

/// Whether the decision's files were read by an older version, so that today's may find other facts in them.
pub fn has_older_readers(history: &History, tag: Option<&str>, decision: &Decision) -> bool {
    let then = decision.body.rules.get(catalog::READERS).copied().unwrap_or(1);
    let release = tag.and_then(|name| history.state.release(name));
    let earlier = release.map_or(history.state.releases.len(), |release| release.position);
    let is_believable = predates_rules(history, earlier, decision, &[catalog::READERS]);
    Some(then) < catalog::version_of(catalog::READERS) && is_believable
}

/// Whether the decision's older versions of these rules are believable: none of the `earlier`
/// releases in the ledger was made under newer ones. One from before the ledger is as old as it says.
pub(super) fn predates_rules(history: &History, earlier: usize, decision: &Decision, rules: &[&str]) -> bool {
    let is_newer = |entry: &Entry| {
        let mut decisions = entry.records.decisions.iter();
        decisions.any(|other| rules.iter().any(|&rule| other.body.rules.get(rule) > decision.body.rules.get(rule)))
    };
    // A team that upgrades one machine at a time still makes decisions in an older format.
    if decision.body.format < FORMAT {
        return true;
    }
    let mut earlier_entries = history.state.releases[..earlier].iter().filter_map(|each| each.entry.as_ref());
    !earlier_entries.any(is_newer)
}

/// Whether an acceptance has run out since the decision, and the decision needed it.
pub(super) fn is_worse_once_expired(history: &History, decision: &Decision, criteria: &Criteria) -> Result<bool> {
    let mut today = criteria.clone();
    let has_run_out = |waiver: Waiver| waiver.is_expired(history.now) && !waiver.is_expired(decision.body.time);
    let Criteria { tests, findings, defects, packages, .. } = &mut today;
    let tests = tests.accepted.iter_mut().filter(|each| has_run_out(each.waiver())).map(|each| &mut each.until);
    let findings = findings.accepted.iter_mut().filter(|each| has_run_out(each.waiver())).map(|each| &mut each.until);
    let defects = defects.accepted.iter_mut().filter(|each| has_run_out(each.waiver())).map(|each| &mut each.until);
    let packages = packages.accepted.iter_mut().filter(|each| has_run_out(each.waiver())).map(|each| &mut each.until);
    for until in tests.chain(findings).chain(defects).chain(packages) {
        *until = Some(LONG_AGO.into());
    }
    if today == *criteria {
        return Ok(false);
    }
    // The time of the check stays, or every report would have grown old too.
    let inputs = Inputs { criteria: Arc::new(today), ..history.source.inputs(decision.body.facts)? };
    Ok(is_worse(&decision.body, &Results::of(&inputs)))
}

/// Decides again from the stored facts, which stops a key from signing a verdict that they do not give.
///
/// Facts that are missing or changed give `Fails`. An error means that the source could not be read.
pub fn replay(history: &History, decision: &Decision) -> Result<Replay> {
    match try_replay(history, decision) {
        Ok(replay) => Ok(replay),
        Err(FactsError::Faulty(digest, fault)) => Ok(Replay::Fails(Obstacle::Facts { digest, fault })),
        Err(FactsError::Repository(error)) => Err(error),
    }
}

fn try_replay(history: &History, decision: &Decision) -> Result<Replay, FactsError> {
    let record = &decision.body;
    let rerun = history.source.rerun(record.facts)?;
    if let Some(topic) = disagreement(history, decision, &rerun)? {
        return Ok(Replay::Fails(Obstacle::ForeignFacts(topic)));
    }
    let mut changed_gates = match compare(record, &rerun.results, ReplayedFrom::Facts) {
        Comparison::Same => Vec::new(),
        Comparison::OlderRules(gates) => gates,
        Comparison::Differs(obstacle) => return Ok(Replay::Fails(obstacle)),
    };
    let mut is_worse_today = is_worse(record, &rerun.results);
    // In format 1, a first release counted no file as changed, and so set off no trigger. Today every file counts.
    let has_triggers = record.plan.evidence.iter().chain(&record.plan.risks).any(|need| need.needed == Some(false));
    if rerun.lacks_files && has_triggers {
        let mut inputs = history.source.inputs(record.facts)?;
        let files = history.source.paths(decision.commit)?;
        inputs.changes = Changes::FirstRelease(files.iter().map(|path| Change::of_path(path)).collect());
        let today = Results::of(&inputs);
        changed_gates = differing_gates(record, &today);
        is_worse_today = is_worse(record, &today);
    }
    Ok(Replay::Holds(Replayed { rerun, changed_gates, is_worse_today }))
}

/// Where the stored facts are not this decision's own. Stops a decision from naming the facts of an easier check.
fn disagreement(history: &History, decision: &Decision, rerun: &Rerun) -> Result<Option<Topic>> {
    let own = history.source.settings(decision.commit)?;
    let own_criteria = own.valid_criteria(&decision.body.project).map(|loaded| &loaded.criteria);
    // Only the rules of its own day can say which anchor an older decision had.
    let is_about_anchor = match (&rerun.anchor, &decision.old) {
        (Some(anchor), _) if anchor.already_so != Default::default() => false,
        (anchor, Some(old)) => anchor.as_ref().is_some_and(|anchor| anchor.criteria == old.criteria),
        (_, None) => true,
    };
    let listed = decision.body.evidence.iter().map(|file| (&file.path, file.sha256));
    let in_facts = rerun.evidence.iter().map(|(path, sha256)| (path, *sha256));
    if own_criteria != Some(&rerun.criteria) {
        return Ok(Some(Topic::Criteria));
    }
    if !is_about_anchor {
        return Ok(Some(Topic::EarlierRelease));
    }
    if !listed.eq(in_facts) {
        return Ok(Some(Topic::Evidence));
    }
    Ok(None)
}

/// Compares a decision with its replay.
///
/// No old gate code is kept. So a gate may differ if its rule has changed, and nothing else may.
pub fn compare(record: &DecisionRecord, again: &Results, from: ReplayedFrom) -> Comparison {
    compare_under(record, again, from, |id| catalog::version_of(id).unwrap_or(1))
}

fn compare_under(
    record: &DecisionRecord,
    again: &Results,
    from: ReplayedFrom,
    version_of: impl Fn(&str) -> u32,
) -> Comparison {
    let has_changed = |id: &str| record.rules.get(id).copied().unwrap_or(1) < version_of(id);
    // This gate runs all the others once more: under other criteria, or without some VEX statements.
    let follows_others = |id: &GateId| {
        id.is(&CRITERIA_UNCHANGED)
            && record.anchor.criteria != Some(record.criteria.sha256)
            && catalog::declarations().any(|entry| has_changed(entry.id))
    };
    let (excused, unexcused): (Vec<_>, Vec<_>) =
        differing_gates(record, again).into_iter().partition(|id| has_changed(id.family()) || follows_others(id));
    let mut differences: Vec<_> = unexcused.into_iter().map(Difference::Gate).collect();
    if again.summary != record.summary {
        differences.push(Difference::Figures);
    }
    if again.strict != record.strict || (again.verdict != record.verdict && excused.is_empty()) {
        differences.push(Difference::Verdict);
    }
    match (differences.is_empty(), excused.is_empty()) {
        (true, true) => Comparison::Same,
        (true, false) => Comparison::OlderRules(excused),
        (false, _) => Comparison::Differs(Obstacle::ReplayDiffers { from, verdict: again.verdict, differences }),
    }
}

fn differing_gates(record: &DecisionRecord, again: &Results) -> Vec<GateId> {
    let then: Vec<_> = record.gates.iter().map(|gate| (&gate.id, gate.status, gate.effect)).collect();
    let now: Vec<_> = again.gates.iter().map(|gate| (&gate.id, gate.status, gate.effect)).collect();
    let gone = then.iter().filter(|gate| !now.contains(gate));
    let new = now.iter().filter(|gate| !then.contains(gate));
    let ids: BTreeSet<_> = gone.chain(new).map(|(id, ..)| GateId::clone(id)).collect();
    ids.into_iter().collect()
}

/// Whether some gate is open now that was milder in the record.
pub(super) fn is_worse(record: &DecisionRecord, now: &Results) -> bool {
    let then = |id: &GateId| record.gates.iter().find(|gate| gate.id == *id).map(|gate| gate.verdict(record.strict));
    now.gates.iter().any(|gate| gate.verdict >= Verdict::NeedsPerson && Some(gate.verdict) > then(&gate.id))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::gates::Effect;
    use crate::gates::{Status, Summary};
    use crate::release::rerun::GateResult;

    fn gate_id(id: &str) -> GateId {
        catalog::find(id).unwrap().gate_id()
    }

    /// A go in which `pass-rate` and `test-count` were met, under these versions of their rules.
    fn go(rules: serde_json::Value) -> DecisionRecord {
        let gate = |id| json!({ "id": id, "status": "met", "effect": "block", "requirement": "", "found": "" });
        let (commit, hash) = ("1".repeat(40), "1".repeat(64));
        let record = json!({
            "rulesVersion": 2, "verdict": "go", "time": "2026-01-01T00:00:00Z", "strict": false,
            "gates": [gate("pass-rate"), gate("test-count")], "rules": rules, "summary": Summary::default(),
            "plan": crate::gates::Plan::default(), "criteria": { "path": "", "sha256": hash }, "evidence": [],
            "anchor": { "commit": commit, "signers": hash, "criteriaFrom": commit, "criteria": hash }, "root": commit,
            "supersedes": [], "read": [], "saw": {}, "blocking": {}, "facts": hash, "toolVersion": "",
        });
        serde_json::from_value(record).unwrap()
    }

    /// The comparison with a replay in which one gate fails, once `pass-rate` is at version 2.
    fn compare_with_failing(record: &DecisionRecord, failing: &str) -> Comparison {
        let result = |id: &str| {
            let (status, verdict) =
                if id == failing { (Status::NotMet, Verdict::NoGo) } else { (Status::Met, Verdict::Go) };
            GateResult { id: gate_id(id), status, effect: Effect::Block, verdict, extent: 1 }
        };
        let gates = vec![result("pass-rate"), result("test-count")];
        let again = Results { verdict: Verdict::NoGo, strict: false, gates, summary: Summary::default() };
        compare_under(record, &again, ReplayedFrom::Facts, |id| if id == "pass-rate" { 2 } else { 1 })
    }

    #[test]
    fn the_gate_on_edits_follows_a_changed_rule_only_if_the_criteria_were_edited() {
        let (id, summary) = (gate_id("criteria-unchanged"), Summary::default());
        let (status, effect, verdict) = (Status::NotMet, Effect::NeedsPerson, Verdict::NeedsPerson);
        let gates = vec![GateResult { id: id.clone(), status, effect, verdict, extent: 0 }];
        let again = Results { verdict, strict: false, gates, summary };
        let compare = |record: &DecisionRecord| {
            compare_under(record, &again, ReplayedFrom::Facts, |id| if id == "pass-rate" { 2 } else { 1 })
        };
        let mut record = DecisionRecord { gates: Vec::new(), ..go(json!({})) };
        assert!(matches!(compare(&record), Comparison::Differs(_)));
        record.anchor.criteria = None;
        assert!(matches!(compare(&record), Comparison::OlderRules(gates) if gates == [id]));
        record.strict = true;
        assert!(matches!(compare(&record), Comparison::Differs(_)));
    }

    #[test]
    fn only_a_gate_whose_rule_has_changed_may_differ() {
        let (older, current) = (go(json!({})), go(json!({ "pass-rate": 2 })));
        let excused = compare_with_failing(&older, "pass-rate");
        assert!(matches!(excused, Comparison::OlderRules(gates) if gates == [gate_id("pass-rate")]));
        for (record, gate) in [(&older, "test-count"), (&current, "pass-rate")] {
            let Comparison::Differs(Obstacle::ReplayDiffers { differences, .. }) = compare_with_failing(record, gate)
            else {
                panic!("{gate} is excused");
            };
            assert_eq!(differences, [Difference::Gate(gate_id(gate)), Difference::Verdict]);
        }
    }
}
