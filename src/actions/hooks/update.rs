//! The ref updates that git gives a hook.

use std::sync::Arc;

use super::judge::TagChange;
use crate::error::Result;
use crate::release::Tag;
use crate::repo::{Id, Repo, parse_id};

/// One ref that is about to move. `None` stands for a ref that does not exist.
pub struct Update<'a> {
    pub name: &'a str,
    pub old: Option<Id>,
    pub new: Option<Id>,
}

impl<'a> Update<'a> {
    /// Reads lines of `old new name`.
    pub(super) fn of_transaction(input: &'a str) -> Vec<Self> {
        let parse = |line: &'a str| match line.splitn(3, ' ').collect::<Vec<_>>()[..] {
            [old, new, name] => Some(Self { name, old: parse_id(old), new: parse_id(new) }),
            _ => None,
        };
        input.lines().filter_map(parse).collect()
    }

    /// Reads lines of `source new name old`. The source is as it was typed, and may hold spaces.
    pub(super) fn of_push(input: &'a str) -> Vec<Self> {
        let parse = |line: &'a str| match line.rsplitn(4, ' ').collect::<Vec<_>>()[..] {
            [old, name, new, _] => Some(Self { name, old: parse_id(old), new: parse_id(new) }),
            _ => None,
        };
        input.lines().filter_map(parse).collect()
    }

    /// The name without `refs/tags/`. `None` if the ref is no tag.
    pub fn tag_name(&self) -> Option<&'a str> {
        self.name.strip_prefix("refs/tags/")
    }

    /// What it does to a tag. `None` if it is no tag, or stays as it is.
    pub(super) fn tag_change(&self, repo: &Repo, is_arriving: bool) -> Result<Option<TagChange>> {
        let Some(name) = self.tag_name().filter(|_| self.old != self.new) else { return Ok(None) };
        Ok(Some(TagChange {
            name: name.to_owned(),
            new: self.tag_at(repo, self.new)?.map(|tag| Arc::new(Tag { is_arriving, ..tag })),
            is_deletion: self.new.is_none(),
            replaces: self.old.is_some(),
            old: self.tag_at(repo, self.old.filter(|&old| repo.has_object(old)))?.map(Arc::new),
        }))
    }

    /// The tag that this ref is when it points at `target`, if that leads to a commit.
    pub(super) fn tag_at(&self, repo: &Repo, target: Option<Id>) -> Result<Option<Tag>> {
        let (Some(name), Some(target)) = (self.tag_name(), target) else { return Ok(None) };
        Ok(repo.peel(name, target)?.as_ref().map(Tag::from))
    }
}
