//! What a new record is to say. Signing and storing it is left to the caller.

use std::collections::BTreeSet;
use std::sync::Arc;

use jiff::Timestamp;

use super::adoption::list_to_record;
use super::assess::assess;
use super::assessment::{Assessment, Occasion, Proof};
use super::authority::Terms;
use super::decision::{Decision, Soundness};
use super::flaws::unmendable;
use super::history::History;
use super::keys;
use super::obstacle::Obstacle;
use super::passing::Reach;
use super::pins::Pins;
use super::position::Position;
use super::settle::settle;
use super::withdrawal::{WITHDRAWING_ROLES, has_seen, is_withdrawn};
use crate::digest::Digest;
use crate::error::Result;
use crate::gates::catalog;
use crate::gates::{self, Baseline, Inputs, UngatedTag, Verdict};
use crate::kinds::Facts;
use crate::record::public_key::Fingerprint;
use crate::record::signers::Role;
use crate::record::statement::{
    DecisionRecord, EarlierRelease, EvidenceHash, FORMAT, HashedPath, ReleaseRecord, Seen, SeenAs, SignOff, Signatory,
    Subject,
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

pub fn evidence_hashes(facts: &Facts) -> Vec<EvidenceHash> {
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
        let ungated = |record: &DecisionRecord| -> Vec<Id> {
            record.saw.earlier.iter().filter(|seen| seen.state == SeenAs::Ungated).map(|seen| seen.commit).collect()
        };
        let builds_on_the_same = (named.signers, named.criteria) == (draft.anchor.signers, draft.anchor.criteria)
            && named.copies == draft.anchor.copies
            && (then.format == 1 || (then.last_release == draft.last_release && ungated(then) == ungated(draft)));
        let is_current = latest.soundness == Soundness::Sound
            && keys::removal_for(self.history, self.commit(), &latest.key, Role::Decide).is_none();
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

fn seen_for(history: &History, decision: &Decision) -> Result<Seen> {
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
        Role::ALL.into_iter().any(|role| {
            let is_new = decision.changes_signers && own.as_ref().is_some_and(|own| own.allows(key, role));
            (decision.terms.keys.allows(key, role) || is_new)
                && keys::removal_for(history, decision.commit, key, role).is_none()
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

/// An approval or an override that may be signed.
pub struct SignOffDraft {
    pub decision: Arc<Decision>,
    pub body: SignOff,
}

/// Someone who wants to sign, and why.
pub struct Signing<'a> {
    pub key: &'a Fingerprint,
    pub reason: &'a str,
    pub now: Timestamp,
}

/// `assessment` is the target's as it stands. The inner error is why this key may not sign it off.
pub fn draft_sign_off(
    history: &History,
    assessment: &Assessment,
    role: Role,
    signing: &Signing,
) -> Result<Result<SignOffDraft, Obstacle>> {
    let project = &assessment.target.project;
    if let Some(obstacle) = assessment.obstacles().iter().find(|obstacle| obstacle.rules_out_inheriting()) {
        return Ok(Err(obstacle.clone()));
    }
    let mut passed_over = Vec::new();
    for obstacle in assessment.obstacles().iter().filter(|_| role == Role::Approve) {
        if let Obstacle::PassedOver { tag, commit, .. } = obstacle {
            passed_over.push(EarlierRelease { tag: tag.clone(), commit: *commit, state: SeenAs::PassedOver });
        }
    }
    let latest = assessment.entry.deciding(project).latest(project).filter(|_| passed_over.is_empty());
    let Some(decision) = latest.or(assessment.decision.as_ref()) else {
        return Ok(Err(assessment.obstacles().first().cloned().unwrap_or(Obstacle::NoDecision)));
    };
    if let Some(obstacle) = unmendable(history, assessment.entry.holder(decision), decision)? {
        return Ok(Err(obstacle));
    }
    let authorities: Vec<_> = passed_over.iter().filter_map(|passed| history.authority(passed.commit)).collect();
    let mut lists = authorities.iter().map(|authority| &authority.keys).chain([&decision.terms.keys]);
    let Some(signer) = lists.find_map(|keys| keys.signer(signing.key, role)) else {
        let ask = match assessment.obstacles().iter().find(|obstacle| matches!(obstacle, Obstacle::PassedOver { .. })) {
            Some(Obstacle::PassedOver { ask, .. }) if role == Role::Approve => ask.clone(),
            _ => keys::approvers_of(history, decision, role),
        };
        return Ok(Err(Obstacle::LacksRole { key: signing.key.clone(), ask }));
    };
    if let Some(by) = keys::removal_for(history, decision.commit, signing.key, role) {
        let copy_signers_of = keys::signers_to_copy(history, decision.commit, &decision.terms);
        return Ok(Err(Obstacle::SigningKeyRemoved {
            key: signing.key.clone(),
            by: history.place(by),
            copy_signers_of,
        }));
    }
    let is_always_asked = role == Role::Approve && (decision.changes_signers || !passed_over.is_empty());
    match decision.body.verdict {
        _ if is_always_asked => {}
        Verdict::NoGo if role == Role::Approve => {
            return Ok(Err(Obstacle::NotApprovable { ask: keys::approvers_of(history, decision, Role::Override) }));
        }
        Verdict::Go | Verdict::GoWithConditions => return Ok(Err(Obstacle::NothingToSign)),
        Verdict::NeedsPerson | Verdict::NoGo => {}
    }
    let body = SignOff {
        format: FORMAT,
        decision: decision.id,
        signer: signer.name.clone(),
        time: signing.now,
        reason: signing.reason.trim().to_owned(),
        open_gates: decision.body.open_gate_ids(),
        saw: Seen { earlier: passed_over, ..seen_for(history, decision)? },
    };
    Ok(Ok(SignOffDraft { decision: decision.clone(), body }))
}

/// Who signs a withdrawal, if the newest signers let this key.
pub fn draft_withdrawal(history: &History, signing: &Signing) -> Result<Signatory, Obstacle> {
    signatory(history, signing, &WITHDRAWING_ROLES)
}

/// As `draft_withdrawal`, for the override that lifts one.
pub fn draft_lift(history: &History, signing: &Signing) -> Result<Signatory, Obstacle> {
    signatory(history, signing, &[Role::Override])
}

fn signatory(history: &History, signing: &Signing, roles: &[Role]) -> Result<Signatory, Obstacle> {
    let signers_of = keys::newest_commit(history, history.current_root().ok_or(Obstacle::NoSigners)?);
    let newest = history.authority(signers_of).ok_or(Obstacle::NoSigners)?;
    if let Some(signer) = roles.iter().find_map(|&role| newest.keys.signer(signing.key, role)) {
        let reason = signing.reason.trim().to_owned();
        return Ok(Signatory { signer: signer.name.clone(), signers_of, time: signing.now, reason });
    }
    let key = signing.key.clone();
    if let Some(by) = roles.iter().find_map(|&role| keys::removal(history, &key, role, |_| true)) {
        return Err(Obstacle::SigningKeyRemoved { key, by: history.place(by), copy_signers_of: None });
    }
    let able = newest.keys.signers.list.iter().filter(|signer| roles.iter().any(|role| signer.roles.contains(role)));
    let names = able.map(|signer| signer.name.clone()).collect();
    Err(Obstacle::CannotWithdraw { key, roles: roles.to_vec(), names, of: history.place(signers_of) })
}
