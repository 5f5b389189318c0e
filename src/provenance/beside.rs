//! Finds failing reports that lie beside those that were read, as when a module is added later.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock, PoisonError};

use foldhash::HashSet;

use crate::evidence::limits;
use crate::kinds::findings::kind::scan_has_errors;
use crate::kinds::read_tests_only;
use crate::kinds::tests::facts::{TestGroup, TestOutcome};
use crate::kinds::tests::names::stored_name;

/// Some folders in which reports may lie: `before/after`, and each `before/*/after`.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Neighbourhood {
    before: PathBuf,
    /// With `None`, the neighbourhood is the folder `before` alone.
    after: Option<PathBuf>,
}

/// What lies around the reports. Every module of a workspace has the same neighbours, so each is looked at once.
#[derive(Default)]
pub struct Surroundings {
    files: Mutex<BTreeMap<Neighbourhood, Vec<PathBuf>>>,
    /// The test and findings reports that any project reads.
    named: OnceLock<HashSet<PathBuf>>,
}

impl Neighbourhood {
    fn files(&self) -> Vec<PathBuf> {
        let mut folders = vec![self.before.join(self.after.clone().unwrap_or_default())];
        if let Some(after) = &self.after {
            let inside = entries(&self.before).filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
            folders.extend(inside.map(|entry| entry.path().join(after)));
        }
        folders.retain(|folder| dunce::canonicalize(folder).is_ok_and(|real| real == *folder));
        let files = folders.iter().flat_map(|folder| entries(folder));
        files.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_file())).map(|entry| entry.path()).collect()
    }
}

impl Surroundings {
    /// The regular files with one of these endings in the folders of these reports. With
    /// `is_wide`, also in the folders in them, and in the same place in another module. `reports` are paths from `root`.
    pub(super) fn beside(&self, root: &Path, reports: &[&Path], is_wide: bool, endings: &[&str]) -> Vec<PathBuf> {
        let has_ending =
            |path: &&PathBuf| path.extension().is_some_and(|own| endings.iter().any(|ending| own == *ending));
        let mut known = self.files.lock().unwrap_or_else(PoisonError::into_inner);
        let mut files = Vec::new();
        for neighbourhood in neighbourhoods(root, reports, is_wide) {
            let inside = known.entry(neighbourhood).or_insert_with_key(Neighbourhood::files);
            files.extend(inside.iter().filter(has_ending).cloned());
        }
        files
    }

    /// The test and findings reports that any project reads. `find` lists them, and is called once at most.
    pub(super) fn named(&self, find: &dyn Fn() -> HashSet<PathBuf>) -> &HashSet<PathBuf> {
        self.named.get_or_init(find)
    }
}

fn neighbourhoods(root: &Path, reports: &[&Path], is_wide: bool) -> BTreeSet<Neighbourhood> {
    let own: BTreeSet<_> = reports.iter().filter_map(|path| path.parent()).collect();
    let mut found = BTreeSet::new();
    for folder in own {
        found.insert(Neighbourhood { before: root.join(folder), after: is_wide.then(PathBuf::new) });
        if !is_wide {
            continue;
        }
        found.insert(Neighbourhood { before: root.to_owned(), after: Some(folder.to_owned()) });
        for varying in folder.ancestors() {
            if let (Some(before), Ok(after)) = (varying.parent(), folder.strip_prefix(varying)) {
                found.insert(Neighbourhood { before: root.join(before), after: Some(after.to_owned()) });
            }
        }
    }
    found
}

fn entries(folder: &Path) -> impl Iterator<Item = std::fs::DirEntry> + use<> {
    std::fs::read_dir(folder).into_iter().flatten().flatten().take(limits::FILES)
}

pub(super) fn failing_names(groups: &[TestGroup]) -> impl Iterator<Item = &str> {
    let cases = groups.iter().flat_map(|group| &group.others);
    cases.filter(|case| case.outcome == TestOutcome::Failed).map(|case| case.name.as_str())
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
