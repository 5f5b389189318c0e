//! Finds code that the tests ran and that the commit lacks.

use std::collections::BTreeMap;

use crate::error::Result;
use crate::kinds::coverage::facts::Stray;
use crate::repo::Repo;

/// For each coverage report, by its index, a file that it shows as run and that git neither tracks nor ignores.
pub(super) fn ran_untracked(repo: &Repo, strays: &[&Stray]) -> Result<BTreeMap<usize, String>> {
    let mut found = BTreeMap::new();
    if strays.is_empty() {
        return Ok(found);
    }
    let untracked = repo.untracked()?;
    let mut by_name = BTreeMap::<&str, Vec<&str>>::new();
    for path in &untracked {
        by_name.entry(file_name(path)).or_default().push(path);
    }
    for stray in strays {
        let namesakes = by_name.get(file_name(&stray.path)).map_or(&[][..], Vec::as_slice);
        if let Some(path) = namesakes.iter().find(|path| may_be_same_file(stray, path)) {
            found.entry(stray.report).or_insert_with(|| (*path).to_owned());
        }
    }
    Ok(found)
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// A report's path may have a prefix that the file's lacks, as in a container; or lack one, as a Java package does.
fn may_be_same_file(stray: &Stray, path: &str) -> bool {
    let ends_with = |long: &str, short: &str| long.strip_suffix(short).is_some_and(|rest| rest.ends_with('/'));
    if stray.path == path {
        return true;
    }
    if stray.is_from_top {
        return false;
    }
    let have_same_folder_and_name = stray.path.rsplit('/').take(2).eq(path.rsplit('/').take(2));
    ends_with(&stray.path, path) || ends_with(path, &stray.path) || have_same_folder_and_name
}
