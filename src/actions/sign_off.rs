//! Approvals and overrides, and the override that lifts a withdrawal.

use super::environment::Environment;
use super::failure::{Attempt, Outcome};
use super::review::{self, Depth, Review};
use super::signing;
use super::view::{Focus, View, project_for};
use crate::digest::Digest;
use crate::error::{Error, Result};
use crate::record::signers::Role;
use crate::record::statement::{FORMAT, Lift, Predicate};
use crate::repo::{Author, Id, Repo};
use crate::trust::{self, Assessment, History, Obstacle, Signable, Signing, Target, Withdrawn, as_it_stands};

/// Fewer could match by chance.
const SHORTEST_ID: usize = 8;

/// An approval or an override to sign, as `role` says.
pub struct Request {
    pub role: Role,
    pub signing: signing::Request,
    /// The signer that a delegate's key signs for.
    pub on_behalf_of: Option<String>,
    /// The start of the id of the decision or withdrawal that the signer has read.
    pub expected: Option<String>,
}

/// What a signature would be about.
pub enum Matter {
    Decision(Signable),
    Withdrawals(Vec<Withdrawn>),
}

/// What is shown before anything is signed.
pub struct Shown {
    pub matter: Matter,
    pub assessment: Assessment,
    pub review: Option<Review>,
    pub authors: Vec<Author>,
}

/// Who is about to sign, and why.
pub struct Intent {
    pub signer: String,
    pub reason: String,
}

/// The ids of the new records: one sign-off, or a lift for each withdrawal.
pub struct SignedOff {
    pub records: Vec<Digest>,
    /// The commit's, with the new records.
    pub assessment: Assessment,
}

/// It needs no key and no reason.
pub fn dry_run(environment: &Environment, request: &Request) -> Outcome<Shown> {
    let repo = environment.repo()?;
    let (view, commit) = open(&repo, request)?;
    look(&repo, &view.history()?, commit, request, Depth::Explained)
}

/// Nothing is signed if `confirm` fails.
pub fn sign_off(
    environment: &Environment,
    request: &Request,
    confirm: impl FnOnce(&Shown, &Intent) -> Result<()>,
) -> Outcome<SignedOff> {
    let repo = environment.repo()?;
    let key = request.signing.load_key(environment, &repo)?;
    let (view, commit) = open(&repo, request)?;
    let history = view.history()?;
    let shown = look(&repo, &history, commit, request, Depth::Brief)?;
    let signing = Signing {
        key: &key.public.fingerprint,
        on_behalf_of: request.on_behalf_of.as_deref(),
        reason: &request.signing.reason,
        now: environment.now,
    };
    let drafts = draft(&history, &shown.matter, &signing)?
        .map_err(|obstacle| Attempt::SignOff(request.role).refused(Some(&shown.assessment.target), obstacle))?;
    confirm(&shown, &Intent { signer: drafts.signer, reason: signing.reason.trim().to_owned() })?;

    let mut records = Vec::new();
    for (on, predicate) in drafts.records {
        records.push(view.records.append(on, predicate, &key)?);
        history.forget(on);
    }
    let target = Target::commit(commit, shown.assessment.target.project);
    Ok(SignedOff { records, assessment: as_it_stands(&history, &target)? })
}

fn open<'r>(repo: &'r Repo, request: &Request) -> Result<(View<'r>, Id)> {
    let commit = repo.commit(&request.signing.revision)?;
    let view = View::open(repo, &Focus::on(commit, &request.signing.trust))?;
    view.require_valid_signers(commit)?;
    Ok((view, commit))
}

fn look(repo: &Repo, history: &History, commit: Id, request: &Request, depth: Depth) -> Outcome<Shown> {
    let project = project_for(history, &request.signing.revision, commit, &request.signing.project)?;
    let assessment = as_it_stands(history, &Target::commit(commit, project))?;
    let matter = matter(history, &assessment, request)?
        .map_err(|obstacle| Attempt::SignOff(request.role).refused(Some(&assessment.target), obstacle))?;
    let mut shown = Shown { matter, assessment, review: None, authors: Vec::new() };
    if let Matter::Decision(Signable { decision, .. }) = &shown.matter {
        shown.review = review::review(repo, history, decision, depth)?;
        shown.authors = review::authors(repo, history, &[decision])?.concat();
    }
    Ok(shown)
}

/// The inner error is why nothing may be signed.
fn matter(history: &History, assessment: &Assessment, request: &Request) -> Result<Result<Matter, Obstacle>> {
    let expected = request.expected.as_deref();
    let is_expected =
        |id: Digest| expected.is_none_or(|start| start.len() >= SHORTEST_ID && id.to_string().starts_with(start));
    let withdrawals: Vec<_> = assessment.withdrawals().filter(|each| is_expected(each.record)).cloned().collect();
    if request.role == Role::Override && !withdrawals.is_empty() {
        return Ok(Ok(Matter::Withdrawals(withdrawals)));
    }
    let is_unfetched = |obstacle: &&Obstacle| matches!(obstacle, Obstacle::EarlierRecordsMissing { .. });
    if let Some(obstacle) = assessment.obstacles().iter().find(is_unfetched) {
        return Ok(Err(obstacle.clone()));
    }
    let project = &assessment.target.project;
    let latest = assessment.entry.deciding(project).latest(project).map(|latest| latest.id);
    Ok(match (trust::signable(history, assessment, request.role)?, latest) {
        (Ok(signable), _) if is_expected(signable.decision.id) => Ok(Matter::Decision(signable)),
        (Ok(signable), _) => Err(Obstacle::DecisionChanged(signable.decision.id)),
        (Err(_), Some(latest)) if !is_expected(latest) => Err(Obstacle::DecisionChanged(latest)),
        (Err(obstacle), _) => Err(obstacle),
    })
}

struct Drafts {
    signer: String,
    /// Each with the commit that it goes on. For a bump, that is the commit before it.
    records: Vec<(Id, Predicate)>,
}

/// The inner error is why this key may not sign.
fn draft(history: &History, matter: &Matter, signing: &Signing) -> Result<Result<Drafts, Obstacle>> {
    match matter {
        Matter::Decision(signable) => Ok(trust::draft_sign_off(history, signable, signing)?.map(|body| {
            let signer = match &body.on_behalf_of {
                Some(person) => format!("{} for {person}", body.signer),
                None => body.signer.clone(),
            };
            let predicate = if signable.role == Role::Approve { Predicate::Approval } else { Predicate::Override };
            Drafts { signer, records: vec![(signable.decision.commit, predicate(body))] }
        })),
        Matter::Withdrawals(_) if signing.on_behalf_of.is_some() => {
            let error = Error::new("the commit was withdrawn, and a delegate cannot lift a withdrawal").refusal();
            Err(error.next("Have a signer with the role `override` run this with their own key."))
        }
        Matter::Withdrawals(withdrawals) => Ok(trust::draft_lift(history, signing).map(|by| {
            let lift = |withdrawn: &Withdrawn| Lift { format: FORMAT, withdrawal: withdrawn.record, by: by.clone() };
            let records = withdrawals.iter().map(|withdrawn| (withdrawn.on, Predicate::Lift(lift(withdrawn))));
            Drafts { signer: by.signer.clone(), records: records.collect() }
        })),
    }
}
