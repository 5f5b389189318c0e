//! Approvals and overrides, and the override that lifts a withdrawal.

use super::environment::ProcessContext;
use super::failure::{ActionResult, Attempt};
use super::ledger::{Reach, Written, enter_due};
use super::review::{self, Depth, SignOffReview};
use super::sign_off_entry::{self, Purpose};
use super::signing;
use super::view::{Focus, View, assess_as_it_stands, target_for};
use crate::digest::Digest;
use crate::error::{Error, Result};
use crate::ledger::Withdrawn;
use crate::record::public_key::Fingerprint;
use crate::record::signers::Role;
use crate::record::statement::{FORMAT_2, Lift, Predicate, SignOff};
use crate::release::{self, Approvers, Assessment, History, Obstacle, ProposedTerms, Signable, Signing, Target};
use crate::repo::{Author, Id, Repo};

/// The fewest digits that `--decision` takes. Fewer could match by chance.
const SHORTEST_ID: usize = 8;

/// An approval or an override to sign, as `role` says.
pub struct Request {
    pub role: Role,
    pub signing: signing::Request,
    /// The environment that it is for.
    pub to: Option<String>,
    /// The signer that a delegate's key signs for.
    pub on_behalf_of: Option<String>,
    /// The start of the id of the decision or withdrawal that the signer has read.
    pub expected: Option<String>,
}

/// What a signature would be about.
pub enum Matter {
    SignOff(Signable),
    Withdrawals(Vec<Withdrawn>),
    Entry(Purpose, Signable),
}

/// What is shown before anything is signed.
pub struct Shown {
    pub matter: Matter,
    pub assessment: Assessment,
    pub review: Option<SignOffReview>,
    pub authors: Vec<Author>,
    /// The edits to the criteria and the signers since the predecessor, a line each.
    pub edits: Vec<String>,
    /// `None` unless the signature would change the terms.
    pub terms: Option<ChangeOfTerms>,
}

/// What an approval does to the terms.
pub struct ChangeOfTerms {
    pub lines: Vec<String>,
    /// Every approver would be needed for the next change, so one lost key would be too many.
    pub leaves_no_spare: bool,
}

/// Who is about to sign, and why.
pub struct Intent {
    pub signer: String,
    pub reason: String,
}

/// What was signed.
pub struct SignOffResult {
    /// One sign-off, or a lift for each withdrawal.
    pub records: Vec<Digest>,
    pub written: Vec<Written>,
    pub terms_lack: Option<TermsLack>,
    /// The commit's assessment with the new records. `None` if no decision was signed off.
    pub assessment: Option<Assessment>,
    /// What a deployment or a later build still lacks.
    pub still_lacks: Option<(Target, Obstacle)>,
}

/// How many approvals a change of the terms still lacks, and who can give them.
pub struct TermsLack {
    pub approvals: usize,
    pub ask: Approvers,
    pub target: Target,
}

/// Gives what `sign_off` would show before it signs. It needs no key and no reason.
pub fn dry_run(environment: &ProcessContext, request: &Request) -> ActionResult<Shown> {
    let repo = environment.repo()?;
    let (view, commit) = open(&repo, request)?;
    what_to_show(&repo, &view.history()?, commit, request, Depth::Explained)
}

/// Signs an approval or an override, and stores it in this clone. Nothing is signed if `confirm` fails.
pub fn sign_off(
    environment: &ProcessContext,
    request: &Request,
    confirm: impl FnOnce(&Shown, &Intent) -> Result<()>,
) -> ActionResult<SignOffResult> {
    let repo = environment.repo()?;
    request.signing.check_reason()?;
    let (mut view, commit) = open(&repo, request)?;
    let history = view.history()?;
    let key = environment.required_key(request.signing.key.as_deref(), &repo, &history)?;
    let shown = what_to_show(&repo, &history, commit, request, Depth::Brief)?;
    let signing = Signing {
        key: &key.public.fingerprint,
        on_behalf_of: request.on_behalf_of.as_deref(),
        reason: &request.signing.reason,
        now: environment.now,
    };
    let drafts = draft(&history, &shown.matter, &signing)?
        .map_err(|obstacle| Attempt::SignOff(request.role).refused(Some(&shown.assessment.target), obstacle))?;
    confirm(&shown, &Intent { signer: drafts.signer, reason: signing.reason.trim().to_owned() })?;

    if let (Matter::Entry(purpose, signable), Some(says)) = (&shown.matter, drafts.for_entry) {
        let records = vec![sign_off_entry::write(&view, &history, purpose, signable, says, &key)?];
        view.refresh()?;
        let history = view.history()?;
        let assessment = assess_as_it_stands(&history, shown.assessment.target)?;
        let still_lacks = sign_off_entry::still_lacking(&history, &assessment, purpose)?
            .map(|obstacle| (assessment.target, obstacle));
        return Ok(SignOffResult { records, written: Vec::new(), terms_lack: None, assessment: None, still_lacks });
    }
    // Tags that have no entry go in first, while the keys that they rest on still count.
    let mut written = enter_due(&view, &history, Some(&key))?;
    let mut records = Vec::new();
    for Draft { on, also_on, predicate } in drafts.records {
        records.push(view.records.append(on, also_on, predicate, &key)?);
    }
    let agreed_before = history.state.agreed;
    view.refresh()?;
    let history = view.history()?;
    written.extend(enter_due(&view, &history, Some(&key))?);

    let mut done = SignOffResult { records, written, terms_lack: None, assessment: None, still_lacks: None };
    if let Matter::SignOff(Signable { proposed, commit, decision, .. }) = &shown.matter {
        if !proposed.is_empty() && history.state.agreed == agreed_before {
            done.terms_lack = Some(TermsLack {
                approvals: history.approvals_lacking(*commit, proposed)?,
                ask: history.approvers_of_terms(*commit, proposed)?,
                target: shown.assessment.target.clone(),
            });
        }
        if decision.is_none() {
            return Ok(done);
        }
    }
    done.assessment = Some(assess_as_it_stands(&history, shown.assessment.target)?);
    Ok(done)
}

fn open<'r>(repo: &'r Repo, request: &Request) -> ActionResult<(View<'r>, Id)> {
    let commit = repo.commit(&request.signing.revision)?;
    let reach = if request.to.is_some() { Reach::Everything } else { Reach::WithoutDeployments };
    let view = View::open(repo, &Focus { reach, ..Focus::on(commit, &request.signing.trust) })?;
    view.require_valid_signers(commit)?;
    Ok((view, commit))
}

fn what_to_show(repo: &Repo, history: &History, commit: Id, request: &Request, depth: Depth) -> ActionResult<Shown> {
    let target = target_for(history, &request.signing.revision, commit, &request.signing.project)?;
    let mut assessment = assess_as_it_stands(history, target)?;
    if assessment.target.name().is_some_and(|name| history.state.release(name).is_some()) {
        // A release may have gone out before its files had all their approvals.
        assessment.proposed = history.proposed(commit, &*history.source.settings(commit)?, None)?;
    }
    let matter = find_matter(history, &assessment, request)?
        .map_err(|obstacle| Attempt::SignOff(request.role).refused(Some(&assessment.target), obstacle))?;

    let edits = review::edits(history, &assessment)?;
    let mut shown = Shown { matter, assessment, review: None, authors: Vec::new(), edits, terms: None };
    if let Matter::SignOff(Signable { decision, proposed, .. }) = &shown.matter {
        shown.terms = change_of_terms(history, proposed);
        if let Some(decision) = decision {
            shown.review = review::review(repo, history, &shown.assessment, decision, depth)?;
            shown.authors = review::authors(repo, history, &[&shown.assessment])?.concat();
        }
    }
    Ok(shown)
}

/// What an approval would do to the terms. `None` if nothing is proposed.
fn change_of_terms(history: &History, proposed: &ProposedTerms) -> Option<ChangeOfTerms> {
    let next = proposed.applied_to(history.terms());
    let leaves_no_spare = next.able_approvers() == next.highest_quorums().approvals;
    let mut lines = proposed.every_edit(history.terms());
    let was_listed =
        |key: &Fingerprint| history.state.past.iter().any(|agreed| agreed.terms.signers.find(key).is_some());
    let returns = |key: &&Fingerprint| history.terms().signers.find(key).is_none() && was_listed(key);
    for key in next.signers.ring().keys().filter(returns) {
        lines.push(format!(
            "the key {key} was removed earlier, and this brings it back; if the branch is only behind, merge first"
        ));
    }
    (!proposed.is_empty()).then_some(ChangeOfTerms { lines, leaves_no_spare })
}

/// Works out what the request asks to sign. The inner error is why nothing may be signed.
fn find_matter(history: &History, assessment: &Assessment, request: &Request) -> Result<Result<Matter, Obstacle>> {
    let expected = request.expected.as_deref();
    let is_expected =
        |id: Digest| expected.is_none_or(|start| start.len() >= SHORTEST_ID && id.to_string().starts_with(start));
    if let Some(environment) = &request.to {
        if let Some(id) = assessment.decision.as_ref().map(|decision| decision.id).filter(|&id| !is_expected(id)) {
            return Ok(Err(Obstacle::DecisionChanged(id)));
        }
        let found = sign_off_entry::for_environment(history, assessment, environment, request.role)?;
        return Ok(found.map(|(purpose, signable)| Matter::Entry(purpose, signable)));
    }
    if let Some((purpose, signable)) = sign_off_entry::for_build(history, assessment, request.role, is_expected)? {
        return Ok(Ok(Matter::Entry(purpose, signable)));
    }
    let withdrawals: Vec<_> = assessment.withdrawals().filter(|each| is_expected(each.id)).cloned().collect();
    if request.role == Role::Override && !withdrawals.is_empty() {
        return Ok(Ok(Matter::Withdrawals(withdrawals)));
    }
    let signable = release::signable(history, assessment, request.role)?;
    let decision = match &signable {
        Ok(signable) => signable.decision.as_ref(),
        Err(_) => assessment.decision.as_ref(),
    };
    Ok(match decision.map(|decision| decision.id) {
        Some(id) if !is_expected(id) => Err(Obstacle::DecisionChanged(id)),
        None if expected.is_some() => Err(assessment.first_obstacle()),
        _ => signable.map(Matter::SignOff),
    })
}

/// What is to be signed, and in whose name.
struct Drafts {
    signer: String,
    records: Vec<Draft>,
    /// A sign-off that becomes an entry of the ledger. With it, there are no `records`.
    for_entry: Option<SignOff>,
}

/// One record to sign, and the commits on whose notes it is filed.
struct Draft {
    on: Id,
    also_on: Option<Id>,
    predicate: Predicate,
}

/// Drafts what is to be signed. The inner error is why this key may not sign.
fn draft(history: &History, matter: &Matter, signing: &Signing) -> Result<Result<Drafts, Obstacle>> {
    match matter {
        Matter::SignOff(signable) => Ok(release::draft_sign_off(history, signable, signing).map(|body| {
            let signer = signer_of(&body);
            let also_on = history.root().filter(|_| body.terms.is_some());
            let predicate = if signable.role == Role::Approve { Predicate::Approval } else { Predicate::Override };
            Drafts {
                signer,
                records: vec![Draft { on: signable.commit, also_on, predicate: predicate(body) }],
                for_entry: None,
            }
        })),
        Matter::Entry(_, signable) => {
            let body = release::draft_sign_off(history, signable, signing);
            Ok(body.map(|body| Drafts { signer: signer_of(&body), records: Vec::new(), for_entry: Some(body) }))
        }
        Matter::Withdrawals(_) if signing.on_behalf_of.is_some() => {
            let error = Error::new("the commit was withdrawn, and a delegate cannot lift a withdrawal").refusal();
            Err(error.next("Have a signer with the role `override` run this with their own key."))
        }
        Matter::Withdrawals(withdrawals) => Ok(release::signatory(history, signing, &[Role::Override]).map(|by| {
            let lift = |withdrawn: &Withdrawn| {
                let predicate = Predicate::Lift(Lift { format: FORMAT_2, withdrawal: withdrawn.id, by: by.clone() });
                // A clone may lack the commit that was withdrawn, and have another with its files.
                let (commit, stand_in) = (withdrawn.body.commit, by.signers_of);
                let on = if history.source.has_commit(commit) { commit } else { stand_in };
                Draft { on, also_on: Some(commit), predicate }
            };
            Drafts { signer: by.signer.clone(), records: withdrawals.iter().map(lift).collect(), for_entry: None }
        })),
    }
}

fn signer_of(body: &SignOff) -> String {
    match &body.on_behalf_of {
        Some(person) => format!("{} for {person}", body.signer),
        None => body.signer.clone(),
    }
}
