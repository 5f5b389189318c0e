//! Exchanges records with a remote. The only use of the network.

use std::collections::BTreeMap;
use std::time::Duration;

use super::settings::Settings;
use crate::criteria::DEFAULT_TAGS;
use crate::criteria::patterns::TagPattern;
use crate::error::{Error, Result};
use crate::record::store::{FACTS, NOTES, RAW};
use crate::record::union::unite;
use crate::repo::{Id, Repo, program};

const ATTEMPTS: u64 = 40;

#[derive(Default)]
pub struct Synced {
    pub fetched: bool,
    pub pushed: bool,
    pub has_records: bool,
    pub new_tags: Vec<String>,
    /// Tags that point at another commit on the remote. Neither side is moved.
    pub differing_tags: Vec<String>,
}

pub fn sync(repo: &Repo, remote: &str, push: bool, raw: bool) -> Result<Synced> {
    // Facts come before the notes that name them, and notes before the tags that pin them.
    let references: Vec<_> = raw.then_some(RAW).into_iter().chain([FACTS, NOTES]).collect();
    let list = || program::remote_refs(remote, &[&references[..], &["refs/tags/*"]].concat());
    let (mut synced, mut theirs, mut attempt) = (Synced::default(), list()?, 0);
    loop {
        let updates = take_in(repo, remote, &references, &theirs, &mut synced)?;
        let Some(Err(error)) = (push && !updates.is_empty()).then(|| push_all(remote, &updates, &theirs)) else {
            synced.pushed = push && !updates.is_empty();
            synced.has_records = repo.tip(NOTES)?.is_some();
            return Ok(synced);
        };
        attempt += 1;
        std::thread::sleep(Duration::from_millis(fastrand::u64(10..40 + 40 * attempt)));
        let before = std::mem::replace(&mut theirs, list()?);
        let was_overtaken = references.iter().any(|name| before.get(*name) != theirs.get(*name));
        let was_locked = attempt < 6 && error.causes.iter().any(|line| line.contains("cannot lock ref"));
        if attempt == ATTEMPTS || !(was_overtaken || was_locked) {
            return Err(Error::several([vec![format!("{remote} did not take the records")], error.causes].concat())
                .next(format!(
                    "They are safe in this clone. Check that you may push {NOTES} and refs/release-gate/*, then run \
                     `release-gate sync` again; some servers must be told to allow these refs."
                )));
        }
    }
}

/// Even in an atomic push, git takes the other refs when it hides one. So the notes wait until
/// the remote has shown that it takes the facts.
fn push_all(remote: &str, updates: &[(&str, Id)], theirs: &BTreeMap<String, Id>) -> Result<()> {
    let untried: Vec<_> =
        updates.iter().copied().filter(|(name, _)| *name == FACTS && !theirs.contains_key(FACTS)).collect();
    if !untried.is_empty() {
        program::push(remote, &untried)?;
    }
    program::push(remote, updates)
}

/// Unites the remote's refs with ours, and returns those that the remote is behind on.
fn take_in<'a>(
    repo: &Repo,
    remote: &str,
    references: &[&'a str],
    theirs: &BTreeMap<String, Id>,
    synced: &mut Synced,
) -> Result<Vec<(&'a str, Id)>> {
    let tags = missing_tags(repo, theirs, synced)?;
    let wanted = references.iter().copied().filter(|name| {
        theirs.get(*name).is_some_and(|&tip| !repo.has_object(tip) || repo.tip(name).ok().flatten() != Some(tip))
    });
    let wanted: Vec<_> = wanted.chain(tags.iter().map(|tag| tag.0)).collect();
    if !wanted.is_empty() {
        program::fetch(remote, &wanted)?;
    }
    let mut updates = Vec::new();
    for &name in references {
        let (remote_tip, mut united) = (theirs.get(name).copied(), None);
        repo.update(name, |local| {
            united = unite(repo, name, local, remote_tip)?;
            synced.fetched |= united != local;
            Ok(united)
        })?;
        updates.extend(united.filter(|_| united != remote_tip).map(|tip| (name, tip)));
    }
    for (name, id) in tags {
        repo.update(name, |tip| Ok(tip.or(Some(id))))?;
        synced.new_tags.push(name.trim_start_matches("refs/tags/").to_owned());
    }
    Ok(updates)
}

fn missing_tags<'a>(repo: &Repo, theirs: &'a BTreeMap<String, Id>, synced: &mut Synced) -> Result<Vec<(&'a str, Id)>> {
    let mut patterns = vec![TagPattern::new(DEFAULT_TAGS)];
    for commit in repo.commit("HEAD").ok().into_iter().chain(repo.default_branch()) {
        patterns.extend(
            Settings::in_folder(repo, Settings::folder_of(repo, commit)?)?
                .projects
                .into_values()
                .map(|project| project.tags),
        );
    }
    synced.differing_tags.clear();
    let mut missing = Vec::new();
    for (reference, &id) in theirs.iter().filter(|(reference, _)| !reference.ends_with("^{}")) {
        let Some(name) =
            reference.strip_prefix("refs/tags/").filter(|name| patterns.iter().any(|pattern| pattern.is_release(name)))
        else {
            continue;
        };
        let their_commit = theirs.get(&format!("{reference}^{{}}")).unwrap_or(&id);
        match repo.tip(reference)? {
            None => missing.push((reference.as_str(), id)),
            Some(ours) if ours != id && repo.peel(name, ours)?.is_none_or(|tag| tag.commit != *their_commit) => {
                synced.differing_tags.push(name.to_owned())
            }
            Some(_) => {}
        }
    }
    Ok(missing)
}
