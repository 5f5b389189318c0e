//! Works out the entry of a commit, after those of the commits that it builds on.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use foldhash::HashSet;

use super::authority::{Authority, Keys, Rotation};
use super::decision::Decision;
use super::entry::{BumpOf, Entry};
use super::history::History;
use super::root::{FirstRoot, first_root};
use super::settings::Settings;
use super::sign_offs::Names;
use super::snapshot::Snapshot;
use super::tag_class::class_tags;
use super::{link, terms};
use crate::error::Result;
use crate::record::envelope::Rejection;
use crate::record::note::Note;
use crate::record::public_key::Fingerprint;
use crate::record::statement::NamedCommit;
use crate::repo::Id;

/// A longer run of commits that only touch a bump's files must be checked again.
const MOST_BUMPS_IN_A_ROW: usize = 20;

/// Finds the roots and settles every tagged commit. The inner error holds rival roots.
pub(super) fn settle_all(
    snapshot: Rc<Snapshot<'_>>,
    kept_class: Vec<NamedCommit>,
) -> Result<Result<History<'_>, Vec<Id>>> {
    let mut trusted = snapshot.viewpoint.trusted.clone();
    trusted.sort_by_key(|&root| snapshot.graph.rank(root));
    let mut roots = match first_root(&snapshot)? {
        FirstRoot::Found(root) => vec![root],
        FirstRoot::Rivals(rivals) if trusted.is_empty() => return Ok(Err(rivals)),
        FirstRoot::Rivals(_) | FirstRoot::None => Vec::new(),
    };
    for root in trusted {
        if !roots.contains(&root) && !is_release_under(&snapshot, &roots, root)? {
            roots.push(root);
        }
    }
    let mut history = History::new(snapshot, &roots)?;
    history.kept_class = kept_class;
    for &mark in history.graph().marks() {
        settle(&history, mark)?;
    }
    Ok(Ok(history))
}

/// Naming a release of an intact chain as the root is no break in trust.
fn is_release_under(snapshot: &Rc<Snapshot>, roots: &[Id], commit: Id) -> Result<bool> {
    if roots.is_empty() || snapshot.tags_on(commit).is_empty() {
        return Ok(false);
    }
    let trial = History::new(snapshot.clone(), roots)?;
    Ok(settle(&trial, commit)?.anchors().next().is_some())
}

/// The entry of a commit. Chains can be thousands of links long, so this keeps its own stack.
pub fn settle(history: &History, commit: Id) -> Result<Arc<Entry>> {
    let mut stack = vec![commit];
    let mut begun = HashSet::default();
    let mut unfinished = Vec::new();
    while let Some(&top) = stack.last() {
        if history.entry(top).is_some() {
            stack.pop();
        } else if begun.insert(top) {
            // A commit that is begun and not settled is part of a loop, and gives no authority.
            stack.extend(builds_on(history, top)?.into_iter().filter(|link| !begun.contains(link)));
        } else {
            // Two lines may each copy the other's signers, so a copy waits unless authority needs it.
            let entry = work_out(history, top)?;
            let copied = unsettled_copies(history, &entry);
            match copied.iter().find(|link| entry.authority.is_none() && !begun.contains(*link)) {
                Some(&needed) => stack.push(needed),
                None => {
                    unfinished.extend((!copied.is_empty()).then_some((top, copied)));
                    history.insert(Arc::new(entry));
                }
            }
        }
    }
    for (waiting, copied) in unfinished {
        for link in copied {
            settle(history, link)?;
        }
        history.insert(Arc::new(work_out(history, waiting)?));
    }
    match history.entry(commit) {
        Some(entry) => Ok(entry),
        None => work_out(history, commit).map(Arc::new),
    }
}

/// The earlier commits that must be settled first.
fn builds_on(history: &History, commit: Id) -> Result<Vec<Id>> {
    let (graph, note) = (history.graph(), history.source().note(commit)?);
    let mut earlier = Vec::new();
    for signed in &note.decisions {
        earlier.extend([signed.body.anchor.commit, signed.body.anchor.criteria_from]);
        earlier.extend(signed.body.last_release.as_ref().map(|last| last.commit));
    }
    earlier.extend(note.approvals.iter().flat_map(|signed| &signed.body.saw.earlier).map(|seen| seen.commit));
    earlier.extend(history.snapshot.bumped_parent(commit)?);
    earlier.retain(|&link| history.entry(link).is_none() && graph.is_before(link, commit));
    earlier.extend(graph.latest_marks(commit, |_| true));
    Ok(earlier)
}

/// The releases on other lines whose signers its decisions copy, the oldest decision's first.
fn unsettled_copies(history: &History, entry: &Entry) -> Vec<Id> {
    let graph = history.graph();
    let mut decisions: Vec<_> = entry.note.decisions.iter().map(|signed| &signed.body).collect();
    decisions.sort_by_key(|decision| (decision.supersedes.len(), decision.time));
    let copied = decisions.into_iter().filter_map(|decision| Some(decision.anchor.copies.as_ref()?.commit));
    copied
        .filter(|&link| history.entry(link).is_none() && graph.has(link) && !graph.reaches(link, entry.commit))
        .collect()
}

fn work_out(history: &History, commit: Id) -> Result<Entry> {
    let settings = history.source().settings(commit)?;
    let note = history.source().note(commit)?;
    let is_old =
        history.current_root().is_none() || (history.root_before(commit).is_none() && settings.signers.is_none());
    let mut decisions = Vec::new();
    for signed in note.decisions.iter().filter(|_| !is_old) {
        decisions.extend(link::judge(history, commit, &note, signed)?.map(Arc::new));
    }
    // Of one decision that two keys signed, the one whose key counts is kept.
    decisions.sort_by_key(|decision| {
        (decision.body.supersedes.len(), decision.body.time, decision.id, !decision.is_trusted())
    });
    decisions.dedup_by_key(|decision| decision.id);
    let bump_of = if is_old { None } else { bump_of(history, commit)? };
    let mut entry = Entry {
        commit,
        ignored: ignored(history, commit, &settings, &note, &decisions)?,
        authority: authority(history, &settings, &decisions),
        settings,
        note,
        decisions,
        releases: Vec::new(),
        floating: Vec::new(),
        reclassed: Vec::new(),
        bump_of,
        is_old,
    };
    entry.authority = entry.authority.take().or_else(|| inherited_authority(history, &entry));
    class_tags(history, &mut entry)?;
    Ok(entry)
}

fn bump_of(history: &History, commit: Id) -> Result<Option<BumpOf>> {
    let parent = history.snapshot.bumped_parent(commit)?.and_then(|parent| history.entry(parent));
    let Some(parent) = parent.filter(|parent| parent.bumps_in_a_row() < MOST_BUMPS_IN_A_ROW) else { return Ok(None) };
    Ok(Some(BumpOf { parent, projects: history.snapshot.may_be_bump_for(commit)? }))
}

fn inherited_authority(history: &History, entry: &Entry) -> Option<Arc<Authority>> {
    let BumpOf { parent, projects } = entry.bump_of.as_ref()?;
    let given = parent.authority.as_ref().filter(|_| projects.iter().any(|project| parent.vouches_for(project)))?;
    let (root, keys, rotations) = (given.root, given.keys.clone(), given.rotations.clone());
    history
        .may_govern(root, entry.commit)
        .then(|| Arc::new(Authority { root, anchor: Some(parent.commit), keys, rotations }))
}

fn authority(history: &History, own: &Settings, decisions: &[Arc<Decision>]) -> Option<Arc<Authority>> {
    let vouching = decisions.iter().filter(|decision| decision.vouches());
    let decision = vouching.min_by_key(|decision| decision.terms.keys.revoked.len())?;
    let (commit, terms) = (decision.commit, &decision.terms);
    if terms.anchor == commit {
        return history.authority(commit);
    }
    let signers = own.valid_signers()?.clone();
    let mut rotations = terms.rotations.clone();
    for merged in terms::latest_anchors(history, commit, &|_, _| true) {
        if let Some(merged) = history.authority(merged.tag.commit).filter(|merged| merged.root == terms.root) {
            rotations.add_all(&merged.rotations);
        }
    }
    if decision.changes_signers && terms.copies.is_none() {
        let before = terms.anchor_keys.signers.clone();
        rotations.add(&Arc::new(Rotation { commit, root: terms.root, before, after: signers.clone() }));
    }
    let mut revoked = terms.keys.revoked.clone();
    revoked.retain(|revoked| signers.allows(&revoked.key, revoked.role));
    let keys = Keys { signers, digest: own.signers_digest?, revoked };
    Some(Arc::new(Authority { root: terms.root, anchor: Some(terms.anchor), keys, rotations }))
}

/// The note's own count, and the decisions and sign-offs whose keys do not count.
fn ignored(
    history: &History,
    commit: Id,
    own: &Settings,
    note: &Note,
    decisions: &[Arc<Decision>],
) -> Result<BTreeMap<Rejection, u64>> {
    let decision = |id| decisions.iter().find(|decision| decision.id == id);
    let mut keys: Vec<&Fingerprint> = Vec::new();
    let mut ignored = note.rejected.clone();
    keys.extend(note.decisions.iter().filter(|signed| decision(signed.id).is_none()).map(|signed| &signed.key));
    for (role, signed) in note.sign_offs().filter(|(_, signed)| signed.body.saw.earlier.is_empty()) {
        match decision(signed.body.decision).map(|decision| &decision.terms.keys) {
            Some(counting) if Names::of(counting, signed, role).is_some() => {}
            Some(counting) if counting.revocation(&signed.key, signed.body.role_of_key(role)).is_some() => {
                *ignored.entry(Rejection::RemovedKey).or_default() += 1;
            }
            Some(_) => keys.push(&signed.key),
            None => {}
        }
    }
    if keys.is_empty() {
        return Ok(ignored);
    }
    let expected = terms::expected(history, commit, &None)?;
    let lists = [expected.as_ref().map(|terms| &terms.keys.signers), own.valid_signers()];
    for key in keys {
        let is_listed = lists.iter().flatten().any(|signers| signers.find(key).is_some());
        *ignored.entry(if is_listed { Rejection::LacksRole } else { Rejection::UnknownKey }).or_default() += 1;
    }
    Ok(ignored)
}
