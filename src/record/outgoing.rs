//! Builds the commits that `sync` pushes. They stand on the remote's own tips, because this clone's
//! history of a ref would carry the records that are held back.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashSet;

use super::layout::{Edits, NOTES, OWN_MESSAGE, digest_at};
use super::note::lines;
use super::notes::Notes;
use super::peek::Peek;
use super::union::{Lines, lines_lacking, missing_blobs};
use crate::digest::Digest;
use crate::error::Result;
use crate::repo::{Id, Repo};

/// The lines that this clone has and a remote lacks, parted into those to send and those to hold back.
pub struct Outgoing {
    theirs: Notes,
    their_tip: Option<Id>,
    to_send: Lines,
    held_back: Lines,
}

impl Outgoing {
    /// Finds the lines that the remote lacks. To begin with, every one is to be sent.
    pub fn new(repo: &Repo, their_tip: Option<Id>) -> Result<Self> {
        let theirs = Notes::at(repo, their_tip)?;
        let to_send = lines_lacking(repo, &theirs, &Notes::at(repo, repo.tip(NOTES)?)?)?;
        Ok(Self { theirs, their_tip, to_send, held_back: Lines::new() })
    }

    /// The commits that the lines to send are about.
    pub fn commits(&self) -> HashSet<Id> {
        let about = |filed_on: Id, line: &Vec<u8>| Peek::at(line).and_then(|peek| peek.commit()).unwrap_or(filed_on);
        self.to_send.iter().flat_map(|(&filed_on, lines)| lines.iter().map(move |line| about(filed_on, line))).collect()
    }

    /// How many commits have a note on the remote.
    pub fn their_notes(&self, repo: &Repo) -> Result<usize> {
        Ok(self.theirs.commits(repo)?.len())
    }

    /// Holds back the lines that `may_send` turns down. It gets `None` for a line that is no record.
    pub fn hold_back(&mut self, mut may_send: impl FnMut(Id, Option<&Peek>) -> bool) {
        for (commit, lines) in std::mem::take(&mut self.to_send) {
            for line in lines {
                let is_sent = may_send(commit, Peek::at(&line).as_ref());
                let part = if is_sent { &mut self.to_send } else { &mut self.held_back };
                part.entry(commit).or_default().push(line);
            }
        }
    }

    /// The ids of the records that are held back.
    pub fn held_back(&self) -> Vec<Digest> {
        peeks(&self.held_back).map(|peek| peek.id).collect()
    }

    /// The remote's notes with the lines to send added.
    pub fn notes_commit(&self, repo: &Repo) -> Result<Option<Id>> {
        let mut edits = Edits::new();
        for (&commit, lines) in &self.to_send {
            edits.extend(self.theirs.adding(repo, commit, lines)?);
        }
        commit_on(repo, self.their_tip, &edits)
    }

    /// The remote's facts or kept reports, with those added that its records will name.
    pub fn blobs_commit(&self, repo: &Repo, reference: &str, their_tip: Option<Id>) -> Result<Option<Id>> {
        let mut edits = missing_blobs(repo, their_tip, &repo.tip(reference)?.into_iter().collect::<BTreeSet<_>>())?;
        let mut referenced = Referenced::default();
        peeks(&self.to_send).for_each(|peek| referenced.add(&peek));
        let held: BTreeMap<_, _> = peeks(&self.held_back).map(|peek| (peek.id, peek)).collect();
        let of_held: HashSet<_> = held.values().flat_map(Peek::blobs).collect();
        let mut lacking = edits.iter().filter_map(|(path, _)| digest_at(path));
        // Reading every note is slow, and needed only if the remote has records without their blobs.
        if lacking.any(|digest| !referenced.blobs.contains(&digest) && !of_held.contains(&digest)) {
            let noted = self.theirs.commits(repo)?;
            self.theirs.fetch_missing(repo, &noted)?;
            for commit in noted {
                lines(&self.theirs.text(repo, commit)?).filter_map(Peek::at).for_each(|peek| referenced.add(&peek));
            }
        }
        // A replay needs the facts of the baseline too.
        referenced.blobs.extend(referenced.decisions_read.iter().filter_map(|id| held.get(id)).flat_map(Peek::blobs));
        edits.retain(|(path, _)| digest_at(path).is_some_and(|digest| referenced.blobs.contains(&digest)));
        commit_on(repo, their_tip, &edits)
    }
}

/// The blobs and the earlier decisions that some records name.
#[derive(Default)]
struct Referenced {
    blobs: HashSet<Digest>,
    decisions_read: HashSet<Digest>,
}

impl Referenced {
    fn add(&mut self, record: &Peek) {
        self.blobs.extend(record.blobs());
        self.decisions_read.extend(record.decisions_read());
    }
}

fn peeks(lines: &Lines) -> impl Iterator<Item = Peek> {
    lines.values().flatten().filter_map(|line| Peek::at(line))
}

fn commit_on(repo: &Repo, tip: Option<Id>, edits: &Edits) -> Result<Option<Id>> {
    if edits.is_empty() {
        return Ok(tip);
    }
    repo.write_commit(&format!("{OWN_MESSAGE}share\n"), repo.edit_tree(tip, edits)?, tip.as_slice()).map(Some)
}
