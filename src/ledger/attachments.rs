//! Builds that were made after their release was entered.

use super::admit::{entered_sign_off, is_signed_off, require, signer_of};
use super::fault::Fault;
use super::state::State;
use crate::digest::Digest;
use crate::gates::Verdict;
use crate::record::entry::Entry;
use crate::record::events::{EnteredSignOff, NewAttachment};
use crate::record::quorum::Quorums;
use crate::record::sign_offs::CountedSignOff;
use crate::record::signers::Role;

/// Builds that were added to a release after its entry, with the sign-offs that they have so far.
#[derive(Clone)]
pub struct Attachment {
    pub id: Digest,
    pub body: NewAttachment,
    pub signer: String,
    /// The release's verdict, if that took sign-offs. They covered its artifacts, so these take them too.
    pub signed_off_as: Option<Verdict>,
    pub quorums: Quorums,
    pub sign_offs: Vec<CountedSignOff>,
}

impl Attachment {
    /// Whether its artifacts count as the release's.
    pub fn is_bound(&self) -> bool {
        self.signed_off_as.is_none_or(|verdict| is_signed_off(verdict, &self.sign_offs, self.quorums))
    }
}

pub(super) fn admit_attachment(state: &State, entry: &Entry, new: &NewAttachment) -> Result<Attachment, Fault> {
    let signer = signer_of(state, entry, Role::Decide)?;
    let release = state.release(&new.release).ok_or(Fault::NothingToAnswer)?;
    require(release.commit == new.commit, Fault::NothingToAnswer)?;
    // Rule 5. Stops CI's key from adding a build of its own to a release that people answered for.
    let signed_off_as = release.signed_off_as;
    let quorums = state.terms.quorums(&release.project);
    Ok(Attachment { id: entry.id, body: new.clone(), signer, signed_off_as, quorums, sign_offs: Vec::new() })
}

pub(super) fn admit_sign_off(state: &State, entry: &Entry, new: &EnteredSignOff<Digest>) -> Result<Attachment, Fault> {
    let mut attachment = state.attachments.iter().find(|each| each.id == new.of).ok_or(Fault::NothingToAnswer)?.clone();
    // Rule 1. A quorum that was complete stands. Until then, a removed key's part in it goes.
    if !attachment.is_bound() {
        attachment.sign_offs = state.terms.still_counting(&attachment.sign_offs);
    }
    attachment.sign_offs.push(entered_sign_off(state, entry, new)?);
    Ok(attachment)
}
