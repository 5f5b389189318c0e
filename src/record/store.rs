//! Where records live in git: lines in notes, and blobs named by their SHA-256.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};

use super::envelope::{self, Record, Rejection};
use super::signers::Signers;
use super::statement::{Digests, Subject};
use crate::digest::Digest;
use crate::error::{Error, Result};
use crate::repo::{Id, Repo, TreeFile, parse_id};
use crate::words::short;

pub const NOTES: &str = "refs/notes/release-gate";
pub const FACTS: &str = "refs/release-gate/evidence";
pub const RAW: &str = "refs/release-gate/raw";
/// Starts the message of every commit that this tool makes on those refs.
pub(super) const OWN_MESSAGE: &str = "release-gate: ";

const MAX_NOTE_BYTES: u64 = 512 << 20;
pub const MAX_BLOB_BYTES: u64 = 2 << 30;

/// The files under one of our refs. No honest tree appears twice there, so a repeat is skipped.
pub(super) fn files_at(repo: &Repo, tip: Option<Id>) -> Result<Vec<TreeFile>> {
    let mut seen = HashSet::default();
    let mut files =
        tip.map_or(Ok(Vec::new()), |tip| repo.files_where(repo.tree_of(tip)?, |_, tree| seen.insert(tree)))?;
    files.retain(|file| !file.is_submodule);
    Ok(files)
}

/// The notes at one tip of the notes ref.
#[derive(Default)]
pub struct Notes {
    /// Git joins entries for one commit at different depths of fan-out, and so do we.
    pub(super) by_commit: HashMap<Id, Vec<TreeFile>>,
}

/// What the note on one commit holds.
#[derive(Debug, Clone, Default)]
pub struct Note {
    pub records: Vec<Record>,
    pub rejected: BTreeMap<Rejection, u64>,
}

pub fn subject(repo: &Repo, commit: Id) -> Result<Subject> {
    Ok(Subject {
        name: "commit".into(),
        digest: Digests { git_commit: Some(commit.to_string()), sha256: Digest::of(repo.object(commit)?) },
    })
}

pub(super) fn lines(note: &[u8]) -> impl Iterator<Item = &[u8]> {
    note.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii).filter(|line| !line.is_empty())
}

impl Notes {
    pub fn read(repo: &Repo) -> Result<Self> {
        Self::at(repo, repo.tip(NOTES)?)
    }

    pub(super) fn at(repo: &Repo, tip: Option<Id>) -> Result<Self> {
        let mut notes = Self::default();
        for file in files_at(repo, tip)? {
            if let Some(commit) = parse_id(&file.path.replace('/', "")) {
                notes.by_commit.entry(commit).or_default().push(file);
            }
        }
        Ok(notes)
    }

    pub fn commits(&self) -> impl Iterator<Item = Id> {
        self.by_commit.keys().copied()
    }

    pub(super) fn entries(&self, commit: Id) -> &[TreeFile] {
        self.by_commit.get(&commit).map_or(&[], Vec::as_slice)
    }

    pub(super) fn text(&self, repo: &Repo, commit: Id) -> Result<Vec<u8>> {
        let mut text = Vec::new();
        for entry in self.entries(commit) {
            let too_large = || {
                Error::new(format!("the note on {} is larger than the limit of 512 MiB", short(commit)))
                    .next(format!("Find who wrote it with `git log {NOTES}`."))
            };
            let part =
                repo.blob_within(entry.id, MAX_NOTE_BYTES.saturating_sub(text.len() as u64))?.ok_or_else(too_large)?;
            text = if text.is_empty() { part } else { [text, part].join(&b'\n') };
        }
        Ok(text)
    }

    /// The records about this commit that any of these keys signed.
    pub fn open(&self, repo: &Repo, commit: Id, signers: &[&Signers]) -> Result<Note> {
        let mut note = Note::default();
        if self.entries(commit).is_empty() {
            return Ok(note);
        }
        let (text, subject) = (self.text(repo, commit)?, subject(repo, commit)?);
        let key_for = |fingerprint: &str| signers.iter().find_map(|signers| Some(&signers.find(fingerprint)?.key));
        let mut seen = HashSet::default();
        for line in lines(&text) {
            match envelope::open(line, key_for).and_then(|record| {
                if record.statement.is_about(&subject) { Ok(record) } else { Err(Rejection::OtherCommit) }
            }) {
                Ok(record) if seen.insert((record.id, record.key.clone())) => note.records.push(record),
                Ok(_) => {}
                Err(rejection) => *note.rejected.entry(rejection).or_default() += 1,
            }
        }
        Ok(note)
    }

    /// Whether the payload of any line, trusted or not, passes the test.
    pub fn has_payload(&self, repo: &Repo, commit: Id, test: impl Fn(&[u8]) -> bool) -> Result<bool> {
        Ok(lines(&self.text(repo, commit)?).filter_map(envelope::unverified_payload).any(|payload| test(&payload)))
    }

    /// The edits that make `text` the commit's one note.
    pub(super) fn replace(&self, repo: &Repo, commit: Id, text: &[u8]) -> Result<Vec<(String, Option<Id>)>> {
        let name = commit.to_string();
        let removals = self.entries(commit).iter().map(|entry| (entry.path.clone(), None));
        Ok(removals.chain([(format!("{}/{}", &name[..2], &name[2..]), Some(repo.write_blob(text)?))]).collect())
    }
}

/// Adds a line to a commit's note.
pub fn append(repo: &Repo, commit: Id, line: &[u8]) -> Result<()> {
    repo.update(NOTES, |tip| {
        let notes = Notes::at(repo, tip)?;
        let mut text = notes.text(repo, commit)?;
        text.extend(text.last().filter(|&&last| last != b'\n').map(|_| b'\n'));
        text.extend([line, b"\n"].concat());
        let tree = repo.edit_tree(tip, &notes.replace(repo, commit, &text)?)?;
        repo.write_commit(&format!("{OWN_MESSAGE}record on {commit}\n"), tree, tip.as_slice()).map(Some)
    })
}

/// The last part is the same for all, because git looks for deltas among files of one name.
fn blob_path(digest: Digest) -> String {
    let name = digest.to_string();
    format!("{}/{}/release-gate-data", &name[..2], &name[2..])
}

pub(super) fn digest_at(path: &str) -> Option<Digest> {
    path.rsplit_once('/')?.0.replace('/', "").parse().ok()
}

/// Files blobs that are already written under `FACTS` or `RAW`.
pub fn file_blobs(repo: &Repo, reference: &str, blobs: &[(Digest, Id)]) -> Result<()> {
    let edits: Vec<_> = blobs.iter().map(|&(digest, blob)| (blob_path(digest), Some(blob))).collect();
    repo.update(reference, |tip| {
        let tree = repo.edit_tree(tip, &edits)?;
        let is_new = tip.map(|tip| repo.tree_of(tip)).transpose()? != Some(tree);
        is_new.then(|| repo.write_commit(&format!("{OWN_MESSAGE}store evidence\n"), tree, tip.as_slice())).transpose()
    })
}

fn filed(repo: &Repo, reference: &str, digest: Digest) -> Result<Option<Id>> {
    let Some(tip) = repo.tip(reference)? else { return Ok(None) };
    Ok(repo.entry(repo.tree_of(tip)?, &blob_path(digest))?.map(|(blob, _)| blob))
}

pub fn is_filed(repo: &Repo, reference: &str, digest: Digest) -> bool {
    matches!(filed(repo, reference, digest), Ok(Some(_)))
}

/// `None` if it is absent, or lacks the hash that it is filed under.
pub fn read_blob(repo: &Repo, reference: &str, digest: Digest) -> Result<Option<Vec<u8>>> {
    let Some(blob) = filed(repo, reference, digest)? else { return Ok(None) };
    Ok(repo.blob_within(blob, MAX_BLOB_BYTES)?.filter(|bytes| Digest::of(bytes) == digest))
}

/// Facts that a trusted decision names. Their absence is an error that names the cure.
pub fn read_facts<T: serde::de::DeserializeOwned>(repo: &Repo, digest: Digest) -> Result<T> {
    if let Some(bytes) = read_blob(repo, FACTS, digest)? {
        return super::facts::decode(&bytes);
    }
    let fault = if is_filed(repo, FACTS, digest) { "were changed after they were signed" } else { "are missing" };
    Err(Error::new(format!("the facts {} {fault}", digest.short()))
        .next("Fetch them with `release-gate sync --fetch`."))
}
