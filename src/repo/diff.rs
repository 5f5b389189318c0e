//! The files and lines that changed between a commit and the working tree.

use std::borrow::Cow;

use gix::diff::blob::{Algorithm, InternedInput, diff_with_slider_heuristics};

use super::{Checkout, Id, Repo, TreeFile, renames};
use crate::error::{Error, Result};
use crate::evidence::facts::LineRange;
use crate::gates::Change;

/// A larger file is not compared: every line of it counts as changed.
const MAX_DIFF_BYTES: u64 = 16 << 20;
const WHOLE_FILE: LineRange = (1, u32::MAX >> 1);

/// `None` for what has no lines to compare: a binary file, a huge one or a submodule.
type Text<'a> = Option<Cow<'a, [u8]>>;

impl Repo {
    /// Sorted by path, with renames followed. A change of mode alone is no change.
    pub fn changes(&self, base: Id, checkout: &Checkout) -> Result<Vec<Change>> {
        let before = self.files(self.tree_of(base)?)?;
        let (mut deleted, mut added, mut pairs) = (Vec::new(), Vec::new(), Vec::new());
        let mut old_files = before.iter().peekable();
        for new in &checkout.files {
            deleted.extend(std::iter::from_fn(|| old_files.next_if(|old| old.path < new.path)));
            match old_files.next_if(|old| old.path == new.path) {
                Some(old) if old.id == new.id => {}
                Some(old) => pairs.push((Some(old), new)),
                None => added.push(new),
            }
        }
        deleted.extend(old_files);
        let sources = self.find_renames(&deleted, &added, checkout)?;
        pairs.extend(added.iter().zip(&sources).map(|(new, source)| (source.map(|index| deleted[index]), *new)));
        let describe = |repo: &Repo, &(old, new): &(Option<&TreeFile>, &TreeFile)| {
            let renamed_from = old.map(|old| old.path.clone()).filter(|path| *path != new.path);
            Ok(Change {
                path: new.path.clone(),
                renamed_from,
                deleted: false,
                added: repo.added_lines(old, new, checkout)?,
            })
        };
        let mut changes = self.map_parallel(&pairs, describe).into_iter().collect::<Result<Vec<_>>>()?;
        let moved: foldhash::HashSet<_> = sources.into_iter().flatten().collect();
        let gone = deleted.iter().enumerate().filter(|(index, _)| !moved.contains(index));
        changes.extend(gone.map(|(_, old)| Change { path: old.path.clone(), deleted: true, ..Default::default() }));
        changes.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(changes)
    }

    /// For each added file, the index of the deleted file that it came from.
    fn find_renames(
        &self,
        deleted: &[&TreeFile],
        added: &[&TreeFile],
        checkout: &Checkout,
    ) -> Result<Vec<Option<usize>>> {
        if deleted.is_empty() || added.is_empty() {
            return Ok(vec![None; added.len()]);
        }
        let sketch = |files: &[&TreeFile], checkout: Option<&Checkout>| {
            let sketches = self.map_parallel(files, |repo, file| {
                Ok(renames::Sketch::new(file, repo.text(file, checkout)?.as_deref()))
            });
            sketches.into_iter().collect::<Result<Vec<_>>>()
        };
        Ok(renames::pair(&sketch(deleted, None)?, &sketch(added, Some(checkout))?))
    }

    fn text<'a>(&self, file: &TreeFile, checkout: Option<&'a Checkout>) -> Result<Text<'a>> {
        let content = match checkout.and_then(|checkout| checkout.edits.get(&file.path)) {
            _ if file.is_submodule => None,
            Some(edited) => edited.as_deref().map(Cow::from),
            None => self.blob_within(file.id, MAX_DIFF_BYTES)?.map(Cow::from),
        };
        Ok(content.filter(|bytes| bytes.len() as u64 <= MAX_DIFF_BYTES && !bytes[..bytes.len().min(8000)].contains(&0)))
    }

    fn added_lines(&self, old: Option<&TreeFile>, new: &TreeFile, checkout: &Checkout) -> Result<Vec<LineRange>> {
        let old = match old {
            Some(old) if old.id == new.id => return Ok(Vec::new()),
            Some(old) => self.text(old, None)?.unwrap_or_default(),
            None => Cow::default(),
        };
        let Some(new) = self.text(new, Some(checkout))? else {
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

/// Reads what `git diff --name-only` or `--name-status` prints.
pub fn parse_changed_list(name: &str, bytes: &[u8]) -> Result<Vec<Change>> {
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    let path = |field: &str| {
        let unquoted = gix::quote::ansi_c::undo(field.trim().into()).ok().map(|(path, _)| path.to_string());
        crate::criteria::patterns::tidy(unquoted.as_deref().unwrap_or(field))
    };
    let mut changes = Vec::new();
    for (line, entry) in (1..).zip(text.split(['\n', '\0'])).filter(|(_, entry)| !entry.trim().is_empty()) {
        changes.push(match entry.split('\t').collect::<Vec<_>>()[..] {
            [only] if !only.starts_with("diff --git ") => Change { path: path(only), ..Default::default() },
            [status, only] => Change { path: path(only), deleted: status == "D", ..Default::default() },
            [_, old, new] => Change { path: path(new), renamed_from: Some(path(old)), ..Default::default() },
            _ => {
                return Err(Error::new(format!("{name}:{line}: not a list of paths"))
                    .next("Write it with `git diff --name-status`."));
            }
        });
    }
    changes.sort_by(|a, b| a.path.cmp(&b.path));
    changes.dedup();
    Ok(changes)
}
