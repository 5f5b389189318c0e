//! Finds failing reports that lie beside those that were read, as when a module is added later.

use std::collections::BTreeSet;
use std::fs::File;
use std::path::{Path, PathBuf};

use crate::evidence::limits;
use crate::kinds::findings::kind::scan_has_errors;
use crate::kinds::read_tests_only;
use crate::kinds::tests::facts::{Outcome, TestGroup};
use crate::kinds::tests::names::stored_name;

/// A folder, or all the folders that differ from it in one name.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Neighbourhood<'a> {
    before: PathBuf,
    after: &'a Path,
}

/// The folders of these reports; and with `is_wide`, the folders in them, and the same place in
/// another module. `reports` are paths from `root`.
pub(super) fn folders_beside(root: &Path, reports: &[&Path], is_wide: bool) -> BTreeSet<PathBuf> {
    let own: BTreeSet<_> = reports.iter().filter_map(|path| path.parent()).collect();
    let mut neighbourhoods = BTreeSet::new();
    for folder in own.iter().filter(|_| is_wide) {
        neighbourhoods.insert(Neighbourhood { before: root.join(folder), after: Path::new("") });
        neighbourhoods.insert(Neighbourhood { before: root.to_owned(), after: folder });
        for varying in folder.ancestors() {
            if let (Some(before), Ok(after)) = (varying.parent(), folder.strip_prefix(varying)) {
                neighbourhoods.insert(Neighbourhood { before: root.join(before), after });
            }
        }
    }
    let mut folders: BTreeSet<_> = own.iter().map(|folder| root.join(folder)).collect();
    for Neighbourhood { before, after } in neighbourhoods {
        folders.insert(before.join(after));
        let inside = entries(&before).filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
        folders.extend(inside.map(|entry| entry.path().join(after)));
    }
    folders.retain(|folder| dunce::canonicalize(folder).is_ok_and(|real| real == *folder));
    folders
}

fn entries(folder: &Path) -> impl Iterator<Item = std::fs::DirEntry> + use<> {
    std::fs::read_dir(folder).into_iter().flatten().flatten().take(limits::FILES)
}

/// The regular files in a folder that have one of these endings.
pub(super) fn files_in(folder: &Path, endings: &[&str]) -> Vec<PathBuf> {
    let files = entries(folder).filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_file()));
    let has_ending = |path: &PathBuf| path.extension().is_some_and(|own| endings.iter().any(|ending| own == *ending));
    files.map(|entry| entry.path()).filter(has_ending).collect()
}

pub(super) fn failing_names(groups: &[TestGroup]) -> impl Iterator<Item = &str> {
    let cases = groups.iter().flat_map(|group| &group.others);
    cases.filter(|case| case.outcome == Outcome::Failed).map(|case| case.name.as_str())
}

/// Whether the file shows a failure that the reports that were read do not. Some runners write each result twice.
pub(super) fn shows_new_failure(path: &Path, known: &BTreeSet<&str>, tracked: &[&str]) -> bool {
    let Ok(mut file) = File::open(path) else { return false };
    if path.extension().is_some_and(|ending| ending == "sarif") {
        return scan_has_errors(&mut file);
    }
    let Some(tests) = read_tests_only(&mut file) else { return false };
    failing_names(&tests.groups).any(|name| !known.contains(&*stored_name(name, tracked)))
}
