//! One decision, with the terms that it is judged by and the sign-offs that count for it.

use std::collections::BTreeSet;
use std::fmt::{self, Display};
use std::sync::Arc;

use super::authority::Terms;
use super::bar::Bars;
use super::quorum;
use super::sign_offs::SignedOff;
use crate::digest::Digest;
use crate::gates::{RELEASES_VERIFIED, Status, Verdict};
use crate::record::public_key::Fingerprint;
use crate::record::signers::Role;
use crate::record::statement::DecisionRecord;
use crate::repo::Id;

/// A decision that a listed key signed.
pub struct Decision {
    pub commit: Id,
    pub id: Digest,
    pub key: Fingerprint,
    pub signer: String,
    pub body: Arc<DecisionRecord>,
    /// Those that it names; for one that is unlinked, those that a check would get today.
    pub terms: Arc<Terms>,
    pub soundness: Soundness,
    pub key_trust: KeyTrust,
    /// Worked out from the files, whatever the decision says.
    pub changes_signers: bool,
    /// Those that count, oldest first.
    pub sign_offs: Vec<SignedOff>,
    /// The signers that `approvals.notAuthors` does not count, and what they signed anyway.
    pub bars: Bars,
    pub barred: Vec<SignedOff>,
    pub counting: Counting,
}

/// How sign-offs are counted.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Counting {
    Signers,
    /// As version 0.1.0 did: each key is an approver, and one override is enough.
    KeysOfFormat1,
}

/// A decision is sound, or has a flaw that no signature can mend.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Soundness {
    Sound,
    /// It was made under criteria other than the commit's own.
    ForeignCriteria,
    InvalidSigners,
    /// No commit with authority gives the signers and criteria that it names.
    Unlinked,
    /// It names a version of a gate's rule that this program does not know.
    UnknownRules,
    /// Its verdict does not follow from its own gates.
    Inconsistent,
}

/// Whether the key that signed a decision counts.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum KeyTrust {
    Trusted,
    /// Only the commit itself lists it, and that is not yet approved.
    Pending,
    /// The release at this commit, which the decision passed over, removed it.
    RemovedBy(Id),
}

/// The signatures that a decision still needs.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Lack {
    Nothing,
    Overrides(usize),
    Approvals(usize),
    /// For a change of signers, which no override covers.
    ApprovalsForSigners(usize),
}

/// A verdict, and what people made of it. An overridden no-go stays a no-go.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Outcome {
    AsDecided(Verdict),
    Approved(Verdict),
    Overridden(Verdict),
}

impl Outcome {
    /// In words, for a commit that has a release tag.
    pub fn of_release(self) -> String {
        match self {
            Self::Overridden(verdict) => format!("{}, released by override", verdict.name()),
            _ => self.to_string(),
        }
    }
}

impl Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::AsDecided(verdict) => f.write_str(verdict.name()),
            Self::Approved(verdict) => write!(f, "{}, approved", verdict.name()),
            Self::Overridden(verdict) => write!(f, "{}, overridden", verdict.name()),
        }
    }
}

impl Decision {
    /// The verdict, as approved or overridden only once that quorum is met.
    pub fn outcome(&self) -> Outcome {
        match self.body.verdict {
            verdict @ Verdict::NeedsPerson if self.is_approved() => Outcome::Approved(verdict),
            verdict @ (Verdict::NeedsPerson | Verdict::NoGo) if self.is_overridden() => Outcome::Overridden(verdict),
            verdict => Outcome::AsDecided(verdict),
        }
    }

    /// Whether its key counts. It may still be unsound, or lack sign-offs.
    pub fn is_trusted(&self) -> bool {
        self.key_trust == KeyTrust::Trusted
    }

    /// Whether it gives its commit authority.
    pub(super) fn vouches(&self) -> bool {
        self.is_trusted() && self.soundness == Soundness::Sound && self.lack() == Lack::Nothing
    }

    /// The sign-offs that it still needs, with overrides before approvals.
    pub fn lack(&self) -> Lack {
        self.lack_among(self.counting, |_| true)
    }

    pub(super) fn lacks_override(&self) -> bool {
        matches!(self.lack(), Lack::Overrides(_))
    }

    /// As `lack`, had there been only the sign-offs that `counts` takes.
    pub(super) fn lack_among(&self, counting: Counting, counts: impl Fn(&SignedOff) -> bool) -> Lack {
        let overrides = self.lacking(Role::Override, counting, &counts);
        let approvals = self.lacking(Role::Approve, counting, &counts);
        match self.body.verdict {
            Verdict::NoGo if overrides > 0 => Lack::Overrides(overrides),
            _ if approvals == 0 => Lack::Nothing,
            Verdict::NeedsPerson if overrides > 0 => Lack::Approvals(approvals),
            _ if self.changes_signers => Lack::ApprovalsForSigners(approvals),
            _ => Lack::Nothing,
        }
    }

    /// How many more signers must sign in this role to make its quorum.
    fn lacking(&self, role: Role, counting: Counting, counts: impl Fn(&SignedOff) -> bool) -> usize {
        let signed: Vec<_> = self.sign_offs.iter().filter(|each| each.role == role && counts(each)).collect();
        let votes: Vec<_> = signed.iter().map(|each| each.vote()).collect();
        let today = self.terms.quorums.for_role(role).saturating_sub(quorum::count(&votes));
        if counting == Counting::Signers {
            return today;
        }
        let old = signed.iter().filter(|each| each.record.body.format == 1);
        let keys: BTreeSet<_> = old.map(|each| &each.record.key).collect();
        let required = if role == Role::Override { 1 } else { self.terms.quorums.approvals };
        today.min(required.saturating_sub(keys.len()))
    }

    /// Whether people have answered for all that it shows, edits of the criteria included.
    pub(super) fn is_signed_off(&self) -> bool {
        self.vouches() && (self.is_approved() || self.is_overridden())
    }

    fn is_overridden(&self) -> bool {
        self.lacking(Role::Override, self.counting, |_| true) == 0
    }

    /// Whether its approvals make the quorum, whatever the verdict.
    pub fn is_approved(&self) -> bool {
        self.lacking(Role::Approve, self.counting, |_| true) == 0
    }

    /// Whether this one lists `other` among the decisions that it saw on its commit.
    pub fn supersedes(&self, other: &Self) -> bool {
        self.body.supersedes.contains(&other.id)
    }

    /// `None` if the criteria switch off the gate that lists ungated tags.
    pub(super) fn ungated_tags_status(&self) -> Option<Status> {
        self.body.gates.iter().find(|gate| gate.id.is(&RELEASES_VERIFIED)).map(|gate| gate.status)
    }

    /// Worst last.
    fn badness(&self) -> (Verdict, usize) {
        (self.body.verdict, self.body.open_gates().count())
    }
}

/// Those that none of the others supersedes.
pub(super) fn unsuperseded(decisions: Vec<&Arc<Decision>>) -> Vec<&Arc<Decision>> {
    let superseded: BTreeSet<_> = decisions.iter().flat_map(|decision| &decision.body.supersedes).copied().collect();
    decisions.into_iter().filter(|decision| !superseded.contains(&decision.id)).collect()
}

/// The worst of those that nothing supersedes. Of twins, the one that was signed off comes first,
/// so that a late twin does not undo it.
pub fn worst(decisions: Vec<&Arc<Decision>>) -> Vec<&Arc<Decision>> {
    let mut twins = unsuperseded(decisions);
    let worst = twins.iter().map(|decision| decision.badness()).max();
    twins.retain(|decision| Some(decision.badness()) == worst);
    twins.sort_by_key(|decision| std::cmp::Reverse((decision.vouches(), decision.sign_offs.len(), decision.id)));
    twins
}
