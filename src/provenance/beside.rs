//! Finds failing reports that lie beside those that were read, as when a module is added later.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock, PoisonError};

use foldhash::{HashMap, HashSet};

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
    disk: Mutex<Seen>,
    /// The test and findings reports that any project reads.
    named: OnceLock<HashSet<PathBuf>>,
}

/// What has been looked up on disk so far.
#[derive(Default)]
struct Seen {
    folders: BTreeMap<Neighbourhood, Vec<PathBuf>>,
    listings: Listings,
}

/// What lies directly in each folder. Neighbourhoods overlap, and a folder may hold thousands of reports.
#[derive(Default)]
struct Listings(HashMap<PathBuf, Listing>);

#[derive(Default)]
struct Listing {
    files: Vec<PathBuf>,
    folders: Vec<PathBuf>,
}

impl Listings {
    fn of(&mut self, folder: &Path) -> &Listing {
        self.0.entry(folder.to_owned()).or_insert_with(|| {
            let mut listing = Listing::default();
            for entry in std::fs::read_dir(folder).into_iter().flatten().flatten().take(limits::FILES) {
                match entry.file_type() {
                    Ok(kind) if kind.is_file() => listing.files.push(entry.path()),
                    Ok(kind) if kind.is_dir() => listing.folders.push(entry.path()),
                    _ => {}
                }
            }
            listing
        })
    }
}

impl Neighbourhood {
    /// Those that exist, and lie behind no link.
    fn folders(&self, listings: &mut Listings) -> Vec<PathBuf> {
        let mut folders = vec![self.before.join(self.after.clone().unwrap_or_default())];
        if let Some(after) = &self.after {
            folders.extend(listings.of(&self.before).folders.iter().map(|inside| inside.join(after)));
        }
        folders.retain(|folder| dunce::canonicalize(folder).is_ok_and(|real| real == *folder));
        folders
    }
}

impl Surroundings {
    /// The regular files with one of these endings in the folders of these reports. With
    /// `is_wide`, also in the folders in them, and in the same place in another module. `reports` are paths from `root`.
    pub(super) fn beside(&self, root: &Path, reports: &[&Path], is_wide: bool, endings: &[&str]) -> Vec<PathBuf> {
        let has_ending =
            |path: &&PathBuf| path.extension().is_some_and(|own| endings.iter().any(|ending| own == *ending));
        let Seen { folders, listings } = &mut *self.disk.lock().unwrap_or_else(PoisonError::into_inner);
        let (mut files, mut taken) = (Vec::new(), HashSet::default());
        for neighbourhood in neighbourhoods(root, reports, is_wide) {
            let own = folders.entry(neighbourhood).or_insert_with_key(|new| new.folders(listings));
            for folder in own.iter().filter(|&folder| taken.insert(folder.clone())) {
                files.extend(listings.of(folder).files.iter().filter(has_ending).cloned());
            }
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
