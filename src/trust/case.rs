//! Applies the rules to one target.

use std::sync::Arc;

use super::assessment::{Occasion, Remark, Target};
use super::authority::{Place, Terms};
use super::basis::Basis;
use super::breaking::broken_by;
use super::decision::{Counting, Decision, KeyTrust, Lack, Soundness};
use super::entry::Entry;
use super::flaws::{flaw, missing_records, not_understood};
use super::history::History;
use super::measured::unmeasured_since;
use super::moving::moves_root;
use super::obstacle::{NamedBy, Obstacle};
use super::order::predates_rules;
use super::passing::{Earlier, Passed, Passing};
use super::replay::{Replay, replay};
use super::rules::Rule;
use super::sign_offs::SignedOff;
use super::terms::quorums_in;
use super::{inheritance, keys, withdrawal};
use crate::error::Result;
use crate::gates::GateId;
use crate::record::signers::{Holder, Role, SignerId};
use crate::repo::Id;

/// One target on one basis, and what the rules have found so far.
pub struct Case<'a> {
    pub history: &'a History<'a>,
    pub entry: &'a Arc<Entry>,
    pub target: &'a Target,
    pub occasion: Occasion,
    /// Those that a new check would get.
    pub expected: &'a Terms,
    pub basis: Option<&'a Basis>,
    pub found: Found,
}

/// What the rules made of one case. With no obstacle, its basis holds.
#[derive(Default)]
pub struct Found {
    pub obstacles: Vec<Obstacle>,
    pub remarks: Vec<Remark>,
    pub was_replayed: bool,
    /// The gates that today's rules would be stricter on.
    stricter_today: Option<Vec<GateId>>,
}

impl<'a> Case<'a> {
    /// Applies every rule of the occasion, in order, and does not stop at the first obstacle.
    pub fn judge(mut self) -> Result<Found> {
        let sound = self.basis.map(|basis| &*basis.decision).filter(|decision| decision.soundness == Soundness::Sound);
        let occasion = self.occasion;
        for rule in Rule::ALL.into_iter().filter(|rule| rule.applies(occasion)) {
            match (rule, sound) {
                (Rule::NotWithdrawn, _) => self.not_withdrawn()?,
                (Rule::Understood, _) => self.understood(),
                (Rule::EarlierRecordsThere, _) => self.earlier_records_there()?,
                (Rule::PinsHold, _) => self.pins_hold(),
                (Rule::Decided, _) => self.decided()?,
                // `Decided` has said what is wrong, and the other rules have nothing to go on.
                (_, None) => {}
                (Rule::ParentNotReleased, Some(decision)) => self.parent_not_released(decision),
                (Rule::CurrentRoot, Some(decision)) => self.current_root(decision),
                (Rule::CurrentKeys, Some(decision)) => self.current_keys(decision),
                (Rule::Measured, Some(decision)) => self.measured(decision)?,
                (Rule::AnchorTagged, Some(decision)) => self.anchor_tagged(decision),
                (Rule::Replays, Some(decision)) => self.replays(decision)?,
                (Rule::TodaysRules, Some(_)) => self.todays_rules(),
                (Rule::NothingPassedOver, Some(decision)) => self.nothing_passed_over(decision)?,
                (Rule::SignedOff, Some(decision)) => self.signed_off(decision),
                (Rule::NoLaterNoGo, Some(decision)) => self.no_later_no_go(decision),
                (Rule::BreaksNothing, Some(_)) => self.breaks_nothing()?,
                (Rule::KeepsRoot, Some(decision)) => self.keeps_root(decision)?,
            }
        }
        Ok(self.found)
    }

    fn stop(&mut self, obstacle: Obstacle) {
        if !self.found.obstacles.contains(&obstacle) {
            self.found.obstacles.push(obstacle);
        }
    }

    /// The commit, and any that lie between it and the decision that it inherits.
    fn entries(&self) -> Vec<&'a Entry> {
        match self.basis {
            Some(basis) => self.entry.down_to(&basis.decision),
            None => self.entry.lineage(&self.target.project).collect(),
        }
    }

    fn not_withdrawn(&mut self) -> Result<()> {
        let withdrawals = withdrawal::withdrawals_on(self.history, self.entry, &self.target.project)?;
        self.found.remarks.extend(withdrawals.remarks);
        withdrawals.in_force.into_iter().for_each(|withdrawn| self.stop(Obstacle::Withdrawn(withdrawn)));
        Ok(())
    }

    fn understood(&mut self) {
        for entry in self.entries() {
            if let Some(record) = not_understood(self.history, entry, self.expected) {
                let on =
                    if entry.commit == self.entry.commit { Place::ThisCommit } else { Place::Commit(entry.commit) };
                self.stop(Obstacle::NeedsUpgrade { record, on });
            }
        }
    }

    fn earlier_records_there(&mut self) -> Result<()> {
        if let Some(obstacle) = missing_records(self.history, self.target.commit, self.expected)? {
            self.stop(obstacle);
        }
        Ok(())
    }

    fn pins_hold(&mut self) {
        let Some(tag) = &self.target.tag else { return };
        if let Some(record) = self.entry.absent_pin(tag) {
            return self.stop(Obstacle::RecordMissing { record, named_by: NamedBy::Tag });
        }
        let is_known = |pin| {
            let lineage = || self.entry.lineage(&self.target.project);
            let decisions: Vec<_> = lineage().flat_map(|entry| entry.decisions_of(&self.target.project)).collect();
            let mut sign_offs =
                lineage().flat_map(|entry| entry.note.sign_offs()).filter(|(_, signed)| signed.id == pin);
            decisions.iter().any(|decision| decision.id == pin)
                || sign_offs.any(|(role, signed)| {
                    let role = signed.body.role_of_key(role);
                    decisions.iter().any(|decision| {
                        decision.id == signed.body.decision && decision.terms.keys.signers.allows(&signed.key, role)
                    })
                })
        };
        // With no trusted decision at all, `Decided` says more.
        if let Some(pin) = tag.pins.needed().find(|&pin| self.basis.is_some() && !is_known(pin)) {
            self.stop(Obstacle::UntrustedPin(pin));
        }
    }

    fn decided(&mut self) -> Result<()> {
        let Some(basis @ Basis { decision, .. }) = self.basis else { return self.undecided() };
        if let Some(obstacle) = flaw(self.history, decision) {
            self.stop(obstacle);
        }
        if let KeyTrust::RemovedBy(by) = decision.key_trust {
            self.key_removed(decision, by);
        }
        let seen = basis.release_record().into_iter().flat_map(|signed| &signed.body.decisions_seen);
        if let Some(&record) = decision.body.supersedes.iter().chain(seen).find(|&&id| !self.entry.has_record(id)) {
            self.stop(Obstacle::RecordMissing { record, named_by: NamedBy::Record });
        }
        Ok(())
    }

    fn parent_not_released(&mut self, decision: &Decision) {
        // The parent may have been tagged later, by a clone that had not heard of the bump.
        if !self.occasion.is_of_new_release() && self.basis.and_then(Basis::release_record).is_some() {
            return;
        }
        if let Some(tag) = inheritance::released_before(self.entry, decision) {
            self.stop(Obstacle::ParentReleased { tag });
        }
    }

    fn undecided(&mut self) -> Result<()> {
        let ignored: Vec<_> = self.entry.ignored.iter().map(|(&rejection, &lines)| (rejection, lines)).collect();
        let is_explained = |obstacle: &Obstacle| obstacle.needs_upgrade() || obstacle.is_for_want_of_records();
        if !ignored.is_empty() {
            self.stop(Obstacle::UntrustedDecision { ignored, keys_of: self.expected.keys_name() });
        } else if !self.found.obstacles.iter().any(is_explained) {
            let no_bump = inheritance::why_not(self.history, self.entry, &self.target.project)?;
            self.stop(no_bump.unwrap_or(Obstacle::NoDecision));
        }
        Ok(())
    }

    fn key_removed(&mut self, decision: &Decision, by: Id) {
        let copy_signers_of = keys::signers_to_copy(self.history, decision.commit, self.expected);
        self.stop(Obstacle::KeyRemoved {
            signer: decision.signer.clone(),
            by: self.history.place(by),
            copy_signers_of,
        });
    }

    fn current_root(&mut self, decision: &Decision) {
        let root = decision.terms.root;
        let replaces = |fresh| self.history.is_newer_root(fresh, root) && self.history.graph().is_before(root, fresh);
        if self.history.roots().any(replaces) {
            self.stop(Obstacle::RetiredRoot { root });
        }
    }

    /// The commit that removed this key or name, if that bears on this occasion.
    fn removal(&self, holder: Holder, role: Role) -> Option<Id> {
        let decided = self.basis.map_or(self.target.commit, |basis| basis.decision.commit);
        match self.occasion {
            Occasion::Status | Occasion::Tag { .. } => keys::removal_for(self.history, decided, holder, role),
            Occasion::Push => keys::removal_for_push(self.history, decided, holder, role),
            Occasion::Audit | Occasion::Check => None,
        }
    }

    fn current_keys(&mut self, decision: &Decision) {
        if let Some(by) = self.removal(Holder::Key(&decision.key), Role::Decide) {
            self.key_removed(decision, by);
        }
        let terms = &decision.terms;
        let Some(copied) = &terms.copies else { return };
        let was_there =
            |anchor: &keys::Anchor| !anchor.release.tag.is_arriving || anchor.release.tag.commit == copied.commit;
        let Some(newest) = keys::newest_for(self.history, &self.target.project, was_there) else { return };
        let today = quorums_in(self.history, newest.release.tag.commit, &self.target.project);
        if newest.authority.keys.digest != terms.keys.digest || today.and(terms.quorums) != terms.quorums {
            self.stop(Obstacle::StaleSigners { copied: copied.name.clone(), newest: newest.release.tag.name.clone() });
        }
    }

    fn measured(&mut self, decision: &Decision) -> Result<()> {
        if let Some(last) = unmeasured_since(self.history, decision, &passed(self, decision, &|_| false).passer())? {
            self.stop(Obstacle::Unmeasured { tag: last.name.clone() });
        }
        Ok(())
    }

    /// A commit that was never released must not slip its signers or criteria in.
    fn anchor_tagged(&mut self, decision: &Decision) {
        let (terms, history) = (&decision.terms, self.history);
        let is_released = |link: Id| {
            history.roots().any(|root| root == link)
                || history.entry(link).is_some_and(|entry| entry.anchors().next().is_some())
        };
        if !is_released(terms.anchor) && terms.anchor_keys.digest != self.expected.anchor_keys.digest {
            self.stop(Obstacle::AnchorNotTagged { anchor: terms.anchor });
        }
        if !is_released(terms.criteria_from) && terms.criteria_digest() != self.expected.criteria_digest() {
            self.stop(Obstacle::AnchorNotTagged { anchor: terms.criteria_from });
        }
        if let Some(copied) = terms.copies.as_ref().filter(|copied| !is_released(copied.commit)) {
            self.stop(Obstacle::AnchorNotTagged { anchor: copied.commit });
        }
    }

    fn replays(&mut self, decision: &Decision) -> Result<()> {
        let replayed = match replay(self.history, decision)? {
            Replay::Holds(replayed) => replayed,
            Replay::Fails(obstacle) => {
                self.stop(obstacle);
                return Ok(());
            }
        };
        self.found.was_replayed = true;
        self.found.remarks.extend(replayed.rerun.particulars.notes.iter().cloned().map(Remark::FromFacts));
        let gates = replayed.changed_gates;
        if gates.is_empty() {
            return Ok(());
        }
        self.found.remarks.push(Remark::OlderRules { gates: gates.clone() });
        if replayed.is_worse_today {
            let families: Vec<_> = gates.iter().map(GateId::family).collect();
            if !predates_rules(self.history, decision, &families) {
                self.stop(Obstacle::OlderRules { gates: gates.clone() });
            }
            self.found.stricter_today = Some(gates);
        }
        Ok(())
    }

    fn todays_rules(&mut self) {
        if let Some(gates) = self.found.stricter_today.take() {
            self.stop(Obstacle::OlderRules { gates });
        }
    }

    /// Whether a decision in format 1 may be judged as it was then, as to this earlier release.
    fn allows_format_1(&self, decision: &Decision, earlier: &Earlier) -> bool {
        if self.occasion.is_before_tagging() {
            return false;
        }
        if self.occasion == Occasion::Push {
            return earlier.tag.as_ref().is_some_and(|tag| tag.is_arriving);
        }
        // That version took the word of a pinned tag for where its changes were measured from.
        let is_pinned = self.target.tag.as_ref().is_some_and(|tag| !tag.pins.decisions.is_empty());
        let (graph, passed) = (self.history.graph(), earlier.entry.commit);
        let leaves_nothing_out =
            |since| !graph.is_before(since, passed) || graph.covers(decision.commit, since, passed);
        is_pinned || earlier.tag.is_none() || decision.body.since_commit().is_some_and(leaves_nothing_out)
    }

    fn nothing_passed_over(&mut self, decision: &Decision) -> Result<()> {
        let graph = self.history.graph();
        let allows_format_1 = |earlier: &Earlier| self.allows_format_1(decision, earlier);
        let passed = passed(self, decision, &allows_format_1);
        let mut lacking = Vec::<Id>::new();
        let mut found = Found::default();
        for (earlier, passing) in passed.all()? {
            let commit = earlier.entry.commit;
            match passing {
                Passing::Harmless => {}
                Passing::Excused(remark) => found.remarks.push(remark),
                // Approving the nearest covers those before it.
                Passing::LacksApproval(_) if lacking.iter().any(|&nearer| graph.reaches(nearer, commit)) => {}
                Passing::LacksApproval(loss) => {
                    let quorum = passed.passer().quorum(self.history, commit)?;
                    let of = Place::Tag(earlier.name.clone());
                    let panel = keys::Panel { keys: &quorum.keys, of, bars: &quorum.bars, votes: quorum.votes };
                    let ask = panel.approvers(self.history, decision.commit, Role::Approve);
                    found.obstacles.push(Obstacle::PassedOver { tag: earlier.name, commit, loss, ask });
                    lacking.push(commit);
                }
            }
        }
        self.found.remarks.extend(found.remarks);
        self.found.obstacles.extend(found.obstacles);
        Ok(())
    }

    fn signed_off(&mut self, decision: &Decision) {
        let ask = |role| keys::approvers_of(self.history, decision, role);
        let open = decision.body.open_gate_ids();
        let is_current = |sign_off: &SignedOff| {
            sign_off.rests_on().into_iter().all(|(holder, role)| self.removal(holder, role).is_none())
        };
        let counting = if self.occasion.is_of_new_release() { Counting::Signers } else { decision.counting };
        let lack = decision.lack_among(counting, is_current);
        if counting == Counting::KeysOfFormat1 {
            self.found.remarks.push(Remark::OlderQuorum);
        }
        for SignedOff { signer, .. } in &decision.barred {
            let bar = decision.bars.get(&SignerId::of(signer)).cloned();
            self.found.remarks.extend(bar.map(|bar| Remark::SignOffBarred { signer: signer.clone(), bar }));
        }
        let obstacle = match lack {
            Lack::Nothing => return,
            Lack::Overrides(lacking) => Obstacle::NoGo { open, lacking, ask: ask(Role::Override) },
            Lack::Approvals(lacking) => Obstacle::LacksApproval { open, lacking, ask: ask(Role::Approve) },
            Lack::ApprovalsForSigners(lacking) => Obstacle::SignersNotApproved { lacking, ask: ask(Role::Approve) },
        };
        self.stop(obstacle);
    }

    fn no_later_no_go(&mut self, decision: &Decision) {
        for other in self.entries().into_iter().flat_map(|entry| entry.unsuperseded(&decision.body.project)) {
            if other.id != decision.id && other.lacks_override() && decision.lack() == Lack::Nothing {
                let ask = keys::approvers_of(self.history, other, Role::Override);
                self.stop(Obstacle::LaterNoGo { record: other.id, open: other.body.open_gate_ids(), ask });
            }
        }
    }

    fn breaks_nothing(&mut self) -> Result<()> {
        let Some(tag) = self.target.tag.clone() else { return Ok(()) };
        let (name, project) = (tag.name.clone(), self.target.project.clone());
        let newcomer = Earlier { entry: self.entry.clone(), name, project, tag: Some(tag) };
        if let Some(tag) = broken_by(self.history, &newcomer, self.occasion)? {
            self.stop(Obstacle::BreaksLaterRelease { tag });
        }
        Ok(())
    }

    fn keeps_root(&mut self, decision: &Decision) -> Result<()> {
        let Some(tag) = &self.target.tag else { return Ok(()) };
        if decision.vouches() && moves_root(self.history, tag, decision)? {
            self.stop(Obstacle::MovesRoot { root: decision.terms.root });
        }
        Ok(())
    }
}

fn passed<'p>(case: &Case<'p>, decision: &'p Decision, allows_format_1: &'p dyn Fn(&Earlier) -> bool) -> Passed<'p> {
    let has_release_record = case.basis.is_some_and(|basis| basis.release_record().is_some());
    Passed { history: case.history, entry: case.entry.holder(decision), decision, has_release_record, allows_format_1 }
}
