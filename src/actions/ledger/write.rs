//! Signs entries, and puts them on top of this clone's ledger.

use std::collections::BTreeSet;

use super::read::{LedgerCopy, published_tip, unite};
use crate::actions::view::View;
use crate::digest::Digest;
use crate::error::{Error, ErrorKind, Result};
use crate::ledger::{self, State};
use crate::record::chain::{self, EntryTree, LEDGER};
use crate::record::entry::{Entry, Event, SignedBy, Text};
use crate::record::envelope;
use crate::record::key::Key;
use crate::record::store::Unsent;
use crate::release::History;

/// An entry that was signed in this clone.
pub struct Written {
    pub id: Digest,
    pub event: Event,
    /// It starts trust afresh, so every other clone must pin its id.
    pub is_fresh_start: bool,
}

impl Written {
    fn of(entry: &Entry, view: &View) -> Self {
        let is_fresh_start = matches!(entry.body.event, Event::Start(_)) && view.folded.first_start().is_some();
        Self { id: entry.id, event: entry.body.event.clone(), is_fresh_start }
    }
}

/// Writes what counts as entered, as far as this key may sign it. A complete quorum needs none.
pub fn enter_due(view: &View, history: &History, key: Option<&Key>) -> Result<Vec<Written>> {
    if history.due.is_empty() {
        return Ok(Vec::new());
    }
    let mut state = view.folded.state.clone();
    let due: Vec<_> = history.due.iter().filter(|entry| try_admit(&mut state, entry, history, key)).collect();
    let packed = due.iter().map(|entry| pack(view, history, entry, key)).collect::<Result<Vec<_>>>()?;
    append(view, &due, &packed)?;
    Ok(due.iter().map(|entry| Written::of(entry, view)).collect())
}

/// Writes all that is due, and then this entry. `before_storing` runs once everything is signed, and before
/// anything is stored. It gives `None`, and does nothing, if the key may not sign the entry.
pub fn write_entry(
    view: &View,
    history: &History,
    entry: &Entry,
    key: &Key,
    before_storing: impl FnOnce() -> Result<()>,
) -> Result<Option<Vec<Written>>> {
    let (mut state, key) = (view.folded.state.clone(), Some(key));
    let mut entries: Vec<_> = history.due.iter().filter(|entry| try_admit(&mut state, entry, history, key)).collect();
    if !try_admit(&mut state, entry, history, key) {
        return Ok(None);
    }
    entries.push(entry);
    let packed = entries.iter().map(|entry| pack(view, history, entry, key)).collect::<Result<Vec<_>>>()?;
    before_storing()?;
    append(view, &entries, &packed)?;
    Ok(Some(entries.iter().map(|entry| Written::of(entry, view)).collect()))
}

/// Whether the ledger would admit the entry from this key. If so, the state takes it in.
fn try_admit(state: &mut State, entry: &Entry, history: &History, key: Option<&Key>) -> bool {
    let signed_by = match key {
        Some(key) => SignedBy::Key(key.public.fingerprint.clone()),
        None if entry.body.event.rests_on_quorum() => SignedBy::Nobody,
        None => return false,
    };
    let signed = Entry { signed_by, ..entry.clone() };
    ledger::admit(state, &signed, &history.pinned).map(|change| state.apply(change)).is_ok()
}

/// Signs the entry, and writes its tree. It moves no ref.
pub fn pack(view: &View, history: &History, entry: &Entry, key: Option<&Key>) -> Result<EntryTree> {
    let (records, event) = (&view.records, &entry.body.event);
    let sealed = envelope::wrap(&entry.body.to_statement(), key)?;
    let filed_on = match event {
        Event::Release(_) | Event::Deploy(_) => entry.records.decisions.first().map(|signed| signed.about.commit),
        Event::Terms(_) => history.root(),
        Event::Lift(lift) => Some(lift.commit),
        _ => None,
    };
    let lines = filed_on.map_or(Ok(BTreeSet::new()), |object| records.lines_of(object, &entry.body.records))?;
    let mut texts: Vec<_> = entry.texts.values().map(Text::bytes).collect();
    if let Event::Start(start) = event {
        for held in start.old.iter().flat_map(|old| &old.notes) {
            texts.push(records.text(held.commit)?);
        }
    }
    chain::pack(records.repo, &event.to_string(), &sealed.line, &lines, &texts)
}

/// Moves this clone's ledger on by these entries. Another run may have added some meanwhile. Ours go on top of
/// those, and the fold decides.
fn append(view: &View, entries: &[&Entry], packed: &[EntryTree]) -> Result<()> {
    if entries.is_empty() {
        return Ok(());
    }
    let (repo, unsent) = (view.records.repo, Unsent::of(view.records.repo));
    let overtaken = || {
        Error::new("another run has changed the ledger meanwhile").next("Run this again.").of_kind(ErrorKind::Transient)
    };
    entries.iter().try_for_each(|entry| unsent.add(entry.id))?;
    repo.update(LEDGER, |tip| {
        let own = LedgerCopy::own_at(repo, tip).map_err(|_| overtaken())?;
        let mut copy = unite(repo, own, view.copy.published.clone(), &view.pinned).map_err(|_| overtaken())?;
        copy.pending.retain(|(_, id)| !view.folded.undone.contains(id));
        let is_there = |entry: &Entry| copy.pending.iter().any(|(_, id)| *id == entry.id);
        let starts_ledger = view.folded.state.starts.is_empty() && !is_there(entries[0]);
        let has_grown = || copy.links().len() > view.folded.links.len() - view.folded.undone.len();
        if starts_ledger && has_grown() {
            return Err(overtaken());
        }
        let pending: Vec<_> = copy.pending.iter().map(|&(link, _)| link).collect();
        let mut tip = chain::rebase(repo, published_tip(&copy), &pending)?;
        for (_, packed) in entries.iter().zip(packed).filter(|(entry, _)| !is_there(entry)) {
            tip = Some(chain::commit(repo, tip, packed)?.commit);
        }
        Ok(tip)
    })?;
    let is_written_again = |id: &&Digest| entries.iter().any(|entry| entry.id == **id);
    view.folded.undone.iter().filter(|id| !is_written_again(id)).for_each(|&id| unsent.remove(id));
    Ok(())
}
