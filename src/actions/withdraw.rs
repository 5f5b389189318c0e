//! Takes a release, or a commit's right to be one, back.

use super::environment::Environment;
use super::failure::{Attempt, Outcome};
use super::signing::Request;
use super::view::{Focus, View, release_named};
use crate::digest::Digest;
use crate::error::Error;
use crate::record::statement::{FORMAT, Predicate, Withdrawal, WithdrawalScope};
use crate::repo::Id;
use crate::trust::{self, Signing, Target};

/// The withdrawal that was signed. Only this clone has it yet.
pub struct Withdrew {
    pub record: Digest,
    pub commit: Id,
    pub signer: String,
    /// Every release tag that it takes back. A withdrawal is about a commit, whatever its names.
    pub tags: Vec<String>,
}

/// It covers the stated project, else that of the tag that is named, else every project.
pub fn withdraw(environment: &Environment, request: &Request) -> Outcome<Withdrew> {
    let repo = environment.repo()?;
    let key = request.load_key(environment, &repo)?;
    let commit = repo.commit(&request.revision)?;
    // The commit may be on a line with no signers, so trust is looked for from where the user stands.
    let head = Focus::from_head(&repo, &request.trust);
    let view = View::open(&repo, &Focus { others: &[commit], subject: head.subject.or(Some(commit)), ..head })?;
    let history = view.history()?;
    let entry = trust::settle(&history, commit)?;
    let scope = match (&request.project, release_named(&history, &request.revision, commit)) {
        (Some(name), _) if !entry.settings.describes(&request.project) => {
            let error = Error::new(format!("{} has no project {name}", request.revision));
            return Err(error.next("Correct the name, or leave out --project.").into());
        }
        (Some(_), _) => WithdrawalScope::Project(request.project.clone()),
        (None, Some(release)) => WithdrawalScope::Project(release.project),
        (None, None) => WithdrawalScope::EveryProject,
    };
    let signing =
        Signing { key: &key.public.fingerprint, on_behalf_of: None, reason: &request.reason, now: environment.now };
    let target = Target::commit(commit, request.project.clone());
    let by = trust::draft_withdrawal(&history, &signing)
        .map_err(|obstacle| Attempt::Withdraw(request.revision.clone()).refused(Some(&target), obstacle))?;
    let covered = entry.releases.iter().filter(|release| scope.covers(&release.project));
    let tags = covered.map(|release| release.tag.name.clone()).collect();
    let signer = by.signer.clone();
    let record = view.records.append(commit, Predicate::Withdrawal(Withdrawal { format: FORMAT, scope, by }), &key)?;
    Ok(Withdrew { record, commit, signer, tags })
}
