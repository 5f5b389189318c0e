//! Who wrote and committed changes, as the commits claim it.

use std::collections::BTreeSet;
use std::fmt::{self, Display};

use gix::actor::{IdentityRef, SignatureRef};

use super::handle::Repo;
use super::id::Id;
use super::objects::missing;
use crate::error::{Error, Result};

const MAX_MAILMAP_BYTES: u64 = 16 << 20;

/// An author, a co-author or a committer.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
pub struct Author {
    pub name: String,
    /// The address, in lower case.
    pub email: String,
}

impl Author {
    /// Trims both, and puts the address in lower case.
    pub fn new(name: impl Display, email: impl Display) -> Self {
        Self { name: name.to_string().trim().to_owned(), email: email.to_string().trim().to_lowercase() }
    }
}

impl Display for Author {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} <{}>", self.name, self.email)
    }
}

/// A `.mailmap`: which names and addresses are one person's.
#[derive(Default)]
pub struct Mailmap(gix::mailmap::Snapshot);

impl Mailmap {
    /// The person's proper name and address, or the same again if they are not listed.
    pub fn resolve(&self, author: &Author) -> Author {
        let signature =
            SignatureRef { name: author.name.as_str().into(), email: author.email.as_str().into(), time: "" };
        let proper = self.0.resolve_cow(signature);
        Author::new(proper.name, proper.email)
    }
}

/// One commit, as a list of changes shows it.
#[derive(serde::Serialize)]
pub struct CommitLine {
    #[serde(with = "super::id::hex_id")]
    pub commit: Id,
    pub author: Author,
    pub subject: String,
}

/// Who wrote a commit and why, without whoever merely committed it.
pub struct Authorship {
    pub parents: Vec<Id>,
    /// Its author, and then its co-authors.
    pub authors: Vec<Author>,
    /// The author's date, in seconds since 1970.
    written: i64,
    pub message: String,
}

impl Authorship {
    /// Whether one may be a rebase of the other.
    pub fn is_same_work(&self, other: &Self) -> bool {
        let mark = |commit: &'_ Self| {
            (commit.authors.first().cloned(), commit.written, commit.message.lines().next().map(str::to_owned))
        };
        self.written == other.written && mark(self) == mark(other)
    }
}

fn co_authors(message: &str) -> impl Iterator<Item = &str> {
    let trailers = message.lines().filter_map(|line| line.trim_start().split_once(':'));
    trailers.filter(|(key, _)| key.eq_ignore_ascii_case("Co-authored-by")).map(|(_, value)| value)
}

impl Repo {
    /// Reads who wrote a commit. An author that cannot be parsed is left out.
    pub fn authorship(&self, commit: Id) -> Result<Authorship> {
        let found = self.git.find_commit(commit).map_err(missing(commit))?;
        let (author, message) = (found.author().ok(), found.message_raw_sloppy().to_string());
        let own = author.map(|author| Author::new(author.name, author.email));
        Ok(Authorship {
            parents: found.parent_ids().map(|id| id.detach()).collect(),
            authors: own.into_iter().chain(co_authors(&message).filter_map(parse_author)).collect(),
            written: author.map_or(0, |author| author.seconds()),
            message,
        })
    }

    /// Everyone whom these commits name. A squashed commit names its other authors in trailers.
    pub fn authors(&self, commits: &[Id]) -> Result<BTreeSet<Author>> {
        let mut authors = BTreeSet::new();
        for &commit in commits {
            let bytes = self.object(commit)?;
            let text = String::from_utf8_lossy(&bytes);
            let (headers, message) = text.split_once("\n\n").unwrap_or((&text, ""));
            let in_headers =
                headers.lines().filter_map(|line| line.strip_prefix("author ").or(line.strip_prefix("committer ")));
            authors.extend(in_headers.chain(co_authors(message)).filter_map(parse_author));
        }
        Ok(authors)
    }

    /// The `.mailmap` at the top of this commit, or an empty one.
    pub fn mailmap(&self, commit: Id) -> Result<Mailmap> {
        let Some((blob, false)) = self.entry(self.tree_of(commit)?, ".mailmap")? else { return Ok(Mailmap::default()) };
        match self.blob_within(blob, MAX_MAILMAP_BYTES)? {
            Some(bytes) => Ok(Mailmap(gix::mailmap::Snapshot::from_bytes(&bytes))),
            None => Err(Error::new(format!("the .mailmap of {commit} is larger than the limit of 16 MiB"))
                .next("Shorten it, and start trust afresh at that commit with --trust.")),
        }
    }

    /// Reads a commit's author and subject. An author that cannot be parsed is left blank.
    pub fn commit_line(&self, commit: Id) -> Result<CommitLine> {
        let found = self.git.find_commit(commit).map_err(missing(commit))?;
        let author = found.author().map_or(Author::new("", ""), |author| Author::new(author.name, author.email));
        let message = found.message_raw_sloppy().to_string();
        Ok(CommitLine { commit, author, subject: message.lines().next().unwrap_or_default().to_owned() })
    }
}

fn parse_author(text: &str) -> Option<Author> {
    let identity = IdentityRef::from_bytes(text.trim().as_bytes()).ok()?;
    Some(Author::new(identity.name, identity.email))
}
