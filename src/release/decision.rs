//! One decision, with the signers that it is judged by and the sign-offs that count for it.

use std::collections::BTreeSet;
use std::fmt::{self, Display};
use std::sync::Arc;

use super::authors::{BarReason, Bars};
use super::obstacle::{Approvers, Obstacle};
use super::settings::Settings;
use crate::criteria::Criteria;
use crate::digest::Digest;
use crate::gates::{GateId, SIGN_OFF, TermsQuestions, Verdict, catalog};
use crate::record::note::{Note, Signed};
use crate::record::public_key::Fingerprint;
use crate::record::quorum::Quorums;
use crate::record::sign_offs::{self, CountedSignOff, count_people};
use crate::record::signers::{Role, SignerId, Signers};
use crate::record::statement::DecisionRecord;
use crate::repo::Id;

/// A decision that a listed key signed.
#[derive(Clone)]
pub struct Decision {
    pub commit: Id,
    pub id: Digest,
    pub key: Fingerprint,
    pub signer: String,
    pub body: Arc<DecisionRecord>,
    pub key_trust: KeyTrust,
    /// The signers whose sign-offs count for it.
    pub signers: Arc<Signers>,
    pub quorums: Quorums,
    pub counting: Counting,
    /// The sign-offs that count, oldest first.
    pub sign_offs: Vec<CountedSignOff>,
    /// The signers that `approvals.notAuthors` does not count.
    pub bars: Bars,
    /// Those of them who signed it off anyway, each with the reason.
    pub barred: Vec<(String, BarReason)>,
    /// What the terms ask of its release, besides what the verdict asks.
    pub asked: TermsQuestions,
    /// `None` unless it is judged by the rules of format 1 or 2.
    pub old: Option<OldLink>,
}

/// What a decision from before the ledger stands on.
#[derive(Clone)]
pub struct OldLink {
    pub root: Id,
    /// The commit that gave it its signers.
    pub anchor: Id,
    /// The earlier criteria that the decision's own were compared with.
    pub criteria: Option<Arc<Criteria>>,
    /// The other decisions on its commit that its release knew of, and that had their signatures.
    pub twins: Vec<Decision>,
}

/// How sign-offs are counted.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Counting {
    /// Each person counts once, however many keys they have.
    Signers,
    /// As version 0.1.0 did: each key is an approver, and one override is enough.
    KeysOfFormat1,
}

/// Whether the key that signed a decision counts. The worst comes last.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum KeyTrust {
    Trusted,
    /// Only the commit's files list it, and that is not yet approved.
    Pending,
    Removed,
}

/// The signatures that a decision still needs.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum MissingSignOffs {
    Nothing,
    Overrides(usize),
    Approvals(usize),
}

/// A verdict, and what people made of it. An overridden no-go stays a no-go.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum DecisionOutcome {
    AsDecided(Verdict),
    Approved(Verdict),
    Overridden(Verdict),
}

impl DecisionOutcome {
    /// In words, for a commit that has a release tag.
    pub fn of_release(self) -> String {
        match self {
            Self::Overridden(verdict) => format!("{}, released by override", verdict.name()),
            _ => self.to_string(),
        }
    }
}

impl Display for DecisionOutcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::AsDecided(verdict) => f.write_str(verdict.name()),
            Self::Approved(verdict) => write!(f, "{}, approved", verdict.name()),
            Self::Overridden(verdict) => write!(f, "{}, overridden", verdict.name()),
        }
    }
}

impl Decision {
    /// A decision with the sign-offs in `note` that count under these signers. Its key is taken to be trusted.
    pub fn new(
        signed: &Signed<DecisionRecord>,
        signer: &str,
        note: &Note,
        signers: &Arc<Signers>,
        quorums: Quorums,
    ) -> Self {
        Self {
            commit: signed.about.commit,
            id: signed.id,
            key: signed.key.clone(),
            signer: signer.to_owned(),
            body: signed.body.clone(),
            key_trust: KeyTrust::Trusted,
            signers: signers.clone(),
            quorums,
            counting: Counting::Signers,
            sign_offs: sign_offs::of_decision(note, signed, signers),
            bars: Bars::new(),
            barred: Vec::new(),
            asked: TermsQuestions::default(),
            old: None,
        }
    }

    /// Takes out the sign-offs of those whom `approvals.notAuthors` does not count.
    pub fn apply_bars(&mut self, bars: Bars) {
        let bar_of = |sign_off: &CountedSignOff| bars.get(&SignerId::of(&sign_off.signer)).cloned();
        self.barred = self.sign_offs.iter().filter_map(|each| Some((each.signer.clone(), bar_of(each)?))).collect();
        self.sign_offs.retain(|sign_off| bar_of(sign_off).is_none());
        self.bars = bars;
    }

    /// The verdict, as approved or overridden only where that was needed and the quorum is met.
    pub fn outcome(&self) -> DecisionOutcome {
        let verdict = self.body.verdict;
        let approved_terms = self.sign_offs.iter().any(|sign_off| sign_off.record.body.terms.is_some());
        if verdict != Verdict::NoGo && (self.needs_sign_off() || approved_terms) && self.is_approved() {
            return DecisionOutcome::Approved(verdict);
        }
        if self.needs_sign_off() && self.lacking(Role::Override) == 0 {
            return DecisionOutcome::Overridden(verdict);
        }
        DecisionOutcome::AsDecided(verdict)
    }

    /// The ids of the records that an entry must hold for it: itself, its sign-offs, and the decisions that they name.
    pub(super) fn rests_on(&self) -> Vec<Digest> {
        let of_sign_offs = self.sign_offs.iter().flat_map(|each| [Some(each.record.id), each.record.body.decision]);
        of_sign_offs.flatten().chain([self.id]).collect()
    }

    /// Whether its key counts. It may still have a flaw, or lack sign-offs.
    pub fn is_trusted(&self) -> bool {
        self.key_trust == KeyTrust::Trusted
    }

    /// Whether its verdict or the terms call for a person.
    pub fn needs_sign_off(&self) -> bool {
        self.body.verdict >= Verdict::NeedsPerson || self.asked.needs_person()
    }

    /// The gates that call for a person: the decision's own, and then those that the terms add.
    pub fn open_gate_ids(&self) -> Vec<GateId> {
        let mut open = self.body.open_gate_ids();
        let asked: Vec<_> = self.asked.open_gate_ids().into_iter().filter(|id| !open.contains(id)).collect();
        open.extend(asked);
        open
    }

    /// The open gates, less the sign-off that `approvals.always` asks of every release.
    pub fn exceptional_gate_ids(&self) -> Vec<GateId> {
        self.open_gate_ids().into_iter().filter(|id| !id.is(&SIGN_OFF)).collect()
    }

    /// Whether a sign-off excuses nothing.
    pub fn is_routine(&self) -> bool {
        !self.body.gates.is_empty() && self.exceptional_gate_ids().is_empty()
    }

    /// The sign-offs that it still needs.
    pub fn missing_sign_offs(&self) -> MissingSignOffs {
        if !self.needs_sign_off() || self.is_signed_off() {
            return MissingSignOffs::Nothing;
        }
        match self.body.verdict {
            Verdict::NoGo => MissingSignOffs::Overrides(self.lacking(Role::Override)),
            _ => MissingSignOffs::Approvals(self.lacking(Role::Approve)),
        }
    }

    /// How many more signers must sign in this role to make its quorum.
    fn lacking(&self, role: Role) -> usize {
        let today = self.quorums.for_role(role).saturating_sub(count_people(&self.sign_offs, role));
        if self.counting == Counting::Signers {
            return today;
        }
        let old = self.sign_offs.iter().filter(|each| each.role == role && each.record.body.format == 1);
        let keys: BTreeSet<_> = old.map(|each| &each.record.key).collect();
        let required = if role == Role::Override { 1 } else { self.quorums.approvals };
        today.min(required.saturating_sub(keys.len()))
    }

    /// Whether people have answered for all that it shows, whether or not they had to.
    pub fn is_signed_off(&self) -> bool {
        (self.body.verdict != Verdict::NoGo && self.is_approved()) || self.lacking(Role::Override) == 0
    }

    /// Whether its approvals make the quorum, whatever the verdict.
    pub fn is_approved(&self) -> bool {
        self.lacking(Role::Approve) == 0
    }

    /// Who can still sign it off in this role.
    pub fn approvers(&self, role: Role) -> Approvers {
        Approvers::among(&self.signers, role, &self.bars, &self.sign_offs)
    }

    /// The refusal for the sign-offs that it lacks, if it lacks any.
    pub(super) fn sign_off_obstacle(&self) -> Option<Obstacle> {
        let open = self.open_gate_ids();
        match self.missing_sign_offs() {
            MissingSignOffs::Nothing => None,
            MissingSignOffs::Overrides(lacking) => {
                Some(Obstacle::NoGo { open, lacking, ask: self.approvers(Role::Override) })
            }
            MissingSignOffs::Approvals(lacking) => {
                Some(Obstacle::LacksApproval { open, lacking, ask: self.approvers(Role::Approve) })
            }
        }
    }

    /// Orders decisions from best to worst: by verdict, and then by how many gates are open.
    fn badness(&self) -> (Verdict, usize) {
        (self.body.verdict, self.body.open_gates().count())
    }
}

/// What is wrong with a decision on a commit that has these files. No signature can mend it.
pub fn flaw(decision: &Decision, files: &Settings) -> Option<Obstacle> {
    let record = &decision.body;
    let is_known = |(gate, version): (&String, &u32)| {
        catalog::version_of(gate).is_some_and(|newest| (1..=newest).contains(version))
    };
    // Stops a decision from claiming newer rules, under which no replay here could check it.
    if !record.rules.iter().all(is_known) {
        return Some(Obstacle::NeedsUpgrade(decision.id));
    }
    // Stops a decision that was made under other criteria than the commit's.
    if files.valid_criteria(&record.project).map(|loaded| loaded.sha256) != Some(record.criteria.sha256) {
        return Some(Obstacle::ForeignCriteria);
    }
    if files.valid_signers().is_none() {
        return Some(Obstacle::InvalidSigners);
    }
    // Stops a go that lists a failed gate. With no gate at all, nothing was checked, and that takes a person.
    let worst_of_gates = record.gates.iter().map(|gate| gate.verdict(record.strict)).max();
    if worst_of_gates.unwrap_or(Verdict::NeedsPerson) != record.verdict {
        return Some(Obstacle::Inconsistent);
    }
    None
}

/// The decisions that none of the others supersedes.
pub(super) fn unsuperseded(decisions: Vec<&Arc<Decision>>) -> Vec<&Arc<Decision>> {
    let superseded: BTreeSet<_> = decisions.iter().flat_map(|decision| &decision.body.supersedes).copied().collect();
    decisions.into_iter().filter(|decision| !superseded.contains(&decision.id)).collect()
}

/// The worst of the decisions that nothing supersedes.
///
/// Taking the worst stops a go from outweighing a no-go that it never saw. Of several that are equally bad, one
/// that was signed off comes first, so that a late twin does not undo the sign-off.
pub fn worst(decisions: Vec<&Arc<Decision>>) -> Vec<&Arc<Decision>> {
    let mut twins = unsuperseded(decisions);
    let worst = twins.iter().map(|decision| decision.badness()).max();
    twins.retain(|decision| Some(decision.badness()) == worst);
    twins.sort_by_key(|decision| std::cmp::Reverse((decision.is_signed_off(), decision.sign_offs.len(), decision.id)));
    twins
}
