//! What a new decision or release record is to say. Signing and storing it is left to the caller.

use std::collections::BTreeSet;
use std::sync::Arc;

use jiff::Timestamp;

use super::adoption::list_to_record;
use super::assess::assess;
use super::assessment::{Occasion, Proof};
use super::authority::Terms;
use super::decision::{Decision, Soundness};
use super::history::History;
use super::keys;
use super::passing::Reach;
use super::pins::Pins;
use super::position::Position;
use super::settle::settle;
use super::withdrawal::{has_seen, is_withdrawn};
use crate::digest::Digest;
use crate::error::Result;
use crate::gates::catalog;
use crate::gates::{self, Baseline, Inputs, UngatedTag, Verdict};
use crate::kinds::Facts;
use crate::record::public_key::Fingerprint;
use crate::record::signers::Role;
use crate::record::statement::{
    DecisionRecord, EarlierRelease, EvidenceHash, FORMAT, HashedPath, ReleaseRecord, Seen, SeenAs, Subject,
};
use crate::repo::Id;

/// What a check found.
pub struct Findings<'a> {
    pub inputs: &'a Inputs,
    pub decision: &'a gates::Decision,
    pub criteria: HashedPath,
    pub label: Option<String>,
    pub artifacts: Vec<Subject>,
}

pub(super) fn evidence_hashes(facts: &Facts) -> Vec<EvidenceHash> {
    let files = facts.files.iter();
    files.map(|file| EvidenceHash { path: file.path.clone(), kind: file.kind.clone(), sha256: file.sha256 }).collect()
}

impl Position<'_> {
    /// What the gates are told of the anchor, less what only the working tree can say.
    pub fn anchor_for_gates(&self) -> Result<Option<gates::Anchor>> {
        let Some(terms) = &self.terms else {
            let Some(last) = &self.last_release else { return Ok(None) };
            let settings = self.history.source().settings(last.commit)?;
            let criteria = settings.valid_criteria(&self.project).map(|loaded| loaded.criteria.clone());
            let (name, signers_name) = (last.name.clone(), last.name.clone());
            return Ok(Some(gates::Anchor { name, signers_name, criteria, ..Default::default() }));
        };
        let giver = self.history.source().settings(terms.criteria_from)?;
        let ungated =
            self.ungated.iter().map(|each| UngatedTag { tag: each.tag.clone(), cause: each.code.replace('-', " ") });
        Ok(Some(gates::Anchor {
            name: terms.criteria_name.to_string(),
            signers_name: terms.anchor_name.to_string(),
            is_self: terms.anchor == self.commit(),
            criteria: terms.criteria.as_ref().map(|loaded| loaded.criteria.clone()),
            new_project: self.project.clone().filter(|_| !giver.describes(&self.project)),
            ungated: ungated.collect(),
            ..Default::default()
        }))
    }

    /// The decision, less the hashes of its facts, which are known once they are stored.
    pub fn draft_decision(&self, terms: &Terms, found: Findings) -> Result<DecisionRecord> {
        let Findings { inputs, decision, .. } = found;
        let baseline = match inputs.earlier.baseline {
            Baseline::Found { decision, .. } => Some(decision),
            Baseline::Missing | Baseline::NoneExpected => None,
        };
        let blocking = decision.gates.iter().filter(|gate| gate.figures.verdict(inputs.strict) == Verdict::NoGo);
        let measured = decision.gates.iter().filter(|gate| gate.extent > 0);
        let changes_signers = self.entry.settings.signers_digest != Some(terms.anchor_keys.digest);
        let saw = Seen {
            earlier: self.earlier_releases(terms)?,
            ..seen(self.history, self.commit(), terms, changes_signers)?
        };
        let before_adoption = list_to_record(self.history)?;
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
            last_release: self.last_release.clone(),
            anchor: terms.to_record(),
            root: terms.root,
            supersedes: self.entry.decisions_of(&self.project).iter().map(|earlier| earlier.id).collect(),
            read: baseline.into_iter().chain(inputs.earlier.runs.iter().map(|run| run.decision)).collect(),
            saw,
            kept_class: if before_adoption.is_some() { self.history.kept_class.clone() } else { Vec::new() },
            before_adoption,
            blocking: blocking.map(|gate| (gate.figures.id.clone(), gate.extent)).collect(),
            extents: measured.map(|gate| (gate.figures.id.clone(), gate.extent)).collect(),
            open_items: Some(decision.digest_of_open_items(inputs.strict)),
            facts: Digest::default(),
            troubles: None,
            tool_version: env!("CARGO_PKG_VERSION").to_owned(),
            artifacts: found.artifacts,
        };
        // Binding one more build to the same results must not unbind the others.
        for earlier in self.entry.unsuperseded(&self.project) {
            for artifact in &earlier.body.artifacts {
                if earlier.body.repeats(&record) && !record.artifacts.contains(artifact) {
                    record.artifacts.push(artifact.clone());
                }
            }
        }
        Ok(record)
    }

    fn earlier_releases(&self, terms: &Terms) -> Result<Vec<EarlierRelease>> {
        let ungated = self.ungated.iter();
        let mut earlier: Vec<_> = ungated
            .map(|each| EarlierRelease { tag: each.tag.clone(), commit: each.commit, state: SeenAs::Ungated })
            .collect();
        let last_release = self.last_release.as_ref().map(|last| last.commit);
        let reach = Reach { anchor: terms.anchor, criteria_from: terms.criteria_from, last_release };
        for release in reach.tagged_outside(self.history, self.commit(), &self.project) {
            let commit = release.entry.commit;
            if !release.entry.is_old && earlier.iter().all(|known| known.commit != commit) {
                let is_withdrawn = is_withdrawn(self.history, &release.entry, &release.project)?;
                let state = if is_withdrawn { SeenAs::Withdrawn } else { SeenAs::Verified };
                earlier.push(EarlierRelease { tag: release.name, commit, state });
            }
        }
        Ok(earlier)
    }

    /// The decision that the draft would only repeat. Reusing it keeps its sign-offs.
    pub fn repeated(&self, draft: &DecisionRecord) -> Option<&Arc<Decision>> {
        let latest = self.entry.latest(&self.project)?;
        let (then, named) = (&latest.body, &latest.body.anchor);
        let builds_on_the_same = (named.signers, named.criteria) == (draft.anchor.signers, draft.anchor.criteria)
            && named.copies == draft.anchor.copies
            && (then.format == 1
                || (then.last_release == draft.last_release && then.ungated_commits() == draft.ungated_commits()));
        let is_current = latest.soundness == Soundness::Sound
            && keys::removal_for(self.history, self.commit(), (&latest.key).into(), Role::Decide).is_none();
        let leaves_no_no_go = self.entry.unsuperseded(&self.project).iter().all(|other| {
            other.id == latest.id || other.body.verdict < Verdict::NoGo || latest.body.verdict == Verdict::NoGo
        });
        let has_artifacts = draft.artifacts.iter().all(|artifact| then.artifacts.contains(artifact));
        (then.repeats(draft) && builds_on_the_same && is_current && leaves_no_no_go && has_artifacts).then_some(latest)
    }
}

/// What any record on the commit says that it saw.
fn seen(history: &History, commit: Id, terms: &Terms, changes_signers: bool) -> Result<Seen> {
    let mut later = BTreeSet::new();
    for entry in history.entries_at(history.graph().marks_after(commit)) {
        for release in &entry.releases {
            // A withdrawal may be lifted, so a release that is only withdrawn is listed too.
            let audit = assess(history, release.clone().into(), Occasion::Check)?;
            if audit.is_otherwise_releasable() {
                later.extend(audit.decision.map(|decision| decision.id));
                later.extend(of_untagged_anchors(history, entry.commit, commit));
            }
        }
    }
    let mut withdrawals = Vec::new();
    if changes_signers {
        withdrawals = history.source().withdrawals_signed_by(&terms.anchor_keys.signers)?;
    }
    // Once the change is released, whatever arrives came after it.
    if settle(history, commit)?.anchors().next().is_some() {
        withdrawals.retain(|&record| has_seen(history, commit, record));
    }
    Ok(Seen { earlier: Vec::new(), later: later.into_iter().collect(), withdrawals })
}

/// The decisions that a release's authority rests on, where they follow `commit` and have lost their tags.
fn of_untagged_anchors(history: &History, release: Id, commit: Id) -> Vec<Digest> {
    let anchors = history.entries_at(history.links(release).skip(1));
    let untagged =
        anchors.take_while(|entry| entry.releases.is_empty() && history.graph().is_before(commit, entry.commit));
    let mut decisions = Vec::new();
    for entry in untagged {
        decisions.extend(entry.decisions.iter().filter(|decision| decision.vouches()).map(|decision| decision.id));
    }
    decisions
}

pub(super) fn seen_for(history: &History, decision: &Decision) -> Result<Seen> {
    seen(history, decision.commit, &decision.terms, decision.changes_signers)
}

impl Proof {
    /// The records that a tag is to name.
    pub fn pins(&self) -> Pins {
        let decision = self.decision();
        let of_role = |role| {
            let sign_offs = decision.sign_offs.iter().filter(|sign_off| sign_off.role == role);
            sign_offs.map(|sign_off| sign_off.record.id).collect()
        };
        Pins {
            decisions: vec![decision.id],
            approvals: of_role(Role::Approve),
            overrides: of_role(Role::Override),
            release: None,
        }
    }

    /// Whether a release record that this key signs would count. Any role will do.
    pub fn may_be_signed_by(&self, history: &History, key: &Fingerprint) -> bool {
        let decision = self.decision();
        let own = history.entry(decision.commit).and_then(|entry| entry.settings.valid_signers().cloned());
        Role::DIRECT.into_iter().any(|role| {
            let is_new = decision.changes_signers && own.as_ref().is_some_and(|own| own.allows(key, role));
            (decision.terms.keys.allows(key, role) || is_new)
                && keys::removal_for(history, decision.commit, key.into(), role).is_none()
        })
    }
}

/// The release record of a tag that is about to be made.
pub fn draft_release(history: &History, proof: &Proof, tag: &str, now: Timestamp) -> Result<ReleaseRecord> {
    let decision = proof.decision();
    let project = decision.body.project.clone();
    let entry = settle(history, decision.commit)?;
    Ok(ReleaseRecord {
        format: FORMAT,
        tag: tag.to_owned(),
        decision: decision.id,
        sign_offs: decision.sign_offs.iter().map(|sign_off| sign_off.record.id).collect(),
        decisions_seen: entry.trusted(&project).iter().map(|seen| seen.id).collect(),
        project,
        saw: seen_for(history, decision)?,
        time: now,
    })
}
