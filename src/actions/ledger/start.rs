//! Where a history starts: at its ledger's start, which must be believable, or else at one that is yet to be written.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::fold::Folded;
use super::pins::Pinned;
use crate::actions::failure::{ActionResult, Attempt, Failure};
use crate::actions::records::{Records, open_text};
use crate::criteria::LoadedCriteria;
use crate::digest::Digest;
use crate::error::{Error, Result};
use crate::gates::{edits_between, governing_edits};
use crate::import::{self, Imported, OldSource};
use crate::ledger::Fault;
use crate::record::chain::Link;
use crate::record::entry::{
    Entry, Event, HeldNote, OldHistory, OldRelease, OldWithdrawal, Start, Text, WithdrawalEvent,
};
use crate::record::note::Note;
use crate::record::signers::{self, Role, RoleHolder, Signers};
use crate::record::statement::{FORMAT, NamedCommit, ProjectText};
use crate::release::{History, HistorySource, Obstacle, Settings, StartFault, Tag};
use crate::repo::Id;
use crate::terms::{Project, ProjectName, Terms};
use crate::words::short;

/// How many of the latest noted commits are searched for a decision that shows a ledger to be missing.
const RECENT_COMMITS: usize = 50;

/// What is known of a clone before its history is worked out.
pub struct Starting<'a> {
    pub records: &'a Records<'a>,
    pub folded: &'a Folded,
    pub pinned: &'a Pinned,
    /// With no ledger, trust starts on this commit's line.
    pub subject: Option<Id>,
    pub sight: StartAcceptance<'a>,
    /// The clone's pending start is being made again.
    pub starts_again: bool,
}

/// Whether a repository has taken the ledger's start as its own. Until it has, the start is held
/// against the old releases that it can see. Each list names the tags that were there first.
#[derive(Clone, Copy, Default)]
pub enum StartAcceptance<'a> {
    #[default]
    Known,
    /// The start is published, so the old releases that it lacks may have come after it.
    Fetched(&'a [String]),
    /// The start is about to be published, so it may lack no old release.
    Offered(&'a [String]),
}

fn refused(obstacle: Obstacle) -> Failure {
    Attempt::Ask.refused(None, obstacle)
}

/// Checks the ledger's start against the pins and the commits, or supposes a start where there is no ledger.
///
/// It gives a pinned commit at which trust is to start afresh, if there is one. The inner error is why
/// the subject's files can start no ledger.
pub fn start_history(starting: &Starting, history: &mut History) -> ActionResult<Result<Option<Id>, Fault>> {
    let Starting { folded, pinned, .. } = starting;
    let claimed = folded.steps.iter().filter_map(|step| step.claim.as_ref());
    pinned.require_known(|id| claimed.clone().any(|claim| claim.id == id))?;
    let Some(step) = folded.first_start() else { return Ok(without_ledger(starting, history)?.map(|()| None)) };
    let Some(Event::Start(start)) = step.entry.as_ref().map(|entry| &entry.body.event) else { return Ok(Ok(None)) };

    let is_of_ledger = |commit: &Id| folded.links.iter().any(|link| link.commit == *commit);
    let (of_ledger, roots): (Vec<_>, Vec<_>) = pinned.commits.iter().copied().partition(is_of_ledger);
    // An entry's own id, or a commit of the ledger, vouches for all before it.
    let is_vouched_for =
        !of_ledger.is_empty() || history.state.starts.iter().any(|each| pinned.entries.contains(&each.entry.id));
    let fault = find_falsehood(starting, history, start, step.link, &roots)?;
    if let Some(fault) = fault.filter(|_| !is_vouched_for) {
        return Err(refused(fault));
    }
    if !is_vouched_for
        && history.has_ancestry()
        && let Some(fault) = find_omission(starting, history, start, step.link, &roots)?
    {
        return Err(refused(Obstacle::FalseStart(fault)));
    }
    let mut fresh = None;
    for pin in roots {
        fresh = fresh.or(judge_pin(starting, history, start, pin, is_vouched_for)?);
    }
    Ok(Ok(fresh))
}

fn old_format_history<'a>(history: &'a History, notes: &'a dyn Fn(Id) -> Result<Arc<Note>>) -> OldSource<'a> {
    OldSource { source: history.source, graph: history.graph, tags: history.tags, notes }
}

/// What the clone's own tags and notes of formats 1 and 2 come to.
///
/// Where no tag has an old decision, every note on the line of `subject` is searched for one.
fn import(
    starting: &Starting,
    history: &History,
    subject: Option<Id>,
    roots: &[Id],
) -> Result<Result<Option<Imported>, Vec<Id>>> {
    let records = starting.records;
    records.learn_keys(&[history.graph.marks(), roots].concat())?;
    records.load_notes(history.graph.marks())?;
    import::import(old_format_history(history, &|commit| records.note(commit)), subject, roots)
}

/// Supposes the start that a clone with no ledger would write: from its old records, or else from the files of the
/// pinned root or the subject. The inner error is why the ledger's rules would not admit it.
fn without_ledger(starting: &Starting, history: &mut History) -> ActionResult<Result<(), Fault>> {
    let (source, roots) = (history.source, &starting.pinned.commits);
    for &root in roots {
        require_signers(&*source.settings(root)?, root)?;
    }
    let imported =
        import(starting, history, starting.subject, roots)?.map_err(|rivals| refused(Obstacle::RivalRoots(rivals)))?;
    let pinned_root = roots.iter().copied().max_by_key(|&root| history.graph.rank(root));
    let start = match (imported, pinned_root.or(starting.subject)) {
        (Some(imported), _) => Some(imported_start(starting.records, history, imported)?),
        (None, Some(root)) => fresh_start(history, root)?,
        (None, None) => None,
    };
    let Some(start) = start else { return Ok(Ok(())) };
    if let Err(fault) = history.suppose(start) {
        return Ok(Err(fault));
    }

    if starting.starts_again {
        return Ok(Ok(()));
    }
    // A decision in the new format shows that a ledger exists. Starting another would bring back removed keys.
    let recent = starting.subject.map(|subject| history.noted_up_to(subject)).transpose()?.unwrap_or_default();
    for &commit in recent.iter().take(RECENT_COMMITS).chain(history.graph.marks()) {
        let note = source.note(commit)?;
        let decisions = note.decisions.iter().filter(|signed| signed.body.format >= FORMAT);
        let mut of_ledger = decisions
            .filter(|signed| history.old().is_none() || history.terms().signers.allows(&signed.key, Role::Decide));
        // Pinning a later commit is how to start afresh once the ledger is lost for good.
        let is_before_pin = |commit| pinned_root.is_some_and(|root| history.graph.is_before(commit, root));
        if of_ledger.any(|signed| !is_before_pin(signed.about.commit)) {
            return Err(refused(Obstacle::LedgerMissing));
        }
    }
    Ok(Ok(()))
}

fn require_signers(files: &Settings, root: Id) -> Result<()> {
    match files.signers.clone() {
        Some(signers) => signers.map(drop),
        None => Err(Error::new(format!("the trusted commit {} has no {}", short(root), signers::PATH))
            .next("Name a commit that has one. If it is a commit of the ledger, the ledger here was cut or replaced.")),
    }
}

fn draft_start(
    root: Id,
    signers: Arc<Signers>,
    projects: BTreeMap<ProjectName, Arc<LoadedCriteria>>,
    before_adoption: Vec<NamedCommit>,
    old: Option<(OldHistory, Vec<Text>)>,
) -> Entry {
    let listed =
        projects.iter().map(|(name, loaded)| ProjectText { project: name.clone(), criteria: Some(loaded.sha256) });
    let signers = Text::Signers(signers);
    let (old, old_texts) = old.unzip();
    let start =
        Start { format: FORMAT, root, signers: signers.digest(), projects: listed.collect(), before_adoption, old };
    let texts = projects.into_values().map(Text::Criteria).chain([signers]).chain(old_texts.unwrap_or_default());
    Entry::draft(None, Event::Start(start), Note::default(), texts.collect())
}

/// A start whose terms are the root's files. `None` unless those are signers and criteria.
pub fn fresh_start(history: &History, root: Id) -> Result<Option<Entry>> {
    let files = history.source.settings(root)?;
    let (Some(signers), projects) = (files.valid_signers(), files.valid_projects()) else { return Ok(None) };
    let mut before_adoption = Vec::new();
    for tag in history.tags.iter().filter(|tag| Tag::may_be_release(&tag.name) && !tag.is_arriving) {
        if !history.graph.reaches(tag.commit, root) && history.source.settings(tag.commit)?.signers.is_none() {
            before_adoption.push(NamedCommit { name: tag.name.clone(), commit: tag.commit });
        }
    }
    Ok((!projects.is_empty()).then(|| draft_start(root, signers.clone(), projects, before_adoption, None)))
}

fn imported_start(records: &Records, history: &mut History, imported: Imported) -> Result<Entry> {
    let Imported { root, history: mut old, before_adoption, proved } = imported;
    let mut texts = Vec::new();
    for release in &old.releases {
        texts.extend(records.settings(release.decided)?.valid_criteria(&release.project).cloned().map(Text::Criteria));
    }
    for &commit in &proved.noted {
        old.notes.push(HeldNote { commit, text: Digest::of(records.text(commit)?) });
    }
    history.proved = proved.decisions;
    Ok(draft_start(root, proved.signers, proved.projects, before_adoption, Some((old, texts))))
}

/// Whether these are the very terms, whatever the layout of their files.
fn are_the_same(
    terms: &Terms,
    signers: Option<&Arc<Signers>>,
    projects: &BTreeMap<ProjectName, Arc<LoadedCriteria>>,
) -> bool {
    let has_same_criteria = |((name, agreed), (other, loaded)): ((_, &Project), (_, &Arc<LoadedCriteria>))| {
        name == other && edits_between(&agreed.criteria, &loaded.criteria).is_empty()
    };
    signers.is_some_and(|signers| signers.digest() == terms.signers.digest())
        && terms.projects.len() == projects.len()
        && terms.projects.iter().zip(projects).all(has_same_criteria)
}

/// Holds a start against the commits that it names, and against the notes that it holds. Neither can
/// change, so the answer cannot either. It also proves the old releases for an audit.
fn find_falsehood(
    starting: &Starting,
    history: &mut History,
    start: &Start,
    link: Link,
    roots: &[Id],
) -> Result<Option<Obstacle>> {
    let records = starting.records;
    let terms = history.state.starts[0].terms.clone();
    let Some(listed) = &start.old else {
        if !records.has_commit(start.root) {
            return Ok(None);
        }
        let files = records.settings(start.root)?;
        let is_false = !are_the_same(&terms, files.valid_signers(), &files.valid_projects());
        return Ok(is_false.then_some(Obstacle::FalseStart(StartFault::OtherTerms)));
    };
    if !history.has_ancestry() {
        return if roots.is_empty() { Ok(None) } else { records.repo.require_full_history().map(|()| None) };
    }
    let notes = held_notes(records, listed, link)?;
    let held = |commit| Ok(notes.get(&commit).cloned().unwrap_or_default());
    let proved = import::prove(old_format_history(history, &held), &listed.roots, &listed.releases)?;
    let leads_there =
        listed.roots.last() == Some(&start.root) && are_the_same(&terms, Some(&proved.signers), &proved.projects);
    history.proved = proved.decisions;

    let is_unproved = |name: &String, commit| history.graph.has(commit) && !history.proved.contains_key(name);
    if let Some(release) = listed.releases.iter().find(|release| is_unproved(&release.name, release.commit)) {
        return Ok(Some(Obstacle::FalseStart(StartFault::Unproved { release: release.name.clone() })));
    }
    Ok((!leads_there).then_some(Obstacle::FalseStart(StartFault::OtherTerms)))
}

fn held_notes(records: &Records, listed: &OldHistory, link: Link) -> Result<BTreeMap<Id, Arc<Note>>> {
    let here: Vec<_> = listed.notes.iter().filter(|held| records.has_commit(held.commit)).collect();
    let commits = here.iter().map(|held| held.commit).chain(listed.roots.iter().copied());
    records.learn_keys(&commits.filter(|&commit| records.has_commit(commit)).collect::<Vec<_>>())?;
    let ring = records.ring();
    let opened = records.repo.map_parallel(&here, |repo, held| {
        let text = link.text(repo, held.text)?.unwrap_or_default();
        Ok((held.commit, Arc::new(open_text(repo, &text, held.commit, &ring)?)))
    });
    opened.into_iter().collect()
}

/// What an old history shows that the start does not, where that would bring back a key, a quorum
/// or withdrawn code.
///
/// A removed key can write old records as easily as a start. So only those have a say that the clone
/// had before it saw the start, or that are dated before it on the start's own root.
fn find_omission(
    starting: &Starting,
    history: &History,
    start: &Start,
    link: Link,
    roots: &[Id],
) -> Result<Option<StartFault>> {
    let (known_tags, is_offered) = match starting.sight {
        StartAcceptance::Known => return Ok(None),
        StartAcceptance::Fetched(tags) => (tags, false),
        StartAcceptance::Offered(tags) => (tags, true),
    };
    // Without an old release, only a withdrawal could have been left out. Every new CI job comes here.
    let withdrawals_matter = start.old.is_some() || !known_tags.is_empty();
    let subject = starting.subject.filter(|_| withdrawals_matter);
    let Ok(Some(imported)) = import(starting, history, subject, roots)? else { return Ok(None) };
    let started = starting.records.repo.commit_time(link.commit)?;
    let is_on_its_root = imported.history.roots.first().is_some_and(|&root| history.graph.reaches(start.root, root));
    let listed = start.old.clone().unwrap_or_default();

    for release in imported.history.releases.iter().rev() {
        let decision = imported.proved.decisions.get(&release.name);
        let is_older =
            is_on_its_root && decision.is_some_and(|decision| decision.body.time.as_second() <= started.as_second());
        let was_known = known_tags.contains(&release.name);
        let is_left_out = listed.releases.iter().all(|listed| listed.name != release.name);
        let must_be_listed = was_known && is_offered;
        let has_a_say = was_known || is_older;
        let matters = must_be_listed || (has_a_say && has_other_terms(history, &imported, release)?);
        if is_left_out && matters {
            return Ok(Some(StartFault::LeavesOutRelease { release: release.name.clone() }));
        }
    }
    let first_signers = &history.state.starts[0].terms.signers;
    let in_force =
        imported.history.withdrawals.iter().filter(|seen| seen.lifted.is_none()).map(|seen| &seen.withdrawal);
    for seen in in_force.filter(|_| is_on_its_root || !known_tags.is_empty()) {
        let is_lost = match listed.withdrawals.iter().find(|listed| listed.withdrawal.record == seen.record) {
            Some(as_listed) => is_weakened(as_listed, seen, &listed.releases),
            // One that is only in its note counts for as long as its signer does.
            None => !Role::WITHDRAWING.iter().any(|&role| first_signers.allows(RoleHolder::Name(&seen.signer), role)),
        };
        if is_lost && withdrawals_matter {
            return Ok(Some(StartFault::LeavesOutWithdrawal { commit: seen.commit }));
        }
    }
    Ok(None)
}

/// Whether a start lists this withdrawal as taking back less than the clone has `seen` it do.
fn is_weakened(as_listed: &OldWithdrawal, seen: &WithdrawalEvent, listed_releases: &[OldRelease]) -> bool {
    let OldWithdrawal { withdrawal, lifted } = as_listed;
    if lifted.is_some() || withdrawal.scope != seen.scope {
        return true;
    }
    let lacks_trees = withdrawal.trees.is_empty() && !seen.trees.is_empty() && seen.names.is_empty();
    let is_listed_release = |name: &&String| listed_releases.iter().any(|release| release.name == **name);
    let lacks_name = seen.names.iter().filter(is_listed_release).any(|name| !withdrawal.names.contains(name));
    lacks_trees || lacks_name
}

/// Whether the release has the newest signers of the old history, and those or their quorums were never the ledger's.
fn has_other_terms(history: &History, imported: &Imported, release: &OldRelease) -> Result<bool> {
    let newest = Some(imported.proved.signers.digest());
    let governs_alike =
        |terms: &Terms| match (terms.projects.get(&release.project), imported.proved.projects.get(&release.project)) {
            (Some(agreed), Some(loaded)) => governing_edits(&agreed.criteria, &loaded.criteria).is_empty(),
            _ => true,
        };
    let had_them = |terms: &Terms| Some(terms.signers.digest()) == newest && governs_alike(terms);
    let has_newest = history.source.settings(release.commit)?.signers_digest == newest;
    Ok(has_newest && !history.state.past.iter().any(|agreed| had_them(&agreed.terms)))
}

/// A pinned commit of the project must be one that the ledger's trust goes back to. Otherwise it
/// asks for a fresh start, which only a later commit can do. It gives the pin if that asks for one.
fn judge_pin(
    starting: &Starting,
    history: &History,
    start: &Start,
    pin: Id,
    is_vouched_for: bool,
) -> ActionResult<Option<Id>> {
    let (state, graph) = (&history.state, history.graph);
    let files = history.source.settings(pin)?;
    require_signers(&files, pin)?;
    let first_root = start.old.as_ref().and_then(|old| old.roots.first()).copied().unwrap_or(start.root);
    let follows_root = graph.reaches(pin, first_root) || is_vouched_for;
    let is_release = state.releases.iter().any(|release| release.commit == pin);
    let has_todays_signers = files.signers_digest == Some(state.terms.signers.digest());
    let has_first_terms =
        start.old.is_none() && are_the_same(&state.starts[0].terms, files.valid_signers(), &files.valid_projects());
    if history.roots().contains(&pin) {
        return Ok(None);
    }
    if follows_root && (is_release || has_todays_signers) {
        return Ok(None);
    }
    if has_first_terms && !graph.is_before(start.root, pin) {
        return Ok(None);
    }
    let skipped = starting.folded.steps.iter().filter(|step| step.fault == Some(Fault::SecondStart));
    let waiting = skipped.filter_map(|step| step.claim.clone()).find(|claim| claim.body.event.commit() == pin);
    if follows_root && waiting.is_none() {
        return Ok(Some(pin));
    }
    Err(refused(Obstacle::PinDoesNotHold { pinned: pin, root: start.root, start: waiting.map(|claim| claim.id) }))
}
