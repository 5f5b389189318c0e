//! Patterns and flags to the set of files to read.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::facts::Absent;
use super::kind::EvidenceKind;
use super::limits;
use crate::error::{Context, Error, Result};
use crate::patterns;

/// Keyed by real path, so that a file that is matched twice is read once.
#[derive(Default)]
pub struct Selection {
    pub files: BTreeMap<PathBuf, Picked>,
    pub absent: Vec<Absent>,
    /// Nothing outside this folder may be read or searched.
    pub fence: Option<PathBuf>,
}

#[derive(Default, Clone)]
pub struct Picked {
    /// Empty when only the content is to say what the file is.
    pub inputs: BTreeSet<EvidenceKind>,
    /// Which `--history` path it lies under.
    pub history_run: Option<usize>,
}

const GLOB_MARKS: [char; 4] = ['*', '?', '[', '{'];

/// Everything under a folder but `.git`. Links are listed and not followed.
pub fn walk(folder: &Path, depth: usize) -> impl Iterator<Item = walkdir::Result<walkdir::DirEntry>> + use<> {
    walkdir::WalkDir::new(folder)
        .min_depth(1)
        .max_depth(depth)
        .into_iter()
        .filter_entry(|entry| entry.file_name() != ".git")
}

/// The endings that are taken when a whole folder is named.
fn extensions(input: Option<EvidenceKind>) -> &'static [&'static str] {
    match input {
        Some(EvidenceKind::Junit | EvidenceKind::History) => &["xml", "trx"],
        Some(EvidenceKind::Coverage) => &["xml", "info", "lcov", "out"],
        Some(EvidenceKind::Defects) => &["csv", "tsv"],
        Some(EvidenceKind::Findings) => &["sarif", "json"],
        _ => &["xml", "trx", "info", "lcov", "out", "csv", "tsv", "sarif", "json"],
    }
}

/// What a pattern matches, links and pipes included: reading refuses those by name.
fn expand(base: &Path, pattern: &str, input: Option<EvidenceKind>, fence: Option<&Path>) -> Result<Vec<PathBuf>> {
    let is_literal = !pattern.contains(GLOB_MARKS) || base.join(pattern).symlink_metadata().is_ok();
    let fixed = match pattern.find(GLOB_MARKS).filter(|_| !is_literal) {
        Some(mark) => pattern[..mark].rfind('/').map_or(0, |slash| slash + 1),
        None => pattern.len(),
    };
    let (start, rest) = (base.join(&pattern[..fixed]), &pattern[fixed..]);
    start
        .ancestors()
        .find_map(|folder| dunce::canonicalize(folder).ok())
        .map_or(Ok(()), |real| require_inside(&real, fence))?;
    if !start.is_dir() {
        let in_real_folder = || Some(dunce::canonicalize(start.parent()?).ok()?.join(start.file_name()?));
        return Ok(in_real_folder().filter(|path| is_literal && path.symlink_metadata().is_ok()).into_iter().collect());
    }
    let start = dunce::canonicalize(&start).context(start.display())?;
    let matcher = patterns::glob(rest).context(pattern)?.compile_matcher();
    let depth = if is_literal || rest.contains("**") { usize::MAX } else { rest.matches('/').count() + 1 };
    let mut found = Vec::new();
    for entry in walk(&start, depth) {
        let entry = entry
            .context(format_args!("cannot search for {pattern}"))
            .map_err(|error| error.next("Make that folder readable, or narrow the pattern."))?;
        let extension = entry.path().extension().unwrap_or_default();
        let is_match = match is_literal {
            true => extensions(input).iter().any(|known| extension.eq_ignore_ascii_case(known)),
            false => entry.path().strip_prefix(&start).is_ok_and(|relative| matcher.is_match(relative)),
        };
        if is_match && !entry.file_type().is_dir() {
            found.push(entry.into_path());
        }
        if found.len() > limits::FILES {
            break;
        }
    }
    Ok(found)
}

fn require_inside(path: &Path, fence: Option<&Path>) -> Result<()> {
    match fence.is_none_or(|fence| path.starts_with(fence)) {
        true => Ok(()),
        false => Err(Error::new("some evidence lies outside the repository, which this server does not read")
            .next("Move it inside, or use the command line.")),
    }
}

impl Selection {
    pub fn within(fence: Option<PathBuf>) -> Self {
        Self { fence, ..Self::default() }
    }

    /// Adds what a pattern from the criteria matches under `root`.
    pub fn add_pattern(&mut self, root: &Path, input: EvidenceKind, pattern: &str) -> Result<()> {
        let found = expand(root, &patterns::tidy(pattern), Some(input), self.fence.as_deref())?;
        self.add(found, Some(input), pattern, None)
    }

    /// Adds a file, a folder or a pattern from the command line. A link that is named is followed.
    pub fn add_path(&mut self, input: Option<EvidenceKind>, path: &Path, history_run: Option<usize>) -> Result<()> {
        let text = path.to_string_lossy();
        let found = match path.metadata() {
            Ok(metadata) if !metadata.is_dir() => vec![dunce::canonicalize(path).unwrap_or(path.to_owned())],
            Ok(_) => expand(path, "", input, self.fence.as_deref())?,
            Err(_) => expand(Path::new("."), &text, input, self.fence.as_deref())?,
        };
        if found.is_empty() && !path.exists() {
            let flag = input.map(|input| format!("--{} ", input.name())).unwrap_or_default();
            return Err(Error::new(format!("{flag}{text}: no such file or folder"))
                .next("Correct the path, or run the step that writes it first."));
        }
        let name = if path.is_absolute() { outside_name(path) } else { text.into() };
        self.add(found, input, &name, history_run)
    }

    /// Adds one of `evidence.required`, unless a link lies on the way to it.
    pub fn add_required(&mut self, root: &Path, required: &str) -> Result<()> {
        let relative = patterns::tidy(required);
        let has_link =
            Path::new(&relative).ancestors().any(|part| part != Path::new("") && root.join(part).is_symlink());
        let cause = match root.join(&relative) {
            _ if has_link => "is a link, or lies behind one; put the file itself there",
            path if path.is_file() => return self.add(vec![path], Some(EvidenceKind::Required), required, None),
            path if path.exists() => "is not a regular file; put a file there",
            _ => "does not exist; put it there, or pass --evidence-root",
        };
        self.absent.push(Absent {
            input: EvidenceKind::Required,
            pattern: required.to_owned(),
            cause: cause.to_owned(),
        });
        Ok(())
    }

    fn add(
        &mut self,
        found: Vec<PathBuf>,
        input: Option<EvidenceKind>,
        pattern: &str,
        history_run: Option<usize>,
    ) -> Result<()> {
        if let Some(input) = input.filter(|_| found.is_empty()) {
            let cause = "matches no file; run the step that writes it, or correct the pattern".to_owned();
            self.absent.push(Absent { input, pattern: pattern.to_owned(), cause });
        }
        for path in found {
            require_inside(&path, self.fence.as_deref())?;
            let picked = self.files.entry(path).or_default();
            picked.inputs.extend(input);
            picked.history_run = picked.history_run.or(history_run);
        }
        if self.files.len() > limits::FILES {
            return Err(Error::new(format!("{pattern}: more than the limit of {} evidence files", limits::FILES))
                .next("Narrow the pattern, or merge the reports."));
        }
        Ok(())
    }
}

/// The path from the first of `bases` that holds the file.
pub fn stored_name(path: &Path, bases: &[&Path]) -> String {
    match bases.iter().find_map(|base| path.strip_prefix(base).ok()) {
        Some(relative) => relative.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/"),
        None => outside_name(path),
    }
}

/// An absolute path may name a person or a machine, so only its last part is stored.
pub fn outside_name(path: &Path) -> String {
    format!(".../{}", path.file_name().unwrap_or_default().to_string_lossy())
}
