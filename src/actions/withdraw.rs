//! Takes a release, or a commit's right to be one, back.

use super::deployed::{PlaceStatus, standings};
use super::environment::ProcessContext;
use super::failure::{ActionResult, Attempt};
use super::ledger::{Reach, write_entry};
use super::signing::Request;
use super::view::{Focus, View, classed_named};
use crate::digest::Digest;
use crate::error::{Error, Result};
use crate::record::entry::{Entry, Event, WithdrawalEvent};
use crate::record::events::Place;
use crate::record::note::Note;
use crate::record::signers::Role;
use crate::record::statement::{self, FORMAT_2, Predicate, Statement, WithdrawalScope};
use crate::record::{envelope, store};
use crate::release::{self, History, Obstacle, Signing, TagClass, Target, trees_of};
use crate::repo::Id;

/// The withdrawal that was signed. It stays in this clone until `sync`.
pub struct Withdrew {
    pub record: Digest,
    pub commit: Id,
    pub signer: String,
    /// Every release that it takes back.
    pub tags: Vec<String>,
    pub is_name_only: bool,
    pub running_in: Vec<Place>,
}

/// The names and the code that a withdrawal takes back.
struct TakenBack {
    scope: WithdrawalScope,
    commit: Id,
    names: Vec<String>,
    /// The commits whose trees must not ship.
    commits: Vec<Id>,
}

/// Signs a withdrawal. It covers the stated project, else that of the tag that is named, else every project. With
/// `is_name_only`, the same code can take another name.
pub fn withdraw(environment: &ProcessContext, request: &Request, is_name_only: bool) -> ActionResult<Withdrew> {
    let repo = environment.repo()?;
    request.check_reason()?;
    let resolved = repo.commit(&request.revision);
    // The commit may be on a line with no signers, so trust is looked for from where the user stands.
    let head = Focus::from_head(&repo, &request.trust);
    let named = Vec::from_iter(resolved.clone());
    let subject = head.subject.or(named.first().copied());
    let mut view = View::open(&repo, &Focus { others: &named, subject, reach: Reach::Everything, ..head })?;
    let history = view.history()?;
    let key = environment.required_key(request.key.as_deref(), &repo, &history)?;
    let mut taken_back = match history.state.release(&request.revision) {
        // Its tag may be gone, or have been moved.
        Some(release) => TakenBack {
            scope: WithdrawalScope::Project(release.project.clone()),
            commit: release.commit,
            names: vec![release.name.clone()],
            commits: vec![release.commit, release.decided],
        },
        None => of_commit(&history, request, resolved?)?,
    };
    if let Some(stated) = &request.project
        && taken_back.scope != WithdrawalScope::Project(request.project.clone())
    {
        return Err(Attempt::Ask.refused(None, Obstacle::OtherProject { stated: stated.clone() }));
    }
    match (is_name_only, taken_back.names.is_empty()) {
        (true, true) => return Err(Error::new("--name-only takes the name of a release tag").next("Name one.").into()),
        (true, false) => taken_back.commits.clear(),
        (false, _) => add_other_names(&history, &mut taken_back)?,
    }

    let TakenBack { scope, commit, names, commits } = taken_back;
    let signing =
        Signing { key: &key.public.fingerprint, on_behalf_of: None, reason: &request.reason, now: environment.now };
    let refused = |obstacle| {
        Attempt::Withdraw(request.revision.clone())
            .refused(Some(&Target::commit(commit, request.project.clone())), obstacle)
    };
    let by = release::signatory(&history, &signing, &Role::WITHDRAWING).map_err(refused)?;
    // Version 0.2.0 looks for it in the note, and would take a name for the whole commit.
    let mut in_note = None;
    if !is_name_only && repo.has_commit(commit) {
        let predicate =
            Predicate::Withdrawal(statement::Withdrawal { format: FORMAT_2, scope: scope.clone(), by: by.clone() });
        in_note = Some(envelope::seal(&Statement::new(store::subject(&repo, commit)?, predicate), &key)?);
    }
    let record = in_note.as_ref().map(|sealed| sealed.id);
    let trees = trees_of(history.source, &commits)?;
    let (signer, time, reason) = (by.signer.clone(), by.time, by.reason);
    let withdrawal =
        WithdrawalEvent { scope: scope.clone(), names: names.clone(), trees, commit, record, signer, time, reason };
    let entry = Entry::draft(history.state.start(), Event::Withdraw(withdrawal), Note::default(), Vec::new());
    let store_note = || in_note.iter().try_for_each(|sealed| store::append(&repo, commit, &sealed.line));
    write_entry(&view, &history, &entry, &key, store_note)?
        .ok_or_else(|| refused(history.lacks_role(signing.key, &Role::WITHDRAWING)))?;

    let mut tags = names;
    let trees = trees_of(history.source, &commits)?;
    for release in history.state.releases.iter().filter(|release| scope.covers(&release.project)) {
        let has_that_code =
            trees_of(history.source, &[release.commit, release.decided])?.iter().any(|tree| trees.contains(tree));
        if has_that_code && !tags.contains(&release.name) {
            tags.push(release.name.clone());
        }
    }
    view.refresh()?;
    let history = view.history()?;
    let mut standings =
        standings(&history, history.terms().places().filter(|place| scope.covers(&place.project)), None);
    standings.retain(PlaceStatus::has_withdrawn_code);
    let running_in = standings.into_iter().map(|standing| standing.place).collect();
    Ok(Withdrew { record: record.unwrap_or(entry.id), commit, signer: by.signer, tags, is_name_only, running_in })
}

/// What is taken back where the request names a commit, or a tag that has no entry.
fn of_commit(history: &History, request: &Request, commit: Id) -> Result<TakenBack> {
    let named = classed_named(history, &request.revision, commit)?;
    let scope = match (&named, &request.project) {
        (Some(named), _) => WithdrawalScope::Project(named.project.clone()),
        (None, Some(name)) if !history.source.settings(commit)?.describes(&request.project) => {
            let error = Error::new(format!("{} has no project {name}", request.revision));
            return Err(error.next("Correct the name, or leave out --project."));
        }
        (None, Some(_)) => WithdrawalScope::Project(request.project.clone()),
        (None, None) => WithdrawalScope::EveryProject,
    };
    let mut commits = vec![commit];
    for project in history.terms().projects.keys().filter(|project| scope.covers(project)) {
        // A false bump is no reason to withdraw its parent.
        let found = release::status(history, commit, project, release::NextVersion::Guessed)?;
        commits.extend(found.inherited.map(|inherited| inherited.from));
    }
    let is_release =
        |named: &release::ClassifiedTag| matches!(named.class, TagClass::Release | TagClass::BeforeAdoption);
    let names = Vec::from_iter(named.filter(is_release).map(|named| named.tag.name.clone()));
    Ok(TakenBack { scope, commit, names, commits })
}

/// Adds the commit's other release tags, because a withdrawal of code is about the commit, whatever its names.
fn add_other_names(history: &History, taken_back: &mut TakenBack) -> Result<()> {
    for other in history.releases_on(taken_back.commit)? {
        if taken_back.scope.covers(&other.project) && !taken_back.names.contains(&other.tag.name) {
            taken_back.names.push(other.tag.name.clone());
        }
    }
    Ok(())
}
