//! What a new decision is to say. Signing and storing it is left to the caller.

use std::sync::Arc;

use super::decision::{Decision, flaw, unsuperseded};
use super::position::Position;
use crate::digest::Digest;
use crate::error::Result;
use crate::gates::{self, Baseline, Inputs, Releases, UngatedTag, Verdict, catalog};
use crate::kinds::Facts;
use crate::record::statement::{
    AnchorRecord, DecisionRecord, EarlierRelease, EvidenceHash, FORMAT, HashedPath, Seen, SeenAs, Subject,
};
use crate::repo::Id;

/// What a check found.
pub struct CheckResults<'a> {
    pub inputs: &'a Inputs,
    pub decision: &'a gates::GateResults,
    pub criteria: HashedPath,
    pub label: Option<String>,
    pub artifacts: Vec<Subject>,
}

pub(super) fn evidence_hashes(facts: &Facts) -> Vec<EvidenceHash> {
    let files = facts.files.iter();
    files.map(|file| EvidenceHash { path: file.path.clone(), kind: file.kind.clone(), sha256: file.sha256 }).collect()
}

impl Position<'_> {
    /// What the gates are told of the earlier releases.
    pub fn releases_for_gates(&self) -> Releases {
        let ungated = self.ungated.iter();
        let ungated = ungated.map(|each| UngatedTag { tag: each.tag.name.clone(), cause: each.code.replace('-', " ") });
        Releases {
            since: self.slot.predecessor.as_ref().map_or("the start".into(), |last| last.name.clone()),
            starts_trust: self.history.root() == Some(self.commit()) && self.unfetched().is_none(),
            ungated: ungated.collect(),
            were_ungated_before: false,
        }
    }

    /// The decision, less the hashes of its facts, which are known once they are stored.
    pub fn draft_decision(&self, root: Id, found: CheckResults) -> Result<DecisionRecord> {
        let CheckResults { inputs, decision, .. } = found;
        let source = self.history.source;
        let baseline = match inputs.earlier.baseline {
            Baseline::Found { decision, .. } => Some(decision),
            Baseline::Missing | Baseline::NoneExpected => None,
        };
        let blocking = decision.gates.iter().filter(|gate| gate.figures.verdict(inputs.strict) == Verdict::NoGo);
        let measured = decision.gates.iter().filter(|gate| gate.extent > 0);
        let ungated = self.ungated.iter().map(|each| EarlierRelease {
            tag: each.tag.name.clone(),
            commit: each.tag.commit,
            state: SeenAs::Ungated,
        });
        let mut supersedes: Vec<_> = self.checks.of(&self.project).iter().map(|earlier| earlier.id).collect();
        let elsewhere = self.history.on_same_tree(&self.checks, &self.project)?;
        supersedes.extend(elsewhere.iter().filter(|other| other.commit != self.commit()).map(|other| other.id));
        let signers = source.settings(self.commit())?.signers_digest.unwrap_or_default();

        let mut record = DecisionRecord {
            format: FORMAT,
            verdict: decision.verdict,
            project: self.project.clone(),
            label: found.label,
            time: inputs.now,
            strict: inputs.strict,
            gates: decision.gates.iter().map(|gate| gate.figures.clone()).collect(),
            rules: catalog::rule_versions(),
            summary: decision.summary.clone(),
            plan: decision.plan.clone(),
            criteria: found.criteria,
            evidence: evidence_hashes(&inputs.facts),
            since: self.since.clone(),
            last_release: self.slot.predecessor.as_ref().map(|last| last.named()),
            intended: self.intended.clone(),
            tree: Some(source.tree(self.commit())?.to_string()),
            anchor: AnchorRecord { commit: root, signers, criteria_from: root, criteria: None, copies: None },
            root,
            supersedes,
            read: baseline.into_iter().chain(inputs.earlier.runs.iter().map(|run| run.decision)).collect(),
            saw: Seen { earlier: ungated.collect(), ..Seen::default() },
            before_adoption: None,
            kept_class: Vec::new(),
            blocking: blocking.map(|gate| (gate.figures.id.clone(), gate.extent)).collect(),
            extents: measured.map(|gate| (gate.figures.id.clone(), gate.extent)).collect(),
            open_items: Some(decision.digest_of_open_items(inputs.strict)),
            facts: Digest::default(),
            troubles: None,
            tool_version: env!("CARGO_PKG_VERSION").to_owned(),
            artifacts: found.artifacts,
        };
        // Binding one more build to the same results must not unbind the others.
        for earlier in self.checks.unsuperseded(&self.project) {
            for artifact in &earlier.body.artifacts {
                if earlier.body.repeats(&record) && !record.artifacts.contains(artifact) {
                    record.artifacts.push(artifact.clone());
                }
            }
        }
        Ok(record)
    }

    /// The tree on which the draft is to be filed too, if it is a no-go or supersedes a decision that is filed
    /// there.
    ///
    /// An amended commit has a new id and the same tree, so this is where it finds the no-go.
    pub fn tree_to_file_on(&self, draft: &DecisionRecord) -> Result<Option<Id>> {
        let tree = self.history.source.tree(self.commit())?;
        let answers_one =
            self.history.source.filed(tree)?.decisions.iter().any(|filed| draft.supersedes.contains(&filed.id));
        Ok((draft.verdict == Verdict::NoGo || answers_one).then_some(tree))
    }

    /// The decision that the draft would only repeat. Reusing it keeps its sign-offs.
    pub fn repeated(&self, draft: &DecisionRecord) -> Result<Option<&Arc<Decision>>> {
        let Some(latest) = self.checks.latest(&self.project) else { return Ok(None) };
        let recorded = &latest.body;
        let files = self.history.source.settings(self.commit())?;
        let on_same_tree = self.history.on_same_tree(&self.checks, &self.project)?;

        let builds_on_the_same = recorded.last_release == draft.last_release
            && recorded.intended == draft.intended
            && recorded.ungated_commits() == draft.ungated_commits();
        let binds_every_artifact = draft.artifacts.iter().all(|artifact| recorded.artifacts.contains(artifact));
        if !(recorded.repeats(draft) && builds_on_the_same && binds_every_artifact) {
            return Ok(None);
        }
        if flaw(latest, &files).is_some() {
            return Ok(None);
        }
        // A decision that is older than its predecessor's needs an approval, which a new one can spare.
        let of_predecessor = self.slot.predecessor.as_ref().and_then(|last| self.history.decision_of(&last.name));
        if of_predecessor.is_some_and(|last| recorded.time < last.body.time && last.body.time <= draft.time) {
            return Ok(None);
        }
        // Only a new decision can supersede another no-go on the same files.
        let standing = unsuperseded(on_same_tree.iter().collect());
        if standing.iter().any(|other| other.id != latest.id && other.body.verdict == Verdict::NoGo) {
            return Ok(None);
        }
        Ok(Some(latest))
    }
}
