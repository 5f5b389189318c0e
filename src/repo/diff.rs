//! The files and lines that changed between a commit and the working tree.

use std::borrow::Cow;

use gix::diff::blob::{Algorithm, InternedInput, diff_with_slider_heuristics};

use gix::objs::FindExt as _;
use gix::odb::pack::index::File as PackIndex;

use super::change::{Change, LineRange};
use super::handle::Repo;
use super::id::Id;
use super::objects::TreeFile;
use super::renames;
use super::worktree::Checkout;
use crate::error::{Error, Result};

/// A larger file is not compared: every line of it counts as changed.
const MAX_DIFF_BYTES: u64 = 16 << 20;
const WHOLE_FILE: LineRange = (1, u32::MAX >> 1);

/// How much content is loaded ahead. The rest is read when it is needed.
const PRELOAD_BYTES: u64 = 32 << 20;

/// The content of changed files, by id.
struct Texts<'a> {
    by_id: foldhash::HashMap<Id, Cow<'a, [u8]>>,
}

impl<'a> Texts<'a> {
    /// Loads the changed files, for as long as there is room.
    fn preload(repo: &Repo, checkout: &'a Checkout, files: &[&TreeFile]) -> Self {
        let mut texts = Self { by_id: Default::default() };
        for file in &checkout.files {
            if let Some(Some(edited)) = checkout.edits.get(&file.path) {
                texts.by_id.insert(file.id, Cow::from(edited.as_slice()));
            }
        }
        let lacking = files.iter().map(|file| file.id).filter(|id| !texts.by_id.contains_key(id));
        texts.unpack(repo, lacking.collect());
        texts
    }

    /// A pack stores a file as a chain of deltas on those before it. Reading in the pack's order,
    /// through one handle, finds most of each chain in that handle's cache.
    fn unpack(&mut self, repo: &Repo, mut ids: Vec<Id>) {
        ids.retain(|&id| repo.is_within(id, MAX_DIFF_BYTES).unwrap_or(false));
        repo.sort_as_packed(&mut ids);
        ids.dedup();
        let (mut room, mut buffer) = (PRELOAD_BYTES, Vec::new());
        for id in ids {
            // Whatever cannot be read here is reported when it is needed.
            let Ok(blob) = repo.git.objects.find_blob(&id, &mut buffer) else { continue };
            if blob.data.len() as u64 > room {
                return;
            }
            room -= blob.data.len() as u64;
            self.by_id.insert(id, blob.data.to_vec().into());
        }
    }

    /// `None` for what has no lines to compare: a binary file, a huge one or a submodule.
    fn get(&self, repo: &Repo, file: &TreeFile) -> Result<Option<Cow<'_, [u8]>>> {
        let content = match self.by_id.get(&file.id) {
            _ if file.is_submodule => None,
            Some(bytes) => Some(Cow::from(&**bytes)),
            None => repo.blob_within(file.id, MAX_DIFF_BYTES)?.map(Cow::from),
        };
        Ok(content.filter(|bytes| bytes.len() as u64 <= MAX_DIFF_BYTES && !bytes[..bytes.len().min(8000)].contains(&0)))
    }
}

impl Repo {
    /// Sorted by path, with renames followed.
    pub fn changes(&self, base: Id, checkout: &Checkout) -> Result<Vec<Change>> {
        let before = self.files(self.tree_of(base)?)?;
        let (mut deleted, mut added, mut pairs) = (Vec::new(), Vec::new(), Vec::new());
        let mut old_files = before.iter().peekable();
        for new in &checkout.files {
            deleted.extend(std::iter::from_fn(|| old_files.next_if(|old| old.path < new.path)));
            match old_files.next_if(|old| old.path == new.path) {
                Some(old) if old == new => {}
                Some(old) => pairs.push((Some(old), new)),
                None => added.push(new),
            }
        }
        deleted.extend(old_files);
        let old_sides = pairs.iter().filter_map(|&(old, _)| old).chain(deleted.clone());
        let new_sides = pairs.iter().map(|&(_, new)| new).chain(added.clone());
        let committed_new_sides = new_sides.filter(|file| !checkout.edits.contains_key(&file.path));
        let needed: Vec<_> = old_sides.chain(committed_new_sides).filter(|file| !file.is_submodule).collect();
        self.fetch_missing(needed.iter().map(|file| file.id))?;
        let texts = Texts::preload(self, checkout, &needed);
        let sources = self.find_renames(&deleted, &added, &texts)?;
        pairs.extend(added.iter().zip(&sources).map(|(new, source)| (source.map(|index| deleted[index]), *new)));
        let describe = |repo: &Repo, &(old, new): &(Option<&TreeFile>, &TreeFile)| {
            let renamed_from = old.map(|old| old.path.clone()).filter(|path| *path != new.path);
            Ok(Change {
                path: new.path.clone(),
                renamed_from,
                deleted: false,
                is_new: old.is_none(),
                added: repo.added_lines(old, new, &texts)?,
            })
        };
        let mut changes = self.map_parallel(&pairs, describe).into_iter().collect::<Result<Vec<_>>>()?;
        let moved: foldhash::HashSet<_> = sources.into_iter().flatten().collect();
        let gone = deleted.iter().enumerate().filter(|(index, _)| !moved.contains(index));
        changes.extend(gone.map(|(_, old)| Change { path: old.path.clone(), deleted: true, ..Default::default() }));
        changes.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(changes)
    }

    /// Only speed depends on the order, so an index that cannot be read is passed over. gix's own search for an
    /// object's place would unpack it.
    fn sort_as_packed(&self, ids: &mut [Id]) {
        let store = self.git.objects.store_ref();
        let mut folders = vec![store.path().to_owned()];
        folders.extend(store.alternate_db_paths().unwrap_or_default());
        let listings = folders.iter().flat_map(|folder| std::fs::read_dir(folder.join("pack")));
        let paths = listings.flatten().flatten().map(|entry| entry.path());
        let of_indexes = paths.filter(|path| path.extension().is_some_and(|ending| ending == "idx"));
        let indexes: Vec<_> = of_indexes.flat_map(|path| PackIndex::at(path, self.git.object_hash())).collect();
        ids.sort_by_cached_key(|&id| {
            let offset_in = |index: &PackIndex| Some(index.pack_offset_at_index(index.lookup(id)?));
            indexes.iter().enumerate().find_map(|(pack, index)| Some((pack, offset_in(index)?)))
        });
    }

    /// For each added file, the index of the deleted file that it came from.
    fn find_renames(&self, deleted: &[&TreeFile], added: &[&TreeFile], texts: &Texts) -> Result<Vec<Option<usize>>> {
        if deleted.is_empty() || added.is_empty() {
            return Ok(vec![None; added.len()]);
        }
        let sketch = |files: &[&TreeFile]| {
            let sketches = self
                .map_parallel(files, |repo, file| Ok(renames::Sketch::new(file, texts.get(repo, file)?.as_deref())));
            sketches.into_iter().collect::<Result<Vec<_>>>()
        };
        Ok(renames::pair(&sketch(deleted)?, &sketch(added)?))
    }

    fn added_lines(&self, old: Option<&TreeFile>, new: &TreeFile, texts: &Texts) -> Result<Vec<LineRange>> {
        let old = match old {
            Some(old) if old.id == new.id => return Ok(Vec::new()),
            Some(old) => texts.get(self, old)?.unwrap_or_default(),
            None => Cow::default(),
        };
        let Some(new) = texts.get(self, new)? else {
            return Ok(vec![WHOLE_FILE]);
        };
        let diff = diff_with_slider_heuristics(Algorithm::Myers, &InternedInput::new(&*old, &*new));
        Ok(diff
            .hunks()
            .filter(|hunk| !hunk.after.is_empty())
            .map(|hunk| (hunk.after.start + 1, hunk.after.end))
            .collect())
    }
}

/// Reads what `git diff --name-only` or `--name-status` prints. A `#` line is a comment.
pub fn parse_changed_list(name: &str, bytes: &[u8], top: &std::path::Path) -> Result<Vec<Change>> {
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    let path = |field: &str| {
        let unquoted = gix::quote::ansi_c::undo(field.trim().into()).ok().map(|(path, _)| path.to_string());
        crate::patterns::tidy(unquoted.as_deref().unwrap_or(field))
    };
    // The output of `git status`, JSON and git's errors would each pass for paths that match nothing.
    let is_path = |path: &str| {
        let is_plain = path.contains(char::is_alphanumeric) && !path.contains([' ', '"']);
        is_plain || top.join(path).symlink_metadata().is_ok()
    };
    let mut changes = Vec::new();
    let is_listed = |entry: &str| !entry.trim().is_empty() && !entry.trim_start().starts_with('#');
    for (line, entry) in (1..).zip(text.split(['\n', '\0'])).filter(|(_, entry)| is_listed(entry)) {
        changes.push(match entry.split('\t').collect::<Vec<_>>()[..] {
            [only] if is_path(&path(only)) => Change { path: path(only), ..Default::default() },
            [status, only] => Change { path: path(only), deleted: status == "D", ..Default::default() },
            [_, old, new] => Change { path: path(new), renamed_from: Some(path(old)), ..Default::default() },
            _ => {
                return Err(Error::new(format!(
                    "{name}:{line}: not a list of paths, or a path with a space that is no file here"
                ))
                .next("Write it with `git diff --name-status`."));
            }
        });
    }
    changes.sort_by(|a, b| a.path.cmp(&b.path));
    changes.dedup();
    Ok(changes)
}
