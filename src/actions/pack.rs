//! Copies the reports that the criteria name into a pack.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::environment::ProcessContext;
use super::gather::{Gathered, gather};
use super::workspace::{CriteriaChoice, Sources, Workspace};
use crate::criteria::Criteria;
use crate::error::{Context, Error, Result};
use crate::evidence::facts::{Absent, EvidenceFile};
use crate::evidence::pack::{FORMAT, MANIFEST, Pack, PackManifest, PackedFile};
use crate::evidence::provenance::Staleness;
use crate::evidence::{Origin, Selection, Tree, hash_file};
use crate::kinds::Collected;
use crate::kinds::FileLocation;
use crate::provenance::CheckedOut;
use crate::words::{is_display_control, list, some_of};

/// The journal lists each file before it is written, and is removed once the pack is whole. Its name cannot clash,
/// because no file of a pack starts with a dot.
const JOURNAL: &str = ".unfinished-pack";
const UNFINISHED_MANIFEST: &str = ".unfinished-manifest";
const LONGEST_JOB_NAME: usize = 200;

/// Where the reports lie (`root`), and the folder and job name of the pack to make.
pub struct Request {
    pub choice: CriteriaChoice,
    /// Takes the reports of every project, in place of the chosen one's.
    pub all_projects: bool,
    pub root: Option<PathBuf>,
    pub folder: PathBuf,
    pub job: Option<String>,
}

/// The pack that was written, and what it lacks.
pub struct Packed {
    pub manifest: PackManifest,
    /// What the criteria name and this job did not write. Another job may.
    pub absent: Vec<Absent>,
    /// The reports that `check` will refuse, as `path:line: cause`.
    pub problems: Vec<String>,
}

impl Packed {
    /// False if a report is stale, or a failing one was left out.
    pub fn is_current_and_whole(&self) -> bool {
        self.manifest.unread_failures.is_empty() && self.manifest.files.iter().all(|file| file.stale.is_none())
    }
}

/// Replaces any earlier pack in the folder. It fails if tracked files are modified.
pub fn pack(environment: &ProcessContext, request: &Request) -> Result<Packed> {
    let workspace = Workspace::open(environment, &request.choice)?;
    let all_criteria = criteria_to_pack(&workspace, request)?;
    let job = job_name(request)?;
    let repo = environment.repo()?;
    let commit = repo.commit("HEAD")?;
    let checkout = repo.checkout(commit)?;
    // Whatever happens next, an earlier pack must not stand for this run.
    remove_pack(&request.folder)?;
    if !checkout.edits.is_empty() {
        let modified: Vec<_> = checkout.edits.keys().collect();
        return Err(Error::new(format!("tracked files are modified: {}", some_of(&modified))).next(
            "A pack names the commit that its reports ran on. Commit or restore them, and run the tests again.",
        ));
    }

    let sources = Sources { root: request.root.clone(), ..Default::default() };
    let root = workspace.evidence_root(&sources)?;
    let tree = Tree::of(&checkout.files, Some(&workspace.top));
    let head = CheckedOut { repo: &repo, commit, checkout: &checkout, bump: None };
    let mut contents = Contents::default();
    for criteria in &all_criteria {
        let mut selection = workspace.select(criteria, &sources)?;
        selection.files.retain(|_, picked| matches!(picked.origin, Origin::Disk));
        let collected = Collected::read_within_limit(selection, &criteria.for_kinds())?;
        contents.add(gather(&workspace, criteria, collected, &root, &tree, Some(head), &[])?, criteria, &root)?;
    }
    if contents.reports.values().all(|report| tree.holds(&report.entry.path)) {
        let patterns =
            all_criteria.iter().flat_map(|each| crate::kinds::reports().flat_map(|kind| each.patterns(kind)));
        return Err(Error::new(format!("there is no report to pack; the criteria name [{}]", list(patterns)))
            .next("Run the step that writes the reports first."));
    }

    let files = copy_files(&contents.reports, &request.folder)?;
    let (tree, unread_failures) = (repo.tree_of(commit)?, Vec::from_iter(contents.unread_failures));
    let manifest = PackManifest { format: FORMAT, job, tree, files, unread_failures };
    let path = request.folder.join(MANIFEST);
    let text = serde_json::to_string_pretty(&manifest).context(path.display())?;
    let draft = request.folder.join(UNFINISHED_MANIFEST);
    std::fs::write(&draft, text + "\n").and_then(|()| std::fs::rename(&draft, &path)).context(path.display())?;
    std::fs::remove_file(request.folder.join(JOURNAL)).context(request.folder.display())?;
    let problems = contents.reports.values().filter_map(|report| report.entry.problem_in_words()).collect();
    Ok(Packed { manifest, absent: contents.absent, problems })
}

fn criteria_to_pack(workspace: &Workspace, request: &Request) -> Result<Vec<Arc<Criteria>>> {
    let mut all = vec![workspace.criteria()?.criteria.clone()];
    if request.all_projects {
        for project in workspace.settings.projects.keys().filter(|project| project.is_some()) {
            all.push(Workspace { project: project.clone(), ..workspace.clone() }.criteria()?.criteria.clone());
        }
    }
    Ok(all)
}

/// What is to go into a pack.
#[derive(Default)]
struct Contents {
    /// By where each lies. One that several projects read is packed once, or its tests would count twice.
    reports: BTreeMap<PathBuf, ToPack>,
    absent: Vec<Absent>,
    unread_failures: BTreeSet<String>,
}

struct ToPack {
    entry: EvidenceFile,
    /// The patterns that name it, if it lies outside the folder that they start from.
    patterns: Vec<String>,
    stale: Option<Staleness>,
}

impl Contents {
    /// Adds what was gathered under one project's criteria.
    fn add(&mut self, gathered: Gathered, criteria: &Criteria, root: &Path) -> Result<()> {
        let Gathered { facts, places, provenance } = gathered;
        let mut stale: BTreeMap<_, _> = provenance.stale.into_iter().map(|each| (each.file, each.cause)).collect();
        for (index, (entry, FileLocation { location, .. })) in facts.files.0.into_iter().zip(places).enumerate() {
            let patterns =
                if location.starts_with(root) { Vec::new() } else { patterns_of(&location, criteria, root)? };
            let report = self.reports.entry(location).or_insert(ToPack { entry, patterns: Vec::new(), stale: None });
            report.patterns.extend(patterns);
            report.stale = report.stale.take().or(stale.remove(&index));
        }
        for absent in facts.absent {
            if !self.absent.contains(&absent) {
                self.absent.push(absent);
            }
        }
        self.unread_failures.extend(provenance.unread_failures);
        Ok(())
    }
}

fn job_name(request: &Request) -> Result<String> {
    let of_folder = || Some(std::path::absolute(&request.folder).ok()?.file_name()?.to_string_lossy().into_owned());
    let job = request.job.clone().or_else(of_folder).unwrap_or_default();
    if job.trim().is_empty() || job.chars().count() > LONGEST_JOB_NAME || job.contains(is_display_control) {
        return Err(Error::new(format!("a job's name is one line of at most {LONGEST_JOB_NAME} characters"))
            .next("Give one with --name."));
    }
    Ok(job)
}

/// Removes what an earlier pack put there, and nothing else.
fn remove_pack(folder: &Path) -> Result<()> {
    let Ok(folder) = dunce::canonicalize(folder) else { return Ok(()) };
    remove_unfinished(&folder)?;
    let Some(pack) = Pack::open(&folder)? else { return Ok(()) };
    for (location, file) in pack.files() {
        let is_inside = dunce::canonicalize(location).is_ok_and(|real| real == *location);
        if is_inside && hash_file(location).is_ok_and(|sha256| sha256 == file.sha256) {
            std::fs::remove_file(location).context(location.display())?;
        }
    }
    std::fs::remove_file(folder.join(MANIFEST)).context(folder.display())
}

/// Removes what a run wrote before it was killed, or met a full disk.
fn remove_unfinished(folder: &Path) -> Result<()> {
    let Ok(journal) = std::fs::read_to_string(folder.join(JOURNAL)) else { return Ok(()) };
    // A last line with no end may have been cut short.
    let whole_lines = journal.split_inclusive('\n').filter_map(|line| line.strip_suffix('\n'));
    for location in whole_lines.map(|file| folder.join(file)) {
        if dunce::canonicalize(&location).is_ok_and(|real| real == location && real.starts_with(folder)) {
            std::fs::remove_file(&location).context(location.display())?;
        }
    }
    std::fs::remove_file(folder.join(JOURNAL)).context(folder.display())
}

fn copy_files(reports: &BTreeMap<PathBuf, ToPack>, folder: &Path) -> Result<Vec<PackedFile>> {
    const RETRY: &str = "Check the folder's permissions and the room on its disk, and pack again.";
    let journal = std::fs::create_dir_all(folder).and_then(|()| std::fs::File::create_new(folder.join(JOURNAL)));
    let mut journal =
        journal.context(format_args!("cannot write to {}", folder.display())).map_err(|error| error.next(RETRY))?;
    let (mut files, mut taken) = (Vec::new(), BTreeSet::new());
    for (index, (location, ToPack { entry, patterns, stale })) in reports.iter().enumerate() {
        let was_never_read = entry.sha256 == Default::default();
        if was_never_read && let Some(problem) = entry.problem_in_words() {
            return Err(Error::new(problem).next("Then pack again."));
        }
        let mut file = portable_path(&entry.path);
        while !taken.insert(file.to_lowercase()) {
            file = format!("{index}/{file}");
        }
        let copy = folder.join(&file);
        if copy.symlink_metadata().is_ok() {
            return Err(Error::new(format!("cannot write {}: it exists", copy.display()))
                .next("Name a new folder, or one that holds only an earlier pack; nothing else is overwritten."));
        }
        let copied = journal.write_all(format!("{file}\n").as_bytes()).and_then(|()| copy_new(location, &copy));
        copied.context(format_args!("cannot write {}", copy.display())).map_err(|error| error.next(RETRY))?;
        if hash_file(&copy)? != entry.sha256 {
            return Err(Error::new(format!("{} changed while it was packed", entry.shown_path()))
                .next("Let the step that writes it finish, then pack again."));
        }
        files.push(PackedFile {
            path: entry.path.clone(),
            file,
            patterns: patterns.clone(),
            sha256: entry.sha256,
            modified: entry.modified,
            stale: stale.clone(),
        });
    }
    Ok(files)
}

fn copy_new(original: &Path, copy: &Path) -> std::io::Result<u64> {
    copy.parent().map_or(Ok(()), std::fs::create_dir_all)?;
    std::io::copy(&mut std::fs::File::open(original)?, &mut std::fs::File::create_new(copy)?)
}

/// The path of a file inside the pack. Artifact stores leave hidden files out, and refuse the characters that
/// Windows does.
fn portable_path(path: &str) -> String {
    let is_refused = |letter: char| is_display_control(letter) || "\\:*?\"<>|".contains(letter);
    let visible = |part: &str| match part.strip_prefix('.') {
        Some(rest) => format!("_{}", rest.trim_matches('.')),
        None => part.to_owned(),
    };
    path.split('/').map(visible).collect::<Vec<_>>().join("/").replace(is_refused, "_")
}

/// The criteria's patterns that match a file outside the root. Its stored path is only its name, which no pattern
/// would match.
fn patterns_of(location: &Path, criteria: &Criteria, root: &Path) -> Result<Vec<String>> {
    let mut patterns = Vec::new();
    for kind in crate::kinds::reports() {
        for pattern in criteria.patterns(kind) {
            let mut selection = Selection::default();
            selection.add_pattern(root, kind, &pattern)?;
            patterns.extend(selection.files.contains_key(location).then(|| pattern.clone()));
        }
    }
    Ok(patterns)
}
