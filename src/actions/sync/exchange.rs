//! Fetches, unites, and pushes until the remote takes it.

use std::path::PathBuf;
use std::time::Duration;

use super::entries::{Dropped, Lapsed, LedgerSync, Sendable};
use super::sendable::hold_back;
use super::tags::{self, ReleaseNames, RemoteRefs};
use super::{complete, deploy, recent};
use crate::actions::environment::ProcessContext;
use crate::actions::failure::{ActionResult, Attempt};
use crate::actions::ledger::{LedgerCopy, Written};
use crate::error::{Context, Error, Result};
use crate::record::chain::{self, BRANCH, LEDGER};
use crate::record::entry::Event;
use crate::record::key::Key;
use crate::record::layout::{FACTS, NOTES, RAW};
use crate::record::outgoing::Outgoing;
use crate::record::outline::{self, OUTLINE};
use crate::record::store;
use crate::record::union::{dropped, unite};
use crate::release::Tag;
use crate::repo::{GitProgram, Id, RecordRemote, Repo};
use crate::words::without_secrets;

/// A depth that holds any ledger. It is below git's greatest depth, which would deepen all of the clone.
const WHOLE_LEDGER: u32 = 1_000_000_000;
const ATTEMPTS: u64 = 40;
/// A lock that outlasts this many attempts is not another push's.
const ATTEMPTS_ON_LOCK: u64 = 6;

/// What to exchange with a remote. Without `push`, it only fetches.
#[derive(Clone, Default)]
pub struct Request {
    /// The remote's name or address.
    pub remote: String,
    pub push: bool,
    /// Also move the kept reports.
    pub raw: bool,
    /// Fetch only what a check of HEAD needs, where the remote allows that.
    pub recent: bool,
    /// Fetch only what verifying this tag needs.
    pub for_tag: Option<String>,
    /// Move the remote's ledger to a branch, which a hosted forge can protect.
    pub protect: bool,
    pub key: Option<PathBuf>,
    pub trust: Vec<String>,
}

/// What moved in each direction, and what was left alone.
#[derive(Default)]
pub struct Synced {
    pub remote: String,
    pub fetched: bool,
    /// The clone was shallow, and now has its history.
    pub fetched_history: bool,
    /// The tag of `--for`, if only its history can prove it.
    pub needed_history: Option<String>,
    /// Older records were only listed.
    pub left_out_old: bool,
    pub pushed: bool,
    pub has_records: bool,
    /// A tag that names records, where neither side has any.
    pub orphaned_tag: Option<String>,
    /// How many records are on commits that the remote has not been shown.
    pub held_back: usize,
    /// How many entries were published before, and were not on the remote.
    pub lost_entries: usize,
    pub written: Vec<Written>,
    pub dropped: Vec<Dropped>,
    pub lapsed: Vec<Lapsed>,
    pub waiting: Vec<Event>,
    /// The remote that pending entries go to, if that is another.
    pub published_by: Option<String>,
    /// The remote's ledger is on its branch, as `--protect` asked.
    pub protected: bool,
    pub new_tags: Vec<String>,
    /// Tags that point at another commit on the remote. Neither side is moved.
    pub differing_tags: Vec<String>,
}

impl Synced {
    /// For a command that syncs on its way. A freeze or a withdrawal must not vanish without a word.
    pub fn require_none_dropped(self) -> ActionResult<Self> {
        match self.dropped.first() {
            Some(Dropped { event, target, obstacle }) => {
                Err(Attempt::Publish(event.clone().into()).refused(target.as_ref(), obstacle.clone()))
            }
            None => Ok(self),
        }
    }
}

/// The refs to push, each with its new tip.
type Updates = Vec<(&'static str, Id)>;

/// One exchange with one address of a remote.
struct Exchange<'a> {
    repo: &'a Repo,
    remote: &'a str,
    /// The refs whose two copies are united: the notes, the facts, and any kept reports. The ledger is not among them.
    record_refs: Vec<&'static str>,
    names: ReleaseNames,
    /// The remote's records are listed, and fetched as they are needed.
    is_borrowing: bool,
    request: &'a Request,
    entries: LedgerSync<'a>,
    synced: Synced,
}

/// Takes the remote's ledger, records and release tags, then sends what may go. It pushes no tag.
pub fn sync(environment: &ProcessContext, request: &Request) -> ActionResult<Synced> {
    // A key that was not named may be meant for another job, so it is used only if that costs nothing.
    let source = environment.key_source(request.key.as_deref(), &environment.repo()?).ok().flatten();
    let key = match source.map(|source| source.load()) {
        Some(key) if request.key.is_some() => Some(key?),
        key => key.and_then(Result::ok).filter(|key| key.is_silent()),
    };
    sync_with(environment, request, key.as_ref())
}

/// As `sync`, for a command that has its key in hand.
pub fn sync_with(environment: &ProcessContext, request: &Request, key: Option<&Key>) -> ActionResult<Synced> {
    let addresses = environment.repo()?.config_values(&format!("remote.{}.pushurl", request.remote));
    let Some((first, others)) = addresses.split_first().filter(|_| request.push) else {
        return exchange(environment, request, key);
    };
    // What is pushed must stand on what that very address has, which may differ from what the remote fetches.
    let fetched = exchange(environment, &Request { push: false, protect: false, ..request.clone() }, key)?;
    let push_to =
        |address: &String| exchange(environment, &Request { remote: address.clone(), ..request.clone() }, key);
    let mut synced = push_to(first)?;
    for address in others {
        let other = push_to(address)?;
        synced.pushed |= other.pushed;
        synced.dropped.extend(other.dropped);
    }
    synced.fetched |= fetched.fetched;
    synced.new_tags.extend(fetched.new_tags);
    synced.written.extend(fetched.written);
    synced.dropped.extend(fetched.dropped);
    synced.lapsed.extend(fetched.lapsed);
    Ok(Synced { remote: request.remote.clone(), ..synced })
}

fn exchange(environment: &ProcessContext, request: &Request, key: Option<&Key>) -> ActionResult<Synced> {
    let repo = &environment.repo()?;
    let remote = &request.remote;
    // Another remote is to get every record, and not only those that were made here.
    if let Some(record_remote) =
        repo.record_remote().ok().flatten().filter(|record_remote| request.push && record_remote.remote != *remote)
    {
        let fetch_all = Request { remote: record_remote.remote, trust: request.trust.clone(), ..Request::default() };
        sync(environment, &fetch_all)?.require_none_dropped()?;
    }
    let had_records = repo.tip(NOTES)?.is_some();
    let known_tags: Vec<_> = repo.tags()?.into_iter().map(|tag| tag.name).filter(|_| had_records).collect();
    let mut exchange = Exchange {
        repo,
        remote,
        record_refs: request.raw.then_some(RAW).into_iter().chain([FACTS, NOTES]).collect(),
        names: match &request.for_tag {
            Some(tag) => ReleaseNames::only(tag),
            None => ReleaseNames::read(repo)?,
        },
        is_borrowing: (request.recent || request.for_tag.is_some()) && may_borrow(repo, remote)?,
        request,
        entries: LedgerSync {
            repo,
            trust: &request.trust,
            key,
            known_tags: &known_tags,
            dropped: Vec::new(),
            written: Vec::new(),
        },
        synced: Synced { remote: remote.clone(), published_by: other_publisher(repo, remote), ..Synced::default() },
    };

    let known_entries = LedgerCopy::own_at(repo, repo.tip(LEDGER)?).map_or(0, |own| own.published.len());
    let theirs = exchange.list_their_refs()?;
    match &request.for_tag {
        Some(tag) => exchange.fetch_for_tag(&theirs, tag)?,
        None => exchange.fetch_all(&theirs)?,
    }
    exchange.entries.enter(request.push)?;
    if request.push {
        exchange.send(theirs)?;
    }
    exchange.synced.lapsed = exchange.entries.lapsed(known_entries)?;
    let left_out_old = exchange.is_borrowing;
    let LedgerSync { dropped, written, .. } = exchange.entries;
    let has_notes = left_out_old || repo.tip(NOTES)?.is_some();
    let has_records = has_notes || repo.tip(LEDGER)?.is_some();
    // A ledger on its branch comes along with any copy of the repository, so it does not show that the notes did.
    let tags = if has_notes { Vec::new() } else { repo.tags()? };
    let orphaned_tag = tags.iter().map(Tag::from).find(|tag| !tag.pins.is_empty()).map(|tag| tag.name);
    Ok(Synced { has_records, orphaned_tag, left_out_old, dropped, written, ..exchange.synced })
}

/// The remote that publishes, unless it is this one. Two lists that each took entries could never be one again.
fn other_publisher(repo: &Repo, remote: &str) -> Option<String> {
    let publisher = chain::publishing_remote(repo);
    let address = |name: &str| {
        let address = without_secrets(&repo.config(&format!("remote.{name}.url")).unwrap_or(name.to_owned()));
        address.trim_end_matches('/').trim_end_matches(".git").to_owned()
    };
    let pushed_to = repo.config_values(&format!("remote.{publisher}.pushurl"));
    let is_its_push_address = pushed_to.first().is_some_and(|first| first == remote);
    let is_this_remote = address(&publisher) == address(remote) || is_its_push_address;
    (repo.is_remote_name(&publisher) && !is_this_remote).then_some(publisher)
}

/// The name and the tip of the remote's ledger: its branch where that exists, or else its own ref.
pub(super) fn ledger_of(theirs: &RemoteRefs) -> Option<(&'static str, Id)> {
    [BRANCH, LEDGER].into_iter().find_map(|name| Some((name, *theirs.get(name)?)))
}

/// Whether this clone may only list the remote's records, and leave the old ones there.
fn may_borrow(repo: &Repo, remote: &str) -> Result<bool> {
    // An address may hold a password, so only a name is remembered.
    if !repo.is_remote_name(remote) {
        return Ok(false);
    }
    let record_remote = repo.record_remote()?;
    let has_notes = repo.tip(NOTES)?.is_some();
    match record_remote {
        Some(record_remote) => Ok(record_remote.remote == remote),
        // A full clone stays full.
        None => Ok(!has_notes),
    }
}

impl Exchange<'_> {
    fn list_their_refs(&self) -> Result<RemoteRefs> {
        self.repo.program()?.remote_refs(
            self.remote,
            &[&self.record_refs[..], &[LEDGER, OUTLINE, "refs/tags/*", "refs/heads/*"]].concat(),
        )
    }

    fn fetch_all(&mut self, theirs: &RemoteRefs) -> ActionResult<()> {
        self.synced.fetched_history = complete::fetch_history(self.repo, self.remote, theirs)?;
        self.take_ledger_and_records(theirs)?;
        // Some servers hand out no single object.
        if self.is_borrowing && recent::fetch_ahead(self.repo).is_err() {
            self.is_borrowing = false;
            self.take_ledger_and_records(theirs)?;
        }
        Ok(complete::fetch_files(self.repo)?)
    }

    fn fetch_for_tag(&mut self, theirs: &RemoteRefs, tag: &str) -> ActionResult<()> {
        deploy::fetch_tag(self.repo, self.remote, theirs, tag)?;
        self.take_ledger_and_records(theirs)?;
        if deploy::fetch_needs(self.repo, self.remote, tag, &self.request.trust).is_ok_and(|is_enough| is_enough) {
            return Ok(());
        }
        self.synced.needed_history = Some(tag.to_owned());
        (self.names, self.is_borrowing) = (ReleaseNames::read(self.repo)?, false);
        self.fetch_all(theirs)
    }

    /// The ledger names tags, and its start is held against the records. So it is fetched first, and taken last.
    fn take_ledger_and_records(&mut self, theirs: &RemoteRefs) -> ActionResult<()> {
        let repo = self.repo;
        if let Some((name, tip)) = ledger_of(theirs) {
            if repo.is_shallow()? {
                repo.program()?.fetch_to_depth(self.remote, WHOLE_LEDGER, &[name])?;
            } else if repo.tip(LEDGER)? != Some(tip) {
                // A fetch that was killed may have left the commit without its files, so only the ref is believed.
                self.fetch(&[name])?;
            }
        }
        let their_tip = ledger_of(theirs).map(|(_, tip)| tip);
        let their_links = LedgerCopy::at(repo, their_tip)?.published;
        if self.request.for_tag.is_none() {
            self.names.add_entered(repo, &their_links)?;
        }
        self.take_records(theirs)?;
        self.synced.fetched |= self.entries.take(their_tip)?;
        let published = LedgerCopy::own_at(repo, repo.tip(LEDGER)?)?.published;
        self.synced.lost_entries = published.len().saturating_sub(their_links.len());
        Ok(())
    }

    /// Unites the remote's refs with ours, and takes the release tags that we lack.
    fn take_records(&mut self, theirs: &RemoteRefs) -> Result<()> {
        let repo = self.repo;
        let tags = tags::compare(repo, &self.names, theirs)?;
        let mut wanted: Vec<_> = tags.missing.keys().chain(tags.flattened.keys()).map(String::as_str).collect();
        let outline = theirs.get(OUTLINE).copied().filter(|_| self.is_borrowing || self.request.push);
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
        for &name in &self.record_refs {
            if let Some(&tip) = theirs.get(name)
                && (!repo.has_object(tip) || repo.tip(name)? != Some(tip))
            {
                wanted.push(name);
            }
        }
        self.fetch(&wanted)?;
        for &name in &self.record_refs {
            let their_tip = theirs.get(name).copied();
            store::update(repo, name, |ours| {
                if let Some(tip) = their_tip.filter(|_| their_tip != ours) {
                    self.synced.fetched |= ours.is_none() || dropped(repo, name, tip, ours)? > 0;
                }
                unite(repo, name, ours, their_tip)
            })?;
        }
        let is_superseded = match repo.record_remote() {
            Ok(Some(record_remote)) if record_remote.remote == self.remote => {
                store::keep_borrowed(repo, theirs.get(NOTES).copied())?;
                true
            }
            Ok(_) => false,
            // One that cannot be read is of no use either.
            Err(_) => true,
        };
        if is_superseded { repo.forget_record_remote() } else { Ok(()) }
    }

    /// Pushes what may go. If another push came first, it takes that in and tries again.
    fn send(&mut self, mut theirs: RemoteRefs) -> ActionResult<()> {
        let mut attempt = 0;
        loop {
            let mut outgoing = Outgoing::new(self.repo, theirs.get(NOTES).copied())?;
            self.synced.held_back = hold_back(self.repo, self.remote, &theirs, &self.names, &mut outgoing)?;
            let sendable = self.entries.sendable(&theirs, &outgoing.held_back(), self.synced.published_by.is_none())?;
            let updates = self.updates(&outgoing, &sendable, &theirs)?;
            let Err(error) = self.push(&updates, &theirs) else {
                theirs.extend(updates.iter().map(|&(name, tip)| (name.to_owned(), tip)));
                self.finish(&updates, &theirs, sendable)?;
                if outgoing.their_notes(self.repo).is_ok_and(|count| count >= outline::LEAST_NOTES) {
                    // Without it, `--recent` is slower and just as right.
                    self.send_outline(&theirs).ok();
                }
                return Ok(());
            };
            attempt += 1;
            std::thread::sleep(Duration::from_millis(fastrand::u64(10..40 + 40 * attempt)));
            let before = std::mem::replace(&mut theirs, self.list_their_refs()?);
            let was_overtaken =
                self.record_refs.iter().chain(&[LEDGER, BRANCH]).any(|name| before.get(*name) != theirs.get(*name));
            // Git has no exit code for this, and is run with untranslated messages.
            let was_locked =
                attempt < ATTEMPTS_ON_LOCK && error.causes.iter().any(|line| line.contains("cannot lock ref"));
            if attempt == ATTEMPTS || !(was_overtaken || was_locked) {
                return Err(not_taken(self.remote, error).into());
            }
            self.take_ledger_and_records(&theirs)?;
            self.entries.enter(true)?;
        }
    }

    /// The refs to push, in the order in which they may arrive: the facts, the ledger, and then the notes, which show
    /// that there is a ledger.
    fn updates(&self, outgoing: &Outgoing, sendable: &Sendable, theirs: &RemoteRefs) -> Result<Updates> {
        let is_on_branch = self.request.protect || theirs.contains_key(BRANCH);
        let mut tips = Vec::new();
        for &name in self.record_refs.iter().filter(|&&name| name != NOTES) {
            tips.push((name, outgoing.blobs_commit(self.repo, name, theirs.get(name).copied())?));
        }
        tips.push((if is_on_branch { BRANCH } else { LEDGER }, sendable.tip));
        tips.push((NOTES, outgoing.notes_commit(self.repo)?));
        let moved = tips.into_iter().filter(|(name, tip)| tip.as_ref() != theirs.get(*name));
        Ok(moved.filter_map(|(name, tip)| Some((name, tip?))).collect())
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

    /// Brings this clone in line with a push that succeeded. `theirs` are the remote's refs after it.
    fn finish(&mut self, updates: &Updates, theirs: &RemoteRefs, sendable: Sendable) -> ActionResult<()> {
        self.entries.mark_sent(&sendable)?;
        if let Some(tips) = recent::tips_of(theirs).filter(|_| self.is_borrowing) {
            self.repo.set_record_remote(&RecordRemote::new(self.remote, tips.by_name()))?;
        } else {
            for &(name, pushed) in updates.iter().filter(|(name, _)| self.record_refs.contains(name)) {
                store::update(self.repo, name, |ours| unite(self.repo, name, ours, Some(pushed)))?;
            }
        }
        self.synced.protected = self.request.protect && theirs.contains_key(BRANCH);
        if let Some(&left_behind) = theirs.get(LEDGER).filter(|_| self.synced.protected) {
            // Nobody reads it from now on, so a server that keeps it does no harm.
            self.repo.program()?.delete_ref(self.remote, LEDGER, left_behind).ok();
        }
        self.synced.waiting = sendable.waiting;
        self.synced.pushed = !updates.is_empty();
        Ok(())
    }
}

/// Even in an atomic push, git takes the other refs when it hides one. So the notes wait until
/// the remote has shown that it takes the facts.
fn push_all(git: &GitProgram, remote: &str, updates: &Updates, theirs: &RemoteRefs) -> Result<()> {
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
