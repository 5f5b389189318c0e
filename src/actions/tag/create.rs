//! Makes a release tag, and enters it in the ledger if there is a key.

use std::path::PathBuf;
use std::sync::Arc;

use super::message::message;
use super::version::wrong_version;
use crate::actions::environment::ProcessContext;
use crate::actions::failure::{ActionResult, Attempt, retrying};
use crate::actions::ledger::write_entry;
use crate::actions::view::{Focus, View};
use crate::digest::Digest;
use crate::error::{Error, ErrorKind, Result};
use crate::record::entry::Entry;
use crate::record::key::KeySource;
use crate::release::{Decision, History, NextVersion, Obstacle, Tag, TagClass, TagPins, Target, assess};
use crate::repo::Id;

/// The tag to make. `key` and `trust` are the values of those flags.
pub struct Request {
    pub name: String,
    pub revision: String,
    /// Release notes, or nothing.
    pub notes: String,
    pub key: Option<PathBuf>,
    pub trust: Vec<String>,
}

/// The tag that was made, and the decision that it rests on.
pub struct Tagged {
    /// The commit that was tagged: the decision's, or a version bump of it.
    pub commit: Id,
    pub decision: Arc<Decision>,
    pub entry: EntryStatus,
}

/// Whether the release was entered, and if not, why.
pub enum EntryStatus {
    Signed(Digest),
    /// It is a pre-release, or the ledger has it already.
    Needless,
    NoKey,
    /// The key was found in one of the usual places, where it may be meant for another job.
    UnusableKey(Error),
}

/// Tags the commit in this clone, if it is releasable and the version fits. It pushes nothing.
pub fn create(environment: &ProcessContext, request: &Request) -> ActionResult<Tagged> {
    retrying(|| create_once(environment, request))
}

fn create_once(environment: &ProcessContext, request: &Request) -> ActionResult<Tagged> {
    let (repo, name) = (environment.repo()?, &request.name);
    repo.check_new_tag_name(name)?;
    let commit = repo.commit(&request.revision)?;
    let view = View::open(&repo, &Focus::on(commit, &request.trust))?;
    view.require_valid_signers(commit)?;
    let history = view.history()?;

    let attempt = Attempt::Tag(name.clone());
    let target = target_of_tag(&history, name, commit)?
        .map_err(|obstacle| attempt.refused(Some(&Target::commit(commit, None)), obstacle))?;
    let assessment = assess(&history, target)?;
    let Some(decision) = assessment.proof().cloned() else {
        return Err(attempt.refused(Some(&assessment.target), assessment.first_obstacle()));
    };
    if let Some(obstacle) = wrong_version(&repo, &history, &assessment)? {
        return Err(attempt.refused(Some(&assessment.target), obstacle));
    }

    // The tag is made before its entry is stored. A crash between the two leaves a tag with no entry, which verifies.
    let make_tag = |release: Option<Digest>| {
        let pins = TagPins { release, ..assessment.pins() };
        repo.create_tag(name, commit, &message(name, &request.notes, &decision, commit, &pins))
    };
    let entry = match (&assessment.draft, environment.key_source(request.key.as_deref(), &repo)) {
        (None, _) => EntryStatus::Needless,
        (Some(_), Err(error)) => EntryStatus::UnusableKey(error),
        (Some(_), Ok(None)) => EntryStatus::NoKey,
        (Some(draft), Ok(Some(source))) => tag_and_enter(&view, &history, draft, &source, make_tag)?,
    };
    if !matches!(entry, EntryStatus::Signed(_)) {
        make_tag(assessment.entered.map(|entered| entered.id))?;
    }
    Ok(Tagged { commit, decision, entry })
}

/// What must be releasable for this tag to be made. The inner error is why no project may have a tag of this name.
fn target_of_tag(history: &History, name: &str, commit: Id) -> Result<Result<Target, Obstacle>> {
    // A tag that is made here never floats.
    let tag = Arc::new(Tag { has_own_pins: true, ..Tag::new(name, commit, "") });
    Ok(match history.classify(&tag)? {
        Some(classed) if classed.class == TagClass::PreRelease => {
            Ok(Target { next: NextVersion::Named(name.to_owned()), ..Target::commit(commit, classed.project) })
        }
        Some(classed) => Ok(Target::tag(tag, classed.project)),
        None if history.root().is_none() => Err(Obstacle::NoSigners),
        None => Err(history.name_mismatch()),
    })
}

/// Signs the entry, makes the tag, and stores the entry. If the key cannot sign, it makes no tag, and that is an
/// error only for a key that `--key` gave.
fn tag_and_enter(
    view: &View,
    history: &History,
    draft: &Entry,
    source: &KeySource,
    make_tag: impl Fn(Option<Digest>) -> Result<()>,
) -> Result<EntryStatus> {
    let mut is_signed = false;
    let signing = source.load().and_then(|key| {
        let written = write_entry(view, history, draft, &key, || {
            is_signed = true;
            make_tag(Some(draft.id))
        })?;
        written.map(drop).ok_or_else(|| {
            Error::new(format!("the key {} is not one of the current signers", key.public.fingerprint))
                .next("Use a key that has any role, or none at all.")
        })
    });
    match signing {
        Ok(()) => Ok(EntryStatus::Signed(draft.id)),
        // The tag may be there, so there is no second try.
        Err(error) if is_signed && error.kind == ErrorKind::Transient => Err(error.of_kind(ErrorKind::CouldNotTell)),
        Err(error) if is_signed || matches!(source, KeySource::Flag(_)) => Err(error),
        Err(error) => Ok(EntryStatus::UnusableKey(error)),
    }
}
