//! The ledger in git: one commit for each entry, on top of the one before.
//!
//! A commit's tree holds `entry`, which is the signed line; `records`, the lines that it rests on;
//! and `texts/HASH`. An entry keeps its tree when it is put on top of another commit.

use std::collections::BTreeSet;

use super::envelope::unverified_payload;
use crate::digest::Digest;
use crate::error::{Error, Result};
use crate::repo::{CommitParts, Id, Repo};
use crate::words::{inert, short};

/// Where a clone keeps the ledger, and a remote too unless it has `BRANCH`.
pub const LEDGER: &str = "refs/release-gate/ledger";
/// Hosted forges protect only branches.
pub const BRANCH: &str = "refs/heads/gate-ledger";
const REMOTE_CONFIG: &str = "releaseGate.remote";
const MAX_FILE_BYTES: u64 = 128 << 20;
const MOST_ENTRIES: usize = 2_000_000;

/// The one remote that pending entries are sent to.
pub fn publishing_remote(repo: &Repo) -> String {
    repo.config(REMOTE_CONFIG).unwrap_or("origin".into())
}

/// The branches in this clone that a plain `git fetch` may have brought the ledger to.
pub fn branches(repo: &Repo) -> [String; 2] {
    [BRANCH.to_owned(), BRANCH.replace("refs/heads", &format!("refs/remotes/{}", publishing_remote(repo)))]
}

/// One commit of the ledger.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Link {
    pub commit: Id,
    pub tree: Id,
    /// As its message says. Most commands pass over these unread, so an entry that says otherwise is no entry.
    pub is_about_deployment: bool,
}

/// Why the commits up to some tip are no list.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Broken {
    Merge(Id),
    /// A shallow clone lacks what comes before this commit.
    CutOff(Id),
}

/// The commits up to `tip`, oldest first.
pub fn walk(repo: &Repo, tip: Option<Id>) -> Result<Result<Vec<Link>, Broken>> {
    let is_shallow = repo.is_shallow()?;
    let mut links = Vec::new();
    let mut next = tip;
    while let Some(commit) = next {
        let CommitParts { tree, parents, message } = repo.commit_parts(commit)?;
        links.push(Link::new(commit, tree, &message));
        next = match parents[..] {
            [] => None,
            [parent] if is_shallow && !repo.has_commit(parent) => return Ok(Err(Broken::CutOff(commit))),
            [parent] => Some(parent),
            _ => return Ok(Err(Broken::Merge(commit))),
        };
        if links.len() > MOST_ENTRIES {
            return Err(Error::new("the ledger has more than the limit of 2 million entries")
                .next(format!("Find who wrote them with `git log {}`.", short(tip.unwrap_or(commit)))));
        }
    }
    links.reverse();
    Ok(Ok(links))
}

impl Link {
    fn new(commit: Id, tree: Id, message: &str) -> Self {
        Self { commit, tree, is_about_deployment: message.starts_with("deploy") }
    }

    /// `None` if there is no such file, or it is over the limit of 128 MiB.
    pub fn file(self, repo: &Repo, path: &str) -> Result<Option<Vec<u8>>> {
        match repo.entry(self.tree, path)? {
            Some((blob, false)) => repo.blob_within(blob, MAX_FILE_BYTES),
            _ => Ok(None),
        }
    }

    /// `None` unless it holds a text with this very hash.
    pub fn text(self, repo: &Repo, digest: Digest) -> Result<Option<Vec<u8>>> {
        Ok(self.file(repo, &text_path(digest))?.filter(|bytes| Digest::of(bytes) == digest))
    }

    /// The id of its entry, whoever signed it.
    pub fn entry_id(self, repo: &Repo) -> Result<Option<Digest>> {
        Ok(self.file(repo, ENTRY)?.and_then(|line| unverified_payload(line.trim_ascii())).map(Digest::of))
    }
}

/// The file that holds the signed line.
pub const ENTRY: &str = "entry";
/// The file that holds the records that it rests on, as a note does.
pub const RECORDS: &str = "records";

fn text_path(digest: Digest) -> String {
    format!("texts/{digest}")
}

/// An entry's tree, and the line that describes it to people.
#[derive(Clone)]
pub struct EntryTree {
    pub tree: Id,
    pub title: String,
}

/// Writes the tree of one entry. It moves no ref.
pub fn pack(
    repo: &Repo,
    title: &str,
    line: &[u8],
    records: &BTreeSet<Vec<u8>>,
    texts: &[Vec<u8>],
) -> Result<EntryTree> {
    let mut files = vec![(ENTRY.to_owned(), [line, b"\n"].concat())];
    if !records.is_empty() {
        files.push((RECORDS.to_owned(), records.iter().flat_map(|line| [line, &b"\n"[..]].concat()).collect()));
    }
    files.extend(texts.iter().map(|text| (text_path(Digest::of(text)), text.clone())));
    let mut edits = Vec::new();
    for (path, bytes) in files {
        edits.push((path, Some(repo.write_blob(&bytes)?)));
    }
    Ok(EntryTree { tree: repo.edit_tree(None, &edits)?, title: format!("{} [skip ci]\n", inert(title)) })
}

/// Puts the entry on top of `tip`. It moves no ref.
pub fn commit(repo: &Repo, tip: Option<Id>, packed: &EntryTree) -> Result<Link> {
    Ok(Link::new(repo.write_commit(&packed.title, packed.tree, tip.as_slice())?, packed.tree, &packed.title))
}

/// Puts these entries on top of `tip`, and keeps each commit that is there already. Gives the new tip.
pub fn rebase(repo: &Repo, mut tip: Option<Id>, links: &[Link]) -> Result<Option<Id>> {
    for link in links {
        let CommitParts { parents, message: title, .. } = repo.commit_parts(link.commit)?;
        if parents == tip.as_slice() {
            tip = Some(link.commit);
        } else {
            tip = Some(commit(repo, tip, &EntryTree { tree: link.tree, title })?.commit);
        }
    }
    Ok(tip)
}
