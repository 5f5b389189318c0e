//! Finds the first root: the commit at which the history itself says that trust starts.

use std::sync::Arc;

use foldhash::HashSet;

use super::snapshot::{Snapshot, Tag};
use crate::digest::Digest;
use crate::error::Result;
use crate::record::signers::{Role, Signers};
use crate::repo::Id;

/// What the history shows.
pub enum FirstRoot {
    /// No commit in view has signers.
    None,
    Found(Id),
    /// Roots that give different signers or criteria, of which none is clearly the team's.
    Rivals(Vec<Id>),
}

/// The root that one of the oldest releases stands on.
struct Claim {
    root: Id,
    /// Its own decision names a root on another branch.
    defers: bool,
    /// The tag pins that decision.
    is_pinned: bool,
}

impl Claim {
    fn of(root: Id) -> Self {
        Self { root, defers: false, is_pinned: false }
    }
}

/// A root, and the decision that names it.
struct Named {
    decision: Digest,
    root: Id,
}

pub(super) fn first_root(snapshot: &Snapshot) -> Result<FirstRoot> {
    let claims = claims(snapshot)?;
    if !claims.is_empty() {
        return choose(snapshot, claims);
    }
    let Some(subject) = snapshot.viewpoint.subject.filter(|_| snapshot.viewpoint.trusted.is_empty()) else {
        return Ok(FirstRoot::None);
    };
    if let Some(start) = earliest_start(snapshot, subject)? {
        return Ok(FirstRoot::Found(start));
    }
    let has_signers = snapshot.source.settings(subject)?.valid_signers().is_some();
    Ok(if has_signers { FirstRoot::Found(subject) } else { FirstRoot::None })
}

/// Of the releases that have signers and follow no other such release. Where roots are named,
/// only their ancestors have a say.
fn claims(snapshot: &Snapshot) -> Result<Vec<Claim>> {
    let (graph, trusted) = (&snapshot.graph, &snapshot.viewpoint.trusted);
    let mut claims = Vec::new();
    let mut covered = HashSet::default();
    for &commit in graph.marks() {
        if !trusted.is_empty() && !trusted.iter().any(|&root| graph.reaches(root, commit)) {
            continue;
        }
        if !covered.is_empty() && graph.marks_before(commit).any(|earlier| covered.contains(&earlier)) {
            covered.insert(commit);
            continue;
        }
        let settings = snapshot.source.settings(commit)?;
        let Some(signers) = settings.valid_signers() else { continue };
        // Whether a name is a release's by the old rule or the new, only a history can tell.
        let is_release =
            |tag: &Arc<Tag>| match (settings.takes_as_release(&tag.name), settings.took_as_release(&tag.name)) {
                (now, then) if now == then => now,
                _ => snapshot.source.has_note(commit),
            };
        if !snapshot.tags_on(commit).iter().any(is_release) {
            continue;
        }
        let claim = claim_of(snapshot, commit, signers)?;
        if !graph.is_before(commit, claim.root) {
            covered.insert(commit);
        }
        claims.push(claim);
    }
    Ok(claims)
}

/// A release's own word comes first, so that a record which arrives later cannot move its root.
fn claim_of(snapshot: &Snapshot, release: Id, signers: &Signers) -> Result<Claim> {
    let graph = &snapshot.graph;
    let pins: Vec<_> = snapshot.tags_on(release).iter().flat_map(|tag| tag.pins.needed()).collect();
    let mut named = named_roots(snapshot, release, signers)?;
    let mut decided = release;
    while named.is_empty()
        && let Some(parent) = snapshot.bumped_parent(decided)?
    {
        decided = parent;
        named = named_roots(snapshot, decided, signers)?;
    }
    named.sort_by_key(|named| (!pins.contains(&named.decision), graph.rank(named.root)));
    for Named { root, .. } in &named {
        if graph.reaches(release, *root) && has_signers(snapshot, *root)? {
            return Ok(Claim::of(*root));
        }
    }
    if named.is_empty()
        && let Some(start) = earliest_start(snapshot, release)?
    {
        return Ok(Claim::of(start));
    }
    let has_its_records = pins.iter().all(|pin| snapshot.source.note(release).is_ok_and(|note| note.ids.contains(pin)));
    if has_its_records && let Some(root) = later_start(snapshot, release, signers)? {
        return Ok(Claim::of(root));
    }
    let is_pinned = named.iter().any(|named| pins.contains(&named.decision));
    Ok(Claim { root: release, defers: !named.is_empty(), is_pinned })
}

fn has_signers(snapshot: &Snapshot, commit: Id) -> Result<bool> {
    Ok(snapshot.source.settings(commit)?.valid_signers().is_some())
}

/// The roots that these signers' decisions on the commit name.
fn named_roots(snapshot: &Snapshot, commit: Id, signers: &Signers) -> Result<Vec<Named>> {
    let note = snapshot.source.note(commit)?;
    let trusted = note.decisions.iter().filter(|signed| signers.allows(&signed.key, Role::Decide));
    Ok(trusted.map(|signed| Named { decision: signed.id, root: signed.body.root }).collect())
}

/// The oldest commit up to this one on which a decision says that trust starts there.
fn earliest_start(snapshot: &Snapshot, commit: Id) -> Result<Option<Id>> {
    for noted in snapshot.noted_up_to(commit).into_iter().rev() {
        let settings = snapshot.source.settings(noted)?;
        let Some(signers) = settings.valid_signers() else { continue };
        if named_roots(snapshot, noted, signers)?.iter().any(|named| named.root == noted) {
            return Ok(Some(noted));
        }
    }
    Ok(None)
}

/// A tag that is put on a commit from before the root must not move the root. It gives way to a
/// later root that one of its own signers names, in a decision on it or on a later release.
fn later_start(snapshot: &Snapshot, release: Id, signers: &Signers) -> Result<Option<Id>> {
    for commit in [release].into_iter().chain(snapshot.graph.marks_after(release)) {
        for Named { root, .. } in named_roots(snapshot, commit, signers)? {
            if snapshot.graph.is_before(release, root) && has_signers(snapshot, root)? {
                return Ok(Some(root));
            }
        }
        if commit != release && !snapshot.source.note(commit)?.decisions.is_empty() {
            break;
        }
    }
    Ok(None)
}

/// Dates and depths can be forged, so only the default branch can settle a dispute.
fn choose(snapshot: &Snapshot, mut claims: Vec<Claim>) -> Result<FirstRoot> {
    claims.sort_by_key(|claim| (claim.defers, snapshot.graph.rank(claim.root)));
    let branch = snapshot.viewpoint.default_branch;
    let is_shared = |claim: &&Claim| branch.is_some_and(|branch| snapshot.graph.reaches(branch, claim.root));
    let all: Vec<_> = claims.iter().collect();
    if let Some(root) = agreed(snapshot, &all)? {
        return Ok(FirstRoot::Found(root));
    }
    let contenders: Vec<_> =
        claims.iter().filter(|claim| !claim.defers || (!claim.is_pinned && is_shared(claim))).collect();
    let shared: Vec<_> = contenders.iter().copied().filter(is_shared).collect();
    for group in [contenders, shared] {
        if let Some(root) = agreed(snapshot, &group)? {
            return Ok(FirstRoot::Found(root));
        }
    }
    Ok(FirstRoot::Rivals(claims.iter().map(|claim| claim.root).collect()))
}

/// The first of these roots, if they all give the same signers and criteria.
fn agreed(snapshot: &Snapshot, claims: &[&Claim]) -> Result<Option<Id>> {
    let mut distinct = HashSet::default();
    for claim in claims {
        let settings = snapshot.source.settings(claim.root)?;
        let hash_of = |project| settings.valid_criteria(project).map(|loaded| loaded.sha256);
        let criteria: Vec<_> = settings.projects.keys().map(hash_of).collect();
        distinct.insert((settings.signers_digest, criteria));
    }
    Ok(claims.first().filter(|_| distinct.len() == 1).map(|claim| claim.root))
}
