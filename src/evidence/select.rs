//! Turns the criteria's patterns and the command line's flags into the set of files to read.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::facts::{Absent, EvidenceFile};
use super::kind::EvidenceRole;
use super::limits;
use super::moved::stood_for;
use super::pack::{InPack, MANIFEST, Packs};
use super::search::{expand, matcher, require_inside};
use crate::error::{Error, Result};
use crate::patterns;

/// The files to read. They are keyed by real path, so that a file that is matched twice is read once.
#[derive(Default)]
pub struct Selection {
    pub files: BTreeMap<PathBuf, Picked>,
    pub absent: Vec<Absent>,
    /// Nothing outside this folder may be read or searched.
    pub fence: Option<PathBuf>,
    pub packs: Packs,
    /// The endings of the files that are taken from a folder that is named with no role.
    pub any_endings: Vec<&'static str>,
}

/// Why one file is to be read.
#[derive(Default, Clone)]
pub struct Picked {
    /// The roles for which it was picked. There are none when only the content is to say what the file is.
    pub inputs: BTreeSet<EvidenceRole>,
    /// The metrics' patterns that matched it. Each metric reads only its own files.
    pub patterns: BTreeSet<String>,
    /// Which `--history` path it lies under.
    pub history_run: Option<usize>,
    pub origin: Origin,
}

/// What is known of a file besides what the disk says.
#[derive(Default, Clone)]
pub enum Origin {
    #[default]
    Disk,
    Pack(InPack),
    /// It is being read again, and a decision recorded it so.
    Recorded(Box<EvidenceFile>),
}

impl Selection {
    /// An empty selection. With no `fence`, any folder may be read.
    pub fn within(fence: Option<PathBuf>) -> Self {
        Self { fence, ..Self::default() }
    }

    /// Adds what a pattern from the criteria matches under `root`, and in the packs.
    pub fn add_pattern(&mut self, root: &Path, input: EvidenceRole, pattern: &str) -> Result<()> {
        let tidied = patterns::tidy(pattern);
        let mut found = expand(root, &tidied, input.endings, self.fence.as_deref())?;
        if !self.packs.given.is_empty() {
            found.extend(self.packed(pattern, matcher(&tidied, input)?));
        }
        self.add(found, Some(input), pattern, None)
    }

    /// Adds what the patterns match under any of the `roots`. One is absent unless it matches somewhere, or
    /// a file that was selected before stands for it.
    pub fn add_beside_flags(
        &mut self,
        roots: &BTreeSet<&PathBuf>,
        role: EvidenceRole,
        patterns: &[String],
    ) -> Result<()> {
        self.absent.retain(|absent| absent.input != role || !patterns.contains(&absent.pattern));
        // The files that were selected for this role before, less those that a pattern matches where they lie.
        let mut unmatched: BTreeSet<_> =
            self.files.iter().filter(|(_, own)| own.inputs.contains(&role)).map(|(path, _)| path.clone()).collect();
        let mut matches = Vec::new();
        for pattern in patterns {
            let tidied = patterns::tidy(pattern);
            let mut found = self.packed(pattern, matcher(&tidied, role)?);
            for root in roots {
                found.extend(expand(root, &tidied, role.endings, self.fence.as_deref())?);
            }
            found.iter().for_each(|path| _ = unmatched.remove(path));
            matches.push((pattern, found));
        }
        let moved = stood_for(patterns, &unmatched.iter().collect::<Vec<_>>());
        matches.retain(|(pattern, found)| !found.is_empty() || !moved.contains(pattern.as_str()));
        matches.into_iter().try_for_each(|(pattern, found)| self.add(found, Some(role), pattern, None))
    }

    /// The files of the given packs, by the paths that they were written to.
    fn packed(&self, pattern: &str, matches: impl Fn(&str) -> bool) -> Vec<PathBuf> {
        let files = self.packs.given.iter().flat_map(|pack| pack.files());
        let wanted = files.filter(|(_, file)| matches(&file.path) || file.patterns.iter().any(|own| own == pattern));
        wanted.map(|(location, _)| location.clone()).collect()
    }

    /// Adds a file, a folder or a pattern from the command line. A link that is named is followed.
    pub fn add_path(&mut self, input: Option<EvidenceRole>, path: &Path, history_run: Option<usize>) -> Result<()> {
        let text = path.to_string_lossy();
        let endings = input.map_or(self.any_endings.as_slice(), |input| input.0.endings);
        let found = match path.metadata() {
            Ok(metadata) if !metadata.is_dir() => vec![dunce::canonicalize(path).unwrap_or(path.to_owned())],
            Ok(_) => expand(path, "", endings, self.fence.as_deref())?,
            Err(_) => expand(Path::new("."), &text, endings, self.fence.as_deref())?,
        };
        if found.is_empty() && !path.exists() {
            let flag = input.map(|input| format!("--{} ", input.0.name)).unwrap_or_default();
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
        let packed = self.packed(required, |path| Path::new(path) == Path::new(&relative));
        if !packed.is_empty() {
            return self.add(packed, Some(EvidenceRole::REQUIRED), required, None);
        }
        let path = root.join(&relative);
        if !has_link && path.is_file() {
            return self.add(vec![path], Some(EvidenceRole::REQUIRED), required, None);
        }
        let cause = if has_link {
            "is a link, or lies behind one; put the file itself there"
        } else if path.exists() {
            "is not a regular file; put a file there"
        } else {
            "does not exist; put it there, or pass --evidence-root"
        };
        self.absent.push(Absent::new(EvidenceRole::REQUIRED, required, cause));
        Ok(())
    }

    fn add(
        &mut self,
        mut found: Vec<PathBuf>,
        input: Option<EvidenceRole>,
        pattern: &str,
        history_run: Option<usize>,
    ) -> Result<()> {
        found.retain(|path| !path.ends_with(MANIFEST));
        if let Some(input) = input.filter(|_| found.is_empty()) {
            let cause = "matches no file; run the step that writes it, or correct the pattern";
            self.absent.push(Absent::new(input, pattern, cause));
        }
        for path in found {
            require_inside(&path, self.fence.as_deref())?;
            let in_pack = self.packs.holding(&path, self.fence.as_deref())?;
            let picked = self.files.entry(path).or_default();
            picked.origin = in_pack.map_or(Origin::Disk, Origin::Pack);
            picked.inputs.extend(input);
            picked.patterns.extend(input.is_some_and(EvidenceRole::has_own_patterns).then(|| pattern.to_owned()));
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
pub(super) fn outside_name(path: &Path) -> String {
    format!(".../{}", path.file_name().unwrap_or_default().to_string_lossy())
}
