//! Approvals and overrides.

use std::path::PathBuf;

use super::chain::Chain;
use super::replay::replay;
use super::settings::ProjectName;
use super::standing::{Decided, Signed, Standing};
use crate::error::{Error, Result};
use crate::gates::Verdict;
use crate::record::envelope;
use crate::record::key::{KEY_CONFIG, KEY_VARIABLE, Key, KeySource};
use crate::record::signers::Role;
use crate::record::statement::{Predicate, SignOff, Statement};
use crate::record::store;
use crate::repo::Repo;
use crate::words::short;

const MAX_REASON_CHARS: usize = 4000;

pub struct Request {
    pub role: Role,
    pub revision: String,
    pub project: ProjectName,
    pub reason: String,
    /// The start of the id of the decision that the signer has read.
    pub decision: Option<String>,
    pub key: Option<PathBuf>,
    pub trust: Option<String>,
}

/// A sign-off that has passed every test and can be shown before it is signed.
pub struct Prepared {
    pub standing: Standing,
    pub decided: Decided,
    /// What lies behind each open gate.
    pub details: Vec<crate::gates::Gate>,
    pub role: Role,
    pub body: SignOff,
    key: Key,
}

/// Some scripts put no spaces between words, so a run of their letters counts as several.
fn check_reason(reason: &str) -> Result<()> {
    let words = reason.split_whitespace().filter(|word| word.contains(char::is_alphanumeric)).count();
    let unspaced = reason.chars().filter(|letter| matches!(*letter as u32, 0x0E00..=0x0EFF | 0x3040..=0x9FFF)).count();
    if (words < 2 && unspaced < 5) || reason.chars().count() > MAX_REASON_CHARS {
        return Err(Error::new("a reason is a sentence: at least two words, and at most 4,000 characters")
            .next("Say why this may ship, for someone who reads it years from now."));
    }
    Ok(())
}

pub fn prepare(repo: &Repo, request: &Request) -> Result<Prepared> {
    let role = request.role;
    check_reason(&request.reason)?;
    let no_key = || {
        Error::new("there is no key to sign with")
            .next(format!("Pass --key, or set {KEY_VARIABLE} or git config {KEY_CONFIG}."))
    };
    let key = KeySource::find(request.key.as_deref(), repo)?.ok_or_else(no_key)?.load()?;
    let commit = repo.commit(&request.revision)?;
    let chain = Chain::load(repo, &[commit], request.trust.as_deref())?;
    let standing =
        chain.require_standing(commit, &chain.project_for(&request.revision, commit, request.project.clone()))?;
    chain.require_pinned_records(&standing)?;
    let refuse = |cause: &str, next_step: &str| {
        Error::new(format!("cannot {role} {}: {cause}", short(commit))).next(next_step).refusal()
    };
    let refuse_for = |obstacle: super::standing::Obstacle| refuse(&obstacle.cause, &obstacle.next_step);
    let Some(decided) = standing.latest().cloned() else {
        return Err(standing
            .obstacle()
            .map_or_else(|| refuse("it has no decision", "Run `release-gate check`."), refuse_for));
    };
    standing.unsound(&decided).map(refuse_for).map_or(Ok(()), Err)?;
    let inputs = replay(repo, &standing, &decided).map_err(refuse_for)?.inputs;
    let (id, verdict, fingerprint) = (decided.record.id, decided.record.body.verdict, &key.public.fingerprint);
    if request.decision.as_ref().is_some_and(|start| start.len() < 8 || !id.to_string().starts_with(start)) {
        return Err(refuse(
            &format!("its decision is now {}", id.short()),
            "Read that one with `release-gate status`, and give at least 8 characters of its id.",
        ));
    }
    let Some(signer) = standing.terms.signers.with_role(role).find(|signer| signer.key == key.public) else {
        return Err(refuse(
            &format!("the key {fingerprint} does not have the role `{role}` in {}", standing.terms.anchor_name),
            &standing.who_can(role, Some(id)),
        ));
    };
    if let Some(release) = chain.removal_for(commit, fingerprint, role) {
        return Err(refuse(
            &format!("the key of {} was removed in {}", signer.name, release.tag.name),
            "Use a current key.",
        ));
    }
    let changes_signers = role == Role::Approve && !standing.signer_changes().is_empty();
    match verdict {
        _ if changes_signers => {}
        Verdict::NoGo if role == Role::Approve => {
            return Err(refuse(
                "its decision is a no-go, which no approval changes",
                &standing.who_can(Role::Override, Some(id)),
            ));
        }
        Verdict::Go | Verdict::GoWithConditions => {
            return Err(refuse("its decision is a go, and needs no sign-off", "Tag it with `release-gate tag NAME`."));
        }
        _ => {}
    }
    let open_gates: Vec<_> = decided.record.body.open_gates().map(|gate| gate.id.clone()).collect();
    let details =
        crate::gates::decide(&inputs).gates.into_iter().filter(|gate| open_gates.contains(&gate.figures.id)).collect();
    let body = SignOff {
        decision: id,
        signer: signer.name.clone(),
        time: jiff::Timestamp::now(),
        reason: request.reason.trim().to_owned(),
        open_gates,
    };
    Ok(Prepared { standing, decided, details, role, body, key })
}

impl Prepared {
    /// Returns the record's id, and what the decision still lacks.
    pub fn sign(mut self, repo: &Repo) -> Result<(crate::digest::Digest, Option<super::standing::Obstacle>)> {
        let predicate = if self.role == Role::Approve { Predicate::Approval } else { Predicate::Override };
        let statement = Statement::new(vec![store::subject(repo, self.standing.commit)?], predicate(self.body.clone()));
        let (id, line) = envelope::seal(&statement, &self.key)?;
        store::append(repo, self.standing.commit, &line)?;
        self.standing.sign_offs.push((
            self.role,
            Signed { id, key: self.key.public.fingerprint, signer: self.body.signer.clone(), body: self.body },
        ));
        Ok((id, self.standing.unsigned(&self.decided)))
    }
}
