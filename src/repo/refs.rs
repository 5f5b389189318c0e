//! Reads refs and tags, and makes tags.

use gix::objs::Kind;

use super::handle::Repo;
use super::id::Id;
use super::objects::{missing, write_object};
use crate::error::{Context, Error, Result};

/// A tag that leads to a commit.
#[derive(Debug, Clone)]
pub struct Tag {
    pub name: String,
    pub commit: Id,
    /// Empty for a lightweight tag.
    pub message: String,
}

impl Repo {
    /// Answers from now on as if this ref had been moved.
    pub fn suppose(&mut self, name: &str, target: Option<Id>) {
        self.proposed.insert(name.to_owned(), target);
    }

    pub fn is_supposed(&self, name: &str) -> bool {
        self.proposed.contains_key(name)
    }

    /// The name of the branch that is checked out; `None` if HEAD is detached.
    pub fn current_branch(&self) -> Result<Option<String>> {
        let name = self.git.head_name().context("cannot read HEAD")?;
        Ok(name.map(|name| name.as_bstr().to_string()))
    }

    /// The tips of the refs whose names start like this.
    pub fn tips_under(&self, prefix: &str) -> Result<Vec<Id>> {
        let references = self.git.references().context("cannot list the refs")?;
        let mut tips = Vec::new();
        for reference in references.prefixed(prefix).context("cannot list the refs")?.flatten() {
            tips.extend(reference.try_id().map(|id| id.detach()));
        }
        Ok(tips)
    }

    pub fn tip(&self, name: &str) -> Result<Option<Id>> {
        if let Some(&target) = self.proposed.get(name) {
            return Ok(target);
        }
        let found = self.git.try_find_reference(name).context(format_args!("cannot read {name}"))?;
        Ok(found.filter(|found| found.name().as_bstr() == name).and_then(|found| Some(found.try_id()?.detach())))
    }

    /// The tip of the branch that the team shares.
    pub fn default_branch(&self) -> Option<Id> {
        let local = if self.is_bare() {
            ["HEAD", "refs/heads/main", "refs/heads/master"]
        } else {
            ["refs/heads/main", "refs/heads/master", "HEAD"]
        };
        let shared = ["refs/remotes/origin/HEAD", "refs/remotes/origin/main", "refs/remotes/origin/master"];
        shared.into_iter().chain(local).find_map(|name| self.commit(name).ok())
    }

    /// Every tag that leads to a commit, by name.
    pub fn tags(&self) -> Result<Vec<Tag>> {
        let mut targets = std::collections::BTreeMap::new();
        let references = self.git.references().context("cannot list the tags")?;
        for reference in references.tags().context("cannot list the tags")? {
            let reference = reference.context("cannot read a tag")?;
            targets.insert(reference.name().as_bstr().to_string(), reference.try_id().map(|id| id.detach()));
        }
        targets.extend(self.proposed.clone());
        let targets: Vec<_> =
            targets.iter().filter_map(|(name, target)| Some((name.strip_prefix("refs/tags/")?, (*target)?))).collect();
        self.map_parallel(&targets, |repo, &(name, target)| repo.peel(name, target))
            .into_iter()
            .filter_map(Result::transpose)
            .collect()
    }

    pub fn peel(&self, name: &str, mut id: Id) -> Result<Option<Tag>> {
        let mut message = String::new();
        loop {
            match self.git.find_header(id).map_err(missing(id))?.kind() {
                Kind::Commit => return Ok(Some(Tag { name: name.to_owned(), commit: id, message })),
                Kind::Tag => {
                    let tag = self.git.find_tag(id).map_err(missing(id))?;
                    let decoded = tag.decode().map_err(missing(id))?;
                    message += &format!("{}\n", decoded.message);
                    id = decoded.target();
                }
                _ => return Ok(None),
            }
        }
    }

    pub fn check_new_tag_name(&self, name: &str) -> Result<()> {
        if name.starts_with('-') || gix::refs::FullName::try_from(format!("refs/tags/{name}")).is_err() {
            return Err(Error::new(format!("`{name}` is not a valid tag name")).next("Choose one such as v1.2.0."));
        }
        match self.tip(&format!("refs/tags/{name}"))? {
            Some(_) => Err(tag_exists(name)),
            None => Ok(()),
        }
    }

    /// Makes an annotated tag, through the git program if it must be signed.
    pub fn create_tag(&self, name: &str, commit: Id, message: &str) -> Result<()> {
        if self.config_flag("tag.gpgSign") || self.config_flag("tag.forceSignAnnotated") {
            return super::program::sign_tag(name, commit, message);
        }
        let tagger = Some(self.committer()?.to_owned().context("cannot read the date")?);
        let tag = gix::objs::Tag {
            target: commit,
            target_kind: Kind::Commit,
            name: name.into(),
            tagger,
            message: message.into(),
            signature: None,
        };
        let id = write_object(|| self.git.write_object(&tag))?.detach();
        self.update(&format!("refs/tags/{name}"), |tip| tip.map_or(Ok(Some(id)), |_| Err(tag_exists(name))))
    }
}

fn tag_exists(name: &str) -> Error {
    Error::new(format!("the tag {name} already exists, and a tag is never moved")).next("Choose a new name.").refusal()
}
