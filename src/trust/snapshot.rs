//! The commits and tags of one clone at one moment.

use std::sync::Arc;

use foldhash::HashMap;

use super::pins::Pins;
use super::settings::{Project, ProjectName};
use super::source::Source;
use crate::criteria::is_own_file;
use crate::error::Result;
use crate::repo::{self, Ancestry, Id};

/// A tag, and the records that its message names.
#[derive(Debug, Clone)]
pub struct Tag {
    pub name: String,
    pub commit: Id,
    pub pins: Pins,
    /// False if it has no pins, or only those of another tag that it points at.
    pub has_own_pins: bool,
    /// It comes with the push that is being judged.
    pub is_arriving: bool,
}

impl Tag {
    /// Takes the pins in `message` as its own. It is not arriving.
    pub fn new(name: &str, commit: Id, message: &str) -> Self {
        let pins = Pins::parse(message);
        Self { name: name.to_owned(), commit, has_own_pins: !pins.is_empty(), pins, is_arriving: false }
    }
}

impl From<&repo::Tag> for Tag {
    fn from(tag: &repo::Tag) -> Self {
        let has_own_pins = !Pins::parse(&tag.own_message).is_empty();
        Self { has_own_pins, ..Self::new(&tag.name, tag.commit, &tag.message) }
    }
}

/// The numbers in a tag's name. They order releases of which neither follows the other.
pub fn version(name: &str) -> (Vec<u64>, &str) {
    let numbers = name.split(|letter: char| !letter.is_ascii_digit()).filter_map(|digits| digits.parse().ok());
    (numbers.collect(), name)
}

/// Who is asking, as far as that bears on where trust starts.
#[derive(Debug, Clone, Default)]
pub struct Viewpoint {
    /// The roots that `--trust` or git config names.
    pub trusted: Vec<Id>,
    /// The commit that is asked about. Before any release, trust starts on its line.
    pub subject: Option<Id>,
    /// It settles which of two rival roots stands.
    pub default_branch: Option<Id>,
}

/// All that is given, before anything is concluded from it.
pub struct Snapshot<'s> {
    pub source: &'s dyn Source,
    /// Marked at every tagged commit. It holds the commits of the viewpoint.
    pub graph: Ancestry,
    pub viewpoint: Viewpoint,
    tags: HashMap<Id, Vec<Arc<Tag>>>,
}

impl<'s> Snapshot<'s> {
    /// `graph` must be marked at the commit of each of `tags`.
    pub fn new(source: &'s dyn Source, graph: Ancestry, tags: Vec<Tag>, viewpoint: Viewpoint) -> Self {
        let mut by_commit = HashMap::<Id, Vec<_>>::default();
        for tag in tags {
            by_commit.entry(tag.commit).or_default().push(Arc::new(tag));
        }
        Self { source, graph, viewpoint, tags: by_commit }
    }

    /// What it would be once this tag is made.
    pub(super) fn with_tag(&self, tag: Tag) -> Self {
        let graph = self.graph.with_mark(tag.commit);
        let mut tags = self.tags.clone();
        tags.entry(tag.commit).or_default().push(Arc::new(tag));
        Self { source: self.source, graph, viewpoint: self.viewpoint.clone(), tags }
    }

    /// Every tag on the commit, release or not.
    pub fn tags_on(&self, commit: Id) -> &[Arc<Tag>] {
        self.tags.get(&commit).map_or(&[], Vec::as_slice)
    }

    /// The projects for which the commit changes only files that `release.bump` lists. That is quick
    /// to tell, and enough for authority, because it leaves the signers and the criteria as they were.
    pub(super) fn may_be_bump_for(&self, commit: Id) -> Result<Vec<ProjectName>> {
        let settings = self.source.settings(commit)?;
        let listing: Vec<_> = settings.projects.iter().filter(|(_, project)| !project.bump.is_empty()).collect();
        let Some(parent) = self.graph.only_parent(commit).filter(|_| !listing.is_empty()) else {
            return Ok(Vec::new());
        };
        let changed = self.source.changed_paths(parent, commit)?;
        let lists_all = |project: &Project| changed.iter().all(|path| project.bump.has(path) && !is_own_file(path));
        Ok(listing.into_iter().filter(|(_, project)| lists_all(project)).map(|(name, _)| name.clone()).collect())
    }

    /// The parent of a commit that may be a bump.
    pub(super) fn bumped_parent(&self, commit: Id) -> Result<Option<Id>> {
        let may_be_bump = !self.may_be_bump_for(commit)?.is_empty();
        Ok(self.graph.only_parent(commit).filter(|_| may_be_bump))
    }

    /// The commits up to this one that have a note, nearest first.
    pub fn noted_up_to(&self, commit: Id) -> Vec<Id> {
        let reached = self.graph.up_to(commit);
        let mut noted = self.source.noted();
        noted.retain(|&noted| self.graph.contains(&reached, noted));
        noted.sort_by_cached_key(|&noted| std::cmp::Reverse(self.graph.rank(noted)));
        noted
    }
}
