//! Reads and adds this clone's records and blobs.
//!
//! A forced fetch of `refs/notes/*`, which some release tools run, throws unsent records away. So
//! each of our refs has a backup under a name that no such fetch matches.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::facts::{self, FactsError, FactsFault, Storable};
use super::layout::{FACTS, MAX_BLOB_BYTES, NOTES, OWN_MESSAGE, blob_at, blob_folder, blob_path};
use super::notes::Notes;
use super::statement::{Digests, Subject};
use super::union::{lines_lacking, unite};
use crate::digest::Digest;
use crate::error::{Context, Result};
use crate::repo::{Id, Repo};

fn backup_of(reference: &str) -> String {
    format!("refs/release-gate-backup/{}", reference.rsplit('/').next().unwrap_or(reference))
}

/// The backup's tip, if the ref has been moved off it. A ref whose value is only supposed has no backup.
fn overwritten_tip(repo: &Repo, reference: &str, tip: Option<Id>) -> Result<Option<Id>> {
    let Some(backup) = repo.tip(&backup_of(reference))?.filter(|_| !repo.is_supposed(reference)) else {
        return Ok(None);
    };
    match tip {
        Some(tip) if repo.reaches(tip, backup)? => Ok(None),
        _ => Ok(Some(backup)),
    }
}

/// The tip, united with the backup if the ref has been moved off that.
fn with_backup_restored(repo: &Repo, reference: &str, tip: Option<Id>) -> Result<Option<Id>> {
    match overwritten_tip(repo, reference, tip)? {
        Some(backup) => unite(repo, reference, Some(backup), tip),
        None => Ok(tip),
    }
}

/// Moves one of our refs to what `next` makes of all that it held, then moves its backup along.
pub fn update(repo: &Repo, reference: &str, mut next: impl FnMut(Option<Id>) -> Result<Option<Id>>) -> Result<()> {
    repo.update(reference, |tip| {
        let whole = with_backup_restored(repo, reference, tip)?;
        Ok(next(whole)?.or(whole))
    })?;
    repo.update(&backup_of(reference), |_| with_backup_restored(repo, reference, repo.tip(reference)?))
}

/// Where the remote's ref was at the last `sync --recent`.
fn listed_tip(repo: &Repo, reference: &str) -> Result<Option<Id>> {
    Ok(repo
        .record_remote()?
        .filter(|_| !repo.is_supposed(reference))
        .and_then(|record_remote| record_remote.tip(reference)))
}

/// This clone's notes, with any that a fetch has overwritten, and those that it fetches as it needs them.
pub fn notes(repo: &Repo) -> Result<Notes> {
    let tip = repo.tip(NOTES)?;
    let tips = [tip, overwritten_tip(repo, NOTES, tip)?, listed_tip(repo, NOTES)?];
    Notes::at(repo, tips.into_iter().flatten())
}

/// Before the record remote's notes are replaced by those at `next`: makes our own the records that this
/// clone has fetched and that `next` lacks, so that a remote which was rewound takes none away.
pub fn keep_borrowed(repo: &Repo, next: Option<Id>) -> Result<()> {
    let Some(old) = listed_tip(repo, NOTES)?.filter(|&old| Some(old) != next && repo.has_commit(old)) else {
        return Ok(());
    };
    let next = Notes::at(repo, next)?;
    let fetched = Notes::at(repo, Some(old))?.fetched_beyond(repo, &next)?;
    next.fetch_missing(repo, &fetched.commits(repo)?)?;
    for (commit, lines) in lines_lacking(repo, &next, &fetched)? {
        lines.iter().try_for_each(|line| append(repo, commit, line))?;
    }
    Ok(())
}

/// How a statement names a commit.
pub fn subject(repo: &Repo, commit: Id) -> Result<Subject> {
    let digest = Digests { git_commit: Some(commit.to_string()), sha256: Digest::of(repo.object(commit)?) };
    Ok(Subject { name: "commit".into(), digest })
}

/// Adds a line to a commit's note.
pub fn append(repo: &Repo, commit: Id, line: &[u8]) -> Result<()> {
    append_to_each(repo, commit, &[], line)
}

/// Adds lines to the notes on these objects in one step. They are all about `commit`.
pub fn append_all(repo: &Repo, commit: Id, lines: &BTreeMap<Id, Vec<&[u8]>>) -> Result<()> {
    update(repo, NOTES, |tip| {
        let (notes, mut edits) = (Notes::at(repo, tip)?, Vec::new());
        for (&object, lines) in lines {
            edits.extend(notes.adding(repo, object, lines)?);
        }
        let tree = repo.edit_tree(tip, &edits)?;
        repo.write_commit(&format!("{OWN_MESSAGE}record on {commit}\n"), tree, tip.as_slice()).map(Some)
    })
}

/// Adds a line to a commit's note, and in the same step to the notes on `others`, where it is looked for too.
pub fn append_to_each(repo: &Repo, commit: Id, others: &[Id], line: &[u8]) -> Result<()> {
    append_all(repo, commit, &others.iter().chain([&commit]).map(|&object| (object, vec![line])).collect())
}

/// A blob that is written, and the hash to file it under.
#[derive(Clone, Copy)]
pub struct Blob {
    pub digest: Digest,
    id: Id,
}

impl Blob {
    /// Puts the bytes into git. They cannot be found by their hash until `file_blobs` has run.
    pub fn write(repo: &Repo, bytes: &[u8]) -> Result<Self> {
        Ok(Self { digest: Digest::of(bytes), id: repo.write_blob(bytes)? })
    }
}

/// Files blobs under `FACTS` or `RAW`.
pub fn file_blobs(repo: &Repo, reference: &str, blobs: &[Blob]) -> Result<()> {
    let edits: Vec<_> = blobs.iter().map(|blob| (blob_path(blob.digest), Some(blob.id))).collect();
    update(repo, reference, |tip| {
        let tree = repo.edit_tree(tip, &edits)?;
        if tip.map(|tip| repo.tree_of(tip)).transpose()? == Some(tree) {
            return Ok(tip);
        }
        repo.write_commit(&format!("{OWN_MESSAGE}store evidence\n"), tree, tip.as_slice()).map(Some)
    })
}

/// The blobs under `FACTS` or `RAW`, as they were when it was opened.
#[derive(Clone, Copy)]
pub struct Blobs {
    own: Option<Id>,
    /// The record remote's, which this clone has only listed.
    listed: Option<Id>,
}

impl Blobs {
    /// Reads the ref once, for any number of lookups.
    pub fn open(repo: &Repo, reference: &str) -> Result<Self> {
        Ok(Self { own: repo.tip(reference)?, listed: listed_tip(repo, reference)? })
    }

    fn find(self, repo: &Repo, digest: Digest) -> Result<Option<Id>> {
        for tip in self.own.into_iter().chain(self.listed) {
            if let Some(blob) = blob_at(repo, tip, digest)? {
                return Ok(Some(blob));
            }
        }
        Ok(None)
    }

    /// Whether anything lies under this hash, right or not. False if that cannot be found out.
    pub fn has(self, repo: &Repo, digest: Digest) -> bool {
        matches!(self.find(repo, digest), Ok(Some(_)))
    }

    /// The blob with this hash. `None` if it is absent, or if someone has filed other bytes under that hash.
    pub fn read(self, repo: &Repo, digest: Digest) -> Result<Option<Vec<u8>>> {
        let Some(blob) = self.find(repo, digest)? else { return Ok(None) };
        Ok(repo.blob_within(blob, MAX_BLOB_BYTES)?.filter(|bytes| Digest::of(bytes) == digest))
    }

    /// Reads the facts that a trusted decision names, and tells missing ones from changed ones.
    pub fn read_facts<T: Storable>(self, repo: &Repo, digest: Digest) -> Result<T, FactsError> {
        let faulty = |fault| FactsError::Faulty(digest, fault);
        match self.read(repo, digest)? {
            Some(bytes) => facts::decode(&bytes).ok_or(faulty(FactsFault::NotUnderstood)),
            None if self.has(repo, digest) => Err(faulty(FactsFault::Changed)),
            None => Err(faulty(FactsFault::Missing)),
        }
    }
}

/// Fetches in one go those of these facts that were left out.
pub fn fetch_missing_facts(repo: &Repo, digests: &[Digest]) -> Result<()> {
    let Some(tip) = listed_tip(repo, FACTS)? else { return Ok(()) };
    let found = |find: fn(&Repo, Id, Digest) -> Result<Option<Id>>| {
        digests.iter().filter_map(|&digest| find(repo, tip, digest).transpose()).collect::<Result<Vec<_>>>()
    };
    repo.fetch_missing(found(blob_folder)?)?;
    // A partial clone gets a folder without what it holds.
    repo.fetch_missing(found(blob_at)?)
}

/// As `Blobs::read_facts`, for a single lookup.
pub fn read_facts<T: Storable>(repo: &Repo, digest: Digest) -> Result<T, FactsError> {
    Blobs::open(repo, FACTS)?.read_facts(repo, digest)
}

/// The entries that were signed in this clone, and that the remote is not known to have. Any other
/// entry is published, however it came here.
pub struct Unsent(PathBuf);

impl Unsent {
    /// The list is a folder in this clone's `.git`, with an empty file for each entry.
    pub fn of(repo: &Repo) -> Self {
        Self(repo.state_folder().join("unsent"))
    }

    /// Notes an entry as unsent. Call it before the entry is stored.
    pub fn add(&self, record: Digest) -> Result<()> {
        let write = || {
            std::fs::create_dir_all(&self.0)?;
            std::fs::write(self.0.join(record.to_string()), "")
        };
        write().context(self.0.display())
    }

    /// The ids of the unsent entries, in no order. It is empty if the folder cannot be read.
    pub fn list(&self) -> Vec<Digest> {
        let entries = std::fs::read_dir(&self.0).into_iter().flatten().flatten();
        entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect()
    }

    /// Forgets an entry that was published or dropped.
    pub fn remove(&self, record: Digest) {
        // Another sync may have been quicker.
        std::fs::remove_file(self.0.join(record.to_string())).ok();
    }
}
