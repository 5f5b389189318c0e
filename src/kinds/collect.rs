//! Reads the selected files in parallel, and joins their reports into `Facts`.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rayon::prelude::*;

use super::kind::{Joining, Kind};
use super::list::for_each_kind;
use super::parts::{AllKeys, AnyContent, Facts, ListedKind};
use super::read::{Taken, read};
use super::shared::stored::ReadReport;
use super::tests::join::ScanSummary;
use crate::error::{Error, Result};
use crate::evidence::facts::{Absent, EvidenceFile, Problem};
use crate::evidence::file::{self, ReadFile};
use crate::evidence::limits::KEPT_BYTES;
use crate::evidence::pack::Pack;
use crate::evidence::report::Report;
use crate::evidence::{EvidenceRole, Origin, Picked, Selection, Tree, stored_name};
use crate::progress;

/// Where one of `Facts::files` lies.
pub struct FileLocation {
    pub location: PathBuf,
    pub origin: Origin,
}

/// Files that have been read, in no order, and not yet joined into facts.
pub struct Collected {
    files: Vec<(PathBuf, Picked, ReadFile<Taken>)>,
    absent: Vec<Absent>,
    /// The packs that were named, whether or not any of their files was selected.
    pub given_packs: Vec<Arc<Pack>>,
}

impl Collected {
    /// For a check, which goes on to hold a baseline and a report beside all this.
    pub fn read_within_limit(selection: Selection, keys: &AllKeys) -> Result<Self> {
        let kept = AtomicUsize::new(0);
        let collected = Self::read_while(selection, keys, |more| kept.fetch_add(more, Relaxed) + more <= KEPT_BYTES);
        if kept.into_inner() > KEPT_BYTES {
            let limit = KEPT_BYTES >> 20;
            return Err(Error::new(format!(
                "the reports hold more than the limit of {limit} MiB of names and figures"
            ))
            .next("If a great many tests failed, mend that first. Otherwise check each project on its own."));
        }
        Ok(collected)
    }

    /// With no limit on what the reports hold together.
    pub fn read(selection: Selection, keys: &AllKeys) -> Self {
        Self::read_while(selection, keys, |_| true)
    }

    /// `has_room` is told how many bytes each file added.
    fn read_while(selection: Selection, keys: &AllKeys, has_room: impl Fn(usize) -> bool + Sync) -> Self {
        let mut sized: Vec<_> = selection
            .files
            .into_iter()
            .map(|(path, picked)| (path.symlink_metadata().map_or(0, |metadata| metadata.len()), path, picked))
            .collect();
        progress::start(sized.iter().map(|file| file.0).sum());
        // The largest goes first, so that the small ones fill the other cores around it.
        sized.sort_by_key(|file| std::cmp::Reverse(file.0));
        let read_one = |(_, path, picked): (u64, PathBuf, Picked)| {
            let only_hashed = picked.inputs.iter().eq([&EvidenceRole::REQUIRED]);
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            let file =
                file::read(
                    &path,
                    |source| {
                        if only_hashed { Report::default() } else { read(source, &name, &picked, keys) }
                    },
                );
            // One that is over the limit by itself was dropped, and is a problem.
            let kept = Some(file.report.kept_bytes()).filter(|&kept| kept <= KEPT_BYTES).unwrap_or(0);
            has_room(kept).then_some((path, picked, file))
        };
        let files = sized.into_iter().par_bridge().map(read_one).while_some().collect();
        Self { files, absent: selection.absent, given_packs: selection.packs.given }
    }

    /// `root` is what the files' paths are relative to.
    pub fn into_facts(self, root: &Path, tree: &Tree, keys: &AllKeys) -> (Facts, Vec<FileLocation>) {
        let described = |(path, picked, read)| describe(path, picked, read, root, tree.checkout);
        let mut files: Vec<_> = self.files.into_par_iter().map(described).collect();
        files.sort_by(|a, b| a.order().cmp(&b.order()));
        files.dedup_by(|later, kept| later.repeats(kept));

        let mut facts = Facts { absent: self.absent, ..Default::default() };
        let (mut places, mut reports, mut scans) = (Vec::new(), Vec::new(), Vec::new());
        for (file, Described { entry, report, place, history_run }) in files.into_iter().enumerate() {
            facts.notes.extend(report.notes.iter().map(|note| format!("{}: {note}", entry.shown_path())));
            let mut content = if entry.read_as.is_some() { report.content.content } else { AnyContent::Nothing };
            for_each_kind!(K => {
                let explains = K::content(&mut content).and_then(|own| K::explains_failure(K::keys(keys).own, &entry, own));
                scans.extend(explains.map(|has_judged_finding| ScanSummary { file, has_judged_finding }));
            });
            reports.push(ReadReport { file, history_run, content });
            facts.files.0.push(entry);
            places.push(place);
        }
        for_each_kind!(K => { join::<K>(&mut facts, &mut reports, &scans, tree, keys); });
        for_each_kind!(K => { K::conceal(K::keys(keys), K::facts_mut(&mut facts), tree); });
        (facts, places)
    }
}

/// Takes the kind's own content out of `reports`, and fills in its part of the facts.
fn join<K: ListedKind>(
    facts: &mut Facts,
    reports: &mut [ReadReport<AnyContent>],
    scans: &[ScanSummary],
    tree: &Tree,
    keys: &AllKeys,
) {
    let take = |ReadReport { file, history_run, content }: &mut ReadReport<AnyContent>| {
        Some(ReadReport { file: *file, history_run: *history_run, content: std::mem::take(K::content(content)?) })
    };
    let own = reports.iter_mut().filter_map(take).collect();
    let Facts { files, absent, notes, tests, manual, .. } = facts;
    *K::facts_mut(facts) =
        K::join(K::keys(keys), own, &mut Joining { files, absent, notes, tree, scans, tests, manual });
}

struct Described {
    entry: EvidenceFile,
    report: Report<Taken>,
    place: FileLocation,
    history_run: Option<usize>,
}

impl Described {
    /// A packed file comes before its original.
    fn order(&self) -> impl Ord {
        let entry = &self.entry;
        (&entry.path, entry.sha256, entry.job.is_none(), &entry.job, self.history_run)
    }

    /// Whether it is a copy of a packed file. Two jobs that ran the same tests are two runs, however alike.
    fn repeats(&self, kept: &Self) -> bool {
        let Origin::Pack(packed) = &kept.place.origin else { return false };
        let (own, theirs) = (&self.entry, &kept.entry);
        let is_alike = own.path == theirs.path && own.sha256 == theirs.sha256 && own.inputs == theirs.inputs;
        let adds_nothing = match &self.place.origin {
            Origin::Pack(other) => {
                let is_sound = own.problem.is_none() && other.file().stale.is_none();
                let has_same_tree = other.pack.manifest.tree == packed.pack.manifest.tree;
                is_sound && has_same_tree && self.report.content.role != Some(EvidenceRole::JUNIT)
            }
            Origin::Disk | Origin::Recorded(_) => true,
        };
        is_alike && adds_nothing
    }
}

/// Puts what a pack or a decision says of a file in place of what the disk says.
fn apply_origin(entry: &mut EvidenceFile, FileLocation { location, origin }: &FileLocation, root: &Path) {
    match origin {
        Origin::Disk => {}
        Origin::Pack(in_pack) => {
            let packed = in_pack.file();
            entry.path = packed.path.clone();
            entry.path_as_given = Some(location.strip_prefix(root).unwrap_or(location).display().to_string());
            entry.job = Some(in_pack.pack.manifest.job.clone());
            entry.modified = packed.modified;
            entry.packed_sha256 = Some(packed.sha256).filter(|listed| *listed != entry.sha256);
        }
        Origin::Recorded(recorded) => {
            entry.path = recorded.path.clone();
            entry.job = recorded.job.clone();
            entry.written = recorded.written;
            entry.packed_sha256 = recorded.packed_sha256;
        }
    }
    if entry.packed_sha256.is_some() {
        entry.problem = Some(Problem::new("it was altered or lost after it was packed; make the pack again"));
    }
}

fn describe(
    location: PathBuf,
    picked: Picked,
    read: ReadFile<Taken>,
    root: &Path,
    checkout: Option<&Path>,
) -> Described {
    let ReadFile { sha256, bytes, modified, mut report } = read;
    let path = stored_name(&location, &[root, checkout.unwrap_or(root)]);
    let serves = report.content.role;
    let inputs: Vec<_> =
        if picked.inputs.is_empty() { serves.into_iter().collect() } else { picked.inputs.into_iter().collect() };
    let is_served = |input: &EvidenceRole| serves.is_some_and(|role| role.name == input.holds);
    let read_as = inputs.iter().copied().find(is_served);
    let misplaced = match (report.format, serves, read_as) {
        (Some(format), Some(kind), None) => Some(caught_by_wrong_pattern(format, kind)),
        _ => None,
    };
    let other_use = inputs.iter().find(|input| input.is_report() && Some(**input) != read_as);
    let doubled = other_use.filter(|_| read_as.is_some_and(EvidenceRole::has_own_patterns));
    let doubled = doubled.map(|&other| named_by_metric_and(other));
    let mut entry = EvidenceFile {
        patterns: picked.patterns.into_iter().collect(),
        job: None,
        packed_sha256: None,
        path_as_given: path.starts_with(".../").then(|| location.display().to_string()),
        path,
        kind: report.format.unwrap_or_else(|| inputs.first().map_or("unknown", |input| input.0.name)).to_owned(),
        inputs,
        read_as,
        sha256,
        bytes,
        modified,
        written: report.written,
        unlisted_skips: 0,
        problem: misplaced.or(doubled).or(report.problem.take()),
    };
    let place = FileLocation { location, origin: picked.origin };
    apply_origin(&mut entry, &place, root);
    Described { entry, report, place, history_run: picked.history_run }
}

fn caught_by_wrong_pattern(format: &str, kind: EvidenceRole) -> Problem {
    let key = kind.key();
    Problem::new(format!(
        "this is a {format} report, caught by the wrong pattern; list it under `{key}`, or narrow the pattern"
    ))
}

fn named_by_metric_and(other: EvidenceRole) -> Problem {
    let key = other.key();
    Problem::new(format!("both a metric and `{key}` name it, and a file has one use; give the metric a copy"))
}
