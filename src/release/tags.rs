//! The tags of one clone at one moment.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use foldhash::HashMap;

use super::pins::TagPins;
use crate::repo::{self, Id};
use crate::versions::TagPattern;

/// A tag, and the records that its message names.
#[derive(Debug, Clone)]
pub struct Tag {
    pub name: String,
    pub commit: Id,
    pub pins: TagPins,
    /// False if it has no pins, or only those of another tag that it points at.
    pub has_own_pins: bool,
    /// It comes with the push that is being judged.
    pub is_arriving: bool,
}

impl Tag {
    /// Whether some project could ever take the name for a release's.
    pub fn may_be_release(name: &str) -> bool {
        static ANY_NAME: LazyLock<TagPattern> = LazyLock::new(|| TagPattern::new("*", None));
        ANY_NAME.is_release(name) || ANY_NAME.was_release(name)
    }

    /// Takes the pins in `message` as its own. It is not arriving.
    pub fn new(name: &str, commit: Id, message: &str) -> Self {
        let pins = TagPins::parse(message);
        Self { name: name.to_owned(), commit, has_own_pins: !pins.is_empty(), pins, is_arriving: false }
    }
}

impl From<&repo::GitTag> for Tag {
    fn from(tag: &repo::GitTag) -> Self {
        let has_own_pins = !TagPins::parse(&tag.own_message).is_empty();
        Self { has_own_pins, ..Self::new(&tag.name, tag.commit, &tag.message) }
    }
}

/// Every tag, release or not, by name and by commit.
#[derive(Clone, Default)]
pub struct Tags {
    by_name: BTreeMap<String, Arc<Tag>>,
    by_commit: HashMap<Id, Vec<Arc<Tag>>>,
}

impl FromIterator<Tag> for Tags {
    fn from_iter<I: IntoIterator<Item = Tag>>(tags: I) -> Self {
        let mut all = Self::default();
        for tag in tags.into_iter().map(Arc::new) {
            all.by_commit.entry(tag.commit).or_default().push(tag.clone());
            all.by_name.insert(tag.name.clone(), tag);
        }
        all
    }
}

impl Tags {
    /// Every tag, in the order of their names.
    pub fn iter(&self) -> impl Iterator<Item = &Arc<Tag>> {
        self.by_name.values()
    }

    /// `None` if this clone has no such tag.
    pub fn named(&self, name: &str) -> Option<&Arc<Tag>> {
        self.by_name.get(name)
    }

    /// The tags that lead to this commit.
    pub fn on(&self, commit: Id) -> &[Arc<Tag>] {
        self.by_commit.get(&commit).map_or(&[], Vec::as_slice)
    }

    /// Whether there is a tag of this name, on this commit.
    pub fn has(&self, name: &str, commit: Id) -> bool {
        self.named(name).is_some_and(|tag| tag.commit == commit)
    }
}
