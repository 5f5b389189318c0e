//! What a person may sign, and what that record is to say.

use std::sync::Arc;

use jiff::Timestamp;

use super::assessment::Assessment;
use super::authority::Keys;
use super::decision::Decision;
use super::draft::seen_for;
use super::flaws::unmendable;
use super::history::History;
use super::keys;
use super::obstacle::{Approvers, Obstacle};
use super::withdrawal::WITHDRAWING_ROLES;
use crate::error::Result;
use crate::gates::Verdict;
use crate::record::public_key::Fingerprint;
use crate::record::signers::{Holder, Role, Signer};
use crate::record::statement::{EarlierRelease, FORMAT, Seen, SeenAs, SignOff, Signatory};

/// A decision that may be signed off in one role.
pub struct Signable {
    pub role: Role,
    pub decision: Arc<Decision>,
    /// The releases that an approval lets it pass over.
    pub passed_over: Vec<EarlierRelease>,
    pub ask: Approvers,
}

/// Someone who wants to sign, and why.
pub struct Signing<'a> {
    pub key: &'a Fingerprint,
    /// The signer that a delegate's key signs for.
    pub on_behalf_of: Option<&'a str>,
    pub reason: &'a str,
    pub now: Timestamp,
}

/// `assessment` is the target's as it stands. The inner error is why nobody may sign it off.
pub fn signable(history: &History, assessment: &Assessment, role: Role) -> Result<Result<Signable, Obstacle>> {
    let project = &assessment.target.project;
    if let Some(obstacle) = assessment.obstacles().iter().find(|obstacle| obstacle.rules_out_inheriting()) {
        return Ok(Err(obstacle.clone()));
    }
    let (mut passed_over, mut asked) = (Vec::new(), None);
    for obstacle in assessment.obstacles().iter().filter(|_| role == Role::Approve) {
        if let Obstacle::PassedOver { tag, commit, ask, .. } = obstacle {
            passed_over.push(EarlierRelease { tag: tag.clone(), commit: *commit, state: SeenAs::PassedOver });
            asked.get_or_insert(ask);
        }
    }
    let latest = assessment.entry.deciding(project).latest(project).filter(|_| passed_over.is_empty());
    let Some(decision) = latest.or(assessment.decision.as_ref()) else {
        return Ok(Err(assessment.obstacles().first().cloned().unwrap_or(Obstacle::NoDecision)));
    };
    if let Some(obstacle) = unmendable(history, assessment.entry.holder(decision), decision)? {
        return Ok(Err(obstacle));
    }
    let asks_beyond_verdict = decision.changes_signers || !passed_over.is_empty();
    Ok(match (role, decision.body.verdict) {
        (Role::Approve, Verdict::NoGo) if !asks_beyond_verdict => {
            Err(Obstacle::NotApprovable { ask: keys::approvers_of(history, decision, Role::Override) })
        }
        (Role::Override, Verdict::Go | Verdict::GoWithConditions) => Err(Obstacle::NothingToSign),
        _ => {
            let ask = asked.cloned().unwrap_or_else(|| keys::approvers_of(history, decision, role));
            Ok(Signable { role, decision: decision.clone(), passed_over, ask })
        }
    })
}

/// The inner error is why this key may not sign it off.
pub fn draft_sign_off(history: &History, signable: &Signable, signing: &Signing) -> Result<Result<SignOff, Obstacle>> {
    let Signable { decision, passed_over, .. } = signable;
    let authorities: Vec<_> = passed_over.iter().filter_map(|passed| history.authority(passed.commit)).collect();
    let mut lists = authorities.iter().map(|authority| &authority.keys);
    let entries = match lists.find_map(|keys| entries_for(history, signable, signing, keys).ok()) {
        Some(entries) => Ok(entries),
        None => entries_for(history, signable, signing, &decision.terms.keys),
    };
    let Entries { key_holder, person } = match entries {
        Ok(entries) => entries,
        Err(obstacle) => return Ok(Err(obstacle)),
    };
    Ok(Ok(SignOff {
        format: FORMAT,
        decision: decision.id,
        signer: key_holder.name.clone(),
        on_behalf_of: signing.on_behalf_of.map(|_| person.name.clone()),
        time: signing.now,
        reason: signing.reason.trim().to_owned(),
        open_gates: decision.body.open_gate_ids(),
        saw: Seen { earlier: passed_over.clone(), ..seen_for(history, decision)? },
    }))
}

/// The two are one, unless a delegate signs.
struct Entries<'k> {
    key_holder: &'k Signer,
    person: &'k Signer,
}

fn entries_for<'k>(
    history: &History,
    Signable { role, decision, ask, .. }: &Signable,
    signing: &Signing,
    keys: &'k Keys,
) -> Result<Entries<'k>, Obstacle> {
    let (key, ask) = (signing.key.clone(), ask.clone());
    let role_of_key = if signing.on_behalf_of.is_some() { Role::Delegate } else { *role };
    let key_holder = match keys.signer(signing.key, role_of_key) {
        Some(signer) => signer,
        None if role_of_key == Role::Delegate => return Err(Obstacle::NotADelegate { key, of: ask.of }),
        None => return Err(Obstacle::LacksRole { key, ask }),
    };
    if let Some(by) = keys::removal_for(history, decision.commit, signing.key.into(), role_of_key) {
        let copy_signers_of = keys::signers_to_copy(history, decision.commit, &decision.terms);
        return Err(Obstacle::SigningKeyRemoved { key, by: history.place(by), copy_signers_of });
    }
    let mut person = key_holder;
    if let Some(name) = signing.on_behalf_of {
        let removal = keys::removal_for(history, decision.commit, Holder::Name(name), *role);
        person = match (keys.signers.granting(Holder::Name(name), *role), removal) {
            (Some(signer), None) => signer,
            (_, removal) => {
                let of = removal.map_or(ask.of, |by| history.place(by));
                return Err(Obstacle::NameLacksRole { name: name.to_owned(), ask: Approvers { of, ..ask } });
            }
        };
    }
    match decision.bars.get(&person.id()) {
        Some(bar) => Err(Obstacle::Barred { signer: person.name.clone(), bar: bar.clone(), ask }),
        None => Ok(Entries { key_holder, person }),
    }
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
    if let Some(by) = roles.iter().find_map(|&role| keys::removal(history, signing.key.into(), role, |_| true)) {
        return Err(Obstacle::SigningKeyRemoved { key, by: history.place(by), copy_signers_of: None });
    }
    let is_able = |signer: &&Signer| signer.key.is_some() && roles.iter().any(|role| signer.roles.contains(role));
    let mut names: Vec<_> = newest.keys.signers.list.iter().filter(is_able).map(|signer| signer.name.clone()).collect();
    names.dedup();
    Err(Obstacle::CannotWithdraw { key, roles: roles.to_vec(), names, of: history.place(signers_of) })
}
