//! Approvals and overrides, and the override that lifts a withdrawal.

use super::environment::Environment;
use super::failure::{Attempt, Outcome};
use super::signing::Request;
use super::view::{Focus, View, project_for};
use crate::digest::Digest;
use crate::error::{Error, Result};
use crate::gates::{self, Gate};
use crate::record::signers::Role;
use crate::record::statement::{FORMAT, Lift, Predicate, Signatory};
use crate::repo::Id;
use crate::trust::{self, Assessment, History, Obstacle, SignOffDraft, Signing, Target, Withdrawn, as_it_stands};

/// Fewer could match by chance.
const SHORTEST_ID: usize = 8;

/// Something that has passed every test, and is shown before it is signed.
pub enum Prepared<'a> {
    SignOff { role: Role, draft: SignOffDraft, open_gates: Vec<Gate>, assessment: &'a Assessment },
    Lift { withdrawals: Vec<Withdrawn>, by: Signatory, assessment: &'a Assessment },
}

pub struct SignedOff {
    pub records: Vec<Digest>,
    /// The commit's, with the new records.
    pub assessment: Assessment,
}

/// `expected` is the start of the id of the decision or withdrawal that the signer has read.
pub fn sign_off(
    environment: &Environment,
    role: Role,
    request: &Request,
    expected: Option<&str>,
    show: impl FnOnce(&Prepared) -> Result<()>,
) -> Outcome<SignedOff> {
    let repo = environment.repo()?;
    let key = request.load_key(environment, &repo)?;
    let commit = repo.commit(&request.revision)?;
    let view = View::open(&repo, &Focus::on(commit, &request.trust))?;
    view.require_valid_signers(commit)?;
    let history = view.history()?;
    let target = Target::commit(commit, project_for(&history, &request.revision, commit, &request.project)?);
    let assessment = as_it_stands(&history, &target)?;
    let signing = Signing { key: &key.public.fingerprint, reason: &request.reason, now: environment.now };
    let prepared = prepare(&history, &assessment, role, &signing, expected)?
        .map_err(|obstacle| Attempt::SignOff(role).refused(Some(&assessment.target), obstacle))?;
    show(&prepared)?;

    let mut records = Vec::new();
    for (on, predicate) in prepared.into_predicates() {
        records.push(view.records.append(on, predicate, &key)?);
        history.forget(on);
    }
    Ok(SignedOff { records, assessment: as_it_stands(&history, &target)? })
}

/// The inner error is why nothing may be signed.
fn prepare<'a>(
    history: &History,
    assessment: &'a Assessment,
    role: Role,
    signing: &Signing,
    expected: Option<&str>,
) -> Result<Result<Prepared<'a>, Obstacle>> {
    let is_expected =
        |id: Digest| expected.is_none_or(|start| start.len() >= SHORTEST_ID && id.to_string().starts_with(start));
    let withdrawals: Vec<_> = assessment.withdrawals().filter(|each| is_expected(each.record)).cloned().collect();
    if role == Role::Override && !withdrawals.is_empty() {
        return Ok(trust::draft_lift(history, signing).map(|by| Prepared::Lift { withdrawals, by, assessment }));
    }
    let is_unfetched = |obstacle: &&Obstacle| matches!(obstacle, Obstacle::EarlierRecordsMissing { .. });
    if let Some(obstacle) = assessment.obstacles().iter().find(is_unfetched) {
        return Ok(Err(obstacle.clone()));
    }
    let project = &assessment.target.project;
    let latest = assessment.entry.deciding(project).latest(project).map(|latest| latest.id);
    let draft = match (trust::draft_sign_off(history, assessment, role, signing)?, latest) {
        (Ok(draft), _) if is_expected(draft.decision.id) => draft,
        (Ok(draft), _) => return Ok(Err(Obstacle::DecisionChanged(draft.decision.id))),
        (Err(_), Some(latest)) if !is_expected(latest) => return Ok(Err(Obstacle::DecisionChanged(latest))),
        (Err(obstacle), _) => return Ok(Err(obstacle)),
    };
    let inputs = history.source().inputs(draft.decision.body.facts).map_err(Error::from)?;
    let mut open_gates = gates::decide(&inputs).gates;
    open_gates.retain(|gate| draft.body.open_gates.contains(&gate.figures.id));
    Ok(Ok(Prepared::SignOff { role, draft, open_gates, assessment }))
}

impl Prepared<'_> {
    /// Each with the commit that it goes on. For a bump, that is the commit before it.
    fn into_predicates(self) -> Vec<(Id, Predicate)> {
        match self {
            Self::SignOff { role: Role::Approve, draft, .. } => {
                vec![(draft.decision.commit, Predicate::Approval(draft.body))]
            }
            Self::SignOff { draft, .. } => vec![(draft.decision.commit, Predicate::Override(draft.body))],
            Self::Lift { withdrawals, by, .. } => {
                let lift =
                    |withdrawn: &Withdrawn| Lift { format: FORMAT, withdrawal: withdrawn.record, by: by.clone() };
                withdrawals.iter().map(|withdrawn| (withdrawn.on, Predicate::Lift(lift(withdrawn)))).collect()
            }
        }
    }
}
