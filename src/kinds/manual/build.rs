//! Whether the build that a sheet names is this code.

use crate::evidence::past::ReleasePast;
use crate::repo::Id;
use crate::versions::{SplitTag, VersionOrder};

const SHORTEST_ID: usize = 7;

/// The word in a sheet's `build` cell that names another commit or version than the one being checked.
///
/// A word such as `nightly` or `512` names neither. `sheets` are the paths of the sheets: committing one makes
/// another commit, which still counts as the same code.
pub fn other_code<'b>(build: &'b str, past: &ReleasePast, sheets: &[&str]) -> Option<&'b str> {
    let words = || build.split(|letter: char| !letter.is_alphanumeric() && !".-/@".contains(letter));
    let repo = past.repo();
    let is_this_code = |tested: Id| {
        let changed = repo.differing_paths(tested, past.commit);
        let only_sheets_differ = changed.is_ok_and(|paths| paths.iter().all(|path| sheets.contains(&path.as_str())));
        only_sheets_differ || (past.is_bump)(&repo, tested, past.commit)
    };
    // A commit says more than a version beside it, as in `v1.3.0-12-g1a2b3c4`.
    for part in words().flat_map(|word| word.split(['-', '.', '/', '@'])) {
        let id = part.strip_prefix('g').unwrap_or(part);
        if id.len() < SHORTEST_ID || !id.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            continue;
        }
        match repo.commit_by_id(&id.to_lowercase()) {
            Some(tested) => return (!is_this_code(tested)).then_some(id),
            // It may be a date.
            None if id.bytes().all(|byte| byte.is_ascii_digit()) => {}
            None => return Some(id),
        }
    }
    words().find(|word| match repo.commit(&format!("refs/tags/{word}")) {
        Ok(tagged) => !is_this_code(tagged),
        Err(_) => is_other_version(word, past),
    })
}

fn is_other_version(word: &str, past: &ReleasePast) -> bool {
    let Some(SplitTag { prefix, version }) = SplitTag::guess(word) else { return false };
    if version.numbers.len() < 2 && !prefix.eq_ignore_ascii_case("v") {
        return false;
    }
    let plain = |numbers: &Vec<u64>| VersionOrder::new("", numbers.clone()).numbers;
    let (named, last) = (plain(&version.numbers), past.last_version.as_ref().map(plain));
    // A manifest that is yet to be bumped still has the last release's version.
    match past.version.as_ref().map(plain).filter(|own| Some(own) > last.as_ref()) {
        Some(own) => named != own,
        None => Some(named) <= last,
    }
}
