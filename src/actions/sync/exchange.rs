//! Fetches, unites, and pushes until the remote takes it.

use std::time::Duration;

use super::sendable::{HeldBack, hold_back};
use super::tags::{self, ReleaseNames, RemoteRefs};
use super::{complete, recent};
use crate::digest::Digest;
use crate::error::{Context, Error, Result};
use crate::record::layout::{FACTS, NOTES, RAW};
use crate::record::outgoing::Outgoing;
use crate::record::outline::{self, OUTLINE};
use crate::record::store::{self, Unsent};
use crate::record::union::{dropped, unite};
use crate::repo::{Id, Lender, Program, Repo};
use crate::words::without_secrets;

const ATTEMPTS: u64 = 40;
/// A lock that outlasts this many attempts is not another push's.
const ATTEMPTS_ON_LOCK: u64 = 6;

/// The remote, by name or address, and what to exchange with it. Without `push`, it only fetches.
pub struct Request {
    pub remote: String,
    pub push: bool,
    /// Also move the kept reports.
    pub raw: bool,
    /// Fetch only what a check of HEAD needs, where the remote allows that.
    pub recent: bool,
}

/// What moved in each direction, and what was left alone.
#[derive(Default)]
pub struct Synced {
    pub fetched: bool,
    /// The clone was shallow.
    pub fetched_history: bool,
    /// Older records were only listed.
    pub left_out_old: bool,
    pub pushed: bool,
    pub has_records: bool,
    pub held_back: HeldBack,
    pub new_tags: Vec<String>,
    /// Tags that point at another commit on the remote. Neither side is moved.
    pub differing_tags: Vec<String>,
}

type Updates = Vec<(&'static str, Id)>;

struct Exchange<'a> {
    repo: &'a Repo,
    remote: &'a str,
    /// Facts come before the notes that name them, and notes before the tags that pin them.
    references: Vec<&'static str>,
    names: ReleaseNames,
    will_push: bool,
    /// The remote's records are listed, and fetched as they are needed.
    is_borrowing: bool,
    synced: Synced,
}

/// Takes the remote's records and release tags, then sends the records that may go. It pushes no tag.
pub fn sync(repo: &Repo, request: &Request) -> Result<Synced> {
    // Another remote is to get every record, and not only those that were made here.
    if let Some(lender) = repo.lender().ok().flatten().filter(|lender| request.push && lender.remote != request.remote)
    {
        sync(repo, &Request { remote: lender.remote, push: false, raw: false, recent: false })?;
    }
    let references = request.raw.then_some(RAW).into_iter().chain([FACTS, NOTES]).collect();
    let names = ReleaseNames::read(repo)?;
    let (remote, will_push) = (request.remote.as_str(), request.push);
    let is_borrowing = request.recent && may_borrow(repo, remote)?;
    let mut exchange = Exchange { repo, remote, references, names, will_push, is_borrowing, synced: Synced::default() };
    let theirs = exchange.list()?;
    exchange.synced.fetched_history = complete::fetch_history(repo, &request.remote, &theirs)?;
    exchange.take_in(&theirs)?;
    // Some servers hand out no single object.
    if exchange.is_borrowing && recent::fetch_ahead(repo).is_err() {
        exchange.is_borrowing = false;
        exchange.take_in(&theirs)?;
    }
    complete::fetch_files(repo)?;
    if request.push {
        exchange.send(theirs)?;
    }
    let left_out_old = exchange.is_borrowing;
    Ok(Synced { has_records: left_out_old || repo.tip(NOTES)?.is_some(), left_out_old, ..exchange.synced })
}

/// Whether this clone may only list the remote's records, and leave the old ones there.
fn may_borrow(repo: &Repo, remote: &str) -> Result<bool> {
    // An address may hold a password, so only a name is remembered.
    if !repo.is_remote_name(remote) {
        return Ok(false);
    }
    let lender = repo.lender()?;
    let has_notes = repo.tip(NOTES)?.is_some();
    match lender {
        Some(lender) => Ok(lender.remote == remote),
        // A full clone stays full.
        None => Ok(!has_notes),
    }
}

impl Exchange<'_> {
    fn list(&self) -> Result<RemoteRefs> {
        self.repo
            .program()?
            .remote_refs(self.remote, &[&self.references[..], &[OUTLINE, "refs/tags/*", "refs/heads/*"]].concat())
    }

    /// Unites the remote's refs with ours, and takes the release tags that we lack.
    fn take_in(&mut self, theirs: &RemoteRefs) -> Result<()> {
        let repo = self.repo;
        let tags = tags::compare(repo, &self.names, theirs)?;
        let mut wanted: Vec<_> = tags.missing.keys().chain(tags.flattened.keys()).map(String::as_str).collect();
        let outline = theirs.get(OUTLINE).copied().filter(|_| self.is_borrowing || self.will_push);
        if outline.is_some() && outline != repo.tip(OUTLINE)? {
            wanted.push(OUTLINE);
        }
        if self.is_borrowing {
            self.fetch(&std::mem::take(&mut wanted))?;
            self.is_borrowing = recent::borrow(repo, self.remote, theirs)?;
        }
        if !self.is_borrowing {
            self.unite_with(theirs, wanted)?;
        }
        if let Some(outline) = outline.filter(|&outline| repo.has_commit(outline)) {
            repo.update(OUTLINE, |_| Ok(Some(outline)))?;
        }
        for (name, id) in tags.missing {
            repo.update(&name, |tip| Ok(tip.or(Some(id))))?;
            self.synced.new_tags.push(name.trim_start_matches("refs/tags/").to_owned());
        }
        for (name, tag) in tags.flattened {
            repo.update(&name, |tip| Ok(if tip == Some(tag.commit) { Some(tag.annotated) } else { tip }))?;
            self.synced.new_tags.push(name.trim_start_matches("refs/tags/").to_owned());
        }
        self.synced.differing_tags = tags.differing;
        Ok(())
    }

    fn fetch(&self, names: &[&str]) -> Result<()> {
        if names.is_empty() { Ok(()) } else { self.repo.program()?.fetch(self.remote, names) }
    }

    /// Fetches all of the remote's records, and in the same go the other refs that are `wanted`.
    fn unite_with(&mut self, theirs: &RemoteRefs, mut wanted: Vec<&str>) -> Result<()> {
        let repo = self.repo;
        for &name in &self.references {
            if let Some(&tip) = theirs.get(name)
                && (!repo.has_object(tip) || repo.tip(name)? != Some(tip))
            {
                wanted.push(name);
            }
        }
        self.fetch(&wanted)?;
        for &name in &self.references {
            let their_tip = theirs.get(name).copied();
            store::update(repo, name, |ours| {
                if let Some(tip) = their_tip.filter(|_| their_tip != ours) {
                    self.synced.fetched |= ours.is_none() || dropped(repo, name, tip, ours)? > 0;
                }
                unite(repo, name, ours, their_tip)
            })?;
        }
        let is_superseded = match repo.lender() {
            Ok(Some(lender)) if lender.remote == self.remote => {
                store::keep_borrowed(repo, theirs.get(NOTES).copied())?;
                true
            }
            Ok(_) => false,
            // One that cannot be read is of no use either.
            Err(_) => true,
        };
        if is_superseded { repo.forget_lender() } else { Ok(()) }
    }

    fn send(&mut self, mut theirs: RemoteRefs) -> Result<()> {
        let mut attempt = 0;
        loop {
            // Listed first, so that a tag which is made meanwhile stays unsent.
            let unsent = Unsent::of(self.repo).list();
            let mut outgoing = Outgoing::new(self.repo, theirs.get(NOTES).copied())?;
            self.synced.held_back = hold_back(self.repo, self.remote, &theirs, &self.names, &mut outgoing)?;
            let updates = self.updates(&outgoing, &theirs)?;
            let Err(error) = self.push(&updates, &theirs) else {
                theirs.extend(updates.iter().map(|&(name, tip)| (name.to_owned(), tip)));
                self.finish(&updates, &theirs, &unsent, &outgoing.held_back())?;
                if outgoing.their_notes() >= outline::LEAST_NOTES {
                    // Without it, `--recent` is slower and just as right.
                    self.send_outline(&theirs).ok();
                }
                return Ok(());
            };
            attempt += 1;
            std::thread::sleep(Duration::from_millis(fastrand::u64(10..40 + 40 * attempt)));
            let before = std::mem::replace(&mut theirs, self.list()?);
            let was_overtaken = self.references.iter().any(|name| before.get(*name) != theirs.get(*name));
            // Git has no exit code for this, and is run with untranslated messages.
            let was_locked =
                attempt < ATTEMPTS_ON_LOCK && error.causes.iter().any(|line| line.contains("cannot lock ref"));
            if attempt == ATTEMPTS || !(was_overtaken || was_locked) {
                return Err(not_taken(self.remote, error));
            }
            self.take_in(&theirs)?;
        }
    }

    fn updates(&self, outgoing: &Outgoing, theirs: &RemoteRefs) -> Result<Updates> {
        let mut updates = Updates::new();
        for &name in &self.references {
            let their_tip = theirs.get(name).copied();
            let tip = match name {
                NOTES => outgoing.notes_commit(self.repo)?,
                _ => outgoing.blobs_commit(self.repo, name, their_tip)?,
            };
            updates.extend(tip.filter(|_| tip != their_tip).map(|tip| (name, tip)));
        }
        Ok(updates)
    }

    fn push(&self, updates: &Updates, theirs: &RemoteRefs) -> Result<()> {
        let git = self.repo.program()?;
        let Some(tips) = recent::tips_of(theirs).filter(|_| self.is_borrowing) else {
            return push_all(&git, self.remote, updates, theirs);
        };
        // This clone has the remote's tips, and not their parents.
        let edge = tempfile::NamedTempFile::new().context("cannot make a temporary file")?;
        std::fs::write(&edge, format!("{}\n{}\n", tips.notes, tips.facts)).context(edge.path().display())?;
        push_all(&git.with_shallow_file(edge.path()), self.remote, updates, theirs)
    }

    fn send_outline(&self, theirs: &RemoteRefs) -> Result<()> {
        let Some(tips) = recent::tips_of(theirs) else { return Ok(()) };
        let previous = theirs.get(OUTLINE).copied().filter(|&previous| self.repo.has_commit(previous));
        let outline = outline::write(self.repo, tips, previous)?;
        if Some(outline) != previous {
            self.repo.program()?.push_over(self.remote, OUTLINE, outline)?;
        }
        self.repo.update(OUTLINE, |_| Ok(Some(outline)))
    }

    /// `theirs` are the remote's refs after the push.
    fn finish(
        &mut self,
        updates: &Updates,
        theirs: &RemoteRefs,
        unsent: &[Digest],
        held_back: &[Digest],
    ) -> Result<()> {
        if let Some(tips) = recent::tips_of(theirs).filter(|_| self.is_borrowing) {
            self.repo.set_lender(&Lender::new(self.remote, tips.by_name()))?;
        } else {
            for &(name, pushed) in updates {
                store::update(self.repo, name, |ours| unite(self.repo, name, ours, Some(pushed)))?;
            }
        }
        for &record in unsent.iter().filter(|record| !held_back.contains(record)) {
            Unsent::of(self.repo).remove(record);
        }
        self.synced.pushed = !updates.is_empty();
        Ok(())
    }
}

/// Even in an atomic push, git takes the other refs when it hides one. So the notes wait until
/// the remote has shown that it takes the facts.
fn push_all(git: &Program, remote: &str, updates: &Updates, theirs: &RemoteRefs) -> Result<()> {
    if updates.is_empty() {
        return Ok(());
    }
    if let Some(&untried) = updates.iter().find(|(name, _)| *name == FACTS && !theirs.contains_key(FACTS)) {
        git.push_records(remote, &[untried])?;
    }
    git.push_records(remote, updates)
}

fn not_taken(remote: &str, mut error: Error) -> Error {
    error.causes.insert(0, format!("{} did not take the records", without_secrets(remote)));
    error.next(format!(
        "They are safe in this clone. Check that you may push {NOTES} and refs/release-gate/*, then run \
         `release-gate sync` again; some servers must be told to allow these refs."
    ))
}
