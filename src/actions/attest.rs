//! Signs a verification summary, for tools that know SLSA and not our records.

use std::path::PathBuf;

use super::audit::{require_history_for, target_for_named_tag};
use super::environment::ProcessContext;
use super::failure::{ActionResult, Attempt};
use super::view::{Focus, View, assess_as_it_stands};
use crate::error::Error;
use crate::gates::Verdict;
use crate::record::verification_summary::PassedSummary;
use crate::record::{envelope, store};
use crate::release::{self, Decision, ProjectName, Target};

/// The commit to attest, and the URIs that the summary gives the release and the verifier.
pub struct Request {
    pub revision: String,
    pub project: ProjectName,
    pub trust: Vec<String>,
    pub key: Option<PathBuf>,
    pub resource: String,
    pub verifier: String,
}

/// The envelope, on one line, and what it is about.
pub struct Attested {
    pub envelope: String,
    pub target: Target,
}

/// Signs a summary for the tag that is named. For a commit, the summary is about a verified release on it, or else
/// about the commit as the next highest release.
pub fn attest(environment: &ProcessContext, request: &Request) -> ActionResult<Attested> {
    let repo = environment.repo()?;
    let commit = repo.commit(&request.revision)?;
    let view = View::open(&repo, &Focus { may_be_shallow: true, ..Focus::on(commit, &request.trust) })?;
    view.require_valid_signers(commit)?;
    let history = view.history()?;
    let target = target_for_named_tag(&history, &request.revision, commit, &request.project)?.above_all();
    require_history_for(&repo, &history, &target)?;
    let assessment = assess_as_it_stands(&history, target)?;
    let Some(decision) = assessment.proof() else {
        return Err(Attempt::Attest.refused(Some(&assessment.target), assessment.first_obstacle()));
    };
    let key = environment.required_key(request.key.as_deref(), &repo, &history)?;
    if key.public.is_security_key() {
        let error = Error::new("no SLSA tool can check the signature of a FIDO key");
        return Err(error.next("Sign the summary with an Ed25519, ECDSA or RSA key.").into());
    }

    let sign_offs = decision.sign_offs.iter().map(|sign_off| sign_off.record.id);
    let summary = PassedSummary {
        subjects: [store::subject(&repo, commit)?].into_iter().chain(assessment.artifacts.clone()).collect(),
        verifier: &request.verifier,
        resource: &request.resource,
        criteria: &decision.body.criteria,
        records: [decision.id].into_iter().chain(sign_offs).collect(),
        levels: levels(decision),
        time: environment.now,
    };
    let sealed = envelope::seal(&summary.to_statement(), &key)?;
    Ok(Attested { envelope: String::from_utf8_lossy(&sealed.line).into_owned(), target: assessment.target })
}

/// The SLSA levels that the decision earns. A consumer can demand a level, but cannot rule one out, so each level
/// says something good.
fn levels(decision: &Decision) -> Vec<&'static str> {
    let is_overridden = matches!(decision.outcome(), release::DecisionOutcome::Overridden(_));
    let levels = [
        ("RELEASE_GATE_RELEASABLE", true),
        ("RELEASE_GATE_NO_OVERRIDE", !is_overridden),
        ("RELEASE_GATE_GO", decision.body.verdict == Verdict::Go && !is_overridden),
        ("RELEASE_GATE_APPROVED", decision.is_approved()),
    ];
    levels.into_iter().filter(|(_, holds)| *holds).map(|(level, _)| level).collect()
}
