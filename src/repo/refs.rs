//! Reads refs and tags, and makes tags.

use std::collections::BTreeMap;

use gix::objs::Kind;
use gix::refs::transaction::PreviousValue;

use super::handle::Repo;
use super::id::Id;
use super::objects::{missing, write_object, writing};
use crate::error::{Context, Error, Result};

const TAGS: &str = "refs/tags/";

/// A tag that leads to a commit.
#[derive(Debug, Clone)]
pub struct GitTag {
    pub name: String,
    pub commit: Id,
    /// Empty for a lightweight tag. After `git tag v1 v1.4.0`, it holds the message of v1.4.0.
    pub message: String,
    /// The part of `message` that was written for a tag of this name.
    pub own_message: String,
}

impl Repo {
    /// Answers from now on as if this ref had been moved.
    pub fn suppose(&mut self, name: &str, target: Option<Id>) {
        self.proposed.insert(name.to_owned(), target);
    }

    /// Whether `suppose` has replaced what the ref really holds.
    pub fn is_supposed(&self, name: &str) -> bool {
        self.proposed.contains_key(name)
    }

    /// The full name of the branch that is checked out, such as `refs/heads/main`. `None` if HEAD is detached.
    pub fn current_branch(&self) -> Result<Option<String>> {
        if let Some(reftable) = &self.reftable {
            return Ok(reftable.current_branch());
        }
        let name = self.git.head_name().context("cannot read HEAD")?;
        Ok(name.map(|name| name.as_bstr().to_string()))
    }

    /// The tips of the refs whose names start like this.
    pub fn tips_under(&self, prefix: &str) -> Result<Vec<Id>> {
        Ok(self.refs_under(prefix)?.into_values().collect())
    }

    /// The refs whose names start like this, by full name. Symbolic ones are left out.
    fn refs_under(&self, prefix: &str) -> Result<BTreeMap<String, Id>> {
        if let Some(reftable) = &self.reftable {
            let mut refs = BTreeMap::clone(&*reftable.refs()?);
            refs.retain(|name, _| name.starts_with(prefix));
            return Ok(refs);
        }
        let attempt = format!("cannot list {prefix}");
        let references = self.git.references().context(&attempt)?;
        let mut refs = BTreeMap::new();
        for reference in references.prefixed(prefix).context(&attempt)? {
            // A tag that cannot be read may be a release. A branch only adds commits to look at.
            if reference.is_err() && prefix != TAGS {
                continue;
            }
            let reference = reference.context(&attempt)?;
            refs.extend(reference.try_id().map(|id| (reference.name().as_bstr().to_string(), id.detach())));
        }
        Ok(refs)
    }

    /// Lets go of what was read, in case another program has moved a ref.
    pub(super) fn refresh_refs(&self) -> Result<()> {
        match &self.reftable {
            Some(reftable) => reftable.forget(),
            None if self.git.refs.packed_refs_path().exists() => writing(self.git.refs.force_refresh_packed_buffer())?,
            None => {}
        }
        Ok(())
    }

    /// Moves a ref to `new`. It fails unless the ref is still at `old`.
    pub(super) fn swap(&self, name: &str, old: Option<Id>, new: Id) -> Result<()> {
        if let Some(reftable) = &self.reftable {
            return reftable.swap(name, old, new);
        }
        let expected = old.map_or(PreviousValue::MustNotExist, |old| PreviousValue::MustExistAndMatch(old.into()));
        writing(self.git.reference(name, new, expected, "release-gate")).map(drop)
    }

    /// Where the ref of this full name points, unpeeled. `None` if it is absent or symbolic.
    pub fn tip(&self, name: &str) -> Result<Option<Id>> {
        if let Some(&target) = self.proposed.get(name) {
            return Ok(target);
        }
        if let Some(reftable) = &self.reftable {
            return Ok(reftable.refs()?.get(name).copied());
        }
        let found = self.git.try_find_reference(name).context(format_args!("cannot read {name}")).map_err(|error| {
            let file = self.git_folder().join(name);
            error.next(format!(
                "If a crash has left {} empty or damaged, delete that file. Records come back from their backup, and \
                 the rest with `release-gate sync`.",
                file.display()
            ))
        })?;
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

    /// The name of the branch that the team shares, as far as this clone can tell.
    pub fn default_branch_name(&self) -> Result<String> {
        let of_remote = self.program()?.run(&["symbolic-ref", "--quiet", "refs/remotes/origin/HEAD"], "").ok();
        let of_remote = of_remote.and_then(|name| Some(name.trim().strip_prefix("refs/remotes/origin/")?.to_owned()));
        let usual = ["main", "master"].into_iter().find(|name| self.commit(&format!("refs/heads/{name}")).is_ok());
        let current = self.current_branch()?.map(|name| name.trim_start_matches("refs/heads/").to_owned());
        Ok(of_remote.or(usual.map(str::to_owned)).or(current).unwrap_or("main".into()))
    }

    /// Every tag that leads to a commit, by name.
    pub fn tags(&self) -> Result<Vec<GitTag>> {
        let stored = self.refs_under(TAGS)?.into_iter();
        let mut targets: BTreeMap<_, _> = stored.map(|(name, id)| (name, Some(id))).collect();
        targets.extend(self.proposed.clone());
        let targets: Vec<_> =
            targets.iter().filter_map(|(name, target)| Some((name.strip_prefix(TAGS)?, (*target)?))).collect();
        self.map_parallel(&targets, |repo, &(name, target)| repo.peel(name, target))
            .into_iter()
            .filter_map(Result::transpose)
            .collect()
    }

    /// Follows tag objects from `id`, gathering their messages. `None` if they lead to no commit.
    pub fn peel(&self, name: &str, mut id: Id) -> Result<Option<GitTag>> {
        let (mut message, mut own_message) = (String::new(), String::new());
        loop {
            match self.git.find_header(id).map_err(missing(id))?.kind() {
                Kind::Commit => return Ok(Some(GitTag { name: name.to_owned(), commit: id, message, own_message })),
                Kind::Tag => {
                    let tag = self.git.find_tag(id).map_err(missing(id))?;
                    let decoded = tag.decode().map_err(missing(id))?;
                    message += &format!("{}\n", decoded.message);
                    if decoded.name == name {
                        own_message += &format!("{}\n", decoded.message);
                    }
                    id = decoded.target();
                }
                _ => return Ok(None),
            }
        }
    }

    /// Fails if git would not take the name, or if the tag exists.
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
            self.program()?.sign_tag(name, commit, message)?;
            return self.refresh_refs();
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
