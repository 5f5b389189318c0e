//! Reading and writing commits, trees and blobs.

use gix::bstr::ByteSlice;
use gix::objs::commit::ref_iter::Token;
use gix::objs::tree::{Editor, EntryKind};
use gix::objs::{FindExt, TreeRef, TreeRefIter, Write};
use jiff::Timestamp;

use super::handle::Repo;
use super::id::Id;
use crate::error::{Context, Error, ErrorKind, Result};

/// A few small trees can name each other often enough to fill any memory.
const MAX_TREE_BYTES: usize = 512 << 20;

pub use gix::objs::Kind as ObjectKind;

/// A file, a link or a submodule in a commit.
#[derive(Debug, Clone, PartialEq)]
pub struct TreeFile {
    /// With `\xNN` for each byte that is not UTF-8, so that two files never share a path.
    pub path: String,
    /// The path as git has it, if that is not UTF-8.
    pub(super) raw_path: Option<Box<[u8]>>,
    pub id: Id,
    pub is_submodule: bool,
    pub is_executable: bool,
    pub is_link: bool,
}

impl TreeFile {
    pub(super) fn new(path: Vec<u8>, id: Id) -> Self {
        let (path, raw_path) = match String::from_utf8(path) {
            Ok(path) => (path, None),
            Err(error) => (escaped(error.as_bytes()), Some(error.into_bytes().into())),
        };
        Self { path, raw_path, id, is_submodule: false, is_executable: false, is_link: false }
    }

    /// The path as git has it.
    pub(super) fn git_path(&self) -> &gix::bstr::BStr {
        self.raw_path.as_deref().unwrap_or(self.path.as_bytes()).into()
    }
}

fn escaped(path: &[u8]) -> String {
    path.utf8_chunks().map(|chunk| format!("{}{}", chunk.valid(), chunk.invalid().escape_ascii())).collect()
}

pub(super) fn missing<E: std::error::Error>(id: Id) -> impl FnOnce(E) -> Error {
    move |error| {
        let error = Error::new(format!("cannot read git object {id}: {error}")).next(
            "If this is a partial clone, run `release-gate sync --fetch`. If `git gc` is running, try again. \
             Otherwise run `git fsck`.",
        );
        error.of_kind(ErrorKind::Transient)
    }
}

/// What a commit holds, but for its people and times.
pub struct CommitParts {
    pub tree: Id,
    pub parents: Vec<Id>,
    pub message: String,
}

impl Repo {
    /// The bytes of any object; for a commit, as `git cat-file commit` prints them.
    pub fn object(&self, id: Id) -> Result<Vec<u8>> {
        match self.git.find_object(id) {
            Ok(object) => Ok(object.detach().data),
            // gix loads no large object from another user's repository.
            Err(error) => self.require_trust().and(Err(missing(id)(error))),
        }
    }

    /// `None` if it is larger than `limit`, which is found out without loading it.
    pub fn blob_within(&self, id: Id, limit: u64) -> Result<Option<Vec<u8>>> {
        self.is_within(id, limit)?.then(|| self.object(id)).transpose()
    }

    pub(super) fn is_within(&self, id: Id, limit: u64) -> Result<bool> {
        let header = match self.git.find_header(id) {
            Ok(header) => header,
            Err(_) => {
                self.fetch_missing([id])?;
                self.git.find_header(id).map_err(missing(id))?
            }
        };
        Ok(header.size() <= limit)
    }

    /// Whether it is here now. Nothing is fetched.
    pub fn has_object(&self, id: Id) -> bool {
        self.git.has_object(id)
    }

    /// False if the object is not here, or is no commit. Nothing is fetched.
    pub fn has_commit(&self, id: Id) -> bool {
        self.git.find_header(id).is_ok_and(|header| header.kind().is_commit())
    }

    /// The commit's top folder.
    pub fn tree_of(&self, commit: Id) -> Result<Id> {
        self.git.find_commit(commit).and_then(|found| Ok(found.tree_id()?.detach())).map_err(missing(commit))
    }

    /// The commit's top folder, and its parents.
    pub fn tree_and_parents(&self, commit: Id) -> Result<(Id, Vec<Id>)> {
        let found = self.git.find_commit(commit).map_err(missing(commit))?;
        let tree = found.tree_id().map_err(missing(commit))?.detach();
        Ok((tree, found.parent_ids().map(|id| id.detach()).collect()))
    }

    /// The one commit whose id starts with these digits. No ref is looked at, whatever its name.
    pub fn commit_by_id(&self, digits: &str) -> Option<Id> {
        let prefix = gix::hash::Prefix::from_hex(digits).ok()?;
        if digits.len() > self.git.object_hash().len_in_hex() {
            return None;
        }
        let found = self.git.objects.lookup_prefix(prefix, None).ok()??.ok()?;
        self.has_commit(found).then_some(found)
    }

    /// The committer's date, which anyone can forge. One that is out of range gives 1970.
    pub fn commit_time(&self, commit: Id) -> Result<Timestamp> {
        let time = self.git.find_commit(commit).and_then(|found| found.time()).map_err(missing(commit))?;
        Ok(Timestamp::from_second(time.seconds).unwrap_or_default())
    }

    /// The parents and the message.
    pub fn commit_parts(&self, commit: Id) -> Result<CommitParts> {
        let found = self.git.find_commit(commit).map_err(missing(commit))?;
        let mut headers = found.iter();
        let tree = headers.tree_id().map_err(missing(commit))?;
        let parent = |header: Result<Token, _>| match header {
            Ok(Token::Parent { id }) => Some(id),
            _ => None,
        };
        let parents = headers.map_while(parent).collect();
        Ok(CommitParts { tree, parents, message: found.message_raw_sloppy().to_str_lossy().into_owned() })
    }

    /// The id at `path` in a tree, and whether it is a tree itself.
    pub fn entry(&self, tree: Id, path: &str) -> Result<Option<(Id, bool)>> {
        let entry =
            self.git.find_tree(tree).and_then(|found| found.lookup_entry(path.split('/'))).map_err(missing(tree))?;
        Ok(entry.map(|entry| (entry.object_id(), entry.mode().is_tree())))
    }

    /// Shows `visit` the name, id and kind of each file and folder directly in a tree.
    pub fn each_entry(&self, tree: Id, mut visit: impl FnMut(&str, Id, ObjectKind)) -> Result<()> {
        let found = self.git.find_tree(tree).map_err(missing(tree))?;
        for entry in TreeRefIter::from_bytes(&found.data, tree.kind()) {
            let entry = entry.map_err(missing(tree))?;
            if entry.mode.is_commit() {
                continue;
            }
            let kind = if entry.mode.is_tree() { ObjectKind::Tree } else { ObjectKind::Blob };
            visit(&entry.filename.to_str_lossy(), entry.oid.into(), kind);
        }
        Ok(())
    }

    /// The folders directly in a tree, by name.
    pub fn folders(&self, tree: Id) -> Result<Vec<(String, Id)>> {
        let mut folders = Vec::new();
        self.each_entry(tree, |name, id, kind| folders.extend(kind.is_tree().then(|| (name.to_owned(), id))))?;
        Ok(folders)
    }

    /// Every file in a tree, sorted by path.
    pub fn files(&self, tree: Id) -> Result<Vec<TreeFile>> {
        self.files_where(tree, |_, _| true)
    }

    /// As `files`, but only inside the folders that `enter` accepts by path and id.
    pub fn files_where(&self, tree: Id, mut enter: impl FnMut(&str, Id) -> bool) -> Result<Vec<TreeFile>> {
        let (mut files, mut buffer, mut bytes) = (Vec::new(), Vec::new(), 0);
        let mut folders = vec![(Vec::new(), tree)];
        while let Some((folder, id)) = folders.pop() {
            let entries = match id.is_empty_tree() {
                true => TreeRef::empty(),
                false => self.git.objects.find_tree(&id, &mut buffer).map_err(missing(id))?,
            };
            for entry in entries.entries {
                let mut path = [folder.as_slice(), entry.filename].concat();
                bytes += path.len() + 96;
                if !entry.mode.is_tree() {
                    files.push(TreeFile {
                        is_submodule: entry.mode.is_commit(),
                        is_executable: entry.mode.is_executable(),
                        is_link: entry.mode.is_link(),
                        ..TreeFile::new(path, entry.oid.into())
                    });
                    continue;
                }
                path.push(b'/');
                if enter(&String::from_utf8_lossy(&path), entry.oid.into()) {
                    folders.push((path, entry.oid.into()));
                }
            }
            if bytes > MAX_TREE_BYTES {
                return Err(Error::new(format!("tree {tree} lists more than the limit of 512 MiB of paths"))
                    .next("Check the repository with `git fsck`."));
            }
        }
        files.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(files)
    }

    /// Stores the bytes. Until a ref reaches them, `git gc` may remove them.
    pub fn write_blob(&self, bytes: &[u8]) -> Result<Id> {
        write_object(|| self.git.write_blob(bytes)).map(|id| id.detach())
    }

    /// Stores the bytes as that object, if they have its id. Otherwise it stores nothing, and is false.
    pub fn write_if_it_is(&self, id: Id, kind: ObjectKind, bytes: &[u8]) -> Result<bool> {
        if gix::objs::compute_hash(self.git.object_hash(), kind, bytes).ok() != Some(id) {
            return Ok(false);
        }
        write_object(|| self.git.objects.write_buf(kind, bytes).map_err(std::io::Error::other)).map(|_| true)
    }

    /// The tree of `commit`, or an empty one, with blobs put at paths or taken away.
    pub fn edit_tree(&self, commit: Option<Id>, edits: &[(String, Option<Id>)]) -> Result<Id> {
        let base = commit.map_or(Ok(Id::empty_tree(self.git.object_hash())), |commit| self.tree_of(commit))?;
        let tree = self.git.find_tree(base).map_err(missing(base))?;
        let root = tree.decode().map_err(missing(base))?.into_owned();
        write_object(|| {
            // The editor of `gix::Tree` refuses a folder that holds anything which was not fetched.
            let mut editor = Editor::new(root.clone(), &self.git.objects, self.git.object_hash());
            for (path, blob) in edits {
                let edited = match blob {
                    Some(blob) => editor.upsert(path.split('/'), EntryKind::Blob, *blob),
                    None => editor.remove(path.split('/')),
                };
                edited.map_err(std::io::Error::other)?;
            }
            editor.write(|tree| self.git.write_object(tree).map(|id| id.detach())).map_err(std::io::Error::other)
        })
    }

    /// With the user as author and committer, unsigned. It moves no ref.
    pub fn write_commit(&self, message: &str, tree: Id, parents: &[Id]) -> Result<Id> {
        let who = self.committer()?;
        write_object(|| self.git.new_commit_as(who, who, message, tree, parents.iter().copied()))
            .map(|commit| commit.id)
    }

    pub(super) fn committer(&self) -> Result<gix::actor::SignatureRef<'_>> {
        let unknown = || Error::new("git does not know who you are").next("Set user.name and user.email.");
        self.git.committer().ok_or_else(unknown)?.context("cannot read user.name and user.email")
    }
}

/// `git gc` removes empty object folders, even the one that a write has just made, so try again.
pub(super) fn write_object<T, E: std::error::Error>(mut write: impl FnMut() -> Result<T, E>) -> Result<T> {
    const RETRIES: usize = 4;
    let mut result = write();
    for _ in 0..RETRIES {
        if result.is_ok() {
            break;
        }
        result = write();
    }
    writing(result)
}

pub(super) fn writing<T, E: std::error::Error>(result: Result<T, E>) -> Result<T> {
    result
        .context("cannot write to the repository")
        .map_err(|error| error.next("Check its permissions and free space. `check --dry-run` writes nothing."))
}
