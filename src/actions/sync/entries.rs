//! Puts this clone's pending entries on top of the remote's ledger, and chooses those that may go.

use super::tags::RemoteRefs;
use crate::actions::failure::{ActionResult, Attempt, Failure};
use crate::actions::ledger::{
    self, Claimed, Folded, LedgerCopy, Pinned, Reach, StartAcceptance, Step, Written, published_tip,
};
use crate::actions::view::{Focus, View};
use crate::digest::Digest;
use crate::error::Result;
use crate::ledger::Fault;
use crate::record::chain::{self, LEDGER, Link};
use crate::record::entry::{Entry, Event};
use crate::record::key::Key;
use crate::record::signers::Role;
use crate::record::store::Unsent;
use crate::release::{self, History, HistorySource, Obstacle, Target};
use crate::repo::{Id, Repo};

/// A pending entry that was taken out, and why.
pub struct Dropped {
    pub event: Event,
    pub target: Option<Target>,
    pub obstacle: Obstacle,
}

/// An approval of new terms that no longer counts, because other terms came first.
pub struct Lapsed {
    pub signer: String,
    /// The commit whose files proposed them.
    pub commit: Id,
}

/// What one `sync` knows of the ledger.
pub struct LedgerSync<'a> {
    pub repo: &'a Repo,
    pub trust: &'a [String],
    /// The key that signs the entries that are due, if there is one.
    pub key: Option<&'a Key>,
    /// The tags that this clone had records of before it fetched anything.
    pub known_tags: &'a [String],
    pub dropped: Vec<Dropped>,
    pub written: Vec<Written>,
}

/// What may go to the remote now.
pub struct Sendable {
    /// The tip that the remote is to have.
    pub tip: Option<Id>,
    /// The ids of the pending entries that go.
    pub sent: Vec<Digest>,
    /// The releases and changes of terms that stay pending.
    pub waiting: Vec<Event>,
}

/// This clone's ledger, with and without its pending entries.
struct Views<'r> {
    /// It has every entry.
    whole: View<'r>,
    /// It has only the entries that the pending ones are to go on top of: the published ones, or a pending start.
    base: View<'r>,
}

/// An entry that was signed in this clone, and is not published yet.
struct Pending<'f> {
    step: &'f Step,
    id: Digest,
    event: &'f Event,
}

impl LedgerSync<'_> {
    fn focus(&self) -> Focus<'_, '_> {
        Focus { may_be_shallow: true, ..Focus::from_head(self.repo, self.trust) }
    }

    /// Takes the remote's ledger, unless its start is false. True if that brought entries.
    pub fn take(&mut self, their_tip: Option<Id>) -> ActionResult<bool> {
        let repo = self.repo;
        let pinned = Pinned::read(repo, self.trust)?;
        let own = LedgerCopy::own_at(repo, repo.tip(LEDGER)?)?;
        let published_before = own.published.len();
        let united =
            ledger::unite(repo, ledger::read(repo, &pinned)?, LedgerCopy::at(repo, their_tip)?.published, &pinned)?;
        if published_before == 0 && !united.published.is_empty() {
            let focus = Focus { sight: StartAcceptance::Fetched(self.known_tags), ..self.focus() };
            let published = LedgerCopy { published: united.published.clone(), pending: Vec::new() };
            // Any other refusal is for the command that needs the answer.
            if let Err(failure) = View::of(repo, &focus, published, pinned.clone())?.load_entered()
                && is_false_start(&failure)
            {
                return Err(failure);
            }
        }

        let gone = if united.pending.is_empty() { Vec::new() } else { self.entries_to_drop(&united, &pinned)? };
        store(self.repo, &united.published, &gone, &pinned)?;
        let still_pending: Vec<_> = united.pending.iter().map(|(_, id)| *id).filter(|id| !gone.contains(id)).collect();
        let settled = own.pending.iter().map(|(_, id)| *id).filter(|id| !still_pending.contains(id));
        let is_kept = |id: &Digest| united.published.is_empty() && still_pending.is_empty() && gone.contains(id);
        settled.filter(|id| !is_kept(id)).for_each(|id| Unsent::of(repo).remove(id));
        let has_grown = united.published.len() > published_before;
        let is_their_tip_new = their_tip.is_some_and(|tip| own.links().iter().all(|link| link.commit != tip));
        Ok(has_grown && is_their_tip_new)
    }

    /// The pending entries that were undone, repeat a published one, or are no longer admitted or ready.
    fn entries_to_drop(&mut self, copy: &LedgerCopy, pinned: &Pinned) -> ActionResult<Vec<Digest>> {
        let Views { whole, base } = self.views(copy, pinned)?;
        let mut gone = whole.folded.undone.clone();
        let mut pending = pending_after(&whole.folded, &base.folded).peekable();
        if pending.peek().is_none() {
            return Ok(gone);
        }
        let mut history = base.load_entered()?.history;
        let mut dropped = Vec::new();
        for Pending { step, id, event } in pending {
            let Some(refused) = put_on_top(&mut history, step)? else { continue };
            gone.push(id);
            if !repeats(&history, event) {
                dropped.push(refused);
            }
        }
        // A release whose entry is gone may still verify, as a tag with no entry.
        release::enter_due(&mut history, &[])?;
        dropped.retain(|each| !repeats(&history, &each.event));
        self.dropped.extend(dropped);
        Ok(gone)
    }

    fn views(&self, copy: &LedgerCopy, pinned: &Pinned) -> ActionResult<Views<'_>> {
        let focus = Focus { reach: Reach::for_links(copy.pending.iter().map(|&(link, _)| link)), ..self.focus() };
        let whole = View::of(self.repo, &focus, copy.clone(), pinned.clone())?;
        let starts_ledger = whole.folded.first_start().filter(|step| step.is_pending).map(|step| step.link);
        let pending = copy.pending.iter().copied().filter(|(link, _)| Some(*link) == starts_ledger).collect();
        let base = LedgerCopy { published: copy.published.clone(), pending };
        Ok(Views { whole, base: View::of(self.repo, &focus, base, pinned.as_far_as_present())? })
    }

    /// Writes what counts as entered. A pending start is made again if the fetch has shown old releases that it lacks.
    pub fn enter(&mut self, will_push: bool) -> ActionResult<()> {
        let (repo, pinned) = (self.repo, Pinned::read(self.repo, self.trust)?);
        let copy = ledger::read(repo, &pinned)?;
        let mut undone = Vec::new();
        if copy.published.is_empty() && !copy.pending.is_empty() {
            let every_tag: Vec<_> = repo.tags()?.into_iter().map(|tag| tag.name).collect();
            let view = View::of(
                repo,
                &Focus { sight: StartAcceptance::Offered(&every_tag), ..self.focus() },
                copy.clone(),
                pinned.clone(),
            )?;
            match view.load_entered() {
                Err(failure) if is_false_start(&failure) && self.key.is_none() => return Err(as_stale_start(failure)),
                Err(failure) if is_false_start(&failure) => undone = copy.pending.iter().map(|(_, id)| *id).collect(),
                _ => {}
            }
        }
        // Only a command that records something starts a ledger.
        if undone.is_empty() && (!will_push || copy.links().is_empty()) {
            return Ok(());
        }
        let view = View::of(repo, &Focus { undone: &undone, ..self.focus() }, copy, pinned)?;
        let Ok(history) = view.history() else { return Ok(()) };
        let written = ledger::enter_due(&view, &history, self.key)?;
        let failed_to_start_again = !undone.is_empty() && written.is_empty();
        if failed_to_start_again && let Some(key) = self.key {
            return Err(Attempt::Ask.refused(None, history.lacks_role(&key.public.fingerprint, &Role::ALL)));
        }
        self.written.extend(written);
        Ok(())
    }

    /// The approvals that still lacked their quorum when other terms came into force, after the first `known` entries.
    pub fn lapsed(&self, known: usize) -> ActionResult<Vec<Lapsed>> {
        let (repo, pinned) = (self.repo, Pinned::read(self.repo, self.trust)?);
        let copy = ledger::read(repo, &pinned)?;
        // A fresh clone was waiting for nothing.
        let arrived = copy.published.iter().skip(known).filter(|link| known > 0 && !link.is_about_deployment);
        let arrived: foldhash::HashSet<_> = arrived.map(|link| link.commit).collect();
        if arrived.is_empty() {
            return Ok(Vec::new());
        }
        let view = View::of(repo, &self.focus(), copy, pinned)?;
        let Some(started) = view.folded.state.starts.last() else { return Ok(Vec::new()) };
        let mut lapsed = Vec::new();
        for step in view.folded.steps.iter().filter(|step| step.fault.is_none() && arrived.contains(&step.link.commit))
        {
            let Some(Event::Terms(agreed)) = step.claim.as_ref().map(|claim| &claim.body.event) else { continue };
            for approval in &view.records.filed(started.root)?.approvals {
                let Some(proposal) = &approval.body.terms else { continue };
                if proposal.after == agreed.proposal.after && *proposal != agreed.proposal {
                    lapsed.push(Lapsed { signer: approval.body.signer.clone(), commit: approval.about.commit });
                }
            }
        }
        Ok(lapsed)
    }

    /// Chooses the pending entries that may go now. `held_back` are the records that stay in this clone. A remote that
    /// does not publish gets no pending entry.
    pub fn sendable(&self, theirs: &RemoteRefs, held_back: &[Digest], publishes: bool) -> ActionResult<Sendable> {
        let (repo, pinned) = (self.repo, Pinned::read(self.repo, self.trust)?);
        let copy = ledger::read(repo, &pinned)?;
        let mut sendable = Sendable { tip: published_tip(&copy), sent: Vec::new(), waiting: Vec::new() };
        if copy.pending.is_empty() {
            return Ok(sendable);
        }
        let Views { whole, base } = self.views(&copy, &pinned)?;
        let mut links = Vec::new();
        if let Some(step) = base.folded.first_start().filter(|step| step.is_pending && publishes) {
            links.push(step.link);
            sendable.sent.extend(step.claim.as_ref().map(|claim| claim.id));
        }
        let mut history = base.load_entered()?.history;
        for Pending { step, id, event } in pending_after(&whole.folded, &base.folded) {
            let is_waiting = match &step.entry {
                Some(entry) if publishes => must_wait(repo, &history, entry, theirs, held_back)?,
                _ => true,
            };
            // An entry that is not admitted here may rest on one that waits.
            if is_waiting || put_on_top(&mut history, step)?.is_some() {
                sendable.waiting.push(event.clone());
            } else {
                links.push(step.link);
                sendable.sent.push(id);
            }
        }
        sendable.tip = chain::rebase(repo, sendable.tip, &links)?;
        Ok(sendable)
    }

    /// Counts the entries of `sendable` as published. Call it once the remote has taken them.
    pub fn mark_sent(&self, sendable: &Sendable) -> ActionResult<()> {
        if sendable.sent.is_empty() {
            return Ok(());
        }
        let published = LedgerCopy::at(self.repo, sendable.tip)?.published;
        store(self.repo, &published, &[], &Pinned::read(self.repo, self.trust)?)?;
        sendable.sent.iter().for_each(|&id| Unsent::of(self.repo).remove(id));
        Ok(())
    }
}

/// Moves this clone's ref to these published entries, with the pending ones on top, less those that are `gone`.
pub(super) fn store(repo: &Repo, published: &[Link], gone: &[Digest], pinned: &Pinned) -> ActionResult<()> {
    let mut failure = None;
    repo.update(LEDGER, |tip| {
        let united = LedgerCopy::own_at(repo, tip).and_then(|own| ledger::unite(repo, own, published.to_vec(), pinned));
        let Ok(copy) = united.map_err(|refusal| failure = Some(refusal)) else { return Ok(None) };
        let kept: Vec<_> = copy.pending.iter().filter(|(_, id)| !gone.contains(id)).map(|&(link, _)| link).collect();
        chain::rebase(repo, published_tip(&copy), &kept)
    })?;
    failure.map_or(Ok(()), Err)
}

/// The pending entries that `whole` has on top of `base`, less those that cannot be read.
fn pending_after<'f>(whole: &'f Folded, base: &Folded) -> impl Iterator<Item = Pending<'f>> + use<'f> {
    let steps = whole.steps.iter().skip(base.steps.len()).filter(|step| step.is_pending);
    steps.filter_map(|step| step.claim.as_ref().map(|claim| Pending { step, id: claim.id, event: &claim.body.event }))
}

fn is_false_start(failure: &Failure) -> bool {
    matches!(failure, Failure::Refused(refusal) if matches!(refusal.obstacle, Obstacle::FalseStart(_)))
}

/// Turns the refusal of a false start into that of a stale one, for a start that this clone wrote itself.
fn as_stale_start(failure: Failure) -> Failure {
    match failure {
        Failure::Refused(refusal) => match refusal.obstacle {
            Obstacle::FalseStart(fault) => Attempt::Ask.refused(None, Obstacle::StaleStart(fault)),
            _ => Failure::Refused(refusal),
        },
        failure => failure,
    }
}

/// Counts the entry as entered, or says why it cannot be.
fn put_on_top(history: &mut History, step: &Step) -> Result<Option<Dropped>> {
    let Some(Claimed { body, .. }) = &step.claim else { return Ok(None) };
    let dropped = |target, obstacle| Ok(Some(Dropped { event: body.event.clone(), target, obstacle }));
    let Some(entry) = &step.entry else { return dropped(None, Obstacle::NotAdmitted(Fault::Key)) };
    if let Event::Release(new) = &body.event
        && history.state.release(&new.name).is_none()
        && let Some(decision) = entry.records.decisions.iter().find(|signed| signed.id == new.decision)
        && let Some(tag) = history.tags.named(&new.name).filter(|_| history.has_ancestry())
    {
        let assessment =
            release::judge_pending(history, &Target::tag(tag.clone(), decision.body.project.clone()), new.decision)?;
        if !assessment.is_releasable() {
            return dropped(Some(assessment.target.clone()), assessment.first_obstacle());
        }
    }
    match history.suppose(entry.clone()) {
        Ok(()) => Ok(None),
        Err(fault) => dropped(None, Obstacle::NotAdmitted(fault)),
    }
}

/// Whether the history says the same without this entry, so that nobody need be told.
fn repeats(history: &History, event: &Event) -> bool {
    let state = &history.state;
    match event {
        Event::Start(_) => true,
        Event::Terms(new) => state.past.iter().any(|agreed| agreed.commit == new.commit),
        Event::Release(new) => state.release(&new.name).is_some_and(|release| release.commit == new.commit),
        Event::Withdraw(new) => state.withdrawals.iter().any(|known| Some(known.id) == new.record),
        Event::Lift(lift) => state.withdrawals.iter().any(|known| known.id == lift.withdrawal && known.is_lifted()),
        Event::Thaw(thaw) => state.freezes.iter().any(|known| known.id == thaw.freeze && known.lifts_lacking == 0),
        _ => false,
    }
}

/// Whether the entry stays pending. A published release can never be taken out, so its code must be about to arrive.
/// Withdrawals never wait.
fn must_wait(repo: &Repo, history: &History, entry: &Entry, theirs: &RemoteRefs, held_back: &[Digest]) -> Result<bool> {
    if entry.body.records.iter().any(|record| held_back.contains(record)) {
        return Ok(true);
    }
    let Event::Release(release) = &entry.body.event else { return Ok(false) };
    let reference = format!("refs/tags/{}", release.name);
    if let Some(&tagged) = theirs.get(&format!("{reference}^{{}}")).or(theirs.get(&reference)) {
        return Ok(tagged != release.commit);
    }
    let is_by_hand = history.tags.named(&release.name).is_none_or(|tag| !tag.has_own_pins);
    Ok(is_by_hand || !is_about_to_arrive(repo, release.commit, theirs)?)
}

/// Whether the remote has the commit, or the current branch there would fast-forward to it.
fn is_about_to_arrive(repo: &Repo, commit: Id, theirs: &RemoteRefs) -> Result<bool> {
    let is_code = |name: &str| name.starts_with("refs/heads/") || name.starts_with("refs/tags/");
    let tips: Vec<_> = theirs.iter().filter(|(name, _)| is_code(name)).map(|(_, &tip)| tip).collect();
    if !repo.reached_among(&tips, &[commit].into_iter().collect())?.is_empty() {
        return Ok(true);
    }
    let Ok(head) = repo.commit("HEAD") else { return Ok(false) };
    let their_branch = repo.current_branch()?.and_then(|branch| theirs.get(&branch).copied());
    Ok(repo.reaches(head, commit)? && their_branch.map_or(Ok(true), |tip| repo.reaches(commit, tip))?)
}
