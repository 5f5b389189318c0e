//! Which builds are a release's own.

use super::assessment::Assessment;
use super::history::History;
use super::obstacle::{Approvers, Obstacle};
use crate::error::Result;
use crate::gates::Verdict;
use crate::ledger::{Attachment, Release};
use crate::record::signers::{Role, SignerId};
use crate::record::statement::Subject;

impl History<'_> {
    /// Adds the builds that were attached after the release's entry. One counts only once it has its sign-offs.
    pub(super) fn add_attachments(&self, release: &Release, found: &mut Assessment) -> Result<()> {
        for attachment in self.state.attachments.iter().filter(|each| each.body.release == release.name) {
            let mut attachment = attachment.clone();
            if attachment.quorums.not_authors {
                let bars = self.bars_for(found)?;
                attachment.sign_offs.retain(|sign_off| !bars.contains_key(&SignerId::of(&sign_off.signer)));
            }
            if attachment.is_bound() {
                found.artifacts.extend(attachment.body.artifacts.iter().cloned());
            }
            found.attachments.push(attachment);
        }
        Ok(())
    }

    /// Why this is no build of that release. The same digest is the same build, whatever its name or registry.
    pub fn artifact_obstacle(&self, found: &Assessment, artifact: &Subject, is_image: bool) -> Option<Obstacle> {
        let is_among =
            |artifacts: &[Subject]| artifacts.iter().any(|each| each.digest.sha256 == artifact.digest.sha256);
        if is_among(&found.artifacts) {
            return None;
        }
        Some(match found.attachments.iter().find(|each| is_among(&each.body.artifacts)) {
            Some(attachment) => {
                let role = role_for(attachment);
                // This is only advice, and a barred approval is refused all the same.
                let bars = self.bars_for(found).unwrap_or_default();
                let ask = Approvers::among(&self.terms().signers, role, &bars, &attachment.sign_offs);
                Obstacle::BuildNotSignedOff { name: artifact.name.clone(), ask }
            }
            None => Obstacle::UnknownArtifact { given: artifact.clone(), is_image, bound: found.artifacts.clone() },
        })
    }
}

/// The role in which an attachment is signed off. The build of a no-go takes overrides, as its release did.
pub fn role_for(attachment: &Attachment) -> Role {
    if attachment.signed_off_as == Some(Verdict::NoGo) { Role::Override } else { Role::Approve }
}
