//! What a person may sign, and what that record is to say.

use std::sync::Arc;

use jiff::Timestamp;

use super::assessment::Assessment;
use super::authors::Bars;
use super::decision::Decision;
use super::history::History;
use super::obstacle::{Approvers, Obstacle};
use super::proposal::ProposedTerms;
use super::verify::bar_authors;
use crate::error::Result;
use crate::gates::Verdict;
use crate::ledger;
use crate::record::public_key::Fingerprint;
use crate::record::sign_offs::{CountedSignOff, count_people};
use crate::record::signers::{Role, RoleHolder, SignerId};
use crate::record::statement::{FORMAT, FORMAT_2, Seen, SignOff, Signatory};
use crate::repo::Id;

/// A decision, a change of the terms, or both, that may be signed off in one role.
pub struct Signable {
    pub role: Role,
    /// The commit that the record goes on. For a bump, that is the commit before it.
    pub commit: Id,
    pub decision: Option<Arc<Decision>>,
    /// The change of the terms. It is empty for an override, which never changes them.
    pub proposed: ProposedTerms,
    pub ask: Approvers,
    pub(super) bars: Bars,
}

/// Someone who wants to sign, and why.
pub struct Signing<'a> {
    pub key: &'a Fingerprint,
    /// The signer that a delegate's key signs for.
    pub on_behalf_of: Option<&'a str>,
    pub reason: &'a str,
    pub now: Timestamp,
}

/// What a person in this role would sign for the assessed target. The inner error is why nobody may.
pub fn signable(history: &History, assessment: &Assessment, role: Role) -> Result<Result<Signable, Obstacle>> {
    let proposed = if role == Role::Approve { assessment.proposed.clone() } else { ProposedTerms::default() };
    // Nobody is asked to approve terms that the ledger would refuse.
    if !proposed.is_empty()
        && let Err(fault) = ledger::require_working(&proposed.applied_to(history.terms()))
    {
        return Ok(Err(Obstacle::NotAdmitted(fault)));
    }
    let decision = match decision_to_sign(history, assessment)? {
        Ok(decision) => decision,
        Err(obstacle) if proposed.is_empty() => return Ok(Err(obstacle)),
        // Terms can be approved with no decision, so that a key can be removed with no tests.
        Err(_) => {
            let commit = assessment.target.commit;
            let (ask, bars) = (history.approvers_of_terms(commit, &proposed)?, history.bars_for_terms(commit)?);
            return Ok(Ok(Signable { role, commit, decision: None, proposed, ask, bars }));
        }
    };
    if role == Role::Approve && decision.body.verdict == Verdict::NoGo && proposed.is_empty() {
        return Ok(Err(Obstacle::NotApprovable { ask: decision.approvers(Role::Override) }));
    }
    if role == Role::Override
        && !decision.needs_sign_off()
        && !assessment.obstacles.iter().any(Obstacle::awaits_approval)
    {
        return Ok(Err(Obstacle::NothingToSign));
    }
    let mut bars = decision.bars.clone();
    if !proposed.is_empty() {
        bars.extend(history.bars_for_terms(decision.commit)?);
    }
    let ask = decision.approvers(role);
    Ok(Ok(Signable { role, commit: decision.commit, decision: Some(decision), proposed, ask, bars }))
}

/// The decision that would rule if the proposed keys counted. The inner error is why there is none to sign.
fn decision_to_sign(history: &History, assessment: &Assessment) -> Result<Result<Arc<Decision>, Obstacle>> {
    if let Some(obstacle) = assessment.obstacles.iter().find(|obstacle| obstacle.spoils_decision()) {
        return Ok(Err(obstacle.clone()));
    }
    let Some(judged) = &assessment.decision else { return Ok(Err(assessment.first_obstacle())) };
    let checks = history.checks(judged.commit)?;
    let Some(latest) = checks.latest(&assessment.target.project) else { return Ok(Ok(judged.clone())) };
    let is_by_proposed_key = !latest.is_trusted() && assessment.proposed.signers.is_some();
    if latest.id == judged.id || !is_by_proposed_key {
        return Ok(Ok(judged.clone()));
    }
    let mut latest = Decision { asked: judged.asked.clone(), ..Decision::clone(latest) };
    bar_authors(history, &mut latest, assessment.predecessor.as_ref())?;
    Ok(Ok(Arc::new(latest)))
}

impl History<'_> {
    /// The approvals so far of what a commit proposes.
    pub fn approvals_of(&self, proposed: &ProposedTerms) -> Result<Vec<CountedSignOff>> {
        let Some((root, proposal)) = self.root().zip(proposed.to_sign(self)) else { return Ok(Vec::new()) };
        Ok(ledger::terms_approvers(&self.terms().signers, &*self.source.filed(root)?, &proposal))
    }

    /// Who can still approve the terms that the commit proposes.
    pub fn approvers_of_terms(&self, commit: Id, proposed: &ProposedTerms) -> Result<Approvers> {
        let (bars, so_far) = (self.bars_for_terms(commit)?, self.approvals_of(proposed)?);
        Ok(Approvers::among(&self.terms().signers, Role::Approve, &bars, &so_far))
    }

    /// How many more people must approve the terms that the commit proposes.
    pub fn approvals_lacking(&self, commit: Id, proposed: &ProposedTerms) -> Result<usize> {
        let (bars, mut so_far) = (self.bars_for_terms(commit)?, self.approvals_of(proposed)?);
        so_far.retain(|each| !bars.contains_key(&SignerId::of(&each.signer)));
        Ok(self.terms().highest_quorums().approvals.saturating_sub(count_people(&so_far, Role::Approve)))
    }
}

/// What the record of this sign-off is to say. The error is why this key may not sign it.
pub fn draft_sign_off(history: &History, signable: &Signable, signing: &Signing) -> Result<SignOff, Obstacle> {
    let Signable { role, decision, ask, .. } = signable;
    let signers = &history.terms().signers;
    let role_of_key = if signing.on_behalf_of.is_some() { Role::Delegate } else { *role };
    let key_holder = match (signers.granting(signing.key, role_of_key), role_of_key) {
        (Some(signer), _) => signer,
        (None, Role::Delegate) => return Err(Obstacle::NotADelegate { key: signing.key.clone() }),
        (None, _) => return Err(history.lacks_role(signing.key, &[*role])),
    };
    let mut person = key_holder;
    if let Some(name) = signing.on_behalf_of {
        let lacks_role = || Obstacle::NameLacksRole { name: name.to_owned(), ask: ask.clone() };
        person = signers.granting(RoleHolder::Name(name), *role).ok_or_else(lacks_role)?;
    }
    if let Some(bar) = signable.bars.get(&person.id()) {
        return Err(Obstacle::Barred { signer: person.name.clone(), bar: bar.clone(), ask: ask.clone() });
    }
    // Whoever made an older decision can then read its sign-offs too.
    let is_of_older = decision.as_ref().is_some_and(|decision| decision.body.format < FORMAT);
    Ok(SignOff {
        format: if is_of_older { FORMAT_2 } else { FORMAT },
        decision: decision.as_ref().map(|decision| decision.id),
        terms: signable.proposed.to_sign(history),
        signer: key_holder.name.clone(),
        on_behalf_of: signing.on_behalf_of.map(|_| person.name.clone()),
        time: signing.now,
        reason: signing.reason.trim().to_owned(),
        open_gates: decision.as_ref().map(|decision| decision.open_gate_ids()).unwrap_or_default(),
        saw: Seen::default(),
    })
}

/// Who signs a withdrawal or a lift, if the signers in force give the key one of these roles.
pub fn signatory(history: &History, signing: &Signing, roles: &[Role]) -> Result<Signatory, Obstacle> {
    let signers_of = history.state.past.last().ok_or(Obstacle::NoSigners)?.commit;
    let signer = roles.iter().find_map(|&role| history.terms().signers.granting(signing.key, role));
    let signer = signer.ok_or_else(|| history.lacks_role(signing.key, roles))?.name.clone();
    Ok(Signatory { signer, signers_of, time: signing.now, reason: signing.reason.trim().to_owned() })
}
