//! The sign-offs that are entries of their own: for an environment, and for a build that was attached.

use super::failure::{ActionResult, Attempt};
use super::ledger::write_entry;
use super::view::View;
use crate::digest::Digest;
use crate::environments::Freeze;
use crate::environments::UnmetRule;
use crate::error::{Error, Result};
use crate::ledger::Attachment;
use crate::record::entry::{Entry, Event};
use crate::record::events::{Destination, EnteredSignOff};
use crate::record::key::Key;
use crate::record::note::Note;
use crate::record::signers::Role;
use crate::record::statement::SignOff;
use crate::release::{Assessment, History, Obstacle, Signable, role_for};

/// What such a sign-off is for.
pub enum Purpose {
    /// A deployment, with what it still lacks to enter that environment.
    Deployment(Destination, Vec<UnmetRule>),
    Build(Box<Attachment>),
}

/// What a sign-off for the environment named `typed` would be about. The inner error is why nothing may be signed.
pub(super) fn for_environment(
    history: &History,
    assessment: &Assessment,
    typed: &str,
    role: Role,
) -> Result<Result<(Purpose, Signable), Obstacle>> {
    let to = match history.place(&assessment.target.project, typed) {
        Ok(place) => Destination { place, commit: assessment.target.commit },
        Err(obstacle) => return Ok(Err(obstacle)),
    };
    let lacks = history.lacks_for(assessment, &to)?;
    let hindrance = history.environment_obstacle(assessment, &to)?.filter(|_| lacks.contains(&UnmetRule::NotARelease));
    if let Some(obstacle) = hindrance.or(history.obstacle_to_deploying(assessment, &to)) {
        return Ok(Err(obstacle));
    }
    // An override with nothing to override would lie in wait, and excuse something that its signer never saw.
    if role == Role::Override && !lacks.iter().any(UnmetRule::can_be_overridden) {
        let error = Error::new(format!("no freeze and no missing step keeps it out of {}", to.place.environment));
        return Err(error
            .refusal()
            .next("`release-gate deploy --dry-run` fetches the ledger, and says what it lacks."));
    }
    let signable =
        history.signable_beside(assessment, role, &history.sign_offs_for(&to, &history.bars_for(assessment)?))?;
    Ok(Ok((Purpose::Deployment(to, lacks), signable)))
}

/// The newest of the release's builds that waits for this role, and whose id `is_expected`.
pub(super) fn for_build(
    history: &History,
    assessment: &Assessment,
    role: Role,
    is_expected: impl Fn(Digest) -> bool,
) -> Result<Option<(Purpose, Signable)>> {
    let waits = |each: &&Attachment| !each.is_bound() && is_expected(each.id) && role >= role_for(each);
    let Some(attachment) = assessment.attachments.iter().rfind(waits).filter(|_| assessment.is_releasable()) else {
        return Ok(None);
    };
    let signable = history.signable_beside(assessment, role, &attachment.sign_offs)?;
    Ok(Some((Purpose::Build(Box::new(attachment.clone())), signable)))
}

/// Signs the sign-off as an entry, puts it on this clone's ledger, and gives its id.
pub(super) fn write(
    view: &View,
    history: &History,
    purpose: &Purpose,
    signable: &Signable,
    says: SignOff,
    key: &Key,
) -> ActionResult<Digest> {
    let (role, commit) = (signable.role, signable.commit);
    let sha256 = history.source.about(commit)?.sha256;
    let event = match purpose {
        Purpose::Deployment(to, _) => {
            let open_gates = history.state.freezes_on(Some(&to.place.environment), history.now).map(Freeze::gate_id);
            let says = SignOff { open_gates: open_gates.collect(), ..says };
            Event::DeploySignOff(EnteredSignOff { of: to.place.clone(), role, commit, sha256, says })
        }
        Purpose::Build(attachment) => {
            Event::AttachSignOff(EnteredSignOff { of: attachment.id, role, commit, sha256, says })
        }
    };
    let entry = Entry::draft(history.state.start(), event, Note::default(), Vec::new());
    let lacks_role = || Attempt::SignOff(role).refused(None, history.lacks_role(&key.public.fingerprint, &[role]));
    write_entry(view, history, &entry, key, || Ok(()))?.ok_or_else(lacks_role)?;
    Ok(entry.id)
}

/// What the deployment or the build still lacks, now that the sign-off is written.
pub(super) fn still_lacking(history: &History, assessment: &Assessment, purpose: &Purpose) -> Result<Option<Obstacle>> {
    match purpose {
        Purpose::Deployment(to, _) => history.environment_obstacle(assessment, to),
        Purpose::Build(attachment) => {
            Ok(attachment.body.artifacts.iter().find_map(|each| history.artifact_obstacle(assessment, each, false)))
        }
    }
}
